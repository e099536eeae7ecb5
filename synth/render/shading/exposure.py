"""How much of the sun, the sky and the lamps reaches each fragment, and what it mirrors."""

import numpy as np

from synth.render import shelter
from synth.render.compiled import f32, i32, inline, unsigned
from synth.render.lighting import PATH_STEPS, PATH_STEPS_PER_ROOT_M, SKY_STEPS, SceneLight
from synth.render.shading import taps
from synth.render.shading.scalar import along, clamp, dot, fraction, get, mix, normalised
from synth.render.shading.stage import Stage, SunShadows

_SIDE, _MARGIN = f32(shelter.TEXELS), f32(shelter.MARGIN_SHARE)
_PER_TILE = f32(shelter.TEXELS / (1 + 2 * shelter.MARGIN_SHARE))
_PER_LEVEL, _LOW_M = f32(1 / 255), f32(shelter.LOW_M)
_M_PER_LEVEL, _K_PER_LEVEL, _LAMPS_PER_LEVEL = (
    f32(1 / levels)
    for levels in (shelter.LEVELS_PER_M, shelter.LEVELS_PER_K, shelter.LEVELS_PER_LAMP)
)
_LAST_PATH_STEP = f32(PATH_STEPS - 1)
_PATH_STEPS_PER_ROOT_M = f32(PATH_STEPS_PER_ROOT_M)
_UNMAPPED_M = f32(-2e3)
_LAST_SKY_STEP = f32(SKY_STEPS - 1)


@inline
def find_shelter(tile_m: float, f: np.void) -> None:
    for i in range(len(f["x"])):
        # A side is sheltered like the ground just in front of it.
        x_m, y_m, _ = along(get(f["point_m"], i), get(f["normal"], i), 0.5)
        x = (fraction(x_m / tile_m) + _MARGIN) * _PER_TILE - 0.5
        y = (fraction(y_m / tile_m) + _MARGIN) * _PER_TILE - 0.5
        taps.find(f["shelter"], i, x, y, _SIDE)
        taps.find(f["marks"], i, x, y, _SIDE)


@inline
def fetch_shelter(stage: Stage, f: np.void) -> None:
    for i in range(len(f["x"])):
        taps.fetch(f["shelter"], i, stage.shelter, shelter.TEXELS, 0)
        taps.fetch(f["marks"], i, stage.marks, shelter.TEXELS, 0)


@inline
def apply_shelter(mark_strength: float, f: np.void) -> None:
    for i in range(len(f["x"])):
        shares = f["shelter"]
        marks = f["marks"]
        above_m = f["above_m"][i]
        on_ground = f["on_ground"][i]
        over_low = clamp(above_m * 1.15)
        canopy_m = taps.level(marks, i, shelter.CANOPY) * _M_PER_LEVEL + _LOW_M
        over_high = clamp((above_m - 2.0) / (canopy_m - 2.0))
        sun_low = mix(taps.level(shares, i, shelter.SUN_LOW) * _PER_LEVEL, 1.0, over_low)
        sun_high = mix(taps.level(shares, i, shelter.SUN_HIGH) * _PER_LEVEL, 1.0, over_high)
        sky_low = mix(taps.level(shares, i, shelter.SKY_LOW) * _PER_LEVEL, 1.0, over_low)
        sky_high = mix(taps.level(shares, i, shelter.SKY_HIGH) * _PER_LEVEL, 1.0, over_high)
        sunny = max(sun_low + sun_high - 1.0, 0.0)
        f["sun_past"][i] = sunny * f["openness"][i]
        # Beyond the shadow maps, the shade of the past hours stands in for that of now.
        is_mapped = f["shadow_height_m"][i] > _UNMAPPED_M
        f["sun_now"][i] = f["sun_now"][i] if is_mapped else sunny
        f["sun_seen"][i] = f["sun_seen"][i] if is_mapped else sunny
        f["openness"][i] *= sky_low * sky_high
        stored_k = (taps.level(marks, i, shelter.HEAT) - 128.0) * _K_PER_LEVEL
        f["stored_k"][i] = stored_k * on_ground * mark_strength
        f["lamps"][i] = (
            taps.level(marks, i, shelter.LAMPS) * _LAMPS_PER_LEVEL * clamp(1.0 - above_m * 0.14)
        )
        foam = taps.level(marks, i, shelter.FOAM) * _PER_LEVEL * on_ground
        f["foam"][i] = clamp(foam * (1.0 + 0.6 * f["texture"][i]))


@inline
def _lit_share(shadow: np.void, i: int, height_m: float) -> float:
    t = shadow["texels"]
    a, b = 1.0 if t[0, i] < height_m else 0.0, 1.0 if t[1, i] < height_m else 0.0
    c, d = 1.0 if t[2, i] < height_m else 0.0, 1.0 if t[3, i] < height_m else 0.0
    return taps.between(shadow, i, a, b, c, d)


@inline
def cast_shadows(shadows: SunShadows, f: np.void) -> None:
    to_x, to_y, side = shadows.to_x, shadows.to_y, f32(shadows.side)
    for i in range(len(f["x"])):
        normal = get(f["normal"], i)
        lift_m = 0.0 if normal[2] > 0.999 else 0.03 + 1.2 * shadows.texel_m
        lifted = along(get(f["point_m"], i), normal, lift_m)
        x, y = dot(to_x[:3], lifted) + to_x[3] - 0.5, dot(to_y[:3], lifted) + to_y[3] - 0.5
        is_inside = (min(x, y) >= 0.0) & (max(x, y) < side - 1.0)
        f["shadow_height_m"][i] = lifted[2] + 0.05 if is_inside else _UNMAPPED_M
        taps.find(f["lasting_shadow"], i, x if is_inside else 0.0, y if is_inside else 0.0, side)
        taps.find(f["passing_shadow"], i, x if is_inside else 0.0, y if is_inside else 0.0, side)
    for i in range(len(f["x"])):
        taps.fetch(f["lasting_shadow"], i, shadows.lasting_m, shadows.side, 0)
    for i in range(len(f["x"])):
        lit = _lit_share(f["lasting_shadow"], i, f["shadow_height_m"][i])
        f["sun_now"][i], f["sun_seen"][i] = lit, lit
    if len(shadows.passing_m):
        for i in range(len(f["x"])):
            taps.fetch(f["passing_shadow"], i, shadows.passing_m, shadows.side, 0)
        for i in range(len(f["x"])):
            f["sun_seen"][i] *= _lit_share(f["passing_shadow"], i, f["shadow_height_m"][i])


@inline
def sky_position(height: float) -> float:
    """In `SceneLight.sky_by_height`, from the sine of an elevation."""
    return np.sqrt(clamp(height)) * _LAST_SKY_STEP * 0.9999


@inline
def path_step(distance_m: float) -> int:
    return i32(min(np.sqrt(distance_m) * _PATH_STEPS_PER_ROOT_M, _LAST_PATH_STEP))


@inline
def look_around(light: SceneLight, f: np.void) -> None:
    """What a glossy fragment mirrors: the sky, the ground, or else the trees and walls between."""
    for i in range(len(f["x"])):
        normal, ray, point_m = get(f["normal"], i), get(f["ray"], i), get(f["point_m"], i)
        # Of waves too far to make out, one sees mostly the sides that lean toward the camera.
        facing = min(max(abs(dot(normal, ray)), 1.5 * f["bump"][i] * f["on_ground"][i]), 1.0)
        x, y, height = normalised(along(ray, normal, 2.0 * facing))
        bearing = 1.7 * x + 2.3 * y + 0.05 * (point_m[0] + point_m[1])
        ragged = abs(fraction(bearing) - 0.5) + abs(fraction(bearing * 3.7) - 0.5)
        skyline = (0.9 - f["openness"][i] * 0.85) * ragged * (1.0 - f["on_ground"][i])
        f["facing"][i], f["mirror_height"][i] = facing, height
        f["mirror_sky"][i] = clamp((height - skyline) * 14.0 + f["on_ground"][i]) * f["openness"][i]
        f["mirror_ground"][i] = clamp(-height * 14.0) * (1.0 - f["on_ground"][i])
        f["glint"][i] = clamp(dot((x, y, height), light.sun))
        f["sky_step"][i] = i32(sky_position(height))
        f["path_step"][i] = path_step(f["distance_m"][i])
    for i in range(len(f["x"])):
        sky, path = unsigned(f["sky_step"][i]), unsigned(f["path_step"][i])
        f["sky_there"][i] = mix(
            light.sky_by_height[sky, 0], light.sky_by_height[sky, 1], light.clouds.cover
        )
        f["visible_path"][i] = light.path_by_distance[path, 0]
        f["thermal_path"][i] = light.path_by_distance[path, 1]
