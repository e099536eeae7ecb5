"""What is in an Unreal level: its meshes' materials, its targets and where to fly."""

from collections.abc import Container
from typing import Annotated, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    model_validator,
)

from airsim_envs.patterns import check_pattern

MAX_RULES = 200
MAX_RULE_CHARS = 1000
MAX_POOL = 5000
Number = TypeVar("Number", int, float)


def _ordered(bounds: tuple[Number, Number]) -> tuple[Number, Number]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"write the lower bound first: [{bounds[1]}, {bounds[0]}]")
    return bounds


NamePattern = Annotated[str, AfterValidator(lambda pattern: check_pattern(pattern, MAX_RULE_CHARS))]
Coordinate = Annotated[float, Field(ge=-1e5, le=1e5)]
_twice_if_one = BeforeValidator(lambda v: v if isinstance(v, list | tuple) else (v, v))
OneOrMoreNames = Annotated[
    tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)
]
SpanM = Annotated[tuple[Coordinate, Coordinate], _twice_if_one, AfterValidator(_ordered)]
Count = Annotated[int, Field(ge=0, le=MAX_POOL)]


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class MeshRule(_StrictModel):
    """Meshes whose whole name matches `pattern`, in any case. The last matching rule wins."""

    pattern: NamePattern
    material: str
    label: str | None = None  # a class name: each matching actor gets a box of its own
    else_label: str | None = None  # a broader class, for data sets that lack `label`
    nose_deg: float = 0.0  # where its mesh faces, clockwise from the actor's own forward axis


class TargetPool(_StrictModel):
    """A pool of actors that are stood at random places and headings in each frame."""

    label: str
    material: str
    # The first of these three that gives any actors makes the pool.
    move: NamePattern | None = None  # Movable actors of the level
    spawn: OneOrMoreNames = ()  # static meshes, taken in turn from those that the level has
    else_move: NamePattern | None = None  # for builds that cannot spawn
    count: Annotated[tuple[Count, Count], _twice_if_one, AfterValidator(_ordered)] = (1, 5)
    scale: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = (1.0, 1.0, 1.0)  # of a spawned mesh
    pivot_height_m: float = 0.0  # of a spawned mesh's origin above its feet, once scaled
    move_pivot_height_m: float = 0.0  # likewise, of an actor that is moved
    nose_deg: float = 0.0
    radius_m: PositiveFloat = 0.5  # the room it needs
    ground: OneOrMoreNames = ()  # materials it may stand on; empty means any level surface

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if not self.spawn and self.move is None:
            raise ValueError(f"target {self.label!r} needs `spawn` (assets) or `move` (a pattern)")
        return self


class Area(_StrictModel):
    """Where the camera looks, in metres from the player start."""

    north_m: SpanM = (-50.0, 50.0)
    east_m: SpanM = (-50.0, 50.0)
    ground_down_m: Coordinate | None = 0.0  # below the player start; None: measure it each frame


class Level(_StrictModel):
    default_material: str = "soil"  # of whatever no rule matches
    meshes: tuple[MeshRule, ...] = Field(default=(), max_length=MAX_RULES)
    targets: tuple[TargetPool, ...] = Field(default=(), max_length=MAX_RULES)
    area: Area = Area()
    # AirSim 1.4 to 1.6 cannot list their assets, and crash on an unknown one.
    trust_assets: bool = False

    @property
    def materials(self) -> list[str]:
        """Every material that is named, the default first."""
        named = [rule.material for rule in self.meshes] + [t.material for t in self.targets]
        standable = [material for target in self.targets for material in target.ground]
        return list(dict.fromkeys([self.default_material, *named, *standable]))

    @property
    def labels(self) -> list[str]:
        entries: tuple[MeshRule | TargetPool, ...] = (*self.targets, *self.meshes)
        return list(dict.fromkeys(entry.label for entry in entries if entry.label))

    def for_classes(self, classes: Container[str]) -> Self:
        """With each rule's `else_label` in place of a label that is not one of `classes`."""
        meshes = tuple(
            rule.model_copy(update={"label": rule.else_label})
            if rule.label and rule.label not in classes and (rule.else_label or "") in classes
            else rule
            for rule in self.meshes
        )
        return self.model_copy(update={"meshes": meshes})
