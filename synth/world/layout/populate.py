"""Scatters over a plot whatever the registry says lives there."""

import math
from collections.abc import Callable

from synth.config.vocabulary import Kind, vocabulary
from synth.world.climate import pick
from synth.world.layout import actors, dressing
from synth.world.layout.land import FREE, WATER
from synth.world.layout.plot import Plot
from synth.world.layout.site import Site, registered
from synth.world.scene import Heat, Stance

_ALONG = ("pavement", "busy_pavement", "path", "lane", "running_lane")  # people walk their length


def populate(site: Site, plot: Plot, *places: str, times: float = 1.0) -> None:
    """The plot is each of these places at once, `times` as densely as usual."""
    hectares = plot.hectares * times
    for place in places:
        for kind, per_hectare in site.residents(place).items():
            for _ in range(site.count(per_hectare * hectares * site.density(kind))):
                _PLACERS[kind.role](site, kind, plot, place)


def fill_with_lots(site: Site, land: Plot, longest_m: float) -> None:
    for lot in land.divided(site.rng, longest_m):
        fill = registered(vocabulary().lots, pick(site.rng, site.config.world.lots))
        fill(site, lot.reversed() if site.chance(0.5) else lot)


def scatter_user_models(site: Site) -> None:
    """Over whatever ground or water is free."""
    for place, use in (("ground", FREE), ("water", WATER)):
        for model, shape in site.cast.user_models(place):
            hectares = (site.land.use == WATER).sum() / 1e4 if use == WATER else site.tile.hectares
            for _ in range(round(model.per_hectare * hectares)):
                size_m = site.rng.uniform(*model.size_m)
                spots = (site.tile.anywhere(site.rng) for _ in range(200 if use == WATER else 20))
                at = next((s for s in spots if site.land.claim(s, size_m / 2, use)), None)
                if at is not None:
                    engine = site.rng.random() * site.chance(0.5)
                    site.cast.place(shape, at, scale=size_m, heat=Heat(engine, engine))


def _people(site: Site, kind: Kind, plot: Plot, place: str) -> None:
    usual = vocabulary().poses_by_place.get(place, kind.poses)
    poses = usual if usual.get("swim") else site.config.world.poses or usual
    yaw = plot.yaw + site.rng.choice((0, math.pi)) if place in _ALONG else None
    actors.add_company(site, plot.anywhere(site.rng), pick(site.rng, poses), yaw)


def _animals(site: Site, kind: Kind, plot: Plot, _: str) -> None:
    if mix := site.config.world.animal_mix:
        kind = vocabulary().kinds[pick(site.rng, mix)]
    actors.add_herd(site, kind, plot.anywhere(site.rng))


def _boat(site: Site, kind: Kind, plot: Plot, _: str) -> None:
    speed_m_s = site.rng.uniform(1, 8) * site.chance(0.6)
    # Boats under way follow the shore, so that a clip never runs one aground.
    yaw = plot.yaw + site.rng.choice((0, math.pi)) if speed_m_s else site.heading()
    if site.land.claim(at := plot.anywhere(site.rng), 6, WATER):
        actors.add_boat(site, site.cast.asset(kind.name), at, yaw, speed_m_s)


def _float(site: Site, kind: Kind, plot: Plot, _: str) -> None:
    if site.land.claim(at := plot.anywhere(site.rng), use=WATER):
        site.cast.place(kind.name, at, None, site.rng.uniform(*kind.scale), stance=Stance(-0.2))


def _plant(site: Site, kind: Kind, plot: Plot, place: str) -> None:
    size = site.rng.uniform(*kind.scale) * dressing.TREE_SIZES.get(place, 1) ** (
        kind.role == "tree"
    )
    dressing.add_plant(site, plot.anywhere(site.rng), kind.name, size)


def _lamp(site: Site, kind: Kind, plot: Plot, _: str) -> None:
    dressing.add_lamp(site, plot.anywhere(site.rng), kind.name, site.heading())


def _props(site: Site, kind: Kind, plot: Plot, _: str) -> None:
    """One, or a row."""
    rng, shape = site.rng, site.cast.asset(kind.name)
    first, step = plot.anywhere(rng), plot.axis * kind.gap_m * rng.uniform(0.7, 1.35)
    yaw, scale = plot.yaw if site.chance(0.6) else None, rng.uniform(*kind.scale)
    heat = Heat(engine=rng.random() * site.chance(0.6) * (kind.role == "prop"))
    for place in range(rng.randint(*kind.group) if site.chance(kind.group_chance) else 1):
        if site.land.claim(at := first + step * place, (kind.gap_m > 2) * kind.gap_m / 3):
            site.cast.place(shape, at, yaw, scale, heat=heat)


_PLACERS: dict[str, Callable[[Site, Kind, Plot, str], None]] = {
    **{"person": _people, "animal": _animals, "boat": _boat, "float": _float},
    **{"tree": _plant, "plant": _plant, "lamp": _lamp, "prop": _props, "cycle": _props},
}
