"""Writing COCO's annotations."""

from __future__ import annotations

import json
from collections.abc import Sequence

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.datasets import outlines

_ANNOTATION = (
    '{"image_id":%d,"category_id":%d,"bbox":[%.3f,%.3f,%.3f,%.3f],"area":%.2f,"iscrowd":%d,%s,"id":'
)


def annotation_texts(
    image_id: int,
    boxes: Boxes,
    target_ids: Sequence[int],
    rings: Sequence[Sequence[np.ndarray]] | None,
) -> list[str]:
    """Each annotation's JSON up to its id, which `CocoDocument` adds. Category ids count from 1.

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


class CocoDocument:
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
