"""Where a pixel of one camera lies in the other camera's picture."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class Lens(NamedTuple):
    """Radial distortion about the picture's centre.

    A point at radius r, in half diagonals, is where a pinhole would have shown r (1 + k r^2).
    """

    size_px: tuple[int, int]
    distortion: float = 0.0  # k; positive is barrel

    def _radial(self, points_px: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        centre = np.array(self.size_px) / 2
        offsets = points_px - centre
        return centre, offsets, (offsets**2).sum(-1, keepdims=True) / (centre @ centre)

    def to_pinhole(self, points_px: np.ndarray) -> np.ndarray:
        centre, offsets, radius2 = self._radial(points_px)
        return centre + offsets * (1 + self.distortion * radius2)

    def from_pinhole(self, points_px: np.ndarray) -> np.ndarray:
        centre, offsets, radius2 = self._radial(points_px)
        # Pincushion folds back far outside the picture, where no answer exists.
        bend, factor = np.maximum(self.distortion * radius2, -0.14), np.ones_like(radius2)
        for _ in range(12):  # Newton's method
            factor -= (factor + bend * factor**3 - 1) / (1 + 3 * bend * factor**2)
        return centre + offsets * factor


@dataclass(frozen=True, eq=False)
class ViewMapping:
    """Exact for one plane of the scene, and near enough wherever the cameras are far from it.

    Points are (..., 2) arrays of x and y, with 0 at the picture's edge.
    """

    ir: Lens
    rgb: Lens
    ir_to_rgb: np.ndarray  # 3x3, between the two pinhole pictures

    def to_rgb(self, ir_px: np.ndarray) -> np.ndarray:
        return self.rgb.from_pinhole(_projected(self.ir_to_rgb, self.ir.to_pinhole(ir_px)))

    def to_ir(self, rgb_px: np.ndarray) -> np.ndarray:
        inverse = np.linalg.inv(self.ir_to_rgb)
        return self.ir.from_pinhole(_projected(inverse, self.rgb.to_pinhole(rgb_px)))

    def as_json(self) -> dict[str, Any]:
        lenses = {
            name: {"size_px": list(lens.size_px), "distortion": lens.distortion}
            for name, lens in (("ir", self.ir), ("rgb", self.rgb))
        }
        return lenses | {"ir_to_rgb": (self.ir_to_rgb / self.ir_to_rgb[2, 2]).tolist()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> ViewMapping:
        ir, rgb = (
            Lens(tuple(stored[name]["size_px"]), stored[name]["distortion"])
            for name in ("ir", "rgb")
        )
        return cls(ir, rgb, np.array(stored["ir_to_rgb"], float).reshape(3, 3))


def _projected(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    moved = points @ homography[:, :2].T + homography[:, 2]
    return moved[..., :2] / moved[..., 2:]
