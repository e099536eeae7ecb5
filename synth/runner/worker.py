"""A worker process: it reads a task and then batches of items as pickles, and answers each batch.

It never imports the user's script, so a script needs no `__main__` guard. It ends when its pipes
close, so a killed driver leaves no process behind.
"""

import os
import pickle
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from synth.core.errors import SynthError
from synth.runner.job import ItemResult

# Processes share the cores out, so the libraries inside each must not.
SINGLE_THREADED = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
}

Task = Sequence[Callable[[Any], Any]]  # steps applied in turn; the last gives an `ItemResult`


@cache
def _keep_freed_memory() -> None:
    """glibc hands freed arrays back to the system, so each frame would fault its pages in anew.

    Once it has seen one block this large freed, it keeps up to twice as much for reuse.
    """
    bytes(31 << 20)


def run_batch(task: Task, items: Sequence[Any]) -> list[ItemResult]:
    _keep_freed_memory()
    outputs = []
    for item in items:
        for step in task:
            item = step(item)
        outputs.append(item)
    return outputs


def _portable(error: Exception) -> Exception:
    """The error with its traceback as text, in a form that the driver can unpickle."""
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError(repr(error))
    if not isinstance(error, SynthError):
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
    return error


def serve(modules: Sequence[str]) -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library's print must not land among the replies
    with suppress(ImportError):  # the task reports it, if it needs that module
        for module in modules:
            import_module(module)
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), replies:
        pickled_task, task = pickle.load(requests), None
        while True:
            items = pickle.load(requests)
            try:
                task = task or pickle.loads(pickled_task)
                reply: Any = run_batch(task, items)
            except Exception as error:
                reply = _portable(error)
            pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()
    os._exit(0)  # tearing down Numba or torch would only keep the driver waiting
