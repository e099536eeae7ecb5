"""Collecting one image's labels, with the checks that every format shares."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from math import isfinite
from typing import Any

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.datasets.outlines import enclosing_corners
from synth.datasets.problems import Problem, bad_file, warning

IGNORE_CLASS = "ignore"
DONT_CARE = "DontCare"
_DONT_CARE_KEYS = ("dontcare", "dont care", "ignored regions", "ignored region")
HAIR_SHARE, HAIR_PX = 0.01, 2.0  # of the image's side; the larger applies


@lru_cache(maxsize=4096)
def class_key(name: str) -> str:
    """Names with the same key are one class: `Freight car`, `freight_car` and `freight-car`."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name).casefold()).strip()


def is_dont_care(name: str) -> bool:
    return class_key(name) in _DONT_CARE_KEYS


def ignore_class_id(classes: Sequence[str]) -> int | None:
    """The position of a class named `ignore` or `DontCare`, whose rows are ignore regions."""
    named = (class_key(name) == IGNORE_CLASS or is_dont_care(name) for name in classes)
    return next((number for number, found in enumerate(named) if found), None)


def check_declared_size(
    file: str, width: Any, height: Any, size_px: tuple[int, int], image: str = "the image"
) -> None:
    """Pixel labels drawn on another size, or before an EXIF rotation, would land anywhere."""
    try:
        declared = float(width), float(height)
    except (TypeError, ValueError, OverflowError):
        return
    if declared != size_px and min(declared) > 0:  # LabelImg sometimes writes 0
        raise bad_file(
            "size-mismatch",
            file,
            f"gives {width}x{height} for {image}, which is {size_px[0]}x{size_px[1]} "
            "when upright. Correct the size and boxes, or use the image that was labelled",
        )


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
        self._warned: set[str] = set()

    def report(self, kind: str, where: int | str, message: str, severity: str = "error") -> None:
        """`where` is a line number or, in a file without useful lines, the name of a record."""
        if isinstance(where, str):
            self.problems.append(Problem(kind, self.file, None, f"{where}: {message}", severity))
        else:
            self.problems.append(Problem(kind, self.file, where, message, severity))

    def report_once(self, kind: str, message: str) -> None:
        """A warning about the file as a whole."""
        if kind not in self._warned:
            self._warned.add(kind)
            self.problems.append(warning(kind, self.file, message))

    def add(
        self,
        where: int | str,
        class_id: int,
        xyxy: Sequence[float],
        ignore: bool = False,
        **optional: Any,
    ) -> int | None:
        """Return the row's number, or None if it was left out."""
        x1, y1, x2, y2 = xyxy
        width, height = self.size_px
        if not (0 <= x1 < x2 <= width and 0 <= y1 < y2 <= height):
            if not self._can_clip(where, xyxy):
                return None
            xyxy = max(x1, 0), max(y1, 0), min(x2, width), min(y2, height)
        for name, value in optional.items():
            if value is not None:
                self._optional.setdefault(name, {})[len(self._xyxy)] = value
        self._xyxy.append(xyxy)
        self._class_id.append(class_id)
        self._ignore.append(ignore or class_id == NO_CLASS)
        return len(self._xyxy) - 1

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
                for row, rings in self._optional.get("polygons", {}).items():
                    if rings and row not in given:
                        columns[name][row] = enclosing_corners(rings)
                columns[name][list(given)] = list(given.values())
            elif len(given) == len(self._xyxy):
                columns[name] = np.array(list(given.values()))
        return Boxes(
            np.array(self._xyxy), np.array(self._class_id), np.array(self._ignore), **columns
        )
