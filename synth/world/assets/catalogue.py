"""Meshes for the kinds of `configs/world.yaml`. A variant is the same mesh in every run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from typing import Any

from synth.config.vocabulary import Kind
from synth.core.seeding import generator
from synth.world.mesh import Mesh

CYCLE_STEPS = 8  # meshes in a stride or a wing beat
_CYCLING_POSES = ("walk", "run", "fly")


@dataclass(frozen=True, eq=False)
class Asset:
    """One shape. Its finer mesh and the steps of its stride are made when a view needs them."""

    kind: str
    label: str | None
    make: Callable[[int, bool], Mesh]  # from the step of its cycle, and whether it is near
    cycle_steps: int = 1
    near_px_per_m: float = 0.0  # seen larger than this, it is near; 0 if it has one mesh
    traits: Mapping[str, Any] = field(default_factory=dict)  # such as its pose, for the record

    @classmethod
    def rigid(cls, kind: str, label: str | None, mesh: Mesh) -> "Asset":
        return cls(kind, label, lambda _step, _near: mesh)

    @cached_property
    def mesh(self) -> Mesh:
        """As it is seen from afar, at the start."""
        return self.make(0, False)


def variants_for(kind: Kind, split: str) -> list[int]:
    """Train and val never share a target's shape."""
    return [v for v in range(kind.variants) if not kind.label or (v % 5 == 4) == (split == "val")]


@cache
def asset(kind: Kind, variant: int, **traits: Any) -> Asset:
    module, function = kind.make.split(".")
    maker = getattr(import_module(f"synth.world.assets.{module}"), function)
    cycles = traits.get("pose") in _CYCLING_POSES

    def make(step: int, near: bool) -> Mesh:
        options = {**kind.options, **traits}
        options |= {"near": near} if kind.near_px_per_m else {}
        options |= {"phase": step / CYCLE_STEPS} if cycles else {}
        return maker(generator(0, variant, f"{kind.name} {sorted(traits.items())}"), **options)

    return Asset(
        kind.name, kind.label, make, CYCLE_STEPS if cycles else 1, kind.near_px_per_m, traits
    )
