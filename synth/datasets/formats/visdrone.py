"""VisDrone-DET: rows of left, top, width, height, score, category, truncation, occlusion."""

from __future__ import annotations

import contextlib
import os
import re
from typing import NamedTuple

from synth.core.boxes import NO_CLASS, Boxes
from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.pairing import ListedImage, Listing, match_labels
from synth.datasets.discovery.places import Place, Tree, read_folder_name
from synth.datasets.problems import BadData, Problem, read_text
from synth.datasets.rows import Rows

CLASSES = (
    *("pedestrian", "people", "bicycle", "car", "van"),
    *("truck", "tricycle", "awning-tricycle", "bus", "motor"),
)
_IGNORED_REGION, _OTHERS = 0, 11
_ROW = re.compile(r"(?:[ \t]*[-+.\deE]+[ \t]*,){6}")  # loose, so that a bad row is reported as ours
_SAMPLE_FILES = 16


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
            if category not in range(_OTHERS + 1):
                rows.report("unknown-class", line, f"unknown class {category:g}: expected 0 to 11")
                continue
            class_id = NO_CLASS if category in (_IGNORED_REGION, _OTHERS) else int(category) - 1
            rows.add(line, class_id, (left, top, left + width, top + height), ignore=score == 0)
        return rows.boxes()


def annotation_files(tree: Tree) -> list[Place]:
    """The text files of each folder whose first few hold VisDrone's rows."""
    folders: dict[str, list[str]] = {}
    for file in tree.files(".txt"):
        folders.setdefault(os.path.dirname(file), []).append(file)

    def has_rows(file: str) -> bool:
        with contextlib.suppress(BadData):
            return any(map(_ROW.match, read_text(file).splitlines()))
        return False

    found = {
        folder for folder, files in folders.items() if any(map(has_rows, files[:_SAMPLE_FILES]))
    }
    names = {os.path.basename(folder) for folder in found}  # the other splits' may all be empty
    kept = (files for folder, files in folders.items() if os.path.basename(folder) in names)
    return [tree.place(file) for files in kept for file in files]


def read(tree: Tree, files: list[Place]) -> Listing:
    problems: list[Problem] = []
    name = os.path.basename(tree.root)  # VisDrone2019-DET-val is a download of its own
    own_split = read_folder_name(name)[0] if name.lower().startswith("visdrone") else None
    pictures = tree.images()
    items = [
        ListedImage(
            place._replace(split=place.split or own_split),
            CameraFile(place.file, VisDroneLabels(file) if file else None),
        )
        for place, file in zip(pictures, match_labels(pictures, files, problems), strict=True)
    ]
    return Listing("visdrone", list(CLASSES), items, problems)
