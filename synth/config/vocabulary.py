"""The one registry of what a world can hold: `configs/world.yaml`, as values."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from synth.config.layers import did_you_mean
from synth.config.types import shipped_yaml


@dataclass(frozen=True, eq=False)
class Kind:
    """One row of the registry. The file's header explains the columns."""

    name: str
    make: str
    role: str = "prop"
    label: str | None = None
    variants: int = 10
    per_scene: int = 3
    options: Mapping[str, Any] = field(default_factory=dict)
    near_px_per_m: float = 0.0
    scale: tuple[float, float] = (0.8, 1.25)
    group: tuple[int, int] = (1, 1)
    group_chance: float = 1.0
    gap_m: float = 1.5
    poses: Mapping[str, float] = field(default_factory=dict)
    seasons: Mapping[str, float] = field(default_factory=dict)
    pool_m: float = 0.0
    lives: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    kinds: Mapping[str, Kind]
    lots: Mapping[str, str]  # name -> its module in `world/layout`
    layouts: Mapping[str, str]
    backdrops: Mapping[str, str]
    poses_by_place: Mapping[str, Mapping[str, float]]  # of people

    def with_role(self, role: str) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind.role == role]

    @property
    def classes(self) -> list[str]:
        """All that can be labelled: the labels, and each species by its own name."""
        labels = [kind.label for kind in self.kinds.values() if kind.label]
        return list(dict.fromkeys([*labels, *self.with_role("animal")]))

    @property
    def places(self) -> set[str]:
        return {*self.lots, *(place for kind in self.kinds.values() for place in kind.lives)}


@cache
def vocabulary() -> Vocabulary:
    table = shipped_yaml("world")
    lots, layouts, backdrops = (
        {name: module for module, names in table[section].items() for name in names}
        for section in ("lots", "layouts", "backdrops")
    )
    kinds = {name: Kind(name, **row) for name, row in table["kinds"].items()}
    return Vocabulary(kinds, lots, layouts, backdrops, table["poses_by_place"])


def require_known(what: str, names: Iterable[str], known: Iterable[str]) -> None:
    """For a config's validators."""
    known = list(known)
    for name in names:
        if name not in known:
            raise ValueError(f"there is no {what} '{name}'. {did_you_mean(name, known)}")
