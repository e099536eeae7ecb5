"""Where the camera goes."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from synth.config.render import RenderConfig
from synth.world.scene import Terrain, Viewpoint

_LOWEST_TOP_RAY_DEG = 14  # nearer the horizon, a frame fills with objects too small to label


def _scale(rng: Generator, span: tuple[float, float]) -> float:
    """Each doubling within the range is equally likely."""
    return span[0] * (span[1] / span[0]) ** rng.random()


def _aim_point(config: RenderConfig, instances: np.ndarray, rng: Generator) -> np.ndarray:
    class_id = instances["class_id"]
    present, counts = np.unique(class_id[class_id >= 0], return_counts=True)
    if not len(present) or rng.random() >= config.camera.aim_at_target:
        return rng.uniform(0, config.world.size_m, 2)
    wanted = rng.choice(present, p=np.sqrt(counts) / np.sqrt(counts).sum())
    return rng.choice(instances["position_m"][class_id == wanted])[:2]


def draw_viewpoint(
    config: RenderConfig, terrain: Terrain, aim_m: np.ndarray, yaw_deg: float, rng: Generator
) -> Viewpoint:
    camera, (width_px, height_px) = config.camera, config.size
    fov_deg = _scale(rng, config.fov_deg)
    half_width = math.tan(math.radians(fov_deg) / 2)
    half_height_deg = math.degrees(math.atan(half_width * height_px / width_px))
    lowest_deg, highest_deg = camera.pitch_deg
    if highest_deg > half_height_deg + _LOWEST_TOP_RAY_DEG:
        lowest_deg = max(lowest_deg, half_height_deg + _LOWEST_TOP_RAY_DEG)
    pitch_deg, altitude_m = rng.uniform(lowest_deg, highest_deg), _scale(rng, camera.altitude_m)
    view = Viewpoint(
        (0, 0, 0), yaw_deg, pitch_deg, rng.uniform(*camera.roll_deg), fov_deg, altitude_m
    )
    # Back away from the aim point along the ray of a random pixel.
    x, y = rng.uniform(-0.6, 0.6, 2) * half_width * np.array([1, height_px / width_px])
    ray = np.array([x, y, 1]) @ view.axes
    x_m, y_m = aim_m + ray[:2] * altitude_m / ray[2] if ray[2] < -0.05 else aim_m
    under_m = float(terrain.height_m(x_m, y_m))
    z_m = max(float(terrain.height_m(*aim_m)) + altitude_m, under_m + min(altitude_m, 10))
    return replace(view, position_m=(float(x_m), float(y_m), z_m))


def _obstruction(view: Viewpoint, size_m: float, obstacles: np.ndarray) -> float:
    """How large the nearest obstacle looms; 1 or more is inside it."""
    offset_m = (obstacles[:, :2] - view.position_m[:2] + size_m / 2) % size_m - size_m / 2
    beside_m = np.maximum(np.hypot(*offset_m.T), 0.1)
    below = obstacles[:, 3] < view.position_m[2] - 3
    return float(np.max(obstacles[:, 2] / beside_m * ~below, initial=0))


def draw_viewpoints(
    config: RenderConfig, terrain: Terrain, instances: np.ndarray, tops: np.ndarray, rng: Generator
) -> tuple[Viewpoint, ...]:
    """One for each frame of a scene. `tops` holds each instance's radius and height."""
    x_m, y_m, _ = instances["position_m"].T
    obstacles = np.column_stack([x_m, y_m, tops[:, 0], tops[:, 1] + terrain.height_m(x_m, y_m)])
    stills = 1 if config.clip.frames else config.frames_per_scene
    views: list[Viewpoint] = []
    for yaw_deg in (
        rng.uniform(0, 360) + (np.arange(stills) + rng.random(stills) / 3) * 360 / stills
    ) % 360:
        tried = []
        for _ in range(12):
            view = draw_viewpoint(
                config, terrain, _aim_point(config, instances, rng), float(yaw_deg), rng
            )
            tried.append((_obstruction(view, terrain.size_m, obstacles), view))
            if tried[-1][0] < 0.15:
                break
        views.append(replace(min(tried, key=lambda attempt: attempt[0])[1], shot=len(views)))
    return _fly(config, views[0], rng) if config.clip.frames else tuple(views)


def _fly(config: RenderConfig, start: Viewpoint, rng: Generator) -> tuple[Viewpoint, ...]:
    """Level flight with a steady turn and a little sway."""
    clip, course = config.clip, rng.uniform(0, math.tau)
    velocity = rng.uniform(*clip.camera_speed_m_s) * np.array(
        [math.cos(course), math.sin(course), 0]
    )
    turn_deg_s, sway_hz = rng.uniform(*clip.camera_turn_deg_s), rng.uniform(0.1, 0.5)
    return tuple(
        replace(
            start,
            position_m=tuple((start.position_m + velocity * time_s).tolist()),
            yaw_deg=start.yaw_deg + turn_deg_s * time_s,
            roll_deg=start.roll_deg + 0.3 * math.sin(math.tau * sway_hz * time_s),
            time_s=time_s,
        )
        for time_s in (frame / clip.fps for frame in range(clip.frames))
    )
