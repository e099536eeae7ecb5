"""`synth adapt`: from footage with few labels or none to a detector for its camera."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from synth.adapt import picks
from synth.adapt.classes import as_wanted, parse_classes
from synth.adapt.fitting.run import ENVIRONMENT, FIT_PICTURE, fit_footage, renderable
from synth.adapt.footage import Footage, open_footage, thermal_view, with_boxes
from synth.adapt.material import (
    MODEL_LABELLED,
    Workbench,
    publish,
    require_examples,
    with_real_objects,
)
from synth.adapt.report import report_html
from synth.adapt.settings import AdaptSettings
from synth.adapt.teacher import Teacher
from synth.adapt.validation import held_out_scores
from synth.config.environments import load_config
from synth.config.layers import Overrides, parse_overrides, validate
from synth.core.boxes import NO_CLASS, Boxes
from synth.core.errors import SynthError, needs_extra
from synth.core.files import write_atomic
from synth.core.frame import Modality
from synth.datasets.dataset import Dataset
from synth.datasets.fingerprint import fingerprint
from synth.datasets.inspection.sheets import spread
from synth.detect import storage
from synth.detect.recipe import load_recipe
from synth.detect.sources import listed, open_source, with_labels
from synth.runner.job import RunOptions
from synth.runner.output_folder import OutputFolder, claim
from synth.runner.progress import announcer

with needs_extra("train"):
    from synth.adapt.rounds import PRESET, SelfTraining
    from synth.core.devices import pick_devices

DATA, REPORT, SUMMARY = "data", "report.html", "adapt.json"
_CONFIDENCE, _SHOWN_FRAMES, _SHOWN_INSERTED = 0.3, 12, 4


def adapt_detector(
    src: Any,
    out: Path | str,
    *,
    env: str | Path | None = None,
    classes: str | Sequence[str] | None = None,
    weights: Path | str = storage.SHIPPED_NAME,
    split: str | None = None,
    read_as: Modality | None = None,
    overrides: Overrides = None,
    device: str | None = None,
    workers: int | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> dict[str, Any]:
    """Make `out` a detector for the camera of `src`, or of a list, and return its adapt.json.

    `classes` default to those that `src` labels, or else to the environment's. This is
    `synth adapt`.
    """
    RunOptions(workers, resume, overwrite)  # refuses contradictory flags
    settings = validate(AdaptSettings, parse_overrides(overrides), "--set")
    load_recipe(PRESET, settings.train)
    pick_devices(device)
    base = storage.read_model(start := storage.model_path(weights))
    if (base.spec.model, base.spec.modality) != ("centre", "ir"):
        raise SynthError(f"--weights {weights} is not a thermal `centre` model, as `thermal` is.")
    config, sources = (
        renderable(env) if env else None,
        [open_source(each, read_as) for each in listed(src)],
    )
    footage = open_footage(sources, base.spec.image_size, split)
    footage = footage.sample(settings.labelled_frames, settings.real_frames)
    wanted = parse_classes(classes, config, footage.labelled_classes)
    identity = {
        "sources": list(map(fingerprint, footage.as_datasets())),
        "environment": config and config.model_dump(mode="json"),
        **{"classes": wanted, "weights": base.checksum, "seed": seed, **settings.model_dump()},
    }
    writes = [
        storage.MANIFEST,
        storage.WEIGHTS,
        ENVIRONMENT,
        FIT_PICTURE,
        REPORT,
        SUMMARY,
        DATA,
        picks.FOLDER,
    ]
    with claim(
        out,
        "adapt",
        identity,
        resume=resume,
        overwrite=overwrite,
        sources=[*footage.paths, start],
        writes=writes,
    ) as folder:
        if not (folder.root / SUMMARY).exists():
            options = RunOptions(workers, resume=True, progress=progress)
            _Adaptation(folder, footage, settings, start, options, seed).run(
                env, wanted, sources, device
            )
        shutil.rmtree(folder.scratch, ignore_errors=True)
        return json.loads((folder.root / SUMMARY).read_bytes())


class _Adaptation:
    """Each stage keeps its result in the scratch folder, where a resume finds it."""

    def __init__(
        self,
        folder: OutputFolder,
        footage: Footage,
        settings: AdaptSettings,
        start: Path,
        options: RunOptions,
        seed: int,
    ) -> None:
        self.folder, self.footage, self.settings, self.start = folder, footage, settings, start
        self.options, self.seed, self.say = options, seed, announcer(options.progress)

    def run(
        self,
        env: str | Path | None,
        classes: list[str],
        sources: Sequence[Dataset],
        device: str | None,
    ) -> None:
        settings, scratch, say = self.settings, self.folder.scratch, self.say
        environment = self._fit(env, classes)
        own = load_config(scratch / ENVIRONMENT).classes
        classes = classes or [name for name in own if name != "van" or "car" not in own]
        bench = Workbench(scratch, classes, self.seed, self.options)
        say("Rendering.")
        real, drawn = (
            bench.real(self.footage),
            bench.rendered(scratch / ENVIRONMENT, settings.rendered_frames),
        )
        rendered = bench.in_classes(drawn)
        require_examples(classes, environment, rendered, real)

        covered = [name.casefold() for name in as_wanted(self.footage.labelled_classes, classes)]
        user_classes = np.isin([name.casefold() for name in classes], covered)
        training = SelfTraining(
            self.footage, real, user_classes, settings, self.options, device, self.seed
        )
        say("Looking for the real objects, and inserting rendered ones.")
        found, model = training.detections(self.start), self.start
        inserted = bench.inserted(real, training.labels(found), drawn, settings.inserted_frames)
        for number in range(1, settings.rounds + 1):
            say(f"Round {number} of {settings.rounds}.")
            # The first teacher does not know how the user draws boxes.
            labels = training.labels(found, trusted=number > 1 or not training.labelled_rows)
            model = training.train(model, labels, rendered, inserted, scratch / f"round{number}")
            found = training.detections(model)

        say("Writing the data set and the report.")
        labels = training.labels(found)
        by_user = {"labels": "from the source" if user_classes.all() else MODEL_LABELLED}
        sets = [
            (rendered, {"pixels": "rendered"}),
            (
                with_real_objects(inserted, labels),
                {"pixels": "real and rendered", "labels": MODEL_LABELLED},
            ),
            (with_labels(real, labels).subset(training.labelled_rows), by_user),
        ]
        publish(sets, self.folder.inner(DATA), self.seed, self.options)
        counts = {
            "real": len(real),
            "labelled": len(training.labelled_rows),
            "rendered": len(rendered),
            "inserted": len(inserted),
        }
        summary: dict[str, Any] = {"classes": classes, "environment": environment, "frames": counts}
        summary["val"] = held_out_scores(sources, self.start, model, classes)
        self._finish(model, summary, real, inserted, self._picks(real, found, classes))

    def _fit(self, env: str | Path | None, classes: Sequence[str]) -> str:
        scratch = self.folder.scratch
        if not (scratch / "started-from").exists():
            fit = fit_footage(self.footage, env, self.seed, self.say, classes)
            write_atomic(scratch / ENVIRONMENT, fit.as_yaml(scratch))
            write_atomic(scratch / FIT_PICTURE, fit.picture)
            self.folder.write(
                {ENVIRONMENT: fit.as_yaml(self.folder.root), FIT_PICTURE: fit.picture}
            )
            write_atomic(scratch / "started-from", Path(fit.environment).stem)
        return (scratch / "started-from").read_bytes().decode()

    def _picks(self, real: Dataset, found: Sequence[Boxes], classes: list[str]) -> dict[str, bytes]:
        rows = [row for row, has in enumerate(self.footage.are_labelled) if not has]
        chosen = picks.pick_frames(
            real.subset(rows), [found[row] for row in rows], self.settings.picks
        )
        return picks.pick_files(
            [with_boxes(real[rows[n]], _confident(found[rows[n]])) for n in chosen], classes
        )

    def _finish(
        self,
        model: Path,
        summary: dict[str, Any],
        real: Dataset,
        inserted: Dataset,
        files: dict[str, bytes],
    ) -> None:
        classes, found = summary["classes"], {}
        for when, path in (("before", self.start), ("after", model)):
            look = Teacher(path, classes).look
            found[when] = [_confident(look(thermal_view(frame).image)) for frame in real]
        summary["confidence"], summary["found"] = (
            _CONFIDENCE,
            {
                when: {
                    name: sum(int((boxes.class_id == n).sum()) for boxes in own)
                    for n, name in enumerate(classes)
                }
                for when, own in found.items()
            },
        )
        shown = [
            (real[i], found["before"][i], found["after"][i])
            for i in spread(len(real), _SHOWN_FRAMES)
        ]
        examples = [inserted[i] for i in spread(min(len(real), len(inserted)), _SHOWN_INSERTED)]
        page = report_html(
            summary, shown, examples, (self.folder.scratch / FIT_PICTURE).read_bytes()
        )
        spec, training = storage.read_manifest(model)
        training |= {"adapted": summary["frames"], "started_from": {"weights": self.start.stem}}
        self.folder.write(
            files
            | {storage.MANIFEST: storage.manifest_text(spec, training), REPORT: page}
            | {storage.WEIGHTS: (model / storage.WEIGHTS).read_bytes()}
            | {SUMMARY: json.dumps(summary, indent=1) + "\n"}
        )


def _confident(boxes: Boxes) -> Boxes:
    return boxes[(np.asarray(boxes.score) >= _CONFIDENCE) & (boxes.class_id != NO_CLASS)]
