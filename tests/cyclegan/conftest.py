import cv2
import numpy as np
import pytest


def street(seed, size=(96, 80)):
    """A grey road with a red car and a blue person, and their boxes."""
    rng = np.random.default_rng(seed)
    image = rng.normal(110, 4, (size[1], size[0], 3)).clip(0, 255).astype(np.uint8)
    image[:, :20] = (60, 130, 50)
    image[12:28, 30:66] = (200, 30, 30)
    cv2.ellipse(image, (70, 56), (3, 7), 0, 0, 360, (20, 30, 190), -1)
    return image, np.array([[29, 11, 67, 29], [66, 48, 75, 65]], float)


@pytest.fixture(scope="session")
def make_street():
    return street


@pytest.fixture(scope="session")
def rgb_set(tmp_path_factory):
    """YOLO frames in two splits, with an ignore region. The last is nearly black."""
    root = tmp_path_factory.mktemp("rgb")
    (root / "data.yaml").write_text(
        "train: images/train\nval: images/val\nnames: [person, car, ignore]\n"
    )
    for number, split in enumerate(["train", "train", "train", "val", "val"]):
        image, xyxy = street(number)
        xyxy = np.vstack([xyxy, [2, 50, 18, 70]])
        rows = np.c_[(xyxy[:, :2] + xyxy[:, 2:]) / 2, xyxy[:, 2:] - xyxy[:, :2]] / [96, 80, 96, 80]
        for kind in ("images", "labels"):
            (root / kind / split).mkdir(parents=True, exist_ok=True)
        image = image // 12 if number == 4 else image
        cv2.imwrite(str(root / f"images/{split}/f{number}.png"), image[..., ::-1])
        np.savetxt(root / f"labels/{split}/f{number}.txt", np.c_[[1, 0, 2], rows], "%.8g")
    return root


@pytest.fixture(scope="session")
def make_ir_set(tmp_path_factory):
    def make(low=40, high=200, dtype=np.uint8):
        root = tmp_path_factory.mktemp("thermal")
        for number in range(3):
            cells = np.random.default_rng(number).uniform(low, high, (5, 6))
            cv2.imwrite(str(root / f"t{number}.png"), cv2.resize(cells, (72, 60)).astype(dtype))
        return root

    return make
