"""How the camera moves through a clip."""

import cmath
import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from synth.config.render import RenderConfig
from synth.world.ground import Ground
from synth.world.obstacles import Obstacles
from synth.world.viewpoint import Viewpoint

_COURSES = 6
_STEP_M = 1.5  # between the places where a path is checked
_CLIMB = 0.5  # metres up for each metre along, when it must clear something


def with_velocity(config: RenderConfig, view: Viewpoint, rng: Generator) -> Viewpoint:
    """A drone flies level. A car already has its lane's speed, and the other mounts stand."""
    if view.mount != "drone":
        return view
    velocity = cmath.rect(rng.uniform(*config.clip.camera_speed_m_s), rng.uniform(0, math.tau))
    return replace(view, velocity_m_s=(velocity.real, velocity.imag, 0.0))


def _heights_m(start: Viewpoint, obstacles: Obstacles, times_s: np.ndarray) -> np.ndarray:
    """Level, but for climbing in good time over hills, trees and buildings."""
    length_m = math.hypot(*start.velocity_m_s) * times_s[-1]
    checked_s = np.linspace(0, times_s[-1], min(int(length_m / _STEP_M) + 2, len(times_s)))
    path_m = (start.position_m + np.outer(checked_s, start.velocity_m_s))[:, :2]
    if start.mount != "drone":
        return np.interp(times_s, checked_s, obstacles.top_m(path_m, -np.inf)) + start.altitude_m
    needed_m = obstacles.top_m(path_m, _STEP_M) + min(start.altitude_m, 10)
    slope_m = np.linspace(0, _CLIMB * length_m, len(checked_s))
    after_m = np.maximum.accumulate(needed_m + slope_m) - slope_m
    before_m = np.maximum.accumulate((needed_m - slope_m)[::-1])[::-1] + slope_m
    return np.interp(times_s, checked_s, np.maximum(after_m, before_m).clip(start.position_m[2]))


def _altitudes_m(
    start: Viewpoint, positions_m: np.ndarray, yaws_deg: np.ndarray, ground: Ground
) -> np.ndarray:
    """A drone's is over the ground that it looks at or, facing a hill, over that beneath it."""
    if start.mount != "drone":
        return np.full(len(yaws_deg), start.altitude_m)
    run_m = start.focus_m * math.cos(math.radians(start.pitch_deg))
    (x_m, y_m, z_m), ahead = positions_m.T, run_m * np.exp(1j * np.radians(yaws_deg))
    altitudes_m = z_m - ground.height_m(x_m + ahead.real, y_m + ahead.imag)
    return np.where(altitudes_m > 0.5, altitudes_m, z_m - ground.height_m(x_m, y_m))


def fly(
    config: RenderConfig, start: Viewpoint, obstacles: Obstacles, rng: Generator
) -> tuple[Viewpoint, ...]:
    """One viewpoint for each frame, on the flattest of a few courses, with a turn and a sway."""
    clip, courses = config.clip, []
    times_s = np.arange(clip.frames) / clip.fps
    for _ in range(_COURSES if start.mount == "drone" else 1):
        moving = with_velocity(config, start, rng)
        courses.append((_heights_m(moving, obstacles, times_s), moving))
        if courses[-1][0].max() <= start.position_m[2]:
            break
    heights_m, start = min(courses, key=lambda course: course[0].max())
    steered = start.mount in ("drone", "ground")
    turn_deg_s, sway_hz = rng.uniform(*clip.camera_turn_deg_s) * steered, rng.uniform(0.1, 0.5)
    turn_deg_s *= min(start.fov_deg / 20, 1)  # a long lens pans slowly
    positions_m = start.position_m + np.outer(times_s, start.velocity_m_s)
    positions_m[:, 2] = heights_m
    yaws_deg = start.yaw_deg + turn_deg_s * times_s
    altitudes_m = _altitudes_m(start, positions_m, yaws_deg, obstacles.ground)
    return tuple(
        replace(
            start,
            position_m=(x_m, y_m, z_m),
            yaw_deg=yaw_deg,
            altitude_m=altitude_m,
            roll_deg=start.roll_deg + 0.3 * steered * math.sin(math.tau * sway_hz * time_s),
            time_s=time_s,
        )
        for time_s, x_m, y_m, z_m, yaw_deg, altitude_m in np.column_stack(
            [times_s, positions_m, yaws_deg, altitudes_m]
        ).tolist()
    )
