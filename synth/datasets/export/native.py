"""Writing our own layout. The functions return {relative path: bytes} and touch no file."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pydantic_core

from synth.core.frame import MODALITIES, Frame, Modality, View
from synth.datasets.dataset import SPLITS, are_unknown
from synth.datasets.export.yolo import box_rows, data_yaml, writable_rows
from synth.datasets.formats import records
from synth.datasets.formats.records import FORMAT_VERSION, record_path
from synth.datasets.pixels.images import (
    IMAGE_SUFFIXES,
    JPEG_QUALITY,
    Encoded,
    ImageFormat,
    encode_image,
)
from synth.datasets.pixels.tone import to_uint8

__all__ = ["FORMAT_VERSION", "dataset_files", "frame_files", "record_path"]
_SUFFIXES = (".json", *IMAGE_SUFFIXES)


def frame_files(
    frame: Frame,
    classes: Sequence[str],
    image_format: ImageFormat = "jpeg",
    quality: int = JPEG_QUALITY,
    originals: Mapping[Modality, Encoded | None] | None = None,
) -> dict[str, bytes]:
    """One frame's files. The record comes last, so a frame whose record exists is complete.

    `originals` holds, from `Dataset.original`, the bytes of views whose pixels did not change.
    Masks, depth and temperature are written when the frame has them.
    """
    split, stem = frame.split, frame.stem
    files: dict[str, bytes] = {}
    views = {}
    for modality, view in frame.views.items():
        image = (originals or {}).get(modality) or encode_image(view.image, image_format, quality)
        repeats = modality == "ir" and frame.rgb is not None and _same_labels(frame.rgb, view)
        if not repeats:
            rows = box_rows(writable_rows(view.boxes, classes), view.size_px).encode()
        checks = {}  # let the reader notice a file that is edited later
        if view.image.dtype != np.uint8:
            files[records.deep_path(modality, split, stem, image.suffix)] = image.content
            image = encode_image(to_uint8(view.image), "png")
            checks["image_crc32"] = zlib.crc32(image.content)
        if are_unknown(view.boxes, view.size_px):
            files[records.unlabelled_path(modality, split, stem, image.suffix)] = image.content
        else:
            files[records.image_path(modality, split, stem, image.suffix)] = image.content
            files[records.label_path(modality, split, stem)] = rows
        if view.mask is not None:
            mask = encode_image(view.mask.astype(np.uint16, copy=False))
            files[records.mask_path(modality, split, stem)] = mask.content
        views[modality] = {
            "size_px": view.size_px,
            "label_crc32": zlib.crc32(rows),
            **checks,
            "boxes": "rgb" if repeats else records.boxes_to_json(view.boxes),
        }
    if frame.depth_m is not None:
        depth = encode_image(frame.depth_m.astype(np.float32, copy=False))
        files[records.depth_path(split, stem)] = depth.content
    if frame.temperature_k is not None:
        centikelvin = (frame.temperature_k * records.CENTIKELVIN_PER_K).round().clip(0, 65535)
        temperature = encode_image(centikelvin.astype(np.uint16))
        files[records.temperature_path(split, stem)] = temperature.content
    # pydantic's encoder is many times quicker with floats; only ours takes whatever meta holds.
    parts = records.to_json(frame.meta), pydantic_core.to_json(views)
    files[record_path(split, stem)] = b'{"meta":%b,"views":%b}' % parts
    return files


def _same_labels(first: View, second: View) -> bool:
    return first.boxes is second.boxes and first.size_px == second.size_px


def dataset_files(
    root: Path, classes: Sequence[str], info: Mapping[str, Any] | None = None
) -> dict[str, bytes]:
    """The files that describe the frames already written under `root`, with dataset.json last.

    `info` goes into dataset.json: the command, the seed and the resolved config.
    """
    from synth.datasets.export.mot import mot_files
    from synth.datasets.formats.native import list_some
    from synth.datasets.inspection.sheets import contact_sheet, spread

    # Only names are held for every frame: a listing of them all would take 2 KB a frame.
    stems = {split: sorted(_stems(root / "records" / split)) for split in SPLITS}
    splits = {split: len(found) for split, found in stems.items() if found}
    count = sum(splits.values())

    def frames() -> Iterator[tuple[str, str]]:
        return ((split, stem) for split in splits for stem in stems[split])

    files, modalities = {}, []
    for modality in MODALITIES:
        if held := [split for split in splits if any(_stems(root / modality / "images" / split))]:
            files[f"{modality}/data.yaml"] = data_yaml(classes, held).encode()
        if held or (root / modality / records.UNLABELLED).is_dir():
            modalities.append(modality)
    files |= mot_files(root, list(classes), frames())
    if count:
        chosen = spread(count, 8)
        shown = (frame for position, frame in enumerate(frames()) if position in chosen)
        dataset = list_some(root, list(classes), shown)
        sheet = contact_sheet(dataset, range(len(dataset)))
        files["preview.jpg"] = encode_image(sheet, quality=90).content
    manifest = {
        "format": records.FORMAT_NAME,
        "format_version": FORMAT_VERSION,
        "classes": list(classes),
        "modalities": modalities,
        "frames": count,
        "splits": splits,
    }
    files[records.MANIFEST] = records.to_json(manifest | dict(info or {}), indent=2) + b"\n"
    return files


def _stems(folder: Path) -> Iterator[str]:
    if folder.is_dir():
        with os.scandir(folder) as found:
            names = (entry.name for entry in found if entry.name[0] != ".")
            yield from (
                stem for stem, suffix in map(os.path.splitext, names) if suffix in _SUFFIXES
            )
