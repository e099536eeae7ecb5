"""Value types that the config models share."""

import math
import re
from functools import cache
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from synth.config.paths import CONFIG_DIR

MIN_SIDE_PX, MAX_SIDE_PX = 32, 4096


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True
    )


def _as_pair(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def within(lowest: float, highest: float = math.inf) -> AfterValidator:
    """Check that a `Span` is in order and inside these limits."""

    def check(span: tuple[float, float]) -> tuple[float, float]:
        if span[0] > span[1]:
            raise ValueError("write a range as [low, high]")
        if span[0] < lowest or span[1] > highest:
            raise ValueError(f"must lie between {lowest:g} and {highest:g}")
        return span

    return AfterValidator(check)


def _as_size(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (match := re.fullmatch(r"(\d+)\s*[xX]\s*(\d+)", value.strip())):
        raise ValueError("write a size as WIDTHxHEIGHT, such as 640x512")
    return match.groups()


def _as_weights(value: Any) -> Any:
    names = [value] if isinstance(value, str) else value
    is_list = isinstance(names, list) and all(isinstance(name, str) for name in names)
    return dict.fromkeys(names, 1.0) if is_list else value


def _some_weight(weights: dict[str, float]) -> dict[str, float]:
    if not any(weights.values()):
        raise ValueError("give at least one choice a weight above 0")
    return dict(sorted(weights.items()))  # draws must not depend on the order of keys in a file


# A number, or [low, high] to draw from uniformly.
Span = Annotated[tuple[float, float], BeforeValidator(_as_pair)]
UnitSpan = Annotated[Span, within(0, 1)]
PositiveSpan = Annotated[Span, within(0, 1000)]
KelvinSpan = Annotated[Span, within(-100, 200)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Side = Annotated[int, Field(ge=MIN_SIDE_PX, le=MAX_SIDE_PX)]
Size = Annotated[tuple[Side, Side], BeforeValidator(_as_size)]
Choice = TypeVar("Choice")
# One name, a list of equally likely names, or name -> weight.
Weights = Annotated[
    dict[Choice, Annotated[float, Field(ge=0)]],
    BeforeValidator(_as_weights),
    AfterValidator(_some_weight),
]


@cache
def shipped_yaml(name: str) -> dict[str, Any]:
    """One of our own presets. The result is shared: do not change it."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return yaml.load((CONFIG_DIR / f"{name}.yaml").read_bytes(), loader)
