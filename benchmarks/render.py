"""Time `synth render` as a user runs it: a new process, with start-up and disk included.

python benchmarks/render.py [startup] [workers] [scenes] [memory] [scale]

Without arguments it runs `startup` and `workers`. `memory` and `scale` take some minutes each.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from synth.core.environments import list_environments
from synth.jobs.local_pool import usable_cores

Rows = Iterator[tuple[str, str]]


class Run(NamedTuple):
    seconds: float
    driver_mb: float
    worker_mb: float


def synth(*arguments: object, watch_memory: bool = False, **variables: str) -> Run:
    """Run the command. Memory is the peak resident size, sampled four times a second."""
    command = [sys.executable, "-m", "synth", *map(str, arguments)]
    started, driver_mb, worker_mb = time.perf_counter(), 0.0, 0.0
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | variables)
        while watch_memory and child.poll() is None:
            with suppress(psutil.Error):
                driver = psutil.Process(child.pid)
                driver_mb = max(driver_mb, driver.memory_info().rss / 1e6)
                sizes_mb = (worker.memory_info().rss / 1e6 for worker in driver.children())
                worker_mb = max([worker_mb, *sizes_mb])
            time.sleep(0.25)
        if child.wait():
            log.seek(0)
            sys.exit(log.read())
    return Run(time.perf_counter() - started, driver_mb, worker_mb)


def render(frames: int, *arguments: object, watch_memory: bool = False, **variables: str) -> Run:
    with tempfile.TemporaryDirectory() as out:
        command = "render", "--frames", frames, "--out", out, *arguments
        return synth(*command, watch_memory=watch_memory, **variables)


def startup() -> Rows:
    help_s = statistics.median(synth("--help").seconds for _ in range(5))
    yield "synth --help, median of 5", f"{help_s:.2f} s"
    with tempfile.TemporaryDirectory() as cache:
        first = render(100, NUMBA_CACHE_DIR=cache)
        yield "first ever run: compile, then 100 pairs", f"{first.seconds:.1f} s"
        later_s = statistics.median(render(1, NUMBA_CACHE_DIR=cache).seconds for _ in range(3))
        yield "later run of 1 pair, median of 3", f"{later_s:.2f} s"


def workers() -> Rows:
    from synth import iter_frames

    frames, rates = 200 * usable_cores(), {}
    for count in sorted({1, min(2, usable_cores()), usable_cores()}):
        rates[count] = frames / render(frames, "--workers", count).seconds
        figure = f"{rates[count]:.1f} pairs/s, {rates[count] / rates[1]:.2f} times one worker"
        yield f"city, {frames} pairs, --workers {count}", figure
    stream = iter_frames("city", frames=104)
    for _ in range(4):
        next(stream)
    started = time.perf_counter()
    rate = sum(1 for _ in stream) / (time.perf_counter() - started)
    yield "iter_frames, one process, after start-up", f"{rate:.1f} pairs/s"


def scenes() -> Rows:
    names = [name for name, config in list_environments().items() if config.backend == "embedded"]
    cases = [f"--env {name} --time {when}" for name in names for when in ("day", "night")]
    cases += ["--size 320x256", "--size 1920x1080", "--set clip.frames=30"]
    cases += ["--set world.people=8 --set world.vehicles=3"]
    for case in cases:
        render(1, *case.split())  # another `samples` compiles another kernel
        frames = 40 if "1920" in case else 120
        yield (
            f"{frames} pairs, {case}",
            f"{frames / render(frames, *case.split()).seconds:.1f} pairs/s",
        )


def _describe(run: Run) -> str:
    return f"{run.seconds:.1f} s, worker {run.worker_mb:.0f} MB, driver {run.driver_mb:.0f} MB"


def memory() -> Rows:
    for frames in (200, 2000):
        yield f"city, {frames} pairs", _describe(render(frames, "--workers", 2, watch_memory=True))


def scale() -> Rows:
    small = "--size", "64x64", "--set", "frames_per_scene=100", "--workers", 2
    yield "2,000 small pairs", _describe(render(2000, *small, watch_memory=True))
    with tempfile.TemporaryDirectory() as out:
        command = "render", "--frames", 20_000, "--out", out, *small
        yield "20,000 small pairs", _describe(synth(*command, watch_memory=True))
        max(Path(out, "ir/images/train").iterdir()).unlink()
        resume_s = synth(*command, "--resume").seconds
        yield "resume with 1 of 20,000 missing, to the end", f"{resume_s:.1f} s"


def main() -> None:
    parts = {part.__name__: part for part in (startup, workers, scenes, memory, scale)}
    chosen = sys.argv[1:] or ["startup", "workers"]
    if not parts.keys() >= set(chosen):
        sys.exit(__doc__)
    render(8)  # fills the kernel cache
    for name in chosen:
        for label, figure in parts[name]():
            print(f"{label:58}{figure}", flush=True)


if __name__ == "__main__":
    main()
