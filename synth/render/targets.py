"""Which labelled things a view shows, and how much of each."""

import math
from functools import cache

import numpy as np

from synth.core.errors import SynthError
from synth.render import raster
from synth.render.compiled import kernel, unsigned
from synth.render.mesh_pool import BLOCK_FACES, mesh_pool
from synth.render.raster import Raster

MOST_OBJECTS = 65_535
_WINDOW_SAMPLES = 200
# A silhouette with nothing in front, in samples: its area, and the area and box of its part inside
# the frame.
CLEAR_SHAPE = np.dtype([("whole", "i8"), ("inside", "i8"), ("box", "i8", 4)])


@cache
def _window() -> tuple[Raster, np.ndarray]:
    return Raster.blank(_WINDOW_SAMPLES + 4, _WINDOW_SAMPLES + 4), np.zeros((4, 4))


@kernel
def _note_shown(hits: np.ndarray, shown: np.ndarray) -> None:
    """`shown` has one more row than were drawn, in front, for no hit."""
    for y in range(hits.shape[0]):
        for x in range(hits.shape[1]):
            shown[unsigned(hits[y, x] // BLOCK_FACES + 1)] = True


@kernel
def _paint_objects(hits: np.ndarray, values: np.ndarray, object_map: np.ndarray) -> None:
    for y in range(hits.shape[0]):
        for x in range(hits.shape[1]):
            object_map[y, x] = values[unsigned(hits[y, x] // BLOCK_FACES + 1)]


@kernel
def _open_window(
    p: np.ndarray, draw: np.void, placed: np.ndarray, window: Raster, cut: np.ndarray
) -> tuple[int, int, int, int]:
    """Make `cut` the projection of a square round a draw. Returns its corner, stride and side."""
    x, y, reach = raster.circle_on_screen(p, placed[draw["placed"]], draw)
    # Small things keep the frame's own samples, so that an unhidden one counts as whole.
    stride = math.ceil(2.0 * reach / _WINDOW_SAMPLES)
    left, top, side = math.floor(x - reach), math.floor(y - reach), int(2.0 * reach / stride) + 2
    for axis in range(4):
        cut[0, axis] = (p[0, axis] - left * p[3, axis]) / stride
        cut[1, axis] = (p[1, axis] - top * p[3, axis]) / stride
        cut[2, axis], cut[3, axis] = p[2, axis], p[3, axis]
    for row in range(side):
        for column in range(side):
            window.nearness[row, column] = 0.0
    return left, top, stride, side


@kernel
def _measure(
    nearness: np.ndarray, square: tuple[int, int, int, int], width: int, height: int, shape: np.void
) -> None:
    (left, top, stride, side), box = square, shape["box"]
    box[0], box[1] = width, height
    for row in range(side):
        y = top + row * stride
        for column in range(side):
            if nearness[row, column] > 0.0:
                x = left + column * stride
                shape["whole"] += stride**2
                if 0 <= x + stride // 2 < width and 0 <= y + stride // 2 < height:
                    shape["inside"] += stride**2
                    box[0], box[1] = min(box[0], x), min(box[1], y)
                    box[2], box[3] = max(box[2], x + stride), max(box[3], y + stride)


def find_targets(
    projection: np.ndarray, draws: np.ndarray, placed: np.ndarray, target: Raster, drawn: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The object map, the draws that its values name, and the CLEAR_SHAPE of each."""
    shown, draw_of = np.zeros(drawn + 1, bool), target.drawn["draw"][:drawn]
    _note_shown(target.hits, shown)
    is_target = np.zeros(len(draws), bool)
    is_target[draw_of[shown[1:]]] = True
    is_target &= placed["class_id"][draws["placed"]] >= 0
    if is_target.sum() > MOST_OBJECTS:
        raise SynthError(
            f"A view holds over {MOST_OBJECTS:,} targets. Lower camera.altitude_m, "
            "camera.fov_deg, world.people or world.vehicles."
        )
    values = np.append(0, (is_target.cumsum() * is_target)[draw_of]).astype(np.uint16)
    object_map, targets = np.empty(target.hits.shape, np.uint16), draws[is_target]
    _paint_objects(target.hits, values, object_map)
    (window, cut) = _window()
    blocks = mesh_pool().blocks
    shapes = np.zeros(len(targets), CLEAR_SHAPE)
    for row in range(len(targets)):
        square = _open_window(projection, targets[row], placed, window, cut)
        raster.draw_meshes(cut, targets[row : row + 1], placed, blocks, window)
        _measure(window.nearness, square, *object_map.shape[::-1], shapes[row])
    return object_map, targets, shapes
