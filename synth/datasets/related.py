"""Which frames belong together: by their origin, by their files, and by their looks."""

from __future__ import annotations

import hashlib
import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from synth.core.frame import Modality
from synth.core.origin import FrameGroups, Origin, with_parents
from synth.datasets.dataset import CameraFile, Dataset
from synth.datasets.pixels.images import read_reduced
from synth.datasets.pixels.likeness import SIDE_PX, LikenessSearch, detail_map, signature
from synth.datasets.problems import BadData
from synth.datasets.threads import map_frames

# Unrelated real thermal frames score about 0.2, and up to 0.6 with the same burnt-in text on an
# empty sky. Splitting is more cautious than reporting, so a new split is reported clean.
REPORTED_LIKENESS = 0.7
GROUPED_LIKENESS = 0.62
NEIGHBOUR_LIKENESS = 0.45  # enough for frames whose names follow each other
NEAR_SERIALS = 8  # a HIT-UAV scene spans several flights; close serial numbers mean the same one
BLANK = np.zeros((SIDE_PX, SIDE_PX), np.int8)
_MAX_ROUNDS = 8
_STRETCHES = 10
_HASHED_BYTES = 32 << 20  # at each end of a larger file
_log = logging.getLogger(__name__)


class Overlap(NamedTuple):
    """Two frames, by index, that should not be on different sides of a split."""

    first: int
    second: int
    kind: Literal["copy", "scene", "near-identical"]


@lru_cache(maxsize=8)  # a video serves many frames
def _file_digest(file: str, size: int, changed_ns: int) -> str:
    with open(file, "rb") as stream:
        digest = hashlib.sha256(stream.read(min(size, _HASHED_BYTES)))
        if size > _HASHED_BYTES:
            stream.seek(max(_HASHED_BYTES, size - _HASHED_BYTES))
            digest.update(stream.read() + b"%d" % size)
    return digest.hexdigest()[:16]


def content_id(picture: CameraFile) -> str | None:
    """Names a picture by its file's bytes, so that it survives a move or a new name."""
    try:
        status = os.stat(picture.file)
        digest = _file_digest(picture.file, status.st_size, status.st_mtime_ns)
    except OSError:  # a frame in memory, or a file that reading will report
        return None
    position = getattr(picture.cutout, "position", None)
    return digest if position is None else f"{digest}#{position}"


def derived_meta(dataset: Dataset, index: int) -> dict[str, Any]:
    """The meta for a frame made from this one: its own, with its pictures added to `made_from`."""
    pictures = dataset.entries[index].pictures.values()
    return with_parents(dataset.meta(index), filter(None, map(content_id, pictures)))


def _traced(dataset: Dataset) -> Iterator[dict[str, Any]]:
    for index in range(len(dataset)):
        try:
            yield derived_meta(dataset, index)
        except BadData:  # reported by whatever reads the frame
            yield {}


def scene_key(meta: dict[str, Any]) -> Hashable | None:
    """Equal for frames that are known to show one scene. Stricter than what splitting keeps."""
    origin = Origin.from_meta(meta)
    name = origin.clip if origin.scene is None else origin.scene
    serial = meta.get("serial")
    return (
        None if name is None else (name, serial // NEAR_SERIALS if isinstance(serial, int) else 0)
    )


def is_rendered(meta: dict[str, Any]) -> bool:
    """A render knows its scenes exactly, so its looks are not compared."""
    return "index" in meta and "scene" in meta


def clip_indices(dataset: Dataset) -> dict[tuple[str, str | None], list[int]]:
    """The frames of each split and clip, in playing order. Frames of no clip are under `None`."""
    found: dict[tuple[str, str | None], list[tuple[int, int]]] = defaultdict(list)
    for index, entry in enumerate(dataset.entries):
        origin = Origin.from_meta(dataset.meta(index, read_tags=False))
        found[entry.split, origin.clip].append((origin.clip_frame or 0, index))
    return {key: [index for _, index in sorted(frames)] for key, frames in found.items()}


def _detail(prefer: Modality, dataset: Dataset, index: int) -> np.ndarray:
    cameras = dataset.entries[index].pictures
    try:
        if is_rendered(dataset.meta(index, read_tags=False)):
            return BLANK
        camera = prefer if prefer in cameras else min(cameras)
        file, _, cutout = cameras[camera]
        small = None if cutout or camera == "ir" else read_reduced(file, 2 * SIDE_PX)
        return detail_map(dataset.image(index, camera) if small is None else small)
    except BadData:
        return BLANK


def _details(*datasets: Dataset) -> list[np.ndarray]:
    prefer: Modality = "ir" if all("ir" in each.modalities for each in datasets) else "rgb"
    return [detail for each in datasets for detail in map_frames(partial(_detail, prefer), each)]


def signatures(dataset: Dataset) -> np.ndarray:
    """256 int8 values a frame, for `matching_signatures` once the pictures are out of reach."""
    return np.array(list(map(signature, _details(dataset))), np.int8).reshape(len(dataset), 256)


def _name_order(datasets: Sequence[Dataset]) -> list[int]:
    """All frames, with frame_9 before frame_10."""
    keys = [
        (number, re.sub(r"\d+", lambda digits: digits[0].zfill(20), entry.stem))
        for number, dataset in enumerate(datasets)
        for entry in dataset.entries
    ]
    return sorted(range(len(keys)), key=keys.__getitem__)


def related_groups(*datasets: Dataset, max_share: float = 0.95) -> list[int]:
    """A number for each frame of the data sets in turn; frames with one number must stay together.

    Scenes, clips, copies and derived frames always share a number. So do near-identical frames,
    for which this decodes every picture that we did not render. Where looks alone would put over
    `max_share` of the frames in one group, as with one fixed camera, no split could keep it
    whole, and it is cut into stretches of consecutive names.
    """
    metas = [meta for dataset in datasets for meta in _traced(dataset)]
    entries = [entry for dataset in datasets for entry in dataset.entries]
    # Names tie across sources too: one may be a copy of another that some other tool made.
    groups = FrameGroups(
        Origin.from_meta(meta).ties() + ([] if is_rendered(meta) else [(entry.split, entry.stem)])
        for meta, entry in zip(metas, entries, strict=True)
    )
    known, order = groups.leaders(), _name_order(datasets)
    if len(set(known)) < 2:
        return known
    _join_lookalikes(groups, LikenessSearch(_details(*datasets)), order)
    joined = groups.leaders()
    largest, size = Counter(joined).most_common(1)[0]
    parts = list(dict.fromkeys(known[frame] for frame in order if joined[frame] == largest))
    if size <= max_share * len(joined) or len(parts) == 1:
        return joined
    _log.warning(
        "Warning: %s of the %s frames show one view, so it is in every split, as stretches of "
        "consecutive frames. Score on footage from another place.",
        f"{size:,}",
        f"{len(joined):,}",
    )
    stretches = np.array_split(parts, min(_STRETCHES, len(parts)))
    cut = {part: int(stretch[0]) for stretch in stretches for part in stretch.tolist()}
    return [cut.get(part, group) for part, group in zip(known, joined, strict=True)]


def _join_lookalikes(groups: FrameGroups, search: LikenessSearch, order: list[int]) -> None:
    def join(one: int, other: int, least: float) -> bool:
        alike = groups.leader(one) != groups.leader(other) and search.score(one, other) >= least
        if alike:
            groups.join(one, other)
        return alike

    for one, other in pairwise(order):
        join(one, other, NEIGHBOUR_LIKENESS)
    # A frame's likeliest partners may all be in its group already, so each round looks outside.
    for attempt in range(_MAX_ROUNDS):
        pairs = search.candidates(np.array(groups.leaders()), attempt)
        joins = sum(join(one, other, GROUPED_LIKENESS) for one, other in pairs)
        if not joins and attempt + 1 >= search.searches:
            break


def lookalikes_across(details: Sequence[np.ndarray], sides: Sequence[Hashable]) -> dict[int, int]:
    """For each frame that is near-identical to one on another side, that frame."""
    numbers: dict[Hashable, int] = {}
    side = np.array([numbers.setdefault(name, len(numbers)) for name in sides])
    if len(numbers) < 2:
        return {}
    search = LikenessSearch(details)
    found: dict[int, int] = {}
    for attempt in range(search.searches):
        for one, other in search.candidates(side, attempt):
            if one not in found and search.score(one, other) >= REPORTED_LIKENESS:
                found[one] = other
                found.setdefault(other, one)
    return found


def shared_frames(first: Dataset, second: Dataset, by_looks: bool = True) -> list[Overlap]:
    """Each frame of `first` that is related to one of `second`, by the strongest relation.

    A `copy` has the same file, or was made from the other, or both were made from a third.
    `scene` goes by names, which unrelated sources can share. `near-identical` decodes pictures.
    """
    own, others = list(_traced(first)), list(_traced(second))
    copies = {
        parent: index
        for index, meta in enumerate(others)
        for parent in Origin.from_meta(meta).made_from
    }
    scenes = {scene_key(meta): index for index, meta in enumerate(others)}
    scenes.pop(None, None)
    alike = {}
    if by_looks and not any(all(map(is_rendered, metas)) for metas in (own, others)):
        sides = [0] * len(own) + [1] * len(others)
        alike = lookalikes_across(_details(first, second), sides)
    found = []
    for index, meta in enumerate(own):
        if same := [copies[p] for p in Origin.from_meta(meta).made_from if p in copies]:
            found.append(Overlap(index, same[0], "copy"))
        elif (key := scene_key(meta)) in scenes:
            found.append(Overlap(index, scenes[key], "scene"))
        elif index in alike:
            found.append(Overlap(index, alike[index] - len(own), "near-identical"))
    return found
