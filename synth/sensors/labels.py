"""One camera's labels: in its own pixels, and of what its own picture shows."""

from collections import Counter

import cv2
import numpy as np
from numpy.random import Generator

from synth.config.render import LabelStyle
from synth.core.boxes import Boxes
from synth.render.buffers import Buffers
from synth.sensors.contrast import contrast_levels
from synth.sensors.silhouettes import Silhouettes

_THINNEST_PX = 0.5  # the mean width of an object that is just long enough to label
# A few pixels of something that is mostly hidden could be anything.
_MOSTLY_HIDDEN, _TELLING_PX = 0.45, 24
_MOST_OVERWRITTEN = 0.15  # share of a box under burnt-in text, whose strokes look like the object


def _margin_px(sides_px: np.ndarray, style: LabelStyle) -> np.ndarray:
    padding_px = style.padding_px + (style.padding_share or 0) * sides_px
    return np.maximum(padding_px, (style.min_box_px - sides_px) / 2)


def _turned_corners(
    rectangles: np.ndarray, scale: np.ndarray, style: LabelStyle, loose_px: np.ndarray
) -> np.ndarray:
    centre, sides_px, angle_deg = np.hsplit(rectangles, [2, 4])
    per_px = 1 / scale.mean()
    half_px = (
        sides_px / 2
        + (_margin_px(sides_px / per_px, style) + loose_px.mean(1, keepdims=True)) * per_px
    )
    upright = half_px[:, :1] * (-1, 1, 1, -1) + 1j * half_px[:, 1:] * (-1, -1, 1, 1)
    turned = upright * np.exp(1j * np.radians(angle_deg))
    return (np.dstack([turned.real, turned.imag]) + centre[:, None]) * scale


def _overwritten(overlay: np.ndarray, xyxy: np.ndarray) -> np.ndarray:
    corners = (xyxy + (-1, -1, 2, 2)).clip(0).astype(int).tolist()
    covered = [overlay[y1:y2, x1:x2].mean() / 255 for x1, y1, x2, y2 in corners]
    return np.greater(covered, _MOST_OVERWRITTEN)


def label_picture(
    picture: np.ndarray,
    buffers: Buffers,
    shapes: Silhouettes,
    style: LabelStyle,
    rng: Generator,
    overlay: np.ndarray | None = None,
) -> tuple[Boxes, Counter[str]]:
    """A row for each object in view, and how many became ignore regions for each reason."""
    objects, rows, (height, width) = buffers.objects, shapes.rows, picture.shape[:2]
    scale = np.divide((width, height), buffers.depth_m.shape[::-1])
    tight = shapes.cells / shapes.samples * np.tile(scale, 2)
    size_px = tight[:, 2:] - tight[:, :2]
    area_px = shapes.area_cells * scale.prod() / shapes.samples**2

    reasons, visible, truncation = {}, None, None
    if objects.truncation is not None:
        truncation = objects.truncation[rows]
        reasons["cut_off"] = truncation > style.max_truncation
    if objects.clear_area is not None:
        visible = np.minimum(shapes.area_cells / np.maximum(objects.clear_area[rows], 1), 1)
        reasons["hidden"] = visible < style.min_visible
        if style.min_visible:
            reasons["hidden"] |= (visible < _MOSTLY_HIDDEN) & (area_px < _TELLING_PX)
    if overlay is not None:
        reasons["hidden"] = reasons.get("hidden", False) | _overwritten(overlay, tight)
    reasons["small"] = (size_px.max(1) < style.min_size_px) | (
        area_px < _THINNEST_PX * style.min_size_px
    )
    reasons["faint"] = contrast_levels(picture, buffers.object_map, shapes) < style.min_contrast
    ignore, left_out = np.zeros(len(rows), bool), Counter[str]()
    for reason, applies in reasons.items():
        left_out[reason], ignore = int((applies & ~ignore).sum()), ignore | applies

    if style.hidden_parts and objects.clear_box_px is not None and visible is not None:
        whole = objects.clear_box_px[rows] * np.tile(scale, 2)
        whole = np.hstack([np.minimum(whole, tight)[:, :2], np.maximum(whole, tight)[:, 2:]])
        tight = np.where(visible[:, None] < 0.97, whole, tight)
        size_px = tight[:, 2:] - tight[:, :2]
    loose_px = np.abs(rng.normal(0, style.looseness_px, (len(rows), 4)))
    xyxy = tight + (np.tile(_margin_px(size_px, style), 2) + loose_px) * (-1, -1, 1, 1)
    is_scaled = (scale != 1).any()
    boxes = Boxes(
        xyxy.clip(0, (width, height, width, height)),
        objects.class_id[rows],
        ignore,
        corners=_turned_corners(shapes.rectangles, scale, style, loose_px),
        polygons=[[ring * scale for ring in row] for row in shapes.outlines]
        if is_scaled
        else shapes.outlines,
        instance_id=objects.instance_id[rows],
        visible_fraction=visible,
        truncation=truncation,
        range_m=None if objects.range_m is None else objects.range_m[rows],
    )
    return boxes, +left_out


def instance_mask(buffers: Buffers, size_px: tuple[int, int]) -> np.ndarray:
    """Instance ids at this width and height."""
    nearest = cv2.resize(buffers.object_map, size_px, interpolation=cv2.INTER_NEAREST_EXACT)
    return np.append(0, buffers.objects.instance_id).astype(np.uint16)[
        np.asarray(nearest, np.uint16)
    ]
