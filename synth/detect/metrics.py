"""How detections are scored: COCO's AP, precision and recall, misses, and continuity on clips.

Every figure is a fraction from 0 to 1. A detection that lies in an ignore region counts neither
way. Nothing here needs torch or Ultralytics.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from synth.core.boxes import NO_CLASS, Boxes, pairwise_iou

MATCH_IOU = 0.5
MAX_GAP_FRAMES = 15  # VIP Cup 2025: a track missed for this many frames in a row is broken
UNMATCHED, IGNORED = -1, -2
# By the square root of a box's area. COCO's bins, with its "small" split at 16 px.
SIZE_BINS_PX = {"tiny": (0, 16), "small": (16, 32), "medium": (32, 96), "large": (96, 10**5)}
FIGURES = ("precision", "recall", "f1", "ap50", "ap50_95")
_SIZE_RANGES_PX = [(0, 10**5), *SIZE_BINS_PX.values()]


@dataclass(frozen=True, eq=False)
class FrameResult:
    """One picture's labels and detections, in the same pixels, and its `Frame.meta`."""

    truth: Boxes
    found: Boxes  # with `score`
    meta: Mapping[str, Any] = field(default_factory=dict)

    @property
    def scores(self) -> np.ndarray:
        return np.asarray(self.found.score if len(self.found) else [], np.float64)


def match(result: FrameResult, least_iou: float = MATCH_IOU) -> np.ndarray:
    """For each detection, the row of `truth` that it found, or `UNMATCHED`, or `IGNORED`.

    COCO's rule: the most confident detection chooses first. So the answer for a detection does
    not change when less confident ones are dropped.
    """
    truth, found = result.truth, result.found
    rows = np.full(len(found), UNMATCHED)
    if not len(truth) or not len(found):
        return rows
    same_class = found.class_id[:, None] == truth.class_id
    applies = (same_class | (truth.class_id == NO_CLASS))[:, truth.ignore]
    inside = _share_inside(found.xyxy, truth.xyxy[truth.ignore]) >= least_iou
    rows[(inside & applies).any(1)] = IGNORED
    iou = pairwise_iou(found.xyxy, truth.xyxy) * (same_class & ~truth.ignore)
    order = np.argsort(-result.scores, kind="stable")
    for detection in order[iou.max(1)[order] >= least_iou]:
        best = iou[detection].argmax()
        if iou[detection, best] >= least_iou:
            rows[detection] = best
            iou[:, best] = 0
    return rows


def mistakes(result: FrameResult, confidence: float) -> tuple[Boxes, Boxes]:
    """The labelled objects that were missed, and the false alarms, at a confidence threshold."""
    rows, kept = match(result), result.scores >= confidence
    hit = np.isin(np.arange(len(result.truth)), rows[kept])
    return result.truth[~hit & ~result.truth.ignore], result.found[kept & (rows == UNMATCHED)]


def frame_f1(result: FrameResult, confidence: float) -> float:
    """F1 of one picture over all classes; 1 when there is nothing to find and nothing is found."""
    missed, false_alarms = mistakes(result, confidence)
    hits, errors = len(result.truth.targets) - len(missed), len(missed) + len(false_alarms)
    return 2 * hits / (2 * hits + errors) if errors else 1.0


def best_confidence(results: Sequence[FrameResult]) -> float:
    """The threshold that gives the best mean F1 over classes."""
    return _Outcomes(results).best_confidence()


def score_detections(
    results: Sequence[FrameResult],
    classes: Sequence[str],
    confidence: float | None = None,
    iou: float = MATCH_IOU,
) -> dict[str, Any]:
    """Score a set of pictures. The answer is plain JSON.

    A row holds `objects` and the `FIGURES`. `all`, and the rows of `by_size` and `by_time`, are
    means over the classes that have objects there, and hold those classes' rows under `by_class`.
    Groups without objects are left out, and `all` then holds `None`. Precision, recall and F1 are
    taken at the overlap `iou` and at `confidence`, by default the threshold that gives the best
    mean F1. `ap50` is at `iou` too.
    """
    outcomes = _Outcomes(results, iou)
    if confidence is None:
        confidence = outcomes.best_confidence()
    everything, *sizes = _rows_by_size(results, outcomes, classes, confidence)
    by_time = {}
    for name, night in (("day", False), ("night", True)):
        subset = [result for result in results if result.meta.get("night") == night]
        if len(subset) == len(results):
            by_time[name] = everything
        elif subset:
            by_time[name] = _rows_by_size(subset, _Outcomes(subset, iou), classes, confidence)[0]
    return {
        "frames": len(results),
        "confidence": confidence,
        "iou": iou,
        "all": everything,
        "by_class": everything["by_class"],
        "by_size": {n: row for n, row in zip(SIZE_BINS_PX, sizes, strict=True) if row["objects"]},
        "by_time": {name: row for name, row in by_time.items() if row["objects"]},
        "continuity": continuity(results, confidence, iou=iou),
    }


def continuity(
    results: Sequence[FrameResult],
    confidence: float,
    max_gap_frames: int = MAX_GAP_FRAMES,
    iou: float = MATCH_IOU,
) -> dict[str, Any] | None:
    """How many tracks are found, and never missed for `max_gap_frames` frames in a row.

    A track is one `instance_id` in one clip. Where labels have no ids, it is one class in one
    clip, found in a frame if any object of the class is. Where only some of a clip's frames
    are scored, each stands for those up to the next. Returns `None` when there are no clips.
    """
    scored: dict[Any, set[int]] = defaultdict(set)
    tracks: dict[tuple[Any, ...], dict[int, bool]] = defaultdict(dict)
    for position, result in enumerate(results):
        if result.meta.get("clip") is None:
            continue
        truth, hits = result.truth, set(match(result, iou)[result.scores >= confidence].tolist())
        ids = truth.class_id if truth.instance_id is None else truth.instance_id
        frame = result.meta.get("clip_frame", position)
        scored[result.meta["clip"]].add(frame)
        for row in np.flatnonzero(~truth.ignore):
            seen = tracks[result.meta["clip"], int(ids[row])]
            seen[frame] = seen.get(frame, False) or row in hits
    if not tracks:
        return None
    lengths = {clip: {a: b - a for a, b in pairwise(sorted(own))} for clip, own in scored.items()}
    gaps = [_longest_gap(seen, lengths[clip]) for (clip, _), seen in tracks.items()]
    found = [any(seen.values()) for seen in tracks.values()]
    unbroken = sum(once and gap < max_gap_frames for once, gap in zip(found, gaps, strict=True))
    return {
        "clips": len({clip for clip, _ in tracks}),
        "tracks": len(gaps),
        "unbroken_tracks": unbroken,
        "continuity": unbroken / len(gaps),
        "longest_gap_frames": max(gaps),
    }


def _longest_gap(seen: Mapping[int, bool], lengths: Mapping[int, int]) -> int:
    missed = (run for found, run in groupby(sorted(seen), seen.get) if not found)
    return max((sum(lengths.get(frame, 1) for frame in run) for run in missed), default=0)


def _share_inside(xyxy: np.ndarray, regions_xyxy: np.ndarray) -> np.ndarray:
    box, region = xyxy[:, None], regions_xyxy[None]
    overlap = np.minimum(box[..., 2:], region[..., 2:]) - np.maximum(box[..., :2], region[..., :2])
    return overlap.clip(0).prod(-1) / np.maximum((box[..., 2:] - box[..., :2]).prod(-1), 1e-12)


def _side_px(boxes: Boxes) -> np.ndarray:
    return np.sqrt(boxes.size_px.clip(0).prod(1))


class _Outcomes:
    """The objects and the counted detections of many pictures, as flat columns."""

    def __init__(self, results: Sequence[FrameResult], iou: float = MATCH_IOU) -> None:
        self.iou = iou
        objects, detections = [np.zeros((0, 2))], [np.zeros((0, 4))]
        for result in results:
            truth, rows = result.truth, match(result, iou)
            truth_side_px, side_px, hit = _side_px(truth), _side_px(result.found), rows >= 0
            side_px[hit] = truth_side_px[rows[hit]]
            objects.append(np.column_stack([truth.class_id, truth_side_px])[~truth.ignore])
            columns = [result.found.class_id, side_px, result.scores, hit]
            detections.append(np.column_stack(columns)[rows != IGNORED])
        self.object_class, self.object_side_px = np.concatenate(objects).T
        self.class_id, self.side_px, self.score, self.hit = np.concatenate(detections).T

    def best_confidence(self) -> float:
        """The highest threshold at which the mean F1 over classes peaks."""
        if not self.hit.any():
            return 0.5
        thresholds = np.unique(self.score[self.hit > 0])[::-1]
        total_f1 = np.zeros(len(thresholds))
        for class_id, objects in zip(
            *np.unique(self.object_class, return_counts=True), strict=True
        ):
            own = self.class_id == class_id
            kept, hits = (
                np.searchsorted(np.sort(-self.score[rows]), -thresholds, "right")
                for rows in (own, own & (self.hit > 0))
            )
            total_f1 += 2 * hits / (kept + objects)
        return float(thresholds[total_f1.argmax()])

    def counts(
        self, class_id: int, range_px: tuple[int, int], confidence: float
    ) -> tuple[int, int, int]:
        """Objects, detections and hits of one class and size."""
        low, high = range_px
        sized = (low <= self.object_side_px) & (self.object_side_px < high)
        kept = (self.class_id == class_id) & (self.score >= confidence)
        kept &= (low <= self.side_px) & (self.side_px < high)
        objects = sized & (self.object_class == class_id)
        return int(objects.sum()), int(kept.sum()), int(self.hit[kept].sum())


def _rows_by_size(
    results: Sequence[FrameResult], outcomes: _Outcomes, classes: Sequence[str], confidence: float
) -> list[dict[str, Any]]:
    """One row for all sizes, then one for each size bin."""
    ap = _average_precision(results, len(classes), outcomes.iou)
    rows = []
    for size, range_px in enumerate(_SIZE_RANGES_PX):
        by_class = {}
        for class_id, name in enumerate(classes):
            objects, kept, hits = outcomes.counts(class_id, range_px, confidence)
            if objects:
                by_class[name] = {
                    "objects": objects,
                    "precision": hits / max(kept, 1),
                    "recall": hits / objects,
                    "f1": 2 * hits / (kept + objects),
                    "ap50": float(ap[-1, class_id, size]),
                    "ap50_95": float(ap[:-1, class_id, size].mean()),
                }
        own = by_class.values()
        means = {key: sum(row[key] for row in own) / len(own) if own else None for key in FIGURES}
        rows.append({"objects": sum(row["objects"] for row in own), **means, "by_class": by_class})
    return rows


def _average_precision(results: Sequence[FrameResult], class_count: int, iou: float) -> np.ndarray:
    """AP by IoU threshold (0.5 to 0.95, and then `iou`), class and size range."""
    truth: list[dict[str, Any]] = []
    found: list[dict[str, Any]] = []
    for image_id, result in enumerate(results):
        for box, ignore in zip(_coco_boxes(result.truth), result.truth.ignore, strict=True):
            own = box["category_id"]
            for class_id in range(class_count) if own == NO_CLASS else [own]:
                truth.append(
                    box | {"image_id": image_id, "category_id": class_id, "iscrowd": int(ignore)}
                )
        for box, score in zip(_coco_boxes(result.found), result.scores.tolist(), strict=True):
            found.append(box | {"image_id": image_id, "score": score, "iscrowd": 0})
    if not truth or not found:
        return np.zeros((2, class_count, len(_SIZE_RANGES_PX)))
    sets = [_coco_set(boxes, len(results), class_count) for boxes in (truth, found)]
    evaluation = COCOeval_faster(*sets, "bbox", print_function=lambda *_: None)
    evaluation.params.iouThrs = np.append(evaluation.params.iouThrs, iou)
    # COCO's ranges include both ends, which would put a 16 px box in two bins.
    evaluation.params.areaRng = [[low**2, high**2 - 1e-9] for low, high in _SIZE_RANGES_PX]
    evaluation.params.areaRngLbl = ["all", *SIZE_BINS_PX]
    # COCO's cap of 100 a picture would cut off crowded aerial frames.
    evaluation.params.maxDets = [max(len(result.found) for result in results)]
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation.eval["precision"][..., 0].mean(1).clip(0)


def _coco_boxes(boxes: Boxes) -> list[dict[str, Any]]:
    xywh = np.column_stack([boxes.xyxy[:, :2], boxes.size_px.clip(0)]).tolist()
    return [
        {"bbox": box, "area": box[2] * box[3], "category_id": class_id}
        for box, class_id in zip(xywh, boxes.class_id.tolist(), strict=True)
    ]


def _coco_set(boxes: list[dict[str, Any]], image_count: int, class_count: int) -> COCO:
    for number, box in enumerate(boxes, 1):
        box["id"] = number
    return COCO(
        {
            "images": [{"id": image_id} for image_id in range(image_count)],
            "categories": [{"id": class_id} for class_id in range(class_count)],
            "annotations": boxes,
        }
    )
