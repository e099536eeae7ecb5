"""COCO's annotations, read and written: its ids and x, y, width, height begin and end here."""

from __future__ import annotations

import json
import marshal
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.datasets import outlines
from synth.datasets.problems import Problem
from synth.datasets.rows import Rows, bounds, check_declared_size

_ANNOTATION = (
    '{"image_id":%d,"category_id":%d,"bbox":[%.3f,%.3f,%.3f,%.3f],"area":%.2f,"iscrowd":%d,%s,"id":'
)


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


def annotation_texts(
    image_id: int,
    boxes: Boxes,
    target_ids: Sequence[int],
    rings: Sequence[Sequence[np.ndarray]] | None,
) -> list[str]:
    """Each annotation's JSON up to its id, which `Document` adds. Category ids count from 1.

    An evaluator applies a crowd region to its own category only, so a region without a class is
    repeated for each of `target_ids`.
    """
    texts = []
    columns = boxes.xyxy.tolist(), boxes.class_id.tolist(), boxes.ignore.tolist()
    for row, ((x1, y1, x2, y2), class_id, ignore) in enumerate(zip(*columns, strict=True)):
        width, height = x2 - x1, y2 - y1
        area, optional = width * height, '"segmentation":[]'
        if rings is not None and len(rings[row]):
            area = outlines.area_px(rings[row])
            flat = [np.asarray(ring, float).round(3).ravel().tolist() for ring in rings[row]]
            optional = '"segmentation":' + json.dumps(flat, separators=(",", ":"))
        if boxes.score is not None:
            optional += f',"score":{boxes.score[row]:.6g}'
        for category in target_ids if class_id == NO_CLASS else (class_id,):
            texts.append(
                _ANNOTATION
                % (image_id, category + 1, x1, y1, width, height, area, ignore, optional)
            )
    return texts


class Document:
    """One split's file, built up as bytes so that no annotation is ever held as objects."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._classes = classes
        self._images, self._annotations, self._count = bytearray(), bytearray(), 0

    def add(self, record: Sequence[str]) -> None:
        """Take an image's JSON, followed by its `annotation_texts`."""
        self._images += f"\n{record[0]},".encode()
        numbered = enumerate(record[1:], self._count + 1)
        self._annotations += "".join([f"\n{text}{number}}}," for number, text in numbered]).encode()
        self._count += len(record) - 1

    def content(self) -> bytes:
        named = enumerate(self._classes, 1)
        categories = [{"id": number, "name": name, "supercategory": ""} for number, name in named]
        head = f'{{"info":{{}},"licenses":[],"categories":{json.dumps(categories)},\n"images":['
        images, annotations = memoryview(self._images)[:-1], memoryview(self._annotations)[:-1]
        return b"".join([head.encode(), images, b'\n],"annotations":[', annotations, b"\n]}\n"])
