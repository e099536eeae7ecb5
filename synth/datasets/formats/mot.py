"""Tracks as rows of frame, track, left, top, width, height: MOTChallenge, CVAT and VisDrone."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.listing import ListedImage, Listing
from synth.datasets.discovery.places import Place, Tree
from synth.datasets.discovery.words import fold
from synth.datasets.formats import plain, visdrone
from synth.datasets.formats.shapes import Drawing, DrawnShape, HeldShapes, name_classes, names_in
from synth.datasets.pixels.video import VIDEO_SUFFIXES
from synth.datasets.problems import MAX_SET_BYTES, Problem, peek, read_text
from synth.datasets.rows import DONT_CARE

FIRST_PIXEL = 1  # MOTChallenge counts pixels and frames from 1
CLASSES = (
    *("pedestrian", "person_on_vehicle", "car", "bicycle", "motorbike", "non_mot_vehicle"),
    *("static_person", "distractor", "occluder", "occluder_on_ground", "occluder_full"),
    *("reflection", "crowd"),
)
_FORGIVEN = (2, 7, 8, 12, 13)  # people of a sort, whom a detector may find or miss
_OCCLUDERS = (9, 10, 11)
_TEN_VALUES = re.compile(rb"\s*(?:-?\d+\s*,\s*){9}-?\d+\s*,?\s*$", re.MULTILINE)
_SEPARATOR = re.compile(r"\s*,\s*|\s+")
_LAST_NUMBER = re.compile(r"(\d+)\D*$")
_EXPECTED = "expected frame, track, left, top, width and height, with commas between them"


class _Sequence(NamedTuple):
    truth: Place
    folder: str
    dialect: str  # challenge, cvat, visdrone or exported
    names: Sequence[str]


def _names(file: str) -> list[str]:
    lines = read_text(file).splitlines() if os.path.isfile(file) else []
    return [name.strip() for name in lines if name.strip()]


def _sequences(tree: Tree, exported: bool) -> list[_Sequence]:
    found = []
    folders = {os.path.dirname(place.file) for place in tree.images()}
    by_name = {fold(os.path.basename(folder)): folder for folder in folders}
    for file in tree.label_files(".txt"):
        directory, name = os.path.split(file)
        if name.lower() == "gt.txt" and os.path.basename(directory).lower() == "gt":
            folder, names = (
                os.path.dirname(directory),
                _names(os.path.join(directory, "labels.txt")),
            )
            cvat = names and not os.path.isfile(os.path.join(folder, "seqinfo.ini"))
            dialect = "exported" if exported else "cvat" if cvat else "challenge"
            names = names or _names(os.path.join(tree.root, "classes.txt"))
            found.append(_Sequence(tree.place(file), folder, dialect, names))
        elif name.lower() == "gt.txt" and os.path.join(directory, "img1") in folders:
            found.append(_Sequence(tree.place(file), directory, "challenge", ()))
        elif fold(name[:-4]) in by_name and _TEN_VALUES.match(peek(file, 256)):
            folder = by_name[fold(name[:-4])]
            if os.path.basename(os.path.dirname(folder)).lower() == "sequences":
                found.append(_Sequence(tree.place(file), folder, "visdrone", visdrone.CLASSES))
    return found


def _shape(sequence: _Sequence, line: int, values: list[float]) -> DrawnShape | None:
    _, track, left, top, width, height, *others = values
    counts, category, visible = [*others, *(1, -1, -1)[len(others) :]][:3]
    names, dialect = sequence.names or CLASSES, sequence.dialect
    if dialect == "challenge" and len(others) == 4 and not sequence.names:
        category = visible = -1  # MOT15 has a position in the world there
    offset = FIRST_PIXEL if dialect in ("challenge", "exported") else 0
    box = left - offset, top - offset, left - offset + width, top - offset + height
    if dialect == "visdrone":
        classless, visible = category in visdrone.REGIONS, -1
    elif dialect == "exported":
        classless = counts == 0
    else:
        is_challenges = not sequence.names and counts == 0
        if is_challenges and category in _OCCLUDERS:
            return None
        classless, category = is_challenges and category in _FORGIVEN, abs(category)
    if not classless and category not in range(1, len(names) + 1):
        return DrawnShape(line, "", fault=f"unknown class {category:g}: expected 1 to {len(names)}")
    return DrawnShape(
        line,
        DONT_CARE if classless else names[int(category) - 1],
        box,
        ignore=counts == 0,
        track=int(track) if 0 <= track < 2**31 else None,
        visible_fraction=visible if 0 <= visible <= 1 else None,
    )


def _drawings(sequence: _Sequence, problems: list[Problem]) -> dict[int, Drawing]:
    drawings: dict[int, Drawing] = defaultdict(Drawing)
    file = sequence.truth.file
    for line, row in enumerate(read_text(file, MAX_SET_BYTES).splitlines(), 1):
        if text := row.strip(", \t"):
            try:
                values = list(map(float, _SEPARATOR.split(text)))
                if shape := _shape(sequence, line, values):
                    drawings[int(values[0])].shapes.append(shape)
            except (ValueError, OverflowError):
                problems.append(Problem("malformed-row", file, line, _EXPECTED))
    return drawings


def _numbered(places: Sequence[Place], problems: list[Problem]) -> list[tuple[int, ListedImage]]:
    """Each picture with its frame number: the one in its name, unless those begin at 0."""
    stills = [place for place in places if not place.file.lower().endswith(VIDEO_SUFFIXES)]
    if not stills:
        videos = (plain.video_frames(place, problems) for place in places)
        return [numbered for frames in videos for numbered in enumerate(frames, 1)]
    found = ((_LAST_NUMBER.search(place.frame or place.stem), place) for place in stills)
    numbers = [(int(number[1]), place) for number, place in found if number]
    first = min((number for number, _ in numbers), default=1)
    return [(n + (first == 0), ListedImage(p, CameraFile(p.file))) for n, p in numbers]


def read(tree: Tree, exported: bool = False) -> Listing | None:
    """`exported` is for our own export, whose ignore rows have no class."""
    if not (sequences := _sequences(tree, exported)):
        return None
    problems: list[Problem] = []
    below: dict[str, list[Place]] = {sequence.folder: [] for sequence in sequences}
    for place in [*tree.images(), *tree.places(*VIDEO_SUFFIXES)]:
        owners = (place.directory, os.path.dirname(place.directory))
        if owner := next((folder for folder in owners if folder in below), None):
            below[owner].append(place)
    drawn = [_drawings(sequence, problems) for sequence in sequences]
    found = names_in(drawing for drawings in drawn for drawing in drawings.values())
    declared = [name for sequence in sequences for name in sequence.names]
    classes, class_ids = name_classes(tree, found, declared or [n for n in CLASSES if n in found])
    items = []
    for sequence, drawings in zip(sequences, drawn, strict=True):
        frames, file = _numbered(below[sequence.folder], problems), sequence.truth.file
        if 0 in drawings:  # rows that count frames from 0, as the images then do
            frames = [(number - 1, item) for number, item in frames]
        if missing := sorted(drawings.keys() - {number for number, _ in frames}):
            message = f"orphan label: {len(missing):,} frames have no image, first {missing[0]}"
            problems.append(
                Problem("orphan-label" if frames else "missing-image", file, None, message)
            )
        clip = "/".join(tree.folder_names(sequence.folder)) or os.path.basename(sequence.folder)
        # MOT17 holds each sequence three times, once for each of its detectors.
        scene = re.sub(r"-(?:DPM|FRCNN|SDP)$", "", clip)
        labels = {number: HeldShapes(file, drawings[number], class_ids) for number, _ in frames}
        first = min(labels, default=0)
        for number, (place, picture, _) in frames:
            meta = {"scene": scene, "clip": clip, "clip_frame": number - first}
            items.append(ListedImage(place, picture._replace(labels=labels[number]), meta))
    return Listing("mot", classes, items, problems, True, {each.truth.file for each in sequences})
