"""Open country: lots between winding lanes, on hills or on a mountain."""

import math
from itertools import pairwise

import numpy as np

from synth.world.climate import pick
from synth.world.ground import slopes, tiling_noise
from synth.world.layout import dressing, terrain, traffic
from synth.world.layout.plot import Plot, Point
from synth.world.layout.populate import fill_with_lots, populate
from synth.world.layout.site import Site

_CLIFF_SLOPE = 0.9  # rise over run; soil does not stay on more


def _winding_path(site: Site, tile: Plot) -> list[Point]:
    """It meets itself where the tile repeats."""
    rng, size_m, steps = site.rng, tile.length_m, round(tile.length_m / 9)
    waves = [(n, rng.uniform(0.01, 0.1) * size_m / n, site.heading()) for n in (1, 2, 3)]
    middle_m = rng.uniform(-0.25, 0.25) * size_m
    return [
        tile.at(
            (share - 0.5) * size_m,
            middle_m + sum(m * math.sin(n * math.tau * share + shift) for n, m, shift in waves),
        )
        for share in (step / steps for step in range(steps + 1))
    ]


def _use_lane(site: Site, path: list[Point], width_m: float) -> None:
    for stretch in (Plot.between(start, end, width_m) for start, end in pairwise(path)):
        if width_m > 2:
            site.add_lane(stretch, 0)
            if site.chance(stretch.length_m / 60 * site.vehicles):
                yaw = stretch.yaw + site.rng.choice((0, math.pi))
                idling = 0.0 if site.chance(0.3) else None
                traffic.add_vehicle(site, stretch.centre, yaw, stretch.length_m + 2, idling)
        populate(site, stretch, "lane")
        site.land.reserve(stretch.inset(-1.5).outline())


def _lay_out(site: Site, lanes: int, widths_m: tuple[float, float]) -> None:
    rng, land, tile = site.rng, site.land, site.tile
    verge = dressing.lawn(site)
    ways = (tile, tile.turned())[:lanes]
    paths = [(_winding_path(site, way), rng.uniform(*widths_m)) for way in ways]
    for path, width_m in paths:
        _use_lane(site, path, width_m)
    fill_with_lots(site, tile, land.size_m * rng.uniform(0.3, 0.45))
    for path, width_m in paths:
        land.stroke(verge, path, width_m * rng.uniform(1.2, 2))
    for path, width_m in paths:
        material = pick(rng, site.config.world.lane_surface)
        land.stroke(land.surface("track" if material == "soil" else material), path, width_m)
        if material != "asphalt" and width_m > 2 and site.chance(0.5):
            land.stroke(verge, path, 0.7)
    dressing.add_spots(site, "soil", 30)


def country(site: Site) -> None:
    terrain.raise_hills(site)
    _lay_out(site, site.rng.randint(1, 2), (3, 5.5))


def mountain(site: Site) -> None:
    """Steep ground with a footpath at most."""
    terrain.raise_ridges(site)
    land, rng = site.land, site.arrays_rng
    ragged = tiling_noise(rng, terrain.RUGGED_CELLS, 0.8)
    steepness = np.hypot(*slopes(land.heights_m, land.size_m)) + 0.1 * ragged
    land.reserve_where(steepness - _CLIFF_SLOPE)
    snow_cover, site.lot_snow_chance = site.lot_snow_chance, 0  # here it lies by the slope
    _lay_out(site, site.rng.randint(0, 1), (0.6, 1.4))
    if snow_cover:
        lying = tiling_noise(rng, terrain.RUGGED_CELLS, 1.4) - 2 * steepness
        land.paint_where(land.surface("snow"), 3 * (lying - np.quantile(lying, 1 - snow_cover)))
    land.paint_where(land.surface("cliff"), 8 * (steepness - _CLIFF_SLOPE))
