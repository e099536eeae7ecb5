"""The ground as a value: heights, water level and cover.

It is a square tile that repeats without end, so a camera never finds its edge.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Ground:
    size_m: float
    # (n, n) by y then x, at the south-west corner of each cell.
    heights_m: np.ndarray = field(default_factory=lambda: np.zeros((1, 1)))
    water_level_m: float | None = None  # water lies wherever the heights are below it
    # A square uint8 map, by y then x, of rows of `Scene.ground_surfaces`.
    cover: np.ndarray = field(default_factory=lambda: np.zeros((1, 1), np.uint8))

    @cached_property
    def floor_m(self) -> float:
        """Nothing is seen below this level plane."""
        return float(self.heights_m.min()) if self.water_level_m is None else self.water_level_m

    @cached_property
    def is_flat(self) -> bool:
        return bool(self.heights_m.max() <= self.floor_m)

    def height_m(self, x_m: ArrayLike, y_m: ArrayLike) -> np.ndarray:
        """Of the water, or of the land on the same triangles that are drawn."""
        if self.is_flat:
            return np.full(np.shape(x_m), self.floor_m)
        z, cells = self.heights_m, len(self.heights_m)
        (west, x), (south, y) = (
            np.divmod(np.divide(v, self.size_m) * cells, 1) for v in (x_m, y_m)
        )
        west, south = west.astype(int) % cells, south.astype(int) % cells
        east, north = (west + 1) % cells, (south + 1) % cells
        bend = np.where(x > y, z[south, east], z[north, west])
        far, near = np.maximum(x, y), np.minimum(x, y)
        land_m = z[south, west] * (1 - far) + bend * (far - near) + z[north, east] * near
        return np.maximum(land_m, self.floor_m)


def slopes(heights_m: np.ndarray, size_m: float) -> tuple[np.ndarray, np.ndarray]:
    """The rise for each metre east, and north."""
    per_m = len(heights_m) / size_m / 2
    east, north = (
        (np.roll(heights_m, -1, axis) - np.roll(heights_m, 1, axis)) * per_m for axis in (1, 0)
    )
    return east, north


def tiling_noise(
    rng: Generator, side: int, slope: float, longest: float = 1.0, stretch: float = 1.0
) -> np.ndarray:
    """Unit variance, falling as frequency ** -slope above `longest` cycles a tile."""
    along = np.fft.rfftfreq(side, 1 / side).astype(np.float32)
    across = np.fft.fftfreq(side, 1 / side).astype(np.float32)[:, None]
    squared = (along * stretch) ** 2 + across**2
    gain = (squared + longest**2) ** (-slope / 2) * np.exp(squared * (-9 / side**2))
    phase = rng.random(gain.shape, np.float32) * (2 * np.pi)
    noise = np.fft.irfft2(gain * (np.cos(phase) + 1j * np.sin(phase)), (side, side))
    noise -= noise.mean()
    return noise / noise.std()
