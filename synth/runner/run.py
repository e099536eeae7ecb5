"""The one runner behind every command that writes a data set."""

import errno
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, closing, nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol

from synth.core.errors import SynthError
from synth.runner.job import Files, FinishedItem, ItemResult, Job, RunOptions, Summary
from synth.runner.job_folder import claim_for_job
from synth.runner.local_pool import local_pool, usable_cores
from synth.runner.progress import progress_bar
from synth.runner.ray_pool import ray_pool, ray_session
from synth.runner.worker import run_batch

__all__ = ["Files", "FinishedItem", "ItemResult", "Job", "RunOptions", "Summary", "run_job"]

MAX_BATCH = 16  # bounds the memory in flight, and the work that a kill loses
BATCH_S = 0.05  # quick items travel together until a batch takes this long
TRIAL_S = 0.1  # how long the driver works alone to learn what an item costs
MAX_WORKERS_WITH_DRIVER = 4  # up to this, a driver that is warm is one of them; then it only writes
WORTH_WORKERS_STARTS = 2  # with less work left than this many start-ups, workers are slower


class Pool(Protocol):
    @property
    def size(self) -> int: ...

    def submit(self, items: Sequence[Any]) -> Future[list[ItemResult]]: ...


def run_job(job: Job, out: Path | str, options: RunOptions | None = None) -> Summary:
    """Write every missing item of `job` to `out`, then the files that describe the whole set."""
    options = options or RunOptions()
    root, started = Path(out).expanduser(), time.perf_counter()

    try:
        # Ray comes first, so that a wrong address costs nothing that --overwrite would remove.
        with _cluster(options), claim_for_job(root, job, options) as folder:
            missing = sum(map(len, folder.missing))
            outputs: Any = _outputs(job, options, chain.from_iterable(folder.missing), missing)
            with progress_bar(job.name, missing, options.progress) as advance, closing(outputs):
                for number, output in outputs:
                    folder.write(number, output)
                    advance()
            done, removed, counts = folder.finish()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise SynthError(
            f"Cannot write to {root}: {error.strerror}. Make room, then run again with --resume."
        ) from error
    seconds = time.perf_counter() - started
    return Summary(root, job.count, done, missing, counts, seconds, removed)


def _cluster(options: RunOptions) -> AbstractContextManager[Any]:
    return ray_session(options.ray, options.workers) if options.ray else nullcontext()


def _outputs(
    job: Job, options: RunOptions, numbers: Iterator[int], count: int
) -> Iterator[tuple[int, ItemResult]]:
    """Yield each item's output as it is ready, from Ray, from workers or from this process."""
    if not count:
        return
    if options.ray:
        with ray_pool([job.work], options.workers) as cluster:
            yield from _through(cluster, job, job.load, numbers, count, job.group_size)
        return

    workers = min(options.workers or usable_cores(), count)
    batch_size, driver_works = job.group_size, False
    if not job.load_in_driver and (workers == 1 or not job.slow_start):
        warm_since = 0.0
        for timed, number in enumerate(numbers):
            yield number, run_batch([job.load, job.work], [number])[0]
            count -= 1
            warm_since = warm_since or time.perf_counter()  # the first item also pays for imports
            spent_s = time.perf_counter() - warm_since
            item_s = spent_s / max(timed, 1)
            is_long = item_s * count > WORTH_WORKERS_STARTS * job.worker_start_s
            if workers > 1 and count > 1 and spent_s > TRIAL_S and is_long:
                batch_size = max(batch_size, int(BATCH_S / item_s))
                driver_works = workers <= MAX_WORKERS_WITH_DRIVER
                break
        else:
            return
    task, load = ([job.work], job.load) if job.load_in_driver else ([job.load, job.work], int)
    with local_pool(task, workers - driver_works) as pool:
        yield from _through(pool, job, load, numbers, count, batch_size, driver_works)


def _through(
    pool: Pool,
    job: Job,
    load: Callable[[int], Any],
    numbers: Iterator[int],
    count: int,
    size: int,
    driver_works: bool = False,
) -> Iterator[tuple[int, ItemResult]]:
    """Keep batches in flight for each worker, so that none waits and memory stays bounded."""
    size = 1 if job.load_in_driver else min(size, MAX_BATCH)
    depth = 2 + driver_works  # a driver at work hands out batches less often
    # It cannot take back what it has handed out, so the last batches are smaller.
    takers = (pool.size + 1) * depth if driver_works else pool.size
    batches = _batches(numbers, count, size, job.group_size, takers)
    flying: dict[Future[list[ItemResult]], list[int]] = {}
    while (batch := next(batches, None)) or flying:
        if batch and driver_works and len(flying) >= depth * pool.size:
            yield from zip(batch, run_batch([job.load, job.work], batch), strict=True)
        elif batch:
            try:
                items = [load(number) for number in batch]
            except Exception:  # keep what was captured before the source failed
                for future, sent in flying.items():
                    yield from zip(sent, future.result(), strict=True)
                raise
            flying[pool.submit(items)] = batch
        goes_on = batch and (driver_works or len(flying) < depth * pool.size)
        # A wait without a timeout cannot be interrupted on Windows.
        while not (ready := wait(flying, 0 if goes_on else 1, FIRST_COMPLETED).done):
            if goes_on:
                break
        for future in ready:
            yield from zip(flying.pop(future), future.result(), strict=True)


def _batches(
    numbers: Iterator[int], count: int, size: int, group_size: int, workers: int
) -> Iterator[list[int]]:
    """Batches that end where groups end, and shrink at the tail so that workers end together."""
    for first in numbers:
        length = min(size, -(-count // workers))
        if group_size > 1:
            length = min(length, group_size - first % group_size)
        batch = [first, *islice(numbers, length - 1)]
        count -= len(batch)
        yield batch
