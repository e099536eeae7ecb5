"""What a job tells the runner, and what it gets back."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from synth.core.errors import SynthError

Files = Mapping[str, bytes | str]  # keyed by path below the output folder, with forward slashes
SetFiles = Mapping[str, bytes | str | Path]  # a path is a temporary file, which is moved into place
WORKER_START_S, TORCH_WORKER_START_S = 0.5, 3.0  # roughly, until a new worker's first item


@dataclass(frozen=True)
class ItemResult:
    """What one item becomes."""

    files: Files
    counts: Mapping[str, int] = field(default_factory=dict)  # summed into `Summary.counts`
    record: Any = None  # plain JSON, handed to `Job.finish`


class FinishedItem(NamedTuple):
    """A finished item."""

    number: int
    files: dict[str, str]  # the `content_mark` of each
    counts: dict[str, int]
    record: Any


@dataclass(frozen=True)
class Job:
    """Items numbered from 0, each turned into files by `work(load(number))`.

    `work` runs in the workers. `load` runs where the sources can be read: in the workers on one
    machine, and in the driver on Ray, whose workers may not share its disk. Both are pickled once
    for each worker. With `load_in_driver` it is never pickled, and is called in rising order a
    little ahead of the workers, so it can be a simulator's capture.

    `finish` runs in the driver and returns the files that describe the whole set. It gets the
    finished items in order, without those that the user has since moved or deleted a file of, and
    may iterate over them more than once.
    """

    name: str
    count: int
    work: Callable[[Any], ItemResult]
    settings: Mapping[str, Any]  # plain JSON: all that decides the output. A resume must match it
    load: Callable[[int], Any] = int
    finish: Callable[[Iterable[FinishedItem]], SetFiles] = lambda _: {}
    finish_reads_output: bool = False  # so it is not called again once the set is complete
    sources: Sequence[Path] = ()  # folders that are read; the output may not overlap them
    group_size: int = 1  # this many consecutive items are cheaper together, and share a shard
    load_in_driver: bool = False
    slow_start: bool = False  # the first item loads kernels or a model, so go straight to workers
    worker_start_s: float = WORKER_START_S


class Shard(NamedTuple):
    """Part `part` of `parts`, counted from 0."""

    part: int = 0
    parts: int = 1

    @classmethod
    def parse(cls, text: str | None) -> "Shard":
        if text is None:
            return cls()
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not match or int(match[1]) >= int(match[2]):
            raise SynthError(f"--shard {text}: write I/N with I from 0 to N-1, such as 0/4 to 3/4.")
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.part}-of-{self.parts}"

    def holds(self, number: int, group_size: int) -> bool:
        return number // group_size % self.parts == self.part


@dataclass(frozen=True)
class RunOptions:
    """How to run a job. None of it changes the bytes of a finished data set."""

    workers: int | None = None  # default: every core
    resume: bool = False
    overwrite: bool = False
    ray: str | None = None  # a cluster's address, or "local"
    shard: str | None = None  # "I/N"
    progress: bool = False

    def __post_init__(self) -> None:
        if self.resume and self.overwrite:
            raise SynthError("Give --resume or --overwrite, not both.")
        if self.workers is not None and self.workers < 1:
            raise SynthError(f"--workers must be at least 1, not {self.workers}.")


@dataclass(frozen=True)
class Summary:
    """The state of the output folder after a run."""

    out: Path
    total: int  # items in the whole job
    done: int  # items made so far; fewer than `total` while other shards are missing
    written: int  # items made by this run
    counts: Counter[str]  # summed over the `done` items that are still there
    seconds: float
    removed: int = 0  # `done` items of which the user has moved or deleted a file
