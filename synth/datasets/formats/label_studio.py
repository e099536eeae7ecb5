"""Label Studio's JSON and JSON-MIN exports, whose coordinates are percentages of the image."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import numpy as np

from synth.core.boxes import Boxes
from synth.datasets.discovery.finder import Mention
from synth.datasets.discovery.listing import Listing
from synth.datasets.discovery.places import Tree
from synth.datasets.formats.named_images import Description, described_images, document_place
from synth.datasets.formats.shapes import (
    SHAPE_ERRORS,
    Drawing,
    DrawnShape,
    ellipse,
    name_classes,
    outlined,
    to_boxes,
)
from synth.datasets.problems import MAX_SET_BYTES, Problem, bad_file, peek, read_json, warning
from synth.datasets.rows import bounds, box_corners

_MARKS = re.compile(rb'"(?:from_name|original_width|annotation_id|total_annotations|file_upload)"')
_IMAGE = re.compile(r"(?:.*\?d=)?([^?]*\.(?:jpe?g|png|tiff?|bmp|webp))(?:\?.*)?", re.IGNORECASE)
_GEOMETRY = ("x", "points", "rle", "sequence", "vertices")
_SIZE_KEYS = ("original_width", "original_height")
Region = dict[str, Any]


def _name(region: Region) -> str:
    names = (value for key, value in region.items() if key.endswith("labels") and value)
    found = next(names, None) or region.get("choices") or [""]
    return str(found[0] if isinstance(found, list) else found).strip()


def _shape(where: str, region: Region, size_px: tuple[int, int]) -> DrawnShape:
    name, scale = _name(region), np.array(size_px) / 100
    if "rle" in region or "sequence" in region or "vertices" in region:
        return DrawnShape(where, name, fault="brush, vector and video regions are not read")
    if "points" in region:
        return outlined(where, name, [np.array(region["points"], float) * scale])
    origin = np.array([region["x"], region["y"]], float) * scale
    turn_deg = float(region.get("rotation") or 0)
    if "radiusX" in region:
        radii = np.array([region["radiusX"], region["radiusY"]], float) * scale
        return ellipse(where, name, origin.tolist(), radii.tolist(), turn_deg)
    if "height" not in region:  # a key point
        return DrawnShape(where, name)
    extent = np.array([region["width"], region["height"]], float) * scale
    cos, sin = math.cos(math.radians(turn_deg)), math.sin(math.radians(turn_deg))
    corners = box_corners([0, 0, *extent]) @ np.array([[cos, sin], [-sin, cos]]) + origin
    return DrawnShape(where, name, bounds(corners), corners if turn_deg % 360 else None)


@dataclass(frozen=True, eq=False)
class TaskLabels:
    file: str
    task: str
    regions: list[Region]
    class_ids: dict[str, int]

    def read(self, size_px: tuple[int, int], problems: list[Problem]) -> Boxes:
        drawing = Drawing()
        for region in self.regions:
            try:
                drawing.shapes.append(_shape(self.task, region, size_px))
                width, height = (float(region.get(key) or 0) for key in _SIZE_KEYS)
                # Percentages suit a resized image, but not one of another shape.
                if width and height and abs(width * size_px[1] / height / size_px[0] - 1) > 0.02:
                    drawing.size_px = width, height
            except SHAPE_ERRORS:
                drawing.shapes.append(DrawnShape(self.task, "", fault="a region lacks its numbers"))
        return to_boxes(self.file, drawing, self.class_ids, size_px, problems)


def _regions(task: dict[str, Any]) -> list[Region] | None:
    """Those of the accepted annotation, or else the latest. None if nobody has finished one."""
    if "data" not in task:  # JSON-MIN
        lists = (value for value in task.values() if isinstance(value, list))
        flat = [each for value in lists for each in value if isinstance(each, dict)]
        return flat if flat or task.get("annotation_id") else None
    done = task.get("annotations") or task.get("completions") or []
    done = [each for each in done if not (each.get("was_cancelled") or each.get("skipped"))]
    if not done:
        return None
    best = max(
        done[::-1], key=lambda each: (bool(each.get("ground_truth")), str(each.get("created_at")))
    )
    merged: dict[Any, Region] = {}
    for row, result in enumerate(best.get("result") or ()):  # a region's class may come separately
        sizes = {key: result[key] for key in _SIZE_KEYS if key in result}
        merged.setdefault(result.get("id", row), {}).update(result.get("value") or {}, **sizes)
    return list(merged.values())


def _image_names(task: dict[str, Any]) -> Iterator[str]:
    for value in task.get("data", task).values():
        if isinstance(value, str) and (found := _IMAGE.fullmatch(value)):
            yield unquote(found[1])


def read(tree: Tree) -> Listing | None:
    files = [file for file in tree.label_files(".json") if _MARKS.search(peek(file))]
    problems: list[Problem] = []
    labelled = []
    for file in list(files):
        content = read_json(file, MAX_SET_BYTES)
        by, unfinished = document_place(tree, file), 0
        if isinstance(content, dict) and "data" not in content:
            files.remove(file)
            continue
        try:
            for number, task in enumerate(content if isinstance(content, list) else [content], 1):
                where, names = (
                    f"task {task.get('id', number)}",
                    list(dict.fromkeys(_image_names(task))),
                )
                if (regions := _regions(task)) is None:
                    unfinished += 1
                elif len(names) == 1:
                    regions = [each for each in regions if any(key in each for key in _GEOMETRY)]
                    labelled.append((Mention(by, names[0]), where, regions))
                else:
                    message = f"{where}: names {len(names)} images, and only tasks of one are read"
                    problems.append(Problem("unread-labels", file, None, message))
        except SHAPE_ERRORS as error:
            message = "does not have Label Studio's list of tasks"
            raise bad_file("unreadable-label", file, message) from error
        if unfinished:
            message = f"{unfinished:,} tasks have no finished annotation, and are left out"
            problems.append(warning("unlisted-image", file, message))
    if not files:
        return None
    found = {
        _name(region)
        for *_, regions in labelled
        for region in regions
        if "height" in region or "width" not in region
    }
    classes, class_ids = name_classes(tree, found)
    described = [
        Description(mention, TaskLabels(mention.by.file, where, regions, class_ids))
        for mention, where, regions in labelled
    ]
    items = described_images(tree, described, problems)
    return Listing("label-studio", classes, items, problems, True, set(files))
