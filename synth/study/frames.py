"""A data set as a study's detector sees it: the study's classes, 8 bits, the cameras it needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from synth.core.frame import MODALITIES, Frame, Modality, View
from synth.core.weights import Lineage
from synth.datasets.dataset import Dataset
from synth.datasets.fingerprint import fingerprint
from synth.datasets.lineage import lineage_of
from synth.datasets.pixels.images import to_grey
from synth.datasets.pixels.tone import to_uint8
from synth.datasets.related import derived_meta
from synth.datasets.rows import class_key
from synth.detect.labels import relabel
from synth.study.workspace import digest


def grey_of(frame: Frame) -> np.ndarray:
    assert frame.ir is not None
    return frame.ir.image


@dataclass(frozen=True, eq=False)
class Selection:
    """The frames that one source of a study names."""

    dataset: Dataset
    names: list[str]  # the data set's classes, renamed; "" is background
    grey: bool  # its RGB pictures stand in for thermal ones
    description: str

    @cached_property
    def lineage(self) -> Lineage:
        return lineage_of(self.dataset)

    @cached_property
    def fingerprint(self) -> str:
        """Changes when any picture or label does."""
        return digest(fingerprint(self.dataset), self.names, self.grey)

    def stored_as(self, modality: Modality) -> Modality:
        return "rgb" if self.grey else modality

    def lacking(self, cameras: str) -> list[str]:
        """The stems of frames that cannot be shown to a detector of these cameras."""
        needed = {self.stored_as(modality) for modality in modalities_of(cameras)}
        return [entry.stem for entry in self.dataset.entries if needed - entry.pictures.keys()]


def modalities_of(cameras: str) -> tuple[Modality, ...]:
    return tuple(modality for modality in MODALITIES if cameras in (modality, "rgbt"))


@dataclass(frozen=True, eq=False)
class FrameSet:
    """A lazy sequence of frames."""

    selection: Selection
    classes: list[str]
    cameras: str  # rgb, ir or rgbt

    def __len__(self) -> int:
        return len(self.selection.dataset)

    def __iter__(self) -> Iterator[Frame]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Frame:
        dataset, views = self.selection.dataset, {}
        for modality in modalities_of(self.cameras):
            stored_as = self.selection.stored_as(modality)
            image = dataset.image(index, stored_as)
            boxes = dataset.boxes(index, stored_as, (image.shape[1], image.shape[0]))
            views[modality] = View(
                to_uint8(to_grey(image) if modality == "ir" else image),
                relabel(boxes, self.selection.names, self.classes),
            )
        entry, meta = dataset.entries[index], derived_meta(dataset, index)
        return Frame(entry.stem, entry.split, views.get("rgb"), views.get("ir"), meta=meta)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What it holds, as plain JSON. `background` counts labels outside the study's classes."""
        dataset, names = self.selection.dataset, self.selection.names
        modality = self.selection.stored_as(modalities_of(self.cameras)[-1])
        counts: Counter[int] = Counter()
        for index in range(len(self)):
            counts.update(dataset.boxes(index, modality).targets.class_id.tolist())
        own = {class_key(name): name for name in self.classes}
        objects, background = dict.fromkeys(self.classes, 0), {}
        for class_id, count in sorted(counts.items()):
            name = class_key(names[class_id])
            if name in own:
                objects[own[name]] += count
            elif name != "ignore":
                background[dataset.classes[class_id]] = count
        return {
            "source": self.selection.description,
            "frames": len(self),
            "objects": objects,
            "background": background,
        }


@dataclass(frozen=True, eq=False)
class Mixture:
    """Frame sets as one training set in equal shares: the smaller ones repeat."""

    parts: Sequence[FrameSet]

    @property
    def classes(self) -> list[str]:
        return self.parts[0].classes

    def __len__(self) -> int:
        return len(self.parts) * max(map(len, self.parts))

    def __getitem__(self, index: int) -> Frame:
        if not 0 <= index < len(self):
            raise IndexError(index)
        position, slot = divmod(index, len(self.parts))
        part = self.parts[slot]
        frame = part[position % len(part)]
        # Repeats of a frame share a scene, so that a trainer's hold-out keeps them together.
        scene = f"{self.parts.index(part)}/{frame.meta.get('scene', frame.stem)}"
        return replace(frame, stem=f"{index}", split="train", meta=frame.meta | {"scene": scene})
