"""Woods, water, stony ground and savanna."""

import cmath

from synth.world.layout import dressing, traffic
from synth.world.layout.land import WATER
from synth.world.layout.plot import Plot
from synth.world.layout.populate import populate
from synth.world.layout.site import Site


def _cover(site: Site, plot: Plot, material: str) -> None:
    """Spill over the plot's straight edges, as wild ground does."""
    outline = plot.inset(-0.3 * plot.width_m).blot(site.rng)
    site.land.paint_across_edges(dressing.open_ground(site, material), outline)


def woods(site: Site, plot: Plot) -> None:
    _cover(site, plot, "leaf_litter")
    dressing.add_bare_patches(site, plot, 10)
    populate(site, plot, "woods", "wild")


def clearing(site: Site, plot: Plot) -> None:
    _cover(site, plot, site.rng.choice(("grass", "dry_grass", "veld")))
    dressing.add_bare_patches(site, plot, 20)
    at = plot.inset(8).anywhere(site.rng)
    if site.chance(0.4 * site.vehicles) and site.land.claim(at, 3):
        traffic.add_vehicle(site, at, site.heading(), 9)
    populate(site, plot, "clearing", "wild")
    for strip in plot.edges(7):
        populate(site, strip, "wood_edge")


def _dig(site: Site, basin: Plot, bank: str, bank_m: float) -> bool:
    """Fill a level hollow with water, unless a lane or a cliff is in the way."""
    land, shore = site.land, basin.blot(site.rng)
    if not all(map(land.is_free, shore)):
        return False
    land.level(Plot(basin.centre, basin.length_m * 0.9, basin.width_m * 0.9, basin.yaw))
    land.stroke(land.surface(bank), shore, 2 * bank_m, closed=True)
    land.paint(land.surface("water"), shore)
    land.reserve(shore, WATER)
    return True


def pond(site: Site, plot: Plot) -> None:
    site.land.paint(dressing.lawn(site), plot.outline())
    if _dig(site, plot.inset(2), "soil", site.rng.uniform(0.5, 1.5)):
        populate(site, plot, "pond", "wild")
    else:
        clearing(site, plot)


def scree(site: Site, plot: Plot) -> None:
    _cover(site, plot, "scree")
    dressing.add_bare_patches(site, plot, 8)
    populate(site, plot, "scree")


def _trail(site: Site, start: complex, length_m: float) -> None:
    """Worn by hooves."""
    path, course = [start], site.heading()
    for _ in range(int(length_m / 4)):
        course += site.rng.gauss(0, 0.18)
        path.append(path[-1] + cmath.rect(4, course))
    site.land.stroke(site.land.surface("track"), path, site.rng.uniform(0.3, 1.2))


def _veld(site: Site, plot: Plot, place: str) -> None:
    _cover(site, plot, "veld")
    dressing.add_bare_patches(site, plot, site.rng.uniform(0, 5))
    if site.chance(0.5):
        _trail(site, plot.anywhere(site.rng), plot.length_m)
    populate(site, plot, "veld")
    populate(site, plot, place, times=site.rng.uniform(0.3, 1.7))


def grassland(site: Site, plot: Plot) -> None:
    _veld(site, plot, "grassland")


def thicket(site: Site, plot: Plot) -> None:
    _veld(site, plot, "thicket")


def woodland(site: Site, plot: Plot) -> None:
    _veld(site, plot, "woodland")


def waterhole(site: Site, plot: Plot) -> None:
    _cover(site, plot, "veld")
    rng, size_m = site.rng, min(site.rng.uniform(15, 50), plot.width_m)
    basin = Plot(plot.centre, size_m, size_m * rng.uniform(0.5, 1), site.heading())
    site.land.paint(site.land.surface("sand"), basin.inset(-rng.uniform(5, 20)).blot(rng))
    for _ in range(rng.randint(2, 6)):
        _trail(site, plot.centre, rng.uniform(40, 120))
    if _dig(site, basin, "mud", rng.uniform(1, 4)):
        populate(site, basin.inset(-15), "waterhole", times=2)
    populate(site, plot, "veld")


def outcrop(site: Site, plot: Plot) -> None:
    """Boulders on bare rock, which stay warm through the night."""
    _cover(site, plot, "veld")
    slab = Plot(plot.anywhere(site.rng), site.rng.uniform(20, 60), 25, site.heading())
    site.land.paint_across_edges(site.land.surface("cliff"), slab.blot(site.rng))
    populate(site, slab, "outcrop", times=2)
    populate(site, plot, "veld")
