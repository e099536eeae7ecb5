"""What fills a town block."""

import math

from synth.world import actors, dressing
from synth.world.actors import PLAYING, RESTING, STROLLING
from synth.world.dressing import TOWN_CLUTTER
from synth.world.plot import Plot
from synth.world.site import Site

_BAY_M = 5.2


def _pave(site: Site, plot: Plot, *materials: str) -> None:
    material = site.rng.choice(materials)
    site.paint(site.surface(material), plot.outline(site.rng.choice((0, 0, 2))))
    dressing.add_wear(site, plot, material)


def _green_rim(site: Site, plot: Plot) -> Plot:
    """Plant a lot's border, and return what is left inside."""
    rim_m = site.rng.uniform(1.5, 4)
    site.paint(dressing.lawn(site), plot.outline())
    for strip in plot.edges(rim_m):
        if site.chance(0.5):
            dressing.add_avenue(site, strip)
        elif site.chance(0.6):
            dressing.add_border(site, strip, "hedge", site.rng.uniform(0.8, 1.5))
        dressing.add_bushes(site, strip, 150)
    return plot.inset(rim_m)


def parking_row(site: Site, row: Plot, fullness: float) -> None:
    rng, bay_m, taken = site.rng, site.rng.uniform(2.4, 2.9), False
    lines = site.surface("marking") if site.chance(0.5) else None
    slant = rng.choice((0, 0, 0, 0.5))
    for u_m in row.steps(bay_m / math.cos(slant)):
        bay = Plot(row.at(u_m, 0), _BAY_M, bay_m, row.yaw + math.pi / 2 + slant)
        if lines is not None:
            site.stroke(lines, bay.outline(), 0.11, closed=True)
        at = bay.at(rng.uniform(-0.4, 0.4), rng.uniform(-0.2, 0.2))
        # Drivers park beside each other, so bays fill in runs.
        taken = taken if site.chance(0.65) else site.chance(fullness * site.vehicles)
        if taken:
            yaw = bay.yaw + rng.choice((0, math.pi)) + rng.gauss(0, 0.04)
            actors.add_vehicle(site, at, yaw, longest_m=6.2)
        elif site.chance(0.4 * site.clutter):
            actors.add_footprint(site, at, bay.yaw)


def car_park(site: Site, plot: Plot) -> None:
    rng, lot = site.rng, _green_rim(site, plot)
    lot = lot.turned() if site.chance(0.3) else lot
    _pave(site, lot, "asphalt", "asphalt", "concrete", "paving")
    fullness, v_m, number = 0.1 + 0.9 * rng.random() ** 2, _BAY_M / 2 - lot.width_m / 2, 0
    while v_m < (lot.width_m - _BAY_M) / 2:
        row = lot.part(0, v_m, lot.length_m - 4, _BAY_M)
        if site.chance(0.2):
            site.paint(site.surface(rng.choice(("paving", "gravel", "dry_grass"))), row.outline())
        parking_row(site, row, fullness * rng.uniform(0.6, 1.3))
        dressing.add_lamp(
            site, row.at(rng.uniform(-0.4, 0.4) * row.length_m, 2.9), "street_lamp", row.yaw
        )
        v_m, number = v_m + _BAY_M + (0.4 if number % 2 else rng.uniform(6, 8)), number + 1
    for _ in range(site.count(0.8 * site.clutter)):
        actors.add_cycle_rack(site, rng.choice(lot.edges(2)))
    actors.add_people(site, lot, 22 * lot.hectares, STROLLING)
    dressing.add_clutter(site, plot, 25 * plot.hectares, TOWN_CLUTTER)


def offices(site: Site, plot: Plot) -> None:
    rng = site.rng
    site.paint(dressing.lawn(site), plot.outline())
    length_m = min(plot.length_m - 5, rng.uniform(26, 50))
    width_m = min(plot.width_m * 0.55, rng.uniform(13, 22))
    yard_m = plot.width_m - width_m - 3
    yard = plot.part(0, (plot.width_m - yard_m) / 2, plot.length_m, yard_m)
    body = plot.part(0, -yard_m / 2, length_m, width_m)
    _pave(site, yard, "paving", "concrete", "asphalt")
    dressing.add_building(site, body, "office")
    if yard_m > 8 and site.chance(0.6):
        row = yard.part(0, (yard_m - _BAY_M) / 2, yard.length_m - 3, _BAY_M)
        parking_row(site, row, rng.uniform(0.2, 0.8))
    for _ in range(site.count(1.2 * site.clutter)):
        actors.add_cycle_rack(site, yard.edges(3)[0])
    actors.add_people(site, yard, 55 * yard.hectares, STROLLING)
    dressing.add_clutter(site, plot, 45 * plot.hectares, TOWN_CLUTTER)
    for strip in plot.edges(3):
        dressing.add_trees(site, strip, 90, 0.8)
        dressing.add_bushes(site, strip, 150)


def houses(site: Site, plot: Plot) -> None:
    rng = site.rng
    for garden in plot.divided(rng, 27):
        site.paint(dressing.lawn(site), garden.outline())
        length_m, width_m = min(garden.length_m - 6, 13), min(garden.width_m - 3, 11)
        drive = garden.part(garden.length_m / 2 - 2.2, 0, 3.2, garden.width_m).turned()
        site.paint(site.surface(rng.choice(("paving", "concrete", "gravel"))), drive.outline())
        if min(length_m, width_m) > 5:
            dressing.add_building(site, garden.part(-2, 0, length_m, width_m), "house")
        if site.chance(0.6 * site.vehicles):
            actors.add_vehicle(site, drive.at(rng.uniform(-2, 2), 0), drive.yaw, longest_m=6.5)
        for strip in garden.edges(0.8)[::2]:
            dressing.add_border(site, strip, rng.choice(("hedge", "fence")))
        dressing.add_trees(site, garden, 50, 0.7)
        dressing.add_bushes(site, garden, 90)
        dressing.add_clutter(site, garden, 1.5, TOWN_CLUTTER)
        actors.add_people(site, garden, 0.4, RESTING)


def park(site: Site, plot: Plot) -> None:
    rng = site.rng
    site.paint(dressing.lawn(site), plot.outline())
    dressing.add_bare_patches(site, plot, 35)
    for way in (plot, plot.turned())[: rng.randint(1, 2)]:
        surface = site.surface(rng.choice(("paving", "gravel", "asphalt", "concrete")))
        sway_m, shift, width_m = (
            way.width_m * rng.uniform(0, 0.3),
            site.heading(),
            rng.uniform(1.5, 4),
        )
        path = [way.at(u_m, sway_m * math.sin(u_m / 11 + shift)) for u_m in way.steps(1.5)]
        site.stroke(surface, path, width_m)
        for start, end in zip(path[::5], path[5::5], strict=False):
            stretch = Plot.between(start, end, width_m)
            actors.add_people(site, stretch, 0.4, STROLLING, along=True)
            site.reserve(stretch.outline())
            if site.chance(0.4):
                dressing.add_lamp(site, stretch.at(0, width_m / 2 + 1.2), "garden_lamp", 0)
    actors.add_people(site, plot, 16 * plot.hectares, RESTING)
    dressing.add_trees(site, plot, rng.uniform(30, 220))
    dressing.add_bushes(site, plot, 100)
    dressing.add_clutter(site, plot, 40 * plot.hectares, TOWN_CLUTTER | {"rock": 4, "animal": 0.3})


def plaza(site: Site, plot: Plot) -> None:
    rng = site.rng
    _pave(site, plot, "paving", "paving", "concrete")
    inlay = site.surface("paving")
    if site.chance(0.5):
        for way in (plot, plot.turned()):
            for u_m in way.steps(rng.uniform(4, 12)):
                site.paint(inlay, way.part(u_m, 0, 0.5, way.width_m).outline())
    elif site.chance(0.6):
        site.stroke(inlay, plot.arc(plot.width_m * rng.uniform(0.15, 0.4)), rng.uniform(0.4, 2))
    for _ in range(rng.randint(0, 4)):
        bed = Plot(plot.inset(7).anywhere(rng), rng.uniform(3, 13), rng.uniform(1.5, 7), plot.yaw)
        outline = bed.outline(rng.choice((0, 3)))
        site.paint(dressing.lawn(site), outline)
        site.stroke(site.surface("kerb"), outline, 0.3, closed=True)
        dressing.add_trees(site, bed, 250, 0.7)
        dressing.add_bushes(site, bed, 700)
    for strip in plot.edges(3):
        if site.chance(0.5 * site.clutter):
            actors.add_cycle_rack(site, strip)
        elif site.chance(0.3):
            size = (
                strip.length_m * rng.uniform(0.2, 0.7),
                rng.uniform(0.3, 1),
                rng.uniform(0.4, 2),
            )
            site.place("wall", strip.centre, strip.yaw, size)
        dressing.add_lamp(site, strip.anywhere(rng), "garden_lamp", 0)
    for _ in range(site.count(site.vehicles)):
        if site.claim(at := plot.inset(4).anywhere(rng), 2.5):
            actors.add_vehicle(site, at, site.heading(), longest_m=6.5)
    dressing.add_clutter(site, plot, 60 * plot.hectares, TOWN_CLUTTER)
    actors.add_people(site, plot, 75 * plot.hectares, STROLLING)


def _fenced(site: Site, ground: Plot) -> None:
    for strip in ground.edges():
        dressing.add_border(site, strip.part(0, -0.3, strip.length_m, 0), "fence")
        at = strip.at(site.rng.uniform(-0.4, 0.4) * strip.length_m, 1)
        dressing.add_lamp(site, at, "floodlight", strip.yaw + math.pi / 2)
    dressing.add_clutter(site, ground, 25 * ground.hectares, {"heap": 1, "floodlight": 4})
    for strip in ground.edges(2):
        dressing.add_clutter(site, strip, 1, TOWN_CLUTTER)
        actors.add_people(site, strip, 0.5, RESTING)


def _playing_area(site: Site, area: Plot, equipment: str) -> None:
    lines, width_m = site.surface("marking"), site.rng.uniform(0.05, 0.12)
    site.stroke(lines, area.outline(), width_m, closed=True)
    site.stroke(lines, area.arc(area.width_m * 0.12), width_m)
    site.stroke(lines, [area.at(0, -area.width_m / 2), area.at(0, area.width_m / 2)], width_m)
    for end in (area, area.turned().turned()):
        u_m = -end.length_m / 2
        key = end.part(u_m + 2.9, 0, 5.8, 4.9)
        site.stroke(lines, key.outline(), width_m, closed=True)
        site.stroke(lines, end.part(u_m + 5.8, 0, 0, 0).arc(1.8), width_m)
        site.stroke(lines, end.part(u_m + 1.5, 0, 0, 0).arc(end.width_m * 0.43, -1.7, 1.7), width_m)
        site.claim(at := end.at(u_m - 0.6, 0))
        site.place(equipment, at, end.yaw)
        if site.chance(0.5):
            actors.add_people(site, end.part(u_m + 4.5, 0, 7, 8), 6, PLAYING)


def courts(site: Site, plot: Plot) -> None:
    ground = _green_rim(site, plot)
    _pave(site, ground, "court", "court", "concrete", "asphalt")
    _fenced(site, ground)
    for u_m in ground.steps(17):
        court = ground.part(u_m, 0, 15, min(28, ground.width_m - 3)).turned()
        if site.chance(0.35):
            site.paint(site.surface("court"), court.outline())
        _playing_area(site, court, "basket")


def track(site: Site, plot: Plot) -> None:
    ground = _green_rim(site, plot)
    site.paint(site.surface("running_track"), ground.outline(ground.width_m))
    lines = site.surface("marking")
    for lane in range(5):
        site.stroke(lines, ground.inset(0.3 + 1.2 * lane).outline(ground.width_m), 0.06, True)
    field = ground.inset(5.4)
    site.paint(dressing.lawn(site), field.outline(field.width_m))
    _fenced(site, ground)
    _playing_area(site, field.inset(field.width_m * 0.15), "goal")
    for strip in ground.edges(5)[::2]:
        actors.add_people(site, strip, 3, {"run": 1, "walk": 1}, along=True)
