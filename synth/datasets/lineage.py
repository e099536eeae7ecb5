"""Knowing a model's training frames again, wherever they have been copied to."""

import hashlib
import zlib

import numpy as np

from synth.core.frame import Modality
from synth.core.origin import Origin
from synth.core.weights import Lineage
from synth.datasets.dataset import Dataset
from synth.datasets.pixels.likeness import matching_signatures
from synth.datasets.problems import BadData
from synth.datasets.related import derived_meta, is_rendered, signatures

_IDS = "trained_on.ids"  # of each picture's file, and of those that it was made from
_LOOKS = "trained_on.looks"  # a signature and then an outline of the labels, for each picture
_NAMES = "trained_on"  # stem and boxes: for renders, and all that release 0.1.0 kept
_OUTLINE = 5
# How closely signatures correlate in a picture that another tool encoded again. Other frames from
# a fixed camera can pass the first, and then their boxes tell them apart.
_COPY_WITH_SAME_BOXES, _COPY = 0.98, 0.999


def lineage_of(*datasets: Dataset) -> Lineage:
    """The record of these frames that weights keep. It decodes the pictures that are no renders."""
    lineage = Lineage()
    for dataset in datasets:
        metas = [derived_meta(dataset, index) for index in range(len(dataset))]
        rendered = [index for index, meta in enumerate(metas) if is_rendered(meta)]
        names = [mark for index in rendered for mark in _names(dataset, index)]
        ids = [number for meta in metas for number in _ids(meta)]
        lineage |= Lineage(
            {
                _IDS: np.array(ids, np.int64),
                _NAMES: np.array(names, np.int64),
                _LOOKS: _looks(dataset)[1],
            }
        )
    return lineage


def seen_frames(lineage: Lineage, dataset: Dataset) -> list[int]:
    """The frames that are in `lineage`, are copies of one that is, or share a source with one."""
    ids, names = ({*np.ravel(lineage.arrays.get(key, ())).tolist()} for key in (_IDS, _NAMES))
    seen = {
        index
        for index in range(len(dataset))
        if (ids and not ids.isdisjoint(_ids(derived_meta(dataset, index))))
        or (names and not names.isdisjoint(_names(dataset, index)))
    }
    if len(known := lineage.arrays.get(_LOOKS, np.zeros(0))):
        indices, looks = _looks(dataset)
        rows = matching_signatures(looks[:, :-_OUTLINE], known[:, :-_OUTLINE])
        found = rows >= 0
        seen.update(indices[found][_are_copies(looks[found], known[rows[found]])].tolist())
    return sorted(seen)


def _ids(meta: dict) -> list[int]:
    digests = (
        hashlib.blake2b(ascii(parent).encode(), digest_size=8).digest()
        for parent in Origin.from_meta(meta).made_from
    )
    return [int.from_bytes(digest, signed=True) for digest in digests]


def _targets(dataset: Dataset, index: int, modality: Modality) -> np.ndarray:
    try:
        return dataset.boxes(index, modality, problems=[]).targets.xyxy
    except BadData:  # reported by whatever needs the labels
        return np.zeros((0, 4))


def _names(dataset: Dataset, index: int) -> list[int]:
    """Frames without boxes have none, since unrelated data sets share stems."""
    entry = dataset.entries[index]
    stem = zlib.crc32(entry.stem.encode(errors="replace"))
    boxes = (_targets(dataset, index, name).round().astype("<i4") for name in entry.pictures)
    return [stem << 31 ^ zlib.crc32(xyxy.tobytes()) for xyxy in boxes if len(xyxy)]


def _looks(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The frame of each picture that has a signature, and its row."""
    indices, rows = [], [np.zeros((0, 256 + _OUTLINE), np.int8)]
    for modality in dataset.modalities:
        having = [i for i, entry in enumerate(dataset.entries) if modality in entry.pictures]
        for index, signature in zip(
            having, signatures(dataset.select(modality=modality)), strict=True
        ):
            if signature.any():
                indices.append(index)
                rows.append(np.r_[signature, _outline(dataset, index, modality)][None])
    return np.array(indices, int), np.concatenate(rows)


def _outline(dataset: Dataset, index: int, modality: Modality) -> np.ndarray:
    """The number of boxes, and their mean in 254ths of the picture's sides."""
    xyxy = _targets(dataset, index, modality)
    if not len(xyxy):
        return np.zeros(_OUTLINE, np.int8)
    mean = xyxy.mean(0) / np.tile(dataset.size_px(index, modality), 2)
    return np.r_[min(len(xyxy), 127), (254 * mean.clip(0, 1) - 127).round()].astype(np.int8)


def _are_copies(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    (one, outline), (other, other_outline) = (
        np.split(rows.astype(np.float32), [-_OUTLINE], 1) for rows in (first, second)
    )
    likeness = (one * other).sum(1) / np.sqrt((one * one).sum(1) * (other * other).sum(1))
    apart = abs(outline - other_outline)
    same_boxes = (outline[:, 0] > 0) & (apart[:, 0] == 0) & (apart.max(1, initial=0) <= 1)
    return likeness >= np.where(same_boxes, _COPY_WITH_SAME_BOXES, _COPY)
