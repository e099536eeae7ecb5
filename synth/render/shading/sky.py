"""The sky and its clouds, in both bands."""

import numpy as np

from synth.render.compiled import f32, i32, inline, unsigned
from synth.render.lighting import SceneLight
from synth.render.shading import taps
from synth.render.shading.exposure import path_step, sky_position
from synth.render.shading.locate import ray_through
from synth.render.shading.scalar import blended, clamp, mix, normalised, put
from synth.render.shading.stage import Stage
from synth.render.textures import PATTERN_TEXELS

_THICKNESS, _SLOPE_U, _SLOPE_V, _BILLOWS = range(4)
_SIDE, _FINER = f32(PATTERN_TEXELS), f32(7.3)


@inline
def _find_clouds(stage: Stage, light: SceneLight, f: np.void) -> None:
    """Three sizes of the same picture, so that a long lens still finds detail."""
    clouds = light.clouds
    for i in range(len(f["x"])):
        x, y, height = normalised(ray_through(stage.rays, f["x"][i], f["y"][i]))
        per_rise = 1.0 / (max(height, 0.0) + clouds.heaped)
        reach = clouds.repeats * per_rise * (1.0 + 6.0 * clouds.heaped)
        u = x * reach + clouds.shift
        v = y * reach
        blur = stage.rays.pixel_angle * reach * per_rise * 0.6
        taps.find_in_atlas(f["broad"], i, u, v, blur, _SIDE)
        u, v, blur = u * _FINER, v * _FINER, blur * _FINER
        taps.find_in_atlas(f["wear"], i, u, v, blur, _SIDE)
        taps.find_in_atlas(f["detail"], i, v * _FINER, u * _FINER, blur * _FINER, _SIDE)
        f["mirror_height"][i] = height
        f["path_step"][i] = path_step(150.0 / (max(height, 0.0) + 0.01))
    for i in range(len(f["x"])):
        taps.fetch(f["broad"], i, stage.clouds, PATTERN_TEXELS + 1, 0)
        taps.fetch(f["wear"], i, stage.clouds, PATTERN_TEXELS + 1, 0)
        taps.fetch(f["detail"], i, stage.clouds, PATTERN_TEXELS + 1, 0)
    for i in range(len(f["x"])):
        puffs = taps.signed(f["wear"], i, _BILLOWS) + 0.25 * taps.signed(f["detail"], i, _BILLOWS)
        thickness = taps.signed(f["broad"], i, _THICKNESS) + 0.3 * puffs + 6.0 * clouds.cover - 2.6
        relief = taps.signed(f["wear"], i, _SLOPE_U) + 0.3 * taps.signed(f["detail"], i, _SLOPE_V)
        f["cloud"][i] = clamp(thickness * clouds.sharpness)
        f["cloud_lit"][i] = 0.6 * relief + puffs - 0.5 * thickness


@inline
def shade_sky(stage: Stage, light: SceneLight, f: np.void) -> None:
    _find_clouds(stage, light, f)
    for i in range(len(f["x"])):
        position, table = sky_position(f["mirror_height"][i]), light.sky_by_height
        row, share, one = unsigned(i32(position)), position - np.floor(position), unsigned(1)
        clear = mix(table[row, 0], table[row + one, 0], share)
        cloudy = mix(table[row, 1], table[row + one, 1], share)
        f["radiance"][i] = mix(
            clear, cloudy, f["cloud"][i] * min(0.86 - 0.035 * f["cloud_lit"][i], 1.0)
        )
        f["visible_path"][i] = light.path_by_distance[unsigned(f["path_step"][i]), 0]
    for i in range(len(f["x"])):
        white = (light.ambient_rgb[1] + 0.45 * light.sun_rgb[1]) * max(
            1.0 + 0.07 * f["cloud_lit"][i], 0.3
        )
        blue = blended(light.horizon_rgb, light.zenith_rgb, np.sqrt(clamp(f["mirror_height"][i])))
        rgb = blended(blue, (white, white, white), f["cloud"][i])
        put(f["rgb"], i, blended(light.horizon_rgb, rgb, f["visible_path"][i]))
        f["mirror"][i] = 0.0
