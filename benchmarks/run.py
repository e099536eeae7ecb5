"""Time every feature, and print the results as Markdown. Needs the `dev` extra.

    python benchmarks/run.py [PART ...]

A part that fails is reported, and the rest still run.
"""

import argparse
import inspect
import platform
import subprocess
import sys
import time
import traceback
from pathlib import Path

import features
import jobs
from timing import print_table

from synth.runner.local_pool import usable_cores

ROOT = Path(__file__).resolve().parents[1]
TABLES = {
    part.__name__: part
    for part in (
        *(jobs.startup, jobs.workers, features.render, features.read, features.export),
        *(features.distort, features.translate, features.detect, jobs.memory, jobs.scale),
    )
}
# Scripts that also run alone, with options of their own.
PEERS = {
    "blender": "blender_cycles",
    "supervision": "datasets_convert",
    "albumentations": "augment_speed",
    "resnet": "cyclegan_speed",
    "ultralytics": "detect_speed",
    "ultralytics-track": "detect_video",
    "airsim-clients": "airsim_capture",
}
SCRIPTS = {"airsim": "airsim_overlap", **PEERS}
ONLY_WHEN_NAMED = ["memory", "scale", *PEERS]
DEFAULT = [name for name in (*TABLES, *SCRIPTS) if name not in ONLY_WHEN_NAMED]


def run_part(name: str, peer: str | None) -> None:
    if name in TABLES:
        print(inspect.getdoc(TABLES[name]), end="\n\n")
        print_table(TABLES[name]())
        return
    command = [sys.executable, f"benchmarks/{SCRIPTS[name]}.py"]
    if name == "supervision" and peer:
        command += ["--peer", peer]
    print(f"```\n{subprocess.check_output(command, cwd=ROOT, text=True).strip()}\n```")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"By default:       {' '.join(DEFAULT)}\n"
        f"Only when named:  {' '.join(ONLY_WHEN_NAMED)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", default=DEFAULT)
    parser.add_argument("--peer", metavar="PYTHON", help="a Python that has supervision")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*TABLES, *SCRIPTS}:
        parser.error(f"no part named {min(unknown)}; --help lists them")
    print(f"{usable_cores()} cores, {platform.platform()}, Python {platform.python_version()}")
    failed = []
    for name in arguments.parts:
        print(f"\n## {name}\n", flush=True)
        started = time.perf_counter()
        try:
            run_part(name, arguments.peer)
        except Exception:
            traceback.print_exc()
            failed.append(name)
        print(f"\nThis part took {time.perf_counter() - started:.0f} s.", flush=True)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
