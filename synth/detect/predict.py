"""`synth predict`: pictures in and label files out, or videos in and tracks out."""

import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from synth.core.errors import SynthError
from synth.core.frame import MODALITIES, Modality
from synth.datasets.dataset import Dataset
from synth.datasets.fingerprint import fingerprint, source_paths
from synth.datasets.pixels.images import read_image
from synth.datasets.reader import open_dataset
from synth.datasets.related import clip_indices
from synth.detect import storage
from synth.detect.predictor import Predictor
from synth.detect.sources import FEED_HINT, with_split, with_views
from synth.detect.video.files import frame_rate, video_writer
from synth.detect.video.sources import lone_thermal_video, part_videos
from synth.register.apply import MappingChoice, refuse_unused, registered
from synth.register.evidence import declares_two_views
from synth.register.videos import joined_sources
from synth.runner.job import TORCH_WORKER_START_S, WORKER_START_S, FinishedItem
from synth.runner.local_pool import usable_cores
from synth.runner.output_folder import claim
from synth.runner.progress import progress_bar
from synth.runner.run import Files, Job, RunOptions, Summary, run_job

FORMAT_VERSION = 1
DEFAULT_OUT, MANIFEST = "runs/predict", "predictions.json"
MAX_VIDEO_THREADS = 8  # more would wait for decoding, tracking and encoding, which go in order


def predict(
    model: Path | str,
    src: Path | str | Dataset,
    out: Path | str | None = None,
    *,
    ir: Path | str | Dataset | None = None,
    mapping: MappingChoice = None,
    split: str | None = None,
    confidence: float = 0.25,
    classes: str | Sequence[str] = (),
    stride: int = 1,
    tile: bool = False,
    frame_files: bool = False,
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
    """Run a model on every `stride`th frame of `src`. With `ir`, `src` is a pair's RGB half.

    Pictures and data sets get a label file and a drawn picture for each frame. Videos get tracks,
    an annotated copy and a page of sightings, and those files only with `frame_files`. A fused
    model needs registered pairs, or the `mapping` that `synth register` wrote.
    """
    options = RunOptions(workers, resume, overwrite, progress=progress)
    if stride < 1:
        raise SynthError(f"--stride must be at least 1, not {stride}.")
    names = [n.strip() for n in (classes.split(",") if isinstance(classes, str) else classes)]
    settings = {"confidence": confidence, "feed": feed, "fusion": fusion, "image_size": image_size}
    settings |= {"tile": tile}
    path = storage.model_path(model)
    predictor = Predictor(path, {**settings, "device": device}, [name for name in names if name])
    detector, kept = predictor.detector, predictor.kept_ids
    may_be_lone = detector.modality == "ir" and ir is None and split is None and not mapping
    if dataset := lone_thermal_video(src, read_as) if may_be_lone else None:
        videos, stills = {dataset.root.stem: dataset}, dataset.subset([])
    else:
        dataset = open_dataset(src, read_as) if ir is None else joined_sources(src, ir)
        dataset = with_split(_for_model(dataset, detector.modality, mapping), split)
        videos, stills = part_videos(dataset)
        dataset, stills = _without_labels(dataset), _without_labels(stills)
    root = Path(out).expanduser() if out else _default_out(fresh=not (resume or overwrite))
    manifest = {
        "format_version": FORMAT_VERSION,
        "labels": "model-labelled",
        "columns": ["class", "x_centre", "y_centre", "width", "height", "score"],
        "classes": detector.classes,
        "model": storage.SHIPPED_NAME if path == storage.SHIPPED_FILE else path.resolve().name,
        **settings,
        "only": [detector.classes[class_id] for class_id in kept],
        "stride": stride,
    }
    identity = {**manifest, "source": fingerprint(dataset), "weights": detector.checksum}
    halves = [dataset] if ir is None else [dataset.select(modality=name) for name in MODALITIES]
    read = [path for half in halves for path in source_paths(half)]
    if videos:
        identity |= {"frame_files": frame_files}
        return _predict_videos(predictor, videos, stills, root, manifest, identity, read, options)

    dataset = dataset.subset(range(0, len(dataset), stride))
    job = Job(
        "predict",
        len(dataset),
        predictor,
        identity,
        load=dataset.__getitem__,
        finish=partial(_finish, root, dataset, manifest),
        finish_reads_output=True,
        sources=read,
        worker_start_s=WORKER_START_S if detector.is_concurrent else TORCH_WORKER_START_S,
    )
    on_gpu = workers is None and detector.device != "cpu"
    return run_job(job, root, replace(options, workers=1) if on_gpu else options)


def _predict_videos(
    predictor: Predictor,
    videos: dict[str, Dataset],
    stills: Dataset,
    root: Path,
    manifest: dict[str, Any],
    identity: dict[str, Any],
    read: list[Path],
    options: RunOptions,
) -> Summary:
    from synth.detect.tracking.tracker import WEAK_SHARE
    from synth.detect.video.prediction import VideoPrediction  # the tracker is slow to import

    started, stride, confidence = time.perf_counter(), manifest["stride"], manifest["confidence"]
    threads = 1
    if predictor.detector.is_concurrent:  # a frame for each core is quicker than all cores on one
        threads = options.workers or min(usable_cores(), MAX_VIDEO_THREADS)
        predictor = replace(predictor, options=predictor.options | {"threads": 1})
    predictor.detector.confidence = WEAK_SHARE * confidence
    lengths = {name: -(-len(video) // stride) for name, video in videos.items()}
    total, written = sum(lengths.values()) + len(stills), len(stills)
    counts: Counter[str] = Counter()
    with (
        claim(
            root,
            "predict",
            identity,
            resume=options.resume,
            overwrite=options.overwrite,
            sources=read,
            writes=[MANIFEST, "sightings", "tracks", "videos"],
        ) as folder,
        progress_bar("predict", total, options.progress) as advance,
    ):
        folder.write({MANIFEST: json.dumps(manifest, indent=1) + "\n"}, unless_removed=True)
        work = VideoPrediction(predictor, folder, confidence, stride, threads, advance)
        for name, video in videos.items():
            own, is_new = work.complete(name, video, identity["frame_files"])
            counts, written = counts + own, written + is_new * lengths[name]
        counts += work.complete_stills(stills)
    if work.cut_short:
        reasons = "; ".join(str(error).rstrip(".") for error in work.cut_short)
        raise SynthError(f"{reasons}. The results in {root} cover only the frames before that.")
    return Summary(root, total, total, written, counts, time.perf_counter() - started)


def _default_out(fresh: bool) -> Path:
    folders = (Path(f"{DEFAULT_OUT}{number if number > 1 else ''}") for number in count(1))
    return next(folder for folder in folders if not (fresh and folder.exists()))


def _without_labels(dataset: Dataset) -> Dataset:
    entries = [
        entry._replace(pictures={m: p._replace(labels=None) for m, p in entry.pictures.items()})
        if any(picture.labels for picture in entry.pictures.values())
        else entry
        for entry in dataset.entries
    ]
    return replace(dataset, entries=entries)


def _for_model(dataset: Dataset, modality: str, mapping: MappingChoice) -> Dataset:
    """A model of one camera also draws on the other's picture, where its boxes would fit there."""
    if modality == "rgbt":
        return with_views(registered(dataset, mapping, keep_thermal=True), modality, FEED_HINT)
    refuse_unused(mapping, "This model reads one.")
    return with_views(dataset, modality, FEED_HINT, keep_other=not declares_two_views(dataset))


def _finish(
    root: Path, dataset: Dataset, manifest: dict[str, Any], items: Iterable[FinishedItem]
) -> Files:
    """The manifest, and a video of each clip's drawn frames."""
    done = dataset.subset(item.number for item in items)
    files: dict[str, bytes | str] = {MANIFEST: json.dumps(manifest, indent=1) + "\n"}
    for (split, clip), indices in clip_indices(done).items():
        if clip is None or len(indices) < 2:
            continue
        stems = [done.entries[index].stem for index in indices]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "clip.mp4")
            with video_writer(path, frame_rate(done, indices[0]) / manifest["stride"]) as write:
                for stem in stems:
                    write(read_image(root / "drawn" / split / f"{stem}.jpg"))
            files[f"videos/{split}/{stems[0]}.mp4"] = path.read_bytes()
    return files
