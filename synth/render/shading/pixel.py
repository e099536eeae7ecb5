"""One pixel, in visible light and in the thermal band."""

import math

import numpy as np

from synth.render.compiled import inline
from synth.render.lighting import Lighting, Vector
from synth.render.shading.hits import on_mesh, ray_through, sunlit_share, surface_at
from synth.render.shading.patterns import texture_at, wear_taps
from synth.render.shading.radiometry import radiance_at_lens, shade_sky, temperature_k
from synth.render.shading.scalar import (
    Sample,
    along,
    clamp,
    dot,
    fraction,
    look_up,
    mix,
    read,
    scaled,
    taps_at,
)
from synth.render.shading.stage import SKY, Stage

# Channels of the exposure map. "Low" is what cars and hedges block, "high" trees and buildings.
_SUN_LOW, _SUN_HIGH, _SKY_LOW, _SKY_HIGH, _CANOPY_M, _HEAT_K, _LAMPS = range(7)


@inline
def _shelter(
    stage: Stage, point_m: Vector, normal: Vector, above_m: float, on_ground: bool
) -> Sample:
    """Shares of the earlier sun and of the sky that reach a point; stored kelvin; lamplight."""
    # A side is sheltered like the ground just in front of it.
    exposure, margin = stage.exposure, stage.exposure_margin
    per_m, texels = 1 / stage.tile_m, stage.exposure_side / (1 + 2 * margin)
    map_x = (fraction((point_m[0] + 0.5 * normal[0]) * per_m) + margin) * texels - 0.5
    map_y = (fraction((point_m[1] + 0.5 * normal[1]) * per_m) + margin) * texels - 0.5
    taps = taps_at(map_x, map_y, stage.exposure_side, 7, -1)
    sun_low, sun_high = read(exposure, taps, _SUN_LOW), read(exposure, taps, _SUN_HIGH)
    sky_low, sky_high = read(exposure, taps, _SKY_LOW), read(exposure, taps, _SKY_HIGH)
    lamps = read(exposure, taps, _LAMPS) * clamp(1 - above_m * 0.14)
    if on_ground:
        sun_past = max(sun_low + sun_high - 1.0, 0.0)
        return sun_past, 1.0 * sky_low * sky_high, 1.0 * read(exposure, taps, _HEAT_K), lamps
    over_low = clamp(above_m * 1.15)
    over_high = clamp((above_m - 2) / (read(exposure, taps, _CANOPY_M) - 2))
    sun_past = mix(sun_low, 1.0, over_low) * mix(sun_high, 1.0, over_high)
    return sun_past, mix(sky_low, 1.0, over_low) * mix(sky_high, 1.0, over_high), 0.0, lamps


@inline
def _visible(
    light: Lighting,
    surface: np.void,
    tone: float,
    normal: Vector,
    ray: Vector,
    sky_view: float,
    sun_seen: float,
    lamps: float,
) -> Vector:
    """The light that leaves a surface toward the camera."""
    bounce = 0.1 * (1.1 - sky_view) * max(light.sun[2], 0.0)
    lit = scaled(light.ambient_rgb, 0.2 + 0.8 * sky_view)
    lit = along(lit, light.sun_rgb, sun_seen * max(dot(normal, light.sun), 0.0) + bounce)
    lit = along(lit, light.lamp_rgb, lamps)
    colour, glow = surface["colour"], surface["glow"]
    rgb = (colour[0] * tone * lit[0], colour[1] * tone * lit[1], colour[2] * tone * lit[2])
    if surface["gloss"] > 0:
        facing = abs(dot(normal, ray))
        mirror = surface["gloss"] * (0.04 + 0.5 * (1 - min(facing, 1.0)) ** 5)
        glint = max(dot(along(ray, normal, 2 * facing), light.sun), 0.0) ** 64 * sun_seen
        rgb = along(
            along(rgb, light.horizon_rgb, mirror * sky_view), light.sun_rgb, glint * mirror * 12
        )
    if glow > 0:
        glow /= max(colour[0], colour[1], colour[2], 0.01)
        lamp = light.lamp_rgb
        rgb = along(rgb, (lamp[0] * colour[0], lamp[1] * colour[1], lamp[2] * colour[2]), glow)
    return rgb


@inline
def _shade(stage: Stage, light: Lighting, x: int, y: int, row: int) -> Sample:
    """Red, green, blue and thermal radiance of one sample."""
    ray = ray_through(stage, x, y)
    length = math.sqrt(dot(ray, ray))
    ray = scaled(ray, 1 / length)
    if row == SKY:
        return shade_sky(stage, light, ray)
    hit, distance_m = (
        stage.hits[np.uintp(y), np.uintp(x)],
        length / stage.nearness[np.uintp(y), np.uintp(x)],
    )
    point_m = along(stage.eye_m, ray, distance_m)
    surface, response = stage.surfaces[np.uintp(row)], stage.response[np.uintp(row)]
    normal, engine, openness, u_m, v_m = (0.0, 0.0, 1.0), 1.0, 1.0, point_m[0], point_m[1]
    above_m, on_ground = 0.0, True
    if hit >= 0:
        draw = stage.draws[np.uintp(hit >> 32)]
        normal, engine, openness, mesh_u_m, mesh_v_m = on_mesh(stage, hit, point_m)
        if draw["first_surface"] >= 0:
            above_m, on_ground, u_m, v_m = point_m[2] - draw["ground_m"], False, mesh_u_m, mesh_v_m
            normal = scaled(normal, -1.0 if dot(normal, ray) > 0.35 else 1.0)
    facing = abs(dot(normal, ray))
    blur_m = distance_m * stage.pixel_angle / math.sqrt(max(facing, 0.02))
    texture = texture_at(stage, surface, u_m, v_m, blur_m)

    sun_past, open_above, stored_k, lamps = _shelter(stage, point_m, normal, above_m, on_ground)
    sun_past, openness = sun_past * openness, open_above * openness
    if on_ground:  # broad mottle, which hides the texture's repetition
        texture += surface["texture"][0] * read(stage.wear, wear_taps(v_m * 1.3, u_m * 1.3), 0)
    sky_view = (0.5 + 0.5 * normal[2]) * openness
    sun_seen = sun_felt = 0.0
    toward_sun = dot(normal, light.sun)
    if stage.shadow_texel_m > 0 and toward_sun > 0:
        sun_seen, sun_felt = sunlit_share(stage, point_m, normal)

    temp_k = temperature_k(response, normal, sky_view, sun_felt * max(toward_sun, 0.0), sun_past)
    temp_k += stored_k + surface["engine_k"] * engine + response["texture_k"] * texture
    root_distance = math.sqrt(distance_m)
    radiance = radiance_at_lens(light, surface, temp_k, normal, ray, openness, root_distance)

    tone = max(1 + 0.11 * texture, 0.2) * (light.ground_darkening if on_ground else 1.0)
    rgb = _visible(light, surface, tone, normal, ray, sky_view, sun_seen, lamps)
    clearness = look_up(light.path_by_distance, root_distance, 0)
    rgb = along(scaled(rgb, clearness), light.horizon_rgb, 1 - clearness)
    return rgb[0], rgb[1], rgb[2], radiance


@inline
def shade_pixel(
    stage: Stage,
    light: Lighting,
    rows: np.ndarray,
    x: int,
    y: int,
    rgb: np.ndarray,
    radiance: np.ndarray,
) -> None:
    """Shade each surface in a pixel once, weighted by its samples. `rows` is scratch."""
    side = len(stage.sample_steps)
    count = side * side
    for sample in range(count):
        rows[sample] = surface_at(stage, x * side + sample % side, y * side + sample // side)
    red = green = blue = heat = 0.0
    waiting, sample = (1 << count) - 1, 0
    while waiting:
        while not waiting >> sample & 1:
            sample += 1
        row, weight = rows[np.uintp(sample)], 0
        for other in range(count):
            same = int(rows[other] == row)
            waiting, weight = waiting & ~(same << other), weight + same
        r, g, b, h = _shade(stage, light, x * side + sample % side, y * side + sample // side, row)
        red, green, blue = red + r * weight, green + g * weight, blue + b * weight
        heat += h * weight
    share = 1 / count
    rgb[y, x, 0], rgb[y, x, 1], rgb[y, x, 2] = red * share, green * share, blue * share
    radiance[y, x] = heat * share
