"""A strip of land in the sea, with a beach on one shore and a harbour on the other."""

import math

import numpy as np

from synth.world.ground import tiling_noise
from synth.world.layout import actors, dressing, traffic
from synth.world.layout.land import WATER
from synth.world.layout.plot import Plot
from synth.world.layout.populate import fill_with_lots, populate
from synth.world.layout.site import Site
from synth.world.scene import Stance

_CELLS = 64
_LAND_M, _BEACH_M = 1.5, 18.0  # the land's height over the water, and the beach's width
_SHORES = 0.06, 0.36  # where the quay and the beach lie, as shares of the tile from its south


def _shape_land(site: Site, quay_m: float, beach_m: float) -> None:
    land, size_m = site.land, site.land.size_m
    y_m = np.arange(_CELLS)[:, None] * size_m / _CELLS
    wander_m = tiling_noise(site.arrays_rng, _CELLS, 2.2) * size_m * site.rng.uniform(0.004, 0.02)
    up_beach = (beach_m + wander_m - y_m) / _BEACH_M
    rise = np.minimum(up_beach, (y_m - quay_m) / (size_m / _CELLS)).clip(-1, 1)
    land.heights_m, land.water_level_m = rise * _LAND_M, 0.0
    land.surface("sea")
    land.paint_where(land.surface("mud"), rise * 6)
    land.paint_where(land.surface(site.rng.choice(("sand", "sand", "gravel"))), rise * 6 - 0.8)
    land.reserve_where(-rise, WATER)


def _harbour(site: Site, quay: Plot) -> None:
    """The water lies toward negative v."""
    rng, sunk = site.rng, Stance(-_LAND_M - 1)
    site.cast.place(
        "quay", quay.centre, quay.yaw, (quay.length_m, quay.width_m, _LAND_M + 1.05), stance=sunk
    )
    site.land.paint(site.land.surface("concrete"), quay.outline())
    populate(site, quay.part(0, quay.width_m / 2, quay.length_m, 4), "quay", "town")
    for u_m in quay.inset(1).steps(rng.uniform(34, 70)):
        length_m = rng.uniform(15, 45)
        jetty = quay.part(u_m, -(quay.width_m + length_m) / 2, 2.2, length_m).turned()
        site.cast.place("jetty", jetty.centre, jetty.yaw, (length_m, 2.2, 0.7))
        site.land.reserve(jetty.inset(-8).outline())
        fullness = rng.uniform(0.2, 0.9) * site.boats
        for side in (jetty, jetty.reversed()):
            for berth_m in side.steps(5.5):
                shape = site.cast.asset("boat")
                if (half_m := float(shape.mesh.bounds[1, 0])) < 7 and site.chance(fullness):
                    at = side.at(berth_m, 1.6 + half_m)
                    actors.add_boat(
                        site, shape, at, side.yaw + rng.choice((-0.5, 0.5)) * math.pi, 0
                    )
        if site.chance(0.5 * site.vehicles):
            traffic.add_vehicle(site, quay.at(u_m + 9, quay.width_m / 2 + 1), quay.yaw, 12)


def coast(site: Site) -> None:
    size_m = site.land.size_m
    quay_m, beach_m = (share * size_m for share in _SHORES)
    _shape_land(site, quay_m, beach_m)

    def band(south_m: float, north_m: float) -> Plot:
        return Plot(complex(size_m, south_m + north_m) / 2, size_m, max(north_m - south_m, 1))

    cell_m = size_m / _CELLS
    _harbour(site, band(quay_m - 1, quay_m + 2.5 * cell_m))
    inland = band(quay_m + 2.5 * cell_m + 4, beach_m - _BEACH_M - 0.03 * size_m)
    if inland.width_m > 15:
        site.land.paint(dressing.lawn(site), inland.outline())
        fill_with_lots(site, inland, 70)
    populate(site, band(beach_m - _BEACH_M, beach_m), "beach")
    populate(site, band(beach_m, beach_m + 35), "shallows")
    populate(site, band(beach_m + 35, size_m - 30), "open_water")
