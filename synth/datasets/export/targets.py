"""The formats that `export` writes: where each puts a frame, and how it describes the set."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from synth.core.boxes import Boxes
from synth.datasets import outlines
from synth.datasets.dataset import SPLITS
from synth.datasets.export import coco, voc, yolo
from synth.datasets.export.pictures import ExportedImage
from synth.datasets.rows import box_corners

Files = dict[str, bytes | str]


class OutgoingFrame(NamedTuple):
    """One frame on its way out."""

    number: int
    split: str
    stem: str
    image: ExportedImage
    boxes: Boxes  # with `polygons` traced from the mask, where there is one and they are needed


@dataclass(frozen=True)
class Target:
    format: str
    classes: list[str]
    target_ids: list[int]  # of the classes other than one named `ignore`
    channels: int | None = None  # set when it is not the trainers' default

    def needs_outlines(self, boxes: Boxes) -> bool:
        if self.format == "yolo-obb":
            return boxes.corners is None
        return self.format in ("yolo-seg", "coco")

    def frame_files(self, sample: OutgoingFrame, counts: Counter[str]) -> tuple[Files, Any]:
        """The frame's files, and the plain JSON that `set_files` needs to know about it."""
        raise NotImplementedError

    def set_files(self, records: Iterable[tuple[str, Any]]) -> Files:
        """The files that describe the whole set, from each frame's split and record in order."""
        raise NotImplementedError


class Yolo(Target):
    def frame_files(self, sample: OutgoingFrame, counts: Counter[str]) -> tuple[Files, Any]:
        _, split, stem, image, boxes = sample
        written = yolo.writable_rows(boxes, self.classes)
        counts["ignore_regions_left_out"] = len(boxes) - len(written)
        if self.format == "yolo":
            rows = yolo.box_rows(written, image.size_px)
        else:
            shapes = [self._shape(written, row, counts) for row in range(len(written))]
            rows = yolo.point_rows(written.class_id, shapes, image.size_px)
        return {
            f"images/{split}/{stem}{image.encoded.suffix}": image.encoded.content,
            f"labels/{split}/{stem}.txt": rows,
        }, None

    def _shape(self, boxes: Boxes, row: int, counts: Counter[str]) -> np.ndarray:
        rings = [] if boxes.polygons is None else boxes.polygons[row]
        if self.format == "yolo-seg" and len(rings):
            return outlines.join(rings)
        if boxes.corners is not None:
            return boxes.corners[row]
        if len(rings):
            return outlines.enclosing_corners(rings)
        counts["plain_boxes"] += 1
        return box_corners(boxes.xyxy[row])

    def set_files(self, records: Iterable[tuple[str, Any]]) -> Files:
        splits = {split for split, _ in records}
        return {"data.yaml": yolo.data_yaml(self.classes, splits, self.channels)}


class Coco(Target):
    def frame_files(self, sample: OutgoingFrame, counts: Counter[str]) -> tuple[Files, Any]:
        number, split, stem, image, boxes = sample
        name, (width, height) = stem + image.encoded.suffix, image.size_px
        rings = boxes.polygons
        if rings is None and boxes.corners is not None:
            rings = [[corners] for corners in boxes.corners]
        if rings is not None:
            rings = [
                [ring.clip(0, image.size_px) for ring in row if len(ring) > 2] for row in rings
            ]
        entry = {"id": number + 1, "file_name": name, "width": width, "height": height}
        texts = coco.annotation_texts(number + 1, boxes, self.target_ids, rings)
        return {f"images/{split}/{name}": image.encoded.content}, [json.dumps(entry), *texts]

    def set_files(self, records: Iterable[tuple[str, Any]]) -> Files:
        documents = {split: coco.CocoDocument(self.classes) for split in SPLITS}
        splits = set()
        for split, record in records:
            documents[split].add(record)
            splits.add(split)
        return {
            f"annotations/instances_{split}.json": documents.pop(split).content()
            for split in SPLITS
            if split in splits
        }


class Voc(Target):
    def frame_files(self, sample: OutgoingFrame, counts: Counter[str]) -> tuple[Files, Any]:
        _, _, stem, image, boxes = sample
        name = stem + image.encoded.suffix
        xml = voc.annotation_xml(name, image.size_px, image.channels, boxes, self.classes)
        return {f"JPEGImages/{name}": image.encoded.content, f"Annotations/{stem}.xml": xml}, stem

    def set_files(self, records: Iterable[tuple[str, Any]]) -> Files:
        lines = {"classes.txt": [" ".join(name.splitlines()) for name in self.classes]}
        for split, stem in records:
            lines.setdefault(f"ImageSets/Main/{split}.txt", []).append(stem)
        return {name: "".join(f"{line}\n" for line in rows) for name, rows in lines.items()}


TARGETS: dict[str, type[Target]] = {
    "yolo": Yolo,
    "yolo-obb": Yolo,
    "yolo-seg": Yolo,
    "coco": Coco,
    "voc": Voc,
}
