"""Leaves most of the far targets out of a still, where they would outnumber the near ones."""

from typing import NamedTuple

import numpy as np

_PLACE_M = 3.0
_FALL_OFF = 2.5  # their number grows as the square of the distance


class Thinning(NamedTuple):
    eye_m: np.ndarray
    below_angle: float  # all that look larger are kept

    def kept(self, draws: np.ndarray, placed: np.ndarray) -> np.ndarray:
        rows = draws["placed"]
        positions_m = placed["position_m"][rows]
        positions_m[:, :2] += draws["shift_m"]
        angle = 1.7 * placed["radius_m"][rows] / np.linalg.norm(positions_m - self.eye_m, axis=1)
        # By place, so that a thing and its shadow go or stay together, in both cameras.
        east, north = np.round(positions_m[:, :2].T / _PLACE_M)
        luck = np.sin(east * 12.9898 + north * 78.233) * 43758.5453 % 1
        is_kept = luck < (angle / self.below_angle) ** _FALL_OFF
        return draws[is_kept | (placed["class_id"][rows] < 0) | ~placed["repeats"][rows]]
