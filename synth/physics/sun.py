"""Where the sun is and how much of its power reaches the ground."""

import numpy as np
from numpy.typing import ArrayLike

SOLAR_CONSTANT_W_M2 = 1353.0


def sun_direction(latitude_deg: float, day_of_year: float, solar_hour: ArrayLike) -> np.ndarray:
    """Unit vectors toward the sun (east, north, up), from Cooper's declination; within 1 degree."""
    latitude = np.radians(latitude_deg)
    declination = np.radians(23.45) * np.sin(2 * np.pi * (284 + day_of_year) / 365)
    hour_angle = np.radians(15 * (np.asarray(solar_hour, float) - 12))
    along = np.cos(declination) * np.cos(hour_angle)
    east = -np.cos(declination) * np.sin(hour_angle)
    north = np.cos(latitude) * np.sin(declination) - np.sin(latitude) * along
    up = np.sin(latitude) * np.sin(declination) + np.cos(latitude) * along
    return np.stack([east, north, up], -1)


def irradiance_w_m2(sin_elevation: ArrayLike, cloud_cover: float) -> tuple[np.ndarray, np.ndarray]:
    """Direct normal and diffuse horizontal irradiance, averaged over passing clouds.

    Meinel's clear-sky beam, with the total dimmed by Kasten and Czeplak's cloud factor.
    """
    height = np.clip(sin_elevation, 0, 1)
    air_mass = 1 / np.maximum(height, 0.02)
    clear_beam = SOLAR_CONSTANT_W_M2 * 0.7 ** (air_mass**0.678) * (height > 0)
    total = clear_beam * (height + 0.12 * np.sqrt(height)) * (1 - 0.75 * cloud_cover**3.4)
    beam = clear_beam * (1 - cloud_cover**2)
    return beam, np.maximum(total - beam * height, 0)
