"""Scoring the two members of a late fusion side by side."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from synth.core.frame import MODALITIES, Frame, Modality
from synth.datasets.dataset import Dataset
from synth.detect.metrics import FrameResult, best_confidence, frame_f1
from synth.detect.papers.fusion import LateFusion, merge_boxes
from synth.detect.scoring import ClassMatch, read_ahead

Results = dict[Modality, list[FrameResult]]


def run_members(
    detector: LateFusion,
    dataset: Dataset,
    each: Callable[[Frame], object],
    progress: bool = False,
    classes: ClassMatch | None = None,
) -> Results:
    """Both members' results against the same labels. `each` is called with every frame."""
    classes = classes or ClassMatch(detector.classes, dataset.classes)
    results: Results = {name: [] for name in MODALITIES}
    for frame in read_ahead(dataset, progress=progress):
        each(frame)
        for name in MODALITIES:
            results[name].append(classes.result(frame, "rgbt", detector.opinion(name, frame)))
    return results


def member_f1(results: Results) -> np.ndarray:
    """(frames, 2): each member's F1 on each frame, at that member's best confidence."""
    columns = []
    for name in MODALITIES:
        confidence = best_confidence(results[name])
        columns.append([frame_f1(result, confidence) for result in results[name]])
    return np.array(columns).T


def score_late_fusion(
    detector: LateFusion,
    dataset: Dataset,
    classes: ClassMatch,
    score: Callable[[list[FrameResult]], dict[str, Any]],
    progress: bool,
) -> tuple[list[FrameResult], dict[str, Any]]:
    """The chosen fusion's results, and the scores of each way of using the two members."""
    weights: list[np.ndarray] = []
    members = run_members(
        detector, dataset, lambda frame: weights.append(detector.weights(frame)), progress, classes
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
    scores = {name: score(way) for name, way in ways.items()}
    return ways[detector.fusion], {
        "fusion": detector.fusion,
        "accuracy": float((chosen == better)[decided].mean()) if decided.any() else None,
        "decided_frames": int(decided.sum()),
        "ir_better_frames": int(better[decided].sum()),
        "ir_chosen_frames": int(chosen.sum()),
        "scores": {
            name: {"all": way["all"], "by_time": way["by_time"]} for name, way in scores.items()
        },
    }
