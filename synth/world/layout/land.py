"""Ground under construction: its heights, its cover, and which of it is taken."""

import itertools
from random import Random

import cv2
import numpy as np

from synth.world.ground import Ground
from synth.world.layout.plot import Plot, Point

COVER_TEXELS = 3072
_SUBTEXEL_BITS = 3
_MOST_ALIKE, _MOST_SURFACES = 24, 220  # of the map's 256, leaving room for each new material
FREE, TAKEN, WATER = range(3)


class Land:
    def __init__(self, size_m: float, rng: Random) -> None:
        self.size_m, self._rng = size_m, rng
        self.heights_m = np.zeros((1, 1))
        self.water_level_m: float | None = None
        self.cover = np.zeros((COVER_TEXELS, COVER_TEXELS), np.uint8)  # all of the first surface
        self.materials: list[str] = []  # of each surface
        self._alike: dict[str, list[int]] = {}
        self._side = int(size_m) + 1
        self._cells = bytearray(self._side**2)  # the same memory as `use`, and quicker to index
        self.use = np.frombuffer(self._cells, np.uint8).reshape(self._side, -1)  # by the metre

    def finished(self) -> Ground:
        return Ground(self.size_m, self.heights_m, self.water_level_m, self.cover)

    def surface(self, material: str) -> int:
        """A new ground surface, or an earlier one of that material once there are enough."""
        alike = self._alike.setdefault(material, [])
        if alike and (len(self.materials) >= _MOST_SURFACES or len(alike) >= _MOST_ALIKE):
            return self._rng.choice(alike)
        alike.append(len(self.materials))
        self.materials.append(material)
        return alike[-1]

    def _texels(self, points: list[Point] | np.ndarray) -> np.ndarray:
        per_m, half = (COVER_TEXELS << _SUBTEXEL_BITS) / self.size_m, 2 ** (_SUBTEXEL_BITS - 1)
        return (
            (np.array(points, complex).view(float) * per_m - half).astype(np.int32).reshape(-1, 2)
        )

    def paint(self, surface: int, outline: list[Point]) -> None:
        cv2.fillPoly(self.cover, [self._texels(outline)], surface, shift=_SUBTEXEL_BITS)

    def paint_across_edges(self, surface: int, outline: list[Point]) -> None:
        """What spills over one edge of the tile comes back at the opposite one."""
        texels, side = self._texels(outline), COVER_TEXELS << _SUBTEXEL_BITS
        first, last = texels.min(0) // side, texels.max(0) // side
        for tile in itertools.product(*map(range, first, last + 1)):
            shifted = texels - np.array(tile, np.int32) * side
            cv2.fillPoly(self.cover, [shifted], surface, shift=_SUBTEXEL_BITS)

    def stroke(self, surface: int, path: list[Point], width_m: float, closed: bool = False) -> None:
        self._lines(surface, [self._texels(path)], width_m, closed)

    def scribble(self, surface: int, paths_m: np.ndarray, width_m: float) -> None:
        """Stroke many paths, given as (paths, points, 2)."""
        texels = self._texels(paths_m.view(complex)).reshape(paths_m.shape)
        self._lines(surface, list(texels), width_m, False)

    def _lines(self, surface: int, lines: list[np.ndarray], width_m: float, closed: bool) -> None:
        thickness = max(1, round(width_m * COVER_TEXELS / self.size_m - 0.7))  # OpenCV draws wide
        cv2.polylines(self.cover, lines, closed, surface, thickness, shift=_SUBTEXEL_BITS)

    def paint_where(self, surface: int, field: np.ndarray) -> None:
        """Wherever a coarse map of the tile is above 0. It should change by about 1 in a cell."""
        coarse = np.clip(field * 32 + 128, 0, 255).astype(np.uint8)
        np.putmask(self.cover, _resampled(coarse, COVER_TEXELS) > 128, surface)

    def reserve_where(self, field: np.ndarray, use: int = TAKEN) -> None:
        self.use[_resampled(field.astype(np.float32), self._side) > 0] = use

    def reserve(self, outline: list[Point], use: int = TAKEN) -> None:
        cells = np.array(outline, complex).view(float).astype(np.int32).reshape(-1, 2)
        cv2.fillPoly(self.use, [cells], use)

    def is_free(self, at: Point, use: int = FREE) -> bool:
        size_m = self.size_m
        return self._cells[int(at.imag % size_m) * self._side + int(at.real % size_m)] == use

    def claim(self, at: Point, radius_m: float = 0.0, use: int = FREE) -> bool:
        """Take the ground, or with `use` the water, round a point if none of it is taken."""
        x, y = at.real % self.size_m, at.imag % self.size_m
        if self._cells[cell := int(y) * self._side + int(x)] != use:
            return False
        if radius_m:
            rows = slice(max(0, int(y - radius_m)), int(y + radius_m) + 1)
            cells = self.use[rows, max(0, int(x - radius_m)) : int(x + radius_m) + 1]
            if (cells != use).any():
                return False
            cells.fill(TAKEN)
        self._cells[cell] = TAKEN
        return True

    def level(self, plot: Plot) -> None:
        """Flatten the ground under a plot, as water and builders do."""
        cells = len(self.heights_m)
        step_m, size_m = self.size_m / cells, self.size_m
        along_m = np.arange(cells) * step_m
        x_m = (along_m - plot.centre.real + size_m / 2) % size_m - size_m / 2
        y_m = (along_m - plot.centre.imag + size_m / 2) % size_m - size_m / 2
        local = (x_m + 1j * y_m[:, None]) / plot.axis
        beyond_m = np.maximum(
            abs(local.real) - plot.length_m / 2, abs(local.imag) - plot.width_m / 2
        )
        share = np.clip(1.3 - beyond_m / (3 * step_m), 0, 1)
        if share.any():
            self.heights_m += share * (np.average(self.heights_m, weights=share) - self.heights_m)


def _resampled(field: np.ndarray, side: int) -> np.ndarray:
    """A repeating map of values at its cells' corners, read at the centres of finer cells."""
    factor = side / len(field)
    margin = round(factor / 2)
    wide = cv2.resize(np.pad(field, (0, 1), "wrap"), None, fx=factor, fy=factor)
    return wide[margin : margin + side, margin : margin + side]
