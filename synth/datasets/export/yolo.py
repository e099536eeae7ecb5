"""Writing YOLO's label rows and data.yaml."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import yaml

from synth.core.boxes import Boxes
from synth.datasets.rows import ignore_class_id


def writable_rows(boxes: Boxes, classes: Sequence[str]) -> Boxes:
    """YOLO has no ignore flag, so only the regions of a class named `ignore` can be written."""
    if not boxes.ignore.any():
        return boxes
    return boxes[~boxes.ignore | (boxes.class_id == ignore_class_id(classes))]


def _digits(size_px: tuple[int, int]) -> int:
    return 6 if max(size_px) <= 4096 else 8  # keeps every edge within 0.004 px


def box_rows(boxes: Boxes, size_px: tuple[int, int]) -> str:
    width, height = size_px
    template = "%d" + f" %.{_digits(size_px)}f" * 4 + "\n"
    return "".join(
        template
        % (
            class_id,
            (x1 + x2) / 2 / width,
            (y1 + y2) / 2 / height,
            (x2 - x1) / width,
            (y2 - y1) / height,
        )
        for class_id, (x1, y1, x2, y2) in zip(
            boxes.class_id.tolist(), boxes.xyxy.tolist(), strict=True
        )
    )


def point_rows(
    class_id: np.ndarray, outlines: Sequence[np.ndarray], size_px: tuple[int, int]
) -> str:
    """Rows of x y points, for oriented boxes and for outlines."""
    number = f" %.{_digits(size_px)}f"
    return "".join(
        f"{row_class}{number * points.size % tuple((points / size_px).clip(0, 1).flat)}\n"
        for row_class, points in zip(class_id.tolist(), outlines, strict=True)
    )


def data_yaml(classes: Sequence[str], splits: Collection[str], channels: int | None = None) -> str:
    """Without a `path` key, Ultralytics resolves the folders from the file's own location."""
    fallback = next((split for split in ("train", "val", "test") if split in splits), "train")
    config: dict[str, Any] = {}
    notes = ""
    for split in ("train", "val"):
        config[split] = f"images/{split if split in splits else fallback}"
        if split not in splits:
            notes += (
                f"# There is no {split} split and Ultralytics needs one: it repeats {fallback}.\n"
            )
    if "test" in splits:
        config["test"] = "images/test"
    if channels:
        config["channels"] = channels
    config["names"] = dict(enumerate(classes or ["object"]))  # Ultralytics needs at least one
    return notes + yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


def names_yaml(classes: Sequence[str]) -> str:
    """A data.yaml that names no images, so that Ultralytics stops instead of misreading them."""
    notes = (
        "# No train or val is named: the images have 16 bits or more, of which Ultralytics would\n"
        "# keep a few grey levels. To train there, export without --tone-map none.\n"
    )
    names = dict(enumerate(classes or ["object"]))
    return notes + yaml.safe_dump({"names": names}, allow_unicode=True)
