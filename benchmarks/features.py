"""Parts of run.py that time each feature as a command and as a Python call.

A command's time includes starting Python. A call is made in a process that has already made the
smallest case once, so it does not.
"""

import shutil
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import inputs
import timing

import synth

Rows = Iterator[tuple[str, ...]]
HEADINGS = "Case", "Command, s", "Its CPU, s", "Python, s", "Python, a second"
SETS = (4, "320x256"), (120, "640x512"), (8, "1920x1080")
COUNTS = 10, 1000
_FLAGS = {"overrides": "set", "crop_px": "crop"}
_called: set[str] = set()


def _flags(keywords: dict[str, Any]) -> Iterator[Any]:
    for name, value in keywords.items():
        for each in value if isinstance(value, list) else [value]:
            yield from ("--" + _FLAGS.get(name, name).replace("_", "-"), each)


def both(
    label: str, count: int, command: str, function: Callable, *sources: Path, **keywords: Any
) -> tuple[str, ...]:
    """Time a command and its function on the same arguments. `count` is frames or steps."""
    folder = inputs.new_folder()

    def writing_to(name: str) -> dict[str, Any]:
        return keywords if command == "check" else keywords | {"out": folder / name}

    if command not in _called:
        function(*sources, **writing_to("warm"))
        _called.add(command)
    run = timing.synth(*command.split(), *sources, *_flags(writing_to("command")))
    started = time.perf_counter()
    function(*sources, **writing_to("call"))
    call_s = time.perf_counter() - started
    shutil.rmtree(folder)
    return label, f"{run.seconds:.1f}", f"{run.cpu_s:.1f}", f"{call_s:.2f}", f"{count / call_s:.1f}"


def _over_sets(
    label: str,
    command: str,
    function: Callable,
    *first: Path,
    source: Callable[[int, str], Path] = inputs.rendered,
    **keywords: Any,
) -> Rows:
    for frames, size in SETS:
        sources = *first, source(frames, size)
        yield both(f"{label}, {frames} at {size}", frames, command, function, *sources, **keywords)


def render() -> Rows:
    """`synth render` on every core, start-up included, and `iter_frames` on one, without it."""
    yield "Case", "Pairs", "Command, pairs/s", "Its CPU, ms a pair", "Python, pairs/s"
    names = [name for name, env in synth.list_environments().items() if env.backend == "embedded"]
    cases: dict[str, dict[str, Any]] = {
        f"{name}, {when}": {"env": name, "time": when}
        for name, when in product(names, ("day", "night"))
    }
    cases |= {f"city, {size}": {"size": size} for size in ("320x256", "1280x1024", "1920x1080")}
    cases["city, crowded"] = {"overrides": ["world.people=8", "world.vehicles=3"]}
    cases["city, clips of 30"] = {"overrides": ["clip.frames=30"]}
    cases["city, masks, depth, temperature"] = {
        "overrides": [f"output.{name}=true" for name in ("masks", "depth", "temperature")]
    }
    for steps in (2, 6):
        mesh = inputs.environment_with_mesh(steps)
        cases[f"city, a mesh of {20 * 4**steps:,} triangles"] = {"env": mesh}
    for label, keywords in cases.items():
        frames = 20 if keywords.get("size") in ("1280x1024", "1920x1080") else 60
        stream = synth.iter_frames(frames=1 + frames // 6, **keywords)
        next(stream)  # another `samples` compiles another kernel
        started = time.perf_counter()
        rate = sum(1 for _ in stream) / (time.perf_counter() - started)
        out = inputs.new_folder()
        run = timing.synth("render", "--frames", frames, "--out", out, *_flags(keywords))
        shutil.rmtree(out)
        figures = f"{frames / run.seconds:.1f}", f"{1000 * run.cpu_s / frames:.0f}", f"{rate:.1f}"
        yield label, str(frames), *figures


def read() -> Rows:
    """Each reader, through `check`, which decodes every image and reads every label."""
    yield HEADINGS
    for format, count in product(inputs.FORMATS, COUNTS):
        source = inputs.in_format(format, count)
        yield both(f"{format}, {count:,} frames", count, "check", synth.check_dataset, source)
    yield from _over_sets("rendered pairs", "check", synth.check_dataset)


def export() -> Rows:
    """Each exporter and `preview`, on rendered pairs with masks."""
    yield HEADINGS
    for format in ("yolo", "yolo-obb", "yolo-seg", "coco", "voc"):
        yield from _over_sets(format, "export", synth.export_dataset, format=format)
    yield from _over_sets("yolo, rgbt", "export", synth.export_dataset, modality="rgbt")
    yield from _over_sets("preview", "preview", synth.preview_dataset)


def distort() -> Rows:
    """The VIP Cup preset on rendered pairs, and restoring the result."""
    yield HEADINGS
    yield from _over_sets("distort", "distort", synth.distort_dataset, preset="vipcup")
    yield from _over_sets("restore", "restore", synth.restore_dataset, source=inputs.distorted)


def translate() -> Rows:
    """The shipped translator on rendered RGB, and training steps of 8 crops, on the CPU."""
    yield HEADINGS
    yield from _over_sets(
        "translate",
        "cyclegan translate",
        synth.translate_dataset,
        source=lambda frames, size: inputs.rendered(frames, size) / "rgb",
        device="cpu",
    )
    for (frames, size), steps, crop_px in zip(SETS, (2, 6), (64, 128), strict=False):
        pairs = inputs.rendered(frames, size)
        keywords = {"rgb": pairs / "rgb", "ir": pairs / "ir", "steps": steps, "crop_px": crop_px}
        label = f"train, {steps} steps at {crop_px} px"
        yield both(label, steps, "cyclegan train", synth.train_translator, device="cpu", **keywords)


def detect() -> Rows:
    """Training steps of 4 crops, then `predict`, on the CPU."""
    yield HEADINGS
    for model, (frames, size), steps in (
        ("yolov8n", SETS[0], 2),
        *((name, SETS[1], 6) for name in ("yolov8n", "egd", "vifm", "yolov4")),
    ):
        keywords = {"model": model, "batch": 4, "device": "cpu"}
        keywords["overrides"] = [f"steps={steps}", "validate_epochs=false"]
        label, pairs = f"train {model}, {steps} steps at {size}", inputs.rendered(frames, size)
        yield both(label, steps, "train", synth.train_detector, pairs, **keywords)
    small = inputs.rendered(*SETS[0])
    egd = synth.train_detector(small, inputs.new_folder(), **keywords | {"model": "egd"})
    yield from _over_sets("predict egd", "predict", synth.predict, egd, device="cpu")
