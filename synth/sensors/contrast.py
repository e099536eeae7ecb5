"""How clearly a finished picture shows each object."""

import numpy as np

from synth.render.compiled import f64, kernel
from synth.sensors.silhouettes import Silhouettes

_RING_PX = 3
_LUMA = np.array([0.299, 0.587, 0.114])
_SIGMAS_BY_CHANCE = 2.0
_SIGMA_PER_MEDIAN = 1.05  # of white noise, from the median gap between two neighbours
# An object as bright as its surroundings still shows by its hue or its own pattern, though less
# well, and where both are darker than this hardly at all.
_HUE_WEIGHT, _PATTERN_WEIGHT, _WELL_LIT = 0.5, 0.8, 75
_RESOLVED_PX = 200  # in a smaller area, a pattern may be the background's, blurred into it
_COUNT, _SQUARES, _FIRST_SUM = range(3)


@kernel
def _add_up(
    picture: np.ndarray,
    luma: np.ndarray,
    object_map: np.ndarray,
    shapes: tuple[np.ndarray, np.ndarray],
    sums: np.ndarray,
) -> None:
    """`sums` is by object, then its surroundings and itself, then the columns above."""
    (height, width), (rows, columns, channels) = object_map.shape, picture.shape
    (values, cells), per_x, per_y = shapes, f64(columns) / width, f64(rows) / height
    ring = _RING_PX * width // columns + 1
    for number in range(len(values)):
        left, top, right, bottom = cells[number]
        step = 1 + min(right - left, bottom - top) // 24
        for y in range(max(top - ring, 0), min(bottom + ring, height), step):
            for x in range(max(left - ring, 0), min(right + ring, width), step):
                is_own = object_map[y, x] == values[number]
                if object_map[y, x] and not is_own:
                    continue
                side, grey = int(is_own), f64(0)
                for channel in range(channels):
                    level = picture[int(y * per_y), int(x * per_x), channel]
                    sums[number, side, _FIRST_SUM + channel] += level
                    grey += level * luma[channel]
                sums[number, side, _COUNT] += 1
                sums[number, side, _SQUARES] += grey * grey


def contrast_levels(picture: np.ndarray, object_map: np.ndarray, shapes: Silhouettes) -> np.ndarray:
    """Grey levels between each object and the background round it.

    What that background's own noise and clutter could give by chance is taken off.
    """
    luma = _LUMA if picture.ndim == 3 else np.ones(1)
    sums = np.zeros((len(shapes.rows), 2, _FIRST_SUM + len(luma)))
    _add_up(np.atleast_3d(picture), luma, object_map, (shapes.rows + 1, shapes.cells), sums)
    means = sums / np.maximum(sums[..., :1], 1)
    greys, colours = means[..., _FIRST_SUM:] @ luma, means[..., _FIRST_SUM:]
    around, inside = np.maximum(means[..., _SQUARES] - greys**2, 0).T
    hue = np.abs(np.diff(colours - greys[..., None], axis=1)).max((1, 2), initial=0)
    area_px = shapes.area_cells * picture.shape[0] * picture.shape[1] / object_map.size
    one, other = (np.atleast_3d(own) @ luma for own in (picture[::7, :-1:7], picture[::7, 1::7]))
    noise = _SIGMA_PER_MEDIAN * np.median(np.abs(one - other))
    borrowed = around * np.maximum(1 - area_px / _RESOLVED_PX, 0)
    pattern = np.sqrt(np.maximum(inside - np.maximum(borrowed, noise**2), 0))
    lit = np.minimum((greys.max(1) + pattern) / _WELL_LIT, 1) ** 2  # its own lamps count
    brightness = np.abs(greys[:, 1] - greys[:, 0])
    signs = brightness, lit * _HUE_WEIGHT * hue, lit * _PATTERN_WEIGHT * pattern
    by_chance = _SIGMAS_BY_CHANCE * np.sqrt(around / np.maximum(area_px, 9))
    levels = np.maximum(np.max(signs, 0) - by_chance, 0)
    return np.where(sums[:, 0, _COUNT] > 0, levels, 255)  # one amid other objects counts as seen
