"""Tiling pictures that give surfaces texture at every scale.

Four 8-bit channels are packed into each int32 texel. A picture is stored with ever smaller copies
of itself below it, each with its first row and column repeated, so that four neighbours are always
at the same offsets.
"""

from collections.abc import Callable
from functools import cache, lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from synth.world.ground import tiling_noise
from synth.world.mesh import Texture
from synth.world.surfaces import PATTERNS

LARGE_TEXELS, PATTERN_TEXELS = 512, 256
LEVELS_PER_UNIT = 32.0  # signed channels have 0 at level 128


def atlas_texels(side: int) -> int:
    return 3 * side * (side + 1)


def packed(channels: np.ndarray) -> np.ndarray:
    """(H, W, 4) uint8 as H x W texels."""
    return np.ascontiguousarray(channels).view(np.int32).ravel()


def _write_atlas(picture: np.ndarray, atlas: np.ndarray) -> np.ndarray:
    side = len(picture)
    rows = atlas.view(np.uint8).reshape(-1, side + 1, 4)
    while (size := len(picture)) > 1:
        top = 3 * (side - size)
        rows[top : top + size + 1, : size + 1] = cv2.copyMakeBorder(
            picture, 0, 1, 0, 1, cv2.BORDER_WRAP
        )
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return atlas


def _levels(*channels: np.ndarray) -> np.ndarray:
    return (
        (cv2.merge([c.astype(np.float32) for c in channels]) * LEVELS_PER_UNIT + 128.5)
        .clip(0, 255)
        .astype(np.uint8)
    )


def _large_atlas(picture: np.ndarray) -> np.ndarray:
    return _write_atlas(picture, np.zeros(atlas_texels(LARGE_TEXELS), np.int32))


def _with_slopes(heights: np.ndarray) -> list[np.ndarray]:
    """The heights and their slopes across and down, each of unit variance."""
    across, down = (np.roll(heights, -1, axis) - np.roll(heights, 1, axis) for axis in (1, 0))
    per_slope = 1 / max(across.std(), down.std())
    return [(heights - heights.mean()) / heights.std(), across * per_slope, down * per_slope]


@cache
def wear_atlas() -> np.ndarray:
    """Channels: mottle, stains, streaks, cracks."""
    rng, side = np.random.default_rng(1), LARGE_TEXELS
    mottle, blots = tiling_noise(rng, side, 1.35, 4), tiling_noise(rng, side, 1.6, 7)
    stains = 2 * (np.clip(blots * 2.5 - 3.2, 0, 1) - np.clip(-blots * 2 - 2.2, 0, 1))
    ridge = tiling_noise(rng, side, 2.0, 4)
    slope = np.hypot(*np.gradient(ridge)) + 1e-3
    cracks = -3 * np.clip(1 - np.abs(ridge) / slope, 0, 1) * np.clip(mottle.T + 0.2, 0, 1)
    return _large_atlas(_levels(mottle, stains, tiling_noise(rng, side, 1.1, 6, 14), cracks))


def _scattered(rng: Generator, count: int, radii: tuple[float, float], square: bool) -> np.ndarray:
    """Shapes of random tone that cover each other, most of them small."""
    side = PATTERN_TEXELS
    picture = np.zeros((2 * side, 2 * side), np.float32)
    sizes = np.sort(radii[0] * (radii[1] / radii[0]) ** rng.random(count) ** 2)[::-1]
    halves = (sizes[:, None] * rng.uniform(0.5, 1.5, (count, 2))).astype(int) + 1
    centres, tones = rng.integers(side // 2, side * 3 // 2, (count, 2)), rng.normal(size=count)
    for (x, y), (a, b), tone in zip(centres.tolist(), halves.tolist(), tones.tolist(), strict=True):
        if square:
            picture[y - b : y + b, x - a : x + a] = tone
        else:
            cv2.ellipse(picture, (x, y), (a, b), tone * 300, 0, 360, tone + 2, -1)
    quarters = picture.reshape(2, side, 2, side)
    return quarters.sum((0, 2)) if square else quarters.max((0, 2))


def _noise(rng: Generator, slope: float, longest: float, stretch: float = 1.0) -> np.ndarray:
    return tiling_noise(rng, PATTERN_TEXELS, slope, longest, stretch)


_PATTERN_HEIGHTS: dict[str, Callable[[Generator], np.ndarray]] = {
    "grain": lambda rng: _noise(rng, 1.0, 14),
    "folds": lambda rng: -np.abs(_noise(rng, 3, 9, 1.6) + _noise(rng, 3, 5, 2).T),
    "tussocks": lambda rng: np.tanh(
        np.maximum(_noise(rng, 3, 30) + 0.5 * _noise(rng, 1.5, 4), -0.2)
    ),
    "stones": lambda rng: cv2.blur(_scattered(rng, 1500, (1.5, 9), False), (2, 2)),
    "patches": lambda rng: np.tanh(4 * _noise(rng, 1.25, 7) - 1.5) + 0.4 * _noise(rng, 1.6, 2),
    "ripples": lambda rng: _noise(rng, 2.3, 22, 2.2),
    "panels": lambda rng: _scattered(rng, 170, (3, 45), True),
    "crags": lambda rng: np.round(2 * _noise(rng, 1.7, 5, 1.5)) / 3 - np.abs(_noise(rng, 1.8, 9)),
}


@cache
def pattern_atlas() -> np.ndarray:
    """One for each pattern, in turn. Channels: height, its two slopes, and fine grain."""
    rng = np.random.default_rng(2)
    atlases = np.zeros((len(PATTERNS), atlas_texels(PATTERN_TEXELS)), np.int32)
    grain = _noise(rng, 1.0, 14)
    for name, atlas in zip(PATTERNS, atlases, strict=True):
        _write_atlas(_levels(*_with_slopes(_PATTERN_HEIGHTS[name](rng)), grain), atlas)
    return atlases.ravel()


@cache
def cloud_atlas() -> np.ndarray:
    """Channels: thickness, its two slopes, and rounded billows."""
    rng, side = np.random.default_rng(3), PATTERN_TEXELS
    billows = _with_slopes(np.abs(_noise(rng, 2.4, 7)) + 0.5 * np.abs(_noise(rng, 2.4, 18)))
    picture = _levels(_noise(rng, 1.7, 3), billows[1], billows[2], billows[0])
    return _write_atlas(picture, np.zeros(atlas_texels(side), np.int32))


@lru_cache(maxsize=64)
def _picture_atlas(texture: Texture) -> np.ndarray:
    """Channels: red, green and blue, in sRGB."""
    picture = cv2.resize(texture.srgb, (LARGE_TEXELS,) * 2, interpolation=cv2.INTER_AREA)
    return _large_atlas(cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA))


@lru_cache(maxsize=1)
def picture_atlases(textures: tuple[Texture, ...]) -> np.ndarray:
    """One for each texture, in turn."""
    return np.concatenate([np.zeros(0, np.int32), *map(_picture_atlas, textures)])
