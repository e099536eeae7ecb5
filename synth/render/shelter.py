"""Maps of the tile from above: what kept the sun and the sky off it, and the marks on it."""

from functools import cache

import cv2
import numpy as np

from synth.render.filters import blur
from synth.render.geometry import Geometry
from synth.render.raster import Raster
from synth.render.shadows import draw_heights, shear
from synth.render.textures import packed

TEXELS = 640
MARGIN_SHARE = 0.05  # of the tile, on each side, so that blurs see across its border
# Channels of the two maps. "Low" is what cars and hedges block, "high" trees and buildings.
SUN_LOW, SUN_HIGH, SKY_LOW, SKY_HIGH = range(4)
CANOPY, HEAT, LAMPS, FOAM = range(4)
LEVELS_PER_M, LEVELS_PER_K, LEVELS_PER_LAMP = 4.0, 10.0, 200.0  # heat has 0 at level 128
LOW_M = 2.6
_SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2


@cache
def _scratch(texels: int) -> Raster:
    return Raster.blank(texels, texels)


def _texels_per_m(size_m: float) -> float:
    return TEXELS / (size_m * (1 + 2 * MARGIN_SHARE))


def _bytes(values: np.ndarray, factor: float, offset: float = 0) -> np.ndarray:
    return cv2.addWeighted(values, factor, values, 0, offset, dtype=cv2.CV_8U)


def _above(heights_m: np.ndarray, limit_m: float) -> np.ndarray:
    return (heights_m > limit_m).view(np.uint8)


def shelter_map(
    geometry: Geometry, placed: np.ndarray, size_m: float, past_suns: np.ndarray, night: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The packed map of shares, and the height of the canopy for `marks_map`.

    `past_suns` are directions that each delivered an equal share of the heat the ground holds.
    """
    fixed, per_m = placed[~placed["passing"] & (placed["radius_m"] > 1)], _texels_per_m(size_m)
    for key in ("position_m", "centre_m"):
        fixed[key][:, 2] -= fixed["ground_m"]

    def heights_m(toward_light: np.ndarray, texels: int) -> np.ndarray:
        to_texels = np.column_stack([shear(toward_light), [MARGIN_SHARE * size_m] * 2])
        to_texels *= per_m * texels / TEXELS
        # Rows run north, which mirrors the picture: draw it upside down to keep fronts in front.
        to_texels[1] = np.array([0, 0, 0, texels]) - to_texels[1]
        draw_heights(geometry, fixed, to_texels, _scratch(texels))
        return cv2.flip(_scratch(texels).nearness, 0)

    shaded, by_tall = np.zeros((2, TEXELS // 2, TEXELS // 2), np.uint8)
    for sun in past_suns:
        blockers_m = heights_m(sun, TEXELS // 2)
        shaded += _above(blockers_m, 0.3)
        by_tall += _above(blockers_m, LOW_M)
    spread = per_m / 2 * (0.7 if night else 0.35)  # heat spreads sideways as a shadow ages
    sun_low, sun_high = (
        cv2.resize(blur(_bytes(counts, -255 / max(len(past_suns), 1), 255), spread), (TEXELS,) * 2)
        for counts in (shaded - by_tall, by_tall)
    )
    above_m = heights_m(np.array([0.0, 0.0, 1.0]), TEXELS)
    tall = _above(above_m, LOW_M)
    low = blur(_bytes(above_m, 255) * (1 - tall), 0.4 * per_m)
    near, far = blur(tall * np.uint8(255), 1.2 * per_m), blur(_bytes(above_m, 255 / 12), 5 * per_m)
    sky_high = cv2.multiply(_bytes(near, -0.55, 255), _bytes(far, -0.6, 255), scale=1 / 255)
    shares = cv2.merge([sun_low, sun_high, _bytes(low, -0.9, 255), sky_high])
    return packed(shares), blur(_bytes(above_m, LEVELS_PER_M), 1.2 * per_m)


def marks_map(marks: np.ndarray, canopy: np.ndarray, size_m: float, time_s: float) -> np.ndarray:
    """The packed map of a scene's marks, where they are at this moment."""
    per_m, axis = _texels_per_m(size_m), np.exp(1j * marks["yaw"])
    centres = marks["x_m"] + 1j * marks["y_m"] + axis * marks["speed_m_s"] * time_s
    sides = np.outer(marks["length_m"], _SQUARE.real) + 1j * np.outer(
        marks["width_m"], _SQUARE.imag
    )
    centres_m = centres.view(float).reshape(-1, 1, 2) % size_m
    outlines_m = centres_m + (sides * axis[:, None]).view(float).reshape(-1, 4, 2)
    outlines = (((outlines_m + MARGIN_SHARE * size_m) * per_m - 0.5) * 8).astype(np.int32)

    def painted(key: str, levels: float, zero: int, blur_m: float) -> np.ndarray:
        picture, rows = np.full((TEXELS, TEXELS), zero, np.uint8), np.flatnonzero(marks[key])
        for outline, value in zip(
            outlines[rows], (marks[key][rows] * levels + zero).tolist(), strict=True
        ):
            cv2.fillConvexPoly(picture, outline, value, shift=3)
        return blur(picture, blur_m * per_m) if len(rows) else picture

    heat = painted("heat_k", LEVELS_PER_K, 128, 0.35)
    lamps = painted("light", LEVELS_PER_LAMP, 0, 2.2)
    return packed(cv2.merge([canopy, heat, lamps, painted("foam", 255, 0, 0.4)]))
