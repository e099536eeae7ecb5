"""A cast under construction: which shapes it uses, and where each stands."""

import math
from collections.abc import Mapping
from random import Random
from typing import Any

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured
from numpy.random import Generator

from synth.config.render import RenderConfig
from synth.config.vocabulary import vocabulary
from synth.config.world import UserModel
from synth.core.boxes import NO_CLASS
from synth.world.assets.catalogue import Asset, asset, variants_for
from synth.world.layout.plot import Point
from synth.world.mesh import MeshPart
from synth.world.scene import INSTANCE, Cast, Heat, Motion, Stance
from synth.world.surfaces import Surfaces, draw_surfaces

UPRIGHT, STILL, COLD = Stance(), Motion(), Heat()
_INSTANCE_VALUES = 8 + len(UPRIGHT + STILL + COLD)
UserAssets = Mapping[int, Asset]  # by position in `RenderConfig.models`


class Casting:
    def __init__(
        self, config: RenderConfig, split: str, user_assets: UserAssets, rng: Random
    ) -> None:
        self._config, self._split, self._user_assets, self._rng = config, split, user_assets, rng
        self._used: dict[Asset, tuple[int, int]] = {}  # its number, and its class
        self._variants: dict[str, list[int]] = {}
        self._rows: list[tuple[float, ...]] = []
        self._pinned: list[int] = []

    def asset(self, name: str, **traits: Any) -> Asset:
        """One of the few variants of a kind that this cast uses."""
        kind = vocabulary().kinds[name]
        if name not in self._variants:
            allowed = variants_for(kind, self._split)
            self._variants[name] = self._rng.sample(allowed, min(len(allowed), kind.per_scene))
        return asset(kind, self._rng.choice(self._variants[name]), **traits)

    def user_models(self, place: str) -> list[tuple[UserModel, Asset]]:
        return [
            (model, self._user_assets[row])
            for row, model in enumerate(self._config.models)
            if model.place == place and model.split in ("both", self._split)
        ]

    def stand_in(self, place: str) -> tuple[Asset, float] | None:
        """A user's model to use instead of the next built-in one, by its share, and its size."""
        models = self.user_models(place)
        shares = [model.share for model, _ in models]
        if not models or self._rng.random() >= sum(shares):
            return None
        model, shape = self._rng.choices(models, shares)[0]
        return shape, self._rng.uniform(*model.size_m)

    def class_of(self, kind: str, label: str | None) -> int:
        """A species that is a class of its own goes by that, and not by `animal`."""
        classes = self._config.classes
        name = kind if label and kind in classes else label
        return classes.index(name) if name in classes else NO_CLASS

    def place(
        self,
        what: str | Asset,
        at: Point,
        yaw: float | None = None,
        scale: float | tuple[float, float, float] = 1.0,
        *,
        stance: Stance = UPRIGHT,
        motion: Motion = STILL,
        heat: Heat = COLD,
    ) -> None:
        shape = self.asset(what) if isinstance(what, str) else what
        if shape not in self._used:
            self._used[shape] = len(self._used), self.class_of(shape.kind, shape.label)
        yaw = self._rng.random() * math.tau if yaw is None else yaw
        scales = scale if isinstance(scale, tuple) else (scale, scale, scale)
        self._rows.append(
            (*self._used[shape], at.real, at.imag, yaw, *scales, *stance, *motion, *heat)
        )

    def pin_last(self, count: int) -> None:
        """The last few belong together, as a rider and a bicycle do, and are never thinned out."""
        self._pinned += range(len(self._rows) - count, len(self._rows))

    def finished(self, rng: Generator, grounded: bool) -> Cast:
        values = np.array(self._rows, float).reshape(-1, _INSTANCE_VALUES)
        instances = unstructured_to_structured(values, INSTANCE, casting="unsafe")
        if grounded and self._config.world.balance:
            instances = instances[self._balanced(instances["class_id"], rng)]
        assets = tuple(self._used)
        return Cast(assets, instances, *self._surfaces(assets, instances, rng), grounded)

    def _balanced(self, class_id: np.ndarray, rng: Generator) -> np.ndarray:
        """Which rows stay, when the commoner classes are thinned out to the wanted shares."""
        shares = {self._config.classes.index(n): s for n, s in self._config.world.balance.items()}
        rows = {number: np.flatnonzero(class_id == number) for number in shares}
        whole = min((len(rows[n]) / s for n, s in shares.items() if s and len(rows[n])), default=0)
        kept = np.ones(len(class_id), bool)
        for number, share in shares.items():
            loose = rng.permutation(np.setdiff1d(rows[number], self._pinned))
            kept[loose[: len(rows[number]) - round(whole * share)]] = False
        return kept

    def _surfaces(
        self, assets: tuple[Asset, ...], instances: np.ndarray, rng: Generator
    ) -> tuple[Surfaces, np.ndarray]:
        """One for each part of each instance, and the first of each instance."""
        materials = self._config.materials
        row_of = {name: row for row, name in enumerate(materials)}
        parts: list[MeshPart] = [part for shape in assets for part in shape.mesh.parts]
        per_asset = np.array([len(shape.mesh.parts) for shape in assets], int)
        counts = per_asset[instances["asset"]]
        owner, first = np.arange(len(counts)).repeat(counts), counts.cumsum() - counts
        starts = (per_asset.cumsum() - per_asset)[instances["asset"]]
        part = np.arange(len(owner)) + (starts - first)[owner]
        material = np.array([row_of[p.material] for p in parts], int)[part]
        states = (instances[key][owner] for key in ("engine", "cabin", "lit"))
        surfaces = draw_surfaces(materials, material, rng, owner, *states)
        surfaces.rows["offset_k"] += instances["soak_k"][owner]
        surfaces.rows["airflow"] = instances["airflow"][owner]
        for number, given in enumerate(parts):
            if given.colour or given.texture:
                rows = np.flatnonzero(part == number)
                surfaces.rows["colour"][rows] = given.colour or (1, 1, 1)
                if given.texture:
                    surfaces.textures.update(dict.fromkeys(rows.tolist(), given.texture))
        return surfaces, first.astype(np.int32)
