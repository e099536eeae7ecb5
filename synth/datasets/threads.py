"""Reading all of a data set's frames on several cores."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from synth.datasets.dataset import Dataset

Result = TypeVar("Result")
_BLOCK = 256  # frames in flight


def map_frames(
    read: Callable[[Dataset, int], Result], dataset: Dataset, workers: int | None = None
) -> Iterator[Result]:
    """`read(dataset, index)` in order. Threads are enough, since decoding releases the lock."""
    # A video is quick only when read in order, and frames in memory are made by the caller's code.
    pictures = (picture for entry in dataset.entries for picture in entry.pictures.values())
    in_order = any(hasattr(picture.cutout, "position") for picture in pictures)
    with ThreadPoolExecutor(1 if in_order else workers or min(os.cpu_count() or 1, 8)) as pool:
        for start in range(0, len(dataset), _BLOCK):
            yield from pool.map(partial(read, dataset), range(len(dataset))[start : start + _BLOCK])
