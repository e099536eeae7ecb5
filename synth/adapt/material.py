"""The frames that adapting trains on: real ones, renders, and real ones with renders inserted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from synth.adapt.classes import as_wanted, rendered_classes, wanted_ids
from synth.adapt.cutouts import Cutout, cut_out
from synth.adapt.footage import Footage, thermal_view, with_boxes
from synth.adapt.insertion import Inserter
from synth.config.environments import load_config
from synth.core.boxes import NO_CLASS, Boxes
from synth.core.errors import SynthError
from synth.core.frame import Frame, View
from synth.core.seeding import generator
from synth.datasets.dataset import Dataset
from synth.datasets.reader import open_dataset
from synth.datasets.threads import map_frames
from synth.detect.labels import joined, relabel
from synth.detect.sources import with_labels
from synth.jobs.frame_job import FrameJob, run_frame_job
from synth.jobs.render import render_dataset
from synth.runner.job import RunOptions

MODEL_LABELLED = "model-labelled"
_CUTOUT_FRAMES = 1500


def _real_frame(footage: Footage, classes: Sequence[str], position: int) -> Frame:
    frame = footage[position]
    boxes = relabel(thermal_view(frame).boxes, as_wanted(footage.classes, classes), classes)
    frame = with_boxes(frame, boxes, source_frame=frame.stem, pixels="real")
    return replace(frame, stem=f"real_{position:06}")


@dataclass(frozen=True)
class Workbench:
    """Makes each set in a folder of its own, or finishes it."""

    folder: Path
    classes: list[str]
    seed: int
    options: RunOptions

    def _written(self, name: str, count: int, make: Callable[[int], Frame], **more: Any) -> Dataset:
        run_frame_job(
            FrameJob(name, count, make, self.classes, {}, self.seed, **more),
            self.folder / name,
            self.options,
        )
        return open_dataset(self.folder / name, quiet=True)

    def real(self, footage: Footage) -> Dataset:
        """Decoded once, since a video is slow to seek in."""
        make = partial(_real_frame, footage, self.classes)
        return self._written("real", len(footage), make, image_format="png")

    def rendered(self, environment: Path, count: int) -> Dataset:
        config = load_config(environment)
        overrides = {
            **{"classes": rendered_classes(config, self.classes), "val_fraction": 0},
            **{"clip.frames": 0, "frames_per_scene": 4, "output.masks": True},
        }
        options = self.options
        render_dataset(
            *(config, out := self.folder / "rendered"),
            frames=count,
            modality="ir",
            overrides=overrides,
            seed=self.seed,
            workers=options.workers,
            resume=True,
            progress=options.progress,
        )
        return open_dataset(out, quiet=True)

    def in_classes(self, rendered: Dataset) -> Dataset:
        names = as_wanted(rendered.classes, self.classes)
        labels = [
            relabel(rendered.boxes(i, "ir"), names, self.classes) for i in range(len(rendered))
        ]
        return replace(with_labels(rendered, labels), classes=self.classes)

    def inserted(
        self, real: Dataset, occupied: Sequence[Boxes], rendered: Dataset, count: int
    ) -> Dataset:
        names = as_wanted(rendered.classes, self.classes)
        class_ids = wanted_ids(rendered.classes, self.classes)

        def cut(frames: Dataset, index: int) -> list[Cutout]:
            view = thermal_view(frame := frames[index])
            certain = view.boxes[np.array(names)[view.boxes.class_id] != "ignore"]
            frame = replace(frame, ir=replace(view, boxes=certain))
            return cut_out(frame, class_ids, generator(self.seed, index, "cutouts"))

        some = rendered.subset(range(min(len(rendered), _CUTOUT_FRAMES)))
        cutouts = [cutout for found in map_frames(cut, some) for cutout in found]
        return self._written(
            "inserted", count, Inserter(real, occupied, cutouts, self.classes, self.seed)
        )


def require_examples(classes: Sequence[str], environment: str, *sets: Dataset) -> None:
    """A class that nothing shows would be trained into never being found."""
    shown = {
        n
        for each in sets
        for i in range(len(each))
        for n in each.boxes(i, "ir").targets.class_id.tolist()
    }
    if missing := [name for number, name in enumerate(classes) if number not in shown]:
        raise SynthError(
            f"The renders of {environment} show no {missing[0]}, and neither do your labels. Give "
            "an --env that has some (`synth envs` lists them), or leave it out of --classes."
        )


def with_real_objects(inserted: Dataset, real_labels: Sequence[Boxes]) -> Dataset:
    """Adds the labels of the frames that they were made from. What was inserted hides none."""
    own = (inserted.boxes(index, "ir") for index in range(len(inserted)))
    numbers = (int(entry.stem.rpartition("_")[2]) % len(real_labels) for entry in inserted.entries)
    return with_labels(
        inserted, [joined([a, real_labels[n]]) for a, n in zip(own, numbers, strict=True)]
    )


def _without_doubts(view: View) -> View:
    """YOLO files have no ignore regions, so other trainers would take these for background."""
    erased = np.zeros_like(view.image)
    for boxes, level in (
        (view.boxes[view.boxes.class_id == NO_CLASS], 255),
        (view.boxes.targets, 0),
    ):
        for x1, y1, x2, y2 in boxes.xyxy.round().astype(int).clip(0).tolist():
            erased[y1:y2, x1:x2] = level
    return replace(view, image=cv2.inpaint(view.image, erased, 1, cv2.INPAINT_NS))


def _published(parts: Sequence[tuple[Dataset, int, dict[str, Any]]], position: int) -> Frame:
    dataset, index, marks = parts[position]
    entry, view = dataset.entries[index], dataset.view(index, "ir")
    view = View(view.image, view.boxes)
    if marks.get("labels") == MODEL_LABELLED:
        view = _without_doubts(view)
    return Frame(entry.stem, "train", ir=view, meta=dataset.meta(index) | marks)


def publish(
    sets: Sequence[tuple[Dataset, dict[str, Any]]], out: Path, seed: int, options: RunOptions
) -> None:
    """Write them as one ordinary data set. Each frame's record gets its set's marks."""
    parts = [(dataset, index, marks) for dataset, marks in sets for index in range(len(dataset))]
    about = {
        "pixels": "real frames, with and without rendered objects, beside renders",
        "labels": f"{MODEL_LABELLED} where a record says so",
    }
    make = partial(_published, parts)
    run_frame_job(
        FrameJob("adapt", len(parts), make, sets[0][0].classes, about, seed), out, options
    )
