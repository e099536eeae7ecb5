"""Sharing each batch among several processes: one for each GPU, or several on a CPU."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import torch
from torch import distributed

from synth.core.errors import SynthError
from synth.detect.training.run import TrainingRun

# Ctrl-C reaches the whole process group, and is the first process's to handle.
_START = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[3:]; "
    "from synth.detect.training.processes import help_with; help_with(*sys.argv[1:3])"
)


@contextmanager
def process_group(run: TrainingRun) -> Iterator[None]:
    """Start a helper for each device after the first. They end when this process leaves."""
    if len(run.devices) == 1:
        yield
        return
    threads = max(torch.get_num_threads() // len(run.devices), 1)
    with tempfile.TemporaryDirectory() as private, ExitStack() as cleanup:
        Path(private, "run").write_bytes(pickle.dumps(replace(run, val=(), progress=False)))
        helpers = []
        for rank in range(1, len(run.devices)):
            command = [sys.executable, "-c", _START, private, str(rank), *sys.path]
            environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
            helpers.append(cleanup.enter_context(subprocess.Popen(command, env=environment)))
        cleanup.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads)
        try:
            with _joined(run, private, 0):
                try:
                    yield
                finally:  # before the group closes under them, which they would report
                    _kill(helpers)
        except RuntimeError as error:
            if "Connection" not in str(error) and not isinstance(error, distributed.DistError):
                raise
            raise SynthError(
                "A training process stopped; any message of it is above. --resume continues."
            ) from error
        finally:
            _kill(helpers)


def _kill(helpers: list[subprocess.Popen[bytes]]) -> None:
    for helper in helpers:
        helper.kill()


def help_with(private: str, rank: str) -> None:
    from synth.detect.training.loop import Training

    run = pickle.loads(Path(private, "run").read_bytes())  # written a moment ago, by our parent
    with _joined(run, private, int(rank)):
        Training(run, int(rank)).complete()


@contextmanager
def _joined(run: TrainingRun, private: str, rank: int) -> Iterator[None]:
    on_gpu = run.devices[rank].type == "cuda"
    if on_gpu:
        torch.cuda.set_device(run.devices[rank])
    if sys.platform == "linux":  # or they would listen where other machines can reach them
        for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
            os.environ.setdefault(name, "lo")
    distributed.init_process_group(
        "nccl" if on_gpu and distributed.is_nccl_available() else "gloo",
        init_method=Path(private, "meeting").as_uri(),
        rank=rank,
        world_size=len(run.devices),
    )
    try:
        yield
    finally:
        distributed.destroy_process_group()


def agreed(value: float, device: torch.device) -> float:
    """The first process's value, in every process."""
    if not (distributed.is_available() and distributed.is_initialized()):
        return value
    shared = torch.tensor(float(value), dtype=torch.float64, device=device)
    distributed.broadcast(shared, 0)
    return shared.item()
