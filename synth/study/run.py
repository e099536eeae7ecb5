"""Train a detector on each condition of a study, score it on the tests, and report."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from synth.config.layers import Overrides, did_you_mean
from synth.core.errors import SynthError, needs_extra
from synth.datasets.related import related_groups
from synth.datasets.rows import class_key
from synth.detect.labels import frame_labels
from synth.detect.metrics import FrameResult, score_detections
from synth.runner.job import RunOptions
from synth.runner.progress import announcer
from synth.study.checks import concerning, refuse_empty, usable_frames
from synth.study.frames import FrameSet, Selection
from synth.study.gallery import galleries, sample_pictures
from synth.study.intervals import interval, resampled_ap50
from synth.study.leaks import GivenModel, LeakCheck
from synth.study.report import report_html
from synth.study.sources import SourceMaker
from synth.study.spec import load_study
from synth.study.summary import over_seeds
from synth.study.workspace import FORMAT_VERSION, REPORT, RESULTS, Workspace, digest

if TYPE_CHECKING:
    from synth.study.detectors import ConditionTrainer


def run_study(
    file: Path | str,
    out: Path | str,
    *,
    only: Iterable[str] | None = None,
    overrides: Overrides = None,
    device: str | None = None,
    workers: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> dict[str, Any]:
    """Write results.json and report.html to `out`, and return the former. This is `synth study`.

    `only` names the conditions to run; `overrides` change keys of the study file.
    """
    RunOptions(workers, resume, overwrite)  # refuses contradictory flags
    path = Path(file).expanduser()
    study, workspace = load_study(path, overrides), Workspace(Path(out).expanduser())
    chosen = [only] if isinstance(only, str) else list(only or study.conditions)
    for name in (name for name in chosen if name not in study.conditions):
        raise SynthError(
            f"{path} has no condition '{name}'. {did_you_mean(name, study.conditions)}"
        )

    sources = SourceMaker(
        study, path.parent, workspace, workers, device, progress, announcer(progress)
    )
    run = _Run(sources, [name for name in study.conditions if name in chosen])
    with workspace.claim(resume, overwrite):
        return run.finish()


class _Run:
    """Making one finds the mistakes that can be found without rendering or training."""

    def __init__(self, sources: SourceMaker, names: list[str]) -> None:
        self.sources, self.study, self.workspace = sources, sources.study, sources.workspace
        self.conditions = {name: self.study.conditions[name] for name in names}
        self.tests_of = {
            name: own.tests or list(self.study.tests) for name, own in self.conditions.items()
        }
        self.tests: dict[str, Selection] = {}
        self.leaks = LeakCheck()
        self.galleries: dict[tuple[str, str], Any] = {}
        self.pictures: dict[str, list[bytes]] = {}
        self._groups: dict[Selection, list[int]] = {}
        for test in self._needed_tests():
            with concerning(f"tests.{test}"):
                sources.check(self.study.tests[test], "val")
            if self.study.follow(self.study.tests[test]).data is not None:
                self._open_test(test)
        for name in names:
            with concerning(f"conditions.{name}"):
                self._check(name)
        with needs_extra("study"):
            from synth.study.detectors import trainer_for
        by_choice: dict[str, ConditionTrainer] = {}
        self.trainers: dict[str, ConditionTrainer] = {}
        for name, own in self.conditions.items():
            choice = own.detector or self.study.detector
            if repr(choice) not in by_choice:
                by_choice[repr(choice)] = trainer_for(choice, sources)
            self.trainers[name] = by_choice[repr(choice)]

    def finish(self) -> dict[str, Any]:
        """Run each condition, and bring the report up to date after each."""
        opened = {test: self._open_test(test) for test in self._needed_tests()}
        tests = {test: frames.summary for test, frames in opened.items()}
        real = {test: sample_pictures([frames]) for test, frames in opened.items()}
        results: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "title": self.study.title,
            "seeds": self.study.seeds,
            "tests": tests,
            "conditions": {},
            "pending": list(self.conditions),
        }
        for name in self.conditions:
            with concerning(f"conditions.{name}"):
                results["conditions"][name] = self._run(name)
            results["pending"].remove(name)
            report = report_html(results, self.galleries, self.pictures, real)
            self.workspace.folder.write({RESULTS: json.dumps(results, indent=1), REPORT: report})
        return results

    def _needed_tests(self) -> list[str]:
        needed = {test for tests in self.tests_of.values() for test in tests}
        return [test for test in self.study.tests if test in needed]

    def _open_test(self, test: str) -> FrameSet:
        with concerning(f"tests.{test}"):
            selection = self.tests[test] = self.sources.select(self.study.tests[test], "val")
            cameras = "rgb" if selection.lacking("ir") and not selection.lacking("rgb") else "ir"
            frames = usable_frames(selection, self._classes([test]), cameras)
            refuse_empty([frames])
            return frames

    def _classes(self, tests: list[str]) -> list[str]:
        """The study's classes that these tests have, or else all that they have."""
        names = [name for test in tests for name in self.tests[test].names]
        known = {class_key(name): name for name in names if class_key(name) not in ("", "ignore")}
        if self.study.classes is None:
            return list(known.values())
        return [
            name for name in self.study.classes if class_key(name) in known
        ] or self.study.classes

    def _cameras(self, name: str) -> str:
        return (self.conditions[name].detector or self.study.detector).cameras

    def _given_models(self, name: str) -> list[GivenModel]:
        condition = self.conditions[name]
        file = (condition.detector or self.study.detector).weights_file
        return self.sources.translators(condition) + ([self.sources.model(file)] if file else [])

    def _check(self, name: str) -> None:
        """Check the condition against those of its tests that are open."""
        on_disk = self.sources.check(self.conditions[name], "train")
        tests = {test: self.tests[test] for test in self.tests_of[name] if test in self.tests}
        self.leaks.refuse(on_disk, self._given_models(name), tests)
        for test in tests:
            self._test_frames(name, test)
        if len(tests) == len(self.tests_of[name]):
            parts = self.study.parts(self.conditions[name])
            if all(part.data is not None for part in parts):
                self._training_frames(name)

    def _test_frames(self, name: str, test: str) -> FrameSet:
        selection, cameras = self.tests[test], self._cameras(name)
        if cameras == "rgb" and "rgb" not in selection.dataset.modalities:
            cameras = "ir"  # an RGB model is shown the thermal frame as grey
        return usable_frames(selection, self._classes([test]), cameras)

    def _training_frames(self, name: str) -> list[FrameSet]:
        classes, cameras = self._classes(self.tests_of[name]), self._cameras(name)
        parts = self.study.parts(self.conditions[name])
        selections = [self.sources.select(part, "train") for part in parts]
        frames = {one: usable_frames(one, classes, cameras) for one in dict.fromkeys(selections)}
        refuse_empty(list(frames.values()))
        return [frames[selection] for selection in selections]

    def _run(self, name: str) -> dict[str, Any]:
        parts, trainer = self._training_frames(name), self.trainers[name]
        made_from = [
            self.sources.select(source, "train")
            for source in self.study.walk(self.conditions[name])
            if source.kind not in ("mix", "use")
        ]
        selections = {test: self.tests[test] for test in self.tests_of[name]}
        self.leaks.refuse(made_from, self._given_models(name), selections)
        tests = {test: self._test_frames(name, test) for test in self.tests_of[name]}
        data = [part.selection.fingerprint for part in parts], parts[0].classes
        scores: dict[str, list[Any]] = {test: [] for test in tests}
        resampled: dict[str, list[Any]] = {test: [] for test in tests}
        self.pictures[name] = sample_pictures(parts)
        for seed in self.study.seeds:
            key = digest("train", data, trainer.identity, seed)
            folder = self.workspace.place("runs", f"{name[:36]} seed {seed}", key)
            if not (self.workspace.recall(key) and folder.exists()):
                self.sources.say(f"Training on {name}, seed {seed}")
                trainer.train(parts, seed, folder)
                self.workspace.note(key, True)
            for test, frames in tests.items():
                scored = self._score(trainer, folder, key, frames)
                scores[test].append({"seed": seed} | scored["scores"])
                resampled[test].append(scored["resampled"])
                self.galleries.setdefault((name, test), scored["galleries"])
                ap50 = scored["scores"]["all"]["ap50"]
                self.sources.say(f"{name}, seed {seed}, on {test}: AP50 {100 * ap50:.1f}")
        choice = trainer.choice
        return {
            "detector": choice.model_dump(include={"model", "steps"})
            | choice.model_dump(exclude_defaults=True),
            "sources": [
                part.summary | {"share": count / len(parts)}
                for part, count in Counter(parts).items()
            ],
            "tests": {
                test: over_seeds(own)
                | {"interval": interval(resampled[test], self._clips(tests[test]))}
                | {"runs": own, "related_frames": self.leaks.related(made_from, selections[test])}
                for test, own in scores.items()
            },
        }

    def _score(self, trainer: ConditionTrainer, folder: Path, run_key: str, test: FrameSet) -> Any:
        refuse_empty([test])
        key = digest("scores", run_key, test.selection.fingerprint, test.classes, test.cameras)
        if scored := self.workspace.recall(key):
            return scored
        detect, reference = trainer.load(folder, test)
        results = [
            FrameResult(
                frame_labels(frame, test.cameras, test.classes, test.classes),
                detect(frame),
                frame.meta,
            )
            for frame in test
        ]
        scores = score_detections(results, test.classes)
        pictures = galleries(test, reference, results, scores["confidence"])
        resampled = resampled_ap50(results, self._clips(test))
        return self.workspace.note(
            key, {"scores": scores, "galleries": pictures, "resampled": resampled}
        )

    def _clips(self, test: FrameSet) -> list[int]:
        if test.selection not in self._groups:
            self._groups[test.selection] = related_groups(test.selection.dataset, max_share=1)
        return self._groups[test.selection]
