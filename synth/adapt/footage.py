"""The user's thermal frames that fitting and adapting look at."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np

from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.frame import Frame, Modality, View
from synth.core.origin import Origin
from synth.datasets.dataset import Dataset
from synth.datasets.fingerprint import source_paths
from synth.datasets.inspection.sheets import spread
from synth.datasets.pixels.images import to_grey
from synth.datasets.pixels.tone import to_uint8
from synth.datasets.related import derived_meta
from synth.detect import inputs
from synth.detect.labels import relabel
from synth.detect.sources import listed, open_source, with_split, with_views

SMALLEST_SIDE_PX = 64
_COLOUR_HINT = "If they are thermal in false colour, add --read-as ir."


@dataclass(frozen=True, eq=False)
class Footage:
    """A lazy sequence of 8-bit frames. Those with a box count as labelled, and no others.

    Labelling tools write empty files for the frames that nobody has looked at, so an empty file
    does not show that a frame is empty.
    """

    sources: Sequence[Dataset]
    places: Sequence[tuple[int, int]]  # the source and the index there
    longest_px: int

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[Frame]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, position: int) -> Frame:
        number, index = self.places[position]
        source = self.sources[number]
        view = source.view(index, "ir")
        size_px = inputs.fitted_size(view.size_px, min(self.longest_px, max(view.size_px)))
        if min(size_px) < SMALLEST_SIDE_PX:
            raise SynthError(
                f"{source.path(index, 'ir')} is too small or too narrow to learn a camera from. "
                f"Its sides must have {SMALLEST_SIDE_PX} px or more."
            )
        boxes = relabel(view.boxes, source.classes, self.classes)
        small = View(
            inputs.resize(to_uint8(to_grey(view.image)), size_px),
            inputs.rescaled(boxes, view.size_px, size_px),
        )
        return Frame(
            source.entries[index].stem, "train", ir=small, meta=derived_meta(source, index)
        )

    @cached_property
    def classes(self) -> list[str]:
        names = (name for source in self.sources for name in source.target_classes)
        return list({name.casefold(): name for name in names}.values())

    @property
    def paths(self) -> list[Path]:
        return [path for source in self.sources for path in source_paths(source)]

    @cached_property
    def _class_ids(self) -> list[set[int]]:
        labels = (self.sources[number].boxes(index, "ir") for number, index in self.places)
        return [set(boxes.targets.class_id.tolist()) for boxes in labels]

    @property
    def are_labelled(self) -> list[bool]:
        return list(map(bool, self._class_ids))

    @property
    def labelled_classes(self) -> list[str]:
        """The classes that have a box somewhere."""
        places = zip(self.places, self._class_ids, strict=True)
        names = {
            self.sources[number].classes[n].casefold() for (number, _), ids in places for n in ids
        }
        return [name for name in self.classes if name.casefold() in names]

    def sample(self, most_labelled: int, most_others: int) -> "Footage":
        """Evenly spaced frames, the labelled ones first."""
        chosen = []
        for is_labelled, most in ((True, most_labelled), (False, most_others)):
            places = [
                p
                for p, has in zip(self.places, self.are_labelled, strict=True)
                if has == is_labelled
            ]
            chosen += [places[position] for position in spread(len(places), most)]
        return Footage(self.sources, chosen, self.longest_px)

    def neighbours(self, position: int, gap: int) -> list[Frame]:
        """The frames this far before and after it, if it is part of a clip."""
        number, index = self.places[position]
        source = self.sources[number]

        def origin(index: int) -> Origin:
            return Origin.from_meta(source.meta(index, read_tags=False))

        own, near = origin(index), []
        for step in (-gap, gap) if gap and own.clip_frame is not None else ():
            expected = own.clip, (own.clip_frame or 0) + step
            if 0 <= index + step < len(source) and origin(index + step)[1:3] == expected:
                near.append((number, index + step))
        return list(Footage(self.sources, near, self.longest_px))

    def as_datasets(self) -> list[Dataset]:
        return [
            source.subset(index for own, index in self.places if own == number)
            for number, source in enumerate(self.sources)
        ]


def open_footage(
    src: Any, longest_px: int, split: str | None = None, read_as: Modality | None = None
) -> Footage:
    """One source or a list. Of a source with several splits it takes `train`, unless told."""
    sources = []
    for each in listed(src):
        source = with_views(open_source(each, read_as), "ir", _COLOUR_HINT)
        source.require_labels()
        sources.append(with_split(source, split or ("train" if source.splits[1:] else None)))
    if not sources:
        raise SynthError("Give a video, a folder of images or a data set.")
    places = [(number, i) for number, source in enumerate(sources) for i in range(len(source))]
    return Footage(sources, places, longest_px)


def thermal_view(frame: Frame) -> View:
    return frame.views["ir"]


def with_boxes(frame: Frame, boxes: Boxes, **meta: Any) -> Frame:
    view = View(thermal_view(frame).image, boxes)
    return Frame(frame.stem, frame.split, ir=view, meta=frame.meta | meta)


def usual_size_px(frames: Sequence[Frame]) -> tuple[int, int]:
    return mode(thermal_view(frame).size_px for frame in frames)


def has_detail(frame: Frame) -> bool:
    """False while a camera's shutter is closed, and for a recorder's blank frames."""
    return bool(np.ptp(thermal_view(frame).image) > 2)
