"""Batches of crops at native scale. A batch depends only on the seed and its step's number."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from cyclegan.settings import Settings

RESIDENT = 256  # pictures that a source keeps decoded; one is replaced at each step
RESIDENT_AT_FIRST = 16
RESIDENT_SIDE_PX = 768  # of a larger picture, a random part this size is kept
OBJECT_SHARE = 0.4  # of crops that are placed on a labelled object
AHEAD = 12  # batches in preparation


class Example(NamedTuple):
    image: np.ndarray  # (H, W, 3) uint8 RGB, or (H, W) float32 thermal from 0 to 1
    target: np.ndarray | None = None  # (H, W) float32 thermal, registered to `image`
    objects: np.ndarray | None = None  # (H, W), non-zero on labelled objects


@dataclass(frozen=True)
class ExampleSource:
    load: Callable[[int], Example]
    count: int
    weight: float = 1.0


class Batch(NamedTuple):
    """Pictures are (N, crop, crop, C): uint8, or float32 from 0 to 1."""

    source: np.ndarray
    target: np.ndarray
    objects: np.ndarray
    has_target: np.ndarray  # (N,)
    thermal: np.ndarray  # unrelated crops of the thermal set


class _Shelf:
    """A sliding set of decoded pictures, so that memory is bounded and each decode is reused."""

    def __init__(self, source: ExampleSource, settings: Settings, number: int) -> None:
        self.source, self.crop_px, self.key = source, settings.crop_px, (settings.seed, number)
        self.order = np.random.default_rng(self.key).permutation(source.count)
        self.visit = lru_cache(RESIDENT + 2 * AHEAD)(self._visit)

    def _visit(self, number: int) -> tuple[list[np.ndarray | None], np.ndarray]:
        example = self.source.load(int(self.order[number % len(self.order)]))
        side_px = max(RESIDENT_SIDE_PX, self.crop_px)
        size = np.array(example.image.shape[:2])
        rng = np.random.default_rng((*self.key, number))
        top, left = rng.integers(np.maximum(size - side_px, 0) + 1)
        below, right = np.maximum(self.crop_px - size, 0).tolist()

        def cut(plane: np.ndarray) -> np.ndarray:
            part = plane[top : top + side_px, left : left + side_px]
            return np.atleast_3d(cv2.copyMakeBorder(part, 0, below, 0, right, cv2.BORDER_REFLECT))

        planes = [None if plane is None else cut(plane) for plane in example]
        spots = np.zeros((0, 2)) if planes[2] is None else 4 * np.argwhere(planes[2][::4, ::4, 0])
        return planes, spots

    def crop(self, step: int, rng: np.random.Generator) -> list[np.ndarray | None]:
        newest = RESIDENT_AT_FIRST + step
        planes, spots = self.visit(int(rng.integers(max(newest - RESIDENT, 0), newest)))
        room = np.array(planes[0].shape[:2]) - self.crop_px  # type: ignore[union-attr]
        corner = rng.random(2) * (room + 1)
        if len(spots) and rng.random() < OBJECT_SHARE:
            corner = spots[rng.integers(len(spots))] - rng.uniform(0.2, 0.8, 2) * self.crop_px
        top, left = np.minimum(np.maximum(corner, 0), room).astype(int)
        window = np.s_[top : top + self.crop_px, left : left + self.crop_px]
        return [None if plane is None else plane[window] for plane in planes]


class Crops:
    def __init__(
        self, sources: Sequence[ExampleSource], thermal: Sequence[ExampleSource], settings: Settings
    ) -> None:
        self.settings = settings
        shelves = [_Shelf(s, settings, number) for number, s in enumerate([*sources, *thermal])]
        self.sides = shelves[: len(sources)], shelves[len(sources) :]

    def __getitem__(self, step: int) -> Batch:
        count, side = self.settings.batch, self.settings.crop_px
        rng = np.random.default_rng((self.settings.seed, step, 1 << 32))

        def draw(shelves: list[_Shelf]) -> list[list[np.ndarray | None]]:
            weights = np.array([shelf.source.weight for shelf in shelves])
            picks = rng.choice(len(shelves), count, p=weights / weights.sum())
            return [shelves[pick].crop(step, rng) for pick in picks]

        def stack(planes: Sequence[np.ndarray | None], dtype: type) -> np.ndarray:
            blank: np.ndarray = np.zeros((side, side, 1), dtype)
            return np.stack([blank if plane is None else plane for plane in planes])

        images, targets, objects = zip(*draw(self.sides[0]), strict=True)
        return Batch(
            stack(images, np.uint8),
            stack(targets, np.float32),
            stack(objects, np.uint8),
            np.array([target is not None for target in targets], np.float32),
            stack([planes[0] for planes in draw(self.sides[1])], np.float32),
        )

    def from_step(self, first: int, threads: int) -> Iterator[Batch]:
        """Every batch from `first` to the last, prepared ahead of time."""
        pool = ThreadPoolExecutor(threads)
        waiting: deque[Future[Batch]] = deque()
        try:
            for step in range(first, self.settings.steps):
                waiting.append(pool.submit(self.__getitem__, step))
                if len(waiting) > min(AHEAD, 2 * threads):
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
