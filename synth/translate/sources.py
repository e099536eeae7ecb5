"""What training and translation both need to know about a source data set."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from cyclegan.errors import TranslatorError
from synth.core.errors import SynthError, as_synth_error, needs_extra
from synth.core.frame import Modality, View
from synth.datasets.formats.native import read_manifest
from synth.datasets.reader import Dataset, open_dataset

DatasetLike = Path | str | Dataset
_log = logging.getLogger(__name__)


@contextmanager
def plain_errors() -> Iterator[None]:
    """`cyclegan` stands alone, so its errors and missing packages become ours here."""
    with as_synth_error(TranslatorError), needs_extra("gan"):
        yield


def open_camera(src: DatasetLike, modality: Modality) -> Dataset:
    """The source's frames that have this camera, with their other view if they have one."""
    dataset = open_dataset(src)
    if modality == "rgb" and dataset.ir_is_guessed and not isinstance(src, Dataset):
        _log.warning("Warning: the images in %s are grey. They are read as visible light.", src)
        dataset = open_dataset(src, read_as="rgb", quiet=True)
    having = [index for index, entry in enumerate(dataset.entries) if modality in entry.pictures]
    if not having:
        kind = "RGB images" if modality == "rgb" else "thermal images (grey, not a colour palette)"
        raise SynthError(f"{dataset.root} has no {kind}. Give a source that has them.")
    return dataset.subset(having)


def render_manifest(dataset: Dataset) -> dict[str, Any] | None:
    """The seed and config, if the set is just as our renderer wrote it."""
    manifest = read_manifest(dataset.root) if dataset.format == "native" else None
    return manifest if manifest and manifest.get("command") == "render" else None


def known_masks(view: View) -> np.ndarray:
    """An int32 picture that holds row + 1 on each object whose mask or outline the source has."""
    boxes = view.boxes
    if view.mask is not None and boxes.instance_id is not None:
        rows = np.zeros(max(int(view.mask.max()), boxes.instance_id.max(initial=0)) + 1, np.int32)
        rows[boxes.instance_id.clip(0)] = np.arange(1, len(boxes) + 1)
        rows[0] = 0
        if view.mask.shape == view.image.shape[:2]:
            return rows[view.mask]
    labels = np.zeros(view.image.shape[:2], np.int32)
    for row in np.argsort(-boxes.size_px.prod(1)) if boxes.polygons else ():
        rings = [ring for ring in (boxes.polygons or ())[row] if len(ring) > 2]
        if rings:
            _fill(labels, rings, row + 1)
    return labels


def _fill(labels: np.ndarray, rings: list[np.ndarray], value: int) -> None:
    """Set the pixels whose centres are inside. OpenCV alone would add those the outline touches."""
    points = np.concatenate(rings)
    left, top = np.floor(points.min(0)).clip(0).astype(int)
    right, bottom = np.ceil(points.max(0)).clip(0).astype(int)
    part = labels[top:bottom, left:right]
    fine = np.zeros(np.multiply(part.shape, 4), np.uint8)
    if part.size:
        for ring in rings:
            cv2.fillPoly(fine, [np.rint((ring - [left, top]) * 4 - 0.5).astype(np.int32)], (1,))
        part[fine[2::4, 2::4] > 0] = value
