"""Random generators that depend only on the run's seed, an index and a stage name."""

import zlib

import numpy as np


def generator(seed: int, index: int, stage: str) -> np.random.Generator:
    """Return the same stream for the same arguments, in any process and in any order."""
    key = (index, zlib.crc32(stage.encode()))
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
