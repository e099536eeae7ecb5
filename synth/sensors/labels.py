"""Boxes, oriented boxes and outlines from the object map, for every back end."""

import cv2
import numpy as np
from numba import njit
from numpy.random import Generator

from synth.core.boxes import Boxes
from synth.core.config import Labels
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


def _outlines(silhouette: np.ndarray) -> list[np.ndarray]:
    """Rings that run along the outer edges of the cells, not through their centres."""
    doubled = cv2.resize(
        silhouette.view(np.uint8), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST
    )
    rings = cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [(ring[:, 0] + 1) // 2 for ring in rings]


def _simplified(ring: np.ndarray, tolerance: float) -> np.ndarray:
    fewer = cv2.approxPolyDP(ring, tolerance, True)[:, 0]
    return fewer if len(fewer) >= 4 else ring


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
    corners, polygons = np.empty((len(rows), 4, 2)), []
    for number, (row, (x1, y1, x2, y2)) in enumerate(
        zip(rows.tolist(), cells.tolist(), strict=True)
    ):
        rings = _outlines(object_map[y1:y2, x1:x2] == row + 1)
        centre, sides, angle = cv2.minAreaRect(np.concatenate(rings))
        sides_px = np.array(sides) / samples
        sides_px += 2 * margin_px(sides_px) + loose_px[number].mean() * 2
        corners[number] = (
            cv2.boxPoints(((0, 0), tuple(sides_px), angle)) + np.add(centre, (x1, y1)) / samples
        )
        polygons.append([(_simplified(ring, 0.5 * samples) + (x1, y1)) / samples for ring in rings])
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
    return np.append(0, buffers.objects.instance_id).astype(np.uint16)[nearest]
