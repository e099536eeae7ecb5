"""The sun, the sky and the air of one scene, in the form that shading reads."""

from typing import Any, NamedTuple

import numpy as np

from synth.physics import atmosphere, heat, sky
from synth.physics.radiance import band_radiance
from synth.physics.sun import irradiance_w_m2
from synth.render.response import WET_CONTRAST
from synth.render.shading.scalar import Vector, singles
from synth.world.climate import Conditions

_LAPSE_K_PER_M = 0.0065
SKY_STEPS, PATH_STEPS, PATH_STEPS_PER_ROOT_M = 1024, 2048, 16.0
_LAMP_RGB = np.array([1.0, 0.8, 0.55]) * 0.012
_NIGHT_GLOW, _FULL_MOON = 7e-4, 2.5e-3  # in units of sunlight, as a camera's long exposure has them


class Clouds(NamedTuple):
    cover: float
    repeats: float  # of their texture, along a ray's unit of run over rise
    shift: float
    heaped: float  # near 0, a flat sheet that the horizon squeezes into streaks
    sharpness: float


class SceneLight(NamedTuple):
    sun: Vector
    sun_rgb: Vector
    zenith_rgb: Vector
    horizon_rgb: Vector
    ambient_rgb: Vector
    lamp_rgb: Vector
    ground_darkening: float
    mark_strength: float  # of the heat marks on the ground
    clouds: Clouds
    air_radiance: float
    sky_radiance: float  # over the hemisphere
    ground_radiance: float
    surroundings_radiance: float  # of trees and walls
    sky_by_height: np.ndarray  # (steps, 2): clear and cloud, by the root of the elevation's sine
    path_by_distance: np.ndarray  # (steps, 2): visible and thermal transmission, by root metres


def _clouds(conditions: Conditions) -> Clouds:
    """Their look is no part of the physics, so it is read off the digits of what is."""
    size, heaped, sharpness = (conditions.cloud_base_m * step % 1 for step in (1.3, 7.7, 31.1))
    shift = conditions.day_of_year * 0.37
    return Clouds(
        conditions.cloud_cover, 0.06 * 6**size, shift, 0.04 * 15**heaped, 0.5 * 8**sharpness
    )


def _visible(conditions: Conditions, daylight: bool) -> dict[str, Any]:
    sun, cover = conditions.sun, conditions.cloud_cover
    if daylight and sun[2] < 0.25:
        sun = np.append(sun[:2] / np.hypot(*sun[:2]) * 0.6, 0.8)
    beam, diffuse = (float(w_m2) / 900 for w_m2 in irradiance_w_m2(sun[2], cover))
    low_sun = np.exp(-5 * max(sun[2], 0))
    # Twilight fades tenfold for every 3 degrees or so, down to the glow of the night sky.
    night = _NIGHT_GLOW * (1 + cover) + _FULL_MOON * conditions.moonlight * (1 - 0.7 * cover)
    ambient = 1.4 * diffuse + 0.02 * np.exp(45 * min(sun[2], 0)) + night
    blue = np.array([0.8, 0.97, 1.25]) * (1 - cover) + cover
    afterglow = np.exp(-((sun[2] / 0.1) ** 2)) * (1 - cover) * np.array([0.9, 0, -0.5])
    return {
        "sun": sun,
        "sun_rgb": beam * np.array([1.05, 0.98 - 0.2 * low_sun, 0.88 - 0.45 * low_sun]),
        "zenith_rgb": ambient * blue**3.5 * (0.7 + 0.3 * cover),
        "horizon_rgb": (ambient * (1.5 - 0.7 * cover) + 0.1 * beam) * (blue**0.6 + afterglow),
        "ambient_rgb": ambient * blue,
        "lamp_rgb": _LAMP_RGB * (sun[2] < 0.03),
        "ground_darkening": 0.7 if conditions.wet else 1.0,
    }


def light_of(conditions: Conditions, ground: np.void, daylight: bool = False) -> SceneLight:
    """`ground` is the thermal response of the commonest ground, which other surfaces reflect.

    `daylight` lights the visible picture by a high sun, whatever the hour.
    """
    sunny_k = ground["past_sun_k"][2] + ground["sun_k"] * max(conditions.sun[2], 0)
    ground_k = ground["base_k"] + 0.85 * (ground["sky_k"] + sunny_k)
    air_k = float(
        heat.air_temperature_k(conditions.mean_air_k, conditions.air_swing_k, conditions.solar_hour)
    )
    cloud_k = air_k - _LAPSE_K_PER_M * conditions.cloud_base_m
    air, cloud, below, around = band_radiance([air_k, cloud_k, ground_k, (ground_k + air_k) / 2])

    height = np.linspace(0, 1, SKY_STEPS) ** 2
    clear = sky.band_emissivity(air_k, conditions.vapour_hpa, height)[:, None]
    by_height = clear * air + (1 - clear) * np.array([0, cloud])
    murk = conditions.droplet_ratio * atmosphere.visible_extinction_per_m(conditions.visibility_m)
    by_height = air + (by_height - air) * np.exp(-murk * 150 / np.maximum(height, 1e-3))[:, None]
    hemisphere = sky.hemisphere_band_emissivity(air_k, conditions.vapour_hpa)
    distance_m = (
        (np.arange(PATH_STEPS) + 0.5 * np.sign(np.arange(PATH_STEPS))) / PATH_STEPS_PER_ROOT_M
    ) ** 2
    visible = np.exp(-atmosphere.visible_extinction_per_m(conditions.visibility_m) * distance_m)
    thermal = atmosphere.band_transmission(
        distance_m, conditions.vapour_hpa, conditions.visibility_m, conditions.droplet_ratio
    )
    light = SceneLight(
        **_visible(conditions, daylight),
        mark_strength=WET_CONTRAST if conditions.wet else 1.0,
        clouds=_clouds(conditions),
        air_radiance=air,
        sky_radiance=hemisphere * air + (1 - hemisphere) * conditions.cloud_cover * cloud,
        ground_radiance=below,
        surroundings_radiance=around,
        sky_by_height=by_height.astype(np.float32),
        path_by_distance=np.column_stack([visible, thermal]).astype(np.float32),
    )
    return singles(light)
