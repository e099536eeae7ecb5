"""The z-buffer, shared by the camera, the shadow maps and the silhouettes of targets.

A projection is a 4x4 matrix whose rows give x w, y w, nearness w and w. Nearness is 1 / depth for
a camera and height for a light; the larger value wins.
"""

import math

import numpy as np
from numba import njit

from synth.render.compiled import inline, kernel

NEAR_M = 0.2
Vertex = tuple[float, float, float, float]


@inline
def _test(nearness: np.ndarray, hits: np.ndarray, y: int, x: int, z: float, hit: int) -> None:
    held = nearness[y, np.uintp(x)]
    nearness[y, np.uintp(x)] = max(z, held)
    hits[y, np.uintp(x)] ^= (hits[y, np.uintp(x)] ^ hit) & -np.int64(z > held)


@inline
def _fill(
    a: Vertex,
    b: Vertex,
    c: Vertex,
    two_sided: bool,
    nearness: np.ndarray,
    hits: np.ndarray,
    hit: int,
) -> None:
    """Draw one triangle of clip-space vertices."""
    wa, wb, wc = 1 / a[3], 1 / b[3], 1 / c[3]
    x0, y0, z0 = a[0] * wa - 0.5, a[1] * wa - 0.5, a[2] * wa
    x1, y1, z1 = b[0] * wb - 0.5, b[1] * wb - 0.5, b[2] * wb
    x2, y2, z2 = c[0] * wc - 0.5, c[1] * wc - 0.5, c[2] * wc
    area = (x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0)
    height, width = float(nearness.shape[0]), float(nearness.shape[1])
    top, bottom = max(np.ceil(min(y0, y1, y2)), 0.0), min(np.ceil(max(y0, y1, y2)), height)
    left, right = max(np.ceil(min(x0, x1, x2)), 0.0), min(np.ceil(max(x0, x1, x2)), width)
    if (top >= bottom) | (left >= right) | (abs(area) < 1e-9) | ((area > 0) & (not two_sided)):
        return
    dz_dx = ((z1 - z0) * (y2 - y0) - (z2 - z0) * (y1 - y0)) / area
    dz_dy = ((z2 - z0) * (x1 - x0) - (z1 - z0) * (x2 - x0)) / area
    z_origin = z0 - dz_dx * x0 - dz_dy * y0
    if y1 < y0:
        x0, y0, x1, y1 = x1, y1, x0, y0
    if y2 < y1:
        x1, y1, x2, y2 = x2, y2, x1, y1
    if y1 < y0:
        x0, y0, x1, y1 = x1, y1, x0, y0
    whole = (x2 - x0) / (y2 - y0)
    upper, lower = (x1 - x0) / max(y1 - y0, 1e-12), (x2 - x1) / max(y2 - y1, 1e-12)
    step = np.float32(dz_dx)
    for y in range(int(top), int(bottom)):
        one = x0 + (y - y0) * whole
        other = x0 + (y - y0) * upper if y < y1 else x1 + (y - y1) * lower
        start = int(min(max(np.ceil(min(one, other)), 0.0), width))
        end = int(max(min(np.ceil(max(one, other)), width), 0.0))
        z_start, row = np.float32(z_origin + dz_dy * y + dz_dx * start), np.uintp(y)
        if end - start >= 24:  # long enough to repay the set-up of vector instructions
            for along in range(end - start):
                _test(
                    nearness,
                    hits,
                    row,
                    start + along,
                    z_start + step * np.float32(np.int32(along)),
                    hit,
                )
        else:
            while start < end:
                _test(nearness, hits, row, start, z_start, hit)
                start, z_start = start + 1, z_start + step
                if z_start > 1e30:
                    break


@inline
def _on_near_plane(inside: Vertex, outside: Vertex) -> Vertex:
    t = (inside[3] - NEAR_M) / (inside[3] - outside[3])
    return (
        inside[0] + t * (outside[0] - inside[0]),
        inside[1] + t * (outside[1] - inside[1]),
        inside[2] + t * (outside[2] - inside[2]),
        NEAR_M,
    )


@inline
def _row(p: np.ndarray, i: int, draw: np.void) -> Vertex:
    """One row of the projection times the draw's transform."""
    m, t, x, y, z = draw["matrix"], draw["position_m"], p[i, 0], p[i, 1], p[i, 2]
    return (
        x * m[0] + y * m[3] + z * m[6],
        x * m[1] + y * m[4] + z * m[7],
        x * m[2] + y * m[5] + z * m[8],
        x * t[0] + y * t[1] + z * t[2] + p[i, 3],
    )


@inline
def _project(rows: tuple[Vertex, ...], corners: np.ndarray, face: int, corner: int) -> Vertex:
    x, y, z = corners[face, corner, 0], corners[face, corner, 1], corners[face, corner, 2]
    return (
        rows[0][0] * x + rows[0][1] * y + rows[0][2] * z + rows[0][3],
        rows[1][0] * x + rows[1][1] * y + rows[1][2] * z + rows[1][3],
        rows[2][0] * x + rows[2][1] * y + rows[2][2] * z + rows[2][3],
        rows[3][0] * x + rows[3][1] * y + rows[3][2] * z + rows[3][3],
    )


@kernel
def draw_meshes(
    projection: np.ndarray,
    draws: np.ndarray,
    corners: np.ndarray,
    two_sided: np.ndarray,
    nearness: np.ndarray,
    hits: np.ndarray,
) -> None:
    """Each sample that a face wins gets, in `hits`, the draw's row << 32 | the face."""
    for number in range(len(draws)):
        draw, p = draws[number], projection
        rows = (_row(p, 0, draw), _row(p, 1, draw), _row(p, 2, draw), _row(p, 3, draw))
        first = np.uintp(draw["first_face"])
        for face in range(first, first + np.uintp(draw["faces"])):
            a, b = _project(rows, corners, face, 0), _project(rows, corners, face, 1)
            c = d = _project(rows, corners, face, 2)
            behind = (a[3] < NEAR_M) + (b[3] < NEAR_M) + (c[3] < NEAR_M)
            if behind == 3:
                continue
            if behind:
                while a[3] < NEAR_M or c[3] >= NEAR_M:
                    a, b, c = b, c, a
                d = _on_near_plane(a, c)
                b, c = (b, _on_near_plane(b, c)) if behind == 1 else (_on_near_plane(a, b), d)
            for _ in range(1 + (behind == 1)):
                _fill(a, b, c, two_sided[face], nearness, hits, number << 32 | np.intp(face))
                b, c = c, d


@kernel
def clear(
    nearness: np.ndarray, hits: np.ndarray, origin: float, per_x: float, per_y: float
) -> None:
    """Start from a plane, with no face hit."""
    for y in range(nearness.shape[0]):
        start, step = np.float32(origin + per_y * (y + 0.5) + per_x / 2), np.float32(per_x)
        for x in range(nearness.shape[1]):
            nearness[y, x] = max(start + step * np.float32(np.int32(x)), np.float32(0))
            hits[y, x] = -1


@njit(cache=True, error_model="numpy")
def silhouettes(
    projection: np.ndarray,
    draws: np.ndarray,
    corners: np.ndarray,
    two_sided: np.ndarray,
    width: int,
    height: int,
) -> np.ndarray:
    """Samples that each draw would cover alone: (inside the frame, in all)."""
    areas = np.zeros((len(draws), 2))
    for number in range(len(draws)):
        draw = draws[number]
        p, (cx, cy, cz), radius_m = projection, draw["centre_m"], draw["radius_m"]
        w = max(p[3, 0] * cx + p[3, 1] * cy + p[3, 2] * cz + p[3, 3], radius_m * 1.2)
        x = (p[0, 0] * cx + p[0, 1] * cy + p[0, 2] * cz + p[0, 3]) / w
        y = (p[1, 0] * cx + p[1, 1] * cy + p[1, 2] * cz + p[1, 3]) / w
        across = down = 0.0
        for axis in range(3):
            across += (p[0, axis] - x * p[3, axis]) ** 2
            down += (p[1, axis] - y * p[3, axis]) ** 2
        reach = math.sqrt(max(across, down)) * radius_m / (w - radius_m) + 1
        # Small things keep the frame's own samples, so that an unhidden one counts as whole.
        stride = math.ceil(reach / 128)
        left, top, side = math.floor(x - reach), math.floor(y - reach), int(2 * reach / stride) + 2
        window = projection.copy()
        for axis in range(4):
            window[0, axis] = (p[0, axis] - left * p[3, axis]) / stride
            window[1, axis] = (p[1, axis] - top * p[3, axis]) / stride
        nearness, hits = np.zeros((side, side), np.float32), np.empty((side, side), np.int64)
        draw_meshes(window, draws[number : number + 1], corners, two_sided, nearness, hits)
        for row in range(side):
            for column in range(side):
                if nearness[row, column] > 0:
                    x, y = left + (column + 0.5) * stride, top + (row + 0.5) * stride
                    areas[number, 0] += stride**2 * (0 <= x < width and 0 <= y < height)
                    areas[number, 1] += stride**2
    return areas
