"""The heat balance of a surface over a repeating day.

    absorbed sun + sky - emission + convection = conduction into the material

Emission is linearised about the air temperature, which makes the surface a linear system: its
temperature is its response to each flux, added up. A pixel can then mix its own sun, shade and sky
view without solving anything. The error grows with the square of the distance from the air
temperature, and is about 1 K at 25 K above it.
"""

import numpy as np
from numpy.typing import ArrayLike

from synth.physics.radiance import STEFAN_BOLTZMANN

STEPS_PER_DAY = 144
STEP_S = 86_400 / STEPS_PER_DAY
_DEEP_MEMORY_S = 3 * 86_400  # the ground below remembers about this much weather


def convection_w_m2k(wind_m_s: float) -> float:
    """McAdams' coefficient for a flat plate; valid below about 5 m/s."""
    return 5.7 + 3.8 * wind_m_s


def radiation_w_m2k(air_k: float, emissivity: ArrayLike) -> np.ndarray:
    """The extra emission for each kelvin above the air."""
    return 4 * STEFAN_BOLTZMANN * air_k**3 * np.asarray(emissivity)


def deep_conductance_w_m2k(inertia: ArrayLike) -> np.ndarray:
    """Steady conduction between the surface and the depth that the day does not reach."""
    return np.asarray(inertia) / np.sqrt(_DEEP_MEMORY_S)


def impulse_response(
    loss_w_m2k: ArrayLike, inertia: ArrayLike, sheet_j_m2k: ArrayLike
) -> np.ndarray:
    """Kelvin now, for each W/m2 that was absorbed during the step 0, 1, 2 ... steps ago.

    `loss_w_m2k` is convection plus radiation. The material is a thin sheet over a thick solid of
    this thermal inertia; either may be 0. The result has shape (..., STEPS_PER_DAY).
    """
    loss, solid, sheet = (
        np.asarray(v, float)[..., None] for v in (loss_w_m2k, inertia, sheet_j_m2k)
    )
    # The backward difference, in place of i times omega, keeps the response positive.
    rate = (1 - np.exp(-2j * np.pi * np.fft.rfftfreq(STEPS_PER_DAY))) / STEP_S
    admittance = solid * np.sqrt(rate + 1 / _DEEP_MEMORY_S) + sheet * rate
    return np.fft.irfft(1 / (loss + admittance), STEPS_PER_DAY)


def hours_before(solar_hour: float) -> np.ndarray:
    """The time of day at each step of an impulse response."""
    return solar_hour - np.arange(STEPS_PER_DAY) * STEP_S / 3600


def air_temperature_k(mean_k: float, swing_k: float, solar_hour: ArrayLike) -> np.ndarray:
    """A day that is warmest at 15:00; `swing_k` is half of its range."""
    return mean_k + swing_k * np.cos(2 * np.pi * (np.asarray(solar_hour) - 15) / 24)
