"""PASCAL VOC XML, as used by LabelImg, LLVIP and HIT-UAV.

The PASCAL challenge counts pixels from 1 and includes the far one. We write that, and read it from
files that name PASCAL or us as their source. Labelling tools write plain pixel edges.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.pairing import ListedImage, Listing, match_labels
from synth.datasets.discovery.places import SPLIT_WORDS, Place, Tree, fold
from synth.datasets.formats.records import FORMAT_NAME
from synth.datasets.outlines import turned_corners
from synth.datasets.problems import (
    MAX_TEXT_BYTES,
    BadData,
    Problem,
    bad_file,
    read_bytes,
    read_text,
    warning,
)
from synth.datasets.rows import (
    Rows,
    bounds,
    check_declared_size,
    class_key,
    is_dont_care,
)

PASCAL_OFFSET_PX = (1, 1, 0, 0)  # from our x1, y1, x2, y2 to the challenge's
_COUNTS_FROM_ONE = re.compile(rf"VOC ?20\d\d|{FORMAT_NAME}")
_OBJECT_OR_COMMENT = re.compile(rb"<!--.*?-->|<object[\s/>]", re.DOTALL)


def parse(file: str) -> tuple[Element, bytes]:
    content = read_bytes(file, "unreadable-label", MAX_TEXT_BYTES)
    narrow = content.replace(b"\0", b"")  # UTF-16 would hide the markup
    if b"<!ENTITY" in narrow:
        raise bad_file("unreadable-label", file, "declares XML entities, which are refused")
    try:
        return ElementTree.fromstring(content), narrow
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        line = getattr(error, "position", (None,))[0]
        raise bad_file("unreadable-label", file, f"is not valid XML: {error}", line) from error


def objects(root: Element, content: bytes) -> Iterator[tuple[int, Element]]:
    """Each object with the line where it starts."""
    starts = (
        found.start() for found in _OBJECT_OR_COMMENT.finditer(content) if found[0][1:2] != b"!"
    )
    line, counted = 1, 0
    for element, start in zip(root.iter("object"), starts, strict=False):
        line, counted = line + content.count(b"\n", counted, start), start
        yield line, element


def name_of(element: Element) -> str:
    return (element.findtext("name") or "").strip()


def _numbers(element: Element, *tags: str) -> list[float]:
    return [float(element.findtext(tag) or "") for tag in tags]


def shape_of(element: Element) -> tuple[Sequence[float], np.ndarray | None]:
    """An object's box, and its points if it has any. Raises ValueError if it has neither."""
    points = None
    if (turned := element.find("robndbox")) is not None:
        points = turned_corners(*_numbers(turned, "cx", "cy", "w", "h", "angle"))
    elif (polygon := element.find("polygon")) is not None and polygon.find("x3") is not None:
        given = {child.tag: child.text or "" for child in polygon}
        numbers = range(1, sum(tag[0] == "x" for tag in given) + 1)
        points = np.array([[float(given.get(f"{axis}{n}", "")) for axis in "xy"] for n in numbers])
    if (box := element.find("bndbox")) is not None:
        return _numbers(box, "xmin", "ymin", "xmax", "ymax"), points
    if points is None:
        raise ValueError("no box")
    return bounds(points), points


class VocLabels(NamedTuple):
    file: str
    class_ids: dict[str, int]

    def read(self, size_px: tuple[int, int], problems: list[Problem]) -> Boxes:
        root, content = parse(self.file)
        check_declared_size(
            self.file, root.findtext("size/width"), root.findtext("size/height"), size_px
        )
        from_one = _COUNTS_FROM_ONE.search(root.findtext("source/database") or "")
        rows = Rows(self.file, size_px, problems)
        for line, element in objects(root, content):
            name = name_of(element)
            class_id = NO_CLASS if is_dont_care(name) else self.class_ids.get(class_key(name))
            if class_id is None:
                rows.report("unknown-class", line, f"unknown class {name!r}")
                continue
            try:
                box, points = shape_of(element)
            except ValueError:
                message = "an object needs a <bndbox> with numbers in xmin, ymin, xmax and ymax"
                rows.report("malformed-row", line, message)
                continue
            difficult = (element.findtext("difficult") or "").strip().lower() in ("1", "true")
            rows.add(
                line,
                class_id,
                np.subtract(box, PASCAL_OFFSET_PX).tolist() if from_one else box,
                difficult or class_key(name) == "ignore",
                corners=points if points is not None and len(points) == 4 else None,
                polygons=None if points is None else [points],
            )
        return rows.boxes()


def annotation_files(tree: Tree) -> list[Place]:
    """The XML files that are, or by their name should be, VOC annotations."""
    places = tree.places(".xml")
    if not places:
        return []
    stems = {fold(image.stem) for image in tree.images()}

    def is_annotation(place: Place) -> bool:
        try:
            return parse(place.file)[0].tag.lower() == "annotation"
        except BadData:
            return fold(place.stem) in stems

    if not any(map(is_annotation, places)):
        return []
    return [place for place in places if fold(place.stem) in stems or is_annotation(place)]


def _classes(tree: Tree, files: Sequence[Place]) -> list[str]:
    """The order of classes.txt if there is one, then the other names alphabetically."""
    listed = []
    if os.path.isfile(file := os.path.join(tree.root, "classes.txt")):
        listed = [name.strip() for name in read_text(file).splitlines()]
    found: set[str] = set()
    for place in files:
        with contextlib.suppress(BadData):  # reported when the labels are read
            found.update(map(name_of, parse(place.file)[0].iter("object")))
    names: dict[str, str] = {}
    for name in (*listed, *sorted(found, key=lambda name: (class_key(name), name))):
        if name and not is_dont_care(name):
            names.setdefault(class_key(name), name)
    return list(names.values())


def _image_sets(tree: Tree) -> dict[str, list[str]]:
    """Each listed stem's splits. `trainval` counts only for stems that no other list has."""
    lists = [place for place in tree.places(".txt") if place.stem.lower() in SPLIT_WORDS]
    lists = [place for place in lists if place.folder.endswith("main/")] or lists
    splits: dict[str, list[str]] = {}
    for place in sorted(lists, key=lambda place: place.stem.lower() == "trainval"):
        split = SPLIT_WORDS[place.stem.lower()]
        for row in read_text(place.file).splitlines():
            name = row.strip().replace("\\", "/").rpartition("/")[2]
            stem = fold(re.sub(r"\.(jpe?g|png|tiff?|bmp|xml)$", "", name, flags=re.IGNORECASE))
            known = splits.setdefault(stem, [])
            if split not in known and not (known and place.stem.lower() == "trainval"):
                known.append(split)
    return splits


def read(tree: Tree, files: Sequence[Place]) -> Listing:
    problems: list[Problem] = []
    classes, splits = _classes(tree, files), _image_sets(tree)
    class_ids = {class_key(name): number for number, name in enumerate(classes)}
    pictures = [place for place in tree.images() if "segmentation" not in place.folder]
    items = []
    for place, file in zip(pictures, match_labels(pictures, files, problems), strict=True):
        listed: Sequence[str | None] = splits.get(fold(place.stem), [])
        if splits and not listed and not place.split:
            message = "is in none of the split lists, so it is read as train"
            problems.append(warning("unlisted-image", place.file, message))
        picture = CameraFile(place.file, VocLabels(file, class_ids) if file else None)
        for split in [place.split] if place.split or not listed else listed:
            items.append(ListedImage(place._replace(split=split), picture))
    return Listing("voc", classes, items, problems)
