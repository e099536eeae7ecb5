"""A scene as plain data. Metres, with x east, y north and z up."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from synth.world.assets.catalogue import Asset
from synth.world.climate import Conditions
from synth.world.ground import Ground
from synth.world.surfaces import Surfaces
from synth.world.viewpoint import Viewpoint


class Stance(NamedTuple):
    """How a thing is held, beyond its place and heading."""

    height_m: float = 0.0
    pitch: float = 0.0  # nose down
    roll: float = 0.0


class Motion(NamedTuple):
    """Straight ahead, from the start of a clip."""

    speed_m_s: float = 0.0
    climb_m_s: float = 0.0
    turn_back_s: float = 0.0  # it reverses after this long; 0 is never
    cycle_hz: float = 0.0  # strides or wing beats
    passing: bool = False  # not here long enough to cool the ground with its shadow


class Heat(NamedTuple):
    engine: float = 0.0  # from 0 (cold) to 1
    cabin: float = 0.0  # likewise, the inside
    lit: float = 0.0  # 1 if its lamps are on
    soak_k: float = 0.0  # heat that the whole object has stored, such as a car behind glass
    airflow: float = 0.0  # share of the sun's and the sky's effect that its own speed blows away


class Mark(NamedTuple):
    """A soft rectangle on the ground."""

    x_m: float
    y_m: float
    yaw: float
    length_m: float
    width_m: float
    heat_k: float = 0.0
    light: float = 0.0  # 1 is under a headlamp
    foam: float = 0.0  # share that is churned white
    speed_m_s: float = 0.0  # along its length


def _columns(values: type[tuple]) -> list[tuple[str, str]]:
    return [(name, "f8") for name in values._fields]  # type: ignore[attr-defined]


MARK = np.dtype(_columns(Mark))
INSTANCE = np.dtype(
    [
        ("asset", "i4"),
        ("class_id", "i4"),
        *(("x_m", "f8"), ("y_m", "f8"), ("yaw", "f8"), ("scale", "f8", 3)),
        *_columns(Stance),
        *_columns(Motion),
        *_columns(Heat),
    ]
)
# A straight stretch that a car can drive, from its start.
LANE = np.dtype([(name, "f8") for name in ("x_m", "y_m", "yaw", "length_m", "speed_m_s")])


@dataclass(frozen=True, eq=False)
class Cast:
    """Things, and the surfaces that they wear."""

    assets: tuple[Asset, ...]
    instances: np.ndarray  # INSTANCE
    surfaces: Surfaces
    first_surface: np.ndarray  # of each instance; its mesh's parts follow in order
    grounded: bool  # heights are above the ground, and it repeats with the tile; else absolute

    @cached_property
    def bounds_m(self) -> np.ndarray:
        """(instances, 2, 3): each one's bounding box in its own axes, to scale."""
        bounds = np.array([asset.mesh.bounds for asset in self.assets], float).reshape(-1, 2, 3)
        return bounds[self.instances["asset"]] * self.instances["scale"][:, None]

    def at(self, time_s: float, ground: Ground) -> tuple[np.ndarray, np.ndarray]:
        """Each instance's position and heading at a moment."""
        rows = self.instances
        leg_s = np.where(rows["turn_back_s"] > 0, rows["turn_back_s"], np.inf)
        # Before the start, which a camera's delay can ask for, all things are on their first leg.
        into_s = np.fmod(time_s, 2 * leg_s)
        moved_s, yaw = np.minimum(into_s, 2 * leg_s - into_s), rows["yaw"]
        x_m = rows["x_m"] + rows["speed_m_s"] * moved_s * np.cos(yaw)
        y_m = rows["y_m"] + rows["speed_m_s"] * moved_s * np.sin(yaw)
        z_m = rows["height_m"] + rows["climb_m_s"] * moved_s
        z_m += ground.height_m(x_m, y_m) if self.grounded else 0
        return np.column_stack([x_m, y_m, z_m]), yaw + np.pi * (into_s > leg_s)


@dataclass(frozen=True, eq=False)
class Scene:
    conditions: Conditions
    ground: Ground
    ground_surfaces: Surfaces
    cast: Cast
    marks: np.ndarray  # MARK
    lanes: np.ndarray  # LANE


@dataclass(frozen=True, eq=False)
class Shot:
    """One still or one clip of a scene."""

    viewpoints: tuple[Viewpoint, ...]
    extras: Cast | None  # what is placed for this shot alone: flyers, and the far horizon
