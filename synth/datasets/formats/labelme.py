"""The JSON that LabelMe and AnyLabeling save for each image."""

from __future__ import annotations

import base64
import binascii
import contextlib
import math
import os
from collections import Counter
from typing import Any

import numpy as np

from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.listing import ListedImage, Listing
from synth.datasets.discovery.matching import match_labels
from synth.datasets.discovery.places import Tree
from synth.datasets.discovery.words import fold
from synth.datasets.formats.shapes import (
    SHAPE_ERRORS,
    Drawing,
    DrawnShape,
    FileShapes,
    ellipse,
    join_groups,
    masked,
    name_classes,
    names_in,
    outlined,
)
from synth.datasets.pixels.images import read_image, to_grey
from synth.datasets.problems import BadData, Problem, bad_file, peek, read_json
from synth.datasets.rows import bounds

_MAX_BYTES = 512 << 20  # a file may hold its whole image
_KEYS = (b'"shapes"', b'"imagePath"', b'"imageData"')


def _label(given: dict[str, Any]) -> str:
    return "" if given["label"] is None else str(given["label"]).strip()


def _shape(file: str, where: str, given: dict[str, Any]) -> DrawnShape:
    name, kind = _label(given), given.get("shape_type") or "polygon"
    points = np.array(given["points"], np.float64).reshape(-1, 2)
    if kind == "rectangle":  # two corners in any order, or AnyLabeling's four
        return DrawnShape(where, name, bounds(points))
    if kind in ("oriented_rectangle", "rotation"):
        return DrawnShape(where, name, bounds(points), points.reshape(4, 2))
    if kind == "circle":
        return ellipse(where, name, points[0].tolist(), [math.dist(*points)] * 2)
    if kind == "mask":
        mask = to_grey(read_image(file, base64.b64decode(given["mask"]))) > 0
        return masked(where, name, mask, *points[0].astype(int))
    if kind == "polygon":
        return outlined(where, name, [points])
    if kind not in ("point", "points", "line", "linestrip"):
        return DrawnShape(where, name, fault=f"the shape type {kind!r} is not known")
    return DrawnShape(where, name)


def _drawing(file: str) -> Drawing:
    content = read_json(file, _MAX_BYTES)
    if not isinstance(content, dict) or not isinstance(content.get("shapes"), list):
        raise bad_file("unreadable-label", file, "does not have LabelMe's list of shapes")
    shapes = []
    for number, given in enumerate(content["shapes"], 1):
        where = f"shape {number}"
        try:
            shape = _shape(file, where, given)._replace(ignore=bool(given.get("difficult")))
            if shape.name != "_background_":
                shapes.append((given.get("group_id"), shape))
        except (*SHAPE_ERRORS, binascii.Error, BadData):
            shapes.append((None, DrawnShape(where, "", fault="needs a label and its points")))
    size_px = content.get("imageWidth"), content.get("imageHeight")
    return Drawing(size_px, join_groups(shapes), str(content.get("imagePath") or "the image"))


def read(tree: Tree) -> Listing | None:
    files = [f for f in tree.label_files(".json") if any(map(peek(f, 4096).__contains__, _KEYS))]
    if not files:
        return None
    pictures = tree.images()
    known = {fold(place.file): place for place in pictures}
    found: set[str] = set()
    named: dict[str, str] = {}
    for file in files:
        with contextlib.suppress(BadData):  # reported when the labels are read
            drawing = _drawing(file)
            found |= names_in([drawing])
            path = os.path.join(os.path.dirname(file), drawing.image.replace("\\", "/"))
            if image := known.get(fold(os.path.normpath(path))):
                named[file] = image.file
    # A copied file keeps its `imagePath`, and a moved one a stale path. Their own names decide.
    claims = Counter(named.values())
    label_of = {image: file for file, image in named.items() if claims[image] == 1}
    problems: list[Problem] = []
    rest = [place for place in pictures if place.file not in label_of]
    others = [tree.place(file) for file in files if named.get(file) not in label_of]
    matched = match_labels(rest, others, problems, others_matched=bool(label_of))
    label_of.update((place.file, file) for place, file in zip(rest, matched, strict=True) if file)
    classes, class_ids = name_classes(tree, found)
    items = []
    for place in pictures:
        labels = (
            FileShapes(label_of[place.file], _drawing, class_ids)
            if place.file in label_of
            else None
        )
        items.append(ListedImage(place, CameraFile(place.file, labels)))
    return Listing("labelme", classes, items, problems, read_files=set(files))
