"""Which frames a detector trains on or is given."""

from collections.abc import Sequence, Sized
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.frame import Modality
from synth.core.seeding import generator
from synth.datasets.dataset import CameraFile, Dataset, FrameEntry
from synth.datasets.reader import open_dataset
from synth.datasets.related import related_groups
from synth.detect.spec import VIEWS

FrameSource = Path | str | Sized  # a path, a `Dataset`, or a sequence of frames with `.classes`
FEED_HINT = (
    "If they are thermal in false colour, add --read-as ir. A model of one camera can be given the "
    "other with --feed; a fused one needs both."
)


class _Pixels(NamedTuple):
    frames: Any
    position: int
    modality: Modality
    own_px: tuple[int, int]

    def size_px(self, file: str) -> tuple[int, int]:
        return self.own_px

    def read(self, file: str) -> np.ndarray:
        return self.frames[self.position].views[self.modality].image


class _Labels(NamedTuple):
    boxes: Boxes
    file: str = ""

    def read(self, size_px: tuple[int, int], problems: Any) -> Boxes:
        return self.boxes


def listed(src: Any) -> list[Any]:
    """None, one source or a list of them, as a list."""
    is_list = isinstance(src, list | tuple) and not hasattr(src, "classes")
    return list(src) if is_list else [] if src is None else [src]


def open_source(src: Any, read_as: Modality | None = None) -> Dataset:
    """A sequence of frames is read through once for its labels; its pixels are not kept."""
    if isinstance(src, str | PathLike | Dataset):
        return open_dataset(src, read_as)
    entries = []
    for position in range(len(src)):
        frame = src[position]
        pictures = {
            name: CameraFile("", _Labels(view.boxes), _Pixels(src, position, name, view.size_px))
            for name, view in frame.views.items()
        }
        entries.append(FrameEntry(frame.stem, frame.split, pictures, frame.meta))
    if not entries:
        raise SynthError("The source has no frames.")
    return Dataset(Path(type(src).__name__), "frames", list(src.classes), entries)


def with_labels(dataset: Dataset, labels: Sequence[Boxes]) -> Dataset:
    """Its thermal pictures, each with these boxes in place of its own."""
    entries = [
        entry._replace(pictures={"ir": entry.pictures["ir"]._replace(labels=_Labels(boxes))})
        for entry, boxes in zip(dataset.entries, labels, strict=True)
    ]
    return replace(dataset, entries=entries)


def with_views(
    dataset: Dataset, modality: str, remedy: str = "", keep_other: bool = False
) -> Dataset:
    """The frames that have every view of `modality`, without their other view unless asked."""
    paired, needed = modality == "rgbt", set(VIEWS[modality])
    chosen = dataset.subset(i for i, e in enumerate(dataset.entries) if needed <= e.pictures.keys())
    if not len(chosen):
        wanted = "RGB and thermal pairs" if paired else f"{modality} images"
        has = "unpaired " * paired + " and ".join(dataset.modalities)
        raise SynthError(f"{dataset.root} has no {wanted}, only {has} images. {remedy}")
    return chosen if paired or keep_other else chosen.select(modality=needed.pop())


def with_known_labels(dataset: Dataset, modality: str) -> Dataset:
    """The frames whose labels some view of `modality` knows. Unread label files are an error."""
    dataset.require_labels()
    views = VIEWS[modality]
    known = [i for i in range(len(dataset)) if any(dataset.is_labelled(i, name) for name in views)]
    if not known:
        raise SynthError(f"The {' and '.join(views)} pictures of {dataset.root} have no labels.")
    return dataset.subset(known)


def with_split(dataset: Dataset, split: str | None) -> Dataset:
    if split not in (None, *dataset.splits):
        raise SynthError(f"{dataset.root} has no {split} split, only {', '.join(dataset.splits)}.")
    return dataset.select(split)


def split_by_scene(dataset: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """Set aside about `share` of the frames, and keep related ones together.

    Where all are of one scene or clip, its last stretch is set aside.
    """
    if len(dataset) < 2:
        raise SynthError(f"{dataset.root} needs two train frames or more to hold some out.")
    wanted = min(max(round(share * len(dataset)), 1), len(dataset) - 1)
    _, groups, sizes = np.unique(related_groups(dataset), return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        held = np.arange(len(dataset)) >= len(dataset) - wanted
    else:
        chosen, count = [], 0
        for group in generator(seed, 0, "hold out").permutation(len(sizes)):
            if abs(count + sizes[group] - wanted) < abs(count - wanted):
                chosen.append(group)
                count += sizes[group]
        held = np.isin(groups, chosen if 0 < len(chosen) < len(sizes) else [sizes.argmin()])
    return dataset.subset(np.flatnonzero(~held)), dataset.subset(np.flatnonzero(held))
