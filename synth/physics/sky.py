"""Thermal radiation from the sky."""

import numpy as np
from numpy.typing import ArrayLike

from synth.physics.radiance import ZERO_C_K


def vapour_pressure_hpa(air_k: float, humidity: float) -> float:
    """Magnus' formula; `humidity` is relative, from 0 to 1."""
    air_c = air_k - ZERO_C_K
    return float(humidity * 6.112 * np.exp(17.62 * air_c / (243.12 + air_c)))


def broadband_emissivity(air_k: float, vapour_hpa: float, cloud_cover: float) -> float:
    """Over all wavelengths, for the heat balance. Brutsaert (1975), with cloud nearly black."""
    clear = min(1.24 * (vapour_hpa / air_k) ** (1 / 7), 0.97)
    return clear + (0.97 - clear) * cloud_cover


def band_emissivity(air_k: float, vapour_hpa: float, sin_elevation: ArrayLike) -> np.ndarray:
    """Of a clear sky in the camera's band: Idso's (1981) zenith value along a slant path.

    Least reliable in dry air, 10 to 30 degrees above the horizon.
    """
    zenith = min(0.24 + 2.98e-8 * vapour_hpa**2 * np.exp(3000 / air_k), 0.95)
    return 1 - (1 - zenith) ** (1 / np.maximum(sin_elevation, 1e-3))


def hemisphere_band_emissivity(air_k: float, vapour_hpa: float) -> float:
    """What a matt, level surface sees of a clear sky in the camera's band. Kimball (1982)."""
    zenith = float(band_emissivity(air_k, vapour_hpa, 1.0))
    return zenith * (1.4 - 0.4 * zenith)
