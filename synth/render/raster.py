"""The z-buffer, shared by the camera, the shadow maps and the silhouettes of targets.

A projection is a 4x4 matrix whose rows give x w, y w, nearness w and w. Nearness is 1 / depth for
a camera and height for a light; the larger value wins.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from synth.render.compiled import f32, f64, i32, i64, inline, kernel, unsigned
from synth.render.mesh_pool import BLOCK_FACES

NEAR_M = f32(0.2)
NO_HIT = -1
# One copy of an instance, in one tile.
DRAW = np.dtype(
    [
        *(("placed", "i4"), ("mesh", "i4"), ("shift_m", "f4", 2)),
        *(("depth_m", "f4"), ("samples_per_m", "f4")),
        *(("first_block", "i4"), ("faces", "i4")),
    ]
)
# A block of faces that was drawn. A hit is its row times BLOCK_FACES, plus the face's lane.
DRAWN = np.dtype([("draw", "i4"), ("first_face", "i4"), ("first_surface", "i4")])
# The triangles of one block on the screen, with their corners from the top down.
_SET_UP = np.dtype(
    [
        *((name, "f4", BLOCK_FACES) for name in ("x0", "y0", "z0", "x1", "y1", "y2")),
        *((name, "f4", BLOCK_FACES) for name in ("whole", "upper", "lower", "dz_dx", "dz_dy")),
        *(
            ("nearest", "f4", BLOCK_FACES),
            ("verdict", "i4", BLOCK_FACES),
            ("kept", "i4", BLOCK_FACES),
        ),
    ]
)
_MOST_DRAWN = 1 << 21  # past this, the farthest things are left out
_CULL, _FILL, _CLIP = range(3)
_FAR_OFF_SCREEN = f32(16384)  # beyond this, float32 is too coarse for an edge
_LONG_SPAN = 12
_MOST_TESTED_SAMPLES = 128**2
Row = tuple[Any, Any, Any, Any]


class Raster(NamedTuple):
    nearness: np.ndarray
    hits: np.ndarray
    drawn: np.ndarray  # DRAWN
    set_up: np.ndarray

    @classmethod
    def blank(cls, width: int, height: int) -> "Raster":
        nearness, hits = np.empty((height, width), np.float32), np.empty((height, width), np.int32)
        return cls(nearness, hits, np.empty(_MOST_DRAWN, DRAWN), np.zeros(1, _SET_UP))


@inline
def _set_up(a: Row, b: Row, c: Row, two_sided: bool, width: float, height: float) -> Any:
    """From three clip-space vertices: whether it may cover a sample, and how to fill it."""
    wa, wb, wc = 1.0 / a[3], 1.0 / b[3], 1.0 / c[3]
    x0, y0, z0 = a[0] * wa - 0.5, a[1] * wa - 0.5, a[2] * wa
    x1, y1, z1 = b[0] * wb - 0.5, b[1] * wb - 0.5, b[2] * wb
    x2, y2, z2 = c[0] * wc - 0.5, c[1] * wc - 0.5, c[2] * wc
    area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
    left, right, top, bottom = min(x0, x1, x2), max(x0, x1, x2), min(y0, y1, y2), max(y0, y1, y2)
    covers = (max(np.ceil(top), 0.0) < min(np.ceil(bottom), height)) & (abs(area) > 1e-9)
    covers &= (max(np.ceil(left), 0.0) < min(np.ceil(right), width)) & (two_sided | (area < 0.0))
    dz_dx = ((z1 - z0) * (y2 - y0) - (z2 - z0) * (y1 - y0)) / area
    dz_dy = ((z2 - z0) * (x1 - x0) - (z1 - z0) * (x2 - x0)) / area
    nearest = max(z0, z1, z2)
    if y1 < y0:
        x0, y0, z0, x1, y1, z1 = x1, y1, z1, x0, y0, z0
    if y2 < y1:
        x1, y1, z1, x2, y2 = x2, y2, z2, x1, y1
    if y1 < y0:
        x0, y0, z0, x1, y1 = x1, y1, z1, x0, y0
    whole, upper = (x2 - x0) / max(y2 - y0, 1e-9), (x1 - x0) / max(y1 - y0, 1e-9)
    lower, reach = (x2 - x1) / max(y2 - y1, 1e-9), max(right, bottom, -left, -top)
    return covers, reach, (x0, y0, z0, x1, y1, y2, whole, upper, lower, dz_dx, dz_dy, nearest)


@inline
def _fill(triangle: Any, nearness: np.ndarray, hits: np.ndarray, hit: int) -> None:
    x0, y0, z0, x1, y1, y2, whole, upper, lower, dz_dx, dz_dy, nearest = triangle
    height, width = f32(nearness.shape[0]), f32(nearness.shape[1])
    step, limit, mark = f32(dz_dx), f32(nearest), i32(hit)
    for row in range(i32(max(np.ceil(y0), 0.0)), i32(min(np.ceil(y2), height))):
        y = f32(i32(row))
        one = x0 + (y - y0) * whole
        other = x0 + (y - y0) * upper if y < y1 else x1 + (y - y1) * lower
        first = min(max(np.ceil(min(one, other)), 0.0), width)
        x = unsigned(i32(first))
        end = unsigned(i32(max(min(np.ceil(max(one, other)), width), first)))
        z, line = f32(z0 + dz_dy * (y - y0) + dz_dx * (first - x0)), unsigned(row)
        if end - x >= _LONG_SPAN:  # long enough to repay the set-up of vector instructions
            for along in range(end - x):
                here = min(z + step * f32(i32(along)), limit)
                held = nearness[line, x + along]
                hits[line, x + along] = mark if here > held else hits[line, x + along]
                nearness[line, x + along] = max(here, held)
            continue
        while x < end:
            here, held = min(z, limit), nearness[line, x]
            hits[line, x] ^= (hits[line, x] ^ mark) & -i32(here > held)
            nearness[line, x] = max(here, held)
            x, z = x + unsigned(1), z + step
            if z > 1e30:  # never; it keeps the compiler from vectorising this short loop
                break


@inline
def _on_near_plane(inside: Row, outside: Row) -> Row:
    t = (inside[3] - NEAR_M) / (inside[3] - outside[3])
    return (
        inside[0] + t * (outside[0] - inside[0]),
        inside[1] + t * (outside[1] - inside[1]),
        inside[2] + t * (outside[2] - inside[2]),
        f64(NEAR_M),
    )


@inline
def _row(p: np.ndarray, i: int, thing: np.void, draw: np.void) -> Row:
    """One row of the projection times the draw's transform."""
    m = thing["matrix"]
    t = thing["position_m"]
    shift = draw["shift_m"]
    x = p[i, 0]
    y = p[i, 1]
    z = p[i, 2]
    return (
        x * m[0, 0] + y * m[1, 0] + z * m[2, 0],
        x * m[0, 1] + y * m[1, 1] + z * m[2, 1],
        x * m[0, 2] + y * m[1, 2] + z * m[2, 2],
        x * (t[0] + shift[0]) + y * (t[1] + shift[1]) + z * t[2] + p[i, 3],
    )


@inline
def _rounded(row: Row) -> Row:
    return f32(row[0]), f32(row[1]), f32(row[2]), f32(row[3])


@inline
def _project(rows: tuple[Row, ...], block: np.void, lane: int, corner: int) -> Row:
    points = block["points"]
    x, y, z = points[corner, 0, lane], points[corner, 1, lane], points[corner, 2, lane]
    return (
        rows[0][0] * x + rows[0][1] * y + rows[0][2] * z + rows[0][3],
        rows[1][0] * x + rows[1][1] * y + rows[1][2] * z + rows[1][3],
        rows[2][0] * x + rows[2][1] * y + rows[2][2] * z + rows[2][3],
        rows[3][0] * x + rows[3][1] * y + rows[3][2] * z + rows[3][3],
    )


@inline
def _set_up_block(
    rows: tuple[Row, ...], block: np.void, s: np.void, width: float, height: float
) -> None:
    for i in range(BLOCK_FACES):
        a = _project(rows, block, i, 0)
        b = _project(rows, block, i, 1)
        c = _project(rows, block, i, 2)
        covers, reach, t = _set_up(a, b, c, block["two_sided"][i] > 0.0, width, height)
        s["x0"][i], s["y0"][i], s["z0"][i], s["x1"][i], s["y1"][i], s["y2"][i] = t[:6]
        (
            s["whole"][i],
            s["upper"][i],
            s["lower"][i],
            s["dz_dx"][i],
            s["dz_dy"][i],
            s["nearest"][i],
        ) = t[6:]
        verdict = (_CLIP if reach > _FAR_OFF_SCREEN else _FILL) if covers else _CULL
        if min(a[3], b[3], c[3]) < NEAR_M:
            verdict = _CULL if max(a[3], b[3], c[3]) < NEAR_M else _CLIP
        s["verdict"][i] = verdict


@inline
def _clip_and_fill(
    rows: tuple[Row, ...], block: np.void, lane: int, target: Raster, hit: int
) -> None:
    """The rare triangle that reaches behind the camera, or far outside the picture, in float64."""
    a, b = _project(rows, block, lane, 0), _project(rows, block, lane, 1)
    c = d = _project(rows, block, lane, 2)
    behind = (a[3] < NEAR_M) + (b[3] < NEAR_M) + (c[3] < NEAR_M)
    if behind == 3:
        return
    if behind:
        while a[3] < NEAR_M or c[3] >= NEAR_M:
            a, b, c = b, c, a
        d = _on_near_plane(a, c)
        b, c = (b, _on_near_plane(b, c)) if behind == 1 else (_on_near_plane(a, b), d)
    height, width = target.nearness.shape
    for _ in range(1 + (behind == 1)):
        covers, _, triangle = _set_up(
            a, b, c, block["two_sided"][lane] > 0.0, f32(width), f32(height)
        )
        if covers:
            _fill(triangle, target.nearness, target.hits, hit)
        b, c = c, d


@inline
def circle_on_screen(p: np.ndarray, thing: np.void, draw: np.void) -> tuple[float, float, float]:
    """The centre and radius, in samples, of a circle round a draw that a camera sees."""
    centre, radius_m = thing["centre_m"], thing["radius_m"]
    cx, cy, cz = centre[0] + draw["shift_m"][0], centre[1] + draw["shift_m"][1], centre[2]
    w = max(draw["depth_m"], radius_m * 1.2)
    x = (p[0, 0] * cx + p[0, 1] * cy + p[0, 2] * cz + p[0, 3]) / w
    y = (p[1, 0] * cx + p[1, 1] * cy + p[1, 2] * cz + p[1, 3]) / w
    across = down = f64(0)
    for axis in range(3):
        across += (p[0, axis] - x * p[3, axis]) ** 2
        down += (p[1, axis] - y * p[3, axis]) ** 2
    return x, y, math.sqrt(max(across, down)) * radius_m / (w - radius_m) + 1.0


@inline
def _is_hidden(p: np.ndarray, thing: np.void, draw: np.void, nearness: np.ndarray) -> bool:
    """Whether all that a small draw could cover already holds something nearer."""
    if draw["depth_m"] < 2.0 * thing["radius_m"]:
        return False
    x, y, reach = circle_on_screen(p, thing, draw)
    if 4.0 * reach * reach > _MOST_TESTED_SAMPLES:
        return False
    nearest = 1.0 / (draw["depth_m"] - thing["radius_m"])
    left, right = max(int(x - reach), 0), max(min(int(x + reach) + 1, nearness.shape[1]), 0)
    for row in range(max(int(y - reach), 0), min(int(y + reach) + 1, nearness.shape[0])):
        for column in range(left, right):
            if nearness[unsigned(row), unsigned(column)] < nearest:
                return False
    return True


@kernel
def draw_meshes(
    projection: np.ndarray,
    draws: np.ndarray,
    placed: np.ndarray,
    blocks: np.ndarray,
    target: Raster,
) -> int:
    """Draws that come nearest first spare the work of those they hide. Returns the rows drawn."""
    p, s, count = projection, target.set_up[0], 0
    height, width = f32(target.nearness.shape[0]), f32(target.nearness.shape[1])
    is_camera = p[2, 3] != 0.0
    for number in range(len(draws)):
        draw = draws[number]
        thing = placed[unsigned(draw["placed"])]
        if is_camera and _is_hidden(p, thing, draw, target.nearness):
            continue
        exact = (
            _row(p, 0, thing, draw),
            _row(p, 1, thing, draw),
            _row(p, 2, thing, draw),
            _row(p, 3, thing, draw),
        )
        rows = _rounded(exact[0]), _rounded(exact[1]), _rounded(exact[2]), _rounded(exact[3])
        for start in range(0, draw["faces"], BLOCK_FACES):
            position = draw["first_block"] + start // BLOCK_FACES
            block, kept = blocks[unsigned(position)], 0
            _set_up_block(rows, block, s, width, height)
            for lane in range(min(BLOCK_FACES, draw["faces"] - start)):
                s["kept"][unsigned(kept)] = lane
                kept += s["verdict"][unsigned(lane)] != _CULL
            if not kept or count == len(target.drawn):
                continue
            drawn = target.drawn[unsigned(count)]
            drawn["draw"], drawn["first_surface"] = number, thing["first_surface"]
            drawn["first_face"] = position * BLOCK_FACES
            for row in range(kept):
                i = unsigned(s["kept"][unsigned(row)])
                hit = count * BLOCK_FACES + i64(i)
                if s["verdict"][i] == _CLIP:
                    _clip_and_fill(exact, block, i, target, hit)
                    continue
                corners = s["x0"][i], s["y0"][i], s["z0"][i], s["x1"][i], s["y1"][i], s["y2"][i]
                edges = s["whole"][i], s["upper"][i], s["lower"][i]
                plane = s["dz_dx"][i], s["dz_dy"][i], s["nearest"][i]
                _fill(corners + edges + plane, target.nearness, target.hits, hit)
            count += 1
    return count


@kernel
def clear(target: Raster, origin: float, per_x: float, per_y: float, lowest: float) -> None:
    """Start from a plane, with no face hit."""
    floor, step = f32(lowest), f32(per_x)
    for y in range(target.nearness.shape[0]):
        start = f32(origin + per_y * (y + 0.5) + per_x / 2.0)
        for x in range(target.nearness.shape[1]):
            target.nearness[y, x] = max(start + step * f32(i32(x)), floor)
            target.hits[y, x] = NO_HIT
