"""Collecting one image's labels, with the checks that every format shares."""

from __future__ import annotations

from collections.abc import Sequence
from math import isfinite
from typing import Any

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.datasets.problems import Problem

IGNORE_CLASS = "ignore"
HAIR_SHARE, HAIR_PX = 0.01, 2.0  # of the image's side; the larger applies


def ignore_class_id(classes: Sequence[str]) -> int | None:
    """The position of a class named `ignore`, whose rows are ignore regions."""
    return next((i for i, name in enumerate(classes) if name.lower() == IGNORE_CLASS), None)


def bounds(points: np.ndarray) -> tuple[float, ...]:
    """The x1, y1, x2, y2 around points of shape (K, 2)."""
    return (*points.min(0).tolist(), *points.max(0).tolist())


def box_corners(xyxy: Any) -> np.ndarray:
    """The four corners, clockwise from the top left, of one box or of an array of them."""
    xyxy = np.asarray(xyxy, np.float64)
    return xyxy[..., [0, 1, 2, 1, 2, 3, 0, 3]].reshape(*xyxy.shape[:-1], 4, 2)


class Rows:
    """Takes boxes in pixels, clips them to the image, and notes each one it cannot keep."""

    def __init__(self, file: str, size_px: tuple[int, int], problems: list[Problem]) -> None:
        self.file, self.size_px, self.problems = file, size_px, problems
        self._xyxy: list[Sequence[float]] = []
        self._class_id: list[int] = []
        self._ignore: list[bool] = []
        self._optional: dict[str, dict[int, Any]] = {}

    def report(self, kind: str, where: int | str, message: str, severity: str = "error") -> None:
        """`where` is a line number or, in a file without useful lines, the name of a record."""
        if isinstance(where, str):
            self.problems.append(Problem(kind, self.file, None, f"{where}: {message}", severity))
        else:
            self.problems.append(Problem(kind, self.file, where, message, severity))

    def add(
        self,
        where: int | str,
        class_id: int,
        xyxy: Sequence[float],
        ignore: bool = False,
        **optional: Any,
    ) -> None:
        x1, y1, x2, y2 = xyxy
        width, height = self.size_px
        if not (0 <= x1 < x2 <= width and 0 <= y1 < y2 <= height):
            if not self._can_clip(where, xyxy):
                return
            xyxy = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
        for name, value in optional.items():
            if value is not None:
                self._optional.setdefault(name, {})[len(self._xyxy)] = value
        self._xyxy.append(xyxy)
        self._class_id.append(class_id)
        self._ignore.append(ignore or class_id == NO_CLASS)

    def _can_clip(self, where: int | str, xyxy: Sequence[float]) -> bool:
        x1, y1, x2, y2 = xyxy
        width, height = self.size_px
        box = f"box ({x1:.1f}, {y1:.1f}) to ({x2:.1f}, {y2:.1f})"
        if not all(map(isfinite, xyxy)) or x2 < x1 or y2 < y1:
            self.report("malformed-row", where, f"{box} has a negative or non-finite size")
            return False
        beyond_hair = False
        for low, high, side in ((x1, x2, width), (y1, y2, height)):
            hair = max(HAIR_PX, HAIR_SHARE * side)
            if low >= -hair and high <= side + hair:
                continue
            beyond_hair = True
            if not 0 <= (low + high) / 2 <= side or high - low > side + 2 * hair:
                message = f"{box} is out of range of the {width}x{height} image"
                self.report("box-out-of-range", where, message)
                return False
        if min(x2, width) <= max(x1, 0) or min(y2, height) <= max(y1, 0):
            self.report("empty-box", where, f"{box} has no area and is left out", "warning")
            return False
        if beyond_hair:
            message = f"{box} reaches outside the {width}x{height} image and is clipped"
            self.report("box-clipped", where, message, "warning")
        return True

    def boxes(self) -> Boxes:
        columns: dict[str, Any] = {}
        for name, given in self._optional.items():
            if name == "polygons":
                columns[name] = [given.get(row, []) for row in range(len(self._xyxy))]
            elif name == "corners":
                columns[name] = box_corners(self._xyxy)
                columns[name][list(given)] = list(given.values())
            elif len(given) == len(self._xyxy):
                columns[name] = np.array(list(given.values()))
        return Boxes(
            np.array(self._xyxy), np.array(self._class_id), np.array(self._ignore), **columns
        )
