"""Deciding which frames an export holds, under which names and in which splits."""

from __future__ import annotations

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.frame import MODALITIES
from synth.datasets.classes import ClassMap
from synth.datasets.dataset import Dataset
from synth.datasets.discovery.pairing import unique_stems
from synth.datasets.discovery.words import fold
from synth.datasets.export.splitting import assign_splits
from synth.datasets.problems import BadData, Problem, warning

_UNSAFE_IN_NAMES = re.compile(r"[\\\x00-\x1f\ud800-\udfff]")


class Planned(NamedTuple):
    source: int
    frame: int  # its index in that source
    split: str
    stem: str


def _cameras(modality: str) -> set[str]:
    return set(MODALITIES) if modality == "rgbt" else {modality}


def choose_modality(sources: Sequence[Dataset], asked: str | None) -> str:
    """By default, the camera that every source has; rgb if that is both."""
    if not sources:
        raise SynthError("Give at least one source.")
    if asked not in (None, *MODALITIES, "rgbt"):
        raise SynthError(f"Unknown modality '{asked}'. Use rgb, ir or rgbt.")
    for modality in [asked] if asked else MODALITIES:
        if all(_cameras(modality) <= set(source.modalities) for source in sources):
            return modality
    held = "; ".join(f"{source.root} has {' and '.join(source.modalities)}" for source in sources)
    if asked == "rgbt":
        raise SynthError(f"rgbt needs pairs, in folders named such as rgb and ir, but {held}.")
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
    one_folder: bool,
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
    folders = [""] * len(frames) if one_folder else splits
    stems = _distinct_stems(sources, frames, folders)
    return [
        Planned(frame.source, frame.frame, split, stem)
        for frame, split, stem in zip(frames, splits, stems, strict=True)
    ], warnings


def _distinct_stems(
    sources: Sequence[Dataset], frames: Sequence[Planned], folders: Sequence[str]
) -> list[str]:
    """Stems that would collide get their source's name, or their old split, in front."""
    keys = [(folder, fold(frame.stem)) for frame, folder in zip(frames, folders, strict=True)]
    counts = Counter(keys)
    stems = []
    for frame, key in zip(frames, keys, strict=True):
        prefix = sources[frame.source].root.name if len(sources) > 1 else frame.split
        stem = frame.stem if counts[key] == 1 else f"{prefix.lstrip('.')}_{frame.stem}"
        stems.append(_UNSAFE_IN_NAMES.sub("_", stem))
    return unique_stems(stems, folders)


def _content_keys(files: Sequence[str]) -> dict[str, bytes]:
    """A digest of each file that may have a copy. Only files of equal size need reading."""
    by_size = defaultdict(list)
    for file in set(files):
        by_size[os.path.getsize(file)].append(file)
    digests = {}
    for file in (file for same in by_size.values() if len(same) > 1 for file in same):
        with open(file, "rb") as stream:
            digests[file] = hashlib.file_digest(stream, "sha256").digest()
    return digests


def _new_splits(
    sources: Sequence[Dataset],
    frames: Sequence[Planned],
    modality: str,
    class_map: ClassMap,
    shares: Sequence[float],
    seed: int,
) -> list[str]:
    class_ids, area_shares, files = [], [], []
    ties: list[list[Hashable]] = []
    for number, index, split, stem in frames:
        source = sources[number]
        camera = (
            source.labelled_modality(index) if modality == "rgbt" else MODALITIES[modality == "ir"]
        )
        try:
            size_px, meta = source.size_px(index, camera), source.meta(index)
            boxes = class_map.apply(number, source.boxes(index, camera, size_px, []))[0].targets
        except BadData:  # reported when the frame is written
            size_px, meta, boxes = (1, 1), {}, Boxes()
        class_ids.append(boxes.class_id)
        area_shares.append(boxes.size_px.prod(axis=1) / np.prod(size_px))
        files.append(source.entries[index].pictures[camera].file)
        # Names tie across sources too: one may be a distorted or translated copy of another.
        named = [(key, str(meta[key])) for key in ("scene", "clip") if meta.get(key) is not None]
        ties.append([*named, ("stem", split, stem)])
    digests = _content_keys(files)
    for keys, file in zip(ties, files, strict=True):
        keys.append(digests.get(file, file))
    return assign_splits(class_ids, area_shares, ties, shares, seed)
