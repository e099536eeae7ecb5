"""Counting what a data set holds, and finding everything that is wrong with it."""

from __future__ import annotations

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from synth.core.boxes import Boxes
from synth.core.frame import Modality
from synth.datasets.dataset import Dataset
from synth.datasets.formats.yolo_labels import YoloLabels
from synth.datasets.inspection.statistics import Statistics
from synth.datasets.problems import BadData, Problem, warning
from synth.datasets.reader import open_dataset

_BLOCK = 256  # frames in flight
_ANY_SIZE_PX = (1000, 1000)  # YOLO rows are shares, so they can be checked without their image
_NEAR_SERIALS = 8  # a HIT-UAV scene spans several flights; close serial numbers mean the same one


class _Seen(NamedTuple):
    """One camera's picture, once it has been read in full."""

    modality: Modality
    size_px: tuple[int, int]
    boxes: Boxes
    kind: str  # such as 640x512 uint8
    digest: bytes
    blank: bool


@contextmanager
def _noting(problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except BadData as error:
        problems.append(error.problem)


def _inspect(dataset: Dataset, index: int) -> tuple[list[_Seen], dict[str, Any], list[Problem]]:
    problems: list[Problem] = []
    seen, meta = [], {}
    for modality, picture in dataset.entries[index].pictures.items():
        image, boxes = None, Boxes()
        with _noting(problems):
            image = dataset.image(index, modality)
        with _noting(problems):
            size_px = _ANY_SIZE_PX if image is None else (image.shape[1], image.shape[0])
            if image is not None or isinstance(picture.labels, YoloLabels):
                boxes = dataset.boxes(index, modality, size_px, problems)
            meta = dataset.meta(index)
            dataset.mask(index, modality)
        if image is None:
            continue
        rows = np.column_stack([boxes.class_id, boxes.xyxy]).tolist()
        if (
            boxes.polygons is None
            and boxes.corners is None
            and (repeats := len(rows) - len(set(map(tuple, rows))))
        ):
            message = f"has {repeats} boxes that repeat another exactly"
            problems.append(warning("repeated-box", picture.file, message))
        kind = f"{size_px[0]}x{size_px[1]} {image.dtype}"
        digest = hashlib.sha256(np.ascontiguousarray(image).data).digest()
        blank = bool((image[0] == image[0, 0]).all() and (image == image[0]).all())
        seen.append(_Seen(modality, size_px, boxes, kind, digest, blank))
    return seen, meta, problems


def _inspect_all(dataset: Dataset, workers: int | None) -> Iterator[Any]:
    """Threads are enough, since decoding and hashing release the interpreter's lock."""
    threads = 1 if dataset.format == "video" else workers or min(os.cpu_count() or 1, 8)
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(dataset), _BLOCK):
            yield from pool.map(
                partial(_inspect, dataset), range(len(dataset))[start : start + _BLOCK]
            )


def check_dataset(
    src: str | os.PathLike[str] | Dataset,
    *,
    read_as: Modality | None = None,
    workers: int | None = None,
) -> dict[str, Any]:
    """Decode every image and read every label. The result is what `synth check --json` prints."""
    dataset = open_dataset(src, read_as, quiet=True)
    problems = list(dataset.problems)
    statistics = {modality: Statistics(dataset.classes) for modality in dataset.modalities}
    overall = Statistics(dataset.classes)
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    first_seen: dict[tuple[bytes, str], tuple[str, str]] = {}
    scenes: dict[tuple[str, int], dict[str, str]] = defaultdict(dict)
    for index, (seen, meta, found) in enumerate(_inspect_all(dataset, workers)):
        entry = dataset.entries[index]
        problems += found
        for view in seen:
            file = entry.pictures[view.modality].file
            statistics[view.modality].add(view.boxes, view.size_px)
            kinds[view.modality][view.kind] += 1
            split, other = first_seen.setdefault((view.digest, view.modality), (entry.split, file))
            if split != entry.split:
                both = f"here in {entry.split}, and as {other} in {split}"
                message = f"the same image is in two splits: {both}"
                # Blank frames, such as a dark night, are equal without being copies.
                problems.append(
                    Problem(
                        "duplicate-image", file, None, message, "warning" if view.blank else "error"
                    )
                )
            if view.modality == dataset.labelled_modality(index, prefer="rgb"):
                overall.add(view.boxes, view.size_px)  # a pair's objects count once
        if (scene := meta.get("scene", meta.get("clip"))) is not None:
            key = str(scene), meta.get("serial", 0) // _NEAR_SERIALS
            scenes[key].setdefault(entry.split, next(iter(entry.pictures.values())).file)
    if shared := [list(files.values()) for files in scenes.values() if len(files) > 1]:
        message = (
            f"is of the same scene as {shared[0][0]}, in another split. Scenes like that: "
            f"{len(shared):,}. `synth export --split` keeps each whole"
        )
        problems.append(warning("shared-scene", shared[0][1], message))

    problems = sorted(dict.fromkeys(problems), key=lambda p: (p.severity, p.file, p.line or 0))
    errors = sum(problem.severity == "error" for problem in problems)
    return {
        "source": str(dataset.root),
        "format": dataset.format,
        "frames": len(dataset),
        "splits": dict(Counter(entry.split for entry in dataset.entries)),
        "pairs": sum(len(entry.pictures) == 2 for entry in dataset.entries),
        **overall.summary(),
        "modalities": {
            modality: {
                "images": dict(kinds[modality].most_common()),
                "boxes": counted.summary()["boxes"],
            }
            for modality, counted in statistics.items()
        },
        "errors": errors,
        "warnings": len(problems) - errors,
        "problems": [problem._asdict() for problem in problems],
    }
