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
# Temperature is close to linear in the fourth root of radiance, so a short polynomial inverts it.
_TEMP_BY_ROOT_K = np.polynomial.Polynomial.fit(RADIANCE_TABLE**0.25, TABLE_TEMP_K, 9)


def apparent_temperature_k(radiance: ArrayLike) -> np.ndarray:
    """The temperature of the black body with this band radiance, within 150 to 650 K."""
    offset, scale = map(float, _TEMP_BY_ROOT_K.mapparms())
    x = np.clip(np.sqrt(np.sqrt(np.asarray(radiance, np.float32))) * scale + offset, -1, 1)
    temp_k = np.zeros_like(x)
    for coefficient in _TEMP_BY_ROOT_K.coef[::-1].tolist():  # polyval would copy, and in float64
        temp_k *= x
        temp_k += coefficient
    return temp_k
