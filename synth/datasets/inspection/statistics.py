"""The class, size and position distributions of a data set's boxes."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from synth.core.boxes import Boxes
from synth.datasets.dataset import are_unknown
from synth.datasets.rows import ignore_class_id

SIZE_EDGES_PX = (8, 16, 32, 96)  # of the square root of a box's area
SIZE_NAMES = ("under 8", "8 to 16", "16 to 32", "32 to 96", "96 and over")
POSITION_CELLS = 32


class Statistics:
    """Takes one picture's labels at a time, and keeps a few bytes a box."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = classes
        self._ignore_id = ignore_class_id(classes)
        self._rows = array("f")  # class, size, x share, y share
        self.boxes_per_frame = array("i")
        self.ignore_regions = 0
        self._in_ignore_class = 0

    def add(self, boxes: Boxes, size_px: tuple[int, int]) -> None:
        if are_unknown(boxes, size_px):
            return
        width, height = size_px
        targets = 0
        columns = boxes.class_id.tolist(), boxes.xyxy.tolist(), boxes.ignore.tolist()
        for class_id, (x1, y1, x2, y2), ignore in zip(*columns, strict=True):
            if ignore:
                self.ignore_regions += 1
                self._in_ignore_class += class_id == self._ignore_id
                continue
            size = max((x2 - x1) * (y2 - y1), 0) ** 0.5
            self._rows.extend((class_id, size, (x1 + x2) / 2 / width, (y1 + y2) / 2 / height))
            targets += 1
        self.boxes_per_frame.append(targets)

    @property
    def _table(self) -> np.ndarray:
        return np.array(self._rows).reshape(-1, 4)

    def sizes_px(self) -> dict[int, np.ndarray]:
        """The box sizes of each class that has boxes."""
        table = self._table
        table = table[np.argsort(table[:, 0], kind="stable")]
        class_ids, starts = np.unique(table[:, 0].astype(int), return_index=True)
        return dict(zip(class_ids.tolist(), np.split(table[:, 1], starts[1:]), strict=False))

    def positions(self) -> np.ndarray:
        """Box centres counted on a grid over the frame."""
        _, _, x, y = self._table.T
        return np.histogram2d(y, x, POSITION_CELLS, [[0, 1], [0, 1]])[0]

    def summary(self) -> dict[str, Any]:
        counts = dict.fromkeys(self.classes, 0)
        if self._ignore_id is not None:  # a class that the source declares is never left out
            counts[self.classes[self._ignore_id]] = self._in_ignore_class
        sizes = {}
        for class_id, size_px in self.sizes_px().items():
            counts[self.classes[class_id]] += len(size_px)
            low, median, high = np.percentile(size_px.astype(float), (5, 50, 95)).round(1).tolist()
            bins = np.bincount(np.digitize(size_px, SIZE_EDGES_PX), minlength=len(SIZE_NAMES))
            histogram = dict(zip(SIZE_NAMES, bins.tolist(), strict=True))
            sizes[self.classes[class_id]] = {
                "p5": low,
                "median": median,
                "p95": high,
                "histogram": histogram,
            }
        return {
            "boxes": counts,
            "ignore_regions": self.ignore_regions,
            "empty_frames": self.boxes_per_frame.count(0),
            "box_size_px": sizes,
        }
