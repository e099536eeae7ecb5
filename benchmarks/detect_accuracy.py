"""The accuracy tables of docs/detectors.md: every model from scratch, at one budget.

    python -m benchmarks.detect_accuracy --out DIR [--real HIT_UAV] [--steps N] [--jobs N]

It renders `campus` by day and night, trains each model on the train scenes and scores it on the val
scenes. With `--real`, the thermal YOLOv8n and one trained on that set's own train frames are both
scored on its val frames. Minutes on a large GPU and many hours on a CPU; run it again to resume.
"""

import argparse
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from synth import evaluate_detector, render_dataset, train_detector
from synth.core.text import table
from synth.detect.tables import percent

HELD_OUT = {"hold_out": 0.2}
RUNS = {  # the slowest first
    "egd": ("egd", "rgbt", {}),
    "vifm": ("vifm", "rgbt", {}),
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
    defaults = {"frames": 1600, "steps": 1100, "batch": 24, "seed": 0, "jobs": 1}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--workers", type=int, help="loader processes for each job")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    render_dataset("campus", args.out / "data", frames=args.frames, time="mixed", resume=True)
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        names = [name for name in RUNS if name != "real" or args.real]
        runs = {name: pool.submit(train_and_score, args, name) for name in names}
        runs["yolov4-rgb"].result()
        runs["yolov4-ir"].result()
        for run in [*runs.values(), pool.submit(fuse_late, args)]:
            run.result()
    print_tables(args.out)


if __name__ == "__main__":
    main()
