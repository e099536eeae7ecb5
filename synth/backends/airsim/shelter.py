"""How much of the sky and of the sun reaches each point, judged from the points in view.

This is what keeps the ground warm under a tree at night, and cool where a shadow lay all afternoon.
Whatever is seen is taken to reach down to the ground, and what is not seen to be absent.
"""

import math

import cv2
import numpy as np
from numba import njit

_CELLS, _LEAST_CELL_M, _MOST_REACH_M = 256, 0.2, 150.0
_SKY_BEARINGS = 8
_SKY_REACH_M = (0.5, 1.0, 2.0, 4.0, 8.0, 15.0)
_SUN_REACH_M = tuple(np.geomspace(0.4, 40, 20).tolist())
_COARSEST_PX = 160  # shelter is smooth, so it is worked out at no less than this width
_NOTHING_M = -1e9


@njit(cache=True, error_model="numpy")
def _columns(cells: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Each cell's top and its opacity. Ground that shows beneath twigs makes them see-through."""
    columns = np.zeros((_CELLS, _CELLS, 4), np.float32)
    columns[..., 0] = _NOTHING_M
    for counting in (False, True):
        for n in range(len(cells)):
            x, y, z_m = cells[n, 0], cells[n, 1], cells[n, 2]
            if blocks[n] and 0 <= x < _CELLS and 0 <= y < _CELLS:
                row, column = int(y), int(x)
                if counting:
                    columns[row, column, 2] += z_m > columns[row, column, 0] - 2.5
                    columns[row, column, 3] += 1
                else:
                    columns[row, column, 0] = max(columns[row, column, 0], z_m)
    columns[..., 1] = columns[..., 2] / np.maximum(columns[..., 3], 1)
    return columns[..., :2].copy()


@njit(cache=True)
def _column(columns: np.ndarray, x: float, y: float) -> tuple[float, float]:
    if 0 <= x < _CELLS and 0 <= y < _CELLS:
        return float(columns[int(y), int(x), 0]), float(columns[int(y), int(x), 1])
    return _NOTHING_M, 0.0


@njit(cache=True, error_model="numpy")
def _sky_shares(cells: np.ndarray, columns: np.ndarray, per_m: float) -> np.ndarray:
    shares = np.ones(len(cells), np.float32)
    for bearing in range(_SKY_BEARINGS):
        angle = 2 * math.pi * bearing / _SKY_BEARINGS
        east, north = math.cos(angle) * per_m, math.sin(angle) * per_m
        for n in range(len(cells)):
            hidden = 0.0
            for reach_m in _SKY_REACH_M:
                x, y = cells[n, 0] + east * reach_m, cells[n, 1] + north * reach_m
                top_m, opacity = _column(columns, x, y)
                rise_m = max(top_m - cells[n, 2], 0.0)
                hidden = max(hidden, opacity * rise_m**2 / (rise_m**2 + reach_m**2))
            shares[n] -= hidden / _SKY_BEARINGS
    return shares


@njit(cache=True, error_model="numpy")
def _sun_shares(cells: np.ndarray, columns: np.ndarray, step: np.ndarray) -> np.ndarray:
    """`step` leads toward the sun, over one metre of ground."""
    shares = np.ones(len(cells), np.float32)
    highest_m = columns[..., 0].max()
    for n in range(len(cells)):
        for reach_m in _SUN_REACH_M:
            ray_m = cells[n, 2] + step[2] * reach_m
            if ray_m > highest_m or shares[n] == 0:
                break
            x, y = cells[n, 0] + step[0] * reach_m, cells[n, 1] + step[1] * reach_m
            top_m, opacity = _column(columns, x, y)
            if top_m > ray_m:
                shares[n] = min(shares[n], 1 - opacity)
    return shares


class Shelter:
    """`blocks` marks the pixels whose points cast shadows. Shares are images from 0 to 1."""

    def __init__(self, points_m: np.ndarray, normals: np.ndarray, blocks: np.ndarray) -> None:
        self._size_px = blocks.shape[::-1]
        sample_m = points_m[::8, ::8, :2][blocks[::8, ::8]]
        sample_m = sample_m if len(sample_m) else np.zeros((1, 2))
        middle_m = np.median(sample_m, axis=0)
        low_m = np.maximum(sample_m.min(0), middle_m - _MOST_REACH_M) - 2
        high_m = np.minimum(sample_m.max(0), middle_m + _MOST_REACH_M) + 2
        self._per_m = per_m = 1 / max(float((high_m - low_m).max()) / _CELLS, _LEAST_CELL_M)
        to_cells = np.column_stack([np.diag([per_m, per_m, 1]), [*(-low_m * per_m), 0]])
        cells = cv2.transform(points_m, to_cells)
        self._columns = _columns(cells.reshape(-1, 3), blocks.ravel())
        # A side is judged from just in front of it, and all things from above their roughness.
        step = max(self._size_px[0] // _COARSEST_PX, 1)
        coarse = np.s_[step // 2 :: step, step // 2 :: step]
        self._cells = cells[coarse] + normals[coarse] * np.array([2, 2, 0.2], np.float32)

    def _image(self, shares: np.ndarray) -> np.ndarray:
        smooth = cv2.GaussianBlur(shares.reshape(self._cells.shape[:2]), (0, 0), 0.7)
        return cv2.resize(smooth, self._size_px)

    def sky(self) -> np.ndarray:
        return self._image(_sky_shares(self._cells.reshape(-1, 3), self._columns, self._per_m))

    def sun(self, suns: np.ndarray) -> np.ndarray:
        """The mean over these unit vectors toward it, or all of it if there are none."""
        cells = self._cells.reshape(-1, 3)
        level = np.maximum(np.hypot(suns[:, :1], suns[:, 1:2]), 1e-3)
        steps = suns / level * (self._per_m, self._per_m, 1)
        shares = [_sun_shares(cells, self._columns, step) for step in steps]
        return self._image(np.array(shares or [np.ones(len(cells))], np.float32).mean(0))
