"""Counting what a data set holds, and finding everything that is wrong with it."""

from __future__ import annotations

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from synth.core.boxes import Boxes
from synth.core.frame import Modality
from synth.core.origin import Origin
from synth.datasets.dataset import Dataset
from synth.datasets.formats.yolo_labels import YoloLabels
from synth.datasets.inspection.statistics import Statistics
from synth.datasets.pixels.likeness import detail_map
from synth.datasets.problems import BadData, Problem, warning
from synth.datasets.reader import open_dataset
from synth.datasets.related import BLANK, derived_meta, is_rendered, lookalikes_across, scene_key
from synth.datasets.threads import map_frames

_ANY_SIZE_PX = (1000, 1000)  # YOLO rows are shares, so they can be checked without their image


class _Seen(NamedTuple):
    """One camera's picture, once it has been read in full."""

    modality: Modality
    size_px: tuple[int, int]
    boxes: Boxes
    kind: str  # such as 640x512 uint8
    digest: bytes
    blank: bool
    detail: np.ndarray


@contextmanager
def _noting(problems: list[Problem]) -> Iterator[None]:
    try:
        yield
    except BadData as error:
        problems.append(error.problem)


def _inspect(
    has_splits: bool, dataset: Dataset, index: int
) -> tuple[list[_Seen], dict[str, Any], list[Problem]]:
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
            meta = derived_meta(dataset, index)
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
        compared = has_splits and not is_rendered(meta)
        detail = detail_map(image) if compared else BLANK
        seen.append(_Seen(modality, size_px, boxes, kind, digest, blank, detail))
    return seen, meta, problems


def _leaks(
    dataset: Dataset, origins: list[dict[str, Any]], details: list[np.ndarray], copies: set[int]
) -> Iterator[Problem]:
    """Related frames in different splits, other than the exact `copies`."""
    files = [next(iter(entry.pictures.values())).file for entry in dataset.entries]
    splits = [entry.split for entry in dataset.entries]
    first: dict[Hashable, int] = {}
    shared: dict[Hashable, tuple[int, int]] = {}
    explained = set(copies)
    for index, meta in enumerate(origins):
        parents = () if index in copies else Origin.from_meta(meta).made_from
        for key in filter(None, (scene_key(meta), *parents)):
            if splits[other := first.setdefault(key, index)] != splits[index]:
                shared.setdefault(scene_key(meta) or other, (index, other))
                explained |= {index, other}
    advice = "`synth export --split` keeps"
    if shared:
        index, other = next(iter(shared.values()))
        message = f"is of the same scene as {files[other]}, in another split. Scenes like that:"
        yield warning(
            "shared-scene", files[index], f"{message} {len(shared):,}. {advice} each whole"
        )
    alike = lookalikes_across(details, splits)
    # The frames to name are those that are scored, since their scores are too good.
    trained = dataset.splits[0]
    scored = [i for i in sorted(alike) if i not in explained and splits[i] != trained]
    for index in scored:
        message = (
            f"is nearly identical to {files[alike[index]]} in {splits[alike[index]]}. Frames like "
            f"that: {len(scored):,}. {advice} them together"
        )
        yield warning("near-duplicate", files[index], message)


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
    origins, details, copies = [], [], set()
    inspect = partial(_inspect, len(dataset.splits) > 1)
    for index, (seen, meta, found) in enumerate(map_frames(inspect, dataset, workers)):
        entry = dataset.entries[index]
        problems += found
        for view in seen:
            file = entry.pictures[view.modality].file
            statistics[view.modality].add(view.boxes, view.size_px)
            kinds[view.modality][view.kind] += 1
            split, other = first_seen.setdefault((view.digest, view.modality), (entry.split, file))
            if split != entry.split:
                copies.add(index)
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
        origins.append({key: meta[key] for key in (*Origin._fields, "serial") if key in meta})
        details.append(seen[-1].detail if seen else BLANK)
    problems += _leaks(dataset, origins, details, copies)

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
