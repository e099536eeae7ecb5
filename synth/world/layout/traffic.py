"""Places vehicles and cycles, with the heat and light that they leave on the ground."""

import math

from synth.world.assets.catalogue import Asset
from synth.world.climate import pick
from synth.world.layout import actors
from synth.world.layout.plot import Plot, Point
from synth.world.layout.site import Site
from synth.world.scene import Heat, Motion, Stance

_TRIES = 6


def _vehicle(site: Site, longest_m: float) -> tuple[Asset, float, float] | None:
    """A shape of the wanted mix that fits, its scale and its length."""
    if (model := site.cast.stand_in("road")) and model[1] <= longest_m:
        return *model, model[1]
    for _ in range(_TRIES):
        shape = site.cast.asset(pick(site.rng, site.config.world.vehicle_mix))
        scale = site.rng.uniform(0.95, 1.05)
        if (length_m := 2 * float(shape.mesh.bounds[1, 0]) * scale) <= longest_m:
            return shape, scale, length_m
    return None


def add_footprint(site: Site, at: Point, yaw: float) -> None:
    """Where a car stood: cool if it shaded the ground, warm if it kept the night sky off."""
    rng, conditions = site.rng, site.conditions
    shaded = site.chance(0.7 if conditions.night else 0.9)
    kelvin = rng.uniform(0.3, 3 if conditions.night else 6) * (1 - 0.8 * conditions.cloud_cover)
    size_m = rng.uniform(3.8, 5), rng.uniform(1.7, 2.4)
    site.mark(at, yaw, size_m, heat_k=-kelvin if shaded else kelvin * 0.6)


def _place(
    site: Site, chosen: tuple[Asset, float, float], at: Point, yaw: float, speed_m_s: float | None
) -> None:
    (shape, scale, length_m), rng, night = chosen, site.rng, site.conditions.night
    running, body = speed_m_s is not None, Plot(at, length_m, 1.8, yaw)
    # An engine fades over an hour or two, and an electric one barely warms.
    warmth = 1.0 if running else rng.uniform(0.15, 1) * site.chance(0.28)
    engine = warmth * (rng.uniform(0.1, 0.3) if site.chance(0.2) else rng.uniform(0.5, 1))
    airflow = rng.uniform(0.5, 0.9) if speed_m_s else rng.uniform(0, 0.7) * running
    heat = Heat(
        engine,
        cabin=max(warmth * rng.random(), rng.random() ** (4 if night else 1.5)),
        lit=running and site.lamps_lit > 0,
        soak_k=site.car_soak_k * rng.uniform(0.3, 1.3) * (1 - airflow),
        airflow=airflow,
    )
    motion = Motion(speed_m_s or 0.0, passing=warmth > 0.7)
    site.cast.place(shape, at, yaw, scale, motion=motion, heat=heat)
    if running:  # the road reflects the hot underside
        glow_k = engine * rng.uniform(1, 7)
        site.mark(at, yaw, (length_m * 0.9, 1.7), heat_k=glow_k, speed_m_s=motion.speed_m_s)
    else:
        site.land.reserve(body.outline())
        sheltered_k = rng.uniform(0, 2.5) * night + 5 * engine * rng.random()
        site.mark(at, yaw, (length_m + 0.3, 2.1), heat_k=sheltered_k)
    if heat.lit:
        ahead = body.at(length_m / 2 + 6, 0)
        site.mark(ahead, yaw, (10, 3.5), light=0.9, speed_m_s=motion.speed_m_s)


def add_vehicle(
    site: Site, at: Point, yaw: float, longest_m: float, speed_m_s: float | None = None
) -> None:
    """Parked, unless it has a speed. The place stays empty if nothing of the mix fits it."""
    if chosen := _vehicle(site, longest_m):
        _place(site, chosen, at, yaw, speed_m_s)


def add_traffic(site: Site, lane: Plot, speed_m_s: float, gap_m: float) -> None:
    """From the lane's end backward, all at one speed. Waiting traffic starts with a queue."""
    site.add_lane(lane, speed_m_s)
    if not site.vehicles:
        return
    rng, u_m = site.rng, lane.length_m / 2 - 5
    queue = 0 if speed_m_s else site.count(rng.random() * 90 / gap_m * site.vehicles)
    while True:
        u_m -= rng.uniform(0.8, 3) if queue > 0 else 3 + rng.expovariate(site.vehicles / gap_m)
        if not (chosen := _vehicle(site, u_m + lane.length_m / 2 - 2)):
            return
        at = lane.at(u_m - chosen[2] / 2, rng.uniform(-0.3, 0.3))
        _place(site, chosen, at, lane.yaw, speed_m_s)
        u_m, queue = u_m - chosen[2], queue - 1


def add_cyclist(site: Site, at: Point, yaw: float, speed_m_s: float) -> None:
    motion, ridden = Motion(speed_m_s, passing=True), site.rng.choice(("bicycle", "scooter"))
    site.cast.place(ridden, at, yaw, motion=motion, heat=Heat(engine=0.15))
    saddle = Plot(at, 0, 0, yaw).at(-0.22, 0)
    site.cast.place(actors.person(site, "ride"), saddle, yaw, motion=motion)
    site.cast.pin_last(2)


def add_cycle_rack(site: Site, strip: Plot) -> None:
    """A row of parked bicycles and scooters."""
    rng = site.rng
    rack = strip.part(rng.uniform(-0.3, 0.3) * strip.length_m, 0, rng.uniform(2, 14), 1.6)
    scooters, slant = rng.random(), rng.uniform(-0.5, 0.5)
    for u_m in rack.steps(rng.uniform(0.6, 1)):
        at = rack.at(u_m, rng.uniform(-0.3, 0.3))
        if site.chance(0.8) and site.land.is_free(at):
            site.cast.place(
                "scooter" if site.chance(scooters) else "bicycle",
                at,
                rack.yaw + math.pi / 2 + slant + rng.gauss(0, 0.15),
                stance=Stance(roll=rng.uniform(-0.2, 0.2)),
                heat=Heat(engine=0.25 * site.chance(0.1)),
            )
    site.land.reserve(rack.outline())
