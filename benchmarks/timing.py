"""Running the `synth` command under a stopwatch, and printing Markdown tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil


class Run(NamedTuple):
    seconds: float
    cpu_s: float  # workers included
    driver_mb: float
    worker_mb: float


def synth(*arguments: object, watch_memory: bool = False, **variables: str) -> Run:
    """Run the command. Memory is the peak resident size, sampled twenty times a second."""
    command = [sys.executable, "-m", "synth", *map(str, arguments)]
    started, before, driver_mb, worker_mb = time.perf_counter(), os.times(), 0.0, 0.0
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | variables)
        while watch_memory and child.poll() is None:
            with suppress(psutil.Error):
                driver = psutil.Process(child.pid)
                driver_mb = max(driver_mb, driver.memory_info().rss / 1e6)
                sizes_mb = (worker.memory_info().rss / 1e6 for worker in driver.children())
                worker_mb = max([worker_mb, *sizes_mb])
            time.sleep(0.05)
        if child.wait():
            log.seek(0)
            raise RuntimeError(f"synth {' '.join(command[3:])}\n{log.read()[-2000:]}")
    cpu_s = sum(os.times()[2:4]) - sum(before[2:4])
    return Run(time.perf_counter() - started, cpu_s, driver_mb, worker_mb)


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Print each row as it comes. The first holds the headings."""
    for number, row in enumerate(rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
        if not number:
            print("|---" * len(row) + "|")
