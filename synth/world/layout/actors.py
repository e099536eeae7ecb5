"""Places people, animals and boats."""

import cmath
import math

from synth.config.vocabulary import Kind, vocabulary
from synth.core.boxes import NO_CLASS
from synth.physics.radiance import ZERO_C_K
from synth.world.assets.catalogue import Asset
from synth.world.climate import pick
from synth.world.layout.land import FREE, WATER
from synth.world.layout.plot import Plot, Point
from synth.world.layout.site import Site
from synth.world.scene import Heat, Motion, Stance

_SPEED_M_S = {"walk": 1.3, "run": 3.0}
_COMPANY = (1, 1, 1, 1, 1, 1, 2, 2, 2, 3)
_KELVIN_WAKE = math.radians(19.5)


def person(site: Site, pose: str) -> Asset:
    """Dressed for the weather."""
    air_c = site.conditions.mean_air_k - ZERO_C_K - 10 * (pose not in ("play", "run"))
    return site.cast.asset(
        "person", pose=pose, coat=pose != "swim" and site.chance(0.8 - air_c / 12)
    )


def _gait(pose: str, roam_m: float, pace: float = 1.0) -> Motion:
    speed_m_s = _SPEED_M_S.get(pose, 0.0) * pace
    return Motion(speed_m_s, 0, speed_m_s and roam_m / speed_m_s, speed_m_s**0.5 * 0.8, True)


def add_person(site: Site, at: Point, pose: str, yaw: float, roam_m: float = 4.0) -> None:
    height = site.rng.uniform(0.6, 0.85) if site.chance(0.06) else site.rng.uniform(0.92, 1.1)
    girth = height**0.6 * site.rng.uniform(0.95, 1.2)  # children are stockier
    scale = height if pose in ("lie", "curl") else (girth, girth, height)
    site.cast.place(person(site, pose), at, yaw, scale, motion=_gait(pose, roam_m))


def add_company(site: Site, at: Point, pose: str, course: float | None) -> None:
    """One person or a few. With a `course`, those who walk keep to it."""
    rng, use = site.rng, WATER if pose == "swim" else FREE
    company = Plot(at, 0, 0, site.heading() if course is None else course)
    size = 5 if course is None and site.chance(0.09) else rng.choice(_COMPANY)
    gap_m = rng.uniform(0.6, 1.4) if pose in ("walk", "stand", "sit") else rng.uniform(1, 3)
    for member in range(1 if pose in ("lie", "curl", "wave") and site.chance(0.7) else size):
        row, place = divmod(member, 3)
        spot = company.at(rng.uniform(-0.35, 0.35) - row * 2 * gap_m, (place - 0.5) * gap_m)
        if site.land.is_free(spot, use):
            facing = company.yaw if pose in _SPEED_M_S else site.heading()
            add_person(site, spot, pose, facing, 4 if course is None else rng.uniform(8, 15))
    site.land.claim(at, use=use)


def add_crowd(site: Site, plot: Plot, per_m2: float) -> None:
    """People who wait or pass, close enough to hide each other."""
    poses = site.config.world.poses or {"stand": site.rng.random(), "walk": 0.7}
    for _ in range(site.count(per_m2 * plot.length_m * plot.width_m * site.people)):
        if (pose := pick(site.rng, poses)) != "swim" and site.land.claim(
            at := plot.anywhere(site.rng)
        ):
            yaw = plot.yaw + site.rng.choice((0, math.pi)) + site.rng.gauss(0, 0.5)
            add_person(site, at, pose, yaw)


def add_herd(site: Site, kind: Kind, at: Point) -> None:
    rng, classes = site.rng, site.config.classes
    some_are_labelled = any(name in classes for name in vocabulary().with_role("animal"))
    if some_are_labelled and site.cast.class_of(kind.name, kind.label) == NO_CLASS:
        return  # it would teach that a species much like the wanted ones is background
    size = (
        round(rng.triangular(*kind.group, kind.group[0])) if site.chance(kind.group_chance) else 1
    )
    poses = site.config.world.animal_poses or kind.poses
    usual, adult = pick(rng, poses), rng.uniform(sum(kind.scale) / 2, kind.scale[1])
    # A herd on the move is strung out along its course.
    stretch, herd = 2 if usual == "walk" else rng.uniform(1, 1.5), Plot(at, 0, 0, site.heading())
    reach_m = kind.gap_m * math.sqrt(size - 1) * rng.uniform(0.3, 1)
    for _ in range(size):
        spot = herd.at(rng.gauss(0, reach_m * stretch), rng.gauss(0, reach_m / stretch))
        if site.land.claim(spot, kind.gap_m / 5 * (kind.gap_m > 2)):
            pose = usual if site.chance(0.65) else pick(rng, poses)
            site.cast.place(
                site.cast.asset(kind.name, pose=pose),
                spot,
                herd.yaw + rng.gauss(0, 0.2 if usual == "walk" else 1.2),
                adult * rng.uniform(0.9, 1) if site.chance(0.8) else rng.uniform(*kind.scale),
                motion=_gait(pose, 15, 0.7),
            )


def add_boat(site: Site, shape: Asset, at: Point, yaw: float, speed_m_s: float) -> None:
    rng, (_, (half_m, half_beam_m, _)) = site.rng, shape.mesh.bounds.tolist()
    motion, hull = Motion(speed_m_s, passing=True), Plot(at, 0, 0, yaw)
    engine = rng.uniform(0.5, 1) if speed_m_s else rng.random() ** 4
    stance = Stance(0, -0.008 * speed_m_s, rng.gauss(0, 0.03))
    site.cast.place(shape, at, yaw, stance=stance, motion=motion, heat=Heat(engine, engine))
    crew = rng.randint(1, 3) if site.people and site.chance(0.7 if speed_m_s else 0.15) else 0
    for _ in range(crew):
        spot = hull.at(rng.uniform(-0.8, -0.55) * half_m, rng.uniform(-0.4, 0.4) * half_beam_m)
        sailor = person(site, rng.choice(("sit", "stand")))
        site.cast.place(sailor, spot, yaw, stance=Stance(0.19 + 0.11 * half_m), motion=motion)
    if crew:
        site.cast.pin_last(1 + crew)
    if speed_m_s:
        _add_wake(site, hull, half_m, half_beam_m, speed_m_s)


def _add_wake(site: Site, hull: Plot, half_m: float, half_beam_m: float, speed_m_s: float) -> None:
    """A churned trail, which shows the water from under the cool skin, between two waves."""
    step_m, heat_k = 0.8 * speed_m_s, site.rng.uniform(-0.5, 1.5)
    for step in range(8):
        fresh = (1 - step / 8) ** 2 * min(speed_m_s / 5, 1)
        values = {"heat_k": heat_k * fresh, "speed_m_s": speed_m_s}
        trail = hull.at(-half_m - (step + 0.4) * step_m, 0)
        site.mark(trail, hull.yaw, (step_m, half_beam_m * (2 + step / 4)), foam=fresh, **values)
        for side in (-_KELVIN_WAKE, _KELVIN_WAKE):
            wave = hull.at(half_m * 0.7, 0) - cmath.rect((step + 0.5) * step_m, hull.yaw + side)
            site.mark(wave, hull.yaw, (step_m * 0.8, 0.6), foam=fresh / 2, **values)
