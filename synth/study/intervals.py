"""How far a score might move with other clips of the same kind, and with other seeds.

Frames of one clip are much alike, so whole clips are drawn again, with replacement.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from synth.core.seeding import generator
from synth.detect.metrics import IGNORED, FrameResult, match

DRAWS = 200
_FEWEST_CLIPS = 3
_RECALLS = np.linspace(0, 1, 101)  # COCO's


def _ap(hits: np.ndarray, weights: np.ndarray, objects: float) -> float:
    """Of detections in falling order of score, each counted as often as its weight says."""
    found, kept = np.cumsum(hits * weights), np.cumsum(weights)
    precision = np.maximum.accumulate((found / np.maximum(kept, 1))[::-1])[::-1]
    return float(np.append(precision, 0)[np.searchsorted(found / objects, _RECALLS)].mean())


def resampled_ap50(results: Sequence[FrameResult], clips: Sequence[int]) -> list[float]:
    """The mean AP50 of each draw. The draws are the same for every detector."""
    names, clip_of = np.unique(clips, return_inverse=True)
    objects, detections = [np.zeros((0, 2))], [np.zeros((0, 4))]
    for result, clip in zip(results, clip_of, strict=True):
        rows, truth = match(result), result.truth.targets.class_id
        objects.append(np.column_stack([truth, np.full(len(truth), clip)]))
        columns = result.found.class_id, np.full(len(rows), clip), rows >= 0, result.scores
        detections.append(np.column_stack(columns)[rows != IGNORED])
    truth, found = np.concatenate(objects).astype(int), np.concatenate(detections)
    found = found[np.argsort(-found[:, 3], kind="stable"), :3].astype(int)
    times = generator(0, 0, "clips").multinomial(
        len(names), np.full(len(names), 1 / len(names)), DRAWS
    )
    ap = np.full((DRAWS, truth[:, 0].max() + 1), np.nan)
    for class_id in np.unique(truth[:, 0]):
        _, own_clips, hits = found[found[:, 0] == class_id].T
        counts = times @ np.bincount(truth[truth[:, 0] == class_id, 1], minlength=len(names))
        for draw in np.flatnonzero(counts):
            ap[draw, class_id] = _ap(hits, times[draw, own_clips], counts[draw])
    return np.nanmean(ap[~np.isnan(ap).all(1)], 1).round(4).tolist()


def interval(by_seed: Sequence[Sequence[float]], clips: Sequence[int]) -> dict[str, Any] | None:
    """The middle 95 % of the mean over seeds, when both clips and seeds are drawn again."""
    if (count := len(set(clips))) < _FEWEST_CLIPS:
        return None
    scores = np.array(by_seed)
    seeds = generator(0, 0, "seeds").integers(len(scores), size=(5, *scores.shape))
    means = scores[seeds, np.arange(scores.shape[1])].mean(1)
    low, high = np.quantile(means, (0.025, 0.975)).tolist()
    return {"low": low, "high": high, "clips": count}
