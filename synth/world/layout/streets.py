"""Towns: a grid of roads, with blocks of lots between them."""

import math
from itertools import pairwise
from typing import NamedTuple

from synth.world.layout import actors, dressing, terrain, traffic
from synth.world.layout.plot import Plot
from synth.world.layout.populate import fill_with_lots, populate
from synth.world.layout.site import Site
from synth.world.scene import Heat

_LANE_M = 3.3
_WIRE_SPAN_M = 30.0
_ARROW = (-2 - 0.08j, 0.6 - 0.08j, 0.6 - 0.3j, 2, 0.6 + 0.3j, 0.6 + 0.08j, -2 + 0.08j)
Interval = tuple[float, float]


class _Town(NamedTuple):
    block_m: float
    road_widths_m: tuple[float, ...]
    traffic_gap_m: Interval
    busy: bool  # with crowds, wires and barriers


def streets(site: Site) -> None:
    """Quiet roads between large blocks."""
    _lay_out(site, _Town(95, (7, 8, 9, 11.5, 11.5, 14.5, 18), (25, 60), False))


def avenues(site: Site) -> None:
    """A town centre, detailed enough to stand in."""
    _lay_out(site, _Town(78, (7, 9, 11.5, 12, 14.5, 18, 21, 25), (8, 45), True))


def _cuts(site: Site, town: _Town) -> tuple[list[Interval], list[Interval]]:
    """Where roads and blocks lie along one axis."""
    size_m = site.land.size_m
    count = max(1, round(size_m / town.block_m))
    inner = [(cut + site.rng.uniform(-0.2, 0.2)) * size_m / count for cut in range(1, count)]
    roads, blocks = [], []
    for start_m, end_m in pairwise([0, *inner, size_m]):
        kerb_m = start_m + site.rng.choice(town.road_widths_m)
        roads.append((start_m, kerb_m))
        blocks.append((kerb_m, end_m))
    return roads, blocks


def _rectangle(x_m: Interval, y_m: Interval) -> Plot:
    return Plot(complex(sum(x_m), sum(y_m)) / 2, x_m[1] - x_m[0], y_m[1] - y_m[0])


def _mark_side(site: Site, side: Plot, lanes: list[Plot], lines: int) -> None:
    """Paint one direction's dashes, and its arrows, stop line and crossing at the junction."""
    paint, end_m, dash_m = site.land.paint, side.length_m / 2, site.rng.uniform(1, 3.5)
    for lane in lanes[1:]:
        for u_m in lane.inset(7).steps(dash_m * 2.4):
            paint(lines, lane.part(u_m, _LANE_M / 2, dash_m, 0.13).outline())
    if site.chance(0.5):
        paint(lines, side.part(end_m - 6.5, -side.width_m / 4, 0.4, side.width_m / 2).outline())
        for lane in lanes:
            paint(lines, [lane.at(end_m - 12, 0) + lane.axis * corner for corner in _ARROW])
    if site.chance(0.6):
        across = side.part(end_m - 4, 0, 3, side.width_m).turned()
        for u_m in across.steps(1):
            paint(lines, across.part(u_m, 0, 0.45, 3).outline())


def _kerbside(site: Site, side: Plot, room_m: float, speed_m_s: float) -> None:
    rng, strip = site.rng, side.part(0, 1.1 - side.width_m / 2, side.length_m - 14, 2)
    if room_m > 2:
        fullness, bay_m = rng.uniform(0, 0.8) * site.vehicles, rng.uniform(5.8, 7)
        for u_m in strip.steps(bay_m):
            at, yaw = strip.at(u_m, rng.gauss(0, 0.12)), side.yaw + rng.gauss(0, 0.03)
            if site.chance(fullness):
                traffic.add_vehicle(site, at, yaw, bay_m - 0.3)
            elif site.chance(0.3 * site.clutter):
                traffic.add_footprint(site, at, yaw)
    elif site.chance(0.5 * site.people):
        at = strip.at(rng.uniform(-0.5, 0.5) * strip.length_m, -0.6)
        traffic.add_cyclist(site, at, side.yaw, min(speed_m_s, 4))


def _street(site: Site, town: _Town, street: Plot, speed_m_s: float) -> None:
    """The stretch between two junctions."""
    rng, lines = site.rng, site.land.surface("marking") if site.chance(0.7) else None
    dressing.add_wear(site, street, "asphalt")
    count = 1 + (street.width_m > 14) + (street.width_m > 20)
    if lines is not None:
        site.land.paint(lines, street.part(0, 0, street.length_m - 14, 0.15).outline())
    for side in (street, street.reversed()):
        lanes = [side.part(0, -(n + 0.5) * _LANE_M, side.length_m, _LANE_M) for n in range(count)]
        if lines is not None:
            _mark_side(site, side, lanes, lines)
        gap_m = rng.uniform(*town.traffic_gap_m)
        for lane in lanes:
            worn_k = rng.uniform(0, 0.8)
            for wheel_m in (-0.8, 0.8):
                site.mark(lane.at(0, wheel_m), lane.yaw, (lane.length_m, 0.5), heat_k=worn_k)
            traffic.add_traffic(site, lane, speed_m_s, gap_m)
        _kerbside(site, side, side.width_m / 2 - count * _LANE_M, speed_m_s)
        if site.chance(0.8 if town.busy else 0.2):
            corner = side.at(side.length_m / 2 - 6, -side.width_m / 2 - 0.6)
            heat = Heat(engine=rng.random(), lit=1)
            site.cast.place("traffic_light", corner, side.yaw + math.pi / 2, heat=heat)
    if town.busy and count > 1 and site.chance(0.4):
        dressing.add_border(site, street.inset(6), "barrier")
    if town.busy and count > 1 and site.chance(0.25):
        at = street.at(rng.uniform(-0.3, 0.3) * street.length_m, 0)
        site.cast.place("gantry", at, street.yaw + math.pi / 2, (street.width_m + 1.5, 1, 1))
    if town.busy and not speed_m_s and site.chance(0.4):
        crossing = street.part(street.length_m / 2 - 3, 0, 3, street.width_m).turned()
        actors.add_crowd(site, crossing, rng.uniform(0.03, 0.2))
    populate(site, street, "road")


def _busy_edge(site: Site, roadside: Plot, pavement: Plot) -> None:
    rng = site.rng
    if site.chance(0.35):
        shape = site.cast.asset("utility_pole")
        for u_m in roadside.steps(_WIRE_SPAN_M):
            site.cast.place(shape, roadside.at(u_m - 8, 0.3), roadside.yaw)
    if site.chance(0.25):
        railing = roadside.part(
            rng.uniform(-8, 8), -0.2, roadside.length_m * rng.uniform(0.3, 0.7), 0
        )
        dressing.add_border(site, railing, "fence", 0.7)
    if site.chance(0.4):
        u_m = rng.uniform(-0.4, 0.4) * pavement.length_m
        actors.add_crowd(site, pavement.part(u_m, 0, rng.uniform(4, 12), pavement.width_m), 0.3)


def _block(site: Site, town: _Town, block: Plot) -> None:
    rng, land, corner_m = site.rng, site.land, site.rng.uniform(2, 7)
    verge_m, pavement_m = rng.choice((0, 0, 1.5, 2.5)), rng.uniform(2.2, 4.5) + town.busy
    paving = land.surface(rng.choice(("paving", "paving", "concrete", "asphalt")))
    if verge_m:
        verge = land.surface("rubble") if site.chance(0.2) else dressing.lawn(site)
        land.paint(verge, block.outline(corner_m))
    land.paint(paving, block.inset(verge_m).outline(corner_m))
    land.stroke(land.surface("kerb"), block.outline(corner_m), 0.25, closed=True)
    fill_with_lots(site, block.inset(verge_m + pavement_m), rng.uniform(45, 75))
    for edge in block.edges():
        length_m = edge.length_m - 2 * corner_m
        site.cast.place("kerb", edge.centre, edge.yaw, (length_m, 0.22, 0.13))
        roadside = edge.part(0, max(verge_m / 2, 0.7), length_m, 0.6)
        pavement = edge.part(0, verge_m + pavement_m / 2, length_m, pavement_m - 1)
        for u_m in roadside.steps(rng.uniform(22, 36)):
            dressing.add_lamp(site, roadside.at(u_m, 0), "street_lamp", edge.yaw - math.pi / 2)
        if site.chance(0.65):
            dressing.add_avenue(site, roadside)
        if verge_m and site.chance(0.5):
            dressing.add_border(site, roadside, "hedge", rng.uniform(0.8, 1.3))
        dressing.add_wear(site, pavement, "concrete")
        populate(site, roadside, "town", times=12)
        if site.chance(0.25 * site.clutter):
            traffic.add_cycle_rack(site, pavement)
        if town.busy:
            _busy_edge(site, roadside, pavement)
        populate(site, pavement, "busy_pavement" if town.busy else "pavement")


def _lay_out(site: Site, town: _Town) -> None:
    terrain.raise_hills(site)
    site.land.surface("asphalt")
    (roads_x, blocks_x), (roads_y, blocks_y) = _cuts(site, town), _cuts(site, town)
    # East-west traffic has the green light; the rest waits, so that clips show no collisions.
    speeds_m_s = {road: site.rng.uniform(6, 12) for road in roads_y}
    for street, speed_m_s in [
        *((_rectangle(x, y), speeds_m_s[y]) for y in roads_y for x in blocks_x),
        *((_rectangle(x, y).turned(), 0.0) for x in roads_x for y in blocks_y),
    ]:
        if site.chance(0.5):
            material = "asphalt" if site.chance(0.7) else "concrete"
            site.land.paint(site.land.surface(material), street.outline())
        _street(site, town, street, speed_m_s)
        site.land.reserve(street.inset(0.6).outline())
    for x_m in blocks_x:
        for y_m in blocks_y:
            _block(site, town, _rectangle(x_m, y_m))
    dressing.add_spots(site, "spot", 110)
