"""Training frames from a data set, on disk or in memory."""

import mmap
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import psutil
from torch.utils.data import get_worker_info

from synth.core.boxes import Boxes
from synth.core.frame import Frame
from synth.core.seeding import generator
from synth.datasets.dataset import Dataset
from synth.detect import inputs
from synth.detect.labels import model_labels, renamed
from synth.detect.spec import CHANNELS, VIEWS, Spec
from synth.detect.training.augmentation import LabelledImage

CACHE_SHARE = 0.25  # of the memory that is free when training starts


def fitted_labels(
    views: list[tuple[Boxes, tuple[int, int]]], names: list[str], spec: Spec
) -> Boxes:
    """The labels of the model's views, in its classes and at its scale."""
    boxes, own_px = model_labels(views, names, spec.classes), views[-1][1]
    boxes = Boxes(boxes.xyxy, boxes.class_id, boxes.ignore)
    return inputs.rescaled(boxes, own_px, inputs.model_size(own_px, spec))


def fitted_frame(frame: Frame, names: list[str], spec: Spec) -> LabelledImage:
    frame = inputs.as_fused(frame, spec.modality)
    views = [frame.views[name] for name in VIEWS[spec.modality]]
    labels = fitted_labels([(view.boxes, view.size_px) for view in views], names, spec)
    return inputs.stack(frame, spec), labels


def labelled_classes(names: list[str], spec: Spec) -> np.ndarray:
    """Which of the model's classes a source labels. The others are not its background."""
    return np.isin([name.casefold() for name in spec.classes], [name.casefold() for name in names])


class StoredFrames:
    """A data set at the model's scale. Frames are decoded once, as far as memory allows."""

    def __init__(
        self, dataset: Dataset, spec: Spec, rename: Mapping[str, str] = {}, memory_share: float = 1
    ) -> None:
        self.dataset, self.spec, self._names = dataset, spec, renamed(dataset.classes, rename)
        self.labelled = labelled_classes(self._names, spec)
        self.sizes_px, self.labels = [], []
        for index in range(len(dataset)):
            sizes = {name: dataset.size_px(index, name) for name in VIEWS[spec.modality]}
            views = [(dataset.boxes(index, name, size), size) for name, size in sizes.items()]
            self.sizes_px.append(inputs.model_size(sizes[spec.reference], spec))
            self.labels.append(fitted_labels(views, self._names, spec))
        # Each frame's slot is its pixels, then one byte that is set once they are there.
        self._ends = np.cumsum(np.prod(self.sizes_px, 1) * CHANNELS[spec.modality] + 1)
        spare_bytes = CACHE_SHARE * memory_share * psutil.virtual_memory().available
        self._budget = int(min(self._ends[-1], spare_bytes))
        _ = self.cache  # made before the workers are, so that they share it

    @cached_property
    def cache(self) -> np.ndarray:
        """Workers that are forked share the parent's; the others each take a part of the budget."""
        worker = get_worker_info()
        size = self._budget // worker.num_workers if worker else self._budget
        return np.frombuffer(mmap.mmap(-1, max(size, 1)), np.uint8)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "cache"}

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> LabelledImage:
        start, end = self._ends[index - 1] if index else 0, self._ends[index]
        if end > len(self.cache):
            return inputs.stack(self.dataset[index], self.spec), self.labels[index]
        image = self.cache[start : end - 1].reshape(*self.sizes_px[index][::-1], -1)
        if not self.cache[end - 1]:
            image[:] = inputs.stack(self.dataset[index], self.spec)
            self.cache[end - 1] = 1
        return image, self.labels[index]

    def in_turn(self, seed: int, number: int) -> int:
        """The frame of window `number`. Each lap visits every frame once."""
        lap, place = divmod(number, len(self))
        return _shuffled(seed, lap, len(self))[place]

    def distorted(self, index: int, distortions: Any, seed: int, draw: int) -> LabelledImage:
        """A frame under fresh distortions, applied at its own size because lengths follow that."""
        from synth.jobs.distort import distort_frame  # slow to import

        frame = distort_frame(self.dataset[index], distortions, seed, draw)
        return fitted_frame(frame, self._names, self.spec)


@lru_cache(32)
def _shuffled(seed: int, lap: int, count: int) -> np.ndarray:
    return generator(seed, lap, "order").permutation(count)
