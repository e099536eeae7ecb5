"""Places birds and drones in a camera's view, at the distance that gives the wanted size."""

import math

import numpy as np

from synth.world.climate import pick
from synth.world.scene import Viewpoint
from synth.world.site import Site

_SPAN_M = {"bird": (0.3, 1.3), "drone": (0.3, 0.9)}
_SPEED_M_S = {"bird": (4, 10), "drone": (0, 5)}


def _add_flock(site: Site, view: Viewpoint, size: int) -> None:
    rng, flyers, (width_px, height_px) = site.rng, site.config.flyers, site.config.size
    kind, model = pick(rng, flyers.mix), site.stand_in("air")
    span_m = rng.uniform(*(model.size_m if model else _SPAN_M[kind]))
    smallest, largest = flyers.bird_span_px if kind == "bird" else flyers.drone_span_px
    span_px = smallest * (largest / smallest) ** rng.triangular(0, 1, 0.45)
    focal_px, axes = view.focal_px(width_px), view.axes
    centre_px = np.array([rng.uniform(-0.47, 0.47) * width_px, rng.uniform(-0.47, 0.2) * height_px])
    course, spread_px = site.heading(), (size > 1) * (10 + 2 * span_px) * math.sqrt(size) / 2
    # Capped, so that a close flyer stays in a clip for a few seconds.
    view_width_m = span_m * width_px / span_px
    speed_m_s = min(rng.uniform(*_SPEED_M_S[kind]), view_width_m / 4)
    for _ in range(size):
        x_px, y_px = centre_px + np.array([rng.gauss(0, spread_px), rng.gauss(0, spread_px / 2)])
        distance_m = span_m * focal_px / span_px * rng.uniform(0.9, 1.1)
        ray = np.array([x_px / focal_px, y_px / focal_px, 1]) @ axes
        x_m, y_m, z_m = view.position_m + ray * distance_m
        site.place(
            site.user_shape(model) if model else kind,
            (x_m, y_m),
            course + rng.gauss(0, 0.15),
            span_m,
            height_m=max(z_m, 2),
            tilt=(rng.gauss(0, 0.15), rng.gauss(0, 0.45 if kind == "bird" else 0.15)),
            speed_m_s=speed_m_s,
            climb_m_s=rng.uniform(0, 0.1) * speed_m_s,
            turn_back_s=0.35 * view_width_m / max(speed_m_s, 0.5),
            cycle_hz=rng.uniform(2.5, 5) / span_m,
            engine=rng.uniform(0.5, 1),
            passing=True,
            flies_in_shot=view.shot,
        )


def add_flyers(site: Site, view: Viewpoint) -> None:
    flyers = site.config.flyers
    for _ in range(round(site.rng.uniform(*flyers.count))):
        swarm = site.chance(flyers.swarm_chance)
        _add_flock(site, view, round(site.rng.uniform(*flyers.swarm_size)) if swarm else 1)
