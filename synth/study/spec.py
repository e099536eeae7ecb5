"""What a study file may say. docs/study.md describes each key."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from synth.config import layers
from synth.config.types import Section
from synth.config.yaml_files import load_yaml
from synth.datasets.rows import class_key

MAX_SOURCES = 1000  # that one condition reaches by following names
MAX_SOURCE_DEPTH = 16
_SELECTING = {"split", "only", "frames", "grey", "rename"}
READING = {"read_as", "rgb_files", "ir_files", "labels", "lists", "palette", "radiometric"}
_KEYS_OF_KIND = {
    "data": _SELECTING | READING,
    "render": _SELECTING | {"seed", "set"},
    "translate": {"model", "translator", "signatures", "masks", "seed"},
    "fit": _SELECTING | {"env", "seed", "set"},
    "adapt": {"env", "classes", "seed", "set"},
    "mix": set(),
    "use": set(),
}
StudySeed = Annotated[int, Field(ge=0, lt=2**32)]


class _StudySection(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # a name may be 2024


def _name_as_source(value: Any) -> Any:
    return {"use": str(value)} if isinstance(value, str | int) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


NameList = Annotated[list[str], BeforeValidator(_as_list), Field(min_length=1)]
SourceOrName = Annotated["SourceSpec", BeforeValidator(_name_as_source)]
SourceList = Annotated[list[SourceOrName], BeforeValidator(_as_list), Field(min_length=1)]


class TranslatorTraining(_StudySection):
    """What `synth cyclegan train` would be told."""

    rgb: SourceList
    ir: SourceOrName
    refine: bool = False
    set: dict[str, Any] = Field(default_factory=dict)


class SourceSpec(_StudySection):
    """Where frames come from. Exactly one of the first seven keys is given."""

    data: str | None = None
    render: str | None = None
    translate: SourceOrName | None = None
    fit: SourceOrName | None = None
    adapt: SourceOrName | None = None
    mix: SourceList | None = None
    use: str | None = None

    read_as: Literal["rgb", "ir"] | None = None
    rgb_files: NameList | None = None
    ir_files: NameList | None = None
    labels: NameList | None = None
    lists: NameList | None = None
    palette: str = "auto"
    radiometric: bool = False
    split: Literal["train", "val", "test", "all"] | None = None
    only: NameList | None = None
    frames: Annotated[int, Field(ge=1)] | None = None
    grey: bool = False
    rename: dict[str, str | None] = Field(default_factory=dict)
    seed: StudySeed = 0
    set: dict[str, Any] = Field(default_factory=dict)
    env: str | None = None
    classes: NameList | None = None
    model: str | None = None
    translator: TranslatorTraining | None = None
    signatures: bool = True
    masks: Literal["auto", "box", "maskrcnn"] = "auto"
    weight: Annotated[int, Field(ge=1, le=100)] = 1

    @property
    def kind(self) -> str:
        return next(kind for kind in _KEYS_OF_KIND if getattr(self, kind) is not None)

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _KEYS_OF_KIND) != 1:
            raise ValueError(f"give exactly one of {', '.join(_KEYS_OF_KIND)}")
        allowed = _KEYS_OF_KIND[self.kind] | {self.kind, "weight"}
        for key in sorted(self.model_fields_set & SourceSpec.model_fields.keys() - allowed):
            raise ValueError(f"'{key}' does not go with '{self.kind}'")
        if self.model and self.translator:
            raise ValueError("give a trained 'model' or a 'translator' to train, not both")
        return self


class DetectorChoice(_StudySection):
    model: Literal["probe", "centre", "yolov8n", "egd", "vifm", "ian"] = "probe"
    steps: Annotated[int, Field(ge=1, le=10**8)] = 1000
    weights: str | None = None
    modality: Literal["rgb", "ir", "rgbt"] | None = None
    preset: str | None = None
    set: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_probe(self) -> Self:
        if self.model == "probe" and (self.modality not in (None, "ir") or self.preset or self.set):
            raise ValueError(
                "the probe reads one channel by a fixed recipe, so it takes only 'steps' and "
                "'weights'. To train it on RGB frames, write `grey: true` on the source"
            )
        return self

    @property
    def weights_file(self) -> str | None:
        return None if self.weights in ("scratch", "imagenet") else self.weights

    @property
    def cameras(self) -> str:
        """What it is shown: rgb, ir or rgbt."""
        return self.modality or ("rgbt" if self.model in ("vifm", "ian") else "ir")


class Condition(SourceSpec):
    """A source to train on."""

    tests: NameList | None = None
    detector: DetectorChoice | None = None


class Study(_StudySection):
    title: str = "Study"
    classes: NameList | None = None
    rename: dict[str, str | None] = Field(default_factory=dict)
    seeds: Annotated[list[StudySeed], BeforeValidator(_as_list), Field(min_length=1)] = Field(
        [0, 1]
    )
    detector: DetectorChoice = DetectorChoice()
    sources: dict[str, SourceOrName] = Field(default_factory=dict)
    tests: Annotated[dict[str, SourceOrName], Field(min_length=1)]
    conditions: Annotated[
        dict[str, Annotated[Condition, BeforeValidator(_name_as_source)]], Field(min_length=1)
    ]

    @field_validator("seeds", "classes")
    @classmethod
    def _check_distinct(cls, values: list[Any] | None) -> list[Any] | None:
        if values and len({class_key(str(value)) for value in values}) < len(values):
            raise ValueError("one of them is given twice")
        return values

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name in sorted(self.sources.keys() & self.conditions.keys()):
            raise ValueError(f"'{name}' names both a source and a condition")
        for name, condition in self.conditions.items():
            for test in condition.tests or ():
                if test not in self.tests:
                    hint = layers.did_you_mean(test, self.tests)
                    raise ValueError(f"conditions.{name}: there is no test '{test}'. {hint}")
        for name, source in [*self.conditions.items(), *self.tests.items()]:
            for count, _ in enumerate(self.walk(source)):
                if count > MAX_SOURCES:
                    raise ValueError(f"'{name}' draws on more than {MAX_SOURCES} sources")
        for name, source in self.tests.items():
            if self.follow(source).mix:
                raise ValueError(f"tests.{name}: a test cannot be a mix. List each as a test")
        return self

    def follow(self, source: SourceSpec) -> SourceSpec:
        """The source itself, or the one that it names."""
        while source.use is not None:
            source = (self.sources | self.conditions)[source.use]
        return source

    def parts(self, source: SourceSpec) -> list[SourceSpec]:
        """The sources that get an equal share of training, each repeated by its weight."""
        source = self.follow(source)
        return [self.follow(part) for part in source.mix or [source] for _ in range(part.weight)]

    def walk(
        self, source: SourceSpec, depth: int = 0, may_mix: bool = True
    ) -> Iterator[SourceSpec]:
        """The source and all that it is made from."""
        if depth > MAX_SOURCE_DEPTH:
            raise ValueError(f"sources name each other in a loop, or over {MAX_SOURCE_DEPTH} deep")
        if source.mix and not may_mix:
            raise ValueError("a mix cannot be part of another source. List its parts")
        yield source
        if source.use is not None:
            named = self.sources | self.conditions
            if source.use not in named:
                raise ValueError(
                    f"there is no source or condition '{source.use}' (for a folder, write "
                    f"`data: PATH`). {layers.did_you_mean(source.use, named)}"
                )
            yield from self.walk(named[source.use], depth + 1, may_mix)
        inputs = [*(source.mix or ()), *filter(None, (source.translate, source.fit, source.adapt))]
        if source.translator:
            inputs += [*source.translator.rgb, source.translator.ir]
        for inner in inputs:
            yield from self.walk(inner, depth + 1, may_mix=False)


def load_study(path: Path, overrides: layers.Overrides = None) -> Study:
    values = {"title": path.stem} | load_yaml(path)
    return layers.validate(
        Study, layers.merge(values, layers.parse_overrides(overrides)), str(path)
    )
