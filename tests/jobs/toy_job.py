"""A job that costs nothing, in a module that worker processes can import."""

import os
import signal
import sys
import time
from functools import partial
from pathlib import Path

from synth.core.errors import SynthError
from synth.runner.run import ItemResult, Job, RunOptions, run_job


def write_number(number, salt="", pause_s=0.0):
    time.sleep(pause_s)
    files = {f"text/{number % 3}/{number}.txt": f"{salt}{number}", f"raw/{number}.bin": b"\0\1"}
    return ItemResult(files, {"items": 1, "odd": number % 2}, number)


def list_records(entries):
    return {"index.txt": " ".join(str(entry.record) for entry in entries)}


def toy_job(count=24, salt="", work=write_number, **fields):
    fields = {"finish": list_records, "group_size": 4, "slow_start": True} | fields
    return Job("toy", count, partial(work, salt=salt), {"text": {"salt": salt}}, **fields)


def die_at_five(number, salt, marker=None):
    """Be killed every time, or only until `marker` exists."""
    if number == 5 and not (marker and marker.exists()):
        if marker:
            marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return write_number(number, salt)


def fail_at_five(number, salt, error=SynthError):
    if number == 5:
        raise error("five is broken")
    return write_number(number, salt)


def chatter(number, salt):
    print("a library's noise")
    return write_number(number, salt)


def describe_process(number, salt):
    import cv2

    return ItemResult({f"{number}.txt": f"{os.getpid()} {cv2.getNumThreads()}"})


if __name__ == "__main__":  # a slow run for a test to interrupt
    import toy_job as importable

    slow = importable.toy_job(200, work=partial(importable.write_number, pause_s=0.05))
    try:
        run_job(slow, Path(sys.argv[1]), RunOptions(workers=2))
    except KeyboardInterrupt:
        sys.exit(130)
