"""Boxes, oriented boxes and outlines from the object map, for every back end."""

import cv2
import numpy as np
from numba import njit
from numpy.random import Generator

from synth.config.render import Labels
from synth.core.boxes import Boxes
from synth.render.buffers import Buffers


@njit(cache=True)
def _extents(object_map: np.ndarray, extents: np.ndarray) -> None:
    """Fill in x1, y1, x2, y2 and the area of each value above 0."""
    for y in range(object_map.shape[0]):
        for x in range(object_map.shape[1]):
            row = object_map[y, x]
            if row > 0:
                extents[row, 0], extents[row, 1] = min(extents[row, 0], x), min(extents[row, 1], y)
                extents[row, 2], extents[row, 3] = max(extents[row, 2], x + 1), y + 1
                extents[row, 4] += 1


@njit(cache=True)
def _doubled(object_map: np.ndarray, value: int, x1: int, y1: int, x2: int, y2: int) -> np.ndarray:
    """A silhouette at twice the resolution, so that its contour tells a cell's two edges apart."""
    silhouette = np.empty((2 * (y2 - y1), 2 * (x2 - x1)), np.uint8)
    for y in range(silhouette.shape[0]):
        for x in range(silhouette.shape[1]):
            silhouette[y, x] = object_map[y1 + (y >> 1), x1 + (x >> 1)] == value
    return silhouette


def _trace(
    object_map: np.ndarray, value: int, cells: list[int], samples: int
) -> tuple[list[np.ndarray], tuple[float, ...]]:
    """An object's outlines in pixels, and its oriented box in cells: centre, sides and degrees."""
    start = (2 * cells[0] + 1, 2 * cells[1] + 1)
    silhouette = _doubled(object_map, value, *cells)
    found = cv2.findContours(silhouette, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=start)
    rings = [np.right_shift(ring, 1) for ring in found[0]]  # now along the cells' outer edges
    centre, sides, angle_deg = cv2.minAreaRect(np.concatenate(rings))
    # Specks that show between leaves would swamp the outline.
    kept = [ring for ring in rings if cv2.contourArea(ring) >= 2 * samples**2] or rings[:1]
    fewer = (cv2.approxPolyDP(ring, 0.6 * samples, True) for ring in kept)
    simple = [few if len(few) >= 4 else ring for few, ring in zip(fewer, kept, strict=True)]
    return [ring[:, 0] / samples for ring in simple], (*centre, *sides, angle_deg)


def label_objects(buffers: Buffers, style: Labels, rng: Generator) -> Boxes:
    """One row for each object that shows at all, in pixels of `buffers.rgb`."""
    object_map, objects, (height, width) = (
        buffers.object_map,
        buffers.objects,
        buffers.depth_m.shape,
    )
    samples = object_map.shape[1] // width
    extents = np.tile([*object_map.shape[::-1], 0, 0, 0], (len(objects.class_id) + 1, 1))
    _extents(object_map, extents)
    rows = np.flatnonzero(extents[1:, 4])
    cells, area = extents[rows + 1, :4], extents[rows + 1, 4]
    tight = cells / samples
    size_px = tight[:, 2:] - tight[:, :2]

    ignore = size_px.max(1) < style.min_size_px
    visible = truncation = None
    if objects.clear_area is not None:
        visible = np.minimum(area / np.maximum(objects.clear_area[rows], 1), 1)
        ignore |= visible < style.min_visible
    if objects.truncation is not None:
        truncation = objects.truncation[rows]
        ignore |= truncation > style.max_truncation

    def margin_px(sides_px: np.ndarray) -> np.ndarray:
        padding_px = style.padding_px + style.padding_share * sides_px
        return np.maximum(padding_px, (style.min_box_px - sides_px) / 2)

    loose_px = np.abs(rng.normal(0, style.looseness_px, (len(rows), 4)))
    xyxy = tight + (np.tile(margin_px(size_px), 2) + loose_px) * (-1, -1, 1, 1)
    traced = [
        _trace(object_map, row + 1, box, samples)
        for row, box in zip(rows.tolist(), cells.tolist(), strict=True)
    ]
    centre, sides, angle_deg = np.hsplit(np.reshape([box for _, box in traced], (-1, 5)), [2, 4])
    half_px = sides / samples / 2 + margin_px(sides / samples) + loose_px.mean(1, keepdims=True)
    upright = half_px[:, :1] * (-1, 1, 1, -1) + 1j * half_px[:, 1:] * (-1, -1, 1, 1)
    turned = upright * np.exp(1j * np.radians(angle_deg))
    corners = np.dstack([turned.real, turned.imag]) + centre[:, None] / samples
    polygons = [rings for rings, _ in traced]
    return Boxes(
        xyxy.clip(0, (width, height, width, height)),
        objects.class_id[rows],
        ignore,
        corners,
        polygons,
        objects.instance_id[rows],
        visible,
        truncation,
    )


def instance_mask(buffers: Buffers, size: tuple[int, int]) -> np.ndarray:
    """Instance ids at this width and height."""
    nearest = cv2.resize(
        buffers.object_map.astype(np.uint16), size, interpolation=cv2.INTER_NEAREST_EXACT
    )
    return np.append(0, buffers.objects.instance_id).astype(np.uint16)[
        np.asarray(nearest, np.uint16)
    ]
