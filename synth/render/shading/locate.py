"""Where each fragment lies, on what, and which way that faces."""

import numpy as np

from synth.render.compiled import f32, i32, inline, unsigned
from synth.render.geometry import BY_COVER
from synth.render.mesh_pool import BLOCK_FACES
from synth.render.shading import taps
from synth.render.shading.batch import SHADED_COLUMNS
from synth.render.shading.scalar import (
    Vector,
    along,
    clamp,
    dot,
    fraction,
    get,
    normalised,
    put,
    scaled,
)
from synth.render.shading.stage import SKY, Rays, Stage
from synth.render.textures import LARGE_TEXELS, atlas_texels

_FARTHEST_NEARNESS = f32(2e-5)
_PICTURE_TEXELS = atlas_texels(LARGE_TEXELS)


@inline
def ray_through(rays: Rays, x: float, y: float) -> Vector:
    return along(along(rays.origin, rays.per_y, y), rays.per_x, x)


@inline
def cover_texel(rays: Rays, x: float, y: float, nearness: float, per_m: float, side: float) -> int:
    """Where in the ground's flattened map a sample falls, or SKY."""
    point_m = along(rays.eye_m, ray_through(rays, x, y), 1.0 / max(nearness, _FARTHEST_NEARNESS))
    row = np.floor(min(fraction(point_m[1] * per_m) * side, side - 1.0))
    column = np.floor(min(fraction(point_m[0] * per_m) * side, side - 1.0))
    return i32(row * side + column) if nearness > _FARTHEST_NEARNESS else i32(SKY)


@inline
def surface_of(stage: Stage, hit: int, texel: int) -> int:
    """The row of `stage.surfaces` that a sample shows, or SKY."""
    if hit >= 0:
        drawn = stage.drawn[unsigned(hit // BLOCK_FACES)]
        if drawn["first_surface"] != BY_COVER:
            face = unsigned(drawn["first_face"] + hit % BLOCK_FACES)
            return i32(drawn["first_surface"] + stage.parts[face])
    return i32(stage.cover[unsigned(texel)]) if texel != SKY else i32(SKY)


@inline
def find_points(rays: Rays, f: np.void) -> None:
    """As if every fragment lay on level ground."""
    for i in range(len(f["x"])):
        ray = ray_through(rays, f["x"][i], f["y"][i])
        length, depth_m = np.sqrt(dot(ray, ray)), 1.0 / max(f["nearness"][i], _FARTHEST_NEARNESS)
        point_m = along(rays.eye_m, ray, depth_m)
        put(f["ray"], i, scaled(ray, 1.0 / length))
        put(f["point_m"], i, point_m)
        put(f["normal"], i, (0.0, 0.0, 1.0))
        put(f["tint"], i, (1.0, 1.0, 1.0))
        f["distance_m"][i], f["u_m"][i], f["v_m"][i] = depth_m * length, point_m[0], point_m[1]
        f["heat"][i], f["openness"][i], f["above_m"][i], f["on_ground"][i] = 1.0, 1.0, 0.0, 1.0


@inline
def fetch_surfaces(surfaces: np.ndarray, f: np.void) -> None:
    """A lane often holds the right one already, from the batch before."""
    for i in range(len(f["x"])):
        if f["held_surface"][i] != f["surface"][i]:
            row = unsigned(f["surface"][i])
            f["held_surface"][i] = row
            for column in range(SHADED_COLUMNS):
                f["shaded"][column, i] = surfaces[row, column]


@inline
def _weight(plane: np.ndarray, point: Vector) -> float:
    return clamp(dot((plane[0], plane[1], plane[2]), point) + plane[3])


@inline
def _across_face(values: np.ndarray, row: int, weights: Vector) -> float:
    return dot((values[row, 0], values[row, 1], values[row, 2]), weights)


@inline
def _tint(stage: Stage, f: np.void, i: int, face: np.void, weights: Vector, scale: float) -> None:
    u, v = _across_face(face["uv"], 0, weights), _across_face(face["uv"], 1, weights)
    blur = f["distance_m"][i] * stage.rays.pixel_angle * face["uv_per_m"] / scale
    taps.find_in_atlas(f["detail"], i, u, v, blur, f32(LARGE_TEXELS))
    taps.fetch(
        f["detail"], i, stage.pictures, LARGE_TEXELS + 1, int(f["picture"][i]) * _PICTURE_TEXELS
    )
    for channel in range(3):
        srgb = taps.level(f["detail"], i, channel) / 255.0
        f["tint"][channel, i] = srgb * srgb * (0.75 + 0.25 * srgb)


@inline
def fetch_meshes(stage: Stage, f: np.void) -> None:
    for i in range(len(f["x"])):
        hit = f["hit"][i]
        if hit < 0:
            continue
        drawn = stage.drawn[unsigned(hit // BLOCK_FACES)]
        draw = stage.draws[unsigned(drawn["draw"])]
        face = stage.faces[unsigned(drawn["first_face"] + hit % BLOCK_FACES)]
        thing, point_m = stage.placed[unsigned(draw["placed"])], get(f["point_m"], i)
        m, at, shift, scale = thing["inverse"], thing["position_m"], draw["shift_m"], thing["scale"]
        origin = f32(at[0]) + shift[0], f32(at[1]) + shift[1], f32(at[2])
        offset = along(point_m, origin, -1.0)
        own = _across_face(m, 0, offset), _across_face(m, 1, offset), _across_face(m, 2, offset)
        second = _weight(face["to_second"], own)
        third = min(_weight(face["to_third"], own), 1.0 - second)
        weights, normals = (1.0 - second - third, second, third), face["normals"]
        facing = (
            _across_face(normals, 0, weights),
            _across_face(normals, 1, weights),
            _across_face(normals, 2, weights),
        )
        put(
            f["normal"], i, (dot(get(m, 0), facing), dot(get(m, 1), facing), dot(get(m, 2), facing))
        )
        if drawn["first_surface"] == BY_COVER:
            continue
        heat, openness = face["heat"], face["openness"]
        f["heat"][i] = dot((heat[0], heat[1], heat[2]), weights)
        f["openness"][i] = dot((openness[0], openness[1], openness[2]), weights)
        f["above_m"][i], f["on_ground"][i] = point_m[2] - thing["ground_m"], 0.0
        # Texture lies on the plane that the face is most nearly parallel to.
        x_m, y_m, z_m = own[0] * scale[0], own[1] * scale[1], own[2] * scale[2]
        is_side = abs(facing[2]) < 0.45
        f["u_m"][i] = y_m if is_side and abs(facing[0]) > abs(facing[1]) else x_m
        f["v_m"][i] = z_m if is_side else y_m
        if f["picture"][i] >= 0.0:
            _tint(stage, f, i, face, weights, scale[0])


@inline
def face_the_camera(rays: Rays, f: np.void) -> None:
    for i in range(len(f["x"])):
        normal = normalised(get(f["normal"], i))
        away = dot(normal, get(f["ray"], i))
        put(f["normal"], i, scaled(normal, -1.0 if away > 0.35 else 1.0))
        f["blur_m"][i] = f["distance_m"][i] * rays.pixel_angle / np.sqrt(max(abs(away), 0.02))
