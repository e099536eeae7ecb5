"""Show that thermal processing overlaps the next capture in `synth render --backend airsim`.

    python benchmarks/airsim_overlap.py

The stand-in replays cached pictures and waits one tick of a 60 Hz simulator for each capture. If
the two steps overlap, a frame takes about as long as the slower, not as long as both.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from synth.config.environments import load_config
from synth.datasets.export.native import frame_files
from synth.jobs.frame_job import run_frame_job
from synth.jobs.render import render_job
from synth.runner.run import RunOptions
from tests.airsim.levels import village
from tests.airsim.standin import StandIn

FRAMES, WARM_UP, TICK_S = 60, 10, 1 / 60


class Ticking(StandIn):
    def simGetImages(self, *arguments: Any) -> Any:
        time.sleep(TICK_S)
        return super().simGetImages(*arguments)


def main() -> None:
    overrides = {"frames": FRAMES, "camera.aim_at_target": 1, "climate.weather": "clear"}
    overrides["airsim.timeout_s"] = 300  # the stand-in may first have to compile its kernels
    with Ticking(village(), size_px=(640, 512)) as server:
        config = load_config("airsim-neighborhood", overrides | {"airsim.port": server.port})
        with render_job(config, 0) as job, tempfile.TemporaryDirectory() as out:
            starts_s = []

            def load(index: int) -> Any:
                starts_s.append(time.perf_counter())
                return index, job.load(index % 4)[1]  # few views, so all stay in the cache

            takes = [job.load(index) for index in range(4)]
            job.make(takes[0])
            started = time.perf_counter()
            for index in range(20):
                job.load(index % 4)
            captured = time.perf_counter()
            for index in range(20):
                frame_files(job.make(takes[index % 4]).frame, config.classes)
            capture_s, thermal_s = (captured - started) / 20, (time.perf_counter() - captured) / 20
            run_frame_job(replace(job, load=load), out, RunOptions(workers=1))
    both_s = (starts_s[-1] - starts_s[WARM_UP]) / (FRAMES - 1 - WARM_UP)
    print(f"{'640x512, one worker':36}ms a frame")
    for name, seconds in (
        ("capture alone", capture_s),
        ("thermal, sensors and encoding alone", thermal_s),
        ("one after the other", capture_s + thermal_s),
        ("as run", both_s),
    ):
        print(f"{name:36}{seconds * 1e3:10.0f}")


if __name__ == "__main__":
    main()
