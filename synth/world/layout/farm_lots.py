"""Fields, pasture and farms."""

from synth.world.layout import dressing, traffic
from synth.world.layout.plot import Plot
from synth.world.layout.populate import populate
from synth.world.layout.site import Site


def _boundary(site: Site, plot: Plot) -> None:
    for strip in plot.edges(2)[:2]:
        if site.chance(site.config.world.hedges):
            dressing.add_border(site, strip, "hedge", site.rng.uniform(1.3, 2.4))
            populate(site, strip, "hedgerow")
        elif site.chance(0.3):
            dressing.add_avenue(site, strip)
        elif site.chance(0.4 * site.clutter):
            dressing.add_border(site, strip, "fence")


def field(site: Site, plot: Plot) -> None:
    rng, land, sown = site.rng, site.land, plot.inset(site.rng.uniform(1.5, 4))
    bare = site.chance(0.75 if site.conditions.season == "winter" else 0.3)
    land.paint(dressing.open_ground(site, "ploughed" if bare else "crop"), sown.outline(3))
    ruts, across = land.surface("soil"), sown.turned()
    for u_m in across.steps(rng.uniform(12, 24)):
        for wheel_m in (-0.9, 0.9):
            land.paint(ruts, across.part(u_m + wheel_m, 0, 0.35, across.width_m).outline())
    _boundary(site, plot)
    populate(site, plot, "field")
    populate(site, sown, "stubble", times=rng.choice((0.05, 1)))


def meadow(site: Site, plot: Plot) -> None:
    site.land.paint(dressing.lawn(site), plot.inset(1).outline(4))
    dressing.add_bare_patches(site, plot, 8)
    _boundary(site, plot)
    populate(site, plot, "meadow")
    populate(site, plot, "wild", times=0.25)


def farmyard(site: Site, plot: Plot) -> None:
    rng, land = site.rng, site.land
    yard = plot.part(0, 0, min(plot.length_m - 4, 55), min(plot.width_m - 4, 42))
    land.level(yard)
    land.paint(land.surface(rng.choice(("gravel", "concrete", "soil"))), yard.outline(5))
    u_m, v_m = yard.length_m / 4, yard.width_m / 4
    for kind, body in (
        ("barn", yard.part(-u_m, v_m, 1.7 * u_m, 1.2 * v_m)),
        ("house", yard.part(u_m, -v_m, 12, 10)),
        ("barn", yard.part(u_m, v_m, 1.3 * u_m, v_m)),
    ):
        if all(map(land.is_free, [body.centre, *body.outline()])):
            dressing.add_building(site, body, kind)
    if land.claim(at := yard.anywhere(rng), 3):
        site.cast.place("tower", at)
    for _ in range(site.count(4 * site.vehicles)):
        if land.claim(at := yard.anywhere(rng), 3):
            traffic.add_vehicle(site, at, site.heading(), 9)
    dressing.add_lamp(site, yard.anywhere(rng), "street_lamp", site.heading())
    populate(site, yard, "farmyard", "town")
    for strip in plot.edges(4):
        populate(site, strip, "wood_edge", times=1.4)
