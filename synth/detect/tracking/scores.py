"""How well tracks follow labelled objects: HOTA, IDF1, and approaching or receding.

HOTA is that of Luiten et al. (IJCV 2021), and IDF1 that of Ristani et al. (ECCV workshops 2016).
All classes are pooled, and a track can only match objects of its own class.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from synth.core.boxes import Boxes, pairwise_iou
from synth.detect.metrics import IGNORED, FrameResult, match
from synth.detect.tracking.approach import MOTIONS, RangeTrend

HOTA_IOUS = np.arange(1, 20) / 20
_ROUNDING = 1e-12


class TrackedClip(NamedTuple):
    frames: Sequence[FrameResult]  # in order; labels and tracks both have `instance_id`
    motions: Mapping[int, str] = {}  # by track


class _Step(NamedTuple):
    objects: np.ndarray  # numbered from 0 through the clip
    tracks: np.ndarray
    iou: np.ndarray


def score_tracks(clips: Sequence[TrackedClip], iou: float = 0.5) -> dict[str, Any]:
    """Plain JSON. `iou` is the overlap that IDF1 asks for; HOTA averages over its own."""
    hits, association = np.zeros((2, len(HOTA_IOUS)))
    boxes = identified = objects = tracks = 0
    verdicts: Counter[tuple[str, str]] = Counter()
    for clip in clips:
        truth, found = [each.truth.targets for each in clip.frames], _counted(clip.frames, iou)
        (object_ids, of_objects), (track_ids, of_tracks) = _numbered(truth), _numbered(found)
        steps = list(map(_Step, of_objects, of_tracks, map(_overlaps, truth, found)))
        lengths = [np.bincount(np.concatenate(each)) for each in (of_objects, of_tracks)]
        clip_hits, clip_association = _hota_sums(steps, np.add.outer(*lengths))
        hits, association = hits + clip_hits, association + clip_association
        together = np.zeros((len(object_ids), len(track_ids)))
        for step in steps:
            together[np.ix_(step.objects, step.tracks)] += step.iou >= iou - _ROUNDING
        identified += together[linear_sum_assignment(together, maximize=True)].sum()
        boxes += sum(each.sum() for each in lengths)
        objects, tracks = objects + len(object_ids), tracks + len(track_ids)
        for track, motion in _true_motions(steps, truth, together).items():
            verdicts[motion, clip.motions.get(int(track_ids[track]), "unknown")] += 1
    detection, association = hits / np.maximum(boxes - hits, 1), association / np.maximum(hits, 1)
    return {
        "clips": len(clips),
        "objects": objects,
        "tracks": tracks,
        "hota": float(np.sqrt(detection * association).mean()),
        "detection_accuracy": float(detection.mean()),
        "association_accuracy": float(association.mean()),
        "idf1": float(2 * identified / max(boxes, 1)),
        "approach": _approach_report(verdicts),
    }


def _counted(frames: Sequence[FrameResult], iou: float) -> list[Boxes]:
    return [each.found[match(each, iou) != IGNORED] for each in frames]


def _numbered(frames: Sequence[Boxes]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The ids that occur, and each frame's rows as positions among them."""
    ids = [np.asarray(each.instance_id if len(each) else [], np.int64) for each in frames]
    known = np.unique(np.concatenate(ids))
    return known, [np.searchsorted(known, each) for each in ids]


def _overlaps(truth: Boxes, found: Boxes) -> np.ndarray:
    return pairwise_iou(truth.xyxy, found.xyxy) * (truth.class_id[:, None] == found.class_id)


def _hota_sums(steps: Sequence[_Step], lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At each threshold, the matches and the sum of their association scores.

    `lengths` holds the frames of each object plus those of each track.
    """
    soft = np.zeros(lengths.shape)
    for objects, tracks, iou in steps:
        rivals = iou.sum(0) + iou.sum(1, keepdims=True) - iou
        soft[np.ix_(objects, tracks)] += iou / np.maximum(rivals, _ROUNDING)
    alignment = soft / (lengths - soft)
    matched: dict[tuple[int, int], Any] = defaultdict(int)
    for objects, tracks, iou in steps:
        best = linear_sum_assignment(alignment[np.ix_(objects, tracks)] * iou, maximize=True)
        for row, column in zip(*best, strict=True):
            matched[objects[row], tracks[column]] += iou[row, column] >= HOTA_IOUS - _ROUNDING
    none = np.zeros(len(HOTA_IOUS))
    association = (count**2 / (lengths[pair] - count) for pair, count in matched.items())
    return sum(matched.values(), none), sum(association, none)


def _true_motions(
    steps: Sequence[_Step], truth: Sequence[Boxes], together: np.ndarray
) -> dict[int, str]:
    """For each track, how the range of the object that it mostly follows changed meanwhile."""
    trends: dict[int, RangeTrend] = defaultdict(RangeTrend)
    for position, (step, boxes) in enumerate(zip(steps, truth, strict=True)):
        if boxes.range_m is None or not len(boxes):
            continue
        by_object = dict(zip(step.objects.tolist(), boxes.range_m.tolist(), strict=True))
        for track in step.tracks.tolist():
            followed = int(together[:, track].argmax())
            if together[followed, track] and 0 < by_object.get(followed, 0) < np.inf:
                trends[track].add(position, by_object[followed])
    return {track: trend.motion for track, trend in trends.items() if trend.motion in MOTIONS}


def _approach_report(verdicts: Counter[tuple[str, str]]) -> dict[str, Any] | None:
    if not verdicts:
        return None
    said = (*MOTIONS, "unknown")
    return {
        "tracks": verdicts.total(),
        "accuracy": sum(verdicts[motion, motion] for motion in MOTIONS) / verdicts.total(),
        "by_truth": {true: {motion: verdicts[true, motion] for motion in said} for true in MOTIONS},
    }
