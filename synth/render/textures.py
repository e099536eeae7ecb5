"""Tiling noise that gives surfaces texture at every scale."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

WEAR_TEXELS, GRAIN_TEXELS = 512, 256


def _noise(
    rng: Generator, side: int, slope: float, longest: float, stretch: float = 1.0
) -> np.ndarray:
    """Unit variance, falling as frequency ** -slope above `longest` cycles a tile."""
    along, across = np.fft.rfftfreq(side, 1 / side), np.fft.fftfreq(side, 1 / side)[:, None]
    frequency = np.hypot(along * stretch, across)
    gain = (frequency**2 + longest**2) ** (-slope / 2) * np.exp(-((frequency / side * 3) ** 2))
    field = np.fft.irfft2(gain * np.exp(2j * np.pi * rng.random(gain.shape)), (side, side))
    return ((field - field.mean()) / field.std()).astype(np.float32)


@cache
def wear_texture() -> np.ndarray:
    """Channels: mottle, stains, streaks, cracks."""
    rng, side = np.random.default_rng(1), WEAR_TEXELS
    mottle, blots = _noise(rng, side, 1.35, 4), _noise(rng, side, 1.6, 7)
    stains = 2 * (np.clip(blots * 2.5 - 3.2, 0, 1) - np.clip(-blots * 2 - 2.2, 0, 1))
    ridge = _noise(rng, side, 2.0, 4)
    slope = np.hypot(*np.gradient(ridge)) + 1e-3
    cracks = -3 * np.clip(1 - np.abs(ridge) / slope, 0, 1) * np.clip(mottle.T + 0.2, 0, 1)
    return cv2.merge([mottle, stains, _noise(rng, side, 1.1, 6, stretch=14), cracks])


@cache
def grain_texture() -> np.ndarray:
    return _noise(np.random.default_rng(2), GRAIN_TEXELS, 1.0, 14)
