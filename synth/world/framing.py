"""Where the camera goes, and what it looks at."""

import cmath
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from synth.config.render import RenderConfig
from synth.config.types import quantile
from synth.world.climate import pick
from synth.world.ground import Ground
from synth.world.obstacles import Obstacles
from synth.world.scene import Scene
from synth.world.vectors import unit
from synth.world.viewpoint import Viewpoint, focal_px

# Nearer the horizon, a drone's frame fills with objects too small to label.
_LOWEST_TOP_RAY_DEG = 14
_MOUNT_HEIGHTS_M = {"ground": (1, 2.2), "car": (1.2, 2.2), "pole": (3, 9), "building": (7, 40)}
_TRIES = 25
_PROBES = np.array([(x, y) for x in (-0.75, -0.25, 0.25, 0.75) for y in (-0.6, 0, 0.6)])
_MOST_BLOCKED = 0.3  # share of the picture that near things may fill


class Aim(NamedTuple):
    point_m: np.ndarray
    size_m: float = 1.7  # its longest side
    instance: int = -1


def _draw_aim(config: RenderConfig, scene: Scene, obstacles: Obstacles, rng: Generator) -> Aim:
    class_id, balance = scene.cast.instances["class_id"], config.world.balance
    counts = np.bincount(class_id[class_id >= 0], minlength=len(config.classes))
    weights = np.sqrt(counts)
    if balance:
        weights = np.array([balance.get(name, 0) for name in config.classes]) * (counts > 0)
    if not weights.any() or rng.random() >= config.camera.aim_at_target:
        x_m, y_m = rng.uniform(0, scene.ground.size_m, 2)
        return Aim(np.array([x_m, y_m, scene.ground.height_m(x_m, y_m)]))
    rows = np.flatnonzero(class_id == pick(rng, dict(enumerate(weights))))
    row = int(rows[rng.integers(len(rows))])
    low, high = scene.cast.bounds_m[row]
    return Aim(obstacles.positions_m[row] + (0, 0, high[2] / 2), float((high - low).max()), row)


def _half_frame(config: RenderConfig, fov_deg: float) -> np.ndarray:
    """Tangents of the half angles across and down."""
    return np.array(config.ir_size) / 2 / focal_px(fov_deg, config.ir_size[0])


def _wanted_range_m(config: RenderConfig, aim: Aim, fov_deg: float, rng: Generator) -> float | None:
    if config.camera.object_px is None:
        return None
    size_px = quantile(config.camera.object_px, rng.random(), log=True)
    return aim.size_m * focal_px(fov_deg, config.ir_size[0]) / size_px


def from_the_air(
    config: RenderConfig, ground: Ground, aim: Aim, yaw_deg: float, rng: Generator
) -> Viewpoint:
    """A drone's view, with the aim somewhere in it."""
    camera, fov_deg = config.camera, quantile(config.fov_deg, rng.random(), log=True)
    half = _half_frame(config, fov_deg)
    pitches_deg = camera.pitch_deg
    flattest_deg = math.degrees(math.atan(half[1])) + _LOWEST_TOP_RAY_DEG
    if pitches_deg[-1] > flattest_deg:
        pitches_deg = tuple(max(pitch_deg, flattest_deg) for pitch_deg in pitches_deg)
    pitch_deg, roll_deg = quantile(pitches_deg, rng.random()), rng.uniform(*camera.roll_deg)
    altitude_m = quantile(camera.altitude_m, rng.random(), log=True)
    view = Viewpoint((0, 0, 0), yaw_deg, pitch_deg, roll_deg, fov_deg, altitude_m)
    # Back away from the aim along the ray of a random pixel.
    ray = np.append(rng.uniform(-0.6, 0.6, 2) * half, 1) @ view.axes
    looks_down = ray[2] < -0.05
    if looks_down and (range_m := _wanted_range_m(config, aim, fov_deg, rng)):
        altitude_m = max(-ray[2] * range_m, 0.5)
    depth_m = altitude_m / -ray[2] if looks_down else 0.0
    x_m, y_m = aim.point_m[:2] - ray[:2] * depth_m
    base_m = float(ground.height_m(*aim.point_m[:2]))
    z_m = max(base_m + altitude_m, float(ground.height_m(x_m, y_m)) + min(altitude_m, 10))
    position_m = float(x_m), float(y_m), z_m
    return replace(view, position_m=position_m, altitude_m=z_m - base_m, focus_m=depth_m or 100.0)


def _from_a_tripod(
    config: RenderConfig, ground: Ground, at_m: np.ndarray, yaw_deg: float, rng: Generator
) -> Viewpoint:
    """Watching the sky. Where the pitches allow, the horizon is mostly in or near the frame."""
    camera, fov_deg = config.camera, quantile(config.fov_deg, rng.random(), log=True)
    half_deg = math.degrees(math.atan(_half_frame(config, fov_deg)[1]))
    low_deg = max(camera.pitch_deg[0], -1.3 * half_deg)
    high_deg = min(camera.pitch_deg[-1], 0.5 * half_deg)
    pitch_deg = quantile(camera.pitch_deg, rng.random())
    if low_deg < high_deg and rng.random() < 0.8:
        pitch_deg = rng.triangular(low_deg, low_deg + 0.4 * (high_deg - low_deg), high_deg)
    altitude_m = quantile(camera.altitude_m, rng.random(), log=True)
    roll_deg = rng.uniform(*camera.roll_deg)
    position_m = float(at_m[0]), float(at_m[1]), float(ground.height_m(*at_m[:2])) + altitude_m
    return Viewpoint(
        position_m,
        yaw_deg,
        pitch_deg,
        roll_deg,
        fov_deg,
        altitude_m,
        focus_m=100 * max(15 / fov_deg, 1),
        mount="ground",
    )


def _in_a_lane(
    scene: Scene, aim: Aim, range_m: float, half: float, slack: float, rng: Generator
) -> tuple[complex, float, float] | None:
    """A place on the road with the aim ahead, within a factor of this range; its yaw and speed."""
    lanes, size_m = scene.lanes, scene.ground.size_m
    axis = np.exp(1j * lanes["yaw"])[:, None]
    along_m = rng.random((len(lanes), 12)) * lanes["length_m"][:, None]
    offset = (
        complex(*aim.point_m[:2]) - (lanes["x_m"] + 1j * lanes["y_m"])[:, None] - axis * along_m
    )
    offset -= size_m * np.round(offset / size_m)
    ahead = offset / axis
    misfit = np.abs(np.log(np.abs(ahead) / range_m))
    misfit[abs(ahead.imag) > 0.9 * half * ahead.real] = np.inf
    if misfit.min(initial=np.inf) > math.log(slack):
        return None
    lane, step = np.unravel_index(misfit.argmin(), misfit.shape)
    return (
        complex(*aim.point_m[:2]) - offset[lane, step],
        lanes["yaw"][lane],
        lanes["speed_m_s"][lane],
    )


def _from_a_mount(
    config: RenderConfig, scene: Scene, aim: Aim, mount: str, slack: float, rng: Generator
) -> Viewpoint:
    """The mount sets the height, and the aim's size the range; the pitch follows from both."""
    camera, fov_deg = config.camera, quantile(config.fov_deg, rng.random(), log=True)
    half, limits_deg = _half_frame(config, fov_deg), (camera.pitch_deg[0], camera.pitch_deg[-1])
    heights_m = np.clip(_MOUNT_HEIGHTS_M[mount], camera.altitude_m[0], camera.altitude_m[-1])
    altitude_m = quantile(tuple(heights_m), rng.random(), log=True)
    drop_m = altitude_m + float(scene.ground.height_m(*aim.point_m[:2])) - aim.point_m[2]
    range_m = _wanted_range_m(config, aim, fov_deg, rng) or altitude_m + rng.uniform(4, 40)
    across, down = np.arctan(rng.uniform(-0.6, 0.6, 2) * half)
    run_m = math.sqrt(max(range_m**2 - drop_m**2, 4))
    wanted_deg = math.degrees(math.atan2(drop_m, run_m) + down * (0.3 if mount == "car" else 1))
    pitch_deg = float(np.clip(wanted_deg, *limits_deg))
    if pitch_deg > max(wanted_deg, 5):
        run_m = max(drop_m, 0.5) / math.tan(math.radians(pitch_deg))
    bearing, speed_m_s = rng.uniform(0, math.tau), 0.0
    at, yaw = complex(*aim.point_m[:2]) - cmath.rect(run_m, bearing), bearing + across
    if mount == "car" and (lane := _in_a_lane(scene, aim, run_m, half[0], slack, rng)):
        at, yaw, speed_m_s = lane
    elif mount == "car":
        mount = "ground"
    position_m = at.real, at.imag, float(scene.ground.height_m(at.real, at.imag)) + altitude_m
    return Viewpoint(
        position_m,
        math.degrees(yaw) % 360,
        pitch_deg,
        rng.uniform(*camera.roll_deg),
        fov_deg,
        altitude_m,
        focus_m=math.dist(position_m, aim.point_m),
        velocity_m_s=(speed_m_s * math.cos(yaw), speed_m_s * math.sin(yaw), 0.0),
        mount=mount,
    )


def _blocked(config: RenderConfig, obstacles: Obstacles, view: Viewpoint, aim: Aim) -> float:
    """The share of the picture that near things fill, plus a half if they hide the aim."""
    eye_m, probes = np.array(view.position_m), _PROBES * _half_frame(config, view.fov_deg)
    rays = unit(np.column_stack([probes, np.ones(len(probes))]) @ view.axes)
    near_m = 0.45 * view.focus_m
    share = float((obstacles.free_path_m(eye_m, rays, near_m, aim.instance) < near_m).mean())
    if aim.instance < 0:
        return share
    if obstacles.hill_in_the_way(eye_m, aim.point_m):
        return share + 0.5
    if view.mount == "drone":  # what a canopy half hides is worth seeing
        return share
    range_m = math.dist(view.position_m, aim.point_m)
    free_m = obstacles.free_path_m(eye_m, unit(aim.point_m - eye_m)[None], range_m, aim.instance)
    return share + 0.5 * (free_m[0] < range_m - 3)


def draw_viewpoint(
    config: RenderConfig, scene: Scene, obstacles: Obstacles, rng: Generator
) -> Viewpoint:
    """A view that is mostly blocked is drawn again."""
    mount, tried = pick(rng, config.camera.mount), []
    for attempt in range(_TRIES):
        if attempt % 5 == 0 or mount in ("ground", "car"):
            aim = _draw_aim(config, scene, obstacles, rng)
        if mount == "drone":
            view = from_the_air(config, scene.ground, aim, rng.uniform(0, 360), rng)
        elif mount == "ground" and aim.instance < 0:
            view = _from_a_tripod(config, scene.ground, aim.point_m, rng.uniform(0, 360), rng)
        else:
            view = _from_a_mount(config, scene, aim, mount, 1.6 * 1.2 ** max(attempt - 10, 0), rng)
        off_road = view.mount != mount and len(scene.lanes) > 0
        tried.append((_blocked(config, obstacles, view, aim) + 2 * off_road, view))
        if tried[-1][0] < _MOST_BLOCKED:
            break
    return min(tried, key=lambda attempt: attempt[0])[1]
