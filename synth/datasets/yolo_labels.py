"""YOLO's label rows and data.yaml: normalised coordinates begin and end here."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import yaml

from synth.core.boxes import Boxes
from synth.datasets.problems import Problem, read_text
from synth.datasets.rows import Rows, bounds, ignore_class_id

_ROW_SHAPES = "a class and 4 values (box), 8 (oriented box) or 3 or more x y points (outline)"


class YoloLabels(NamedTuple):
    file: str
    class_count: int
    ignore_id: int | None = None
    has_keypoints: bool = False

    def read(self, size_px: tuple[int, int], problems: list[Problem]) -> Boxes:
        return self.parse(read_text(self.file), size_px, problems)

    def parse(self, text: str, size_px: tuple[int, int], problems: list[Problem]) -> Boxes:
        rows = Rows(self.file, size_px, problems)
        width, height = size_px
        for line, row in enumerate(text.splitlines(), 1):
            fields = row.partition("#")[0].rstrip(", \t").split()
            if not fields:
                continue
            try:
                number, *values = map(float, fields)
            except ValueError:
                rows.report("malformed-row", line, f"expected numbers, found {row.strip()[:60]!r}")
                continue
            if not (number.is_integer() and 0 <= number < self.class_count):
                message = f"unknown class {fields[0]}: the names cover 0 to {self.class_count - 1}"
                rows.report("unknown-class", line, message)
                continue
            class_id, count = (
                int(number),
                min(len(values), 4) if self.has_keypoints else len(values),
            )
            ignore = class_id == self.ignore_id
            if count == 4 or (count == 5 and 0 <= values[4] <= 1):
                x, y = values[0] * width, values[1] * height
                half_w, half_h = values[2] * width / 2, values[3] * height / 2
                box = x - half_w, y - half_h, x + half_w, y + half_h
                if count == 4:
                    rows.add(line, class_id, box, ignore)
                else:
                    rows.add(line, class_id, box, ignore, score=values[4])
            elif count >= 6 and count % 2 == 0:
                points = np.reshape(values, (-1, 2)) * size_px
                corners = points if count == 8 else None
                rows.add(line, class_id, bounds(points), ignore, corners=corners, polygons=[points])
            else:
                rows.report(
                    "malformed-row", line, f"has {count + 1} values; expected {_ROW_SHAPES}"
                )
        return rows.boxes()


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
