"""Writing COCO's annotations."""

from __future__ import annotations

import json
from collections.abc import Sequence

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.datasets import outlines
from synth.datasets.rows import box_corners

# Until the file is put together, ' stands for ", which the job's journal would have to escape.
_ANNOTATION = (
    "\n{'image_id':%d,'category_id':%d,'bbox':[%s,%s,%.3f,%.3f],'area':%.2f,'iscrowd':%d,"
    "'segmentation':%s,'id':%%d},"
)


def _run_lengths(rings: Sequence[np.ndarray], size_px: tuple[int, int]) -> str:
    from faster_coco_eval.core import mask

    width, height = size_px
    flat = [np.ravel(ring).astype(float).tolist() for ring in rings]
    counts = mask.merge(mask.frPyObjects(flat, height, width))["counts"]
    text = counts.decode() if isinstance(counts, bytes) else counts
    return f"{{'size':[{height},{width}],'counts':'{json.dumps(text)[1:-1]}'}}"


def annotation_texts(
    image_id: int,
    size_px: tuple[int, int],
    boxes: Boxes,
    target_ids: Sequence[int],
    rings: Sequence[Sequence[np.ndarray]] | None,
) -> list[str]:
    """Each annotation's JSON, with a place for the id that `CocoDocument` gives it.

    Category ids count from 1. pycocotools cannot make a mask without a segmentation, so a plain
    box gets its rectangle. An evaluator applies a crowd region to its own category only, so a
    region without a class is repeated for each of `target_ids`.
    """
    texts = []
    columns = boxes.xyxy.tolist(), boxes.class_id.tolist(), boxes.ignore.tolist()
    for row, ((x1, y1, x2, y2), class_id, ignore) in enumerate(zip(*columns, strict=True)):
        width, height = x2 - x1, y2 - y1
        left, top, right, bottom = f"{x1:.3f}", f"{y1:.3f}", f"{x2:.3f}", f"{y2:.3f}"
        outline = () if rings is None else rings[row]
        area = outlines.area_px(outline) if len(outline) else width * height
        if ignore:
            rectangle = box_corners(outlines.whole_pixels(boxes.xyxy[row : row + 1], size_px))
            shape = _run_lengths(outline if len(outline) else list(rectangle), size_px)
        elif len(outline):
            flat = [np.asarray(ring, float).round(3).ravel().tolist() for ring in outline]
            shape = json.dumps(flat, separators=(",", ":"))
        else:
            shape = f"[[{left},{top},{right},{top},{right},{bottom},{left},{bottom}]]"
        if boxes.score is not None:
            shape += f",'score':{boxes.score[row]:.6g}"
        for category in target_ids if class_id == NO_CLASS else (class_id,):
            texts.append(
                _ANNOTATION
                % (image_id, category + 1, left, top, width, height, area, ignore, shape)
            )
    return texts


class CocoDocument:
    """One split's file, built up as bytes so that no annotation is ever held as objects."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._classes = classes
        self._images, self._annotations, self._count = bytearray(), bytearray(), 0

    def add(self, image: str, annotations: str) -> None:
        """Take an image's JSON, and its `annotation_texts` joined together."""
        self._images += f"\n{image},".encode()
        first, self._count = self._count + 1, self._count + annotations.count("%d")
        numbered = annotations % tuple(range(first, self._count + 1))
        self._annotations += numbered.replace("'", '"').encode()

    def content(self) -> bytes:
        named = enumerate(self._classes, 1)
        categories = [{"id": number, "name": name, "supercategory": ""} for number, name in named]
        head = f'{{"info":{{}},"licenses":[],"categories":{json.dumps(categories)},\n"images":['
        images, annotations = memoryview(self._images)[:-1], memoryview(self._annotations)[:-1]
        return b"".join([head.encode(), images, b'\n],"annotations":[', annotations, b"\n]}\n"])
