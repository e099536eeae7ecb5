"""Black-body radiance in the long-wave band, 8 to 14 micrometres with a flat response."""

import numpy as np
from numpy.typing import ArrayLike

ZERO_C_K = 273.15
STEFAN_BOLTZMANN = 5.670374e-8  # W m-2 K-4
_C1, _C2 = 1.191043e8, 1.438777e4  # W um4 m-2 sr-1, um K
VALID_K = 150.0, 650.0  # where the short polynomials below hold


def band_radiance(temp_k: ArrayLike, band_um: tuple[float, float] = (8, 14)) -> np.ndarray:
    """Planck's law integrated over the band, in W m-2 sr-1."""
    nodes, weights = np.polynomial.legendre.leggauss(12)
    half_um = (band_um[1] - band_um[0]) / 2
    wavelength_um = band_um[0] + half_um * (1 + nodes)
    exponent = _C2 / (wavelength_um * np.asarray(temp_k, float)[..., None])
    return (half_um * weights * _C1 / (wavelength_um**5 * np.expm1(exponent))).sum(-1)


# Temperature is close to linear in the fourth root of radiance, so short polynomials go both ways.
# Kernels, which cannot integrate, evaluate the same ones.
_TEMP_K = np.mean(VALID_K) + np.ptp(VALID_K) / 2 * np.cos(np.linspace(0, np.pi, 64))
_ROOTS = band_radiance(_TEMP_K) ** 0.25
TEMP_BY_ROOT_K = np.polynomial.Polynomial.fit(_ROOTS, _TEMP_K, 9)
ROOT_BY_TEMP = np.polynomial.Polynomial.fit(_TEMP_K, _ROOTS, 9)


def apparent_temperature_k(radiance: ArrayLike) -> np.ndarray:
    """The temperature of the black body with this band radiance, within 150 to 650 K."""
    roots = np.clip(np.asarray(radiance, float) ** 0.25, *TEMP_BY_ROOT_K.domain)
    return np.asarray(TEMP_BY_ROOT_K(roots), np.float32)
