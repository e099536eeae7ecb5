"""The formats that `export` writes: where each puts a frame, and how it describes the set."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.core.errors import SynthError
from synth.datasets import outlines
from synth.datasets.dataset import SPLITS
from synth.datasets.export import coco, mot, voc, yolo
from synth.datasets.export.pictures import ExportedImage
from synth.datasets.rows import DONT_CARE, box_corners

Files = dict[str, bytes | str]


class OutgoingFrame(NamedTuple):
    """One frame on its way out."""

    number: int
    split: str
    stem: str
    image: ExportedImage
    boxes: Boxes  # with `polygons` traced from the mask, where there is one and they are needed
    meta: dict[str, Any]


@dataclass(frozen=True)
class Target:
    format: str
    classes: list[str]
    target_ids: list[int]  # of the classes other than one named `ignore`
    channels: int | None = None  # set when it is not the trainers' default
    jpeg_only: ClassVar[bool] = False  # its consumers add .jpg to a frame's name

    def needs_outlines(self, boxes: Boxes) -> bool:
        if self.format == "yolo-obb":
            return boxes.corners is None
        return self.format in ("yolo-seg", "coco")

    def image_path(self, frame: OutgoingFrame) -> str:
        return f"images/{frame.split}/{frame.stem}{frame.image.encoded.suffix}"

    def written_rows(self, boxes: Boxes) -> Boxes:
        """The rows that the format has a place for."""
        return boxes

    def label_files(self, frame: OutgoingFrame, counts: dict[str, int]) -> tuple[Files, Any]:
        """The frame's label files, and the plain JSON that `set_files` needs to know about it."""
        raise NotImplementedError

    def set_files(self, records: Iterable[tuple[str, Any]]) -> Files:
        """The files that describe the whole set, from each frame's split and record in order."""
        raise NotImplementedError

    def _class_list(self, *more: str) -> str:
        return "".join(" ".join(name.splitlines()) + "\n" for name in (*self.classes, *more))


class Yolo(Target):
    def written_rows(self, boxes: Boxes) -> Boxes:
        return yolo.writable_rows(boxes, self.classes)

    def label_files(self, frame: OutgoingFrame, counts: dict[str, int]) -> tuple[Files, Any]:
        _, split, stem, image, boxes, _ = frame
        if self.format == "yolo":
            rows = yolo.box_rows(boxes, image.size_px)
        else:
            shapes = [self._shape(boxes, row, counts) for row in range(len(boxes))]
            rows = yolo.point_rows(boxes.class_id, shapes, image.size_px)
        return {f"labels/{split}/{stem}.txt": rows}, image.deep

    def _shape(self, boxes: Boxes, row: int, counts: dict[str, int]) -> np.ndarray:
        rings = [] if boxes.polygons is None else boxes.polygons[row]
        is_filled = self.format == "yolo-seg"
        if is_filled and len(rings):
            return outlines.join([outlines.just_inside(ring) for ring in rings])
        if boxes.corners is not None:
            corners = boxes.corners[row]
        elif len(rings):
            corners = outlines.enclosing_corners(rings)
        else:
            counts["plain_boxes"] += 1
            corners = box_corners(boxes.xyxy[row])
        return outlines.just_inside(corners) if is_filled else corners

    def set_files(self, records: Iterable[tuple[str, Any]]) -> Files:
        kinds = {(split, bool(deep)) for split, deep in records}
        if any(deep for _, deep in kinds):
            return {"data.yaml": yolo.names_yaml(self.classes)}
        return {"data.yaml": yolo.data_yaml(self.classes, dict(kinds), self.channels)}


class Coco(Target):
    def label_files(self, frame: OutgoingFrame, counts: dict[str, int]) -> tuple[Files, Any]:
        number, _, stem, image, boxes, _ = frame
        rings = boxes.polygons
        if rings is None and boxes.corners is not None:
            rings = [[corners] for corners in boxes.corners]
        if rings is not None:
            rings = [
                [ring.clip(0, image.size_px) for ring in row if len(ring) > 2] for row in rings
            ]
        name, (width, height) = json.dumps(stem + image.encoded.suffix), image.size_px
        entry = f'{{"id":{number + 1},"file_name":{name},"width":{width},"height":{height}}}'
        texts = coco.annotation_texts(number + 1, image.size_px, boxes, self.target_ids, rings)
        return {}, (entry, "".join(texts))

    def set_files(self, records: Iterable[tuple[str, Any]]) -> Files:
        documents = {split: coco.CocoDocument(self.classes) for split in SPLITS}
        splits = set()
        for split, record in records:
            documents[split].add(*record)
            splits.add(split)
        return {
            f"annotations/instances_{split}.json": documents.pop(split).content()
            for split in SPLITS
            if split in splits
        }


class Voc(Target):
    jpeg_only = True

    def image_path(self, frame: OutgoingFrame) -> str:
        return f"JPEGImages/{frame.stem}{frame.image.encoded.suffix}"

    def label_files(self, frame: OutgoingFrame, counts: dict[str, int]) -> tuple[Files, Any]:
        _, _, stem, image, boxes, _ = frame
        name = stem + image.encoded.suffix
        xml = voc.annotation_xml(name, image.size_px, image.channels, boxes, self.classes)
        return {f"Annotations/{stem}.xml": xml}, (stem, NO_CLASS in boxes.class_id.tolist())

    def set_files(self, records: Iterable[tuple[str, Any]]) -> Files:
        lists: dict[str, list[str]] = defaultdict(list)
        unnamed = False
        for split, (stem, has_unnamed) in records:
            lists[f"ImageSets/Main/{split}.txt"].append(f"{stem}\n")
            unnamed |= has_unnamed
        # Loaders look every name up, also that of a difficult object.
        more = [DONT_CARE] if unnamed and DONT_CARE not in self.classes else []
        return {"classes.txt": self._class_list(*more), **{k: "".join(v) for k, v in lists.items()}}


class Mot(Target):
    """A frame's stem is SEQUENCE/img1/NUMBER."""

    jpeg_only = True

    def image_path(self, frame: OutgoingFrame) -> str:
        return f"{frame.split}/{frame.stem}{frame.image.encoded.suffix}"

    def written_rows(self, boxes: Boxes) -> Boxes:
        return boxes.targets if boxes.instance_id is None else boxes

    def label_files(self, frame: OutgoingFrame, counts: dict[str, int]) -> tuple[Files, Any]:
        clip, _, number = frame.stem.split("/")
        if frame.boxes.instance_id is None and len(frame.boxes):
            raise SynthError(
                f"The boxes of {clip} have no track ids, which --format mot needs. Rendered clips "
                "have them until their label files are edited."
            )
        image, fps = self.image_path(frame), frame.meta.get("fps")
        return {}, (int(number), image, frame.image.size_px, fps, mot.track_rows(frame.boxes))

    def set_files(self, records: Iterable[tuple[str, Any]]) -> Files:
        splits: dict[str, dict[str, list[mot.SequenceFrame]]] = defaultdict(dict)
        for split, record in records:
            frame = mot.SequenceFrame(*record)
            splits[split].setdefault(frame.image.rpartition("/img1/")[0], []).append(frame)
        files: Files = {"classes.txt": self._class_list()}
        for split, sequences in splits.items():
            files[f"seqmaps/{split}.txt"] = mot.sequence_map(sequences)
            for folder, frames in sequences.items():
                files.update(mot.sequence_files(folder, sorted(frames), self.classes))
        return files


TARGETS: dict[str, type[Target]] = {
    "yolo": Yolo,
    "yolo-obb": Yolo,
    "yolo-seg": Yolo,
    "coco": Coco,
    "voc": Voc,
    "mot": Mot,
}
