"""Sensor noise. `rng` is a generator or a seed; `value_range` defaults to `scene_range`."""

from functools import cache
from statistics import NormalDist

import numpy as np

from augment.pixels import Range, keeps_format, require, scene_range, storing

Seed = np.random.Generator | int | None


@cache
def _normal_quantiles() -> np.ndarray:
    """65,536 equally likely values of N(0, 1), so that 16 random bits make one sample."""
    inverse = NormalDist().inv_cdf
    lower = np.array([inverse((code + 0.5) / 65536) for code in range(32768)], np.float32)
    return np.concatenate([lower, -lower[::-1]])


def _add_normal(
    image: np.ndarray, sigma_at_zero: float, sigma_per_value: float, rng: Seed, value_range: Range
) -> np.ndarray:
    bits = np.random.default_rng(rng).integers(2**64, size=image.size // 4 + 1, dtype=np.uint64)
    from augment import kernels

    return kernels.add_noise(
        image.ravel(),
        bits.view(np.uint16),
        _normal_quantiles(),
        np.float32(sigma_at_zero),
        np.float32(sigma_per_value),
        storing(image, value_range),
    )


@keeps_format
def gaussian_noise(
    image: np.ndarray, sigma_of_255: float, rng: Seed = None, value_range: Range | None = None
) -> np.ndarray:
    """Add white noise to every channel, with sigma in 255ths of the range from black to white."""
    require(0 <= sigma_of_255 < np.inf, f"sigma_of_255 is 0 or more, not {sigma_of_255}.")
    black, white = value_range = value_range or scene_range(image)
    return _add_normal(image, sigma_of_255 * (white - black) / 255, 0, rng, value_range)


@keeps_format
def speckle(
    image: np.ndarray, sigma: float, rng: Seed = None, value_range: Range | None = None
) -> np.ndarray:
    """Multiply each value, counted from black, by 1 + N(0, sigma)."""
    require(0 <= sigma < np.inf, f"sigma is 0 or more, not {sigma}.")
    value_range = value_range or scene_range(image)
    return _add_normal(image, -sigma * value_range[0], sigma, rng, value_range)


@keeps_format
def salt_pepper(
    image: np.ndarray, fraction: float, rng: Seed = None, value_range: Range | None = None
) -> np.ndarray:
    """Set `fraction` of the pixels to black or white, with equal odds and in every channel."""
    require(0 <= fraction <= 1, f"fraction is from 0 to 1, not {fraction}.")
    rng = np.random.default_rng(rng)
    black, white = value_range or scene_range(image)
    pixels = image.reshape(image.shape[0] * image.shape[1], -1).copy()
    hit = rng.choice(len(pixels), rng.binomial(len(pixels), fraction), replace=False)
    salted = rng.binomial(len(hit), 0.5)
    pixels[hit[:salted]] = min(white, storing(image, (black, white))[1])
    pixels[hit[salted:]] = black
    return pixels
