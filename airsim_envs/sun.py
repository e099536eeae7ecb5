"""Where the sun stands in a level, found from its pictures.

The servers turn their light to shine toward the sun's compass bearing, not from it, and many
levels' suns do not move at all. So each direction is tried: the shading and the shadows that it
would give the depth image are compared with the picture.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from airsim_envs.pose import focal_length_px, unproject
from airsim_envs.shot import LevelShot

_GRID_PX = 200  # shapes are judged at about this width
_MOST_SAMPLES = 3000  # of one picture
_AMBIENT = 0.2  # light in the shade, over that of the sun
_REACH_PX = np.geomspace(1.5, 60, 14, dtype=np.float32)  # where to look for what casts a shadow
_LEAST_LEAD = 0.06  # in correlation, of the best direction over any on the other side
_SIGMAS_BY_CHANCE = 4.5  # among few pixels, texture alone gives a lead


class SunBearing(NamedTuple):
    azimuth_deg: float  # clockwise from north
    elevation_deg: float


class _Evidence:
    """Sampled pixels of one picture, with points and normals in the camera's axes."""

    def __init__(self, shot: LevelShot) -> None:
        height, width = shot.depth_m.shape
        step = max(round(width / _GRID_PX), 1)
        self._depth_m = shot.depth_m.clip(max=1e5)
        self._focal_px = focal_length_px(width, shot.fov_deg)
        self._rotation = shot.camera.rotation.astype(np.float32)
        rng, count = np.random.default_rng(0), min(_MOST_SAMPLES, height * width // 16)
        rows, columns = (rng.integers(step, side - step, 8 * count) for side in (height, width))
        cross = rows + step * np.c_[[0, -1, 1, 0, 0]], columns + step * np.c_[[0, 0, 0, -1, 1]]
        points = unproject(shot.camera, shot.fov_deg, self._depth_m, *cross)
        points = ((points - shot.camera.position_m) @ self._rotation).astype(np.float32)
        normals = np.cross(points[2] - points[1], points[4] - points[3])
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-20)
        grid_m = points[0, :, 0] * step / self._focal_px
        bend_m = np.abs((points[1:, :, 0] - points[0, :, 0]).sum(0))
        regions = shot.region_at[cross]
        usable = (regions == regions[0]).all(0) & (bend_m < grid_m) & (points[0, :, 0] < 1e4)

        brightness = np.log(shot.daylight_rgb[rows, columns, 1] + np.float32(2))
        # Open ground says little, so slopes are kept first, up to half of all.
        is_sloped = np.abs(normals @ self._rotation[2]) < 0.9
        first = np.flatnonzero(usable & is_sloped)[: count // 2]
        kept = np.append(first, np.flatnonzero(usable & ~is_sloped))[:count]
        self._points, self._normals, self._grid_m = points[0, kept], normals[kept], grid_m[kept]
        self._regions = regions[0, kept]
        self.brightness = self._within_regions(brightness[None, kept])[0]

    def _within_regions(self, values: np.ndarray) -> np.ndarray:
        """Each region has its own albedo, so only differences inside one count."""
        return values - _group_means(values, self._regions)

    def predicted(self, suns: np.ndarray) -> np.ndarray:
        """Brightness (suns, pixels) for unit vectors toward the sun, in north, east and down."""
        height, width = self._depth_m.shape
        suns = suns.astype(np.float32) @ self._rotation
        direct = np.maximum(suns @ self._normals.T, 0)
        start = (self._points + self._normals * self._grid_m[:, None] / 3).T[:, None]
        for reach_px in _REACH_PX:
            ahead, right, down = start + suns.T[..., None] * (reach_px * self._grid_m)
            per_m = self._focal_px / np.maximum(ahead, 0.1)
            rows = (down * per_m + height / 2).astype(np.intp).clip(0, height - 1)
            columns = (right * per_m + width / 2).astype(np.intp).clip(0, width - 1)
            behind_px = (ahead - self._depth_m[rows, columns]) / self._grid_m
            direct *= (behind_px < 0.5) | (behind_px > 25 + 2 * reach_px)
        return self._within_regions(np.log(_AMBIENT + direct))


def _group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each column of `values`, the mean of the columns in its group."""
    members = (np.unique(groups)[:, None] == groups).astype(np.float32)
    return values @ members.T / members.sum(1) @ members


def find_sun(shots: Iterable[LevelShot]) -> SunBearing | None:
    """From daylight pictures by one sun. None if they do not show it, as on a bare plain."""
    pictures = [_Evidence(shot) for shot in shots]
    seen = np.concatenate([picture.brightness for picture in pictures])

    def scores(azimuths_deg: np.ndarray, elevations_deg: np.ndarray) -> np.ndarray:
        bearing, height = np.radians(np.meshgrid(azimuths_deg, elevations_deg, indexing="ij"))
        level = np.cos(height)
        suns = np.stack([np.cos(bearing) * level, np.sin(bearing) * level, -np.sin(height)], -1)
        expected = np.hstack([picture.predicted(suns.reshape(-1, 3)) for picture in pictures])
        spread = np.linalg.norm(expected, axis=1) * np.linalg.norm(seen)
        return (expected @ seen / np.maximum(spread, 1e-3)).reshape(bearing.shape)

    azimuths_deg, elevations_deg = np.arange(0, 360, 20), np.array([20, 40, 62])
    coarse = scores(azimuths_deg, elevations_deg)
    row, column = np.unravel_index(coarse.argmax(), coarse.shape)
    other_side = np.cos(np.radians(azimuths_deg - azimuths_deg[row])) < -0.3
    lead = coarse.max() - max(coarse[other_side].max(), 0)
    if lead < max(_LEAST_LEAD, _SIGMAS_BY_CHANCE / max(len(seen), 1) ** 0.5):
        return None
    azimuths_deg = azimuths_deg[row] + np.arange(-15, 16, 5)
    elevations_deg = elevations_deg[column] + np.arange(-12, 13, 6)
    fine = scores(azimuths_deg, elevations_deg)
    row, column = np.unravel_index(fine.argmax(), fine.shape)
    return SunBearing(float(azimuths_deg[row] % 360), float(elevations_deg[column]))
