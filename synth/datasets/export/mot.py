"""Clips' tracks in the MOTChallenge text format, whose frames, pixels and classes count from 1."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from synth.core.boxes import Boxes
from synth.core.origin import Origin
from synth.datasets.discovery.pairing import unique_stems
from synth.datasets.formats.native import NativeDataset, list_some
from synth.datasets.formats.records import record_path
from synth.datasets.problems import read_text

# TrackEval scores class 1 alone. It forgives a track on a distractor, and on no row flagged 0.
_SCORED, _DISTRACTOR = 1, 8
_DEFAULT_FPS = 30
_LISTED_AT_ONCE = 256
TrackRow = tuple[str, int, float]  # track and box as text; the class, or 0 if ignored; visibility


class SequenceFrame(NamedTuple):
    """What a sequence's files need to know of one frame. It is plain JSON."""

    number: int
    image: str  # relative to the output folder
    size_px: Sequence[int]
    fps: Any
    rows: Sequence[TrackRow]


def safe_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name) or "_"


def track_rows(boxes: Boxes) -> list[TrackRow]:
    if boxes.instance_id is None:
        return []
    visible = np.ones(len(boxes)) if boxes.visible_fraction is None else boxes.visible_fraction
    classes = np.where(boxes.ignore, 0, boxes.class_id + 1)
    columns = boxes.instance_id, boxes.xyxy, classes, visible
    return [
        (f"{track},{x1 + 1:.2f},{y1 + 1:.2f},{x2 - x1:.2f},{y2 - y1:.2f}", number, visibility)
        for track, (x1, y1, x2, y2), number, visibility in zip(
            *(c.tolist() for c in columns), strict=True
        )
    ]


def _ground_truth(frames: Sequence[SequenceFrame], written_as: dict[int, int]) -> str:
    """A row of a class that `written_as` lacks is a distractor."""
    return "".join(
        f"{frame.number},{box},{int(number in written_as)},"
        f"{written_as.get(number, _DISTRACTOR)},{visibility:.3f}\n"
        for frame in frames
        for box, number, visibility in frame.rows
    )


def sequence_files(
    folder: str, frames: Sequence[SequenceFrame], classes: Sequence[str]
) -> dict[str, str]:
    """seqinfo.ini, and ground truth with every class, with all as one, and with each alone."""
    numbers, first = range(1, len(classes) + 1), frames[0]
    versions = {"gt": {number: number for number in numbers}}
    if len(classes) > 1:
        versions["all"] = dict.fromkeys(numbers, _SCORED)
        names = unique_stems(list(map(safe_name, classes)), [""] * len(classes))
        versions |= {f"only-{name}": {n: _SCORED} for n, name in zip(numbers, names, strict=True)}
    files = {f"{folder}/gt/{name}.txt": _ground_truth(frames, v) for name, v in versions.items()}
    info = {
        "name": posixpath.basename(folder),
        "imDir": posixpath.relpath(posixpath.dirname(first.image), folder),
        "frameRate": max(1, round(first.fps))
        if isinstance(first.fps, int | float)
        else _DEFAULT_FPS,
        "seqLength": frames[-1].number,
        "imWidth": first.size_px[0],
        "imHeight": first.size_px[1],
        "imExt": posixpath.splitext(first.image)[1],
    }
    files[f"{folder}/seqinfo.ini"] = "[Sequence]\n" + "".join(f"{k}={v}\n" for k, v in info.items())
    return files


def sequence_map(folders: Iterable[str]) -> str:
    return "".join(f"{name}\n" for name in ("name", *map(posixpath.basename, folders)))


def _clip_frames(
    root: Path, classes: list[str], frames: Iterable[tuple[str, str]]
) -> Iterator[tuple[NativeDataset, int]]:
    # Searching the text spares listing and parsing every frame of a large set that has no clips.
    found = (f for f in frames if '"clip_frame"' in read_text(f"{root}/{record_path(*f)}"))
    while batch := list(islice(found, _LISTED_AT_ONCE)):
        dataset = list_some(root, classes, batch)
        yield from ((dataset, index) for index in range(len(dataset)))


def mot_files(
    root: Path, classes: list[str], frames: Iterable[tuple[str, str]]
) -> dict[str, bytes]:
    """The `mot` folder of our own layout: a sequence for each camera and clip with track ids."""
    clips: dict[tuple[str, str], list[SequenceFrame]] = defaultdict(list)
    tracked = set()
    for dataset, index in _clip_frames(root, classes, frames):
        meta = dataset.meta(index)
        _, clip, position, _ = Origin.from_meta(meta)
        if clip is None or position is None:
            continue
        for modality in dataset.entries[index].pictures:
            size_px = dataset.size_px(index, modality)
            boxes = dataset.boxes(index, modality, size_px)
            image = dataset.path(index, modality).relative_to(dataset.root).as_posix()
            frame = SequenceFrame(position + 1, image, size_px, meta.get("fps"), track_rows(boxes))
            clips[modality, clip].append(frame)
            if boxes.instance_id is not None:
                tracked.add((modality, clip))
    keys = sorted(tracked)
    names = unique_stems([safe_name(clip) for _, clip in keys], [camera for camera, _ in keys])
    files: dict[str, str] = {}
    folders = defaultdict(list)
    for key, name in zip(keys, names, strict=True):
        folder, in_order = f"mot/{key[0]}/{name}", sorted(clips.pop(key))
        files |= sequence_files(folder, in_order, classes)
        files[f"{folder}/frames.txt"] = "".join(f"{f.number},{f.image}\n" for f in in_order)
        folders[key[0]].append(folder)
    files |= {f"mot/seqmap-{camera}.txt": sequence_map(held) for camera, held in folders.items()}
    return {name: text.encode(errors="replace") for name, text in files.items()}
