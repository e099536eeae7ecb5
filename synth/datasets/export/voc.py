"""Writing PASCAL VOC XML."""

from __future__ import annotations

import re
from collections.abc import Sequence
from xml.sax.saxutils import escape

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.datasets.formats.records import FORMAT_NAME
from synth.datasets.formats.voc import PASCAL_OFFSET_PX
from synth.datasets.outlines import whole_pixels
from synth.datasets.rows import DONT_CARE

_NOT_XML_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")


def _text(text: str) -> str:
    return escape(_NOT_XML_TEXT.sub("\ufffd", text))


def annotation_xml(
    image_name: str, size_px: tuple[int, int], channels: int, boxes: Boxes, classes: Sequence[str]
) -> str:
    """Ignore regions are `difficult`, and those without a class are named DontCare.

    Edges are whole pixels, because loaders and evaluators pass them to `int()`.
    """
    truncated = np.zeros(len(boxes), bool) if boxes.truncation is None else boxes.truncation > 0
    edges = (whole_pixels(boxes.xyxy, size_px) + PASCAL_OFFSET_PX).astype(int).tolist()
    parts = [
        f"<annotation>\n  <folder>JPEGImages</folder>\n  <filename>{_text(image_name)}</filename>\n"
        f"  <source><database>{FORMAT_NAME}</database></source>\n"
        f"  <size><width>{size_px[0]}</width><height>{size_px[1]}</height>"
        f"<depth>{channels}</depth></size>\n  <segmented>0</segmented>\n"
    ]
    for row, (x1, y1, x2, y2) in enumerate(edges):
        name = DONT_CARE if boxes.class_id[row] == NO_CLASS else classes[boxes.class_id[row]]
        parts.append(
            f"  <object>\n    <name>{_text(name)}</name>\n    <pose>Unspecified</pose>\n"
            f"    <truncated>{int(truncated[row])}</truncated>\n"
            f"    <difficult>{int(boxes.ignore[row])}</difficult>\n"
            f"    <bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin>"
            f"<xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox>\n  </object>\n"
        )
    return "".join(parts) + "</annotation>\n"
