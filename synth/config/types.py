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
    """Check that a `Span` or `Spread` is in order and inside these limits."""

    def check(span: tuple[float, ...]) -> tuple[float, ...]:
        if list(span) != sorted(span):
            raise ValueError("write a range as [low, high], with any steps between in rising order")
        if span[0] < lowest or span[-1] > highest:
            raise ValueError(f"must lie between {lowest:g} and {highest:g}")
        return span

    return AfterValidator(check)


def quantile(spread: tuple[float, ...], luck: float, log: bool = False) -> float:
    """The value that a share `luck` of draws fall below. With `log`, doublings are alike."""
    step, share = divmod(luck * (len(spread) - 1), 1)
    low, high = spread[int(step)], spread[min(int(step) + 1, len(spread) - 1)]
    return float(low * (high / low) ** share if log else low + (high - low) * share)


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


def _some_weight_or_empty(weights: dict[str, float]) -> dict[str, float]:
    return weights and _some_weight(weights)


# A number, or [low, high] to draw from uniformly.
Span = Annotated[tuple[float, float], BeforeValidator(_as_pair)]
# The same, or more values in rising order, with each step between them equally likely:
# [0, 0, 0, 2] is 0 two times in three.
Spread = Annotated[
    tuple[float, ...], Field(min_length=2, max_length=101), BeforeValidator(_as_pair)
]
UnitSpread = Annotated[Spread, within(0, 1)]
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
OptionalWeights = Annotated[
    dict[Choice, Annotated[float, Field(ge=0)]],
    BeforeValidator(_as_weights),
    AfterValidator(_some_weight_or_empty),
]


@cache
def shipped_yaml(name: str) -> dict[str, Any]:
    """One of our own presets. The result is shared: do not change it."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return yaml.load((CONFIG_DIR / f"{name}.yaml").read_bytes(), loader)


def preset_names(folder: str) -> list[str]:
    return sorted(path.stem for path in (CONFIG_DIR / folder).glob("*.yaml"))
