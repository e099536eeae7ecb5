"""Training batches. Each depends only on the seed and its step, so workers and resumes agree."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.seeding import generator
from synth.datasets.dataset import Dataset
from synth.detect import inputs
from synth.detect.centre.targets import centre_targets
from synth.detect.papers.targets import yolo_targets
from synth.detect.recipe import VIFM_MISALIGN_PX, TrainingRecipe
from synth.detect.spec import STRIDE_PX, Spec
from synth.detect.training import augmentation
from synth.detect.training.augmentation import LabelledImage
from synth.detect.training.clutter import add_clutter
from synth.detect.training.rendered_frames import LANES, RenderedFrames
from synth.detect.training.stored_frames import StoredFrames

MOSAIC_UNTIL = 0.9  # of the run; the rest sees single frames, as inference will
Batch = dict[str, Tensor]


class Window(NamedTuple):
    image: np.ndarray  # uint8 (H, W, channels)
    boxes: Boxes
    labelled: np.ndarray  # for each class, whether what has no box is its background


def collate(windows: Sequence[Window], spec: Spec) -> Batch:
    """Windows of one size in the form that the model's loss takes."""
    images, labels, labelled = zip(*windows, strict=True)
    size_px = images[0].shape[1::-1]
    if spec.model == "centre":
        each = [centre_targets(boxes, size_px, len(spec.classes)) for boxes in labels]
        targets = {name: np.stack([one[name] for one in each]) for name in each[0]}
    else:
        targets = yolo_targets(labels, size_px)
    arrays = {"images": np.stack(images), "labelled": np.stack(labelled), **targets}
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


class Batches:
    """Item `step` is that step's batch for one of `ranks` processes.

    `shares` weigh the data sets, by default by their frames. The recipe's rendered frames come
    beside them, with a share of their own.
    """

    def __init__(
        self,
        datasets: Sequence[Dataset],
        spec: Spec,
        recipe: TrainingRecipe,
        seed: int,
        shares: Sequence[float] | None = None,
        rank: int = 0,
        ranks: int = 1,
    ) -> None:
        self.spec, self.recipe, self.seed = spec, recipe, seed
        self.distortions, self.places = recipe.distortions(), range(rank, recipe.batch, ranks)
        self._misalign_px = recipe.augment.misalign_px or 0
        if recipe.augment.misalign_px is None and spec.model == "vifm":
            self._misalign_px = VIFM_MISALIGN_PX
        frames = sum(map(len, datasets))
        self.supplies: list[StoredFrames | RenderedFrames] = [
            StoredFrames(each, spec, recipe.rename, len(each) / frames / ranks) for each in datasets
        ]
        weights = list(shares or [len(each) / frames for each in datasets])
        if recipe.rendered:
            weights.append(recipe.rendered.share)
            windows = len(self.places) * weights[-1] / sum(weights)
            self.supplies.append(RenderedFrames(spec, recipe, seed, windows, rank))
        self._chances = np.array(weights) / sum(weights)
        self.steps = recipe.steps or recipe.epochs * -(
            -frames * recipe.windows_per_frame // recipe.batch
        )
        self.epochs = min(recipe.epochs, self.steps)
        self.epoch_steps = -(-self.steps // self.epochs)
        sizes_px = np.concatenate([supply.sizes_px for supply in self.supplies])
        usual_px = np.median(sizes_px, 0).clip(2 * STRIDE_PX, recipe.crop).astype(int)
        self.window_px = inputs.padded_size(tuple(usual_px.tolist()))

    def __len__(self) -> int:
        return self.epochs * self.epoch_steps

    def __getitem__(self, step: int) -> Batch | SynthError:
        """An error is returned, because DataLoader would bury a raised one in a traceback."""
        try:
            return collate([self.window(step, place) for place in self.places], self.spec)
        except SynthError as error:
            return SynthError(str(error))

    def window(self, step: int, place: int) -> Window:
        number, settings = step * self.recipe.batch + place, self.recipe.augment
        rng, early = generator(self.seed, number, "window"), step < MOSAIC_UNTIL * len(self)
        first, another, labelled, clutter = self._frames(step, number, rng)

        def compose(frame: LabelledImage) -> LabelledImage:
            others = [another() for _ in range(3 * (early and rng.random() < settings.mosaic))]
            return augmentation.compose([frame, *others], self.window_px, settings, rng)

        image, boxes = compose(first)
        if early and rng.random() < settings.mixup:
            image, boxes = augmentation.mix((image, boxes), compose(another()), rng)
        image = add_clutter(image, boxes, clutter * settings.thermal.clutter, another, rng)
        image = augmentation.misalign(image, self._misalign_px, rng)
        image = augmentation.recolour(image, settings, rng)
        image = augmentation.vary_thermal(image, settings.thermal, rng)
        return Window(augmentation.add_noise(image, settings, rng), boxes, labelled)

    def samples(self, step: int, count: int) -> Iterator[np.ndarray]:
        """Pictures like those of this step."""
        return (self.window(step, place).image for place in range(count))

    def _frames(
        self, step: int, number: int, rng: np.random.Generator
    ) -> tuple[LabelledImage, Callable[[], LabelledImage], np.ndarray, float]:
        """A window's main frame, a way to more from its source, their classes and clutter share."""
        supply = self.supplies[rng.choice(len(self.supplies), p=self._chances)]
        if isinstance(supply, RenderedFrames):
            frames, labelled, clutter = supply.draw(step, rng)
            first = frames[rng.integers(len(frames))]
            return first, lambda: frames[rng.integers(len(frames))], labelled, clutter

        def read(index: int) -> LabelledImage:
            if self.distortions and rng.random() < self.recipe.distort_share:
                return supply.distorted(index, self.distortions, self.seed, number)
            return supply[index]

        first = read(supply.in_turn(self.seed, number))
        return first, lambda: read(int(rng.integers(len(supply)))), supply.labelled, 1

    def stream(
        self, first_step: int = 0, workers: int = 0, pinned: bool = False
    ) -> Iterator[Batch]:
        if self.recipe.rendered and workers:
            workers = max(count for count in range(1, workers + 1) if LANES % count == 0)
        loader: DataLoader[Any] = DataLoader(
            self,  # type: ignore[arg-type]
            batch_size=None,
            sampler=range(first_step, len(self)),
            num_workers=workers,
            pin_memory=pinned,
            worker_init_fn=_start_worker,
            generator=torch.Generator(),  # or it would draw from the caller's
        )
        for batch in loader:
            if isinstance(batch, SynthError):
                raise batch
            yield batch


def _start_worker(_: int) -> None:
    cv2.setNumThreads(0)
