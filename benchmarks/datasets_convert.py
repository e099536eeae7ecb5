"""YOLO to COCO and back, against supervision.

    python -m venv .venv-peer && .venv-peer/bin/pip install supervision opencv-python-headless
    python benchmarks/datasets_convert.py --peer .venv-peer/bin/python

Each conversion is a fresh process that reads one data set and writes another, images included.
Memory is the peak of the resident sizes of the process and its workers, added up. Linux only.
"""

import argparse
import contextlib
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

SPLITS = ("train", "val")
PEER_TO_COCO = """
import sys, supervision as sv
src, out = sys.argv[1:]
for split in ("train", "val"):
    data = sv.DetectionDataset.from_yolo(
        f"{src}/images/{split}", f"{src}/labels/{split}", f"{src}/data.yaml")
    data.as_coco(f"{out}/images/{split}", f"{out}/annotations/instances_{split}.json")
"""
PEER_TO_YOLO = """
import sys, supervision as sv
src, out = sys.argv[1:]
for split in ("train", "val"):
    data = sv.DetectionDataset.from_coco(
        f"{src}/images/{split}", f"{src}/annotations/instances_{split}.json")
    data.as_yolo(f"{out}/images/{split}", f"{out}/labels/{split}", f"{out}/data.yaml")
"""


def make_source(root: Path, count: int, boxes: int) -> int:
    """640x512 thermal-like JPEGs with a Poisson number of boxes. Returns the number of boxes."""
    random = np.random.default_rng(0)
    noise = (random.integers(0, 255, (32, 40), np.uint8) for _ in range(15))
    pictures = [
        cv2.imencode(".jpg", cv2.resize(n, (640, 512)), [cv2.IMWRITE_JPEG_QUALITY, 60])[1]
        for n in noise
    ]
    for split in SPLITS:
        (root / "images" / split).mkdir(parents=True)
        (root / "labels" / split).mkdir(parents=True)
    counts = random.poisson(boxes, count)
    for index, rows in enumerate(counts):
        # Each picture stays in one split, or `synth check` would report a leak.
        name = f"{SPLITS[index % 5 == 0]}/{index:06d}"
        (root / f"images/{name}.jpg").write_bytes(pictures[index % len(pictures)])
        values = random.uniform((0, 0.1, 0.1, 0.01, 0.01), (3, 0.9, 0.9, 0.1, 0.1), (rows, 5))
        text = "".join(f"{int(c)} {x:.6f} {y:.6f} {w:.6f} {h:.6f}\n" for c, x, y, w, h in values)
        (root / f"labels/{name}.txt").write_text(text)
    (root / "data.yaml").write_text("train: images/train\nval: images/val\nnames: [a, b, c]\n")
    return int(counts.sum())


def resident_mib(pid: int) -> float:
    with contextlib.suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        tasks = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for task in tasks for child in task.read_text().split()]
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20 + sum(map(resident_mib, children))
    return 0


def measure(command: list[object]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MiB."""
    before, started, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0.0
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        while process.poll() is None:
            peak = max(peak, resident_mib(process.pid))
            time.sleep(0.02)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read().decode())
    wall_s, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall_s, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", help="A Python that has supervision. Without it, only we run.")
    parser.add_argument("--images", type=int, default=20_000)
    parser.add_argument("--boxes", type=int, default=8, help="Mean an image; HIT-UAV has 8.6.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        source, coco, yolo = (Path(folder, name) for name in ("source", "coco", "yolo"))
        boxes = make_source(source, arguments.images, arguments.boxes)

        export = [sys.executable, "-m", "synth", "export"]
        tools: dict[str, list[list[object]]] = {
            "synth": [
                [*export, source, "--format", "coco", "--out", coco],
                [*export, coco, "--format", "yolo", "--out", yolo],
            ]
        }
        if arguments.peer:
            ask = [arguments.peer, "-c", "import supervision; print(supervision.__version__)"]
            version = subprocess.run(ask, capture_output=True, text=True, check=True).stdout.strip()
            tools[f"supervision {version}"] = [
                [arguments.peer, "-c", PEER_TO_COCO, source, coco],
                [arguments.peer, "-c", PEER_TO_YOLO, coco, yolo],
            ]
        print(f"{arguments.images:,} images, {boxes:,} boxes, {os.cpu_count()} cores")
        print(f"{'':20}{'to COCO':>20}{'back to YOLO':>20}{'both':>20}{'peak MiB':>10}")
        for name, commands in tools.items():
            os.sync()
            wall_s, cpu_s, peak = zip(*map(measure, commands), strict=True)
            rows = sum(len(file.read_text().splitlines()) for file in yolo.glob("labels/*/*.txt"))
            assert (rows, len(list(yolo.glob("images/*/*")))) == (boxes, arguments.images)
            times = [*zip(wall_s, cpu_s, strict=True), (sum(wall_s), sum(cpu_s))]
            cells = "".join(f"{wall:.1f} s ({cpu:.1f} CPU)".rjust(20) for wall, cpu in times)
            print(f"{name:20}{cells}{max(peak):10.0f}")
            shutil.rmtree(coco)
            shutil.rmtree(yolo)


if __name__ == "__main__":
    main()
