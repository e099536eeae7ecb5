"""What fills open country."""

from synth.world import actors, dressing
from synth.world.actors import RESTING, STROLLING
from synth.world.dressing import TOWN_CLUTTER, WILD_CLUTTER
from synth.world.plot import Plot
from synth.world.site import Site


def _cover(site: Site, plot: Plot, surface: int) -> None:
    """Spill over the plot's straight edges, as wild ground does."""
    site.paint(surface, plot.inset(-0.15 * plot.width_m).blot(site.rng))


def woods(site: Site, plot: Plot) -> None:
    _cover(site, plot, site.surface("leaf_litter"))
    dressing.add_bare_patches(site, plot, 15)
    actors.add_people(site, plot, 14 * plot.hectares, RESTING)
    dressing.add_trees(site, plot, 190, 1.35)
    dressing.add_bushes(site, plot, 90)
    dressing.add_clutter(site, plot, 40 * plot.hectares, WILD_CLUTTER)


def clearing(site: Site, plot: Plot) -> None:
    _cover(site, plot, dressing.lawn(site))
    dressing.add_bare_patches(site, plot, 30)
    if site.chance(0.4 * site.vehicles) and site.claim(at := plot.inset(8).anywhere(site.rng), 3):
        actors.add_vehicle(site, at, site.heading(), longest_m=7)
    actors.add_people(site, plot, 22 * plot.hectares, RESTING)
    for strip in plot.edges(7):
        dressing.add_trees(site, strip, 70, 1.1)
    dressing.add_bushes(site, plot, 70)
    dressing.add_clutter(site, plot, 50 * plot.hectares, WILD_CLUTTER)


def pond(site: Site, plot: Plot) -> None:
    shore = plot.inset(2).blot(site.rng)
    if not all(map(site.is_free, shore)):  # a lane runs through
        return clearing(site, plot)
    site.paint(dressing.lawn(site), plot.outline())
    site.paint(site.surface("water"), shore)
    site.stroke(site.surface("soil"), shore, site.rng.uniform(0.5, 1.5), closed=True)
    site.reserve(shore)
    actors.add_people(site, plot, 25 * plot.hectares, RESTING)
    dressing.add_trees(site, plot, 70)
    dressing.add_bushes(site, plot, 120)
    dressing.add_clutter(site, plot, 50 * plot.hectares, WILD_CLUTTER)


def _boundary(site: Site, plot: Plot) -> None:
    for strip in plot.edges(2)[:2]:
        if site.chance(site.config.world.hedges):
            dressing.add_border(site, strip, "hedge", site.rng.uniform(1.3, 2.4))
            dressing.add_trees(site, strip, 250, 1.2)
        elif site.chance(0.3):
            dressing.add_avenue(site, strip)
        elif site.chance(0.4 * site.clutter):
            dressing.add_border(site, strip, "fence")


def field(site: Site, plot: Plot) -> None:
    rng, sown = site.rng, plot.inset(site.rng.uniform(1.5, 4))
    bare = site.chance(0.75 if site.conditions.season == "winter" else 0.3)
    site.paint(site.surface("ploughed" if bare else "crop"), sown.outline(3))
    ruts, across = site.surface("soil"), sown.turned()
    for u_m in across.steps(rng.uniform(12, 24)):
        for wheel_m in (-0.9, 0.9):
            site.paint(ruts, across.part(u_m + wheel_m, 0, 0.35, across.width_m).outline())
    _boundary(site, plot)
    actors.add_people(site, plot, 10 * plot.hectares, RESTING)
    dressing.add_clutter(site, sown, rng.choice((2, 30)) * plot.hectares, {"bale": 5, "rock": 1})


def meadow(site: Site, plot: Plot) -> None:
    rng = site.rng
    site.paint(dressing.lawn(site), plot.inset(1).outline(4))
    dressing.add_bare_patches(site, plot, 12)
    _boundary(site, plot)
    size = rng.choice((1, 1, 1.9))
    for _ in range(site.count(rng.choice((0, 35)) * plot.hectares * site.clutter)):
        if site.claim(at := plot.inset(4).anywhere(rng), size / 2):
            site.place("animal", at, scale=size * rng.uniform(0.85, 1.1), passing=True)
    actors.add_people(site, plot, 12 * plot.hectares, RESTING)
    dressing.add_trees(site, plot, 6, 1.3)
    dressing.add_bushes(site, plot, 20)
    dressing.add_clutter(site, plot, 12 * plot.hectares, WILD_CLUTTER)


def farmyard(site: Site, plot: Plot) -> None:
    rng, yard = site.rng, plot.part(0, 0, min(plot.length_m - 4, 55), min(plot.width_m - 4, 42))
    site.paint(site.surface(rng.choice(("gravel", "concrete", "soil"))), yard.outline(5))
    u_m, v_m = yard.length_m / 4, yard.width_m / 4
    for kind, body in (
        ("barn", yard.part(-u_m, v_m, 1.7 * u_m, 1.2 * v_m)),
        ("house", yard.part(u_m, -v_m, 12, 10)),
        ("barn", yard.part(u_m, v_m, 1.3 * u_m, v_m)),
    ):
        if all(map(site.is_free, [body.centre, *body.outline()])):
            dressing.add_building(site, body, kind)
    if site.claim(at := yard.anywhere(rng), 3):
        site.place("tower", at)
    for _ in range(site.count(4 * site.vehicles)):
        if site.claim(at := yard.anywhere(rng), 3):
            actors.add_vehicle(site, at, site.heading(), longest_m=9)
    dressing.add_lamp(site, yard.anywhere(rng), "street_lamp", site.heading())
    dressing.add_clutter(site, yard, 12, TOWN_CLUTTER | {"bale": 4, "log": 2})
    actors.add_people(site, yard, 3, STROLLING)
    for strip in plot.edges(4):
        dressing.add_trees(site, strip, 100)
