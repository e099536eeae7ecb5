"""Workers on a Ray cluster. Items and outputs travel as values, so no disk is shared."""

import logging
import os
import pickle
import socket
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import urlsplit

from synth.core.errors import SynthError, needs_extra
from synth.runner.job import ItemResult
from synth.runner.local_pool import ATTEMPTS, usable_cores, worker_died
from synth.runner.worker import SINGLE_THREADED, Task, run_batch

CONNECT_TIMEOUT_S = 10
_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0"}
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # despite its name, on Linux too
_unpickled: dict[str, Task] = {}  # in a worker: the task it ran last, with any model it has loaded


def _run_on_worker(token: str, pickled_task: bytes, items: Sequence[Any]) -> list[ItemResult]:
    if token not in _unpickled:
        import cv2

        cv2.setNumThreads(1)
        _unpickled.clear()
        _unpickled[token] = pickle.loads(pickled_task)
    return run_batch(_unpickled[token], items)


class RayPool:
    """Each batch is one Ray task, which Ray runs again elsewhere if its worker dies."""

    def __init__(self, ray: Any, task: Task, workers: int | None) -> None:
        self._ray, self._workers = ray, workers
        self._task = uuid.uuid4().hex, ray.put(pickle.dumps(task, pickle.HIGHEST_PROTOCOL))
        self._remote = ray.remote(num_cpus=1, max_retries=ATTEMPTS - 1)(_run_on_worker)

    @property
    def size(self) -> int:
        """Follows the cluster, which may grow while the job runs."""
        return self._workers or max(1, int(self._ray.cluster_resources().get("CPU", 1)))

    def submit(self, items: Sequence[Any]) -> Future[list[ItemResult]]:
        return self._remote.remote(*self._task, items).future()


@contextmanager
def ray_pool(task: Task, workers: int | None) -> Iterator[RayPool]:
    """Needs an open `ray_session`."""
    import ray

    try:
        yield RayPool(ray, task, workers)
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, SynthError):
            raise SynthError(*error.cause.args) from None
        if "No module named 'synth'" in str(error):
            raise SynthError("Install rgbt-synth on every node of the Ray cluster.") from error
        raise
    except (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError) as error:
        raise worker_died() from error
    except ray.exceptions.RayError as error:
        raise SynthError(f"Ray failed: {error} Run again with --resume.") from error


@contextmanager
def ray_session(address: str, workers: int | None = None) -> Iterator[Any]:
    """Give the `ray` module, connected. A connection that the caller made earlier is kept."""
    from unittest.mock import patch  # slow to import, and only Ray runs need it

    with ExitStack() as stack:
        with patch.dict(os.environ, _QUIET):
            with needs_extra("ray"):
                import ray
            if not ray.is_initialized():
                stack.callback(ray.shutdown)
                if address == "local":
                    _start_local(ray, workers or usable_cores())
                else:
                    _connect(ray, address)
        yield ray


def _start_local(ray: Any, workers: int) -> None:
    """Ray's API server asks cloud metadata services where it runs, even with usage reports off.

    Tasks do not need that server and no setting turns it off, so it is left unstarted.
    """
    from unittest.mock import patch

    with (
        patch.dict(os.environ, SINGLE_THREADED | _LOOPBACK_ONLY),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        ray.init("local", num_cpus=workers, include_dashboard=False, logging_level=logging.ERROR)


def _connect(ray: Any, address: str) -> None:
    try:
        if address != "auto":  # Ray itself would retry a wrong address for many minutes
            url = urlsplit(address if "://" in address else f"//{address}")
            if not url.hostname or not url.port:
                raise ValueError("it is not HOST:PORT, ray://HOST:PORT, auto or local")
            socket.create_connection((url.hostname, url.port), CONNECT_TIMEOUT_S).close()
        ray.init(address, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError) as error:
        raise SynthError(
            f"Cannot reach Ray at {address}: {error}. Start it, or use --ray local."
        ) from error
