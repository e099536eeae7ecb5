"""Data sets as training examples for the translator."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cyclegan.crops import Example, ExampleSource
from cyclegan.levels import Window, as_rgb8, is_too_dark
from cyclegan.masks import box_window
from synth.core.errors import SynthError
from synth.core.frame import Modality, View
from synth.datasets.inspection.sheets import spread
from synth.datasets.pixels.tone import ToneMap
from synth.datasets.reader import Dataset
from synth.translate.sources import DatasetLike, known_masks, open_camera, render_manifest

WINDOW_SAMPLE = 2000  # frames of a deep set whose values set its window
DARK_RETRIES = 8


def training_frames(src: DatasetLike, modality: Modality) -> Dataset:
    """The train split alone: what a translator has seen must not be scored on later."""
    whole = open_camera(src, modality)
    dataset = whole.select("train")
    if not len(dataset):
        raise SynthError(f"{whole.root} has no train split, and other splits are kept for scoring.")
    if modality == "rgb":
        by_day = [index for index in range(len(dataset)) if not dataset.meta(index).get("night")]
        if not by_day:
            raise SynthError(
                f"{whole.root} has only night frames, which show too little to learn from. "
                "Give daylight frames; render them with --time day."
            )
        return dataset.subset(by_day)
    return dataset


def _scene_ends(image: np.ndarray) -> np.ndarray:
    """Its black and white, without borders, dead pixels and no-data."""
    return image if image.dtype == np.uint8 else np.array(ToneMap().window(image), image.dtype)


def thermal_window(datasets: Sequence[Dataset]) -> Window:
    def fit(most: int) -> Window:
        images = (d.image(i, "ir") for d in datasets for i in spread(len(d), most))
        return Window.fit(map(_scene_ends, images))

    window = fit(8)
    return window if window.dtype == "uint8" else fit(WINDOW_SAMPLE)


def _objects(view: View) -> np.ndarray:
    """Masks where the source has them, and otherwise whole boxes."""
    objects = (known_masks(view) > 0).astype(np.uint8)
    if not objects.any():
        for box in view.boxes.targets.xyxy:
            objects[box_window(box, objects.shape)] = 1
    return objects


def _unit(dataset: Dataset, index: int, window: Window) -> np.ndarray:
    image = dataset.image(index, "ir")
    if image.dtype.name != window.dtype:
        raise SynthError(
            f"{dataset.path(index, 'ir')} has {image.dtype} pixels, but other thermal images have "
            f"{window.dtype}. Use one kind."
        )
    return window.to_unit(image)


def _visible(dataset: Dataset, rendered: bool, index: int) -> Example:
    for retry in range(DARK_RETRIES):
        view = dataset.view(index, "rgb")
        if retry == DARK_RETRIES - 1 or not is_too_dark(view.image):
            break
        index = (index + len(dataset) // DARK_RETRIES + 1) % len(dataset)
    target = None
    if rendered and "ir" in dataset.entries[index].pictures:
        thermal = dataset.image(index, "ir")
        if thermal.shape == view.image.shape[:2]:
            target = Window.fit([thermal]).to_unit(thermal)
    return Example(as_rgb8(view.image), target, _objects(view))


def _to_refine(dataset: Dataset, window: Window, index: int) -> Example:
    """Its own target, so that refining changes no more than the discriminator demands."""
    unit = _unit(dataset, index, window)
    boxes = dataset.boxes(index, "ir", (unit.shape[1], unit.shape[0]))
    return Example(unit, unit, _objects(View(unit, boxes, dataset.mask(index, "ir"))))


def _thermal(dataset: Dataset, window: Window, index: int) -> Example:
    return Example(_unit(dataset, index, window))


def input_source(dataset: Dataset, weight: float, refine_window: Window | None) -> ExampleSource:
    if refine_window:
        return ExampleSource(partial(_to_refine, dataset, refine_window), len(dataset), weight)
    rendered = render_manifest(dataset) is not None
    return ExampleSource(partial(_visible, dataset, rendered), len(dataset), weight)


def thermal_source(dataset: Dataset, window: Window) -> ExampleSource:
    return ExampleSource(partial(_thermal, dataset, window), len(dataset), len(dataset))
