"""Places plants, lamps, buildings and wear."""

from synth.config.vocabulary import vocabulary
from synth.world.climate import pick
from synth.world.layout.plot import Plot, Point
from synth.world.layout.site import Site
from synth.world.scene import Heat

TREE_SIZES = {"planting": 0.75, "garden": 0.7, "woods": 1.35, "hedgerow": 1.2, "meadow": 1.3}
_DRY_GRASS_SHARE = {"winter": 0.7, "spring": 0.15, "summer": 0.15, "autumn": 0.35}
_BORDER_M = 4.0  # the length of one piece of hedge, fence or barrier


def open_ground(site: Site, material: str) -> int:
    """A surface of this material, unless it lies under snow."""
    return site.land.surface("snow" if site.chance(site.lot_snow_chance) else material)


def lawn(site: Site) -> int:
    dry = site.chance(_DRY_GRASS_SHARE[site.conditions.season])
    return open_ground(site, "dry_grass" if dry else "grass")


def pave(site: Site, plot: Plot, *materials: str) -> None:
    material = site.rng.choice(materials)
    site.land.paint(site.land.surface(material), plot.outline(site.rng.choice((0, 0, 2))))
    add_wear(site, plot, material)


def add_plant(site: Site, at: Point, kind: str, size: float) -> None:
    if site.land.claim(at):
        width, height = (size * (0.8 + 0.4 * site.rng.random()) for _ in range(2))
        site.cast.place(kind, at, scale=(width, width, height))


def add_avenue(site: Site, strip: Plot) -> None:
    if trees := site.residents("avenue"):
        kind, size = pick(site.rng, trees).name, site.rng.uniform(0.55, 1.2)
        for u_m in strip.steps(size * site.rng.uniform(5, 10)):
            if site.chance(0.8 * site.trees):
                add_plant(site, strip.at(u_m, site.rng.uniform(-0.3, 0.3)), kind, size)


def add_border(site: Site, strip: Plot, kind: str, size: float = 1.0) -> None:
    """A hedge, a fence or a barrier along a strip, with gaps."""
    shape, kept = site.cast.asset(kind), site.rng.uniform(0.6, 1) if kind == "hedge" else 0.97
    # Clipped into separate blocks, a hedge looks much like a row of parked cars.
    clipped = kind == "hedge" and site.chance(0.35)
    stretch = (site.rng.uniform(0.4, 0.85), site.rng.uniform(1, 1.8)) if clipped else (1, 1)
    for u_m in strip.steps(_BORDER_M * size):
        if site.chance(kept) and site.land.claim(at := strip.at(u_m, 0)):
            site.cast.place(shape, at, strip.yaw, (size * stretch[0], size * stretch[1], size))


def add_lamp(site: Site, at: Point, kind: str, yaw: float) -> None:
    if not site.land.claim(at):
        return
    lit = site.chance(site.lamps_lit)
    site.cast.place(kind, at, yaw, heat=Heat(engine=lit * site.rng.uniform(0.3, 1), lit=lit))
    if lit:
        pool_m = vocabulary().kinds[kind].pool_m
        centre = Plot(at, 0, 0, yaw).at(pool_m * 0.25, 0)
        site.mark(centre, yaw, (pool_m, pool_m), light=site.rng.uniform(0.3, 0.8))


def add_wear(site: Site, plot: Plot, material: str) -> None:
    """Repairs, covers and damp patches on a paved area."""
    rng, land, hectares = site.rng, site.land, plot.hectares * site.clutter
    for _ in range(site.count(12 * hectares)):
        size_m = min(rng.uniform(1, 9), plot.length_m), min(rng.uniform(0.4, 3), plot.width_m)
        patch = Plot(plot.inset(1.5).anywhere(rng), *size_m, plot.yaw)
        land.paint(land.surface(material), patch.outline() if site.chance(0.7) else patch.blot(rng))
    for _ in range(site.count(50 * hectares)):
        cover = Plot(plot.anywhere(rng), rng.uniform(0.4, 1.1), rng.uniform(0.4, 0.8), plot.yaw)
        if site.chance(0.7):
            land.stroke(land.surface("manhole"), [cover.centre] * 2, rng.uniform(0.55, 1))
        else:
            land.paint(land.surface("manhole"), cover.outline())
        if site.chance(0.3):
            site.mark(cover.centre, 0, (1.2, 1.2), heat_k=rng.uniform(0.5, 3))
    for _ in range(site.count(25 * hectares)):
        size_m = rng.uniform(0.6, 12), rng.uniform(0.5, 2.5)
        yaw = plot.yaw if site.chance(0.6) else site.heading()
        site.mark(plot.anywhere(rng), yaw, size_m, heat_k=rng.gauss(-0.2, 0.9))


def add_spots(site: Site, material: str, per_hectare: float) -> None:
    """Drips, leaks, litter and stones all over the tile: smudges of about a person's size."""
    rng, count = site.arrays_rng, site.count(per_hectare * site.tile.hectares * site.clutter / 16)
    for _ in range(16):
        centres = rng.uniform(0, site.land.size_m, (count, 1, 2))
        paths = centres + rng.normal(size=(count, 3, 2)) * rng.uniform(0.08, 0.4, (count, 1, 1))
        site.land.scribble(site.land.surface(material), paths, rng.uniform(0.1, 0.4))


def add_bare_patches(site: Site, plot: Plot, per_hectare: float) -> None:
    rng = site.rng
    for _ in range(site.count(per_hectare * plot.hectares)):
        size_m = rng.uniform(1, 9)
        at = plot.inset(3).anywhere(rng)
        patch = Plot(at, size_m, size_m * rng.uniform(0.4, 1), site.heading())
        site.land.paint(
            site.land.surface("soil") if site.chance(0.4) else lawn(site), patch.blot(rng)
        )


def add_building(site: Site, plot: Plot, kind: str) -> None:
    """A building stretched to fill the plot."""
    rng, shape = site.rng, site.cast.asset(kind)
    length_m, width_m = 2 * shape.mesh.bounds[1, :2]
    scale = (plot.length_m / length_m, plot.width_m / width_m, rng.uniform(0.9, 1.15))
    site.land.reserve(plot.outline())
    heat = Heat(rng.random(), rng.uniform(0.2, 1), site.chance(site.lamps_lit))
    site.cast.place(shape, plot.centre, plot.yaw, scale, heat=heat)
