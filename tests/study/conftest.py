import cv2
import numpy as np
import pytest
import yaml


@pytest.fixture(scope="session")
def write_blobs():
    """Write a YOLO set of noisy frames, each with one bright 16 px square of class 0."""

    def write(root, names=("person",), colour=False, seed=0, train=4, val=3):
        rng = np.random.default_rng(seed)
        for split, count in (("train", train), ("val", val)):
            for kind in ("images", "labels"):
                (root / kind / split).mkdir(parents=True)
            for index in range(count):
                image = rng.integers(20, 80, (96, 128, 3) if colour else (96, 128), np.uint8)
                x, y = rng.integers(16, 80, 2)
                image[y - 8 : y + 8, x - 8 : x + 8] = 230
                stem = f"{split}{index}"
                cv2.imwrite(str(root / "images" / split / f"{stem}.png"), image)
                row = f"0 {x / 128} {y / 96} {16 / 128} {16 / 96}\n"
                (root / "labels" / split / f"{stem}.txt").write_text(row)
        config = {"train": "images/train", "val": "images/val", "names": list(names)}
        (root / "data.yaml").write_text(yaml.safe_dump(config))
        return root

    return write
