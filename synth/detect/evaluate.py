"""`synth eval`: a detector's accuracy, tracks, cost and robustness on labelled frames."""

import logging
import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from synth.core.errors import SynthError
from synth.core.frame import Frame, Modality
from synth.datasets.dataset import Dataset
from synth.datasets.inspection.sheets import spread
from synth.datasets.lineage import seen_frames
from synth.datasets.related import clip_indices
from synth.detect.detector import LOWEST_CONFIDENCE, Detector, load_detector
from synth.detect.metrics import MATCH_IOU, FrameResult, score_detections
from synth.detect.scoring import ClassMatch, read_ahead, run_detector
from synth.detect.sources import (
    FEED_HINT,
    FrameSource,
    open_source,
    with_known_labels,
    with_split,
    with_views,
)
from synth.detect.spec import VIEWS
from synth.detect.video.files import frame_rate
from synth.register.apply import MappingChoice, refuse_unused, registered
from synth.runner.progress import progress_bar

TIMED_FRAMES, TIMED_S = 50, 1.0
USUAL_CONFIDENCE = 0.25  # for timing and tracking, as `synth predict` does
_log = logging.getLogger(__name__)


def evaluate_detector(
    model: Path | str,
    src: FrameSource,
    *,
    split: str | None = None,
    confidence: float | None = None,
    iou: float = MATCH_IOU,
    exact_classes: bool = False,
    robustness: bool = False,
    levels: Sequence[int] | None = None,
    max_frames: int | None = None,
    feed: Modality | None = None,
    fusion: str | None = None,
    image_size: int | None = None,
    tile: bool = False,
    mapping: MappingChoice = None,
    read_as: Modality | None = None,
    device: str | int | None = None,
    seed: int = 0,
    progress: bool = False,
) -> dict[str, Any]:
    """Score a model on `split`: by default val, else test, else train. The answer is plain JSON.

    It holds what `metrics.score_detections` gives at the overlap `iou`, and `model`. Clips whose
    labels have ids add `tracking`, `ian` adds `selection`, and `robustness` or `levels` add a table
    over the VIP Cup distortions. Unless `exact_classes`, see `scoring.ClassMatch`.
    """
    if confidence is not None and not 0 <= confidence <= 1:
        raise SynthError(f"--confidence is from 0 to 1, not {confidence}.")
    if not 0 < iou < 1:
        raise SynthError(f"--iou lies between 0 and 1, such as 0.5, not {iou}.")
    if max_frames is not None and max_frames < 1:
        raise SynthError(f"--max-frames must be at least 1, not {max_frames}.")
    choices: dict[str, Any] = {"feed": feed, "fusion": fusion, "image_size": image_size}
    detector = load_detector(model, device, confidence=LOWEST_CONFIDENCE, tile=tile, **choices)
    source = open_source(src, read_as)
    if detector.modality == "rgbt":
        source = registered(source, mapping)
    else:
        refuse_unused(mapping, "This model reads one.")
    whole = _choose_frames(detector, source, split)
    dataset = whole.subset(spread(len(whole), max_frames or len(whole)))
    classes = ClassMatch(detector.classes, dataset.classes, broaden=not exact_classes)
    score = partial(score_detections, classes=classes.classes, iou=iou)
    distortions = _distortions(levels) if robustness or levels else {}
    extras = _caveats(detector, dataset, classes) | {"split": dataset.splits[0], "tracking": None}
    if detector.spec.model == "ian":
        from synth.detect.papers.members import score_late_fusion

        late: Any = detector
        at_confidence = partial(score, confidence=confidence)
        results, extras["selection"] = score_late_fusion(
            late, dataset, classes, at_confidence, progress
        )
    elif len(dataset) < len(whole):  # a tracker needs every frame
        results = run_detector(detector, dataset, classes, progress=progress)
    else:
        lowest = USUAL_CONFIDENCE if confidence is None else confidence
        results, extras["tracking"] = _run_and_track(
            detector, dataset, classes, lowest, iou, progress
        )
    report: dict[str, Any] = (
        score(results, confidence=confidence) | extras | {"model": _cost(detector, dataset)}
    )
    if distortions:
        from synth.jobs.distort import distort_frame

        table = report["robustness"] = {}
        with progress_bar("robustness", len(distortions), progress) as advance:
            for (name, level), recipe in distortions.items():
                change = partial(distort_frame, recipe=recipe, seed=seed)
                results = run_detector(detector, dataset, classes, change)
                scores = score(results, confidence=report["confidence"])
                table.setdefault(name, {})[str(level)] = scores["all"]
                advance()
    return report


def _choose_frames(detector: Detector, source: Dataset, split: str | None) -> Dataset:
    source = with_known_labels(with_views(source, detector.modality, FEED_HINT), detector.modality)
    split = split or next(name for name in ("val", "test", "train") if name in source.splits)
    if not source.target_classes:
        raise SynthError(f"{source.root} has no labels to score against. Use `synth predict`.")
    return with_split(source, split)


def _caveats(detector: Detector, dataset: Dataset, classes: ClassMatch) -> dict[str, Any]:
    """What would flatter the scores, which is also logged."""
    unknown = [name for name in dataset.target_classes if name in classes.not_scored]
    if unknown == dataset.target_classes:
        raise SynthError(
            f"The model knows {', '.join(detector.classes):.200}, but {dataset.root} has "
            f"{', '.join(unknown):.200}. Classes are matched by name."
        )
    if unknown:
        _log.warning("Warning: not scored, as the model lacks them: %s.", ", ".join(unknown))
    views = VIEWS[detector.modality]
    labels = (dataset.boxes(index, view) for index in range(len(dataset)) for view in views)
    if not any(len(boxes.targets) for boxes in labels):
        raise SynthError(
            f"The {dataset.splits[0]} frames of {dataset.root} have no {' or '.join(views)} labels."
        )
    if seen := len(seen_frames(detector.lineage, dataset)):
        _log.warning("Warning: the model was trained on %d of these %d frames.", seen, len(dataset))
    return {
        "classes_not_scored": unknown,
        "classes_merged": classes.merged,
        "frames_trained_on": seen,
    }


def _run_and_track(
    detector: Detector,
    dataset: Dataset,
    classes: ClassMatch,
    confidence: float,
    iou: float,
    progress: bool,
) -> tuple[list[FrameResult], dict[str, Any] | None]:
    """Every frame's result, and the scores of the tracks in those clips whose labels have ids."""
    clips, view = clip_indices(dataset), detector.reference
    in_order = dataset.subset(index for indices in clips.values() for index in indices)
    stream: Iterator[tuple[Frame, FrameResult]] = (
        (frame, classes.result(frame, detector.modality, detector(frame)))
        for frame in read_ahead(in_order, progress=progress)
    )
    results, tracked = [], []
    for (_, clip), indices in clips.items():
        frames = islice(stream, len(indices))
        if clip is not None and _has_track_ids(dataset, indices, VIEWS[detector.modality]):
            from synth.detect.tracking.clips import track_clip  # the tracker is slow to import

            own, tracks = track_clip(frames, view, frame_rate(dataset, indices[0]), confidence)
            results += own
            tracked.append(tracks)
        else:
            results += [result for _, result in frames]
    next(stream, None)  # which ends the progress bar
    if not tracked:
        return results, None
    from synth.detect.tracking.scores import score_tracks

    return results, {"confidence": confidence, **score_tracks(tracked, iou)}


def _has_track_ids(dataset: Dataset, indices: list[int], views: Sequence[Modality]) -> bool:
    labels = [boxes for i in indices for view in views if len(boxes := dataset.boxes(i, view))]
    return len(indices) > 1 and bool(labels) and all(b.instance_id is not None for b in labels)


def _distortions(levels: Sequence[int] | None) -> dict[tuple[str, int], Any]:
    from augment import LEVELS
    from synth.jobs.distort import make_recipe

    return {
        (name, level): make_recipe(only=[f"{name}:{level}"])
        for name, _ in make_recipe(preset="vipcup").choices
        for level in sorted(levels or LEVELS)
    }


def _cost(detector: Detector, dataset: Dataset) -> dict[str, Any]:
    frame = dataset[0]
    parameters, gflops = detector.cost(frame)
    detector.confidence, lowest = USUAL_CONFIDENCE, detector.confidence
    times_s: list[float] = []
    while len(times_s) < 3 or (len(times_s) < TIMED_FRAMES and sum(times_s) < TIMED_S):
        started = time.perf_counter()
        detector(frame)
        times_s.append(time.perf_counter() - started)
    detector.confidence = lowest
    return {
        "name": detector.spec.model,
        "modality": detector.modality,
        "parameters": parameters,
        "gflops": gflops,
        "fps": 1 / float(np.median(times_s)),
        "device": detector.device,
    }
