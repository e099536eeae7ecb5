"""What the formats that name each object's class have in common."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.listing import ListedImage, Listing
from synth.datasets.discovery.matching import match_labels
from synth.datasets.discovery.places import Place, Tree
from synth.datasets.outlines import trace, turned_corners
from synth.datasets.problems import BadData, Problem, read_text
from synth.datasets.rows import (
    IGNORE_CLASS,
    Rows,
    bounds,
    check_declared_size,
    class_key,
    is_dont_care,
)

SHAPE_ERRORS = (ValueError, TypeError, KeyError, IndexError, AttributeError, OverflowError)
_UNCERTAIN = ("person?", "person?a", "__ignore__")  # KAIST's, and LabelMe's
_ELLIPSE_POINTS = 32


class DrawnShape(NamedTuple):
    """One object in pixels. Without `xyxy` it has a `fault`, or is a point or a line."""

    where: int | str
    name: str
    xyxy: Sequence[float] | None = None
    corners: np.ndarray | None = None
    rings: list[np.ndarray] | None = None
    ignore: bool = False
    track: int | None = None
    visible_fraction: float | None = None
    fault: str = ""


@dataclass
class Drawing:
    """All that a file says about one image."""

    size_px: tuple[Any, Any] = (None, None)  # as the file gives it
    shapes: list[DrawnShape] = field(default_factory=list)
    image: str = "the image"


def _is_region(name: str) -> bool:
    return is_dont_care(name) or name.lower() in _UNCERTAIN


def to_boxes(
    file: str,
    drawing: Drawing,
    class_ids: dict[str, int],
    size_px: tuple[int, int],
    problems: list[Problem],
) -> Boxes:
    check_declared_size(file, *drawing.size_px, size_px, drawing.image)
    rows = Rows(file, size_px, problems)
    for where, name, xyxy, corners, rings, ignore, track, visible, fault in drawing.shapes:
        key = class_key(name)
        class_id = NO_CLASS if _is_region(name) else class_ids.get(key)
        if fault:
            rows.report("malformed-row", where, fault)
        elif xyxy is None:
            rows.report(
                "empty-box", where, "a point or line has no area and is left out", "warning"
            )
        elif class_id is None:
            rows.report("unknown-class", where, f"unknown class {name!r}")
        else:
            optional = {"instance_id": track, "visible_fraction": visible}
            ignore = ignore or key == IGNORE_CLASS
            rows.add(where, class_id, xyxy, ignore, corners=corners, polygons=rings, **optional)
    return rows.boxes()


class FileShapes(NamedTuple):
    """The labels in a file of their own, which is parsed when they are asked for."""

    file: str
    parse: Callable[[str], Drawing]
    class_ids: dict[str, int]

    def read(self, size_px: tuple[int, int], problems: list[Problem]) -> Boxes:
        return to_boxes(self.file, self.parse(self.file), self.class_ids, size_px, problems)


def name_classes(
    tree: Tree, found: Iterable[str], declared: Sequence[str] = ()
) -> tuple[list[str], dict[str, int]]:
    """The declared order, or that of classes.txt, then other names alphabetically; and each id."""
    if not declared:
        declared = tree.declared_classes
    if not declared and os.path.isfile(file := os.path.join(tree.root, "classes.txt")):
        declared = [name.strip() for name in read_text(file).splitlines()]
    names: dict[str, str] = {}
    for name in (*declared, *sorted(found, key=lambda name: (class_key(name), name))):
        if name and not _is_region(name):
            names.setdefault(class_key(name), name)
    return list(names.values()), {key: number for number, key in enumerate(names)}


def names_in(drawings: Iterable[Drawing]) -> set[str]:
    return {shape.name for each in drawings for shape in each.shapes if shape.xyxy or shape.fault}


def file_per_image(
    format: str, tree: Tree, files: Sequence[Place], parse: Callable[[str], Drawing]
) -> Listing:
    """List a data set whose label files are named like their images."""
    problems: list[Problem] = []
    pictures = tree.images()
    matched = match_labels(pictures, files, problems)
    found: set[str] = set()
    for file in set(filter(None, matched)):
        with contextlib.suppress(BadData):  # reported when the labels are read
            found |= names_in([parse(file)])
    classes, class_ids = name_classes(tree, found)
    items = [
        ListedImage(
            place, CameraFile(place.file, FileShapes(file, parse, class_ids) if file else None)
        )
        for place, file in zip(pictures, matched, strict=True)
    ]
    return Listing(format, classes, items, problems, read_files={place.file for place in files})


def turned_box(xyxy: Sequence[float], clockwise_deg: Any) -> np.ndarray | None:
    """The corners of a box turned about its centre, as CVAT stores it. None if it is not turned."""
    if not (angle_deg := float(clockwise_deg or 0)) % 360:
        return None
    x1, y1, x2, y2 = xyxy
    return turned_corners((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1, math.radians(angle_deg))


def outlined(where: int | str, name: str, rings: Sequence[Any]) -> DrawnShape:
    """An object from its outlines, each a sequence of points."""
    arrays = [np.array(ring, np.float64).reshape(-1, 2) for ring in rings]
    arrays = [ring for ring in arrays if len(ring) > 2]
    if not arrays:
        return DrawnShape(where, name)
    return DrawnShape(where, name, bounds(np.concatenate(arrays)), rings=arrays)


def masked(where: int | str, name: str, mask: np.ndarray, left: float, top: float) -> DrawnShape:
    return outlined(where, name, [ring + (left, top) for ring in trace(np.ascontiguousarray(mask))])


def ellipse(
    where: int | str,
    name: str,
    centre: Sequence[float],
    radii: Sequence[float],
    turn_deg: float = 0,
) -> DrawnShape:
    steps = np.linspace(0, math.tau, _ELLIPSE_POINTS, endpoint=False)
    points = radii[0] * np.cos(steps) + 1j * radii[1] * np.sin(steps)
    points = points * np.exp(1j * math.radians(turn_deg)) + complex(*centre)
    return outlined(where, name, [np.column_stack([points.real, points.imag])])


def joined(parts: Sequence[DrawnShape]) -> DrawnShape:
    """One object from the outlines that a tool has grouped."""
    rings = [ring for part in parts for ring in part.rings or ()]
    return parts[0]._replace(xyxy=bounds(np.concatenate(rings)), rings=rings, corners=None)


def join_groups(grouped: Iterable[tuple[Any, DrawnShape]]) -> list[DrawnShape]:
    """Outlines with the same group and class become one object. A group of None is no group."""
    groups: dict[Any, list[DrawnShape]] = {}
    for row, (group, shape) in enumerate(grouped):
        together = group is not None and shape.rings
        groups.setdefault((str(group), shape.name) if together else row, []).append(shape)
    return [joined(parts) if parts[1:] else parts[0] for parts in groups.values()]


@dataclass(frozen=True, eq=False)
class HeldShapes:
    """One image's labels from a file that describes many."""

    file: str
    drawing: Drawing
    class_ids: dict[str, int]

    def read(self, size_px: tuple[int, int], problems: list[Problem]) -> Boxes:
        return to_boxes(self.file, self.drawing, self.class_ids, size_px, problems)
