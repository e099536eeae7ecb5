"""Clips' tracks in the MOTChallenge text format, whose frames and pixels count from 1."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from synth.core.boxes import Boxes
from synth.datasets.formats.native import NativeDataset, list_some
from synth.datasets.formats.records import record_path
from synth.datasets.problems import read_text

_LISTED_AT_ONCE = 256


def track_rows(clip_frame: int, boxes: Boxes) -> str:
    """frame, track, left, top, width, height, counts (0 for an ignore row), class, visibility."""
    if boxes.instance_id is None:
        return ""
    visible = np.ones(len(boxes)) if boxes.visible_fraction is None else boxes.visible_fraction
    rows = zip(boxes.instance_id, boxes.xyxy, boxes.ignore, boxes.class_id, visible, strict=True)
    return "".join(
        f"{clip_frame + 1},{track},{x1 + 1:.2f},{y1 + 1:.2f},{x2 - x1:.2f},{y2 - y1:.2f},"
        f"{int(not ignore)},{class_id + 1},{visibility:.3f}\n"
        for track, (x1, y1, x2, y2), ignore, class_id, visibility in rows
    )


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
    """For each camera and clip with track ids: gt/gt.txt, seqinfo.ini and its images in order."""
    clips: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
    tracked = set()
    for dataset, index in _clip_frames(root, classes, frames):
        meta = dataset.meta(index)
        if meta.get("clip") is None:
            continue
        for modality in dataset.entries[index].pictures:
            folder = f"mot/{modality}/" + re.sub(r"[^\w-]", "_", str(meta["clip"]))
            boxes, position = dataset.boxes(index, modality), meta["clip_frame"]
            image = dataset.path(index, modality).relative_to(dataset.root).as_posix()
            clips[folder].append(
                (position, track_rows(position, boxes), f"{position + 1},{image}\n")
            )
            if boxes.instance_id is not None:
                tracked.add(folder)
    files = {}
    for folder in sorted(tracked):
        positions, rows, images = zip(*sorted(clips.pop(folder)), strict=True)
        files[f"{folder}/gt/gt.txt"] = "".join(rows).encode()
        files[f"{folder}/frames.txt"] = "".join(images).encode()
        sequence = f"[Sequence]\nname={folder.rpartition('/')[2]}\nseqLength={positions[-1] + 1}\n"
        files[f"{folder}/seqinfo.ini"] = sequence.encode()
    return files
