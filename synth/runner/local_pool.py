"""Worker processes on this machine, started the same way on Linux, macOS and Windows."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import LifoQueue
from typing import Any

from synth.core.errors import SynthError
from synth.runner.job import ItemResult
from synth.runner.worker import SINGLE_THREADED, Task

ATTEMPTS = 3
# Ctrl-C reaches the whole process group, and is the driver's to handle.
_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[2:]; "
    "from synth.runner.worker import serve; serve(sys.argv[1].split())"
)
MAX_AHEAD = 8
_PIPE_BYTES = 1 << 20  # Linux's usual limit; a worker need not wait while its reply is read
_ahead: list[subprocess.Popen[bytes]] = []


def usable_cores() -> int:
    """The cores this process may run on, which Slurm or `taskset` can make fewer than all."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def worker_died() -> SynthError:
    return SynthError(
        f"A worker died {ATTEMPTS} times on the same frames, perhaps for lack of memory. "
        "Run again with --resume and fewer --workers."
    )


def _spawn(modules: Sequence[str] = ()) -> subprocess.Popen[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _START, " ".join(modules), *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | SINGLE_THREADED,
    )
    if sys.platform == "linux" and process.stdout:
        import fcntl

        with suppress(OSError):  # a user's pipes have a quota
            fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return process


@contextmanager
def workers_ahead(workers: int | None, *modules: str, driver_works: bool = False) -> Iterator[None]:
    """Start workers that import `modules` while this process is still importing its own."""
    count = min(workers or usable_cores(), MAX_AHEAD)
    _ahead.extend(_spawn(modules) for _ in range(count - driver_works if count > 1 else 0))
    try:
        yield
    finally:
        while _ahead:
            with suppress(OSError), _ahead.pop() as unused:
                unused.kill()


class _Worker:
    """A process that is started on first use, and again if it dies."""

    def __init__(self, pickled_task: bytes) -> None:
        self._pickled_task = pickled_task
        self._process: Any = None
        self._closed = False

    def run(self, items: Sequence[Any]) -> list[ItemResult]:
        for _ in range(ATTEMPTS):
            try:
                if self._process is None and not self._closed:
                    self._start()
                if self._closed:
                    break
                self._send(items)
                reply = pickle.load(self._process.stdout)
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                self.reap()
                continue
            if isinstance(reply, Exception):
                raise reply
            return reply
        raise worker_died()

    def _start(self) -> None:
        try:
            self._process = _ahead.pop()
        except IndexError:
            self._process = _spawn()
        self._send(self._pickled_task)

    def _send(self, message: Any) -> None:
        pickle.dump(message, self._process.stdin, pickle.HIGHEST_PROTOCOL)
        self._process.stdin.flush()

    def close(self) -> None:
        """End the process, and with it any `run` that waits on it."""
        self._closed = True
        if process := self._process:
            process.kill()

    def reap(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()


class LocalPool:
    """Each batch goes to the next idle worker, through a thread that waits on its pipe."""

    def __init__(self, workers: Sequence[_Worker], threads: ThreadPoolExecutor) -> None:
        self.size = len(workers)
        self._threads = threads
        self._idle: LifoQueue[_Worker] = LifoQueue()
        for worker in workers:
            self._idle.put(worker)

    def submit(self, items: Sequence[Any]) -> Future[list[ItemResult]]:
        return self._threads.submit(self._run, items)

    def _run(self, items: Sequence[Any]) -> list[ItemResult]:
        worker = self._idle.get()
        try:
            return worker.run(items)
        finally:
            self._idle.put(worker)


@contextmanager
def local_pool(task: Task, size: int) -> Iterator[LocalPool]:
    pickled_task = pickle.dumps(task, pickle.HIGHEST_PROTOCOL)
    workers = [_Worker(pickled_task) for _ in range(size)]
    threads = ThreadPoolExecutor(size)
    try:
        yield LocalPool(workers, threads)
    finally:
        for worker in workers:
            worker.close()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.reap()
