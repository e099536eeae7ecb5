"""A scene as plain data. Metres, with x east, y north and z up.

The world is a square tile that repeats without end, so a camera never finds its edge.
"""

from dataclasses import dataclass

import numpy as np

from synth.world.climate import Conditions
from synth.world.mesh import Mesh, rotation
from synth.world.surfaces import Surfaces

INSTANCE = np.dtype(
    [
        ("mesh", "i4"),
        ("cycle_steps", "i4"),  # this many consecutive meshes animate it
        ("cycle_hz", "f8"),
        ("position_m", "f8", 3),  # z is above the terrain
        ("turn_rad", "f8", 3),  # yaw, pitch, roll
        ("scale", "f8", 3),
        ("velocity_m_s", "f8", 3),
        ("turn_back_s", "f8"),  # it reverses after this long; 0 is never
        ("class_id", "i4"),
        ("engine", "f8"),  # from 0 (cold) to 1
        ("heated", "f8"),  # likewise, the inside
        ("lit", "f8"),
        ("soak_k", "f8"),  # heat that the whole object has stored, such as a car behind glass
        ("passing", "?"),  # not here long enough to cool the ground with its shadow
        # 0 or more: it flies in that shot alone, at an absolute z, and not in every tile.
        ("flies_in_shot", "i4"),
    ]
)
# A soft rectangle on the ground: kelvin in `Scene.heat_marks`, light in `Scene.lamp_pools`.
MARK = np.dtype(
    [(name, "f8") for name in ("x_m", "y_m", "yaw_rad", "length_m", "width_m", "value")]
)


@dataclass(frozen=True)
class Viewpoint:
    """A pinhole camera at one moment."""

    position_m: tuple[float, float, float]
    yaw_deg: float  # anticlockwise from east
    pitch_deg: float  # below the horizon
    roll_deg: float
    fov_deg: float  # horizontal
    altitude_m: float  # above the ground that it looks at
    time_s: float = 0.0
    shot: int = 0  # which of the scene's stills; all of a clip is one shot

    @property
    def axes(self) -> np.ndarray:
        """Rows: the image's right, the image's down, and forward."""
        forward, left, up = rotation(*np.radians([self.yaw_deg, self.pitch_deg, self.roll_deg])).T
        return np.stack([-left, -up, forward])

    def focal_px(self, width_px: int) -> float:
        return float(width_px / 2 / np.tan(np.radians(self.fov_deg) / 2))

    def projection(self, width_px: int, height_px: int) -> np.ndarray:
        """The 3x4 matrix from a world point to (x * depth, y * depth, depth) in pixels."""
        focal = self.focal_px(width_px)
        lens = np.array([[focal, 0, width_px / 2], [0, focal, height_px / 2], [0, 0, 1]])
        matrix = lens @ self.axes
        return np.column_stack([matrix, -matrix @ self.position_m])


@dataclass(frozen=True, eq=False)
class Terrain:
    size_m: float
    heights_m: np.ndarray  # (n + 1, n + 1) by y then x; the last row and column repeat the first

    def height_m(self, x_m: np.ndarray | float, y_m: np.ndarray | float) -> np.ndarray:
        """Height on the same triangles that are drawn."""
        cells = len(self.heights_m) - 1
        x, y = (np.asarray(v) / self.size_m * cells for v in (x_m, y_m))
        column, row = np.floor(x).astype(int) % cells, np.floor(y).astype(int) % cells
        x, y, z = x % 1, y % 1, self.heights_m
        bend = np.where(x > y, z[row, column + 1], z[row + 1, column])
        far, near = np.maximum(x, y), np.minimum(x, y)
        return z[row, column] * (1 - far) + bend * (far - near) + z[row + 1, column + 1] * near


@dataclass(frozen=True, eq=False)
class Scene:
    conditions: Conditions
    terrain: Terrain
    ground: np.ndarray  # square uint8 map by y then x, of rows of `surfaces`
    meshes: tuple[Mesh, ...]
    instances: np.ndarray  # INSTANCE
    surfaces: Surfaces
    first_surface: np.ndarray  # of each instance; its mesh's parts follow in order
    heat_marks: np.ndarray  # MARK
    lamp_pools: np.ndarray  # MARK
    viewpoints: tuple[Viewpoint, ...]


def posed(instances: np.ndarray, terrain: Terrain, time_s: float) -> np.ndarray:
    """The instances at a moment, with absolute heights."""
    now = instances.copy()
    leg_s = np.where(now["turn_back_s"] > 0, now["turn_back_s"], time_s + 1)
    into_s = time_s % (2 * leg_s)
    now["position_m"] += now["velocity_m_s"] * np.minimum(into_s, 2 * leg_s - into_s)[:, None]
    now["turn_rad"][:, 0] += np.pi * (into_s > leg_s)
    now["mesh"] += (time_s * now["cycle_hz"] * now["cycle_steps"]).astype(int) % now["cycle_steps"]
    x_m, y_m, z_m = now["position_m"].T
    z_m += terrain.height_m(x_m, y_m) * (now["flies_in_shot"] < 0)
    return now
