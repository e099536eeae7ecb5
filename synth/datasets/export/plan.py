"""Deciding which frames an export holds, under which names and in which splits."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.frame import MODALITIES
from synth.core.origin import Origin
from synth.datasets.classes import ClassMap
from synth.datasets.dataset import Dataset
from synth.datasets.discovery.pairing import unique_stems
from synth.datasets.discovery.words import fold
from synth.datasets.export.mot import safe_name
from synth.datasets.export.splitting import assign_splits
from synth.datasets.problems import BadData, Problem, warning
from synth.datasets.related import related_groups

_UNSAFE_IN_NAMES = re.compile(r"[\\\x00-\x1f\ud800-\udfff]")
_UNSAFE_IN_VOC_LISTS = re.compile(_UNSAFE_IN_NAMES.pattern + r"|[\s#]")  # np.loadtxt splits there


class Planned(NamedTuple):
    source: int
    frame: int  # its index in that source
    split: str
    stem: str


def _cameras(modality: str) -> set[str]:
    return set(MODALITIES) if modality == "rgbt" else {modality}


def choose_modality(sources: Sequence[Dataset], asked: str | None) -> str:
    """By default, the camera that every source has; rgb if that is both and it is labelled."""
    if not sources:
        raise SynthError("Give at least one source.")
    if asked not in (None, *MODALITIES, "rgbt"):
        raise SynthError(f"Unknown modality '{asked}'. Use rgb, ir or rgbt.")
    labelled_first = sorted(
        MODALITIES, key=lambda m: any(m not in s.labelled_cameras for s in sources)
    )
    for modality in [asked] if asked else labelled_first:
        if all(_cameras(modality) <= set(source.modalities) for source in sources):
            return modality
    held = "; ".join(f"{source.root} has {' and '.join(source.modalities)}" for source in sources)
    if asked == "rgbt":
        raise SynthError(f"rgbt needs pairs, but {held}. See --rgb-files and --ir-files.")
    lacks = f"Not every source has {asked} images" if asked else "The sources share no camera"
    raise SynthError(
        f"{lacks}: {held}. If a source with one camera was taken for the other, add --read-as "
        f"{asked or 'rgb or --read-as ir'}."
    )


def plan_frames(
    sources: Sequence[Dataset],
    modality: str,
    class_map: ClassMap,
    shares: Sequence[float] | None,
    seed: int,
    format: str,
) -> tuple[list[Planned], list[Problem]]:
    """The frames to write, and a warning for each that lacks a camera or a partner."""
    cameras = _cameras(modality)
    frames, warnings = [], []
    for number, source in enumerate(sources):
        unpaired = {
            problem.file: problem for problem in source.problems if problem.kind == "unpaired"
        }
        for index, (stem, split, pictures, _) in enumerate(source.entries):
            file = next(iter(pictures.values())).file
            if not cameras <= pictures.keys():
                lacking = (cameras - pictures.keys()).pop()
                message = f"unpaired: no {lacking} image has this name, so it is left out"
                warnings.append(warning("unpaired", file, message))
                continue
            if file in unpaired:
                warnings.append(unpaired[file])
            frames.append(Planned(number, index, split, stem))
    if not frames:
        raise SynthError(f"No rgb and ir images share a name. {warnings[0]}")
    splits = [frame.split for frame in frames]
    if shares:
        splits = _new_splits(sources, frames, modality, class_map, shares, seed)
    if format == "mot":
        moved = [frame._replace(split=split) for frame, split in zip(frames, splits, strict=True)]
        stems = _sequence_stems(sources, moved)
    elif format == "voc":
        stems = _distinct_stems(sources, frames, [""] * len(frames), _UNSAFE_IN_VOC_LISTS)
    else:
        stems = _distinct_stems(sources, frames, splits, _UNSAFE_IN_NAMES)
    return [
        Planned(frame.source, frame.frame, split, stem)
        for frame, split, stem in zip(frames, splits, stems, strict=True)
    ], warnings


def _distinct_stems(
    sources: Sequence[Dataset],
    frames: Sequence[Planned],
    folders: Sequence[str],
    unsafe: re.Pattern[str],
) -> list[str]:
    """Stems that would collide get their source's name, or their old split, in front."""
    keys = [(folder, fold(frame.stem)) for frame, folder in zip(frames, folders, strict=True)]
    counts = Counter(keys)
    stems = []
    for frame, key in zip(frames, keys, strict=True):
        prefix = sources[frame.source].root.name if len(sources) > 1 else frame.split
        stem = frame.stem if counts[key] == 1 else f"{prefix.lstrip('.')}_{frame.stem}"
        stems.append(unsafe.sub("_", stem))
    return unique_stems(stems, folders)


def _sequence_stems(sources: Sequence[Dataset], frames: Sequence[Planned]) -> list[str]:
    """MOTChallenge numbers each clip's frames from 1, without gaps."""
    clips = defaultdict(list)
    for row, frame in enumerate(frames):
        _, clip, position, _ = Origin.from_meta(sources[frame.source].meta(frame.frame))
        if clip is None:
            raise SynthError(
                f"--format mot takes clips, and {frame.stem} of {sources[frame.source].root} is in "
                "none. Render with --set clip.frames=N, or choose another format."
            )
        clips[frame.source, frame.split, clip].append((position or 0, row))
    names = unique_stems([safe_name(clip) for _, _, clip in clips], [""] * len(clips))
    stems = [""] * len(frames)
    for name, held in zip(names, clips.values(), strict=True):
        for number, (_, row) in enumerate(sorted(held), 1):
            stems[row] = f"{name}/img1/{number:06d}"
    return stems


def clip_renames(sources: Sequence[Dataset]) -> dict[tuple[int, str], str]:
    """New names, by source and old name, for clips that would run together once merged."""
    clips: dict[tuple[int, str], None] = {}
    for number, source in enumerate(sources if len(sources) > 1 else ()):
        for index in range(len(source)):
            with suppress(BadData):
                if (clip := Origin.from_meta(source.meta(index, read_tags=False)).clip) is not None:
                    clips[number, clip] = None
    counts = Counter(clip for _, clip in clips)
    names = [f"{sources[n].root.name}_{clip}" if counts[clip] > 1 else clip for n, clip in clips]
    renamed = zip(clips, unique_stems(names, [""] * len(names)), strict=True)
    return {key: name for key, name in renamed if name != key[1]}


def _new_splits(
    sources: Sequence[Dataset],
    frames: Sequence[Planned],
    modality: str,
    class_map: ClassMap,
    shares: Sequence[float],
    seed: int,
) -> list[str]:
    class_ids, area_shares = [], []
    for number, index, _, _ in frames:
        source = sources[number]
        camera = (
            source.labelled_modality(index) if modality == "rgbt" else MODALITIES[modality == "ir"]
        )
        try:
            size_px = source.size_px(index, camera)
            boxes = class_map.apply(number, source.boxes(index, camera, size_px, []))[0].targets
        except BadData:  # reported when the frame is written
            size_px, boxes = (1, 1), Boxes()
        class_ids.append(boxes.class_id)
        area_shares.append(boxes.size_px.prod(axis=1) / np.prod(size_px))
    chosen = [
        source.subset(frame.frame for frame in frames if frame.source == number)
        for number, source in enumerate(sources)
    ]
    # A group may stay whole as long as the other splits can get a quarter of their share.
    groups = related_groups(*chosen, max_share=1 - (1 - max(shares)) / 4)
    return assign_splits(class_ids, area_shares, groups, shares, seed)
