"""Config of materials."""

from typing import Annotated, Any, Literal

from pydantic import Field

from synth.config.types import (
    Fraction,
    KelvinSpan,
    PositiveSpan,
    Section,
    Span,
    UnitSpan,
    shipped_yaml,
    within,
)

HexColour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
Strength = Annotated[float, Field(ge=-100, le=100)]
WearStrengths = tuple[Strength, Strength, Strength, Strength]
Pattern = Literal["grain", "folds", "tussocks", "stones", "patches", "ripples", "panels", "crags"]


class Material(Section):
    """How a surface looks and holds heat. Each object draws its own values from the ranges."""

    colours: list[HexColour] = Field(["#808080"], min_length=1)
    colour_of: str | None = None  # wear the same colour as this material on the same object
    emissivity: Annotated[Span, within(0.01, 1)] = (0.9, 0.96)
    gloss: UnitSpan = (0, 0)  # share of the reflection that is mirror-like
    inertia: Annotated[Span, within(0, 1e5)] = (0, 0)  # J m-2 K-1 s-1/2, of a thick solid
    sheet_j_m2k: Annotated[Span, within(0, 1e7)] = (0, 0)  # heat capacity of a thin skin
    ventilation: Annotated[Span, within(0.1, 100)] = (1, 1)  # convection over a flat plate's
    evaporation: UnitSpan = (0, 0)  # share of the absorbed sun that leaves without warming it
    offset_k: KelvinSpan = (-0.5, 0.5)  # what the heat balance leaves out: damp, wear, history
    body_share: UnitSpan = (0, 0)  # of the way from the passive temperature to skin's
    indoor_share: UnitSpan = (0, 0)  # of the way to room temperature, while heated
    engine_k: KelvinSpan = (0, 0)  # added at full load
    glow: PositiveSpan = (0, 0)  # light given off at night
    texture: WearStrengths = (0, 0, 0, 0)  # strength of mottle, stains, streaks and cracks
    grain: Fraction = 0  # strength of fine texture
    pattern: Pattern = "grain"
    pattern_m: Annotated[Span, within(0.05, 2000)] = (14, 14)  # the length over which it repeats
    pattern_strength: PositiveSpan = (0, 0)
    bump: Annotated[Span, within(0, 1.5)] = (0, 0)  # typical slope of the pattern, read as heights
    texture_k: PositiveSpan = (0, 0)  # temperature swing of a texture of strength 1
    joints_m: tuple[PositiveSpan, PositiveSpan] = ((0, 0), (0, 0))  # spacing of slabs, ribs, rows
    flat_class: str = "soil"  # row of the flat model's table


def with_shipped_materials(changes: Any) -> Any:
    """Lay a config's `materials` over the shipped ones, key by key."""
    if not isinstance(changes, dict) or not all(isinstance(v, dict) for v in changes.values()):
        return changes
    shipped = shipped_yaml("materials")
    for name, change in changes.items():
        if name not in shipped and "colours" not in change:
            raise ValueError(
                f"unknown material '{name}'. Use one of {', '.join(shipped)}; "
                "or give 'colours' to define a new one"
            )
    names = [*shipped, *sorted(set(changes) - set(shipped))]
    return {name: shipped.get(name, {}) | changes.get(name, {}) for name in names}
