"""What a ray sees, in visible light and in the thermal band.

These are scalar functions that allocate nothing, so that the CPU and CUDA kernels both call them.
They share one file with the CPU kernels because Numba's cache only notices changes to that file.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from synth.render.lighting import Lighting, Vector
from synth.render.textures import GRAIN_TEXELS, WEAR_TEXELS

_inline = njit(fastmath=True, error_model="numpy", forceinline=True, _nrt=False)
_kernel = njit(fastmath=True, error_model="numpy", cache=True, _nrt=False)
SKY = -1
# Channels of the exposure map. "Low" is what cars and hedges block, "high" trees and buildings.
_SUN_LOW, _SUN_HIGH, _SKY_LOW, _SKY_HIGH, _CANOPY_M, _HEAT_K, _LAMPS = range(7)
_WEAR_TEXELS_PER_M, _GRAIN_TEXELS_PER_M = 10.0, 18.0
Taps = tuple[tuple[Any, ...], tuple[Any, ...]]
Sample = tuple[float, float, float, float]


class Stage(NamedTuple):
    """Everything that one frame's shading reads."""

    eye_m: Vector
    ray_origin: Vector  # the ray through sample (x, y) is origin + x * per_x + y * per_y
    ray_per_x: Vector
    ray_per_y: Vector
    sample_steps: tuple[
        int, ...
    ]  # 0, 1 ... along a pixel: a tuple, so that its length is compiled in
    pixel_angle: float
    tile_m: float
    exposure_margin: float
    shadow_x: Sample  # rows of the shadow map's projection
    shadow_y: Sample
    shadow_texel_m: float  # 0: no sun
    nearness: np.ndarray
    hits: np.ndarray
    draws: np.ndarray
    corners: np.ndarray
    part: np.ndarray
    ground: np.ndarray
    surfaces: np.ndarray
    response: np.ndarray
    exposure: np.ndarray
    exposure_side: int
    shadow_heights_m: np.ndarray
    shadow_hits: np.ndarray
    shadow_passing: np.ndarray
    wear: np.ndarray
    grain: np.ndarray


@_inline
def _clamp(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@_inline
def _mix(a: float, b: float, share: float) -> float:
    return a + (b - a) * share


@_inline
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@_inline
def _along(start: Vector, step: Vector, count: float) -> Vector:
    return start[0] + step[0] * count, start[1] + step[1] * count, start[2] + step[2] * count


@_inline
def _scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@_inline
def _fraction(value: float) -> float:
    return value - math.floor(value)


@_inline
def _taps(x: float, y: float, side: int, channels: int, wrap: int) -> Taps:
    """Where the four texels round a point lie in a flattened image, and their weights.

    `wrap` is a bit mask. Constant sizes fold into the addresses, which is why images are flat.
    """
    column, row = math.floor(x), math.floor(y)
    across, down = np.float32(x - column), np.float32(y - row)
    top, bottom = (int(row) & wrap) * side, ((int(row) + 1) & wrap) * side
    left, right = int(column) & wrap, (int(column) + 1) & wrap
    both = across * down
    return (
        np.uintp((top + left) * channels),
        np.uintp((top + right) * channels),
        np.uintp((bottom + left) * channels),
        np.uintp((bottom + right) * channels),
    ), (np.float32(1) - across - down + both, across - both, down - both, both)


@_inline
def _read(image: np.ndarray, taps: Taps, channel: int) -> float:
    (a, b, c, d), weights, step = taps[0], taps[1], np.uintp(channel)
    upper = image[a + step] * weights[0] + image[b + step] * weights[1]
    return upper + image[c + step] * weights[2] + image[d + step] * weights[3]


@_inline
def _wear_taps(x: float, y: float) -> Taps:
    return _taps(x, y, WEAR_TEXELS, 4, WEAR_TEXELS - 1)


@_inline
def _look_up(table: np.ndarray, position: float, column: int) -> float:
    position = min(max(position, 0.0), len(table) - 1.001)
    row = np.uintp(int(position))
    return _mix(table[row, column], table[row + np.uintp(1), column], position - int(position))


@_inline
def _sky_radiance(light: Lighting, height: float, cloud: float) -> float:
    position = math.sqrt(max(height, 0.0)) * (len(light.sky_by_height) - 1)
    clear = _look_up(light.sky_by_height, position, 0)
    return _mix(clear, _look_up(light.sky_by_height, position, 1), cloud)


@_inline
def _sky(stage: Stage, light: Lighting, ray: Vector) -> Sample:
    height = max(ray[2], 0.0)
    reach = light.cloud_base_m / (height + 0.06) * 0.012
    x, y = ray[0] * reach + light.cloud_shift, ray[1] * reach + light.cloud_shift * 0.7
    puffs = _read(stage.wear, _wear_taps(x, y), 0)
    wisps = _read(stage.wear, _wear_taps(x * 4.3, y * 4.3), 0)
    cloud = _clamp((puffs + 0.35 * wisps) * 0.9 + 6.5 * light.cloud_cover - 2.9)
    up, body = math.sqrt(height), cloud * (1 - 0.04 * (2 + wisps))
    white = (light.ambient_rgb[1] + 0.45 * light.sun_rgb[1]) * (1 - 0.08 * puffs)
    clearness = _look_up(light.path_by_distance, math.sqrt(150 / (height + 0.01)), 0)
    zenith, horizon = light.zenith_rgb, light.horizon_rgb
    return (
        _mix(horizon[0], _mix(_mix(horizon[0], zenith[0], up), white, cloud), clearness),
        _mix(horizon[1], _mix(_mix(horizon[1], zenith[1], up), white, cloud), clearness),
        _mix(horizon[2], _mix(_mix(horizon[2], zenith[2], up), white, cloud), clearness),
        _sky_radiance(light, height, body),
    )


@_inline
def _temperature_k(
    response: np.void, normal: Vector, sky_view: float, sun_now: float, sun_past: float
) -> float:
    past = response["past_sun_k"]
    earlier_k = max(past[0] * normal[0] + past[1] * normal[1] + past[2] * normal[2], 0.0)
    sunny_k = response["sun_k"] * sun_now + earlier_k * sun_past
    return response["base_k"] + response["sky_k"] * sky_view + sunny_k


@_inline
def _radiance(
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
    emitted = _look_up(light.radiance_by_temp, position, 0)
    emissivity, gloss = float(surface["emissivity"]), surface["gloss"]
    sky_view = (0.5 + 0.5 * normal[2]) * openness
    reflected = _mix(light.surroundings_radiance, light.sky_radiance, sky_view)
    if gloss > 0:
        facing = abs(_dot(normal, ray))
        height = ray[2] + 2 * facing * normal[2]
        sky = _sky_radiance(light, height, light.cloud_cover)
        mirrored = _mix(light.surroundings_radiance, sky, _clamp(height * 8) * openness)
        reflected = _mix(reflected, mirrored, gloss)
        emissivity *= 1 - gloss * (1 - min(facing, 1.0)) ** 5
    leaving = _mix(reflected, emitted, emissivity)
    return _mix(light.air_radiance, leaving, _look_up(light.path_by_distance, root_distance, 1))


@_inline
def _joints(u_m: float, v_m: float, spacing_m: np.ndarray, blur_m: float) -> float:
    """Ribs or rows along one axis; or slabs, each of its own tone, with gaps between."""
    u = u_m / spacing_m[0]
    if spacing_m[1] == 0:
        return (4 * abs(_fraction(u) - 0.5) - 1) * 1.6 * _clamp(spacing_m[0] / blur_m / 3 - 0.5)
    v = v_m / spacing_m[1]
    to_gap_m = min(
        (0.5 - abs(_fraction(u) - 0.5)) * spacing_m[0],
        (0.5 - abs(_fraction(v) - 0.5)) * spacing_m[1],
    )
    slab = int(math.floor(u) * 7919 + math.floor(v) * 104729) & 0xFFFF
    tone = ((slab * slab * 40503 >> 9) & 255) / 255 - 0.5
    width_m = max(blur_m, 0.05)
    gap = _clamp(1 - to_gap_m / width_m) * min(0.03 * spacing_m[0], 0.1) / width_m
    return (0.9 * tone - gap) * _clamp(spacing_m[0] / blur_m / 3)


@_inline
def _texture(stage: Stage, surface: np.void, u_m: float, v_m: float, blur_m: float) -> float:
    """About -1 to 1. Whatever is finer than `blur_m` fades out, so that it does not alias."""
    cos, sin, weights = surface["texture_turn"][0], surface["texture_turn"][1], surface["texture"]
    u_m, v_m = u_m * cos + v_m * sin + surface["texture_shift"], v_m * cos - u_m * sin
    taps = _wear_taps(u_m * _WEAR_TEXELS_PER_M, v_m * _WEAR_TEXELS_PER_M)
    value = weights[1] * _read(stage.wear, taps, 1) + weights[2] * _read(stage.wear, taps, 2)
    value += weights[0] * _read(stage.wear, taps, 0) + weights[3] * _read(stage.wear, taps, 3)
    fineness = min(0.3 / blur_m, 1.0)
    taps = _taps(
        (u_m + 0.4 * v_m) * _GRAIN_TEXELS_PER_M,
        (v_m - 0.4 * u_m) * _GRAIN_TEXELS_PER_M,
        GRAIN_TEXELS,
        1,
        GRAIN_TEXELS - 1,
    )
    value += surface["grain"] * _read(stage.grain, taps, 0) * min(0.1 / blur_m, 1.0)
    if surface["joints_m"][0] > 0:
        value += _joints(u_m, v_m, surface["joints_m"], blur_m)
    return value * fineness


@_inline
def _on_mesh(stage: Stage, hit: int, point_m: Vector) -> tuple[Vector, float, float, float, float]:
    """Normal, share of engine heat, openness and texture coordinates at a point of a face."""
    draw, face, c = stage.draws[np.uintp(hit >> 32)], hit & 0xFFFFFFFF, stage.corners
    m, at, scale = draw["inverse"], draw["position_m"], draw["scale"]
    offset = (point_m[0] - at[0], point_m[1] - at[1], point_m[2] - at[2])
    x, y = _dot((m[0], m[1], m[2]), offset), _dot((m[3], m[4], m[5]), offset)
    z = _dot((m[6], m[7], m[8]), offset)
    xs, ys, zs = _column(c, face, 0), _column(c, face, 1), _column(c, face, 2)
    first = (xs[1] - xs[0], ys[1] - ys[0], zs[1] - zs[0])
    second = (xs[2] - xs[0], ys[2] - ys[0], zs[2] - zs[0])
    within = (x - xs[0], y - ys[0], z - zs[0])
    aa, ab, bb = _dot(first, first), _dot(first, second), _dot(second, second)
    pa, pb, per_area = _dot(within, first), _dot(within, second), 1 / max(aa * bb - ab * ab, 1e-24)
    w1 = _clamp((bb * pa - ab * pb) * per_area)
    w2 = min(_clamp((aa * pb - ab * pa) * per_area), 1 - w1)
    weights = (1 - w1 - w2, w1, w2)
    local = (
        _dot(_column(c, face, 3), weights),
        _dot(_column(c, face, 4), weights),
        _dot(_column(c, face, 5), weights),
    )
    normal = (
        _dot((m[0], m[3], m[6]), local),
        _dot((m[1], m[4], m[7]), local),
        _dot((m[2], m[5], m[8]), local),
    )
    normal = _scaled(normal, 1 / math.sqrt(_dot(normal, normal) + 1e-12))
    u_m, v_m = x * scale[0], y * scale[1]
    if abs(local[2]) < 0.45:
        u_m, v_m = u_m + v_m, z * scale[2]
    return normal, _dot(_column(c, face, 6), weights), _dot(_column(c, face, 7), weights), u_m, v_m


@_inline
def _column(corners: np.ndarray, face: int, column: int) -> Vector:
    """One of the 8 values of a mesh's corner, at each corner of a face."""
    at = face * 24 + column
    return corners[np.uintp(at)], corners[np.uintp(at + 8)], corners[np.uintp(at + 16)]


@_inline
def _sunlit(stage: Stage, point_m: Vector, normal: Vector) -> tuple[float, float]:
    """Share of the sun that arrives: now, and as the ground feels it, without passing shadows."""
    lifted = _along(point_m, normal, 0.03 + 1.2 * stage.shadow_texel_m)
    row_x, row_y, heights_m = stage.shadow_x, stage.shadow_y, stage.shadow_heights_m
    if normal[2] > 0.999:
        lifted = (point_m[0], point_m[1], point_m[2] + 0.03)
    x = _dot((row_x[0], row_x[1], row_x[2]), lifted) + row_x[3] - 0.5
    y = _dot((row_y[0], row_y[1], row_y[2]), lifted) + row_y[3] - 0.5
    if not (0 <= x < heights_m.shape[1] - 1 and 0 <= y < heights_m.shape[0] - 1):
        return 1.0, 1.0
    top, left, weights = np.uintp(int(y)), np.uintp(int(x)), _taps(x, y, 0, 0, 0)[1]
    bottom, right, z_m = top + np.uintp(1), left + np.uintp(1), np.float32(lifted[2] + 0.02)
    lit = 1.0 * (
        weights[0] * (heights_m[top, left] < z_m) + weights[1] * (heights_m[top, right] < z_m)
    )
    lit += weights[2] * (heights_m[bottom, left] < z_m) + weights[3] * (
        heights_m[bottom, right] < z_m
    )
    if lit > 0.999:
        return 1.0, 1.0
    hit = max(stage.shadow_hits[top, left], stage.shadow_hits[top, right])
    hit = max(hit, max(stage.shadow_hits[bottom, left], stage.shadow_hits[bottom, right]))
    return lit, 1.0 if hit >= 0 and stage.shadow_passing[np.uintp(hit >> 32)] else lit


@_inline
def _ray(stage: Stage, x: int, y: int) -> Vector:
    return _along(_along(stage.ray_origin, stage.ray_per_y, float(y)), stage.ray_per_x, float(x))


@_inline
def surface_at(stage: Stage, x: int, y: int) -> int:
    """The row of `stage.surfaces` that a sample shows, or SKY."""
    hit, nearness = stage.hits[np.uintp(y), np.uintp(x)], stage.nearness[np.uintp(y), np.uintp(x)]
    if hit >= 0:
        first = stage.draws[np.uintp(hit >> 32)]["first_surface"]
        if first >= 0:
            return int(first + stage.part[np.uintp(hit & 0xFFFFFFFF)])
    if nearness < 1e-5:
        return SKY
    point_m = _along(stage.eye_m, _ray(stage, x, y), 1 / nearness)
    per_m, side = 1 / stage.tile_m, len(stage.ground) - 1e-6
    row, column = (
        int(_fraction(point_m[1] * per_m) * side),
        int(_fraction(point_m[0] * per_m) * side),
    )
    return int(stage.ground[np.uintp(row), np.uintp(column)])


@_inline
def _shade(stage: Stage, light: Lighting, x: int, y: int, row: int) -> Sample:
    """Red, green, blue and thermal radiance of one sample."""
    ray = _ray(stage, x, y)
    length = math.sqrt(_dot(ray, ray))
    ray = _scaled(ray, 1 / length)
    if row == SKY:
        return _sky(stage, light, ray)
    hit, distance_m = (
        stage.hits[np.uintp(y), np.uintp(x)],
        length / stage.nearness[np.uintp(y), np.uintp(x)],
    )
    point_m = _along(stage.eye_m, ray, distance_m)
    surface, response = stage.surfaces[np.uintp(row)], stage.response[np.uintp(row)]
    normal, engine, openness, u_m, v_m = (0.0, 0.0, 1.0), 1.0, 1.0, point_m[0], point_m[1]
    above_m, on_ground = 0.0, True
    if hit >= 0:
        draw = stage.draws[np.uintp(hit >> 32)]
        normal, engine, openness, mesh_u_m, mesh_v_m = _on_mesh(stage, hit, point_m)
        if draw["first_surface"] >= 0:
            above_m, on_ground, u_m, v_m = point_m[2] - draw["ground_m"], False, mesh_u_m, mesh_v_m
            normal = _scaled(normal, -1.0 if _dot(normal, ray) > 0.35 else 1.0)
    facing = abs(_dot(normal, ray))
    blur_m = distance_m * stage.pixel_angle / math.sqrt(max(facing, 0.02))
    texture = _texture(stage, surface, u_m, v_m, blur_m)

    # A side is sheltered like the ground just in front of it.
    exposure, margin = stage.exposure, stage.exposure_margin
    per_m, texels = 1 / stage.tile_m, stage.exposure_side / (1 + 2 * margin)
    map_x = (_fraction((point_m[0] + 0.5 * normal[0]) * per_m) + margin) * texels - 0.5
    map_y = (_fraction((point_m[1] + 0.5 * normal[1]) * per_m) + margin) * texels - 0.5
    taps = _taps(map_x, map_y, stage.exposure_side, 7, -1)
    sun_low, sun_high = _read(exposure, taps, _SUN_LOW), _read(exposure, taps, _SUN_HIGH)
    sky_low, sky_high = _read(exposure, taps, _SKY_LOW), _read(exposure, taps, _SKY_HIGH)
    lamps = _read(exposure, taps, _LAMPS) * _clamp(1 - above_m * 0.14)
    if on_ground:
        texture += surface["texture"][0] * _read(stage.wear, _wear_taps(v_m * 1.3, u_m * 1.3), 0)
        stored_k, sun_past = _read(exposure, taps, _HEAT_K), max(sun_low + sun_high - 1.0, 0.0)
        openness = float(sky_low * sky_high)
    else:
        over_low = _clamp(above_m * 1.15)
        over_high = _clamp((above_m - 2) / (_read(exposure, taps, _CANOPY_M) - 2))
        sun_past = _mix(sun_low, 1.0, over_low) * _mix(sun_high, 1.0, over_high) * openness
        openness *= _mix(sky_low, 1.0, over_low) * _mix(sky_high, 1.0, over_high)
        stored_k = 0.0
    sky_view = (0.5 + 0.5 * normal[2]) * openness
    sun_seen = sun_felt = 0.0
    toward_sun = _dot(normal, light.sun)
    if stage.shadow_texel_m > 0 and toward_sun > 0:
        sun_seen, sun_felt = _sunlit(stage, point_m, normal)

    temp_k = _temperature_k(response, normal, sky_view, sun_felt * max(toward_sun, 0.0), sun_past)
    temp_k += stored_k + surface["engine_k"] * engine + response["texture_k"] * texture
    root_distance = math.sqrt(distance_m)
    radiance = _radiance(light, surface, temp_k, normal, ray, openness, root_distance)

    tone = max(1 + 0.11 * texture, 0.2) * (light.ground_darkening if on_ground else 1.0)
    bounce = 0.1 * (1.1 - sky_view) * max(light.sun[2], 0.0)
    lit = _scaled(light.ambient_rgb, 0.2 + 0.8 * sky_view)
    lit = _along(lit, light.sun_rgb, sun_seen * max(toward_sun, 0.0) + bounce)
    lit = _along(lit, light.lamp_rgb, float(lamps))
    colour, glow = surface["colour"], surface["glow"]
    rgb = (colour[0] * tone * lit[0], colour[1] * tone * lit[1], colour[2] * tone * lit[2])
    if surface["gloss"] > 0:
        mirror = surface["gloss"] * (0.04 + 0.5 * (1 - min(facing, 1.0)) ** 5)
        glint = max(_dot(_along(ray, normal, 2 * facing), light.sun), 0.0) ** 64 * sun_seen
        rgb = _along(
            _along(rgb, light.horizon_rgb, mirror * sky_view), light.sun_rgb, glint * mirror * 12
        )
    if glow > 0:
        glow /= max(colour[0], colour[1], colour[2], 0.01)
        lamp = light.lamp_rgb
        rgb = _along(rgb, (lamp[0] * colour[0], lamp[1] * colour[1], lamp[2] * colour[2]), glow)
    clearness = _look_up(light.path_by_distance, root_distance, 0)
    rgb = _along(_scaled(rgb, clearness), light.horizon_rgb, 1 - clearness)
    return rgb[0], rgb[1], rgb[2], radiance


@_inline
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


@_kernel
def shade_image(
    stage: Stage, light: Lighting, rows: np.ndarray, rgb: np.ndarray, radiance: np.ndarray
) -> None:
    for y in range(radiance.shape[0]):
        for x in range(radiance.shape[1]):
            shade_pixel(stage, light, rows, x, y, rgb, radiance)


@_kernel
def find_surfaces(stage: Stage, rows: np.ndarray) -> None:
    """The surface at one sample of each pixel."""
    for y in range(rows.shape[0]):
        for x in range(rows.shape[1]):
            rows[y, x] = surface_at(stage, x * len(stage.sample_steps), y * len(stage.sample_steps))


@_kernel
def find_objects(hits: np.ndarray, object_of_draw: np.ndarray, object_map: np.ndarray) -> None:
    for y in range(hits.shape[0]):
        for x in range(hits.shape[1]):
            object_map[y, x] = object_of_draw[np.uintp(hits[y, x] >> 32)] if hits[y, x] >= 0 else 0


@_kernel
def shade_thermal(
    light: Lighting,
    surfaces: np.ndarray,
    response: np.ndarray,
    rows: np.ndarray,
    normals: np.ndarray,
    rays_m: np.ndarray,
    sunlit: np.ndarray,
    texture: np.ndarray,
    radiance: np.ndarray,
) -> None:
    """The same heat balance and radiance, for pixels that another renderer found."""
    for y in range(rows.shape[0]):
        for x in range(rows.shape[1]):
            ray = (float(rays_m[y, x, 0]), float(rays_m[y, x, 1]), float(rays_m[y, x, 2]))
            distance_m, row = max(math.sqrt(_dot(ray, ray)), 1e-6), rows[y, x]
            ray = _scaled(ray, 1 / distance_m)
            if row == SKY:
                radiance[y, x] = _sky_radiance(light, ray[2], light.cloud_cover)
                continue
            normal = (float(normals[y, x, 0]), float(normals[y, x, 1]), float(normals[y, x, 2]))
            lit, surface = float(sunlit[y, x]), surfaces[row]
            sun_now, openness = lit * max(_dot(normal, light.sun), 0.0), 0.8 + 0.2 * lit
            sky_view = (0.5 + 0.5 * normal[2]) * openness
            # Only part of the earlier sun was blocked where the shadow lies now.
            temp_k = _temperature_k(response[row], normal, sky_view, sun_now, 0.4 + 0.6 * lit)
            temp_k += surface["engine_k"] + response[row]["texture_k"] * texture[y, x]
            radiance[y, x] = _radiance(
                light, surface, temp_k, normal, ray, openness, math.sqrt(distance_m)
            )
