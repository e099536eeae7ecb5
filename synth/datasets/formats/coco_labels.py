"""Reading COCO's annotations: its ids and x, y, width, height end here."""

from __future__ import annotations

import marshal
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.datasets import outlines
from synth.datasets.formats.shapes import turned_box
from synth.datasets.problems import Problem
from synth.datasets.rows import Rows, bounds, check_declared_size

_FIVE_VALUES_TAKEN = (
    "a bbox has five values, which are read as left, top, width, height and an anticlockwise angle "
    "in radians. Look at them with `synth preview`"
)
_FIVE_VALUES_UNCLEAR = (
    "the bbox has five values and the last is no angle in radians, so its convention is unknown. "
    "Give the four corners as its segmentation"
)


def pack(annotation: dict[str, Any]) -> bytes:
    """What we use of an annotation, in a fifth of the memory that its dict takes."""
    get = annotation.get
    ignore = get("iscrowd") or get("ignore") or get("difficult")
    fields = get("id"), get("category_id"), get("bbox"), get("segmentation"), get("score")
    attributes = get("attributes")  # CVAT's
    turn_deg = attributes.get("rotation") if isinstance(attributes, dict) else None
    return marshal.dumps((*fields, ignore not in (None, 0, "0"), turn_deg))


def _rings(segmentation: Any, size_px: tuple[int, int]) -> list[np.ndarray]:
    if not isinstance(segmentation, dict):
        parts = segmentation if isinstance(segmentation[0], list) else [segmentation]
        rings = [np.array(part, np.float64).reshape(-1, 2) for part in parts if len(part) >= 6]
        if not all(np.isfinite(ring).all() for ring in rings):
            raise ValueError("an outline that is not finite")
        return rings
    from faster_coco_eval.core import mask

    width, height = size_px
    if segmentation["size"] != [height, width]:
        raise ValueError("a mask of another size than the image")
    if isinstance(segmentation["counts"], list):
        segmentation = mask.frPyObjects(segmentation, height, width)
    return outlines.trace(np.ascontiguousarray(mask.decode(segmentation), bool))


def _is_only_the_box(rings: list[np.ndarray], xyxy: tuple[float, ...]) -> bool:
    """Tools that need a segmentation are given the box itself, which is no outline."""
    if len(rings) != 1 or len(rings[0]) > 5:
        return False
    left, top, right, bottom = found = bounds(rings[0])
    upright = np.isin(rings[0][:, 0], (left, right)) & np.isin(rings[0][:, 1], (top, bottom))
    whole = len(set(map(tuple, rings[0].tolist()))) == 4
    return bool(whole and upright.all() and np.abs(np.subtract(found, xyxy)).max() <= 1)


class CocoLabels(NamedTuple):
    file: str
    packed: list[bytes]  # made by `pack` in this program, never read from a file
    class_ids: dict[Any, int]
    ignore_id: int | None
    image: tuple[str, Any, Any]  # its name, width and height as the file gives them
    is_hit_uav: bool = False

    def read(self, size_px: tuple[int, int], problems: list[Problem]) -> Boxes:
        name, width, height = self.image
        check_declared_size(self.file, width, height, size_px, name)
        rows = Rows(self.file, size_px, problems)
        crowds: dict[tuple[float, ...], list[int]] = {}
        for packed in self.packed:
            number, category, bbox, segmentation, score, ignore, turn_deg = marshal.loads(packed)
            where = f"annotation {number}"
            try:
                class_id = self.class_ids.get(category)
                rings = _rings(segmentation, size_px) if segmentation else None
                corners = None
                if bbox and len(bbox) == 5:
                    corners = self._five_values(list(map(float, bbox)), rings)
                    xyxy = bounds(corners)
                elif not bbox and rings:
                    xyxy = bounds(np.concatenate(rings))
                else:
                    left, top, across, down = map(float, bbox)
                    xyxy = left, top, left + across, top + down
                    if rings and _is_only_the_box(rings, xyxy):
                        rings = None
                    if not rings and (corners := turned_box(xyxy, turn_deg)) is not None:
                        xyxy = bounds(corners)
                score = score if score is None else float(score)
            except (ValueError, TypeError, KeyError, OverflowError, RuntimeError):
                message = "needs a bbox of 4 numbers, and any segmentation must fit the image"
                rows.report("malformed-row", where, message)
                continue
            if len(bbox or ()) == 5 and not (self.is_hit_uav or rings):
                if abs(float(bbox[4])) > math.tau:
                    rows.report("malformed-row", where, _FIVE_VALUES_UNCLEAR)
                    continue
                rows.report_once("five-values", _FIVE_VALUES_TAKEN)
            if class_id is None:
                rows.report("unknown-class", where, f"unknown class: category_id {category!r}")
            elif rings or corners is not None or score is not None:
                ignore = ignore or class_id == self.ignore_id
                rows.add(
                    where, class_id, xyxy, ignore, corners=corners, polygons=rings, score=score
                )
            else:
                row = rows.add(where, class_id, xyxy, ignore or class_id == self.ignore_id)
                if ignore and row is not None:
                    crowds.setdefault(xyxy, []).append(row)
        boxes = rows.boxes()
        return self._join_crowds(boxes, crowds.values()) if crowds else boxes

    def _five_values(self, bbox: list[float], rings: list[np.ndarray] | None) -> np.ndarray:
        x, y, width, height, angle_rad = bbox
        if self.is_hit_uav:
            return outlines.turned_corners(x, y, width, height, angle_rad)
        if rings:  # an outline leaves no doubt about where the object is
            return outlines.enclosing_corners(rings)
        return outlines.turned_corners(x + width / 2, y + height / 2, width, height, -angle_rad)

    def _join_crowds(self, boxes: Boxes, repeats: Iterable[list[int]]) -> Boxes:
        """A crowd box repeated for every category is one region without a class."""
        every_class = set(self.class_ids.values()) - {self.ignore_id, NO_CLASS}
        keep = np.ones(len(boxes), bool)
        for rows in repeats:
            if len(rows) > 1 and set(boxes.class_id[rows].tolist()) == every_class:
                boxes.class_id[rows[0]] = NO_CLASS
                keep[rows[1:]] = False
        return boxes[keep]
