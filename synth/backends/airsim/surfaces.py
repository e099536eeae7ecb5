"""What the heat balance needs and AirSim does not send: normals, shade and albedo, estimated."""

import cv2
import numpy as np
from numba import njit

from synth.render.filters import blur

_DEPTH_STEP = 2**-10  # AirSim passes depth through 16-bit floats
_STEEPEST = 6.0  # a depth step of more pixel widths than this is an edge
_LEVEL_WITHIN = 0.1  # tilts below this are mostly the depth's rounding
_AMBIENT = 0.2  # light in the shade, over that of the sun
_BLUER_IN_SHADE = 0.4  # the rise in log(blue / red) under a clear sky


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


@njit(cache=True)
def part_means(values: np.ndarray, region_at: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The mean of each part's `counted` pixels, or 0 if it has none."""
    sums = np.zeros(region_at.max() + 1)
    counts = np.zeros_like(sums)
    for y in range(region_at.shape[0]):
        for x in range(region_at.shape[1]):
            if counted[y, x]:
                sums[region_at[y, x]] += values[y, x]
                counts[region_at[y, x]] += 1
    return (sums / np.maximum(counts, 1)).astype(np.float32)


def shade_and_light(
    daylight: np.ndarray,
    region_at: np.ndarray,
    is_actor: np.ndarray,
    normals: np.ndarray,
    sun: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The share of the sun that each pixel gets, and all the light on it, up to exposure.

    Shade is what is both much darker than the rest of its part and bluer, being lit by the sky.
    Dark paint that is also bluish is mistaken for it.
    """
    toward_sun = np.maximum(cv2.transform(normals, sun[None]), 0)
    red, green, blue = cv2.split(cv2.log(daylight + np.float32(1e-4)))
    brightness, blueness = green - cv2.log(_AMBIENT + toward_sun), blue - red
    usual = part_means(brightness, region_at, np.ones(region_at.shape, bool))
    is_bright = brightness >= usual[region_at] - 1e-3
    brightness -= part_means(brightness, region_at, is_bright)[region_at]
    blueness -= part_means(blueness, region_at, is_bright)[region_at]
    # Each is about 1 in a shadow. Darkness alone counts only if it is a shadow's full depth.
    dark = -brightness / np.maximum(cv2.log(1 + toward_sun / _AMBIENT), 0.7)
    bluer = np.clip(blueness / _BLUER_IN_SHADE, -1, np.clip(3 * dark, 0, 1))
    sunlit = np.clip((1.15 - dark - 0.7 * bluer) / 0.4, 0, 1)
    weights = (1 - sunlit) ** 2 * ~is_actor
    shade_depth = np.float32((brightness * weights).sum() / max(weights.sum(), 1e-9))
    if is_actor.any():  # too small and too many-coloured to judge: go by the ground around
        around = (~is_actor).astype(np.float32)
        reach_px = max(sunlit.shape) / 80
        nearby = (blur(sunlit * around, reach_px) + 1e-3) / (blur(around, reach_px) + 1e-3)
        sunlit[is_actor] = nearby[is_actor].clip(0, 1)
    return sunlit, (_AMBIENT + toward_sun) * cv2.exp(shade_depth * (1 - sunlit))
