"""Training batches. Each depends only on the seed and its step, so workers and resumes agree."""

import mmap
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import cv2
import numpy as np
import psutil
import torch
from torch import Tensor
from torch.utils.data import DataLoader, get_worker_info

from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.seeding import generator
from synth.datasets.dataset import Dataset
from synth.detect import augmentation, inputs
from synth.detect.augmentation import Sample
from synth.detect.metrics import relabel
from synth.detect.recipe import Recipe
from synth.detect.spec import CHANNELS, STRIDE_PX, Spec

CACHE_SHARE = 0.25  # of the memory that is free when training starts
MOSAIC_UNTIL = 0.9  # of the run; the rest sees single frames, as inference will
GRID_STRIDES_PX = (8, 16, 32)


class Samples:
    """A data set at the model's scale. Frames are decoded once, as far as memory allows."""

    def __init__(self, dataset: Dataset, spec: Spec) -> None:
        self.dataset, self.spec = dataset, spec
        self.sizes_px, self.labels = [], []
        for index in range(len(dataset)):
            own_px = dataset.size_px(index, spec.reference)
            self.sizes_px.append(inputs.fitted_size(own_px, spec.image_size))
            self.labels.append(self._fitted(dataset.boxes(index, spec.reference, own_px), own_px))
        # Each frame's slot is its pixels, then one byte that is set once they are there.
        self._ends = np.cumsum(np.prod(self.sizes_px, 1) * CHANNELS[spec.modality] + 1)
        self._budget = int(min(self._ends[-1], CACHE_SHARE * psutil.virtual_memory().available))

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

    def __getitem__(self, index: int) -> Sample:
        start, end = self._ends[index - 1] if index else 0, self._ends[index]
        if end > len(self.cache):
            return self._decode(index), self.labels[index]
        image = self.cache[start : end - 1].reshape(*self.sizes_px[index][::-1], -1)
        if not self.cache[end - 1]:
            image[:] = self._decode(index)
            self.cache[end - 1] = 1
        return image, self.labels[index]

    def distorted(self, index: int, distortions: Any, seed: int, draw: int) -> Sample:
        """A frame under fresh distortions, applied at its own size because lengths follow that."""
        from synth.jobs.distort import distort_frame  # slow to import

        frame = distort_frame(self.dataset[index], distortions, seed, draw)
        view = frame.views[self.spec.reference]
        return inputs.stack(frame, self.spec), self._fitted(view.boxes, view.size_px)

    def _decode(self, index: int) -> np.ndarray:
        return inputs.stack(self.dataset[index], self.spec)

    def _fitted(self, boxes: Boxes, own_px: tuple[int, int]) -> Boxes:
        boxes = Boxes(boxes.xyxy, boxes.class_id, boxes.ignore)
        boxes = inputs.rescaled(boxes, own_px, inputs.fitted_size(own_px, self.spec.image_size))
        return relabel(boxes, self.dataset.classes, self.spec.classes)


class Batches:
    """Item `step` is that step's batch for one of `ranks` GPUs, in the form the loss takes."""

    def __init__(
        self, dataset: Dataset, spec: Spec, recipe: Recipe, seed: int, rank: int = 0, ranks: int = 1
    ) -> None:
        self.spec, self.recipe, self.seed = spec, recipe, seed
        self.distortions = recipe.distortions()
        self.samples = Samples(dataset, spec)
        self.places = range(rank, recipe.batch, ranks)
        self.epochs = min(recipe.epochs, recipe.steps or recipe.epochs)
        self.epoch_steps = -(-len(dataset) // recipe.batch)
        if recipe.steps:
            self.epoch_steps = -(-recipe.steps // self.epochs)
        usual_px = np.median(self.samples.sizes_px, 0).clip(2 * STRIDE_PX, recipe.crop).astype(int)
        self.window_px = inputs.padded_size(tuple(usual_px.tolist()))

    def __len__(self) -> int:
        return self.epochs * self.epoch_steps

    def __getitem__(self, step: int) -> dict[str, Tensor] | SynthError:
        """An error is returned, because DataLoader would bury a raised one in a traceback."""
        try:
            return self._collate([self.window(step, place) for place in self.places])
        except SynthError as error:
            return SynthError(str(error))

    def window(self, step: int, place: int) -> Sample:
        number, settings = step * self.recipe.batch + place, self.recipe.augment
        rng, count = generator(self.seed, number, "window"), len(self.samples)
        early = step < MOSAIC_UNTIL * len(self)

        def sample(index: int) -> Sample:
            if self.distortions and rng.random() < self.recipe.distort_share:
                return self.samples.distorted(index, self.distortions, self.seed, number)
            return self.samples[index]

        def compose(first: int) -> Sample:
            others = rng.integers(count, size=3 * (early and rng.random() < settings.mosaic))
            samples = [sample(index) for index in (first, *others)]
            return augmentation.compose(samples, self.window_px, settings, rng)

        image, boxes = compose(_shuffled(self.seed, number // count, count)[number % count])
        if early and rng.random() < settings.mixup:
            image, boxes = augmentation.mix((image, boxes), compose(int(rng.integers(count))), rng)
        image = augmentation.recolour(image, settings, rng)
        return augmentation.add_noise(image, settings, rng), boxes

    def _collate(self, windows: list[Sample]) -> dict[str, Tensor]:
        rows = np.concatenate(
            [
                np.column_stack([np.full(len(boxes), place), boxes.class_id, boxes.xyxy])[
                    ~boxes.ignore
                ]
                for place, (_, boxes) in enumerate(windows)
            ]
        )
        low, high = rows[:, 2:4] / self.window_px, rows[:, 4:] / self.window_px
        ignored = [ignored_cells(boxes, self.window_px) for _, boxes in windows]
        return {
            "img": torch.from_numpy(np.stack([image for image, _ in windows])),
            "batch_idx": torch.from_numpy(rows[:, 0]).float(),
            "cls": torch.from_numpy(rows[:, 1]).float(),
            "bboxes": torch.from_numpy(np.hstack([(low + high) / 2, high - low])).float(),
            "ignored": torch.from_numpy(np.stack(ignored)),
        }


@lru_cache(4)
def _shuffled(seed: int, lap: int, count: int) -> np.ndarray:
    return generator(seed, lap, "order").permutation(count)


def ignored_cells(boxes: Boxes, size_px: tuple[int, int]) -> np.ndarray:
    """Whether each of the head's cells, level after level, is centred in an ignore region."""
    regions, levels = boxes.xyxy[boxes.ignore], []
    for stride in GRID_STRIDES_PX:
        cells = np.zeros((size_px[1] // stride, size_px[0] // stride), bool)
        for x1, y1, x2, y2 in np.ceil(regions / stride - 0.5).clip(0).astype(int).tolist():
            cells[y1:y2, x1:x2] = True
        levels.append(cells.ravel())
    return np.concatenate(levels)


def _start_worker(_: int) -> None:
    cv2.setNumThreads(0)


class Loader:
    """One stream of batches across all epochs, with the attributes that Ultralytics looks for."""

    def __init__(self, batches: Batches, workers: int, pinned: bool) -> None:
        self.dataset, self.num_workers, self._pinned = batches, workers, pinned
        self.sampler, self.first_epoch = self, 0
        self._stream: Iterator[Any] | None = None
        _ = batches.samples.cache  # made before the workers are, so that they share it

    def __len__(self) -> int:
        return self.dataset.epoch_steps

    def __iter__(self) -> Iterator[dict[str, Tensor]]:
        if self._stream is None:
            loader: DataLoader[Any] = DataLoader(
                self.dataset,  # type: ignore[arg-type]
                batch_size=None,
                sampler=range(self.first_epoch * len(self), len(self.dataset)),
                num_workers=self.num_workers,
                pin_memory=self._pinned,
                worker_init_fn=_start_worker,
            )
            self._stream = iter(loader)
        for batch in islice(self._stream, len(self)):
            if isinstance(batch, SynthError):
                raise batch
            yield batch

    def set_epoch(self, epoch: int) -> None:
        """The stream needs no reseeding."""

    def close(self) -> None:
        self._stream = None
