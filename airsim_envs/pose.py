"""Poses in AirSim's frame: metres north, east and down. A camera looks along its own x axis."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

NedVector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]  # w, x, y, z


def _multiply(first: Quaternion, second: Quaternion) -> Quaternion:
    (a, b, c, d), (w, x, y, z) = first, second
    return (
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    )


def as_vector(values: np.ndarray) -> NedVector:
    return float(values[0]), float(values[1]), float(values[2])


class Pose(NamedTuple):
    position_m: NedVector = (0.0, 0.0, 0.0)
    orientation: Quaternion = (1.0, 0.0, 0.0, 0.0)

    @classmethod
    def facing(
        cls, position_m: NedVector, yaw_deg: float = 0, pitch_deg: float = 0, roll_deg: float = 0
    ) -> Pose:
        """Yaw (clockwise from north), then pitch (-90 looks down), then roll."""
        yaw, pitch, roll = (math.radians(angle) / 2 for angle in (yaw_deg, pitch_deg, roll_deg))
        turned = _multiply(
            (math.cos(yaw), 0, 0, math.sin(yaw)), (math.cos(pitch), 0, math.sin(pitch), 0)
        )
        return cls(position_m, _multiply(turned, (math.cos(roll), math.sin(roll), 0, 0)))

    @property
    def is_valid(self) -> bool:
        """False for the NaN pose that stands for an unknown actor."""
        return all(map(math.isfinite, self.position_m + self.orientation)) and any(self.orientation)

    @property
    def rotation(self) -> np.ndarray:
        """Columns are the forward, right and down axes."""
        w, x, y, z = np.array(self.orientation) / np.linalg.norm(self.orientation)
        return np.array(
            [
                [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
                [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
                [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
            ]
        )

    def then(self, relative: Pose) -> Pose:
        """The pose that is `relative` as seen from this one."""
        position_m = self.position_m + self.rotation @ relative.position_m
        return Pose(as_vector(position_m), _multiply(self.orientation, relative.orientation))

    def inverse(self) -> Pose:
        w, x, y, z = self.orientation
        return Pose(as_vector(-self.rotation.T @ self.position_m), (w, -x, -y, -z))

    def is_near(self, other: Pose) -> bool:
        """Equal but for float32 rounding and Unreal's snapping of pitch at 90 degrees."""
        return (
            self.is_valid
            and other.is_valid
            and math.dist(self.position_m, other.position_m) < 0.05
            and bool(np.abs(self.rotation - other.rotation).max() < 0.005)
        )


def focal_length_px(width_px: int, fov_deg: float) -> float:
    """For a horizontal field of view."""
    return width_px / 2 / math.tan(math.radians(fov_deg) / 2)


def unproject(
    camera: Pose, fov_deg: float, depth_m: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """The points (..., 3) that these pixels of a planar depth image show."""
    height, width = depth_m.shape
    focal_px = focal_length_px(width, fov_deg)
    right, down = (columns + 0.5 - width / 2) / focal_px, (rows + 0.5 - height / 2) / focal_px
    rays = np.stack([np.ones_like(right), right, down], axis=-1) @ camera.rotation.T
    return camera.position_m + rays * depth_m[rows, columns, None]
