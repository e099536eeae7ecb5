"""The shape of each object that shows in an object map, for every back end."""

from dataclasses import dataclass

import cv2
import numpy as np

from synth.render.buffers import Buffers
from synth.render.compiled import kernel, unsigned


@dataclass(frozen=True, eq=False)
class Silhouettes:
    """One row for each object that shows at all. Lengths are in pixels of the buffers."""

    rows: np.ndarray  # of `Buffers.objects`
    cells: np.ndarray  # x1, y1, x2, y2 in the object map
    area_cells: np.ndarray
    samples: int  # cells along a pixel
    outlines: list[list[np.ndarray]]
    rectangles: np.ndarray  # the smallest turned one: its centre, its sides and its degrees


@kernel
def _extents(object_map: np.ndarray, extents: np.ndarray) -> None:
    """Fill in x1, y1, x2, y2 and the area of each value above 0."""
    for y in range(object_map.shape[0]):
        any_object = 0
        for x in range(object_map.shape[1]):
            any_object |= object_map[y, x]
        for x in range(object_map.shape[1] if any_object else 0):
            row = object_map[y, x]
            if row > 0:
                extents[row, 0], extents[row, 1] = min(extents[row, 0], x), min(extents[row, 1], y)
                extents[row, 2], extents[row, 3] = max(extents[row, 2], x + 1), y + 1
                extents[row, 4] += 1


@kernel
def _doubled(
    object_map: np.ndarray, value: int, left: int, top: int, silhouette: np.ndarray
) -> None:
    """A silhouette at twice the resolution, so that its contour tells a cell's two edges apart."""
    for y in range(silhouette.shape[0]):
        for x in range(silhouette.shape[1]):
            silhouette[y, x] = (
                object_map[unsigned(top + (y >> 1)), unsigned(left + (x >> 1))] == value
            )


def _trace(
    object_map: np.ndarray, value: int, cells: list[int], samples: int
) -> tuple[list[np.ndarray], tuple[float, ...]]:
    """An object's outlines in pixels, and its oriented box in cells: centre, sides and degrees."""
    left, top, right, bottom = cells
    silhouette = np.empty((2 * (bottom - top), 2 * (right - left)), np.uint8)
    start = (2 * left + 1, 2 * top + 1)
    _doubled(object_map, value, left, top, silhouette)
    found = cv2.findContours(silhouette, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=start)
    rings = [np.right_shift(ring, 1) for ring in found[0]]  # now along the cells' outer edges
    centre, sides, angle_deg = cv2.minAreaRect(np.concatenate(rings))
    # Specks that show between leaves would swamp the outline.
    kept = [ring for ring in rings if cv2.contourArea(ring) >= 2 * samples**2] or rings[:1]
    fewer = (cv2.approxPolyDP(ring, 0.6 * samples, True) for ring in kept)
    simple = [few if len(few) >= 4 else ring for few, ring in zip(fewer, kept, strict=True)]
    return [ring[:, 0] / samples for ring in simple], (*centre, *sides, angle_deg)


def find_silhouettes(buffers: Buffers) -> Silhouettes:
    object_map = buffers.object_map
    samples = len(object_map) // len(buffers.depth_m)
    extents = np.tile([*object_map.shape[::-1], 0, 0, 0], (len(buffers.objects.class_id) + 1, 1))
    _extents(object_map, extents)
    rows = np.flatnonzero(extents[1:, 4])
    cells = extents[rows + 1, :4]
    traced = [
        _trace(object_map, row + 1, box, samples)
        for row, box in zip(rows.tolist(), cells.tolist(), strict=True)
    ]
    rectangles = np.reshape([box for _, box in traced], (-1, 5)) / (*[samples] * 4, 1)
    return Silhouettes(
        rows, cells, extents[rows + 1, 4], samples, [rings for rings, _ in traced], rectangles
    )
