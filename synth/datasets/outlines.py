"""Moving between masks, outlines and oriented boxes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

_INSET_PX = 0.008  # twice what rounding in a YOLO row can move a point
_ON_EDGE_PX = 0.004


def trace_instances(
    mask: np.ndarray, instance_ids: np.ndarray, inset: bool = False
) -> list[list[np.ndarray]]:
    """`trace` of each id above 0. One pass finds where each is, so a crowd costs little more."""
    places = np.flatnonzero(mask > 0)
    values = mask.ravel()[places].astype(np.intp)
    count = values.max(initial=0) + 1
    low, high = np.full((2, count), max(mask.shape)), np.zeros((2, count), np.intp)
    for axis, position in enumerate(np.divmod(places, mask.shape[1])):
        np.minimum.at(low[axis], values, position)
        np.maximum.at(high[axis], values, position + 1)
    traced: list[list[np.ndarray]] = []
    for value in instance_ids.tolist():
        if not (0 < value < count and high[0, value]):
            traced.append([])
            continue
        (top, left), (bottom, right) = low[:, value], high[:, value]
        rings = trace(mask[top:bottom, left:right] == value, inset)
        traced.append([ring + (left, top) for ring in rings])
    return traced


def trace(mask: np.ndarray, inset: bool = False) -> list[np.ndarray]:
    """One ring for each part of a boolean mask, along pixel edges, so that it fills back exactly.

    A hole is joined to its part by a cut without width, since neither YOLO nor COCO has holes.
    With `inset`, the rings are `just_inside` the mask.
    """
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        return []
    # Contours run through pixel centres. At twice the size, those round to the pixel edges.
    doubled = mask[top : top + height, left : left + width].view(np.uint8).repeat(2, 0).repeat(2, 1)
    contours, hierarchy = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    parts: dict[int, list[np.ndarray]] = {}
    for number, (contour, parent) in enumerate(zip(contours, hierarchy[0, :, 3], strict=True)):
        ring = (contour[:, 0] + 1) // 2 + (left, top)
        before = np.concatenate([ring[-1:], ring[:-1]])  # np.roll is several times slower
        ring = ring[(ring != before).any(axis=1)].astype(np.float64)
        ring = just_inside(ring, is_hole=parent >= 0) if inset else ring
        parts.setdefault(number if parent < 0 else int(parent), []).append(ring)
    return [join(rings) for rings in parts.values()]


def join(rings: Sequence[np.ndarray]) -> np.ndarray:
    """One ring that visits all of them, going out to each and back along the same line."""
    if len(rings) == 1:
        return rings[0]
    main = rings[0]
    detours: dict[int, list[np.ndarray]] = {}
    for ring in rings[1:]:
        leave = int(((main - ring.mean(axis=0)) ** 2).sum(axis=1).argmin())
        enter = int(((ring - main[leave]) ** 2).sum(axis=1).argmin())
        # Going by a corner keeps both legs on pixel edges, where they cover no pixel.
        corner = np.array([[ring[enter, 0], main[leave, 1]]])
        loop = [corner, ring[enter:], ring[: enter + 1], corner, main[leave : leave + 1]]
        detours.setdefault(leave, []).extend(loop)
    pieces, start = [], 0
    for leave in sorted(detours):
        pieces += [main[start : leave + 1], *detours[leave]]
        start = leave + 1
    return np.concatenate([*pieces, main[start:]])


def just_inside(ring: np.ndarray, is_hole: bool = False) -> np.ndarray:
    """A ring along pixel edges, moved a hair inwards. Any other ring is returned as it is.

    Ultralytics drops the fractions of a polygon's points and fills the outline too, so a point on
    an object's far edge would add the pixel beyond it.
    """
    start = ring.round()
    steps = np.concatenate([start[1:], start[:1]]) - start
    if np.abs(ring - start).max() > _ON_EDGE_PX or steps.prod(axis=1).any():
        return ring
    start, steps = start[steps.any(axis=1)], steps[steps.any(axis=1)]
    turn = np.sign(start[:, 0] @ steps[:, 1]) * (-1 if is_hole else 1)  # of the signed area
    if not turn:
        return ring
    along = np.sign(steps) * _INSET_PX
    inwards = along[:, ::-1] * (-turn, turn)
    points = np.stack([start + along + inwards, start + steps - along + inwards], 1).reshape(-1, 2)
    before = np.concatenate([points[-1:], points[:-1]])
    return points[np.abs(points - before).max(axis=1) > _INSET_PX / 2]


def whole_pixels(xyxy: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    """Each edge at the nearest pixel edge. A box keeps at least the pixel under its centre."""
    near, far = np.floor(xyxy[:, :2] + 0.5), np.floor(xyxy[:, 2:] + 0.5)
    centre = np.floor((xyxy[:, :2] + xyxy[:, 2:]) / 2)
    near = np.where(far > near, near, centre).clip(0, np.subtract(size_px, 1))
    return np.hstack([near, far.clip(near + 1, size_px)])


def area_px(rings: Sequence[np.ndarray]) -> float:
    return sum(cv2.contourArea(ring.astype(np.float32)) for ring in rings)


def enclosing_corners(rings: Sequence[np.ndarray]) -> np.ndarray:
    """The smallest oriented box around the rings."""
    points = np.concatenate(rings).astype(np.float32)
    return cv2.boxPoints(cv2.minAreaRect(points)).astype(np.float64)


def turned_corners(x: float, y: float, width: float, height: float, angle_rad: float) -> np.ndarray:
    """The corners of a box turned clockwise about its centre, as roLabelImg stores it."""
    cos, sin = math.cos(angle_rad), math.sin(angle_rad)
    offsets = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (width / 2, height / 2)
    return offsets @ np.array([[cos, sin], [-sin, cos]]) + (x, y)
