"""Courts and running tracks."""

import math

from synth.world.layout import dressing
from synth.world.layout.plot import Plot
from synth.world.layout.populate import populate
from synth.world.layout.site import Site
from synth.world.layout.town_lots import green_rim


def _fenced(site: Site, ground: Plot) -> None:
    for strip in ground.edges():
        dressing.add_border(site, strip.part(0, -0.3, strip.length_m, 0), "fence")
        at = strip.at(site.rng.uniform(-0.4, 0.4) * strip.length_m, 1)
        dressing.add_lamp(site, at, "floodlight", strip.yaw + math.pi / 2)
    populate(site, ground, "courts")
    for strip in ground.edges(2):
        populate(site, strip, "town", times=2.5)
        populate(site, strip, "sideline")


def _playing_area(site: Site, area: Plot, equipment: str) -> None:
    lines, width_m = site.land.surface("marking"), site.rng.uniform(0.05, 0.12)
    stroke = site.land.stroke
    stroke(lines, area.outline(), width_m, closed=True)
    stroke(lines, area.arc(area.width_m * 0.12), width_m)
    stroke(lines, [area.at(0, -area.width_m / 2), area.at(0, area.width_m / 2)], width_m)
    for end in (area, area.reversed()):
        u_m = -end.length_m / 2
        stroke(lines, end.part(u_m + 2.9, 0, 5.8, 4.9).outline(), width_m, closed=True)
        stroke(lines, end.part(u_m + 5.8, 0, 0, 0).arc(1.8), width_m)
        stroke(lines, end.part(u_m + 1.5, 0, 0, 0).arc(end.width_m * 0.43, -1.7, 1.7), width_m)
        site.land.claim(at := end.at(u_m - 0.6, 0))
        site.cast.place(equipment, at, end.yaw)
        if site.chance(0.5):
            populate(site, end.part(u_m + 4.5, 0, 7, 8), "court")


def courts(site: Site, plot: Plot) -> None:
    ground = green_rim(site, plot)
    dressing.pave(site, ground, "court", "court", "concrete", "asphalt")
    _fenced(site, ground)
    for u_m in ground.steps(17):
        court = ground.part(u_m, 0, 15, min(28, ground.width_m - 3)).turned()
        if site.chance(0.35):
            site.land.paint(site.land.surface("court"), court.outline())
        _playing_area(site, court, "basket")


def track(site: Site, plot: Plot) -> None:
    land, ground = site.land, green_rim(site, plot)
    land.paint(land.surface("running_track"), ground.outline(ground.width_m))
    lines = land.surface("marking")
    for lane in range(5):
        land.stroke(lines, ground.inset(0.3 + 1.2 * lane).outline(ground.width_m), 0.06, True)
    field = ground.inset(5.4)
    land.paint(dressing.lawn(site), field.outline(field.width_m))
    _fenced(site, ground)
    _playing_area(site, field.inset(field.width_m * 0.15), "goal")
    for strip in ground.edges(5)[::2]:
        populate(site, strip, "running_lane")
