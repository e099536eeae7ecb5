"""PASCAL VOC XML, as used by LabelImg, LLVIP, HIT-UAV, KAIST and CVAT.

The PASCAL challenge counts pixels from 1 and includes the far one. We write that, and read it from
files that name PASCAL or us as their source. Labelling tools write plain pixel edges.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from synth.datasets.discovery.listing import Listing
from synth.datasets.discovery.places import Place, Tree
from synth.datasets.discovery.words import fold
from synth.datasets.formats.records import FORMAT_NAME
from synth.datasets.formats.shapes import Drawing, DrawnShape, file_per_image, turned_box
from synth.datasets.outlines import turned_corners
from synth.datasets.problems import MAX_TEXT_BYTES, bad_file, peek, read_bytes
from synth.datasets.rows import bounds

PASCAL_OFFSET_PX = (1, 1, 0, 0)  # from our x1, y1, x2, y2 to the challenge's
_COUNTS_FROM_ONE = re.compile(rf"VOC ?20\d\d|{FORMAT_NAME}")
_OBJECT_OR_COMMENT = re.compile(rb"<!--.*?-->|<object[\s/>]", re.DOTALL)
_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w-]+)""")
_ROOT_TAG = re.compile(rb"<(\w+)[\s/>]")
_NEEDS_A_BOX = "an object needs a <bndbox> with numbers in xmin, ymin, xmax and ymax"


def parse(file: str, limit_bytes: int = MAX_TEXT_BYTES) -> tuple[Element, bytes]:
    content = read_bytes(file, "unreadable-label", limit_bytes)
    narrow = content.replace(b"\0", b"")  # UTF-16 would hide the markup
    try:
        # The parser itself knows no encoding of several bytes, such as GBK.
        declared = _ENCODING.match(content)
        text = content.decode(declared[1].decode()).lstrip() if declared else None
        if b"<!ENTITY" in narrow or "<!ENTITY" in (text or ""):
            raise bad_file("unreadable-label", file, "declares XML entities, which are refused")
        return ElementTree.fromstring(text or content), narrow
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        line = getattr(error, "position", (None,))[0]
        advice = "" if content.isascii() else ". If it is not UTF-8, save it as UTF-8"
        message = f"is not valid XML: {error}{advice}"
        raise bad_file("unreadable-label", file, message, line) from error


def root_tag(file: str) -> str:
    found = _ROOT_TAG.search(re.sub(rb"(?s)<!--.*?-->", b"", peek(file, 4096)))
    return found[1].decode().lower() if found else ""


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
    elif polygon is not None and polygon.find("pt") is not None:  # the LabelMe web tool
        points = np.array([_numbers(point, "x", "y") for point in polygon.iter("pt")])
    if (box := element.find("bndbox")) is not None:
        if box.find("w") is not None:  # KAIST
            left, top, width, height = _numbers(box, "x", "y", "w", "h")
            return (left, top, left + width, top + height), points
        return _numbers(box, "xmin", "ymin", "xmax", "ymax"), points
    if points is None:
        raise ValueError("no box")
    return bounds(points), points


def _drawing(file: str) -> Drawing:
    root, content = parse(file)
    from_one = _COUNTS_FROM_ONE.search(root.findtext("source/database") or "")
    drawing = Drawing((root.findtext("size/width"), root.findtext("size/height")))
    for line, element in objects(root, content):
        if (element.findtext("deleted") or "").strip() == "1":
            continue
        name = name_of(element)
        try:
            box, points = shape_of(element)
            if from_one:
                box = [edge - offset for edge, offset in zip(box, PASCAL_OFFSET_PX, strict=True)]
            corners = points if points is not None and len(points) == 4 else None
            for attribute in element.iterfind("attributes/attribute"):  # CVAT's
                if attribute.findtext("name") == "rotation" and points is None:
                    corners = turned_box(box, attribute.findtext("value"))
                    box = box if corners is None else bounds(corners)
        except ValueError:
            drawing.shapes.append(DrawnShape(line, name, fault=_NEEDS_A_BOX))
            continue
        difficult = (element.findtext("difficult") or "").strip().lower() in ("1", "true")
        rings = None if points is None else [points]
        drawing.shapes.append(DrawnShape(line, name, box, corners, rings, difficult))
    return drawing


def annotation_files(tree: Tree) -> list[Place]:
    """The XML files that are VOC annotations, and among those any that has an image's name."""
    places = [tree.place(file) for file in tree.label_files(".xml")]
    if not places:
        return []
    stems = {fold(image.stem) for image in tree.images()}
    tags = [(place, root_tag(place.file), fold(place.stem) in stems) for place in places]
    if not any(tag == "annotation" or (named and not tag) for _, tag, named in tags):
        return []
    return [place for place, tag, named in tags if named or tag == "annotation"]


def read(tree: Tree, files: Sequence[Place]) -> Listing:
    return file_per_image("voc", tree, files, _drawing)
