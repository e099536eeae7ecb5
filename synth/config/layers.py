"""Settings built from layers (defaults, files, `--set`), with plain messages for mistakes."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import starmap
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from synth.config.yaml_files import MAX_DEPTH, parse_yaml
from synth.core.errors import SynthError

Model = TypeVar("Model", bound=BaseModel)
# {"a.b": 1}, {"a": {"b": 1}}, ["a.b=1"] or [("a.b", 1)]
Overrides = Mapping[str, Any] | Iterable[str | tuple[str, Any]] | None


def merge(base: Mapping[Any, Any], over: Mapping[Any, Any]) -> dict[Any, Any]:
    """Mappings combine key by key; any other value, a list included, replaces what was there.

    A mapping whose keys are positions in a list, as `models.0.size_m` gives, changes those entries.
    """
    merged = dict(base)
    for key, value in over.items():
        below = merged.get(key)
        if isinstance(value, Mapping) and isinstance(below, Mapping):
            value = merge(below, value)
        elif isinstance(value, Mapping) and isinstance(below, list):
            entries = {str(position): entry for position, entry in enumerate(below)}
            if value and value.keys() <= entries.keys():
                value = list(merge(entries, value).values())
        merged[key] = value
    return merged


def override_pairs(overrides: Overrides) -> list[tuple[str, Any]]:
    """Each dotted key with its value. Values in `key=value` strings are read as YAML."""
    if isinstance(overrides, Mapping):
        return list(overrides.items())
    listed = [overrides] if isinstance(overrides, str) else overrides or []
    return [_split(each) if isinstance(each, str) else each for each in listed]


def nest(key: str, value: Any) -> dict[str, Any]:
    """`a.b` and 1 give {"a": {"b": 1}}."""
    if key.count(".") >= MAX_DEPTH:
        raise SynthError(f"The key {key:.40}... nests more than {MAX_DEPTH} levels deep.")
    for part in reversed(key.split(".")):
        value = {part: value}
    return value


def parse_overrides(overrides: Overrides) -> dict[str, Any]:
    """All the overrides as one nested mapping; a later one wins."""
    return reduce(merge, starmap(nest, override_pairs(overrides)), {})


def _split(override: str) -> tuple[str, Any]:
    key, equals, value = override.partition("=")
    if not equals or not all(key.strip().split(".")):
        raise SynthError(f"--set {override}: write KEY=VALUE, such as camera.altitude_m=80.")
    return key.strip(), parse_yaml(value, f"--set {key}")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    choices = sorted(choices)
    word = word.lower()
    near = [choice for choice in choices if choice.startswith(f"{word}_")]  # the unit was left off
    near = near or difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean '{near[0]}'?" if near else f"Choose from: {', '.join(choices)}."


def validate(model: type[Model], values: Mapping[Any, Any], origin: str) -> Model:
    """Build `model`, or raise one message that names each wrong key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems: dict[str, list[str]] = {}
        for detail in error.errors():
            key, problem = _explain(model, values, detail)
            problems.setdefault(key, []).append(problem)
        lines = [found[0] for found in problems.values()][:5]
        separator = "\n  " if len(lines) > 1 else " "
        raise SynthError(separator.join([f"{origin}:", *lines])) from error


def _explain(model: type[BaseModel], values: Any, detail: Any) -> tuple[str, str]:
    path: list[str] = []
    models = [model]
    for step in detail["loc"]:  # which also names union branches; keep only the user's keys
        owners = models
        if (isinstance(values, Mapping) and step in values) or (
            isinstance(values, list) and isinstance(step, int) and step < len(values)
        ):
            path.append(str(step))
            values = values[step]
            if fields := [m.model_fields[step] for m in models if step in m.model_fields]:
                models = [found for field in fields for found in _models_in(field.annotation)]
    key = ".".join(path)
    if detail["type"] == "extra_forbidden":
        known = {name for owner in owners for name in owner.model_fields}
        elsewhere = [found for found in _keys(model) if found.endswith(f".{path[-1]}")]
        hint = did_you_mean(path[-1], known)
        if elsewhere and hint.startswith("Choose"):
            hint = f"Did you mean '{elsewhere[0]}'?"
        return key, f"unknown key '{key}'. {hint}"
    if detail["type"] == "missing" and isinstance(values, Mapping):
        key = ".".join([*path, str(detail["loc"][-1])])
        return key, f"the key '{key}' is required."
    reason = detail["msg"].removeprefix("Value error, ").rstrip(".")
    if detail["type"] == "model_type":
        reason = "it holds keys of its own, so write them below it"
    given = "" if isinstance(values, Mapping) else f" = {values!r:.60}"
    return key, f"{key}{given}: {reason}." if key else f"{reason}."


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _models_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation


def _keys(model: type[BaseModel], above: tuple[type, ...] = ()) -> Iterator[str]:
    """Every dotted key of a model."""
    for name, field in model.model_fields.items():
        yield name
        for inner in _models_in(field.annotation):
            if inner not in (*above, model):  # a model may hold others of its own kind
                yield from (f"{name}.{key}" for key in _keys(inner, (*above, model)))
