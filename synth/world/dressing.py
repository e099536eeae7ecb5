"""Places plants, lamps, clutter and wear."""

from synth.world.climate import pick
from synth.world.plot import Plot
from synth.world.site import Point, Site

_TREES: dict[str, dict[str, float]] = {
    "winter": {"bare_tree": 5, "broadleaf": 3, "conifer": 2},
    "spring": {"bare_tree": 1.5, "broadleaf": 6.5, "conifer": 2},
    "summer": {"bare_tree": 0.2, "broadleaf": 8, "conifer": 2},
    "autumn": {"bare_tree": 2, "broadleaf": 2, "conifer": 2, "autumn_tree": 4},
}
TOWN_CLUTTER = {
    "heap": 5, "cabinet": 3, "bollard": 1.5, "sign": 1, "bench": 1, "shed": 2.5, "scooter": 1.5,
    "garden_lamp": 1.5, "street_lamp": 1, "floodlight": 1.8, "post": 2.5,
}  # fmt: skip
WILD_CLUTTER = {"rock": 6, "log": 3, "animal": 0.4, "heap": 0.7, "post": 2}
_LAMP_POOL_M = {"street_lamp": 11.0, "garden_lamp": 5.0, "floodlight": 20.0}


def lawn(site: Site) -> int:
    dry = {"winter": 0.7, "autumn": 0.35}.get(site.conditions.season, 0.15)
    return site.surface("dry_grass" if site.chance(dry) else "grass")


def tree_kind(site: Site) -> str:
    return pick(site.rng, _TREES[site.conditions.season])


def add_tree(site: Site, at: Point, kind: str, size: float) -> None:
    if site.claim(at):
        width, height = (size * site.rng.uniform(0.8, 1.2) for _ in range(2))
        site.place(kind, at, scale=(width, width, height))


def add_trees(site: Site, plot: Plot, per_hectare: float, size: float = 1.0) -> None:
    usual = tree_kind(site)
    for _ in range(site.count(per_hectare * plot.hectares * site.trees)):
        kind = usual if site.chance(0.5) else tree_kind(site)
        add_tree(site, plot.anywhere(site.rng), kind, size * site.rng.uniform(0.55, 1.3))


def add_avenue(site: Site, strip: Plot) -> None:
    kind, size = tree_kind(site), site.rng.uniform(0.55, 1.2)
    for u_m in strip.steps(size * site.rng.uniform(5, 10)):
        if site.chance(0.8 * site.trees):
            add_tree(site, strip.at(u_m, site.rng.uniform(-0.3, 0.3)), kind, size)


def add_bushes(site: Site, plot: Plot, per_hectare: float) -> None:
    for _ in range(site.count(per_hectare * plot.hectares * site.trees)):
        if site.claim(at := plot.anywhere(site.rng)):
            site.place("bush", at, scale=site.rng.uniform(0.4, 1.9))


def add_border(site: Site, strip: Plot, kind: str, size: float = 1.0) -> None:
    """A hedge or a fence along a strip, with gaps."""
    shape, kept = site.shape(kind), site.rng.uniform(0.6, 1) if kind == "hedge" else 0.97
    # Clipped into separate blocks, a hedge looks much like a row of parked cars.
    clipped = kind == "hedge" and site.chance(0.35)
    stretch = (site.rng.uniform(0.4, 0.85), site.rng.uniform(1, 1.8)) if clipped else (1, 1)
    for u_m in strip.steps(4 * size):
        if site.chance(kept) and site.claim(at := strip.at(u_m, 0)):
            site.place(shape, at, strip.yaw, (size * stretch[0], size * stretch[1], size))


def add_lamp(site: Site, at: Point, kind: str, yaw: float) -> None:
    if not site.claim(at):
        return
    lit = site.chance(site.lamps_lit)
    site.place(kind, at, yaw, engine=lit * site.rng.uniform(0.3, 1), lit=lit)
    if lit:
        pool_m = _LAMP_POOL_M[kind]
        centre = Plot(at, 0, 0, yaw).at(pool_m * 0.25, 0)
        site.lamp_pools.append((*centre, yaw, pool_m, pool_m, site.rng.uniform(0.3, 0.8)))


def add_clutter(site: Site, plot: Plot, count: float, kinds: dict[str, float]) -> None:
    rng = site.rng
    for _ in range(site.count(2.5 * count * site.clutter)):
        kind, row = pick(rng, kinds), Plot(plot.anywhere(rng), 0, 0, plot.yaw)
        if kind in _LAMP_POOL_M:
            add_lamp(site, row.centre, kind, site.heading())
            continue
        shape, gap_m = site.shape(kind), rng.uniform(1.1, 2) * (1 + 2 * (kind == "shed"))
        yaw = plot.yaw if site.chance(0.6) else None
        engine, scale = rng.random() * site.chance(0.6), rng.uniform(0.8, 1.25)
        for place in range(rng.randint(1, 6) if kind == "bollard" or site.chance(0.12) else 1):
            if site.claim(at := row.at(place * gap_m, 0), 1.5 * (kind == "shed")):
                site.place(shape, at, yaw, scale, engine=engine * (kind != "scooter"))


def add_wear(site: Site, plot: Plot, material: str) -> None:
    """Repairs, covers and damp patches on a paved area."""
    rng = site.rng
    for _ in range(site.count(12 * plot.hectares * site.clutter)):
        size_m = min(rng.uniform(1, 9), plot.length_m), min(rng.uniform(0.4, 3), plot.width_m)
        patch = Plot(plot.inset(1.5).anywhere(rng), *size_m, plot.yaw)
        site.paint(site.surface(material), patch.outline() if site.chance(0.7) else patch.blot(rng))
    for _ in range(site.count(50 * plot.hectares * site.clutter)):
        cover = Plot(plot.anywhere(rng), rng.uniform(0.4, 1.1), rng.uniform(0.4, 0.8), plot.yaw)
        outline = cover.arc(rng.uniform(0.28, 0.5)) if site.chance(0.7) else cover.outline()
        site.paint(site.surface("manhole"), outline)
        if site.chance(0.3):
            site.heat_marks.append((*cover.centre, 0, 1.2, 1.2, rng.uniform(0.5, 3)))
    for _ in range(site.count(25 * plot.hectares * site.clutter)):
        size_m = rng.uniform(0.6, 12), rng.uniform(0.5, 2.5)
        yaw = plot.yaw if site.chance(0.6) else site.heading()
        site.heat_marks.append((*plot.anywhere(rng), yaw, *size_m, rng.gauss(-0.2, 0.9)))


def add_spots(site: Site, plot: Plot) -> None:
    """Drips, leaks, litter and stones: smudges of about a person's size."""
    rng, surfaces = site.rng, [site.surface("spot") for _ in range(16)]
    for _ in range(site.count(110 * plot.hectares * site.clutter)):
        (x_m, y_m), size_m = plot.anywhere(rng), rng.uniform(0.08, 0.4)
        path = [(x_m + rng.gauss(0, size_m), y_m + rng.gauss(0, size_m)) for _ in range(3)]
        site.stroke(rng.choice(surfaces), path, rng.uniform(0.1, 0.4))


def add_bare_patches(site: Site, plot: Plot, per_hectare: float) -> None:
    rng = site.rng
    for _ in range(site.count(per_hectare * plot.hectares)):
        size_m = rng.uniform(1, 9)
        patch = Plot(
            plot.inset(3).anywhere(rng), size_m, size_m * rng.uniform(0.4, 1), site.heading()
        )
        site.paint(site.surface("soil") if site.chance(0.4) else lawn(site), patch.blot(rng))


def add_building(site: Site, plot: Plot, kind: str) -> None:
    """A building stretched to fill the plot."""
    shape = site.shape(kind)
    length_m, width_m = 2 * site.meshes[shape.mesh].bounds[1, :2]
    scale = (plot.length_m / length_m, plot.width_m / width_m, site.rng.uniform(0.9, 1.15))
    site.reserve(plot.outline())
    heated, engine = site.rng.uniform(0.2, 1), site.rng.random()
    lit = site.chance(site.lamps_lit)
    site.place(shape, plot.centre, plot.yaw, scale, heated=heated, engine=engine, lit=lit)


def add_ground_models(site: Site, tile: Plot) -> None:
    """Scatter the user's own models over whatever ground is free."""
    for model in site.user_models("ground"):
        for _ in range(round(model.per_hectare * tile.hectares)):
            size_m = site.rng.uniform(*model.size_m)
            spots = (tile.anywhere(site.rng) for _ in range(20))
            if at := next((spot for spot in spots if site.claim(spot, size_m / 2)), None):
                engine = site.rng.random() * site.chance(0.5)
                site.place(site.user_shape(model), at, scale=size_m, engine=engine, heated=engine)
