"""What stands far off in one view. It is placed by the lens, so that even a long one sees it."""

import cmath
import math
from random import Random

from synth.world.layout.casting import Casting
from synth.world.layout.plot import Point
from synth.world.scene import Heat
from synth.world.viewpoint import Viewpoint


def _in_view(view: Viewpoint, distance_m: float, across: float) -> Point:
    """`across` is -1 and 1 at the frame's sides."""
    bearing = math.radians(view.yaw_deg + across * view.fov_deg / 2)
    return complex(*view.position_m[:2]) + cmath.rect(distance_m, bearing)


def _distance_m(view: Viewpoint, height_m: float, share: float, nearest_m: float) -> float:
    """At which that height is this share of the frame's width."""
    return min(max(height_m / (share * math.radians(view.fov_deg)), nearest_m), 9000)


def open_land(cast: Casting, view: Viewpoint, rng: Random) -> None:
    """Nothing but the land itself."""


def skyline(cast: Casting, view: Viewpoint, rng: Random) -> None:
    distance_m = _distance_m(view, 55, 0.08 * 10 ** rng.random(), 250)
    width_m = distance_m * math.radians(view.fov_deg)
    for _ in range(min(round(width_m / 25 * rng.uniform(0.3, 1.2)) + 1, 40)):
        at = _in_view(view, distance_m * rng.uniform(0.85, 1.6), rng.uniform(-1.3, 1.3))
        kind = "high_rise" if rng.random() < 0.7 else "office"
        cast.place(kind, at, heat=Heat(rng.random(), rng.uniform(0.2, 1), lit=1))


def _range(cast: Casting, view: Viewpoint, rng: Random, kind: str, tallest_m: float) -> None:
    height_m = rng.uniform(0.3, 1) * tallest_m
    distance_m = _distance_m(view, height_m, 0.08 * 14 ** rng.random(), 4 * height_m + 200)
    for _ in range(rng.randint(2, 4)):
        tall_m = height_m * rng.uniform(0.5, 1.1)
        wide_m = tall_m * rng.uniform(3.5, 8)
        at = _in_view(view, distance_m * rng.uniform(0.9, 1.5) + wide_m / 4, rng.uniform(-1.5, 1.5))
        cast.place(kind if rng.random() < 0.7 else "hill", at, scale=(wide_m, wide_m, tall_m))


def mountains(cast: Casting, view: Viewpoint, rng: Random) -> None:
    _range(cast, view, rng, "crag", 500)


def hills(cast: Casting, view: Viewpoint, rng: Random) -> None:
    _range(cast, view, rng, "hill", 150)


def power_line(cast: Casting, view: Viewpoint, rng: Random) -> None:
    distance_m = _distance_m(view, 35, 0.15 * 8 ** rng.random(), 70)
    yaw, shape = math.radians(view.yaw_deg + 90) + rng.uniform(-0.7, 0.7), cast.asset("pylon")
    middle = _in_view(view, distance_m, rng.uniform(-1.5, 1.5))
    for span in range(-3, 3):
        cast.place(shape, middle + cmath.rect(200 * span, yaw), yaw)
