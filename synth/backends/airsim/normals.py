"""Surface normals: the server's where they can be trusted, and otherwise from depth."""

import cv2
import numpy as np
from numba import njit

from airsim_envs.shot import LevelShot

_DEPTH_STEP = 2**-10  # AirSim passes depth through 16-bit floats
_STEEPEST = 6.0  # a depth step of more pixel widths than this is an edge
_LEVEL_WITHIN = 0.1  # tilts below this are mostly the depth's rounding


def server_normals(shot: LevelShot, axes: np.ndarray, points_m: np.ndarray) -> np.ndarray | None:
    """None unless they are unit vectors that face the camera. Old builds send them with gamma."""
    if shot.normals_rgb is None:
        return None
    from_unreal = (shot.camera.rotation @ axes[[2, 0, 1]]).T * (1, 1, -1)
    sparse = np.s_[::7, ::7]
    solid = np.isfinite(shot.depth_m[sparse])
    for gamma in (1.0, 2.2):
        levels = (np.arange(256, dtype=np.float32) / 255) ** gamma
        tried = (2 * levels - 1)[shot.normals_rgb[sparse][solid]] @ from_unreal.T
        is_unit = np.abs(np.linalg.norm(tried, axis=1) - 1) < 0.05
        faces_us = (tried * points_m[sparse][solid]).sum(1) < 0
        if (is_unit & faces_us).sum() > 0.8 * solid.sum():
            return cv2.transform(cv2.LUT(shot.normals_rgb, 2 * levels - 1), from_unreal)
    return None


@njit(cache=True)
def _mean_in_runs(values: np.ndarray, joined: np.ndarray, radius: int) -> None:
    """Box-filter each row in place, never across x and x + 1 unless `joined[y, x]`."""
    height, width = values.shape
    sums = np.zeros(width + 1)
    for y in range(height):
        for x in range(width):
            sums[x + 1] = sums[x] + values[y, x]
        start = 0
        for end in range(1, width + 1):
            if end == width or not joined[y, end - 1]:
                for x in range(start, end):
                    first, last = max(x - radius, start), min(x + radius + 1, end)
                    values[y, x] = (sums[last] - sums[first]) / (last - first)
                start = end


def _joined(nearness: np.ndarray, region_at: np.ndarray, focal_px: float) -> np.ndarray:
    limit = nearness[:, 1:] * np.float32(_STEEPEST / focal_px + 2 * _DEPTH_STEP)
    return (region_at[:, 1:] == region_at[:, :-1]) & (np.abs(np.diff(nearness)) <= limit)


def _slope(nearness: np.ndarray, along: np.ndarray, across: np.ndarray, radius: int) -> np.ndarray:
    """Change a pixel along rows, smoothed both ways. It comes back transposed."""
    steps = np.pad(np.diff(nearness) * along, ((0, 0), (1, 1)))
    sides = np.pad(along, ((0, 0), (1, 1))).view(np.uint8)
    slope = (steps[:, 1:] + steps[:, :-1]) / np.maximum(sides[:, 1:] + sides[:, :-1], 1)
    _mean_in_runs(slope, along, radius)
    slope = cv2.transpose(slope)
    _mean_in_runs(slope, across, radius // 2)
    return slope


def normals_from_depth(
    depth_m: np.ndarray, region_at: np.ndarray, focal_px: float, axes: np.ndarray
) -> np.ndarray:
    """Unit normals (H, W, 3) in world axes. `axes` has the camera's right, down and forward.

    On a plane, 1 / depth is linear in the pixel's position, and its coefficients are the normal.
    """
    height, width = depth_m.shape
    nearness = 1 / depth_m
    turned = cv2.transpose(nearness)
    in_rows = _joined(nearness, region_at, focal_px)
    in_columns = _joined(turned, cv2.transpose(region_at), focal_px)
    radius = int(np.clip(6 * focal_px * _DEPTH_STEP, 1, 16))  # enough to span several steps
    per_x = cv2.transpose(_slope(nearness, in_rows, in_columns, radius))
    per_y = _slope(turned, in_columns, in_rows, radius)
    x, y = (np.arange(side, dtype=np.float32) + (1 - side) / 2 for side in (width, height))
    facing = cv2.merge([per_x, per_y, (nearness - per_x * x - per_y * y[:, None]) / focal_px])
    east, north, up = cv2.split(cv2.transform(facing, -axes.T))
    tilt = cv2.magnitude(east, north) / np.maximum(np.abs(up), 1e-20)
    kept = np.clip(tilt / _LEVEL_WITHIN - 0.5, 0, 1)
    east, north = east * kept, north * kept
    per_length = 1 / np.maximum(cv2.magnitude(cv2.magnitude(east, north), up), 1e-20)
    return cv2.merge([east * per_length, north * per_length, up * per_length])
