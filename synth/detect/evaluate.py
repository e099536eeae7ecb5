"""`synth eval`: a detector's accuracy, cost and robustness on labelled frames."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from synth.core.errors import SynthError
from synth.core.frame import MODALITIES, Frame, Modality
from synth.datasets.dataset import Dataset
from synth.datasets.inspection.sheets import spread
from synth.detect import inputs
from synth.detect.detector import LOWEST_CONFIDENCE, Detector, LateFusion, load_detector
from synth.detect.fusion import THUMBNAIL_PX, merge_boxes
from synth.detect.metrics import score_detections
from synth.detect.network import count_gflops, count_parameters
from synth.detect.scoring import member_f1, run_detector, run_members
from synth.detect.sources import (
    FEED_HINT,
    Source,
    frame_mark,
    open_source,
    with_split,
    with_views,
)
from synth.detect.spec import CHANNELS
from synth.runner.progress import progress_bar

TIMED_FRAMES, TIMED_S, TIMED_CONFIDENCE = 50, 1.0, 0.25
_log = logging.getLogger(__name__)


def evaluate_detector(
    model: Path | str,
    src: Source,
    *,
    split: str | None = None,
    confidence: float | None = None,
    robustness: bool = False,
    levels: Sequence[int] | None = None,
    max_frames: int | None = None,
    feed: Modality | None = None,
    fusion: str | None = None,
    image_size: int | None = None,
    read_as: Modality | None = None,
    device: str | int | None = None,
    seed: int = 0,
    progress: bool = False,
) -> dict[str, Any]:
    """Score a model on `split`: by default val, else test, else train. The answer is plain JSON.

    It holds what `metrics.score_detections` gives, and `model`. `ian` adds `selection`, and
    `robustness` or `levels` add a table over the VIP Cup distortions.
    """
    if confidence is not None and not 0 <= confidence <= 1:
        raise SynthError(f"--confidence is from 0 to 1, not {confidence}.")
    detector = load_detector(
        model, device, confidence=LOWEST_CONFIDENCE, feed=feed, fusion=fusion, image_size=image_size
    )
    dataset = _choose_frames(detector, open_source(src, read_as), split, max_frames)
    distortions = _distortions(levels) if robustness or levels else {}
    caveats = _caveats(detector, dataset)
    if isinstance(detector, LateFusion):
        report = _score_late_fusion(detector, dataset, confidence, progress)
    else:
        results = run_detector(detector, dataset, progress=progress)
        report = score_detections(results, detector.classes, confidence)
    report |= {"split": dataset.splits[0], **caveats}
    report["model"] = _cost(detector, dataset)
    if distortions:
        from synth.jobs.distort import distort_frame

        table = report["robustness"] = {}
        with progress_bar("robustness", len(distortions), progress) as advance:
            for (name, level), recipe in distortions.items():
                change = partial(distort_frame, recipe=recipe, seed=seed)
                results = run_detector(detector, dataset, change)
                scores = score_detections(results, detector.classes, report["confidence"])
                table.setdefault(name, {})[str(level)] = scores["all"]
                advance()
    return report


def _choose_frames(
    detector: Detector, source: Dataset, split: str | None, max_frames: int | None
) -> Dataset:
    source = with_views(source, detector.modality, FEED_HINT)
    split = split or next(name for name in ("val", "test", "train") if name in source.splits)
    if not source.target_classes:
        raise SynthError(f"{source.root} has no labels to score against. Use `synth predict`.")
    if max_frames is not None and max_frames < 1:
        raise SynthError(f"--max-frames must be at least 1, not {max_frames}.")
    frames = with_split(source, split)
    return frames.subset(spread(len(frames), max_frames or len(frames)))


def _caveats(detector: Detector, dataset: Dataset) -> dict[str, Any]:
    """What would flatter the scores, which is also logged."""
    known = {name.casefold() for name in detector.classes}
    unknown = [name for name in dataset.target_classes if name.casefold() not in known]
    if unknown == dataset.target_classes:
        raise SynthError(
            f"The model knows {', '.join(detector.classes):.200}, but {dataset.root} has "
            f"{', '.join(unknown):.200}. Classes are matched by name."
        )
    if unknown:
        _log.warning("Warning: not scored, as the model lacks them: %s.", ", ".join(unknown))
    view = detector.reference
    with_objects = [i for i in range(len(dataset)) if len(dataset.boxes(i, view).targets)]
    if not with_objects:
        raise SynthError(f"The {dataset.splits[0]} frames of {dataset.root} have no {view} labels.")
    seen = sum(frame_mark(dataset, i, view) in detector.trained_on for i in with_objects)
    if seen:
        _log.warning("Warning: the model was trained on %d of these %d frames.", seen, len(dataset))
    return {"classes_not_scored": unknown, "frames_trained_on": seen}


def _distortions(levels: Sequence[int] | None) -> dict[tuple[str, int], Any]:
    from augment import LEVELS
    from synth.jobs.distort import make_recipe

    return {
        (name, level): make_recipe(only=[f"{name}:{level}"])
        for name, _ in make_recipe(preset="vipcup").choices
        for level in sorted(levels or LEVELS)
    }


def _score_late_fusion(
    detector: LateFusion, dataset: Dataset, confidence: float | None, progress: bool
) -> dict[str, Any]:
    """The chosen fusion's scores, and each way of using the two members side by side."""
    weights: list[np.ndarray] = []
    members = run_members(
        detector, dataset, lambda frame: weights.append(detector.weights(frame)), progress
    )
    f1, chosen = member_f1(members), np.argmax(weights, 1)
    decided = f1[:, 0] != f1[:, 1]
    better = np.where(decided, f1.argmax(1), chosen)
    pairs = list(zip(members["rgb"], members["ir"], strict=True))
    ways = {
        **{str(name): results for name, results in members.items()},
        "select": [pair[pick] for pair, pick in zip(pairs, chosen, strict=True)],
        "merge": [
            replace(ir, found=merge_boxes(rgb.found, ir.found, weight))
            for (rgb, ir), weight in zip(pairs, weights, strict=True)
        ],
        "oracle": [pair[pick] for pair, pick in zip(pairs, better, strict=True)],
    }
    scores = {
        name: score_detections(way, detector.classes, confidence) for name, way in ways.items()
    }
    selection = {
        "fusion": detector.fusion,
        "accuracy": float((chosen == better)[decided].mean()) if decided.any() else None,
        "decided_frames": int(decided.sum()),
        "ir_better_frames": int(better[decided].sum()),
        "ir_chosen_frames": int(chosen.sum()),
        "scores": {
            name: {"all": way["all"], "by_time": way["by_time"]} for name, way in scores.items()
        },
    }
    return scores[detector.fusion] | {"selection": selection}


def _cost(detector: Detector, dataset: Dataset) -> dict[str, Any]:
    frame = dataset[0]
    parameters, gflops = _size(detector, frame)
    detector.confidence, lowest = TIMED_CONFIDENCE, detector.confidence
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
        "device": str(detector.device),
    }


def _size(detector: Any, frame: Frame) -> tuple[int, float]:
    """Parameters, and the GFLOPs that this frame costs."""
    if isinstance(detector, LateFusion):
        counts, costs = zip(
            *(_size(detector.members[name], frame) for name in MODALITIES), strict=True
        )
        selector = count_gflops(detector.selector, 4, THUMBNAIL_PX, THUMBNAIL_PX)
        members = sum(costs) if detector.fusion == "merge" else max(costs)
        return sum(counts) + count_parameters(detector.selector), members + selector
    spec, own_px = detector.spec, frame.views[detector.reference].size_px
    size_px = inputs.padded_size(inputs.fitted_size(own_px, spec.image_size))
    network = detector.network
    return count_parameters(network), count_gflops(network, CHANNELS[spec.modality], *size_px)
