"""Which frames a detector trains on or is given."""

import zlib
from collections.abc import Sized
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
from synth.detect.spec import VIEWS

Source = Path | str | Sized  # a path, a `Dataset`, or any sequence of frames with `.classes`
FEED_HINT = "A model of one camera can be given the other with --feed; a fused one needs both."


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


def with_split(dataset: Dataset, split: str | None) -> Dataset:
    if split not in (None, *dataset.splits):
        raise SynthError(f"{dataset.root} has no {split} split, only {', '.join(dataset.splits)}.")
    return dataset.select(split)


def frame_mark(dataset: Dataset, index: int, modality: Modality) -> int:
    """A number that recognises a labelled picture in another folder, by its stem and boxes."""
    xyxy = dataset.boxes(index, modality).targets.xyxy.round().astype("<i4")
    stem = dataset.entries[index].stem.encode(errors="replace")
    return zlib.crc32(stem) << 31 ^ zlib.crc32(xyxy.tobytes())


def frame_marks(dataset: Dataset) -> list[int]:
    entries = enumerate(dataset.entries)
    return [frame_mark(dataset, index, name) for index, entry in entries for name in entry.pictures]


def labels_crc32(dataset: Dataset) -> int:
    """Changes with any stem, box, class or ignore region, so that a resume can refuse them."""
    crc = 0
    for index, entry in enumerate(dataset.entries):
        for boxes in (dataset.boxes(index, name) for name in entry.pictures):
            rows = np.c_[boxes.xyxy, boxes.class_id, boxes.ignore].astype("<f4")
            crc = zlib.crc32(entry.stem.encode(errors="replace") + rows.tobytes(), crc)
    return crc


def split_by_scene(dataset: Dataset, share: float, seed: int) -> tuple[Dataset, Dataset]:
    """Set aside about `share` of the scenes, or of the frames if they are all of one scene."""
    scenes = [str(e.meta.get("scene", e.meta.get("clip", e.stem))) for e in dataset.entries]
    if len(set(scenes)) < 2:
        scenes = [entry.stem for entry in dataset.entries]
    names = sorted(set(scenes))
    if len(names) < 2:
        raise SynthError(f"{dataset.root} needs two train frames or more to hold some out.")
    count = min(max(round(share * len(names)), 1), len(names) - 1)
    held = np.isin(scenes, generator(seed, 0, "hold out").permutation(names)[:count])
    return dataset.subset(np.flatnonzero(~held)), dataset.subset(np.flatnonzero(held))
