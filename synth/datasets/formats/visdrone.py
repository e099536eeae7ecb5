"""VisDrone-DET: rows of left, top, width, height, score, category, truncation, occlusion."""

from __future__ import annotations

import os
from typing import NamedTuple

from synth.core.boxes import NO_CLASS, Boxes
from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.listing import ListedImage, Listing
from synth.datasets.discovery.matching import match_labels
from synth.datasets.discovery.places import Place, Tree
from synth.datasets.discovery.words import read_words
from synth.datasets.problems import Problem, read_text
from synth.datasets.rows import Rows

CLASSES = (
    *("pedestrian", "people", "bicycle", "car", "van"),
    *("truck", "tricycle", "awning-tricycle", "bus", "motor"),
)
REGIONS = 0, 11  # the categories `ignored regions` and `others`


class VisDroneLabels(NamedTuple):
    file: str

    def read(self, size_px: tuple[int, int], problems: list[Problem]) -> Boxes:
        rows = Rows(self.file, size_px, problems)
        for line, row in enumerate(read_text(self.file).splitlines(), 1):
            if not (text := row.strip(", \t")):
                continue
            try:
                left, top, width, height, score, category, _, _ = map(float, text.split(","))
            except ValueError:
                message = f"expected 8 numbers with commas between them, found {text[:60]!r}"
                rows.report("malformed-row", line, message)
                continue
            if category not in range(len(CLASSES) + len(REGIONS)):
                rows.report("unknown-class", line, f"unknown class {category:g}: expected 0 to 11")
                continue
            box = left, top, left + width, top + height
            rows.add(line, NO_CLASS if category in REGIONS else int(category) - 1, box, score == 0)
        return rows.boxes()


def read(tree: Tree, files: list[Place]) -> Listing:
    problems: list[Problem] = []
    name = os.path.basename(tree.root)  # VisDrone2019-DET-val is a download of its own
    own_split = read_words(name).split if name.lower().startswith("visdrone") else None
    pictures = tree.images()
    items = [
        ListedImage(
            place._replace(split=place.split or own_split),
            CameraFile(place.file, VisDroneLabels(file) if file else None),
        )
        for place, file in zip(pictures, match_labels(pictures, files, problems), strict=True)
    ]
    return Listing("visdrone", list(CLASSES), items, problems, read_files={f.file for f in files})
