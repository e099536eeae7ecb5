"""The image of an exported frame: the source's own bytes wherever they will do."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from synth.core.frame import MODALITIES, Modality
from synth.datasets.dataset import Dataset
from synth.datasets.pixels import images
from synth.datasets.pixels.images import Encoded
from synth.datasets.pixels.tone import ToneMap, Window, to_uint8

_LOSSLESS = (".png", ".tif", ".tiff", ".bmp", ".webp")
_EXACT_JPEG_QUALITY = 100  # for a lossless picture in a format that takes only JPEG


class ExportedImage(NamedTuple):
    encoded: Encoded
    size_px: tuple[int, int]
    channels: int
    windows: dict[str, Window] | None = None  # for each camera mapped to 8 bits; None for a copy
    deep: bool = False
    tagged: bool = False  # the source's file has EXIF or XMP

    @property
    def copied(self) -> bool:
        return self.windows is None

    @property
    def is_bare(self) -> bool:
        """Whether it is its source's file, byte for byte, and has no tags to read."""
        return self.copied and not self.tagged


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
    dataset: Dataset, index: int, modality: Modality, tone: ToneMap | None, as_jpeg: bool = False
) -> ExportedImage:
    """Without a tone map, 16-bit and float images keep their depth, and so are never JPEG."""
    if stored := dataset.stored(index, modality):
        encoded, header = stored
        is_jpeg, deep = header.format == "JPEG", not header.eight_bit
        will_do = (tone is None) if deep else (is_jpeg or not as_jpeg)
        if will_do:
            encoded = encoded._replace(suffix=".jpg") if as_jpeg and is_jpeg else encoded
            return ExportedImage(
                encoded, header.size_px, header.channels, None, deep, header.tagged
            )
    windows: dict[str, Window] = {}
    image = _mapped(dataset, index, modality, tone, windows)
    exact = windows or dataset.entries[index].pictures[modality].file.lower().endswith(_LOSSLESS)
    quality = _EXACT_JPEG_QUALITY if exact else images.JPEG_QUALITY
    encoded = images.encode_image(image, "png" if exact and not as_jpeg else "jpeg", quality)
    size_px, channels = (image.shape[1], image.shape[0]), 1 if image.ndim == 2 else 3
    return ExportedImage(encoded, size_px, channels, windows, image.dtype != np.uint8)


def both_cameras(dataset: Dataset, index: int, tone: ToneMap) -> ExportedImage:
    """A registered pair as R, G, B and IR, on the thermal image's pixels."""
    windows: dict[str, Window] = {}
    rgb, ir = (_mapped(dataset, index, modality, tone, windows) for modality in MODALITIES)
    height, width = ir.shape
    if rgb.shape[:2] != ir.shape:
        method = cv2.INTER_AREA if rgb.shape[0] > height else cv2.INTER_LINEAR
        rgb = cv2.resize(rgb, (width, height), interpolation=method)
    return ExportedImage(images.encode_pages(rgb, ir), (width, height), 4, windows)
