"""A data set as a lazy sequence of frames, whatever format it came from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.core.frame import MODALITIES, Frame, Modality, View
from synth.datasets.pixels import images, palettes
from synth.datasets.pixels.camera_tags import LENS_KEYS, POSITION_KEYS, read_camera_tags
from synth.datasets.pixels.decoding import Decoding
from synth.datasets.problems import BadData, Problem, bad_file
from synth.datasets.rows import ignore_class_id

SPLITS = ("train", "val", "test")
_LOST_LABELS = ("unread-labels", "ambiguous-label", "unknown-camera")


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

    def size_px(self) -> tuple[int, int]:
        if self.cutout:
            return self.cutout.size_px(self.file)
        return images.read_header(self.file).size_px


class UnknownLabels(NamedTuple):
    """For a picture that nobody labelled although its twin shows objects: all of it is ignored."""

    file: str = ""

    def read(self, size_px: tuple[int, int], problems: list[Problem]) -> Boxes:
        return Boxes(np.array([0, 0, *size_px]), np.array([NO_CLASS]))


def are_unknown(boxes: Boxes, size_px: tuple[int, int]) -> bool:
    """Whether the labels are one region that ignores nearly all, as `UnknownLabels` give."""
    if len(boxes) != 1 or boxes.class_id[0] != NO_CLASS:
        return False
    return bool(boxes.size_px.prod() > 0.8 * size_px[0] * size_px[1])  # a distortion may shift it


class BorrowedLabels(NamedTuple):
    """The labels of a partner that is taken to be registered."""

    lender: CameraFile
    same_size: bool = False

    @property
    def file(self) -> str:
        return self.lender.labels.file if self.lender.labels else ""

    def read(self, size_px: tuple[int, int], problems: list[Problem]) -> Boxes:
        width, height = size_px if self.same_size else self.lender.size_px()
        boxes = (
            self.lender.labels.read((width, height), problems) if self.lender.labels else Boxes()
        )
        return boxes.scaled(size_px[0] / width, size_px[1] / height)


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
    decoding: Decoding = field(default_factory=Decoding)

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

        def rank(name: Modality) -> tuple[bool, bool, bool]:
            return self.is_labelled(index, name), pictures[name].labels is not None, name == prefer

        return max(pictures, key=rank)

    def require_labels(self) -> None:
        """Raise if the source has labels that were not read, or not placed on their images."""
        for problem in self.problems:
            if problem.severity == "error" and problem.kind in _LOST_LABELS:
                raise BadData(problem)

    def is_labelled(self, index: int, modality: Modality) -> bool:
        """False for a picture whose labels are unknown. One without a label file is background."""
        return not isinstance(self.entries[index].pictures[modality].labels, UnknownLabels)

    @property
    def labelled_cameras(self) -> tuple[Modality, ...]:
        """`modalities` without a camera whose labels are all unknown."""
        return tuple(
            name
            for name in MODALITIES
            if any(
                name in e.pictures and self.is_labelled(n, name) for n, e in enumerate(self.entries)
            )
        )

    def meta(self, index: int, read_tags: bool = True) -> dict[str, Any]:
        """What is known of the frame. It has no position unless that was asked for."""
        meta = self._whole_meta(index, read_tags)
        for key in () if self.decoding.keep_position else POSITION_KEYS:
            meta.pop(key, None)
        return meta

    def _whole_meta(self, index: int, read_tags: bool) -> dict[str, Any]:
        entry = self.entries[index]
        if not read_tags:
            return dict(entry.meta)
        tags = [
            read_camera_tags(picture.file)
            for modality in MODALITIES
            if (picture := entry.pictures.get(modality)) and picture.cutout is None
        ]
        if len(tags) == 2:  # the plain keys describe the thermal camera
            tags[0] = {f"rgb_{key}" if key in LENS_KEYS else key: v for key, v in tags[0].items()}
        return {key: value for known in (entry.meta, *tags) for key, value in known.items()}

    def path(self, index: int, modality: Modality) -> Path:
        """The file that holds the image: for a video, the whole video."""
        return Path(self.entries[index].pictures[modality].file)

    def label_files(self, index: int) -> list[str]:
        """The files that this frame's labels come from. They need not exist."""
        return [each.labels.file for each in self.entries[index].pictures.values() if each.labels]

    def size_px(self, index: int, modality: Modality) -> tuple[int, int]:
        """Width and height."""
        return self.entries[index].pictures[modality].size_px()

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
        file, cutout = (
            self._pixels_file(index, modality),
            self.entries[index].pictures[modality].cutout,
        )
        if modality == "rgb":
            return images.to_rgb(cutout.read(file) if cutout else images.read_image(file))
        image = cutout.read(file) if cutout else self.decoding.thermal_image(file)
        if self.ir_is_guessed and not images.is_grey(image):
            raise bad_file(
                "colour-in-ir",
                file,
                "is in colour, but the images sampled from this source were grey and it was read "
                "as thermal. Move it out, or put the images in a folder named rgb",
            )
        return palettes.to_levels(image, self.decoding.palette_of(file, image))

    def _pixels_file(self, index: int, modality: Modality) -> str:
        return self.entries[index].pictures[modality].file

    def mask(self, index: int, modality: Modality) -> np.ndarray | None:
        """Decode the instance mask, where the format has one."""
        return None

    def view(self, index: int, modality: Modality) -> View:
        """Decode one camera's image, with its labels."""
        image = self.image(index, modality)
        boxes = self.boxes(index, modality, (image.shape[1], image.shape[0]))
        return View(image, boxes, self.mask(index, modality))

    def stored(self, index: int, modality: Modality) -> tuple[images.Encoded, images.Header] | None:
        """The file's own bytes, if they show what `image()` does, in one channel or three.

        Tags that hold a position are removed, unless it was asked for.
        """
        is_thermal = modality == "ir"
        if self.entries[index].pictures[modality].cutout or (
            is_thermal and self.decoding.says_thermal
        ):
            return None
        file = self._pixels_file(index, modality)
        found = self.decoding.stored(file)
        if found and is_thermal and found[1].channels > 1 and not self.ir_is_guessed:
            image = images.read_image(file, found[0].content)
            if self.decoding.palette_of(file, image) != palettes.NO_PALETTE and not images.is_grey(
                image
            ):
                return None
        return found

    def original(self, index: int, modality: Modality) -> images.Encoded | None:
        """`stored`, if any reader would decode it to exactly `image()`."""
        if self.entries[index].pictures[modality].cutout:
            return None
        channels = images.read_header(self._pixels_file(index, modality)).channels
        found = (
            self.stored(index, modality) if channels == (3 if modality == "rgb" else 1) else None
        )
        return found[0] if found else None
