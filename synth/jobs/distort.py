"""`synth distort`: the distortions of `augment` on frames and data sets."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import augment
from augment import Picture, Recipe
from augment.recipe import Step
from synth.core.boxes import Boxes
from synth.core.errors import SynthError, as_synth_error
from synth.core.frame import MODALITIES, Frame, Modality, View
from synth.core.seeding import generator
from synth.datasets.dataset import Dataset
from synth.datasets.reader import open_dataset
from synth.jobs.frame_job import FrameJob, run_frame_job
from synth.jobs.no_data import split_no_data, with_no_data
from synth.runner.run import RunOptions, Summary

COPY_SUFFIX = "_distorted"  # of a distorted frame's stem and clip, when the clean one is kept too


def make_recipe(
    preset: str | None = None,
    only: str | Iterable[str] | None = None,
    *,
    stack: int | None = None,
    probability: float = 1.0,
    modality: str = "both",
    misalign: int | None = None,
) -> Recipe:
    """The recipe that these flags of `synth distort` describe."""
    if preset and only:
        raise SynthError("Give --preset or --only, not both.")
    if not (preset or only or misalign is not None):
        raise SynthError("Say what to apply: --preset vipcup, or --only NAME:LEVEL.")
    options: dict[str, Any] = {
        "probability": probability,
        "modality": modality.lower(),
        "misalign": misalign,
    }
    with as_synth_error(augment.AugmentError):
        if preset:
            return Recipe.preset(preset, stack, **options)
        return Recipe.only(only or (), stack=stack, **options)


def _maps(frame: Frame, sensor: Modality) -> dict[str, np.ndarray]:
    """The frame's maps that are aligned with this sensor's picture."""
    # Depth follows the view of its own size, and the thermal one when both fit.
    fitting = [
        name
        for name, view in frame.views.items()
        if frame.depth_m is not None and view.image.shape[:2] == frame.depth_m.shape
    ]
    owners = {"depth_m": (fitting or list(frame.views))[-1], "temperature_k": "ir"}
    return {
        name: values
        for name, owner in owners.items()
        if owner == sensor and (values := getattr(frame, name)) is not None
    }


def _picture(frame: Frame, sensor: Modality, view: View) -> Picture:
    boxes, (image, no_data) = view.boxes, split_no_data(view.image)
    return Picture(
        image,
        boxes.xyxy,
        boxes.corners,
        boxes.polygons,
        view.mask,
        boxes.instance_id,
        _maps(frame, sensor) | no_data,
        boxes.ignore,
    )


def _moved_boxes(boxes: Boxes, picture: Picture) -> Boxes:
    kept, inside = boxes[picture.kept], np.asarray(picture.inside)
    return replace(
        kept,
        xyxy=np.asarray(picture.boxes),
        corners=picture.corners,
        polygons=picture.polygons,
        truncation=None if kept.truncation is None else 1 - (1 - kept.truncation) * inside,
    )


def _draw(
    recipe: Recipe, seed: int, epoch: int, split: str, stem: str, meta: dict[str, Any]
) -> list[Step]:
    def drawn_for(name: str) -> np.random.Generator:  # a file's name need not be UTF-8
        return generator(seed, epoch, f"distort/{name}".encode(errors="replace").decode())

    clip = None
    if meta.get("clip") is not None and "clip_frame" in meta:
        clip = drawn_for(f"clip/{meta['clip']}"), meta["clip_frame"]
    return recipe.draw(drawn_for(f"{split}/{stem}"), clip)


def distort_frame(frame: Frame, recipe: Recipe, seed: int = 0, epoch: int = 0) -> Frame:
    """A distorted copy, with the draw in `meta["distortion"]`.

    It depends only on the seed, the epoch and the frame's split, stem and clip, so any number of
    workers gives the same result. Pass another `epoch` for new draws.
    """
    steps = _draw(recipe, seed, epoch, frame.split, frame.stem, frame.meta)
    with as_synth_error(augment.AugmentError, f"Frame {frame.stem}: "):
        pictures = {str(name): _picture(frame, name, view) for name, view in frame.views.items()}
        result = augment.apply(steps, pictures, recipe.modality)
    record = result.record
    if earlier := frame.meta.get("distortion"):
        record = {**record, "earlier": earlier}
    frame = replace(frame, meta={**frame.meta, "distortion": record})
    for sensor, view in frame.views.items():
        if sensor in record:
            picture = getattr(result, sensor)
            maps = dict(picture.maps)
            image = with_no_data(picture.image, maps)
            moved = View(image, _moved_boxes(view.boxes, picture), picture.mask)
            frame = replace(frame, **{sensor: moved, **maps})
    return frame


def _distort_item(
    recipe: Recipe, seed: int, clean_count: int, index: int, frame: Frame
) -> tuple[Frame, Counter[str]]:
    """The first `clean_count` items are the clean copies."""
    if index < clean_count or recipe.modality not in ("both", *frame.views):
        return frame, Counter()
    frame = distort_frame(frame, recipe, seed)
    record = frame.meta["distortion"]
    counts = Counter(f"distortion/{step['name']}" for step in record["steps"])
    for sensor in frame.views.keys() & record.keys():
        counts[f"clipped/{sensor}"] = record[sensor]["boxes_clipped"]
        counts[f"dropped/{sensor}"] = record[sensor]["boxes_dropped"]
    if clean_count:
        clip = frame.meta.get("clip")
        renamed = {} if clip is None else {"clip": f"{clip}{COPY_SUFFIX}"}
        frame = replace(frame, stem=frame.stem + COPY_SUFFIX, meta=frame.meta | renamed)
    return frame, counts


def _with_copies(dataset: Dataset, recipe: Recipe, seed: int) -> Dataset:
    """Every frame, then once more each frame that will be distorted."""
    taken = {(entry.split, entry.stem.lower()) for entry in dataset.entries}
    again = []
    for index, (stem, split, pictures, _) in enumerate(dataset.entries):
        if (split, stem.lower() + COPY_SUFFIX) in taken:
            raise SynthError(
                f"{dataset.root} already has a frame {stem}{COPY_SUFFIX}, the name for the copy of "
                f"{stem}. Start from the clean data set, or leave out --keep-clean."
            )
        if recipe.modality in ("both", *pictures) and (
            recipe.probability == 1 or _draw(recipe, seed, 0, split, stem, dataset.meta(index))
        ):
            again.append(index)
    return dataset.subset([*range(len(dataset)), *again])


def _check_sensors(dataset: Dataset, recipe: Recipe) -> None:
    present = dataset.modalities
    if recipe.modality not in ("both", *present):
        raise SynthError(f"{dataset.root} has no {recipe.modality} images. Leave out --modality.")
    if (recipe.misalign or "misalignment" in dict(recipe.choices)) and len(present) < 2:
        raise SynthError(f"Misalignment needs pairs, and {dataset.root} has only {present[0]}.")


def distort_dataset(
    src: Path | str | Dataset,
    out: Path | str,
    *,
    preset: str | None = None,
    only: str | Iterable[str] | None = None,
    stack: int | None = None,
    probability: float = 1.0,
    modality: str = "both",
    misalign: int | None = None,
    keep_clean: bool = False,
    seed: int = 0,
    workers: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    ray: str | None = None,
    shard: str | None = None,
    progress: bool = False,
) -> Summary:
    """Write a distorted copy of `src`. The arguments are the flags of `synth distort`."""
    recipe = make_recipe(
        preset, only, stack=stack, probability=probability, modality=modality, misalign=misalign
    )
    if seed < 0:
        raise SynthError(f"The seed is 0 or more, not {seed}.")
    dataset = open_dataset(src)
    dataset.require_labels()
    _check_sensors(dataset, recipe)
    strengths = {f"{n}:{level}": augment.strength(n, level) for n, level in recipe.choices}
    job = FrameJob.over(
        _with_copies(dataset, recipe, seed) if keep_clean else dataset,
        name="distort",
        make=partial(_distort_item, recipe, seed, len(dataset) if keep_clean else 0),
        keep=MODALITIES,
        settings=asdict(recipe) | {"choices": strengths, "keep_clean": keep_clean},
        seed=seed,
        image_format="png",  # JPEG would erase much of the noise
    )
    return run_frame_job(job, out, RunOptions(workers, resume, overwrite, ray, shard, progress))
