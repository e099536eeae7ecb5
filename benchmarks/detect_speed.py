"""Training and inference speed of each detector, beside Ultralytics' own YOLOv8n pipeline.

    python -m benchmarks.detect_speed [--device 0 --size 640 --batch 16 --steps 60]

Both sides train on the same square frames of 20 objects, cached in memory, whole and always as
mosaics, and otherwise with their own defaults. Inference is one frame at a time, array to boxes.
"""

import argparse
import io
import json
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import torch

from synth.core.boxes import Boxes
from synth.core.files import write_atomic
from synth.core.frame import Frame, View
from synth.core.text import table
from synth.datasets.export import native
from synth.datasets.reader import open_dataset
from synth.detect import yolo
from synth.detect.detector import load_detector
from synth.detect.recipe import load_recipe
from synth.detect.train import train_detector
from synth.detect.training.batches import Batches

CLASSES = ["person", "car"]
MODELS = [("yolov8n", "rgb"), ("egd", "rgbt"), ("vifm", "rgbt"), ("yolov4", "rgb")]
WHOLE_MOSAICS = {"crop": None, "augment.mosaic": 1, "validate_epochs": False}


def write_frames(root: Path, count: int, side_px: int) -> None:
    rng, pictures = np.random.default_rng(0), []
    for _ in range(8):
        rgb = cv2.resize(rng.integers(256, size=(40, 40, 3), dtype=np.uint8), (side_px, side_px))
        corner = rng.integers(side_px - 40, size=(20, 2))
        xyxy = np.hstack([corner, corner + rng.integers(8, 40, (20, 2))])
        for x1, y1, x2, y2 in xyxy:
            rgb[y1:y2, x1:x2] = 255
        boxes = Boxes(xyxy, rng.integers(2, size=20))
        frame = Frame("STEM", "train", View(rgb, boxes), View(rgb[..., 0].copy(), boxes))
        pictures.append(native.frame_files(frame, CLASSES))
    for index, files in zip(range(count), cycle(pictures)):
        for name, content in files.items():
            write_atomic(root / name.replace("STEM", f"{index:05d}"), content)
    for name, content in native.dataset_files(root, CLASSES).items():
        write_atomic(root / name, content)


def rate(work: Callable[[], object], seconds: float = 0.6) -> float:
    """Calls a second, after a warm-up."""
    for _ in range(5):
        work()
    started, calls = time.perf_counter(), 0
    while time.perf_counter() - started < seconds:
        work()
        calls += 1
    return calls / (time.perf_counter() - started)


def time_ours(root: Path, model: str, modality: str, args: argparse.Namespace) -> list[float]:
    """The second of two epochs is timed, when every frame is cached."""
    out = root / model
    train_detector(
        root / "data",
        out,
        model=model,
        modality=modality,
        epochs=2,
        batch=args.batch,
        overrides=WHOLE_MOSAICS,
        device=args.device,
    )
    epoch = json.loads((out / "history.json").read_text())[-1]
    detector, dataset = load_detector(out, args.device), open_dataset(root / "data")
    recipe = load_recipe(None, WHOLE_MOSAICS)
    batches = Batches([dataset.subset(range(args.batch))], detector.spec, recipe, 0)
    return [
        recipe.batch * rate(partial(batches.__getitem__, 0)),
        args.steps * args.batch / epoch["steps_s"],
        100 * epoch["data_wait_s"] / epoch["steps_s"],
        rate(partial(detector, dataset[0])),
    ]


class Timed(Exception):
    """Ends the stock trainer before it validates and saves."""


def time_stock(root: Path, args: argparse.Namespace) -> list[float]:
    # `yolo` has imported Ultralytics offline. Its font and AMP checks would still download.
    from ultralytics import YOLO
    from ultralytics.data import utils
    from ultralytics.engine import trainer as engine
    from ultralytics.models.yolo.detect import DetectionTrainer

    starts, ends = [], []

    def end_epoch(trainer) -> None:
        if trainer.epoch:
            raise Timed

    settings = {"model": "yolov8n.yaml", "data": str(root / "data/rgb/data.yaml"), "cache": "ram"}
    settings |= {"imgsz": args.size, "batch": args.batch, "device": args.device, "epochs": 50}
    settings |= {"val": False, "save": False, "plots": False, "save_dir": str(root / "stock")}
    with (
        patch.object(utils, "check_font"),
        patch.object(engine, "check_amp", lambda model: next(model.parameters()).is_cuda),
        patch.object(engine.callbacks, "add_integration_callbacks"),
        redirect_stdout(io.StringIO()),
        yolo.silenced(),
    ):
        trainer = DetectionTrainer(overrides=settings)
        trainer.add_callback("on_train_batch_start", lambda _: starts.append(time.perf_counter()))
        trainer.add_callback("on_train_batch_end", lambda _: ends.append(time.perf_counter()))
        trainer.add_callback("on_train_epoch_end", end_epoch)
        with suppress(Timed):
            trainer.train()
        trainer.train_loader.close()
        samples = trainer.train_loader.dataset
        image, model = open_dataset(root / "data").image(0, "rgb"), YOLO("yolov8n.yaml")
        spent_s = ends[-1] - ends[args.steps - 1]
        waited_s = sum(starts[args.steps :]) - sum(ends[args.steps - 1 : -1])
        return [
            16 * rate(lambda: samples.collate_fn([samples[i % len(samples)] for i in range(16)])),
            args.steps * args.batch / spent_s,
            100 * waited_s / spent_s,
            rate(partial(model.predict, image, imgsz=args.size, device=args.device, verbose=False)),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--size", type=int, default=320)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--steps", type=int, default=4)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write_frames(root / "data", args.steps * args.batch, args.size)
        rows = {f"{m} {modality}": time_ours(root, m, modality, args) for m, modality in MODELS}
        threads = torch.get_num_threads()
        rows["Ultralytics yolov8n rgb"] = time_stock(root, args)  # last: it sets torch's threads
    print(f"{args.size} px, batch {args.batch}, device {args.device}, {threads} threads")
    headings = ["", "loader images/s", "train images/s", "% waiting for data", "inference FPS"]
    print(table([headings, *([name, *(f"{x:.1f}" for x in row)] for name, row in rows.items())]))


if __name__ == "__main__":
    main()
