"""A data set as a lazy sequence of frames, whatever format it came from."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from synth.core.boxes import Boxes
from synth.core.frame import MODALITIES, Frame, Modality, View
from synth.datasets.pixels import images
from synth.datasets.problems import BadData, Problem, bad_file
from synth.datasets.rows import ignore_class_id

SPLITS = ("train", "val", "test")


class LabelFile(Protocol):
    """Where one image's labels are. Each format has its own."""

    @property
    def file(self) -> str: ...

    def read(self, size_px: tuple[int, int], problems: list[Problem]) -> Boxes: ...


class Cutout(Protocol):
    """Pixels that are only part of a file: a video frame, TIFF pages, the inside of a border."""

    def size_px(self, file: str) -> tuple[int, int]: ...

    def read(self, file: str) -> np.ndarray: ...


class CameraFile(NamedTuple):
    """One camera's image on disk. Paths are strings because those list and pickle much faster."""

    file: str
    labels: LabelFile | None = None
    cutout: Cutout | None = None


class FrameEntry(NamedTuple):
    """A frame before anything of it is read. No two entries share both split and stem."""

    stem: str
    split: str
    pictures: dict[Modality, CameraFile]
    meta: dict[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Indexing decodes a `Frame`. The other methods read no pixels unless they say so.

    `problems` are those found while listing the files, such as unpaired images and orphan labels.
    """

    root: Path  # the folder; for one image or one video, that file
    format: str
    classes: list[str]
    entries: list[FrameEntry]
    problems: list[Problem] = field(default_factory=list)
    ir_is_guessed: bool = False  # from a sample of the pixels, so colour elsewhere is an error

    def __repr__(self) -> str:
        return f"Dataset({str(self.root)!r}, {self.format}, {len(self)} frames, {self.classes})"

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Frame]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Frame:
        entry = self.entries[index]
        views = {modality: self.view(index, modality) for modality in entry.pictures}
        return Frame(
            entry.stem, entry.split, views.get("rgb"), views.get("ir"), meta=self.meta(index)
        )

    @property
    def modalities(self) -> tuple[Modality, ...]:
        """Those that at least one frame has."""
        return tuple(m for m in MODALITIES if any(m in entry.pictures for entry in self.entries))

    @property
    def splits(self) -> tuple[str, ...]:
        """Those of train, val and test that have frames. A source without splits is all train."""
        present = {entry.split for entry in self.entries}
        return tuple(split for split in SPLITS if split in present)

    @property
    def target_classes(self) -> list[str]:
        """`classes` without one named `ignore`. Row ids refer to `classes`."""
        ignored = ignore_class_id(self.classes)
        return [name for index, name in enumerate(self.classes) if index != ignored]

    def select(
        self, split: str | None = None, modality: Modality | None = None, paired: bool = False
    ) -> Dataset:
        """The frames of one split, of one camera, or with both cameras. It may be empty."""
        entries = [
            entry._replace(pictures={modality: entry.pictures[modality]}) if modality else entry
            for entry in self.entries
            if split in (None, entry.split)
            and modality in (None, *entry.pictures)
            and (not paired or len(entry.pictures) == 2)
        ]
        return replace(self, entries=entries)

    def subset(self, indices: Iterable[int]) -> Dataset:
        return replace(self, entries=[self.entries[index] for index in indices])

    def labelled_modality(self, index: int, prefer: Modality = "ir") -> Modality:
        """The camera whose labels stand for the frame: `prefer`, unless only the other has any."""
        pictures = self.entries[index].pictures
        return max(pictures, key=lambda name: (pictures[name].labels is not None, name == prefer))

    def meta(self, index: int) -> dict[str, Any]:
        return dict(self.entries[index].meta)

    def path(self, index: int, modality: Modality) -> Path:
        """The file that holds the image: for a video, the whole video."""
        return Path(self.entries[index].pictures[modality].file)

    def label_files(self, index: int) -> list[str]:
        """The files that this frame's labels come from. They need not exist."""
        return [each.labels.file for each in self.entries[index].pictures.values() if each.labels]

    def size_px(self, index: int, modality: Modality) -> tuple[int, int]:
        """Width and height."""
        file, _, cutout = self.entries[index].pictures[modality]
        return cutout.size_px(file) if cutout else images.read_header(file).size_px

    def boxes(
        self,
        index: int,
        modality: Modality,
        size_px: tuple[int, int] | None = None,
        problems: list[Problem] | None = None,
    ) -> Boxes:
        """The labels in pixels. A bad row raises, unless `problems` is given to collect it."""
        labels = self.entries[index].pictures[modality].labels
        if labels is None:
            return Boxes()
        found = [] if problems is None else problems
        boxes = labels.read(size_px or self.size_px(index, modality), found)
        if problems is None:
            for problem in found:
                if problem.severity == "error":
                    raise BadData(problem)
        return boxes

    def image(self, index: int, modality: Modality) -> np.ndarray:
        """Decode one image: three channels for rgb and one for ir, at the file's depth."""
        file, _, cutout = self.entries[index].pictures[modality]
        image = cutout.read(file) if cutout else images.read_image(file)
        if modality == "rgb":
            return images.to_rgb(image)
        if self.ir_is_guessed and not images.is_grey(image):
            raise bad_file(
                "colour-in-ir",
                file,
                "is in colour, but the images sampled from this source were grey and it was read "
                "as thermal. Move it out, or put the images in a folder named rgb",
            )
        return images.to_grey(image)

    def mask(self, index: int, modality: Modality) -> np.ndarray | None:
        """Decode the instance mask, where the format has one."""
        return None

    def view(self, index: int, modality: Modality) -> View:
        """Decode one camera's image, with its labels."""
        image = self.image(index, modality)
        boxes = self.boxes(index, modality, (image.shape[1], image.shape[0]))
        return View(image, boxes, self.mask(index, modality))

    def original(self, index: int, modality: Modality) -> images.Encoded | None:
        """The file's own bytes, if any reader would decode them to exactly `image()`."""
        file, _, cutout = self.entries[index].pictures[modality]
        if cutout:
            return None
        content = images.read_image_bytes(file)
        header = images.read_header(file, content)
        if not header.upright or header.channels != (3 if modality == "rgb" else 1):
            return None
        images.verify_image(file, content, header)
        return images.Encoded(os.path.splitext(file)[1].lower(), content)
