"""The texture of a surface: wear, grain and joints."""

import math

import numpy as np

from synth.render.compiled import inline
from synth.render.shading.scalar import (
    Taps,
    clamp,
    fraction,
    read,
    taps_at,
)
from synth.render.shading.stage import Stage
from synth.render.textures import GRAIN_TEXELS, WEAR_TEXELS

_WEAR_TEXELS_PER_M, _GRAIN_TEXELS_PER_M = 10.0, 18.0


@inline
def wear_taps(x: float, y: float) -> Taps:
    return taps_at(x, y, WEAR_TEXELS, 4, WEAR_TEXELS - 1)


@inline
def _joints(u_m: float, v_m: float, spacing_m: np.ndarray, blur_m: float) -> float:
    """Ribs or rows along one axis; or slabs, each of its own tone, with gaps between."""
    u = u_m / spacing_m[0]
    if spacing_m[1] == 0:
        return (4 * abs(fraction(u) - 0.5) - 1) * 1.6 * clamp(spacing_m[0] / blur_m / 3 - 0.5)
    v = v_m / spacing_m[1]
    to_gap_m = min(
        (0.5 - abs(fraction(u) - 0.5)) * spacing_m[0],
        (0.5 - abs(fraction(v) - 0.5)) * spacing_m[1],
    )
    slab = int(math.floor(u) * 7919 + math.floor(v) * 104729) & 0xFFFF
    tone = ((slab * slab * 40503 >> 9) & 255) / 255 - 0.5
    width_m = max(blur_m, 0.05)
    gap = clamp(1 - to_gap_m / width_m) * min(0.03 * spacing_m[0], 0.1) / width_m
    return (0.9 * tone - gap) * clamp(spacing_m[0] / blur_m / 3)


@inline
def texture_at(stage: Stage, surface: np.void, u_m: float, v_m: float, blur_m: float) -> float:
    """About -1 to 1. Whatever is finer than `blur_m` fades out, so that it does not alias."""
    cos, sin, weights = surface["texture_turn"][0], surface["texture_turn"][1], surface["texture"]
    u_m, v_m = u_m * cos + v_m * sin + surface["texture_shift"], v_m * cos - u_m * sin
    taps = wear_taps(u_m * _WEAR_TEXELS_PER_M, v_m * _WEAR_TEXELS_PER_M)
    value = weights[1] * read(stage.wear, taps, 1) + weights[2] * read(stage.wear, taps, 2)
    value += weights[0] * read(stage.wear, taps, 0) + weights[3] * read(stage.wear, taps, 3)
    fineness = min(0.3 / blur_m, 1.0)
    taps = taps_at(
        (u_m + 0.4 * v_m) * _GRAIN_TEXELS_PER_M,
        (v_m - 0.4 * u_m) * _GRAIN_TEXELS_PER_M,
        GRAIN_TEXELS,
        1,
        GRAIN_TEXELS - 1,
    )
    value += surface["grain"] * read(stage.grain, taps, 0) * min(0.1 / blur_m, 1.0)
    if surface["joints_m"][0] > 0:
        value += _joints(u_m, v_m, surface["joints_m"], blur_m)
    return value * fineness
