"""Black-body radiance in the long-wave band, 8 to 14 micrometres with a flat response."""

import numpy as np
from numpy.typing import ArrayLike

ZERO_C_K = 273.15
STEFAN_BOLTZMANN = 5.670374e-8  # W m-2 K-4
_C1, _C2 = 1.191043e8, 1.438777e4  # W um4 m-2 sr-1, um K
TABLE_START_K, TABLE_STEP_K = 150.0, 0.25
TABLE_TEMP_K = TABLE_START_K + TABLE_STEP_K * np.arange(2000)


def band_radiance(temp_k: ArrayLike, band_um: tuple[float, float] = (8, 14)) -> np.ndarray:
    """Planck's law integrated over the band, in W m-2 sr-1."""
    nodes, weights = np.polynomial.legendre.leggauss(12)
    half_um = (band_um[1] - band_um[0]) / 2
    wavelength_um = band_um[0] + half_um * (1 + nodes)
    exponent = _C2 / (wavelength_um * np.asarray(temp_k, float)[..., None])
    return (half_um * weights * _C1 / (wavelength_um**5 * np.expm1(exponent))).sum(-1)


RADIANCE_TABLE = band_radiance(TABLE_TEMP_K)
# Temperature is close to linear in the fourth root of radiance, so an even table inverts it.
_ROOT_START, _ROOT_END = RADIANCE_TABLE[[0, -1]] ** 0.25
_ROOT_STEPS = 8192
_TEMP_BY_ROOT_K = np.interp(
    np.linspace(_ROOT_START, _ROOT_END, _ROOT_STEPS + 1) ** 4, RADIANCE_TABLE, TABLE_TEMP_K
).astype(np.float32)
_SLOPE_BY_ROOT_K = np.diff(_TEMP_BY_ROOT_K, append=_TEMP_BY_ROOT_K[-1])


def apparent_temperature_k(radiance: ArrayLike) -> np.ndarray:
    """The temperature of the black body with this band radiance. Valid from 150 to 650 K."""
    root = np.sqrt(np.sqrt(np.asarray(radiance, np.float32)))
    position = (root - float(_ROOT_START)) * float(_ROOT_STEPS / (_ROOT_END - _ROOT_START))
    position = np.clip(position, 0, _ROOT_STEPS)
    whole = np.floor(position)
    row = whole.astype(np.intp)
    return _TEMP_BY_ROOT_K.take(row) + (position - whole) * _SLOPE_BY_ROOT_K.take(row)
