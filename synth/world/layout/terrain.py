"""Gives the land its heights."""

import numpy as np

from synth.world.ground import tiling_noise
from synth.world.layout.site import Site

_HILL_CELLS, RUGGED_CELLS = 48, 96


def _set_heights(site: Site, shape: np.ndarray) -> None:
    relief_m = site.rng.uniform(*site.config.world.relief_m)
    site.land.heights_m = (shape - shape.min()).astype(float) / np.ptp(shape) * relief_m


def raise_hills(site: Site) -> None:
    if site.config.world.relief_m[1]:
        _set_heights(site, tiling_noise(site.arrays_rng, _HILL_CELLS, 3))


def raise_ridges(site: Site) -> None:
    """Sharp crests, with steps where harder rock makes cliffs."""
    broad, fine = (tiling_noise(site.arrays_rng, RUGGED_CELLS, slope) for slope in (3, 2))
    shape = 0.6 * broad - np.abs(fine) * site.rng.uniform(0.15, 0.5)
    _set_heights(site, shape + np.sin(shape * site.rng.uniform(3, 6)) * site.rng.uniform(0, 0.18))
