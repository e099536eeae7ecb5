"""What a command reads of a data set: where it is, and a digest of all of it."""

import hashlib
import os
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path

import numpy as np

from synth.core.files import content_mark, file_mark
from synth.datasets.dataset import Dataset


def source_paths(dataset: Dataset) -> list[Path]:
    """What an output may not overlap: the root, and images or labels that lie elsewhere."""
    if dataset.root.is_file():  # one image or video, beside which the output may go
        return [dataset.root]
    pictures = [picture for entry in dataset.entries for picture in entry.pictures.values()]
    files = {picture.file for picture in pictures}
    labels = {picture.labels.file for picture in pictures if picture.labels}
    elsewhere = sorted(
        file for file in labels if file and not file.startswith(f"{dataset.root}{os.sep}")
    )
    if len(elsewhere) > 1:  # a file for each frame
        elsewhere = sorted(set(map(os.path.dirname, elsewhere)))
    folders = sorted({os.path.dirname(file) for file in files if file})
    paths = [dataset.root, *map(Path, folders + elsewhere)]
    return paths if folders else []  # none for frames in memory


def fingerprint(dataset: Dataset) -> str:
    """Changes with the frames' names and splits, their images, their labels and the classes.

    It holds no path or date, so a moved or copied source matches.
    """
    images = hashlib.sha256(ascii(dataset.decoding).encode())
    labels = hashlib.sha256(ascii(list(dataset.classes)).encode())
    mark = cache(_mark)  # one video or COCO file serves many frames
    for index, entry in enumerate(dataset.entries):
        images.update(ascii((entry.split, entry.stem)).encode())
        for modality, picture in entry.pictures.items():
            if picture.file:
                is_value = isinstance(picture.cutout, tuple) or is_dataclass(picture.cutout)
                part = picture.cutout if is_value else None
                images.update(ascii((modality, mark(picture.file), part)).encode())
            else:
                pixels, boxes = dataset.image(index, modality), dataset.boxes(index, modality)
                images.update(ascii((modality, content_mark(pixels.tobytes()))).encode())
                labels.update(np.c_[boxes.xyxy, boxes.class_id, boxes.ignore].tobytes())
        labels.update(ascii([mark(file) for file in dataset.label_files(index)]).encode())
    return (
        f"{len(dataset)} frames, images {images.hexdigest()[:12]}, labels {labels.hexdigest()[:12]}"
    )


def _mark(file: str) -> str | None:
    try:
        return file_mark(file)
    except OSError:  # the reader reports it, or does without it
        return None
