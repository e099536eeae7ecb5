"""The labels that a detector is trained and scored on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from synth.core.boxes import Boxes
from synth.core.frame import Frame
from synth.datasets.classes import ClassMap, ClassRules
from synth.detect.inputs import as_fused, rescaled
from synth.detect.spec import VIEWS

# Without ids, boxes of the two cameras up to this share of the diagonal apart can be one object.
MAX_PARTNER_DISTANCE = 0.1
_NEIGHBOURS = 4


def relabel(boxes: Boxes, names: Sequence[str], classes: Sequence[str]) -> Boxes:
    """Renumber rows whose ids index `names` so that they index `classes`, by name.

    The name `ignore` makes an ignore region. Rows of any other name are background, and dropped.
    """
    return _class_map(tuple(names), tuple(classes)).apply(0, boxes)[0]


@lru_cache(maxsize=64)
def _class_map(names: tuple[str, ...], classes: tuple[str, ...]) -> ClassMap:
    return ClassMap([names, classes], ClassRules(keep=classes))


def renamed(names: Sequence[str], new_names: Mapping[str, str]) -> list[str]:
    by_key = {old.casefold(): new for old, new in new_names.items()}
    return [by_key.get(name.casefold(), name) for name in names]


def frame_labels(
    frame: Frame, modality: str, names: Sequence[str], classes: Sequence[str]
) -> Boxes:
    """The labels for a model of `modality`, in its reference view's pixels and in `classes`."""
    frame = as_fused(frame, modality)
    views = [frame.views[name] for name in VIEWS[modality]]
    return model_labels([(view.boxes, view.size_px) for view in views], names, classes)


def model_labels(
    views: Sequence[tuple[Boxes, tuple[int, int]]], names: Sequence[str], classes: Sequence[str]
) -> Boxes:
    """As `frame_labels`, from the boxes and the size of one view, or of RGB and then thermal."""
    *other, (boxes, size_px) = views
    boxes = relabel(boxes, names, classes)
    for rgb, rgb_px in other:
        boxes = either_camera(
            boxes, rescaled(relabel(rgb, names, classes), rgb_px, size_px), size_px
        )
    return boxes


def either_camera(ir: Boxes, rgb: Boxes, size_px: tuple[int, int]) -> Boxes:
    """The objects that either camera shows, each once. Both are in the thermal view's pixels.

    An object keeps its thermal box if it has one, even as an ignore region.
    """
    blind = [
        (boxes.ignore & (boxes.size_px >= np.subtract(size_px, 0.01)).all(1)).any()
        for boxes in (ir, rgb)
    ]
    if any(blind):  # one region over a whole picture says that its labels are unknown
        return ir if blind[1] else rgb
    has_ids = rgb.instance_id is not None and (ir.instance_id is not None or not len(ir))
    partners = _partners_by_id(ir, rgb) if has_ids else _partners_by_place(ir, rgb, size_px)
    shown = (partners >= 0) & ~rgb.ignore
    shown[shown] = ir.ignore[partners[shown]]
    ignore, class_id = ir.ignore.copy(), ir.class_id.copy()
    ignore[partners[shown]], class_id[partners[shown]] = False, rgb.class_id[shown]
    ir, extra = replace(ir, ignore=ignore, class_id=class_id), rgb[partners < 0]
    return joined([ir, extra]) if len(extra) else ir


def joined(parts: Sequence[Boxes]) -> Boxes:
    """The rows of all parts, with the columns that all of them have."""
    parts = [part for part in parts if len(part)] or parts[:1]
    names = {name for name in vars(parts[0]) if name != "polygons"}
    columns = {name: [getattr(part, name) for part in parts] for name in names}
    whole: dict[str, Any] = {
        n: np.concatenate(c) for n, c in columns.items() if all(v is not None for v in c)
    }
    return Boxes(**whole)


def _partners_by_id(ir: Boxes, rgb: Boxes) -> np.ndarray:
    """For each RGB row, the thermal row of the same object, or -1. Id 0 is no object."""
    ids = [] if ir.instance_id is None else ir.instance_id.tolist()
    rows = {number: row for row, number in enumerate(ids) if number}
    return np.array([rows.get(number, -1) for number in np.asarray(rgb.instance_id).tolist()], int)


def _partners_by_place(ir: Boxes, rgb: Boxes, size_px: tuple[int, int]) -> np.ndarray:
    """Nearest centres pair first. The reach is wide, as many pairs are poorly registered."""
    from scipy.spatial import KDTree

    partners, free = np.full(len(rgb), -1), ~ir.ignore
    own, other = np.flatnonzero(~rgb.ignore), np.flatnonzero(free)
    if not len(own) or not len(other):
        return partners
    centres = [(boxes.xyxy[:, :2] + boxes.xyxy[:, 2:]) / 2 for boxes in (rgb, ir)]
    distance_px, nearest = KDTree(centres[1][other]).query(centres[0][own], _NEIGHBOURS)
    reach_px = np.maximum(MAX_PARTNER_DISTANCE * np.hypot(*size_px), rgb.size_px[own].max(1) / 2)
    rows, ranks = np.nonzero(distance_px <= reach_px[:, None])
    for pair in np.argsort(distance_px[rows, ranks], kind="stable"):
        row, partner = own[rows[pair]], other[nearest[rows[pair], ranks[pair]]]
        if partners[row] < 0 and free[partner]:
            partners[row], free[partner] = partner, False
    return partners
