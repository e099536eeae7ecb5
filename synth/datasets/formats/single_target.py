"""Sequences with one tracked object: a row of left, top, width, height for each frame.

VTUAV, RGBT234 and LasHeR keep such a file for each camera, named like its folder of images.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict

from synth.datasets.dataset import CameraFile, LabelFile, UnknownLabels
from synth.datasets.discovery.listing import ListedImage, Listing
from synth.datasets.discovery.places import Place, Tree
from synth.datasets.discovery.words import read_words
from synth.datasets.formats.shapes import Drawing, DrawnShape, HeldShapes, name_classes
from synth.datasets.formats.text_files import row_format
from synth.datasets.problems import Problem, read_text, warning

_VTUAV_STEP = 10  # it labels every tenth frame
_VTUAV_SEQUENCE = re.compile(r"([a-z-]+)_\d{3}")


def _shapes(file: str, name: str) -> list[list[DrawnShape]]:
    frames = []
    for line, row in enumerate(read_text(file).strip().splitlines(), 1):
        if not (fields := row.replace(",", " ").split()):
            continue
        try:
            left, top, width, height = map(float, fields)
        except ValueError:
            frames.append([DrawnShape(line, name, fault="expected left, top, width and height")])
            continue
        box = left, top, left + width, top + height
        frames.append([DrawnShape(line, name, box, track=1)] if width > 0 and height > 0 else [])
    return frames


def _in_order(place: Place) -> list[tuple[int, str]]:
    return [(len(number), number) for number in re.findall(r"\d+", place.stem)]


def read(tree: Tree) -> Listing | None:
    folders: dict[str, list[Place]] = defaultdict(list)
    for place in tree.images():
        folders[place.directory].append(place)
    texts = set(tree.label_files(".txt"))
    files = {
        folder: f"{folder}.txt"
        for folder in folders
        if f"{folder}.txt" in texts
        and read_words(os.path.basename(folder)).camera
        and row_format(f"{folder}.txt") == "yolo"
    }
    if not files:
        return None
    names = {}
    for folder in files:
        kind = _VTUAV_SEQUENCE.fullmatch(os.path.basename(os.path.dirname(folder)))
        names[folder] = kind[1] if kind else "object"
    classes, class_ids = name_classes(tree, set(names.values()))
    message = "each sequence labels only the object that it follows, so others are background"
    problems = [warning("single-target", tree.root, message)]
    items = []
    for folder, file in files.items():
        places, rows = sorted(folders[folder], key=_in_order), _shapes(file, names[folder])
        steps = [step for step in (1, _VTUAV_STEP) if len(places[::step]) == len(rows)]
        if not steps:
            message = (
                f"has {len(rows):,} rows for {len(places):,} images, so it is not clear which "
                "frames they describe. --labels none reads the images alone"
            )
            problems.append(Problem("unread-labels", file, None, message))
        sequence = os.path.dirname(folder)
        clip = "/".join(tree.folder_names(sequence)) or os.path.basename(sequence)
        for position, place in enumerate(places):
            labels: LabelFile = UnknownLabels()
            if steps and position % steps[0] == 0:
                labels = HeldShapes(file, Drawing(shapes=rows[position // steps[0]]), class_ids)
            meta = {"scene": clip, "clip": clip, "clip_frame": position}
            items.append(ListedImage(place, CameraFile(place.file, labels), meta))
    return Listing("single-target", classes, items, problems, True, set(files.values()))
