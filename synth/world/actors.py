"""Places people, vehicles and cycles, with the heat and light that they leave on the ground."""

import math

from synth.physics.radiance import ZERO_C_K
from synth.world.climate import pick
from synth.world.plot import Plot
from synth.world.site import Point, Shape, Site

STROLLING = {"walk": 6, "stand": 3, "run": 0.3, "crouch": 0.2}
PLAYING: dict[str, float] = {"play": 3, "run": 1.5, "stand": 3, "walk": 3}
RESTING = {"walk": 3, "stand": 3, "sit": 1.5, "crouch": 0.7, "lie": 0.5}
_SPEED_M_S = {"walk": 1.3, "run": 3.0}


def _person_kind(site: Site, pose: str) -> str:
    air_c = site.conditions.mean_air_k - ZERO_C_K - 10 * (pose not in ("play", "run"))
    return f"{pose}_{'coat' if site.chance(0.8 - air_c / 12) else 'shirt'}"


def add_person(site: Site, at: Point, pose: str, yaw: float, roam_m: float = 4.0) -> None:
    rng, speed_m_s = site.rng, _SPEED_M_S.get(pose, 0.0)
    height = rng.uniform(0.65, 0.85) if site.chance(0.04) else rng.uniform(0.92, 1.1)
    site.place(
        _person_kind(site, pose),
        at,
        yaw,
        height,
        speed_m_s=speed_m_s,
        turn_back_s=speed_m_s and roam_m / speed_m_s,
        cycle_hz=math.sqrt(speed_m_s) * 0.8,
        passing=True,
    )


def add_people(
    site: Site, plot: Plot, groups: float, poses: dict[str, float], along: bool = False
) -> None:
    """People alone and in company; `along` keeps them walking the length of the plot."""
    rng = site.rng
    for _ in range(site.count(groups * site.people)):
        pose, at = pick(rng, poses), plot.anywhere(rng)
        yaw = plot.yaw + rng.choice((0, math.pi)) if along else site.heading()
        company = Plot(at, 0, 0, yaw)
        size = rng.choice((1, 1, 1, 1, 1, 1, 2, 2, 2, 3, 2 if along else 5))
        gap_m = rng.uniform(0.6, 1.4) if pose in ("walk", "stand", "sit") else rng.uniform(1, 3)
        for member in range(size):
            row, place = divmod(member, 3)
            spot = company.at(rng.uniform(-0.35, 0.35) - row * 2 * gap_m, (place - 0.5) * gap_m)
            if site.is_free(spot):
                facing = yaw if pose in _SPEED_M_S else site.heading()
                add_person(site, spot, pose, facing, rng.uniform(8, 15) if along else 4)
        site.claim(at)


def _vehicle(site: Site, longest_m: float) -> tuple[Shape, float, float]:
    """A shape, its scale and its length."""
    if (model := site.stand_in("road")) and model.size_m[0] <= longest_m:
        size_m = site.rng.uniform(*model.size_m)
        return site.user_shape(model), size_m, size_m
    for kind in (pick(site.rng, site.config.world.vehicle_mix), "car"):
        shape = site.shape(kind)
        length_m = 2 * float(site.meshes[shape.mesh].bounds[1, 0])
        if length_m <= longest_m:
            break
    return shape, site.rng.uniform(0.95, 1.05), length_m


def add_footprint(site: Site, at: Point, yaw: float) -> None:
    """Where a car stood: cool if it shaded the ground, warm if it kept the night sky off."""
    rng, conditions = site.rng, site.conditions
    shaded = site.chance(0.7 if conditions.night else 0.9)
    kelvin = rng.uniform(0.3, 3 if conditions.night else 6) * (1 - 0.8 * conditions.cloud_cover)
    size_m = rng.uniform(3.8, 5), rng.uniform(1.7, 2.4)
    site.heat_marks.append((*at, yaw, *size_m, -kelvin if shaded else kelvin * 0.6))


def add_vehicle(
    site: Site, at: Point, yaw: float, longest_m: float = 20.0, speed_m_s: float | None = None
) -> float:
    """Parked, unless it has a speed. Returns its length."""
    rng, running = site.rng, speed_m_s is not None
    shape, scale, length_m = _vehicle(site, longest_m)
    # An engine fades over an hour or two, and an electric one barely warms.
    recent = running or site.chance(0.28)
    warmth = (1.0 if running else rng.uniform(0.15, 1)) * recent
    engine = warmth * (rng.uniform(0.1, 0.3) if site.chance(0.2) else rng.uniform(0.5, 1))
    lit = running and site.conditions.night
    site.place(
        shape,
        at,
        yaw,
        scale,
        speed_m_s=speed_m_s or 0.0,
        engine=engine,
        heated=max(warmth * rng.random(), rng.random() ** (4 if site.conditions.night else 1.5)),
        lit=lit,
        soak_k=site.car_soak_k * rng.uniform(0.3, 1.3),
        passing=running or warmth > 0.7,
    )
    body = Plot(at, length_m, 1.8, yaw)
    if not running:
        site.reserve(body.outline())
        sheltered_k = rng.uniform(0, 2.5) * site.conditions.night + 5 * engine * rng.random()
        site.heat_marks.append((*at, yaw, length_m + 0.3, 2.1, sheltered_k))
    if lit:
        site.lamp_pools.append((*body.at(length_m / 2 + 6, 0), yaw, 10, 3.5, 0.9))
    return length_m


def add_traffic(site: Site, lane: Plot, speed_m_s: float, gap_m: float = 45.0) -> None:
    """Vehicles along a lane, all at one speed so that none runs into another."""
    if not site.vehicles:
        return
    u_m = -lane.length_m / 2
    while (u_m := u_m + 7 + site.rng.expovariate(site.vehicles / gap_m)) < lane.length_m / 2 - 6:
        at = lane.at(u_m, site.rng.uniform(-0.3, 0.3))
        u_m += add_vehicle(site, at, lane.yaw, speed_m_s=speed_m_s)


def add_cyclist(site: Site, at: Point, yaw: float, speed_m_s: float) -> None:
    ridden = site.rng.choice(("bicycle", "scooter"))
    for kind in (ridden, _person_kind(site, "ride")):
        spot = at if kind == ridden else Plot(at, 0, 0, yaw).at(-0.22, 0)
        site.place(kind, spot, yaw, speed_m_s=speed_m_s, engine=0.15, passing=True)


def add_cycle_rack(site: Site, strip: Plot) -> None:
    """A row of parked bicycles and scooters."""
    rng = site.rng
    rack = strip.part(rng.uniform(-0.3, 0.3) * strip.length_m, 0, rng.uniform(2, 14), 1.6)
    scooters, slant = rng.random(), rng.uniform(-0.5, 0.5)
    for u_m in rack.steps(rng.uniform(0.6, 1)):
        at = rack.at(u_m, rng.uniform(-0.3, 0.3))
        if site.chance(0.8) and site.is_free(at):
            yaw = rack.yaw + math.pi / 2 + slant + rng.gauss(0, 0.15)
            kind = "scooter" if site.chance(scooters) else "bicycle"
            engine = 0.25 * site.chance(0.1)
            site.place(kind, at, yaw, tilt=(0, rng.uniform(-0.2, 0.2)), engine=engine)
    site.reserve(rack.outline())
