"""The sky, and the temperature and radiance of a surface."""

import math

import numpy as np

from synth.render.compiled import inline
from synth.render.lighting import Lighting, Vector
from synth.render.shading.patterns import wear_taps
from synth.render.shading.scalar import (
    Sample,
    clamp,
    dot,
    look_up,
    mix,
    read,
)
from synth.render.shading.stage import Stage


@inline
def sky_radiance(light: Lighting, height: float, cloud: float) -> float:
    position = math.sqrt(max(height, 0.0)) * (len(light.sky_by_height) - 1)
    clear = look_up(light.sky_by_height, position, 0)
    return mix(clear, look_up(light.sky_by_height, position, 1), cloud)


@inline
def shade_sky(stage: Stage, light: Lighting, ray: Vector) -> Sample:
    height = max(ray[2], 0.0)
    reach = light.cloud_base_m / (height + 0.06) * 0.012
    x, y = ray[0] * reach + light.cloud_shift, ray[1] * reach + light.cloud_shift * 0.7
    puffs = read(stage.wear, wear_taps(x, y), 0)
    wisps = read(stage.wear, wear_taps(x * 4.3, y * 4.3), 0)
    cloud = clamp((puffs + 0.35 * wisps) * 0.9 + 6.5 * light.cloud_cover - 2.9)
    up, body = math.sqrt(height), cloud * (1 - 0.04 * (2 + wisps))
    white = (light.ambient_rgb[1] + 0.45 * light.sun_rgb[1]) * (1 - 0.08 * puffs)
    clearness = look_up(light.path_by_distance, math.sqrt(150 / (height + 0.01)), 0)
    zenith, horizon = light.zenith_rgb, light.horizon_rgb
    return (
        mix(horizon[0], mix(mix(horizon[0], zenith[0], up), white, cloud), clearness),
        mix(horizon[1], mix(mix(horizon[1], zenith[1], up), white, cloud), clearness),
        mix(horizon[2], mix(mix(horizon[2], zenith[2], up), white, cloud), clearness),
        sky_radiance(light, height, body),
    )


@inline
def temperature_k(
    response: np.void, normal: Vector, sky_view: float, sun_now: float, sun_past: float
) -> float:
    past = response["past_sun_k"]
    earlier_k = max(past[0] * normal[0] + past[1] * normal[1] + past[2] * normal[2], 0.0)
    sunny_k = response["sun_k"] * sun_now + earlier_k * sun_past
    return response["base_k"] + response["sky_k"] * sky_view + sunny_k


@inline
def radiance_at_lens(
    light: Lighting,
    surface: np.void,
    temp_k: float,
    normal: Vector,
    ray: Vector,
    openness: float,
    root_distance: float,
) -> float:
    """Emission plus reflection, through the air."""
    position = (temp_k - light.radiance_start_k) / light.radiance_step_k
    emitted = look_up(light.radiance_by_temp, position, 0)
    emissivity, gloss = float(surface["emissivity"]), surface["gloss"]
    sky_view = (0.5 + 0.5 * normal[2]) * openness
    reflected = mix(light.surroundings_radiance, light.sky_radiance, sky_view)
    if gloss > 0:
        facing = abs(dot(normal, ray))
        height = ray[2] + 2 * facing * normal[2]
        sky = sky_radiance(light, height, light.cloud_cover)
        mirrored = mix(light.surroundings_radiance, sky, clamp(height * 8) * openness)
        reflected = mix(reflected, mirrored, gloss)
        emissivity *= 1 - gloss * (1 - min(facing, 1.0)) ** 5
    leaving = mix(reflected, emitted, emissivity)
    return mix(light.air_radiance, leaving, look_up(light.path_by_distance, root_distance, 1))
