"""Gaussian noise images, at the cost of a slice."""

import math
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from synth.render.filters import blur

_SPARE = 1 << 18
_SOFT_PX = 0.7


@lru_cache(maxsize=8)
def _pool(count: int) -> np.ndarray:
    pool = np.random.default_rng(count).standard_normal(count + _SPARE, np.float32)
    pool.flags.writeable = False
    return pool


def white_noise(rng: Generator, shape: tuple[int, ...]) -> np.ndarray:
    """A read-only window at a random place in one long sequence of unit variance."""
    count, start = math.prod(shape), rng.integers(_SPARE)
    return _pool(1 << (count - 1).bit_length())[start : start + count].reshape(shape)


def soft_noise(rng: Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Of about unit variance, with specks two pixels wide."""
    return blur(white_noise(rng, shape), _SOFT_PX) * np.float32(2.4)
