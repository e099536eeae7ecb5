"""Places birds and drones in a camera's view, at the distance that gives the wanted size."""

import math
from random import Random

import numpy as np

from synth.config.render import RenderConfig
from synth.config.types import quantile
from synth.config.vocabulary import vocabulary
from synth.world.assets.catalogue import Asset
from synth.world.climate import pick
from synth.world.ground import Ground
from synth.world.layout.casting import Casting
from synth.world.scene import Heat, Motion, Stance
from synth.world.viewpoint import Viewpoint

_SPAN_M = {"bird": (0.3, 1.3), "drone": (0.3, 0.9)}
_SPEED_M_S = {"bird": (4, 10), "drone": (0, 5)}
_CLEARANCE_M = 3.0
_HIGH_CHANCE = {"bird": 0.95, "drone": 0.6}
_SKYLINE_SHARE = 0.15  # of the picture's height, above the horizon


def _shape(cast: Casting, config: RenderConfig, kind: str, rng: Random) -> Asset:
    if kind == "bird":
        return cast.asset(kind, pose=pick(rng, vocabulary().kinds[kind].poses))
    return cast.asset(kind, payload=rng.random() < config.flyers.payload_chance)


def _sight_line(
    config: RenderConfig, view: Viewpoint, ground: Ground, range_m: float, high: bool, rng: Random
) -> np.ndarray:
    """Where in the picture a flock is, from its centre: above the ground, or `high` in the sky."""
    size_px, focal_px = np.array(config.ir_size), view.focal_px(config.ir_size[0])
    for attempt in range(8):
        at_px = size_px * (rng.uniform(-0.47, 0.47), rng.uniform(-0.47, 0.4 - 0.1 * attempt))
        ray = np.append(at_px / focal_px, 1) @ view.axes
        x_m, y_m, z_m = view.position_m + ray * range_m
        is_low = high and view.mount != "drone" and ray[2] * focal_px < _SKYLINE_SHARE * size_px[1]
        if z_m > ground.height_m(x_m, y_m) + _CLEARANCE_M and not is_low:
            break
    return at_px


def _flight(
    config: RenderConfig, kind: str, ray: np.ndarray, range_m: float, width_m: float, rng: Random
) -> tuple[float, Motion]:
    """A course, and a motion that keeps it in a clip for a few seconds."""
    if kind == "drone" and rng.random() < config.flyers.approach_chance:
        leg_s, away = rng.uniform(4, 12), rng.choice((-1, 1))
        x, y, z = away * ray / np.linalg.norm(ray) * min(rng.uniform(4, 15), 0.6 * range_m / leg_s)
        return math.atan2(y, x), Motion(math.hypot(x, y), z, leg_s, passing=True)
    speed_m_s = min(rng.uniform(*_SPEED_M_S[kind]), width_m / 4)
    leg_s = 0.35 * width_m / max(speed_m_s, 0.5)
    climb_m_s = rng.uniform(0, 0.1) * speed_m_s
    return rng.uniform(0, math.tau), Motion(speed_m_s, climb_m_s, leg_s, passing=True)


def _add_flock(
    cast: Casting, config: RenderConfig, view: Viewpoint, ground: Ground, size: int, rng: Random
) -> None:
    flyers, width_px = config.flyers, config.ir_size[0]
    kind, model = pick(rng, flyers.mix), cast.stand_in("air")
    span_m = model[1] if model else rng.uniform(*_SPAN_M[kind])
    spans_px = flyers.bird_span_px if kind == "bird" else flyers.drone_span_px
    span_px, focal_px = quantile(spans_px, rng.random(), log=True), view.focal_px(width_px)
    range_m, axes = span_m * focal_px / span_px, view.axes
    centre_px = _sight_line(config, view, ground, range_m, rng.random() < _HIGH_CHANCE[kind], rng)
    ray = np.append(centre_px / focal_px, 1) @ axes
    course, motion = _flight(config, kind, ray, range_m, span_m * width_px / span_px, rng)
    spread_px = (size > 1) * (10 + 2 * span_px) * math.sqrt(size) / 2
    for _ in range(size):
        at_px = centre_px + (rng.gauss(0, spread_px), rng.gauss(0, spread_px / 2))
        reach_m = range_m * (rng.uniform(0.9, 1.1) if size > 1 else 1)
        x_m, y_m, z_m = view.position_m + np.append(at_px / focal_px, 1) @ axes * reach_m
        height_m = max(z_m, float(ground.height_m(x_m, y_m)) + 1)
        cast.place(
            model[0] if model else _shape(cast, config, kind, rng),
            complex(x_m, y_m),
            course + rng.gauss(0, 0.15) * (size > 1),
            span_m,
            stance=Stance(
                height_m, rng.gauss(0, 0.13), rng.gauss(0, 0.45 if kind == "bird" else 0.13)
            ),
            motion=motion._replace(cycle_hz=rng.uniform(2.5, 5) / span_m),
            heat=Heat(engine=rng.uniform(0.5, 1)),
        )


def add_flyers(
    cast: Casting, config: RenderConfig, view: Viewpoint, ground: Ground, rng: Random
) -> None:
    flyers = config.flyers
    for _ in range(round(rng.uniform(*flyers.count))):
        swarm = rng.random() < flyers.swarm_chance
        size = round(rng.uniform(*flyers.swarm_size)) if swarm else 1
        _add_flock(cast, config, view, ground, size, rng)
