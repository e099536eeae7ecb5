"""The image of an exported frame: the source's own bytes wherever they will do."""

from __future__ import annotations

import os
from typing import NamedTuple

import cv2
import numpy as np

from synth.core.frame import MODALITIES, Modality
from synth.datasets.dataset import Dataset
from synth.datasets.pixels import images
from synth.datasets.pixels.images import Encoded
from synth.datasets.pixels.tone import ToneMap, Window, to_uint8
from synth.datasets.problems import bad_file

_LOSSLESS_SUFFIXES = (".png", ".tif", ".tiff", ".bmp")
_ASPECT_TOLERANCE = 0.01


class ExportedImage(NamedTuple):
    encoded: Encoded
    size_px: tuple[int, int]
    channels: int
    copied: bool
    windows: dict[str, Window]  # for each camera that was mapped to 8 bits


def _mapped(
    dataset: Dataset,
    index: int,
    modality: Modality,
    tone: ToneMap | None,
    windows: dict[str, Window],
) -> np.ndarray:
    image = dataset.image(index, modality)
    if image.dtype == np.uint8 or tone is None:
        return image
    windows[modality] = tone.window(image)
    return to_uint8(image, windows[modality])


def one_camera(
    dataset: Dataset, index: int, modality: Modality, tone: ToneMap | None
) -> ExportedImage:
    """Without a tone map, 16-bit and float images keep their depth."""
    file, _, cutout = dataset.entries[index].pictures[modality]
    suffix = os.path.splitext(file)[1].lower()
    if cutout is None:
        content = images.read_image_bytes(file)
        header = images.read_header(file, content)
        # Trainers disagree on whether to apply an EXIF rotation, so it is applied here.
        if header.upright and (header.eight_bit or tone is None):
            images.verify_image(file, content, header)
            return ExportedImage(
                Encoded(suffix, content), header.size_px, header.channels, True, {}
            )
    windows: dict[str, Window] = {}
    image = _mapped(dataset, index, modality, tone, windows)
    encoded = images.encode_image(image, "png" if suffix in _LOSSLESS_SUFFIXES else "jpeg")
    size_px = image.shape[1], image.shape[0]
    return ExportedImage(encoded, size_px, 1 if image.ndim == 2 else 3, False, windows)


def both_cameras(dataset: Dataset, index: int, tone: ToneMap) -> ExportedImage:
    """R, G, B and IR on the thermal image's pixels, which is where its labels are."""
    windows: dict[str, Window] = {}
    rgb, ir = (_mapped(dataset, index, modality, tone, windows) for modality in MODALITIES)
    height, width = ir.shape
    if abs(rgb.shape[1] * height / (rgb.shape[0] * width) - 1) > _ASPECT_TOLERANCE:
        raise bad_file(
            "pair-mismatch",
            dataset.path(index, "rgb"),
            f"is {rgb.shape[1]}x{rgb.shape[0]} and its thermal image {width}x{height}, so they "
            "do not show the same view. Register the pair first, or export rgb and ir apart",
        )
    if rgb.shape[:2] != ir.shape:
        method = cv2.INTER_AREA if rgb.shape[0] > height else cv2.INTER_LINEAR
        rgb = cv2.resize(rgb, (width, height), interpolation=method)
    return ExportedImage(images.encode_pages(rgb, ir), (width, height), 4, False, windows)
