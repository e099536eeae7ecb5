"""Time one 640x512 scene + mask + depth capture, from request to arrays, with three clients.

    python benchmarks/airsim_capture.py [--airsim PYTHON] [--cosys PYTHON]

Each PYTHON belongs to an environment with that client (docs/airsim.md has the commands). The server
is the tests' stand-in, in a process of its own, replaying one reply so that only clients are timed.
"""

import argparse
import json
import multiprocessing
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from airsim_envs.client import Client  # noqa: E402
from airsim_envs.dialect import NEEDED_TYPES  # noqa: E402
from tests.airsim.standin import Actor, StandIn  # noqa: E402

SIZE_PX = (640, 512)


class Noise:
    actors = {"Ground": Actor("plane")}

    def render(self, *_: Any) -> tuple[np.ndarray, ...]:
        rng, shape = np.random.default_rng(0), SIZE_PX[::-1]
        rgb = rng.integers(256, size=(*shape, 3), dtype=np.uint8)
        return rgb, np.zeros(shape, int), rng.uniform(40, 130, shape)


class Replay(StandIn):
    reply = b""

    def answer(self, method: str, arguments: list) -> bytes:
        if method != "simGetImages" or len(arguments[0]) != 3:
            return super().answer(method, arguments)
        self.switched_on.update(NEEDED_TYPES)
        self.reply = self.reply or super().answer(method, arguments)
        return self.reply


def serve(dialect: str, pipe: Any) -> None:
    with Replay(Noise(), dialect, SIZE_PX) as server:
        pipe.send(server.port)
        pipe.recv()


def time_ours(port: int) -> float:
    taken = []
    with Client(port=port) as client:
        for _ in range(41):
            start = time.perf_counter()
            for image in client.capture(*NEEDED_TYPES):
                np.ascontiguousarray(image.pixels)
            taken.append(time.perf_counter() - start)
    return statistics.median(taken)


def time_peer(python: str, package: str, port: int, repeats: int) -> float:
    command = [python, str(ROOT / "tests/airsim/peer_script.py"), package, str(port), "time"]
    output = subprocess.run([*command, str(repeats)], check=True, capture_output=True).stdout
    return statistics.median(json.loads(output))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--airsim", metavar="PYTHON")
    parser.add_argument("--cosys", metavar="PYTHON")
    options = parser.parse_args()
    print(f"{'server':8}{'client':14}{'median ms':>10}{'over ours':>11}")
    for dialect, package, python, repeats in (
        ("1.8.1", "airsim", options.airsim, 3),
        ("cosys", "cosysairsim", options.cosys, 41),
    ):
        near, far = multiprocessing.Pipe()
        server = multiprocessing.Process(target=serve, args=(dialect, far), daemon=True)
        server.start()
        port = near.recv()
        seconds = {"airsim_envs": time_ours(port)}
        if python:
            seconds[package] = time_peer(python, package, port, repeats)
        near.send("stop")
        server.join()
        for name, taken in seconds.items():
            print(f"{dialect:8}{name:14}{taken * 1e3:10.1f}{taken / seconds['airsim_envs']:10.1f}x")


if __name__ == "__main__":
    main()
