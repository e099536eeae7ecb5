"""Detecting in a large frame at its own resolution, one overlapping tile at a time."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from synth.core.boxes import Boxes
from synth.detect.labels import joined

OVERLAP = 0.2  # of a tile's side, at least
EDGE_PX = 2  # a box this near a tile's inner edge may be only part of its object


def detect_in_tiles(
    detect: Callable[[np.ndarray], Boxes], image: np.ndarray, tile_px: int
) -> Boxes:
    """The boxes that lie whole in a tile. Any object smaller than the overlap does so in one."""
    size_px, found = np.array(image.shape[1::-1]), []
    for corner in product(*(_starts(side, tile_px) for side in size_px.tolist())):
        (left, top), far = corner, np.add(corner, tile_px)
        boxes = detect(image[top : top + tile_px, left : left + tile_px])
        inner_low = (boxes.xyxy[:, :2] < EDGE_PX) & (np.array(corner) > 0)
        inner_high = (boxes.xyxy[:, 2:] > tile_px - EDGE_PX) & (far < size_px)
        boxes = boxes[~(inner_low | inner_high).any(1)]
        found.append(replace(boxes, xyxy=boxes.xyxy + corner * 2))
    return joined(found)


def _starts(side_px: int, tile_px: int) -> list[int]:
    room_px = max(side_px - tile_px, 0)
    count = 1 + int(np.ceil(room_px / (tile_px * (1 - OVERLAP))))
    return np.linspace(0, room_px, count).round().astype(int).tolist()
