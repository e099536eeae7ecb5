"""The geometry of one picture."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Pinhole:
    position_m: tuple[float, ...]
    axes: tuple[tuple[float, ...], ...]  # rows: the picture's right, its down, and forward
    size_px: tuple[int, int]
    focal_px: tuple[float, float]  # across and down
    time_s: float = 0.0

    def lens(self, samples: int = 1) -> np.ndarray:
        """The 3x3 matrix from a direction in the world to (x * depth, y * depth, depth)."""
        (across, down), (width, height) = self.focal_px, self.size_px
        inside = np.array([[across, 0, width / 2], [0, down, height / 2], [0, 0, 1 / samples]])
        return samples * inside @ self.axes

    def projection(self, samples: int = 1) -> np.ndarray:
        """The 4x4 matrix that `raster` draws with, at this many samples along a pixel."""
        lens = self.lens(samples)
        x, y, depth = np.column_stack([lens, -lens @ self.position_m])
        return np.array([x, y, (0, 0, 0, 1), depth])
