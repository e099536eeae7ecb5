"""A scene under construction: its ground map, and the things placed on it so far."""

from __future__ import annotations

import math
import random
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from synth.config.render import RenderConfig, UserModel
from synth.core.boxes import NO_CLASS
from synth.world.assets.catalogue import CYCLE_STEPS, KINDS, asset, variants_for
from synth.world.climate import Conditions
from synth.world.mesh import Mesh

GROUND_TEXELS = 3072
_SUBTEXEL_BITS = 3
Point = tuple[float, float]
Vector = tuple[float, float, float]


class Site:
    def __init__(
        self, config: RenderConfig, conditions: Conditions, split: str, rng: Generator
    ) -> None:
        self.config, self.conditions, self.split = config, conditions, split
        self.size_m = config.world.size_m
        # Layout makes tens of thousands of single draws, which `random` does ten times faster.
        self.rng = random.Random(int(rng.integers(2**63)))
        world = config.world
        self.people, self.vehicles, self.trees, self.clutter = (
            rng.uniform(*span)
            for span in (world.people, world.vehicles, world.trees, world.clutter)
        )
        self.lamps_lit = rng.uniform(*config.visible.lamps_lit) * conditions.night
        # Cars that stood in the same weather have much the same history.
        self.car_soak_k = rng.uniform(-1, 3) if conditions.night else rng.uniform(-1, 8)
        self.ground = np.zeros((GROUND_TEXELS, GROUND_TEXELS), np.uint8)
        self.ground_materials: list[str] = []
        self.meshes: list[Mesh] = []
        self.instances: list[tuple[Any, ...]] = []  # rows of INSTANCE
        self.heat_marks: list[tuple[float, ...]] = []  # rows of MARK
        self.lamp_pools: list[tuple[float, ...]] = []
        self._taken = np.zeros((int(self.size_m) + 1,) * 2, np.uint8)  # one cell a square metre
        self._first_mesh: dict[Any, int] = {}
        self._variants: dict[str, list[int]] = {}

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def count(self, expected: float) -> int:
        """A whole number that averages `expected`."""
        return int(expected * self.rng.uniform(0.4, 1.6) + self.rng.random())

    def heading(self) -> float:
        return self.rng.uniform(0, math.tau)

    def surface(self, material: str) -> int:
        """A new ground surface, or an earlier one once the map's 256 are used up."""
        used = self.ground_materials
        alike = [row for row, name in enumerate(used) if name == material]
        if alike and (len(used) >= 230 or len(alike) >= 24):
            return self.rng.choice(alike)
        used.append(material)
        return len(used) - 1

    def _texels(self, points: list[Point]) -> np.ndarray:
        texels = np.array(points) * (GROUND_TEXELS / self.size_m) - 0.5
        return (texels * 2**_SUBTEXEL_BITS).round().astype(np.int32)

    def paint(self, surface: int, outline: list[Point]) -> None:
        cv2.fillPoly(self.ground, [self._texels(outline)], surface, shift=_SUBTEXEL_BITS)

    def stroke(self, surface: int, path: list[Point], width_m: float, closed: bool = False) -> None:
        thickness = max(1, round(width_m * GROUND_TEXELS / self.size_m - 0.7))  # OpenCV draws wide
        lines = [self._texels(path)]
        cv2.polylines(self.ground, lines, closed, surface, thickness, shift=_SUBTEXEL_BITS)

    def reserve(self, outline: list[Point]) -> None:
        cv2.fillPoly(self._taken, [np.array(outline).astype(np.int32)], 1)

    def is_free(self, at: Point) -> bool:
        return not self._taken[int(at[1] % self.size_m), int(at[0] % self.size_m)]

    def claim(self, at: Point, radius_m: float = 0.0) -> bool:
        """Take the ground round a point, if none of it is taken."""
        x, y = at[0] % self.size_m, at[1] % self.size_m
        rows = slice(max(0, int(y - radius_m)), int(y + radius_m) + 1)
        cells = self._taken[rows, max(0, int(x - radius_m)) : int(x + radius_m) + 1]
        if np.count_nonzero(cells):
            return False
        cells.fill(1)
        return True

    def shape(self, kind: str) -> Shape:
        """One of the few variants of an asset that this scene uses."""
        if kind not in self._variants:
            allowed = variants_for(kind, self.split)
            self._variants[kind] = self.rng.sample(
                allowed, min(len(allowed), KINDS[kind].per_scene)
            )
        variant = self.rng.choice(self._variants[kind])
        steps = CYCLE_STEPS if KINDS[kind].cycles and self.config.clip.frames else 1
        if (kind, variant) not in self._first_mesh:
            self._first_mesh[kind, variant] = len(self.meshes)
            self.meshes += [asset(kind, variant, step) for step in range(steps)]
        return Shape(self._first_mesh[kind, variant], steps, KINDS[kind].label)

    def user_models(self, place: str) -> list[UserModel]:
        return [
            m for m in self.config.models if m.place == place and m.split in ("both", self.split)
        ]

    def user_shape(self, model: UserModel) -> Shape:
        """The model, 1 m along its longest side."""
        from synth.world.user_models import load_user_model  # trimesh is slow to import

        if id(model) not in self._first_mesh:
            self._first_mesh[id(model)] = len(self.meshes)
            self.meshes.append(load_user_model(model))
        return Shape(self._first_mesh[id(model)], 1, model.label)

    def stand_in(self, place: str) -> UserModel | None:
        """A user's model to use instead of the next built-in one, by its share."""
        models = self.user_models(place)
        shares = [model.share for model in models]
        return self.rng.choices(models, shares)[0] if models and self.chance(sum(shares)) else None

    def place(
        self,
        what: str | Shape,
        at: Point,
        yaw: float | None = None,
        scale: float | Vector = 1.0,
        *,
        height_m: float = 0.0,
        tilt: Point = (0.0, 0.0),
        speed_m_s: float = 0.0,
        climb_m_s: float = 0.0,
        turn_back_s: float = 0.0,
        cycle_hz: float = 0.0,
        engine: float = 0.0,
        heated: float = 0.0,
        lit: bool = False,
        soak_k: float = 0.0,
        passing: bool = False,
        flies_in_shot: int = -1,
    ) -> None:
        shape = self.shape(what) if isinstance(what, str) else what
        yaw = self.heading() if yaw is None else yaw
        classes = self.config.classes
        self.instances.append(
            (
                shape.mesh,
                shape.cycle_steps,
                cycle_hz,
                (*at, height_m),
                (yaw, *tilt),
                scale if isinstance(scale, tuple) else (scale,) * 3,
                (speed_m_s * math.cos(yaw), speed_m_s * math.sin(yaw), climb_m_s),
                turn_back_s,
                classes.index(shape.label) if shape.label in classes else NO_CLASS,
                engine,
                heated,
                lit,
                soak_k,
                passing,
                flies_in_shot,
            )
        )


class Shape(NamedTuple):
    mesh: int
    cycle_steps: int
    label: str | None
