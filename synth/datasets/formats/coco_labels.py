"""Reading COCO's annotations: its ids and x, y, width, height end here."""

from __future__ import annotations

import marshal
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.datasets import outlines
from synth.datasets.problems import Problem
from synth.datasets.rows import Rows, bounds, check_declared_size


def pack(annotation: dict[str, Any]) -> bytes:
    """What we use of an annotation, in a fifth of the memory that its dict takes."""
    get = annotation.get
    ignore = get("iscrowd") or get("ignore") or get("difficult")
    fields = get("id"), get("category_id"), get("bbox"), get("segmentation"), get("score")
    return marshal.dumps((*fields, ignore not in (None, 0, "0")))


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


class CocoLabels(NamedTuple):
    file: str
    packed: list[bytes]  # made by `pack` in this program, never read from a file
    class_ids: dict[Any, int]
    ignore_id: int | None
    image: tuple[str, Any, Any]  # its name, width and height as the file gives them

    def read(self, size_px: tuple[int, int], problems: list[Problem]) -> Boxes:
        name, width, height = self.image
        check_declared_size(self.file, width, height, size_px, name)
        rows = Rows(self.file, size_px, problems)
        crowds: dict[tuple[float, ...], list[int]] = {}
        for number, category, bbox, segmentation, score, ignore in map(marshal.loads, self.packed):
            where = f"annotation {number}"
            try:
                class_id = self.class_ids.get(category)
                rings = _rings(segmentation, size_px) if segmentation else None
                corners = None
                if bbox and len(bbox) == 5:  # HIT-UAV's centre, size and angle
                    corners = outlines.turned_corners(*map(float, bbox))
                    xyxy = bounds(corners)
                elif not bbox and rings:
                    xyxy = bounds(np.concatenate(rings))
                else:
                    left, top, across, down = map(float, bbox)
                    xyxy = left, top, left + across, top + down
                score = score if score is None else float(score)
            except (ValueError, TypeError, KeyError, OverflowError, RuntimeError):
                message = "needs a bbox of 4 numbers, and any segmentation must fit the image"
                rows.report("malformed-row", where, message)
                continue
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

    def _join_crowds(self, boxes: Boxes, repeats: Iterable[list[int]]) -> Boxes:
        """A crowd box repeated for every category is one region without a class."""
        every_class = set(self.class_ids.values()) - {self.ignore_id, NO_CLASS}
        keep = np.ones(len(boxes), bool)
        for rows in repeats:
            if len(rows) > 1 and set(boxes.class_id[rows].tolist()) == every_class:
                boxes.class_id[rows[0]] = NO_CLASS
                keep[rows[1:]] = False
        return boxes[keep]
