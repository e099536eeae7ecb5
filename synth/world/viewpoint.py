"""Where the rig is at one moment."""

from dataclasses import dataclass

import numpy as np

from synth.world.vectors import rotation


@dataclass(frozen=True)
class Viewpoint:
    position_m: tuple[float, float, float]
    yaw_deg: float  # anticlockwise from east
    pitch_deg: float  # below the horizon
    roll_deg: float
    fov_deg: float  # horizontal, of the thermal camera
    altitude_m: float  # above the ground that it looks at
    time_s: float = 0.0
    focus_m: float = 100.0  # the distance to what it is aimed at
    velocity_m_s: tuple[float, float, float] = (0.0, 0.0, 0.0)
    mount: str = "drone"

    @property
    def axes(self) -> np.ndarray:
        """Rows: the image's right, the image's down, and forward."""
        forward, left, up = rotation(*np.radians([self.yaw_deg, self.pitch_deg, self.roll_deg])).T
        return np.array([-left, -up, forward])

    def focal_px(self, width_px: int) -> float:
        return focal_px(self.fov_deg, width_px)


def focal_px(fov_deg: float, width_px: int) -> float:
    return float(width_px / 2 / np.tan(np.radians(fov_deg) / 2))
