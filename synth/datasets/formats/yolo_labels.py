"""Reading YOLO's label rows: normalised coordinates end here."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from synth.core.boxes import Boxes
from synth.datasets.problems import Problem, read_text
from synth.datasets.rows import Rows, bounds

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
