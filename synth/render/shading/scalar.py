"""Arithmetic on numbers, vectors and texels."""

import math
from typing import Any

import numpy as np

from synth.render.compiled import inline
from synth.render.lighting import Vector

Taps = tuple[tuple[Any, ...], tuple[Any, ...]]
Sample = tuple[float, float, float, float]


@inline
def clamp(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@inline
def mix(a: float, b: float, share: float) -> float:
    return a + (b - a) * share


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def along(start: Vector, step: Vector, count: float) -> Vector:
    return start[0] + step[0] * count, start[1] + step[1] * count, start[2] + step[2] * count


@inline
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def fraction(value: float) -> float:
    return value - math.floor(value)


@inline
def taps_at(x: float, y: float, side: int, channels: int, wrap: int) -> Taps:
    """Where the four texels round a point lie in a flattened image, and their weights.

    `wrap` is a bit mask. Constant sizes fold into the addresses, which is why images are flat.
    """
    column, row = math.floor(x), math.floor(y)
    across, down = np.float32(x - column), np.float32(y - row)
    top, bottom = (int(row) & wrap) * side, ((int(row) + 1) & wrap) * side
    left, right = int(column) & wrap, (int(column) + 1) & wrap
    both = across * down
    return (
        np.uintp((top + left) * channels),
        np.uintp((top + right) * channels),
        np.uintp((bottom + left) * channels),
        np.uintp((bottom + right) * channels),
    ), (np.float32(1) - across - down + both, across - both, down - both, both)


@inline
def read(image: np.ndarray, taps: Taps, channel: int) -> float:
    (a, b, c, d), weights, step = taps[0], taps[1], np.uintp(channel)
    upper = image[a + step] * weights[0] + image[b + step] * weights[1]
    return upper + image[c + step] * weights[2] + image[d + step] * weights[3]


@inline
def look_up(table: np.ndarray, position: float, column: int) -> float:
    position = min(max(position, 0.0), len(table) - 1.001)
    row = np.uintp(int(position))
    return mix(table[row, column], table[row + np.uintp(1), column], position - int(position))
