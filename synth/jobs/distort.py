"""`synth distort`: the distortions of `augment` on frames and data sets."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

import augment
from augment import Picture, Recipe
from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.frame import Frame, Modality, View
from synth.core.seeding import generator


@contextmanager
def plain_errors(prefix: str = "") -> Iterator[None]:
    try:
        yield
    except augment.AugmentError as error:
        raise SynthError(f"{prefix}{error}") from error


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
    options = {"probability": probability, "modality": modality.lower(), "misalign": misalign}
    with plain_errors():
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
    boxes = view.boxes
    return Picture(
        view.image,
        boxes.xyxy,
        boxes.corners,
        boxes.polygons,
        view.mask,
        boxes.instance_id,
        _maps(frame, sensor),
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


def distort_frame(frame: Frame, recipe: Recipe, seed: int = 0, epoch: int = 0) -> Frame:
    """A distorted copy, with the draw in `meta["distortion"]`.

    It depends only on the seed, the epoch and the frame's split, stem and clip, so any number of
    workers gives the same result. Pass another `epoch` for new draws.
    """
    clip = None
    if (name := frame.meta.get("clip")) is not None and "clip_frame" in frame.meta:
        clip = generator(seed, epoch, f"distort/clip/{name}"), frame.meta["clip_frame"]
    steps = recipe.draw(generator(seed, epoch, f"distort/{frame.split}/{frame.stem}"), clip)
    with plain_errors(f"Frame {frame.stem}: "):
        pictures = {str(name): _picture(frame, name, view) for name, view in frame.views.items()}
        result = augment.apply(steps, pictures, recipe.modality)
    record = result.record
    if earlier := frame.meta.get("distortion"):
        record = {**record, "earlier": earlier}
    frame = replace(frame, meta={**frame.meta, "distortion": record})
    for sensor, view in frame.views.items():
        if sensor in record:
            picture = getattr(result, sensor)
            moved = View(picture.image, _moved_boxes(view.boxes, picture), picture.mask)
            frame = replace(frame, **{sensor: moved}, **picture.maps)
    return frame
