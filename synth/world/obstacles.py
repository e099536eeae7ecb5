"""A scene's large things as upright boxes, for finding out what a camera could see from where."""

import numpy as np

from synth.config.vocabulary import vocabulary
from synth.world.scene import Scene

_CROWN_WIDTH, _CROWN_BASE = 0.75, 0.3  # shares of a tree's bounding box
_SEE_THROUGH = ("utility_pole", "gantry", "traffic_light", "street_lamp", "fence", "goal")


class Obstacles:
    def __init__(self, scene: Scene) -> None:
        cast, self.ground, kinds = scene.cast, scene.ground, vocabulary().kinds
        names = [asset.kind for asset in cast.assets]
        is_tree = np.array([n in kinds and kinds[n].role == "tree" for n in names], bool)
        is_open = np.array([name in _SEE_THROUGH for name in names], bool)
        tree, (low, high) = is_tree[cast.instances["asset"]], cast.bounds_m.swapaxes(0, 1)
        self.positions_m, yaw = cast.at(0.0, scene.ground)
        self._rows = np.flatnonzero((high[:, 2] > 1) & ~is_open[cast.instances["asset"]])
        half_m = (high - low)[:, :2] / 2 * np.where(tree, _CROWN_WIDTH, 1)[:, None]
        x_m, y_m, z_m = self.positions_m[self._rows].T
        self._at, self._axis = x_m + 1j * y_m, np.exp(1j * yaw[self._rows])
        self._half_m, self._radius_m = half_m[self._rows], np.hypot(*half_m[self._rows].T)
        self._bottom_m = z_m + (high[:, 2] * np.where(tree, _CROWN_BASE, -1))[self._rows]
        self._top_m = z_m + high[self._rows, 2]

    def _offsets(self, at: complex) -> np.ndarray:
        """To the nearest copy of each."""
        size_m, offset = self.ground.size_m, self._at - at
        return offset - size_m * np.round(offset / size_m)

    def free_path_m(
        self, eye_m: np.ndarray, rays: np.ndarray, reach_m: float, but: int = -1
    ) -> np.ndarray:
        """How far each unit ray goes, up to `reach_m`. `but` is an instance to see through."""
        offsets = self._offsets(complex(*eye_m[:2]))
        lowest_m = eye_m[2] + min(rays[:, 2].min(), 0) * reach_m
        is_near = (abs(offsets) < reach_m + self._radius_m) & (self._top_m > lowest_m)
        near = np.flatnonzero(is_near & (self._rows != but))
        start = -offsets[near] / self._axis[near]
        step = (rays[:, :1] + 1j * rays[:, 1:2]) / self._axis[near]
        (length_m, width_m), enter_m, leave_m = self._half_m[near].T, 0.0, np.inf
        for low, high, origin, direction in (
            (-length_m, length_m, start.real, step.real),
            (-width_m, width_m, start.imag, step.imag),
            (self._bottom_m[near], self._top_m[near], eye_m[2], rays[:, 2:]),
        ):
            one, other = ((side - origin) / (direction + 1e-12) for side in (low, high))
            enter_m = np.maximum(enter_m, np.minimum(one, other))
            leave_m = np.minimum(leave_m, np.maximum(one, other))
        return np.where(enter_m < leave_m, enter_m, reach_m).min(1, initial=reach_m)

    def hill_in_the_way(self, eye_m: np.ndarray, aim_m: np.ndarray) -> bool:
        if self.ground.is_flat:
            return False
        x_m, y_m, z_m = np.linspace(eye_m, aim_m, 16)[:-1].T
        return bool((self.ground.height_m(x_m, y_m) > z_m).any())

    def top_m(self, path_m: np.ndarray, margin_m: float) -> np.ndarray:
        """The highest thing, or else the ground, within a margin of each (x, y)."""
        tops_m = self.ground.height_m(*path_m.T)
        for row, (x_m, y_m) in enumerate(path_m.tolist()):
            close = abs(self._offsets(complex(x_m, y_m))) < self._radius_m + margin_m
            tops_m[row] = self._top_m[close].max(initial=tops_m[row])
        return tops_m
