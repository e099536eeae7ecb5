"""What a sample hit, and whether the sun reaches it."""

import math

import numpy as np

from synth.render.compiled import inline
from synth.render.lighting import Vector
from synth.render.shading.scalar import (
    along,
    clamp,
    dot,
    fraction,
    scaled,
    taps_at,
)
from synth.render.shading.stage import SKY, Stage


@inline
def ray_through(stage: Stage, x: int, y: int) -> Vector:
    return along(along(stage.ray_origin, stage.ray_per_y, float(y)), stage.ray_per_x, float(x))


@inline
def surface_at(stage: Stage, x: int, y: int) -> int:
    """The row of `stage.surfaces` that a sample shows, or SKY."""
    hit, nearness = stage.hits[np.uintp(y), np.uintp(x)], stage.nearness[np.uintp(y), np.uintp(x)]
    if hit >= 0:
        first = stage.draws[np.uintp(hit >> 32)]["first_surface"]
        if first >= 0:
            return int(first + stage.part[np.uintp(hit & 0xFFFFFFFF)])
    if nearness < 1e-5:
        return SKY
    point_m = along(stage.eye_m, ray_through(stage, x, y), 1 / nearness)
    per_m, side = 1 / stage.tile_m, len(stage.ground) - 1e-6
    row, column = (
        int(fraction(point_m[1] * per_m) * side),
        int(fraction(point_m[0] * per_m) * side),
    )
    return int(stage.ground[np.uintp(row), np.uintp(column)])


@inline
def _column(corners: np.ndarray, face: int, column: int) -> Vector:
    """One of the 8 values of a mesh's corner, at each corner of a face."""
    at = face * 24 + column
    return corners[np.uintp(at)], corners[np.uintp(at + 8)], corners[np.uintp(at + 16)]


@inline
def on_mesh(stage: Stage, hit: int, point_m: Vector) -> tuple[Vector, float, float, float, float]:
    """Normal, share of engine heat, openness and texture coordinates at a point of a face."""
    draw, face, c = stage.draws[np.uintp(hit >> 32)], hit & 0xFFFFFFFF, stage.corners
    m, at, scale = draw["inverse"], draw["position_m"], draw["scale"]
    offset = (point_m[0] - at[0], point_m[1] - at[1], point_m[2] - at[2])
    x, y = dot((m[0], m[1], m[2]), offset), dot((m[3], m[4], m[5]), offset)
    z = dot((m[6], m[7], m[8]), offset)
    xs, ys, zs = _column(c, face, 0), _column(c, face, 1), _column(c, face, 2)
    first = (xs[1] - xs[0], ys[1] - ys[0], zs[1] - zs[0])
    second = (xs[2] - xs[0], ys[2] - ys[0], zs[2] - zs[0])
    within = (x - xs[0], y - ys[0], z - zs[0])
    aa, ab, bb = dot(first, first), dot(first, second), dot(second, second)
    pa, pb, per_area = dot(within, first), dot(within, second), 1 / max(aa * bb - ab * ab, 1e-24)
    w1 = clamp((bb * pa - ab * pb) * per_area)
    w2 = min(clamp((aa * pb - ab * pa) * per_area), 1 - w1)
    weights = (1 - w1 - w2, w1, w2)
    local = (
        dot(_column(c, face, 3), weights),
        dot(_column(c, face, 4), weights),
        dot(_column(c, face, 5), weights),
    )
    normal = (
        dot((m[0], m[3], m[6]), local),
        dot((m[1], m[4], m[7]), local),
        dot((m[2], m[5], m[8]), local),
    )
    normal = scaled(normal, 1 / math.sqrt(dot(normal, normal) + 1e-12))
    u_m, v_m = x * scale[0], y * scale[1]
    if abs(local[2]) < 0.45:
        u_m, v_m = u_m + v_m, z * scale[2]
    return normal, dot(_column(c, face, 6), weights), dot(_column(c, face, 7), weights), u_m, v_m


@inline
def sunlit_share(stage: Stage, point_m: Vector, normal: Vector) -> tuple[float, float]:
    """Share of the sun that arrives: now, and as the ground feels it, without passing shadows."""
    lifted = along(point_m, normal, 0.03 + 1.2 * stage.shadow_texel_m)
    row_x, row_y, heights_m = stage.shadow_x, stage.shadow_y, stage.shadow_heights_m
    if normal[2] > 0.999:
        lifted = (point_m[0], point_m[1], point_m[2] + 0.03)
    x = dot((row_x[0], row_x[1], row_x[2]), lifted) + row_x[3] - 0.5
    y = dot((row_y[0], row_y[1], row_y[2]), lifted) + row_y[3] - 0.5
    if not (0 <= x < heights_m.shape[1] - 1 and 0 <= y < heights_m.shape[0] - 1):
        return 1.0, 1.0
    top, left, weights = np.uintp(int(y)), np.uintp(int(x)), taps_at(x, y, 0, 0, 0)[1]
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
