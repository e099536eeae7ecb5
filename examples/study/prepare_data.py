"""Cut the frames that public_data.yaml uses from your own downloads, into data/ beside this file.

    python examples/study/prepare_data.py halmstad Drone-detection-dataset/Data/Video_IR
    python examples/study/prepare_data.py aerial-cars aerial-cars-dataset

Halmstad's labels are MATLAB objects, which need `pip install mat-io`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from synth import Boxes
from synth.core.files import write_atomic
from synth.datasets.export.yolo import box_rows, data_yaml
from synth.datasets.pixels.images import encode_image, read_image

HERE = Path(__file__).parent
SKY_CLASSES = ["bird", "drone"]
CAR_CLASSES = ["car", "truck", "bus", "minibus"]
FIRST_FRAME, FRAME_STEP = 20, {"bird": 60, "drone": 100}
Example = tuple[str, str, np.ndarray, str]  # split, stem, image, YOLO rows


def halmstad(folder: Path) -> Iterator[Example]:
    from matio import load_from_mat

    for class_id, name in enumerate(SKY_CLASSES):
        for video in sorted(folder.glob(f"IR_{name.upper()}_*.mp4")):
            # Neighbouring clips are alike, so blocks of eight go to train, to val, or unused.
            split = ("train", "val", None)[int(video.stem[-3:]) // 8 % 3]
            if split is None:
                continue
            labels = video.with_name(f"{video.stem}_LABELS.mat")
            columns = list(columns_named(load_from_mat(str(labels)), name.upper()))
            if not columns:
                raise SystemExit(f"Found no {name.upper()} boxes in {labels}.")
            capture = cv2.VideoCapture(str(video))
            for number, cell in enumerate(max(columns, key=len)):
                decoded, image = capture.read()
                xywh = np.reshape(cell, (-1, 4)).astype(float)
                if decoded and len(xywh) and number % FRAME_STEP[name] == FIRST_FRAME:
                    corner = xywh[:, :2] - 1  # MATLAB counts pixels from 1
                    boxes = Boxes(
                        np.hstack([corner, corner + xywh[:, 2:]]), np.full(len(xywh), class_id)
                    )
                    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
                    yield (
                        split,
                        f"{video.stem}_{number:03}",
                        grey,
                        box_rows(boxes, grey.shape[::-1]),
                    )


def columns_named(value: Any, name: str) -> Iterator[np.ndarray]:
    """Every table column or struct field of that name, wherever in the object it is kept."""
    value = getattr(value, "properties", value)
    fields = getattr(getattr(value, "dtype", None), "names", None)
    keys = fields or (list(value.keys()) if hasattr(value, "keys") else [])
    if name in keys:
        yield np.ravel(value[name])
    elif keys or getattr(value, "dtype", None) == np.dtype(object):
        for inner in [value[key] for key in keys] or np.ravel(value):
            yield from columns_named(inner, name)


def aerial_cars(folder: Path) -> Iterator[Example]:
    """Shrunk so that the cars are about as large as HIT-UAV's."""
    files = {file.stem: file for file in folder.iterdir() if file.suffix.lower() == ".jpg"}
    for stem, width in map(str.split, (HERE / "aerial-cars-widths.txt").read_text().splitlines()):
        if stem not in files:
            raise SystemExit(f"{folder} has no {stem}.jpg.")
        image = read_image(files[stem])
        size_px = int(width), round(int(width) * image.shape[0] / image.shape[1])
        rows = files[stem].with_suffix(".txt").read_text().splitlines()
        kept = [
            f"{row}\n" for row in rows if row.strip() and int(row.split()[0]) < len(CAR_CLASSES)
        ]
        yield "train", stem, cv2.resize(image, size_px, interpolation=cv2.INTER_AREA), "".join(kept)


def main() -> None:
    sets = {"halmstad": (halmstad, SKY_CLASSES), "aerial-cars": (aerial_cars, CAR_CLASSES)}
    parser = argparse.ArgumentParser(description="Prepare a public data set for the study.")
    parser.add_argument("name", choices=sets)
    parser.add_argument("download", type=Path)
    parser.add_argument("--data", type=Path, default=HERE / "data", help="the folder to write in")
    arguments = parser.parse_args()
    (examples, classes), out = sets[arguments.name], arguments.data / arguments.name
    if out.exists() or not arguments.download.is_dir():
        raise SystemExit(f"{arguments.download} must be a folder, and {out} must not exist yet.")
    splits = []
    for split, stem, image, rows in examples(arguments.download):
        write_atomic(out / "images" / split / f"{stem}.jpg", encode_image(image).content)
        write_atomic(out / "labels" / split / f"{stem}.txt", rows)
        splits.append(split)
    if not splits:
        raise SystemExit(f"Found nothing of {arguments.name} in {arguments.download}.")
    write_atomic(out / "data.yaml", data_yaml(classes, sorted(set(splits))))
    print(f"Wrote {len(splits)} frames to {out}.")


if __name__ == "__main__":
    main()
