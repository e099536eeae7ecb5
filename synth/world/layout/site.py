"""A scene under construction."""

import math
import random
from collections.abc import Callable, Mapping
from importlib import import_module

from numpy.random import Generator

from synth.config.render import RenderConfig
from synth.config.types import quantile
from synth.config.vocabulary import Kind, vocabulary
from synth.world.climate import Conditions
from synth.world.layout.casting import Casting, UserAssets
from synth.world.layout.land import Land
from synth.world.layout.plot import Plot, Point
from synth.world.scene import Mark

_DENSITY_OF_ROLE = {
    **{"person": "people", "vehicle": "vehicles", "animal": "animals", "boat": "boats"},
    **dict.fromkeys(("tree", "plant"), "trees"),
}


class Site:
    def __init__(
        self,
        config: RenderConfig,
        conditions: Conditions,
        split: str,
        user_assets: UserAssets,
        rng: Generator,
    ) -> None:
        self.config, self.conditions, self.arrays_rng = config, conditions, rng
        # Layout makes tens of thousands of single draws, which `random` does ten times faster.
        self.rng = random.Random(int(rng.integers(2**63)))
        world = config.world
        self.people, self.vehicles, self.animals, self.boats, self.trees, self.clutter = (
            quantile(getattr(world, name), rng.random())
            for name in ("people", "vehicles", "animals", "boats", "trees", "clutter")
        )
        self.lamps_lit = rng.uniform(*config.visible.lamps_lit) * (conditions.sun[2] < 0.03)
        # Cars that stood in the same weather have much the same history.
        self.car_soak_k = rng.uniform(-1, 3) if conditions.night else rng.uniform(-1, 8)
        self.lot_snow_chance = conditions.snow_cover
        self.tile = Plot(complex(world.size_m, world.size_m) / 2, world.size_m, world.size_m)
        self.land = Land(world.size_m, self.rng)
        self.cast = Casting(config, split, user_assets, self.rng)
        self.marks: list[Mark] = []
        self.lanes: list[tuple[float, ...]] = []  # rows of LANE
        self._residents: dict[str, dict[Kind, float]] = {}

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def count(self, expected: float) -> int:
        """A whole number that averages `expected`."""
        return int(expected * (0.4 + 1.2 * self.rng.random()) + self.rng.random())

    def heading(self) -> float:
        return self.rng.random() * math.tau

    def density(self, kind: Kind) -> float:
        return getattr(self, _DENSITY_OF_ROLE.get(kind.role, "clutter"))

    def residents(self, place: str) -> dict[Kind, float]:
        """The usual groups a hectare of each kind that lives there in this season."""
        if place not in self._residents:
            changed, season = self.config.world.populations, self.conditions.season
            rates = {
                kind: changed.get(name, {}).get(place, kind.lives.get(place, 0))
                * kind.seasons.get(season, 1)
                for name, kind in vocabulary().kinds.items()
            }
            self._residents[place] = {kind: rate for kind, rate in rates.items() if rate}
        return self._residents[place]

    def mark(self, at: Point, yaw: float, size_m: tuple[float, float], **values: float) -> None:
        """Heat, light or foam on the ground: see `Mark`."""
        self.marks.append(Mark(at.real, at.imag, yaw, *size_m, **values))

    def add_lane(self, lane: Plot, speed_m_s: float) -> None:
        start = lane.at(-lane.length_m / 2, 0)
        self.lanes.append((start.real, start.imag, lane.yaw, lane.length_m, speed_m_s))


def registered(modules: Mapping[str, str], name: str) -> Callable[..., None]:
    """The function behind the name of a layout, a lot or a backdrop."""
    return getattr(import_module(f"synth.world.layout.{modules[name]}"), name)
