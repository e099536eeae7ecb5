"""DroneVehicle: VOC-like XML for each camera, on images with a white border that we cut off."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.listing import ListedImage, Listing
from synth.datasets.discovery.matching import match_labels
from synth.datasets.discovery.places import Place, Tree
from synth.datasets.discovery.words import DRONEVEHICLE_FOLDER
from synth.datasets.formats import voc
from synth.datasets.pixels import images
from synth.datasets.problems import Problem
from synth.datasets.rows import Rows, class_key

CLASSES = ("car", "truck", "bus", "van", "freight_car")
BORDER_PX = 100
BORDERED_SIZE_PX = (840, 712)
INNER_SIZE_PX = (640, 512)
_CLASS_IDS = {class_key(name): number for number, name in enumerate(CLASSES)} | {
    class_key("feright_car"): 4,
    "feright": 4,
    "truvk": 1,
    "*": NO_CLASS,  # a vehicle of no stated kind
}


def _has_border(file: str) -> bool:
    """Copies that have been cropped already, with their labels, are in circulation too."""
    return images.read_header(file).size_px == BORDERED_SIZE_PX


class InsideBorder:
    def size_px(self, file: str) -> tuple[int, int]:
        return INNER_SIZE_PX if _has_border(file) else images.read_header(file).size_px

    def read(self, file: str) -> np.ndarray:
        image = images.read_image(file)
        if image.shape[1::-1] != BORDERED_SIZE_PX:
            return image
        return np.ascontiguousarray(image[BORDER_PX:-BORDER_PX, BORDER_PX:-BORDER_PX])


class VehicleLabels(NamedTuple):
    file: str
    image_file: str

    def read(self, size_px: tuple[int, int], problems: list[Problem]) -> Boxes:
        border = BORDER_PX if _has_border(self.image_file) else 0
        rows = Rows(self.file, size_px, problems)
        for line, element in voc.objects(*voc.parse(self.file)):
            class_id = _CLASS_IDS.get(class_key(name := voc.name_of(element)))
            if class_id is None:
                rows.report("unknown-class", line, f"unknown class {name!r}")
                continue
            try:
                box, points = voc.shape_of(element)
            except ValueError:
                if element.find("point") is None:
                    rows.report("malformed-row", line, "an object needs a <polygon> or a <bndbox>")
                else:
                    rows.report(
                        "empty-box", line, "a <point> has no area and is left out", "warning"
                    )
                continue
            xyxy = np.array(box) - border
            if np.abs(xyxy - xyxy.clip(0, size_px * 2)).max() <= border:
                xyxy = xyxy.clip(0, size_px * 2)  # vehicles at the edge are drawn into the border
            corners = points - border if points is not None and len(points) == 4 else None
            rows.add(line, class_id, xyxy.tolist(), corners=corners)
        return rows.boxes()


def is_layout(files: Sequence[Place]) -> bool:
    folders = {os.path.basename(os.path.dirname(place.file)).lower() for place in files}
    return any(map(DRONEVEHICLE_FOLDER.fullmatch, folders))


def read(tree: Tree, files: Sequence[Place]) -> Listing:
    problems: list[Problem] = []
    pictures, inside = tree.images(), InsideBorder()
    items = [
        ListedImage(
            place, CameraFile(place.file, VehicleLabels(file, place.file) if file else None, inside)
        )
        for place, file in zip(pictures, match_labels(pictures, files, problems), strict=True)
    ]
    return Listing(
        "dronevehicle", list(CLASSES), items, problems, read_files={f.file for f in files}
    )
