"""Text files whose rows hold a class name and pixels: DOTA, bbGt (KAIST, Caltech) and KITTI."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from synth.datasets.discovery.listing import Listing
from synth.datasets.discovery.places import Place, Tree
from synth.datasets.formats.shapes import Drawing, DrawnShape, file_per_image
from synth.datasets.problems import read_text
from synth.datasets.rows import bounds

_HEADER = re.compile(r"%|#|imagesource:|gsd:|acquisition", re.IGNORECASE)


def _dota(line: int, fields: list[str]) -> DrawnShape:
    """Four corners, a name, and perhaps a difficulty. Roboflow's names may hold spaces."""
    corners = np.array(fields[:8], np.float64).reshape(4, 2)
    has_difficulty = len(fields) > 9 and fields[-1].isdecimal()
    name = " ".join([fields[8], *fields[9 : -1 if has_difficulty else None]])
    return DrawnShape(
        line, name, bounds(corners), corners, ignore=has_difficulty and fields[-1] != "0"
    )


def _bbgt(line: int, fields: list[str]) -> DrawnShape:
    """A name, left, top, width, height, then occlusion, the visible box, `ignore` and an angle."""
    left, top, width, height, *others = map(float, fields[1:])
    ignore = len(others) > 5 and others[5] != 0
    return DrawnShape(line, fields[0], (left, top, left + width, top + height), ignore=ignore)


def _kitti(line: int, fields: list[str]) -> DrawnShape:
    """A name, truncation, occlusion, an angle, the box's edges, and values in three dimensions."""
    left, top, right, bottom = map(float, fields[4:8])
    return DrawnShape(line, fields[0], (left, top, right, bottom))


_ROWS: dict[str, tuple[Callable[[int, list[str]], DrawnShape], str]] = {
    "dota": (_dota, "8 numbers and a class name"),
    "bbgt": (_bbgt, "a class name, then left, top, width and height"),
    "kitti": (_kitti, "a class name and 14 numbers"),
}


def _drawing(format: str, file: str) -> Drawing:
    parse, expected = _ROWS[format]
    drawing = Drawing()
    for line, row in enumerate(read_text(file).splitlines(), 1):
        fields = row.replace(",", " ").split()
        if fields and not _HEADER.match(fields[0]):
            try:
                drawing.shapes.append(parse(line, fields))
            except (ValueError, IndexError):
                fault = f"expected {expected}, found {row.strip()[:60]!r}"
                drawing.shapes.append(DrawnShape(line, "", fault=fault))
    return drawing


def read(format: str, tree: Tree, files: list[Place]) -> Listing:
    return file_per_image(format, tree, files, partial(_drawing, format))
