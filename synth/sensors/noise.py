"""Gaussian noise images, at the cost of a slice."""

from functools import lru_cache

import numpy as np
from numpy.random import Generator

_SPARE = 1 << 20


@lru_cache(maxsize=4)
def _pool(count: int) -> np.ndarray:
    pool = np.random.default_rng(count).standard_normal(count + _SPARE, np.float32)
    pool.flags.writeable = False
    return pool


def white_noise(rng: Generator, shape: tuple[int, ...]) -> np.ndarray:
    """A read-only window at a random place in one long sequence of unit variance."""
    count, start = int(np.prod(shape)), rng.integers(_SPARE)
    return _pool(count)[start : start + count].reshape(shape)
