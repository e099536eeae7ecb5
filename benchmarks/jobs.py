"""Parts of run.py that time the job runner: start-up, workers, memory and resuming."""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import Run, synth

from synth.runner.local_pool import usable_cores

Rows = Iterator[tuple[str, ...]]
MEMORY_HEADINGS = "Run", "Seconds", "Worker, MB", "Driver, MB"


def render(frames: int, *arguments: object, watch_memory: bool = False, **variables: str) -> Run:
    with tempfile.TemporaryDirectory() as out:
        command = "render", "--frames", frames, "--out", out, *arguments
        return synth(*command, watch_memory=watch_memory, **variables)


def startup() -> Rows:
    """The first run, which compiles the kernels, and later ones."""
    yield "Run", "Seconds"
    help_s = statistics.median(synth("--help").seconds for _ in range(5))
    yield "`synth --help`, median of 5", f"{help_s:.2f}"
    with tempfile.TemporaryDirectory() as cache:
        first = render(100, NUMBA_CACHE_DIR=cache)
        yield "First ever run: compile, then 100 pairs", f"{first.seconds:.1f}"
        later_s = statistics.median(render(1, NUMBA_CACHE_DIR=cache).seconds for _ in range(3))
        yield "Later run of 1 pair, median of 3", f"{later_s:.2f}"


def workers() -> Rows:
    """`synth render --env city`, start-up included."""
    frames, rates = 200 * usable_cores(), {}
    yield f"Workers, for {frames} pairs", "Pairs/s", "Times one worker"
    render(1)  # fills the kernel cache
    for count in sorted({1, min(2, usable_cores()), usable_cores()}):
        rates[count] = frames / render(frames, "--workers", count).seconds
        yield str(count), f"{rates[count]:.1f}", f"{rates[count] / rates[1]:.2f}"


def _memory_row(label: str, run: Run) -> tuple[str, ...]:
    return label, f"{run.seconds:.1f}", f"{run.worker_mb:.0f}", f"{run.driver_mb:.0f}"


def memory() -> Rows:
    """Peak resident size at 640x512."""
    yield MEMORY_HEADINGS
    render(1)
    for frames in (200, 2000):
        yield _memory_row(f"{frames:,} pairs", render(frames, "--workers", 2, watch_memory=True))


def scale() -> Rows:
    """Peak resident size of long runs at 64x64, and a resume to the end."""
    yield MEMORY_HEADINGS
    small = "--size", "64x64", "--set", "frames_per_scene=100", "--workers", 2
    render(1)
    yield _memory_row("2,000 pairs", render(2000, *small, watch_memory=True))
    with tempfile.TemporaryDirectory() as out:
        command = "render", "--frames", 20_000, "--out", out, *small
        yield _memory_row("20,000 pairs", synth(*command, watch_memory=True))
        max(Path(out, "ir/images/train").iterdir()).unlink()
        resumed = synth(*command, "--resume", watch_memory=True)
        yield _memory_row("Resume with 1 of 20,000 missing", resumed)
