"""Turning a study's sources into frames: opening, rendering and translating, each only once."""

from __future__ import annotations

import contextlib
import fnmatch
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cyclegan.translator import DEFAULT_MODEL
from synth.adapt.fitting.run import ENVIRONMENT, FIT_PICTURE, LONGEST_PX, fit_footage, renderable
from synth.adapt.footage import open_footage
from synth.backends.embedded import EmbeddedFrames
from synth.config.environments import load_config
from synth.config.layers import did_you_mean
from synth.config.render import RenderConfig
from synth.core.errors import SynthError
from synth.core.seeding import generator
from synth.datasets.dataset import Dataset
from synth.datasets.fingerprint import source_paths
from synth.datasets.problems import read_text
from synth.datasets.reader import open_dataset
from synth.datasets.rows import class_key
from synth.detect.storage import SHIPPED_NAME, model_path
from synth.jobs.render import render_dataset
from synth.runner.output_folder import claim
from synth.study.frames import Selection
from synth.study.leaks import GivenModel
from synth.study.spec import READING, SourceSpec, Study, TranslatorTraining
from synth.study.workspace import Workspace, digest

RENDERED_FRAMES = 2000  # unless the study or the environment says otherwise


@dataclass(eq=False)
class SourceMaker:
    """`split` is always the split to take if a source names none: train, or val for a test."""

    study: Study
    folder: Path  # the study file's; paths in it are relative to this
    workspace: Workspace
    workers: int | None
    device: str | None
    progress: bool
    say: Callable[[str], None]
    _datasets: dict[str, Dataset] = field(default_factory=dict)
    _rendered_to: set[Path] = field(default_factory=set)
    _selections: dict[tuple[str, str], Selection] = field(default_factory=dict)
    _models: dict[Path, GivenModel] = field(default_factory=dict)

    def path(self, text: str) -> Path:
        return self.folder / Path(text).expanduser()

    def model(self, text: str) -> GivenModel:
        path = self.path(text)
        if text == SHIPPED_NAME and not path.exists():
            path = model_path(text)
        if path not in self._models:
            self.workspace.reads([path])
            self._models[path] = GivenModel.read(path)
        return self._models[path]

    def translators(self, source: SourceSpec) -> list[GivenModel]:
        """The trained translators that this source's frames pass through."""
        given = (one for one in self.study.walk(source) if one.translate and not one.translator)
        return [self.model(one.model or str(DEFAULT_MODEL)) for one in given]

    def check(self, source: SourceSpec, split: str) -> list[Selection]:
        """Find the mistakes that need no long work. Returns the data sets on disk that it reads."""
        on_disk = []
        for inner in self.study.walk(source):
            if inner.data is not None:
                on_disk.append(self.select(inner, split))
            elif inner.render is not None:
                config = self._render_config(inner)
                self._renamed(config.classes, inner)
                EmbeddedFrames(config, 0)  # reads its models
            if inner.env is not None:
                renderable(self._environment(inner))
            if inner.model is not None:
                self.model(inner.model)
            if inner.translator:
                from synth.translate.sources import plain_errors
                from synth.translate.train import load_settings

                with plain_errors():
                    load_settings({}, inner.translator.set)
        return on_disk

    def select(self, source: SourceSpec, split: str) -> Selection:
        source = self.study.follow(source)
        key = source.model_dump_json(include=set(SourceSpec.model_fields) - {"weight"}), split
        if key not in self._selections:
            make = {"data": self._opened, "render": self._rendered, "translate": self._translated}
            make |= {"fit": self._fitted, "adapt": self._adapted}
            self._selections[key] = make[source.kind](source, split)
        return self._selections[key]

    def _open(self, path: Path, **reading: Any) -> Dataset:
        if (key := repr((path, reading))) not in self._datasets:
            self._datasets[key] = open_dataset(path, **reading)
        return self._datasets[key]

    def _opened(self, source: SourceSpec, split: str) -> Selection:
        reading = source.model_dump(include=READING, exclude_defaults=True)
        dataset = self._open(self.path(str(source.data)), **reading)
        dataset.require_labels()
        self.workspace.reads(source_paths(dataset))
        return self._narrowed(dataset, source, split, str(source.data), source.frames)

    def _render_config(self, source: SourceSpec) -> RenderConfig:
        with contextlib.chdir(self.folder):  # for the environment's path, and any under `set`
            config = load_config(str(source.render), source.set)
        unsaid = "frames" not in config.model_fields_set
        return load_config(
            config, {"frames": source.frames or (RENDERED_FRAMES if unsaid else config.frames)}
        )

    def _rendered(self, source: SourceSpec, split: str) -> Selection:
        config = self._render_config(source)
        models = EmbeddedFrames(config, 0).model_fingerprints
        key = digest("render", config.model_dump(mode="json"), source.seed, models)
        out = self.workspace.place("data", config.name, key)
        if out not in self._rendered_to:
            self.say(f"Rendering {config.frames:,} frames of {config.name} to {out}")
            render_dataset(config, out, seed=source.seed, **self._job_options())
            self._rendered_to.add(out)
        changes = "".join(f", {key}={value}" for key, value in source.set.items())
        return self._narrowed(self._open(out), source, split, f"rendered {config.name}{changes}")

    def _translated(self, source: SourceSpec, split: str) -> Selection:
        from synth.translate.dataset import translate_dataset

        assert source.translate is not None
        original = self.select(source.translate, split)
        model = self.path(source.model) if source.model else None
        if source.translator:
            model = self._train_translator(source.translator, source.seed)
        options: dict[str, Any] = source.model_dump(include={"signatures", "masks", "seed"})
        marks = model and GivenModel.read(model).marks
        key = digest("translate", original.fingerprint, options, marks)
        out = self.workspace.place("data", "translated", key)
        self.say(f"Translating {original.description} to {out}")
        options |= self._job_options()
        translate_dataset(original.dataset, out, model=model, device=self.device, **options)
        dataset = self._open(out)
        names = dict(zip(original.dataset.classes, original.names, strict=True))
        description = f"{original.description}, translated"
        description += f" by {source.model}" if source.model else ""
        description += "" if source.signatures else " without signatures"
        return Selection(dataset, [names[name] for name in dataset.classes], False, description)

    def _environment(self, source: SourceSpec) -> Any:
        is_file = source.env is not None and self.path(source.env).is_file()
        return self.path(str(source.env)) if is_file else source.env

    def _footage(self, source: SourceSpec, inner: SourceSpec | None) -> tuple[Selection, str]:
        """What a fit or an adaptation looks at, in the study's classes, and the key of the work."""
        assert inner is not None
        footage, env = self.select(inner, "train"), self._environment(source)
        start = env and load_config(env).model_dump(mode="json")
        marks = self.model(SHIPPED_NAME).marks
        key = digest(source.kind, footage.fingerprint, start, source.seed, marks)
        names = [
            new or f"not {old}"
            for old, new in zip(footage.dataset.classes, footage.names, strict=True)
        ]
        return replace(footage, dataset=replace(_as_train(footage.dataset), classes=names)), key

    def _fitted(self, source: SourceSpec, split: str) -> Selection:
        footage, key = self._footage(source, source.fit)
        file = self.workspace.place("runs", "fit", key) / ENVIRONMENT
        if not file.exists():
            self.say(f"Fitting an environment to {footage.description}")
            frames = open_footage(footage.dataset, LONGEST_PX)
            fit = fit_footage(frames, self._environment(source), source.seed, self.say)
            with claim(file.parent, "fit", {}, resume=True) as folder:
                folder.write({FIT_PICTURE: fit.picture, ENVIRONMENT: fit.as_yaml(file.parent)})
        rendered = self._rendered(source.model_copy(update={"render": str(file.resolve())}), split)
        name = source.env or "the closest environment"
        return replace(rendered, description=f"{name} fitted to {footage.description}")

    def _adapted(self, source: SourceSpec, split: str) -> Selection:
        from synth.adapt.run import DATA, adapt_detector

        footage, key = self._footage(source, source.adapt)
        classes = source.classes or self.study.classes
        out = self.workspace.place("runs", "adapt", digest(key, classes, source.set))
        self.say(f"Adapting to {footage.description} in {out}")
        options: dict[str, Any] = {
            "classes": classes,
            "overrides": source.set,
            "device": self.device,
        }
        options |= self._job_options()
        adapt_detector(
            footage.dataset, out, env=self._environment(source), seed=source.seed, **options
        )
        dataset = self._open(out / DATA)
        description = f"renders, and rendered objects inserted into {footage.description}"
        return Selection(dataset, self._renamed(dataset.classes, source), False, description)

    def _train_translator(self, training: TranslatorTraining, seed: int) -> Path:
        from synth.translate.train import train_translator

        *rgb, ir = chosen = [self.select(part, "train") for part in (*training.rgb, training.ir)]
        weights = [part.weight for part in training.rgb]
        fingerprints = [part.fingerprint for part in chosen]
        key = digest("translator", fingerprints, weights, training.refine, training.set, seed)
        out = self.workspace.place("runs", "translator", key)
        self.say(f"Training a translator in {out}")
        return train_translator(
            [_as_train(part.dataset) for part in rgb],
            _as_train(ir.dataset),
            out,
            refine=training.refine,
            weights=weights,
            overrides=training.set,
            seed=seed,
            device=self.device,
            **self._job_options(),
        )

    def _job_options(self) -> dict[str, Any]:
        return {"workers": self.workers, "progress": self.progress, "resume": True}

    def _narrowed(
        self, dataset: Dataset, source: SourceSpec, split: str, name: str, most: int | None = None
    ) -> Selection:
        split = source.split or ("all" if len(dataset.splits) == 1 else split)
        if split != "all":
            if split not in dataset.splits:
                choices = ", ".join(dataset.splits)
                raise SynthError(f"{name} has no {split} split. Set `split` to {choices} or all.")
            dataset, name = dataset.select(split), f"{name} ({split})"
        if source.only:
            dataset = dataset.subset(self._named_frames(dataset, source.only, name))
        if most and most < len(dataset):
            chosen = generator(0, 0, "study subset").permutation(len(dataset))[:most]
            dataset = dataset.subset(sorted(chosen))
        names = self._renamed(dataset.classes, source)
        return Selection(dataset, names, source.grey, name + " as grey" * source.grey)

    def _named_frames(self, dataset: Dataset, only: list[str], name: str) -> list[int]:
        wanted = []
        for text in only:
            is_list = text.lower().endswith(".txt")
            lines = read_text(str(self.path(text))).splitlines() if is_list else [text]
            wanted += [line.strip() for line in lines if line.strip()]
        stems = {entry.stem for entry in dataset.entries}
        found = stems.intersection(wanted)
        for pattern in (text for text in wanted if text not in stems):
            is_glob = re.search(r"[*?\[]", pattern)
            matches = fnmatch.filter(stems, pattern) if is_glob else stems & {Path(pattern).stem}
            if not matches:
                raise SynthError(
                    f"`only` names '{pattern}', but {name} has no such frame. Its frames have "
                    f"names like {dataset.entries[0].stem}; `split: all` looks in every split."
                )
            found.update(matches)
        if not found:
            raise SynthError(f"{', '.join(only)} lists no frames.")
        chosen = [index for index, entry in enumerate(dataset.entries) if entry.stem in found]
        # By name, so that training does not depend on how the download happens to be split.
        return sorted(chosen, key=lambda index: dataset.entries[index].stem)

    def _renamed(self, classes: list[str], source: SourceSpec) -> list[str]:
        known = {class_key(name) for name in classes}
        for name in (name for name in source.rename if class_key(name) not in known):
            raise SynthError(
                f"`rename` names '{name}', but {source.data or source.render} has no such class. "
                f"{did_you_mean(name, classes)}"
            )
        pairs = [*self.study.rename.items(), *source.rename.items()]
        new_names = {class_key(old): new or "" for old, new in pairs}
        return [new_names.get(class_key(name), name) for name in classes]


def _as_train(dataset: Dataset) -> Dataset:
    """The translator takes only `train` frames, and the study has already chosen these."""
    if dataset.format == "native":  # it finds masks and records by their split
        return dataset
    return replace(dataset, entries=[entry._replace(split="train") for entry in dataset.entries])
