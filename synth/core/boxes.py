"""The one label type."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

NO_CLASS = -1


@dataclass(frozen=True, eq=False)
class Boxes:
    """Columns of equal length, one row an object, in pixels of the image they belong to.

    `xyxy` is x1, y1, x2, y2 with the far edge exclusive. Classes count from 0. A row with
    `ignore` set is a region where detections count neither way; its class may be `NO_CLASS`.
    """

    xyxy: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    class_id: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    ignore: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    corners: np.ndarray | None = None  # (N, 4, 2): the oriented box
    polygons: Sequence[Sequence[np.ndarray]] | None = None  # per row, outlines of shape (K, 2)
    instance_id: np.ndarray | None = None  # the row's value in `View.mask`; stable through a clip
    visible_fraction: np.ndarray | None = None  # of the part inside the frame
    truncation: np.ndarray | None = None  # share of the object outside the frame
    range_m: np.ndarray | None = None  # from the camera to the object's centre
    score: np.ndarray | None = None  # a detector's confidence

    def __post_init__(self) -> None:
        xyxy = np.asarray(self.xyxy, np.float64).reshape(-1, 4)
        class_id = np.asarray(self.class_id, np.int64)
        ignore = np.asarray(self.ignore, bool) if len(self.ignore) else class_id == NO_CLASS
        for name, column in (("xyxy", xyxy), ("class_id", class_id), ("ignore", ignore)):
            object.__setattr__(self, name, column)
        for name, column in self._columns().items():
            if len(column) != len(xyxy):
                raise ValueError(f"{name} has {len(column)} rows but xyxy has {len(xyxy)}")

    def _columns(self) -> dict[str, Any]:
        return {name: column for name, column in vars(self).items() if column is not None}

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, selection: Any) -> Boxes:
        """Filter by a boolean mask, a slice or row numbers."""
        rows = np.atleast_1d(np.arange(len(self))[selection])
        columns: dict[str, Any] = {
            name: [column[row] for row in rows] if name == "polygons" else column[rows]
            for name, column in self._columns().items()
        }
        return Boxes(**columns)

    @property
    def targets(self) -> Boxes:
        """The rows that are not ignore regions."""
        return self[~self.ignore]

    @property
    def size_px(self) -> np.ndarray:
        """Width and height of each row."""
        return self.xyxy[:, 2:] - self.xyxy[:, :2]

    def scaled(self, x_factor: float, y_factor: float) -> Boxes:
        """The same labels on a resized image."""
        factor = np.array([x_factor, y_factor])
        return replace(
            self,
            xyxy=self.xyxy * np.tile(factor, 2),
            corners=None if self.corners is None else self.corners * factor,
            polygons=self.polygons and [[ring * factor for ring in row] for row in self.polygons],
        )


def pairwise_iou(first_xyxy: np.ndarray, second_xyxy: np.ndarray) -> np.ndarray:
    """Intersection over union of every box of the first array with every box of the second."""
    first, second = first_xyxy[:, None], second_xyxy[None]
    overlap = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(
        first[..., :2], second[..., :2]
    )
    shared = overlap.clip(0).prod(-1)
    areas = sum((box[..., 2:] - box[..., :2]).prod(-1) for box in (first, second))
    return shared / np.maximum(areas - shared, 1e-12)
