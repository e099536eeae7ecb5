"""How clearly a finished picture shows each object."""

import cv2
import numpy as np

from synth.render.compiled import f64, kernel
from synth.sensors.silhouettes import Silhouettes

_RING_PX = 3
_SIGMA_PER_MEDIAN = 1.57  # of white noise, from the median gap between a pixel and its 3x3 mean
_SIGMAS_BY_CHANCE = 2.5


@kernel
def _differences(
    picture: np.ndarray,
    object_map: np.ndarray,
    values: np.ndarray,
    cells: np.ndarray,
    squares: np.ndarray,
) -> None:
    """The mean square of each object's difference from its surroundings, in its best channel."""
    (height, width), (rows, columns, channels) = object_map.shape, picture.shape
    per_x, per_y, ring = columns / width, rows / height, _RING_PX * width // columns + 1
    for number in range(len(values)):
        left, top, right, bottom = cells[number]
        step = 1 + min(right - left, bottom - top) // 16
        for channel in range(channels):
            inside = inside_sum = inside_squares = outside = outside_sum = f64(0)
            for y in range(max(top - ring, 0), min(bottom + ring, height), step):
                for x in range(max(left - ring, 0), min(right + ring, width), step):
                    level = f64(picture[int(y * per_y), int(x * per_x), channel])
                    if object_map[y, x] == values[number]:
                        inside, inside_sum, inside_squares = (
                            inside + 1,
                            inside_sum + level,
                            inside_squares + level**2,
                        )
                    elif object_map[y, x] == 0:
                        outside, outside_sum = outside + 1, outside_sum + level
            around = outside_sum / max(outside, 1.0)
            square = (inside_squares - 2.0 * around * inside_sum) / max(inside, 1.0) + around**2
            squares[number] = max(squares[number], square)


def contrast_levels(picture: np.ndarray, object_map: np.ndarray, shapes: Silhouettes) -> np.ndarray:
    """Grey levels between each object and its surroundings, beyond what noise could explain."""
    smooth, squares = cv2.blur(picture, (3, 3)), np.zeros(len(shapes.rows))
    _differences(np.atleast_3d(smooth), object_map, shapes.rows + 1, shapes.cells, squares)
    gaps = np.abs(picture[::7, ::7].astype(np.int16) - smooth[::7, ::7])
    noise = _SIGMA_PER_MEDIAN * float(np.median(gaps))
    area_px = shapes.area_cells * picture.shape[0] * picture.shape[1] / object_map.size
    by_chance = _SIGMAS_BY_CHANCE * noise / np.sqrt(np.maximum(area_px, 9))
    return np.maximum(np.sqrt(np.maximum(squares - (noise / 3) ** 2, 0)) - by_chance, 0)
