"""`synth predict`: pictures or videos in; label files and drawn pairs out."""

import json
import tempfile
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.frame import MODALITIES, Frame, Modality
from synth.datasets.dataset import Dataset
from synth.datasets.export.yolo import box_rows
from synth.datasets.fingerprint import fingerprint, source_paths
from synth.datasets.inspection.sheets import draw_boxes
from synth.datasets.pixels.images import encode_image, read_image
from synth.datasets.pixels.tone import to_uint8
from synth.datasets.pixels.video import VIDEO_SUFFIXES
from synth.datasets.reader import open_dataset
from synth.detect import inputs
from synth.detect.detector import Detector, load_detector
from synth.detect.sources import (
    FEED_HINT,
    with_split,
    with_views,
)
from synth.runner.job import TORCH_WORKER_START_S
from synth.runner.run import Files, ItemResult, Job, RunOptions, Summary, run_job

FORMAT_VERSION = 1
DEFAULT_OUT = "runs/predict"
DRAWN_QUALITY, DEFAULT_FPS = 90, 30.0


@dataclass
class _Predictor:
    """Pickles as its settings, and loads the model where it is used."""

    model: Path
    options: dict[str, Any]

    @cached_property
    def detector(self) -> Detector:
        return load_detector(self.model, **self.options)

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self.model, "options": self.options}

    def __call__(self, frame: Frame) -> ItemResult:
        detector, name = self.detector, f"{frame.split}/{frame.stem}"
        boxes, size_px = detector(frame), frame.views[detector.reference].size_px
        rows = zip(box_rows(boxes, size_px).splitlines(), np.asarray(boxes.score), strict=True)
        drawn = draw_frame(frame, boxes, size_px, detector.classes)
        files: dict[str, bytes | str] = {
            f"drawn/{name}.jpg": encode_image(drawn, quality=DRAWN_QUALITY).content,
            f"labels/{name}.txt": "".join(f"{row} {score:.4f}\n" for row, score in rows),
        }
        counts = Counter(f"boxes/{detector.classes[class_id]}" for class_id in boxes.class_id)
        return ItemResult(files, counts)


def draw_frame(
    frame: Frame, boxes: Boxes, size_px: tuple[int, int], classes: list[str]
) -> np.ndarray:
    """The frame's views side by side at `size_px`, each with the boxes."""
    images = (inputs.resize(to_uint8(view.image), size_px) for view in frame.views.values())
    return np.hstack([draw_boxes(image, boxes, classes) for image in images])


def predict(
    model: Path | str,
    src: Path | str | Dataset,
    out: Path | str | None = None,
    *,
    ir: Path | str | None = None,
    split: str | None = None,
    confidence: float = 0.25,
    feed: Modality | None = None,
    fusion: str | None = None,
    image_size: int | None = None,
    read_as: Modality | None = None,
    device: str | int | None = None,
    workers: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> Summary:
    """Run a model on every frame of `src`. With `ir`, `src` is the RGB half of each pair."""
    settings = {"confidence": confidence, "feed": feed, "fusion": fusion, "image_size": image_size}
    predictor = _Predictor(Path(model).expanduser(), {**settings, "device": device})
    detector = predictor.detector
    source = open_dataset(src, read_as) if ir is None else _pair(src, ir)
    source = with_views(source, detector.modality, FEED_HINT, keep_other=True)
    dataset = _without_labels(with_split(source, split))
    root = Path(out).expanduser() if out else _default_out(fresh=not (resume or overwrite))
    if workers is None and detector.device.type != "cpu":
        workers = 1
    manifest = {
        "format_version": FORMAT_VERSION,
        "labels": "model-labelled",
        "columns": ["class", "x_centre", "y_centre", "width", "height", "score"],
        "classes": detector.classes,
        "model": predictor.model.resolve().name,
        **settings,
    }
    halves = [dataset] if ir is None else [dataset.select(modality=name) for name in MODALITIES]
    read = [path for half in halves for path in source_paths(half)]
    job = Job(
        "predict",
        len(dataset),
        predictor,
        {**manifest, "source": fingerprint(dataset), "weights": _checksum(predictor.model)},
        load=dataset.__getitem__,
        finish=partial(_finish, root, dataset, manifest),
        finish_reads_output=True,
        sources=read,
        worker_start_s=TORCH_WORKER_START_S,
    )
    return run_job(job, root, RunOptions(workers, resume, overwrite, progress=progress))


def _default_out(fresh: bool) -> Path:
    folders = (Path(f"{DEFAULT_OUT}{number if number > 1 else ''}") for number in count(1))
    return next(folder for folder in folders if not (fresh and folder.exists()))


def _checksum(model: Path) -> list[int]:
    files = sorted(model.rglob("*.safetensors")) if model.is_dir() else [model]
    return [zlib.crc32(file.read_bytes()) for file in files]


def _without_labels(dataset: Dataset) -> Dataset:
    entries = [
        entry._replace(pictures={m: p._replace(labels=None) for m, p in entry.pictures.items()})
        for entry in dataset.entries
    ]
    return replace(dataset, entries=entries)


def _pair(rgb_src: Path | str | Dataset, ir_src: Path | str) -> Dataset:
    """Two files pair frame by frame, and two folders by name."""
    rgb = with_views(open_dataset(rgb_src, "rgb"), "rgb")
    ir = with_views(open_dataset(ir_src, "ir"), "ir")
    if len(rgb) != len(ir):
        raise SynthError(
            f"{rgb_src} has {len(rgb)} frames but {ir_src} has {len(ir)}, so they cannot be paired."
        )
    others = ir.entries
    if not Path(ir_src).expanduser().is_file():
        by_name = {(entry.split, entry.stem): entry for entry in ir.entries}
        try:
            others = [by_name[entry.split, entry.stem] for entry in rgb.entries]
        except KeyError as error:
            raise SynthError(f"{ir_src} has no partner for {error.args[0][1]}.") from error
    entries = [
        entry._replace(pictures=entry.pictures | other.pictures)
        for entry, other in zip(rgb.entries, others, strict=True)
    ]
    return replace(rgb, entries=entries)


def _finish(root: Path, dataset: Dataset, manifest: dict[str, Any], _: object) -> Files:
    """The manifest, and a video of each clip's drawn frames."""
    clips = defaultdict(list)
    for entry in dataset.entries:
        clips[entry.split, entry.meta.get("clip")].append(entry)
    files: dict[str, bytes | str] = {}
    for (split, clip), entries in clips.items():
        if clip is not None and len(entries) > 1:
            entries.sort(key=lambda entry: entry.meta.get("clip_frame", 0))
            pictures = [root / "drawn" / split / f"{entry.stem}.jpg" for entry in entries]
            fps = _frame_rate(next(iter(entries[0].pictures.values())).file)
            files[f"videos/{split}/{entries[0].stem}.mp4"] = _encode_video(pictures, fps)
    return files | {"predictions.json": json.dumps(manifest, indent=1) + "\n"}


def _frame_rate(file: str) -> float:
    is_video = file.lower().endswith(VIDEO_SUFFIXES)
    return (is_video and cv2.VideoCapture(file).get(cv2.CAP_PROP_FPS)) or DEFAULT_FPS


def _encode_video(pictures: list[Path], fps: float) -> bytes:
    height, width = (side + side % 2 for side in read_image(pictures[0]).shape[:2])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clip.mp4")
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), fps, (width, height))
        for picture in pictures:
            image = inputs.resize(read_image(picture), (width, height))
            writer.write(cv2.cvtColor(image, cv2.COLOR_RGB2BGR))
        writer.release()
        return path.read_bytes()
