"""Road networks, and the division of the land between them into lots."""

import math
from collections.abc import Callable
from itertools import pairwise

from synth.world import actors, country_lots, dressing, town_lots
from synth.world.actors import STROLLING
from synth.world.climate import pick
from synth.world.dressing import TOWN_CLUTTER
from synth.world.plot import Plot
from synth.world.site import Site

_LOTS: dict[str, Callable[[Site, Plot], None]] = {
    fill.__name__: fill
    for fill in (
        *(town_lots.offices, town_lots.houses, town_lots.car_park, town_lots.park),
        *(town_lots.plaza, town_lots.courts, town_lots.track),
        *(country_lots.woods, country_lots.clearing, country_lots.pond),
        *(country_lots.field, country_lots.meadow, country_lots.farmyard),
    )
}
_LANE_M = 3.3
_BLOCK_M = 95.0
Interval = tuple[float, float]


def _fill(site: Site, land: Plot, longest_m: float) -> None:
    for lot in land.divided(site.rng, longest_m):
        facing = lot.turned().turned() if site.chance(0.5) else lot
        _LOTS[pick(site.rng, site.config.world.lots)](site, facing)


def _cuts(site: Site) -> tuple[list[Interval], list[Interval]]:
    """Where roads and blocks lie along one axis."""
    count = max(1, round(site.size_m / _BLOCK_M))
    inner = [(cut + site.rng.uniform(-0.2, 0.2)) * site.size_m / count for cut in range(1, count)]
    roads, blocks = [], []
    for start_m, end_m in pairwise([0, *inner, site.size_m]):
        kerb_m = start_m + site.rng.choice((7, 8, 9, 11.5, 11.5, 14.5, 18))
        roads.append((start_m, kerb_m))
        blocks.append((kerb_m, end_m))
    return roads, blocks


def _rectangle(x_m: Interval, y_m: Interval) -> Plot:
    return Plot((sum(x_m) / 2, sum(y_m) / 2), x_m[1] - x_m[0], y_m[1] - y_m[0])


def _street(site: Site, street: Plot, speed_m_s: float) -> None:
    """The stretch between two junctions."""
    rng, lines = site.rng, site.surface("marking")
    dressing.add_wear(site, street, "asphalt")
    lanes = 2 if street.width_m > 14 else 1
    marked = site.chance(0.7)
    if marked:
        site.paint(lines, street.part(0, 0, street.length_m - 14, 0.15).outline())
    for side in (street, street.turned().turned()):
        if marked and site.chance(0.6):
            across = side.part(side.length_m / 2 - 4, 0, 3, side.width_m).turned()
            for u_m in across.steps(1):
                site.paint(lines, across.part(u_m, 0, 0.45, 3).outline())
        for number in range(lanes):
            lane = side.part(0, -(number + 0.5) * _LANE_M, side.length_m, _LANE_M)
            for u_m in lane.inset(7).steps(7) if marked and number else ():
                site.paint(lines, lane.part(u_m, _LANE_M / 2, 3, 0.13).outline())
            worn_k = rng.uniform(0, 0.8)
            for wheel_m in (-0.8, 0.8):
                site.heat_marks.append((*lane.at(0, wheel_m), lane.yaw, lane.length_m, 0.5, worn_k))
            actors.add_traffic(site, lane, speed_m_s)
        kerbside = side.part(0, 1.1 - side.width_m / 2, side.length_m - 14, 2)
        if side.width_m / 2 - lanes * _LANE_M > 2:
            fullness = rng.uniform(0, 0.8) * site.vehicles
            for u_m in kerbside.steps(rng.uniform(5.8, 7)):
                at, yaw = kerbside.at(u_m, rng.gauss(0, 0.12)), side.yaw + rng.gauss(0, 0.03)
                if site.chance(fullness):
                    actors.add_vehicle(site, at, yaw, longest_m=5.6)
                elif site.chance(0.3 * site.clutter):
                    actors.add_footprint(site, at, yaw)
        elif site.chance(0.5 * site.people):
            at = kerbside.at(rng.uniform(-0.5, 0.5) * kerbside.length_m, -0.6)
            actors.add_cyclist(site, at, side.yaw, min(speed_m_s, 4))
    actors.add_people(site, street, 0.8, STROLLING)


def _block(site: Site, block: Plot) -> None:
    rng, corner_m = site.rng, site.rng.uniform(2, 7)
    verge_m, pavement_m = rng.choice((0, 0, 1.5, 2.5)), rng.uniform(2.2, 4.5)
    paving = site.surface(rng.choice(("paving", "paving", "concrete", "asphalt")))
    site.paint(dressing.lawn(site), block.outline(corner_m))
    site.paint(paving, block.inset(verge_m).outline(corner_m))
    site.stroke(site.surface("kerb"), block.outline(corner_m), 0.25, closed=True)
    land = block.inset(verge_m + pavement_m)
    site.paint(dressing.lawn(site), land.outline())
    _fill(site, land, rng.uniform(45, 75))
    for edge in block.edges():
        length_m = edge.length_m - 2 * corner_m
        site.place("kerb", edge.centre, edge.yaw, (length_m, 0.22, 0.13))
        roadside = edge.part(0, max(verge_m / 2, 0.7), length_m, 0.6)
        for u_m in roadside.steps(rng.uniform(22, 36)):
            dressing.add_lamp(site, roadside.at(u_m, 0), "street_lamp", edge.yaw - math.pi / 2)
        if site.chance(0.65):
            dressing.add_avenue(site, roadside)
        if verge_m and site.chance(0.5):
            dressing.add_border(site, roadside, "hedge", rng.uniform(0.8, 1.3))
        pavement = edge.part(0, verge_m + pavement_m / 2, length_m, pavement_m - 1)
        dressing.add_wear(site, pavement, "concrete")
        dressing.add_clutter(site, roadside, length_m / 30, TOWN_CLUTTER | {"shed": 0.2})
        if site.chance(0.25 * site.clutter):
            actors.add_cycle_rack(site, pavement)
        actors.add_people(site, pavement, length_m / 32, STROLLING, along=True)


def _streets(site: Site) -> None:
    site.surface("asphalt")  # surface 0, which the blank map already holds
    (roads_x, blocks_x), (roads_y, blocks_y) = _cuts(site), _cuts(site)
    stretches = [
        # East-west traffic has the green light; the rest waits, so that clips show no collisions.
        *((_rectangle(x, y), site.rng.uniform(6, 12), y) for y in roads_y for x in blocks_x),
        *((_rectangle(x, y).turned(), 0.0, None) for x in roads_x for y in blocks_y),
    ]
    speeds: dict[Interval | None, float] = {}
    for street, speed_m_s, road in stretches:
        if site.chance(0.5):
            material = "asphalt" if site.chance(0.7) else "concrete"
            site.paint(site.surface(material), street.outline())
        _street(site, street, speeds.setdefault(road, speed_m_s))
        site.reserve(street.inset(0.6).outline())
    for x_m in blocks_x:
        for y_m in blocks_y:
            _block(site, _rectangle(x_m, y_m))


def _winding_lane(site: Site, tile: Plot) -> list[Plot]:
    """Stretches of a lane that meets itself where the tile repeats."""
    rng, size_m = site.rng, tile.length_m
    waves = [(n, rng.uniform(0.01, 0.1) * size_m / n, site.heading()) for n in (1, 2, 3)]
    middle_m, width_m = rng.uniform(-0.25, 0.25) * size_m, rng.uniform(3, 5)
    path = [
        tile.at(
            (share - 0.5) * size_m,
            middle_m + sum(m * math.sin(n * math.tau * share + shift) for n, m, shift in waves),
        )
        for share in (step / 40 for step in range(41))
    ]
    return [Plot.between(start, end, width_m) for start, end in pairwise(path)]


def _country(site: Site, tile: Plot) -> None:
    verge = dressing.lawn(site)  # surface 0, which the blank map already holds
    lanes = [_winding_lane(site, way) for way in (tile, tile.turned())[: site.rng.randint(1, 2)]]
    for stretch in (stretch for lane in lanes for stretch in lane):
        if site.chance(stretch.length_m / 60 * site.vehicles):
            yaw = stretch.yaw + site.rng.choice((0, math.pi))
            actors.add_vehicle(site, stretch.centre, yaw, longest_m=stretch.length_m + 2)
        actors.add_people(site, stretch, stretch.length_m / 45, STROLLING, along=True)
        site.reserve(stretch.inset(-1.5).outline())
    _fill(site, tile, site.size_m * site.rng.uniform(0.3, 0.45))
    paths = [
        [stretch.at(-stretch.length_m / 2, 0) for stretch in lane]
        + [lane[-1].at(lane[-1].length_m / 2, 0)]
        for lane in lanes
    ]
    for lane, path in zip(lanes, paths, strict=True):
        site.stroke(verge, path, lane[0].width_m + 3)
    for lane, path in zip(lanes, paths, strict=True):
        material = pick(site.rng, site.config.world.lane_surface)
        site.stroke(site.surface(material), path, lane[0].width_m)
        if material != "asphalt" and site.chance(0.6):
            site.stroke(verge, path, 0.7)


def lay_out(site: Site) -> None:
    tile = Plot((site.size_m / 2,) * 2, site.size_m, site.size_m)
    if site.config.world.layout == "streets":
        _streets(site)
    else:
        _country(site, tile)
    dressing.add_spots(site, tile)
    dressing.add_ground_models(site, tile)
