"""What fills a town block."""

import math

from synth.world.layout import actors, dressing, traffic
from synth.world.layout.plot import Plot
from synth.world.layout.populate import populate
from synth.world.layout.site import Site

_BAY_M = 5.2
_OVERHANG_M = 0.7  # a parked vehicle may be this much longer than its bay


def green_rim(site: Site, plot: Plot) -> Plot:
    """Plant a lot's border, and return what is left inside."""
    rim_m = site.rng.uniform(1.5, 4)
    site.land.paint(dressing.lawn(site), plot.outline())
    for strip in plot.edges(rim_m):
        if site.chance(0.5):
            dressing.add_avenue(site, strip)
        elif site.chance(0.6):
            dressing.add_border(site, strip, "hedge", site.rng.uniform(0.8, 1.5))
        populate(site, strip, "bed", times=0.2)
    return plot.inset(rim_m)


def _parking_row(site: Site, row: Plot, fullness: float) -> None:
    rng, bay_m, taken = site.rng, site.rng.uniform(2.3, 2.9), False
    lines = site.land.surface("marking") if site.chance(0.5) else None
    slant = rng.choice((0, 0, 0, 0.5))
    for u_m in row.steps(bay_m / math.cos(slant)):
        bay = Plot(row.at(u_m, 0), _BAY_M, bay_m, row.yaw + math.pi / 2 + slant)
        if lines is not None:
            site.land.stroke(lines, bay.outline(), 0.11, closed=True)
        at = bay.at(rng.uniform(-0.4, 0.4), rng.uniform(-0.2, 0.2))
        # Drivers park beside each other, so bays fill in runs.
        taken = taken if site.chance(0.65) else site.chance(fullness * site.vehicles)
        if taken:
            yaw = bay.yaw + rng.choice((0, math.pi)) + rng.gauss(0, 0.04)
            traffic.add_vehicle(site, at, yaw, _BAY_M + _OVERHANG_M)
        elif site.chance(0.4 * site.clutter):
            traffic.add_footprint(site, at, bay.yaw)


def car_park(site: Site, plot: Plot) -> None:
    rng, land, lot = site.rng, site.land, green_rim(site, plot)
    lot = lot.turned() if site.chance(0.3) else lot
    dressing.pave(site, lot, "asphalt", "asphalt", "concrete", "paving")
    fullness, v_m, number = 0.1 + 0.9 * rng.random() ** 2, _BAY_M / 2 - lot.width_m / 2, 0
    while v_m < (lot.width_m - _BAY_M) / 2:
        row = lot.part(0, v_m, lot.length_m - 4, _BAY_M)
        if site.chance(0.2):
            land.paint(land.surface(rng.choice(("paving", "gravel", "dry_grass"))), row.outline())
        _parking_row(site, row, fullness * rng.uniform(0.6, 1.3))
        at = row.at(rng.uniform(-0.4, 0.4) * row.length_m, 2.9)
        dressing.add_lamp(site, at, "street_lamp", row.yaw)
        v_m, number = v_m + _BAY_M + (0.4 if number % 2 else rng.uniform(6, 8)), number + 1
    for _ in range(site.count(0.8 * site.clutter)):
        traffic.add_cycle_rack(site, rng.choice(lot.edges(2)))
    populate(site, lot, "car_park")
    populate(site, plot, "town", times=0.6)


def offices(site: Site, plot: Plot) -> None:
    rng = site.rng
    site.land.paint(dressing.lawn(site), plot.outline())
    length_m = min(plot.length_m - 5, rng.uniform(26, 50))
    width_m = min(plot.width_m * 0.55, rng.uniform(13, 22))
    yard_m = plot.width_m - width_m - 3
    yard = plot.part(0, (plot.width_m - yard_m) / 2, plot.length_m, yard_m)
    dressing.pave(site, yard, "paving", "concrete", "asphalt")
    dressing.add_building(site, plot.part(0, -yard_m / 2, length_m, width_m), "office")
    if yard_m > 8 and site.chance(0.6):
        row = yard.part(0, (yard_m - _BAY_M) / 2, yard.length_m - 3, _BAY_M)
        _parking_row(site, row, rng.uniform(0.2, 0.8))
    for _ in range(site.count(1.2 * site.clutter)):
        traffic.add_cycle_rack(site, yard.edges(3)[0])
    populate(site, yard, "yard")
    populate(site, plot, "town")
    for strip in plot.edges(3):
        populate(site, strip, "planting")


def shops(site: Site, plot: Plot) -> None:
    """Rows of buildings on the lot's long sides, with a paved passage between."""
    rng, depth_m = site.rng, min(site.rng.uniform(12, 16), plot.width_m * 0.45)
    dressing.pave(site, plot, "paving", "concrete")
    for row in plot.edges(depth_m)[:: rng.choice((2, 2, 4))]:
        count = max(1, round(row.length_m / 25))
        for number in range(count):
            u_m = ((number + 0.5) / count - 0.5) * row.length_m
            body = row.part(u_m, 0, row.length_m / count - rng.choice((0, 0, 4)), depth_m)
            dressing.add_building(site, body, "high_rise" if site.chance(0.08) else "shops")
    populate(site, plot, "plaza", "town")


def houses(site: Site, plot: Plot) -> None:
    rng, land = site.rng, site.land
    for garden in plot.divided(rng, 27):
        land.paint(dressing.lawn(site), garden.outline())
        length_m, width_m = min(garden.length_m - 6, 13), min(garden.width_m - 3, 11)
        drive = garden.part(garden.length_m / 2 - 2.2, 0, 3.2, garden.width_m).turned()
        land.paint(land.surface(rng.choice(("paving", "concrete", "gravel"))), drive.outline())
        if min(length_m, width_m) > 5:
            dressing.add_building(site, garden.part(-2, 0, length_m, width_m), "house")
        if site.chance(0.6 * site.vehicles):
            traffic.add_vehicle(site, drive.at(rng.uniform(-2, 2), 0), drive.yaw, 6.5)
        for strip in garden.edges(0.8)[::2]:
            dressing.add_border(site, strip, rng.choice(("hedge", "fence")))
        populate(site, garden, "garden")
        populate(site, garden, "town", times=0.8)


def park(site: Site, plot: Plot) -> None:
    rng, land = site.rng, site.land
    land.paint(dressing.lawn(site), plot.outline())
    dressing.add_bare_patches(site, plot, 35)
    for way in (plot, plot.turned())[: rng.randint(1, 2)]:
        surface = land.surface(rng.choice(("paving", "gravel", "asphalt", "concrete")))
        sway_m, shift = way.width_m * rng.uniform(0, 0.3), site.heading()
        path = [way.at(u_m, sway_m * math.sin(u_m / 11 + shift)) for u_m in way.steps(1.5)]
        land.stroke(surface, path, width_m := rng.uniform(1.5, 4))
        for start, end in zip(path[::5], path[5::5], strict=False):
            stretch = Plot.between(start, end, width_m)
            populate(site, stretch, "path")
            land.reserve(stretch.outline())
            if site.chance(0.4):
                dressing.add_lamp(site, stretch.at(0, width_m / 2 + 1.2), "garden_lamp", 0)
    populate(site, plot, "park", times=rng.uniform(0.4, 1.6))
    populate(site, plot, "town", times=0.8)


def plaza(site: Site, plot: Plot) -> None:
    rng, land = site.rng, site.land
    dressing.pave(site, plot, "paving", "paving", "concrete")
    inlay = land.surface("paving")
    if site.chance(0.5):
        for way in (plot, plot.turned()):
            for u_m in way.steps(rng.uniform(4, 12)):
                land.paint(inlay, way.part(u_m, 0, 0.5, way.width_m).outline())
    elif site.chance(0.6):
        land.stroke(inlay, plot.arc(plot.width_m * rng.uniform(0.15, 0.4)), rng.uniform(0.4, 2))
    for _ in range(rng.randint(0, 4)):
        bed = Plot(plot.inset(7).anywhere(rng), rng.uniform(3, 13), rng.uniform(1.5, 7), plot.yaw)
        outline = bed.outline(rng.choice((0, 3)))
        land.paint(dressing.lawn(site) if site.chance(0.7) else land.surface("gravel"), outline)
        land.stroke(land.surface("kerb"), outline, 0.3, closed=True)
        populate(site, bed, "planting", times=3)
    for strip in plot.edges(3):
        if site.chance(0.5 * site.clutter):
            traffic.add_cycle_rack(site, strip)
        elif site.chance(0.3):
            size = strip.length_m * rng.uniform(0.2, 0.7), rng.uniform(0.3, 1), rng.uniform(0.4, 2)
            site.cast.place("wall", strip.centre, strip.yaw, size)
        dressing.add_lamp(site, strip.anywhere(rng), "garden_lamp", 0)
    for _ in range(site.count(site.vehicles)):
        if land.claim(at := plot.inset(4).anywhere(rng), 2.5):
            traffic.add_vehicle(site, at, site.heading(), 6.5)
    if site.chance(0.3):
        actors.add_crowd(site, Plot(plot.inset(6).anywhere(rng), 9, 6, site.heading()), 0.3)
    populate(site, plot, "town", times=1.5)
    populate(site, plot, "plaza")


def works(site: Site, plot: Plot) -> None:
    """A building site or a yard: rubble, stores and machines behind a fence."""
    rng, land = site.rng, site.land
    dressing.pave(site, plot, "soil", "gravel", "concrete")
    for _ in range(rng.randint(3, 9)):
        patch = Plot(plot.inset(6).anywhere(rng), rng.uniform(5, 25), rng.uniform(2, 9), plot.yaw)
        land.paint(land.surface("rubble"), patch.blot(rng))
    for strip in plot.edges(2):
        if site.chance(0.5):
            land.paint(land.surface("rubble"), strip.outline())
        dressing.add_border(site, strip, rng.choice(("fence", "barrier")))
    populate(site, plot, "works", "town")
