"""The sun, the sky and the air of one scene, in the form that shading reads."""

from typing import NamedTuple

import numpy as np

from synth.physics import atmosphere, heat, sky
from synth.physics.radiance import RADIANCE_TABLE, TABLE_START_K, TABLE_STEP_K, band_radiance
from synth.physics.sun import irradiance_w_m2
from synth.world.climate import Conditions

Vector = tuple[float, float, float]
_LAPSE_K_PER_M = 0.0065
_SKY_STEPS, _PATH_STEPS = 128, 256
_LAMP_RGB = np.array([1.0, 0.8, 0.55]) * 0.012


class Lighting(NamedTuple):
    sun: Vector
    sun_rgb: Vector
    zenith_rgb: Vector
    horizon_rgb: Vector
    ambient_rgb: Vector
    lamp_rgb: Vector
    ground_darkening: float
    cloud_cover: float
    cloud_base_m: float
    cloud_shift: float
    air_radiance: float
    sky_radiance: float  # over the hemisphere
    surroundings_radiance: float
    radiance_start_k: float
    radiance_step_k: float
    radiance_by_temp: np.ndarray
    sky_by_height: np.ndarray  # (steps, 2): clear and cloud, by the root of the elevation's sine
    path_by_distance: np.ndarray  # (steps, 2): visible and thermal transmission, by root metres


def _vector(values: np.ndarray) -> Vector:
    return float(values[0]), float(values[1]), float(values[2])


def lighting_for(conditions: Conditions, ground: np.void, daylight: bool = False) -> Lighting:
    """`ground` is the thermal response of the commonest ground, which other surfaces reflect.

    `daylight` lights the visible picture by a high sun, whatever the hour.
    """
    sunny_k = ground["past_sun_k"][2] + ground["sun_k"] * conditions.sun[2]
    surroundings_k = ground["base_k"] + 0.7 * (ground["sky_k"] + sunny_k)
    sun, cover = conditions.sun, conditions.cloud_cover
    if daylight and sun[2] < 0.25:
        sun = np.append(sun[:2] / np.hypot(*sun[:2]) * 0.6, 0.8)
    beam, diffuse = (float(w_m2) / 900 for w_m2 in irradiance_w_m2(sun[2], cover))
    low_sun = np.exp(-5 * max(sun[2], 0))
    # Twilight fades tenfold for every 3 degrees or so, down to the glow of the night sky.
    ambient = 1.4 * diffuse + 0.02 * np.exp(45 * min(sun[2], 0)) + 3e-4 * (1 + cover)
    blue = np.array([0.8, 0.97, 1.25]) * (1 - cover) + cover
    air_k = float(
        heat.air_temperature_k(conditions.mean_air_k, conditions.air_swing_k, conditions.solar_hour)
    )
    air, cloud = band_radiance([air_k, air_k - _LAPSE_K_PER_M * conditions.cloud_base_m])

    height = np.linspace(0, 1, _SKY_STEPS) ** 2
    clear = sky.band_emissivity(air_k, conditions.vapour_hpa, height)[:, None]
    by_height = clear * air + (1 - clear) * np.array([0, cloud])
    murk = conditions.droplet_ratio * atmosphere.visible_extinction_per_m(conditions.visibility_m)
    by_height = air + (by_height - air) * np.exp(-murk * 150 / np.maximum(height, 1e-3))[:, None]
    hemisphere = sky.hemisphere_band_emissivity(air_k, conditions.vapour_hpa)
    distance_m = np.arange(_PATH_STEPS) ** 2.0
    visible = np.exp(-atmosphere.visible_extinction_per_m(conditions.visibility_m) * distance_m)
    thermal = atmosphere.band_transmission(
        distance_m, conditions.vapour_hpa, conditions.visibility_m, conditions.droplet_ratio
    )
    return Lighting(
        sun=_vector(sun),
        sun_rgb=_vector(beam * np.array([1.05, 0.98 - 0.2 * low_sun, 0.88 - 0.45 * low_sun])),
        zenith_rgb=_vector(ambient * blue**3.5 * (0.7 + 0.3 * cover)),
        horizon_rgb=_vector((ambient * (1.5 - 0.7 * cover) + 0.1 * beam) * blue**0.6),
        ambient_rgb=_vector(ambient * blue),
        lamp_rgb=_vector(_LAMP_RGB * (sun[2] < 0)),
        ground_darkening=0.7 if conditions.wet else 1.0,
        cloud_cover=float(cover),
        cloud_base_m=float(conditions.cloud_base_m),
        cloud_shift=float(conditions.day_of_year * 37),
        air_radiance=float(air),
        sky_radiance=float(hemisphere * air + (1 - hemisphere) * cover * cloud),
        surroundings_radiance=float(band_radiance(surroundings_k)),
        radiance_start_k=TABLE_START_K,
        radiance_step_k=TABLE_STEP_K,
        radiance_by_temp=RADIANCE_TABLE[:, None].copy(),
        sky_by_height=by_height,
        path_by_distance=np.column_stack([visible, thermal]),
    )
