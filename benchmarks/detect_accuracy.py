"""The accuracy tables of docs/detectors.md: every model from scratch, at one budget.

    python -m benchmarks.detect_accuracy --out DIR [--real HIT_UAV] [--steps N] [--jobs N]
    python -m benchmarks.detect_accuracy --out DIR --shifted vifm [--shift-px 4]

It renders `campus` by day and night, trains each model on the train scenes and scores it on the val
scenes. With `--real`, the thermal YOLOv8n and one trained on that set's own train frames are both
scored on its val frames. Minutes on a large GPU and many hours on a CPU; run it again to resume.
`--shifted` trains only the run of that name, and scores it with RGB moved against thermal.
"""

import argparse
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from synth import Frame, evaluate_detector, open_dataset, render_dataset, train_detector
from synth.core.text import table
from synth.detect.tables import percent

GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
HELD_OUT = {"hold_out": 0.2}
RUNS = {  # the slowest first
    "egd": ("egd", "rgbt", {}),
    "vifm": ("vifm", "rgbt", {}),
    "vifm-aligned": ("vifm", "rgbt", {"augment.misalign_px": 0}),  # only with --shifted
    "yolov4-rgb": ("yolov4", "rgb", HELD_OUT),
    "yolov4-ir": ("yolov4", "ir", HELD_OUT),
    "yolov8n-rgb": ("yolov8n", "rgb", {}),
    "yolov8n-ir": ("yolov8n", "ir", {}),
    "yolov8n-rgbt": ("yolov8n", "rgbt", {}),
    "real": ("yolov8n", "ir", {}),
}


def score(args: argparse.Namespace, name: str, model: str, src: Path) -> None:
    report = evaluate_detector(args.out / model, src)
    (args.out / f"{name}.json").write_text(json.dumps(report))


def train_and_score(args: argparse.Namespace, name: str) -> None:
    model, modality, settings = RUNS[name]
    src = args.real if name == "real" else args.out / "data"
    budget = {"steps": args.steps, "batch": args.batch, "epochs": 20}
    train_detector(
        src,
        args.out / name,
        model=model,
        modality=modality,
        overrides=budget | settings | {"validate_epochs": False},
        workers=args.workers,
        seed=args.seed,
        resume=True,
    )
    if model != "yolov4":
        score(args, name, name, src)
    if name == "yolov8n-ir" and args.real:
        score(args, "rendered", name, args.real)


class ShiftedPairs:
    """The val frames with their RGB pictures moved, each in another direction. Labels stay."""

    def __init__(self, src: Path, shift_px: float) -> None:
        self.frames, self.shift_px = open_dataset(src).select("val"), shift_px
        self.classes = self.frames.classes

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: int) -> Frame:
        frame, angle = self.frames[index], index * GOLDEN_ANGLE
        rgb, ir = frame.views["rgb"], frame.views["ir"]
        length_px = self.shift_px * rgb.size_px[0] / ir.size_px[0]
        move = np.array([[1, 0, length_px * np.cos(angle)], [0, 1, length_px * np.sin(angle)]])
        image = cv2.warpAffine(
            rgb.image, move.round(), rgb.size_px, borderMode=cv2.BORDER_REPLICATE
        )
        return replace(frame, rgb=replace(rgb, image=image))


def score_shifted(args: argparse.Namespace) -> None:
    train_and_score(args, args.shifted)
    pairs = ShiftedPairs(args.out / "data", args.shift_px)
    report = evaluate_detector(args.out / args.shifted, pairs, mapping="none")
    (args.out / f"{args.shifted} {args.shift_px:g} px off.json").write_text(json.dumps(report))


def fuse_late(args: argparse.Namespace) -> None:
    """What `--model ian` does in one go; split here so that its detectors train side by side."""
    members = {f"{name}_model": args.out / f"yolov4-{name}" for name in ("rgb", "ir")}
    data = args.out / "data"
    train_detector(data, args.out / "ian", model="ian", seed=args.seed, resume=True, **members)
    score(args, "ian", "ian", data)


def mean(group: dict, figure: str) -> float:
    """Over people and cars: the other classes are so rare that they mostly add noise."""
    return sum(group["by_class"][name][figure] for name in ("person", "car")) / 2


def print_tables(out: Path) -> None:
    reports = {path.stem: json.loads(path.read_text()) for path in sorted(out.glob("*.json"))}
    real = {name: reports.pop(name) for name in ("rendered", "real") if name in reports}
    if "ian" in reports:
        selection = reports.pop("ian")["selection"]
        reports |= {f"ian: {way}": scores for way, scores in selection.pop("scores").items()}
        print(f"Selection: {selection}")
    rows = [["AP50: person and car", "day", "night", "all", "AP50-95", "every class's AP50"]]
    for name, report in reports.items():
        groups = report["by_time"]["day"], report["by_time"]["night"], report["all"]
        figures = [*(mean(group, "ap50") for group in groups), mean(report["all"], "ap50_95")]
        rows.append([name, *map(percent, [*figures, report["all"]["ap50"]])])
    print(table(rows))
    if real:
        classes = list(next(iter(real.values()))["by_class"])
        rows = [["AP50 on real val, trained on", *classes, "mean"]]
        for name, report in real.items():
            groups = [*(report["by_class"][one] for one in classes), report["all"]]
            rows.append([name, *(percent(row["ap50"]) for row in groups)])
        print(table(rows))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--real", type=Path)
    parser.add_argument("--shifted", choices=[name for name in RUNS if RUNS[name][1] == "rgbt"])
    parser.add_argument("--shift-px", type=float, default=4, help="in thermal pixels")
    defaults = {"frames": 1600, "steps": 1100, "batch": 24, "seed": 0, "jobs": 1}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--workers", type=int, help="loader processes for each job")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    render_dataset("campus", args.out / "data", frames=args.frames, time="mixed", resume=True)
    if args.shifted:
        score_shifted(args)
        print_tables(args.out)
        return
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        names = [name for name in RUNS if name != "real" or args.real]
        names.remove("vifm-aligned")
        runs = {name: pool.submit(train_and_score, args, name) for name in names}
        runs["yolov4-rgb"].result()
        runs["yolov4-ir"].result()
        for run in [*runs.values(), pool.submit(fuse_late, args)]:
            run.result()
    print_tables(args.out)


if __name__ == "__main__":
    main()
