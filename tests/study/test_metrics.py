import json

import numpy as np
import pytest

from synth.core.boxes import NO_CLASS, Boxes
from synth.detect.labels import relabel
from synth.detect.metrics import (
    FrameResult,
    continuity,
    frame_f1,
    mistakes,
    score_detections,
)

A, B, ELSEWHERE = [0, 0, 10, 10], [50, 50, 90, 90], [200, 200, 210, 210]


def found(*rows):
    """Rows of box, class, score."""
    return Boxes([r[0] for r in rows], [r[1] for r in rows], score=np.array([r[2] for r in rows]))


def test_a_false_alarm_between_two_hits_gives_the_known_ap():
    result = FrameResult(
        Boxes([A, B], [0, 0]), found((A, 0, 0.9), (ELSEWHERE, 0, 0.8), (B, 0, 0.7))
    )
    scores = json.loads(json.dumps(score_detections([result], ["car", "absent"])))
    assert scores["all"]["ap50"] == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert scores["confidence"] == 0.7
    assert [scores["all"][k] for k in ("precision", "recall", "f1")] == [2 / 3, 1, 0.8]
    assert list(scores["by_class"]) == ["car"]
    assert {name: row["precision"] for name, row in scores["by_size"].items()} == {
        "tiny": 0.5,
        "medium": 1,
    }


def test_a_loose_box_passes_only_the_low_iou_thresholds():
    result = FrameResult(Boxes([A], [0]), found(([0, 0, 10, 16], 0, 0.9)))  # IoU 0.625
    row = score_detections([result], ["car"])["all"]
    assert (row["ap50"], row["ap50_95"]) == pytest.approx((1, 0.3))


@pytest.mark.parametrize(("region_class", "ap50"), [(NO_CLASS, 1), (0, 1), (1, 0.5)])
def test_ignore_regions_excuse_any_class_or_their_own(region_class, ap50):
    truth = Boxes([A, B], [0, region_class], [False, True])
    result = FrameResult(truth, found(([55, 55, 60, 60], 0, 0.9), (A, 0, 0.8)))
    row = score_detections([result], ["car", "bus"])["all"]
    assert (row["ap50"], row["precision"], row["objects"]) == pytest.approx((ap50, ap50, 1))


def test_day_and_night_are_scored_apart():
    day = FrameResult(Boxes([A], [0]), found((A, 0, 0.9)), {"night": False})
    night = FrameResult(Boxes([A], [0]), Boxes(), {"night": True})
    by_time = score_detections([day, night], ["car"])["by_time"]
    assert (by_time["day"]["ap50"], by_time["night"]["ap50"]) == pytest.approx((1, 0))


def test_nothing_to_score_gives_no_figure():
    for results in ([], [FrameResult(Boxes(), found((A, 0, 0.9)))]):
        assert score_detections(results, ["car"])["all"]["ap50"] is None


def test_crowded_frames_are_not_cut_off_and_edge_sizes_fall_in_one_bin():
    xyxy = np.array([[20 * i, 0, 20 * i + 16, 16] for i in range(150)])
    result = FrameResult(Boxes(xyxy, [0] * 150), Boxes(xyxy, [0] * 150, score=np.ones(150)))
    scores = score_detections([result], ["person"])
    assert scores["all"]["ap50"] == pytest.approx(1)
    assert list(scores["by_size"]) == ["small"]


def test_mistakes_count_a_duplicate_and_a_faint_hit():
    result = FrameResult(Boxes([A, B], [0, 0]), found((A, 0, 0.8), (A, 0, 0.9), (B, 0, 0.1)))
    missed, false_alarms = mistakes(result, 0.5)
    assert missed.xyxy.tolist() == [B]
    assert false_alarms.score.tolist() == [0.8]
    assert frame_f1(result, 0.5) == 0.5


@pytest.mark.parametrize("seed", range(10))
def test_our_matching_gives_cocos_ap(seed):
    rng = np.random.default_rng(seed)
    corner = rng.uniform(0, 60, (12, 2))
    truth = Boxes(np.hstack([corner, corner + 20]), [0] * 10 + [NO_CLASS] * 2)
    guesses = truth.xyxy[rng.integers(12, size=30)] + rng.normal(0, 3, (30, 4))
    result = FrameResult(truth, Boxes(guesses, [0] * 30, score=rng.random(30)))
    curve = []
    for threshold in result.scores:
        missed, false_alarms = mistakes(result, threshold)
        hits = 10 - len(missed)
        curve.append((hits / 10, hits / max(hits + len(false_alarms), 1)))
    best = [max((p for r, p in curve if r >= at), default=0) for at in np.linspace(0, 1, 101)]
    assert score_detections([result], ["car"])["all"]["ap50"] == pytest.approx(np.mean(best))


@pytest.mark.parametrize(("gap", "unbroken"), [(14, 2), (15, 1)])
def test_a_track_breaks_at_fifteen_missed_frames(gap, unbroken):
    truth = Boxes([A, B], [0, 0], instance_id=np.array([7, 8]))
    both, one = found((A, 0, 0.9), (B, 0, 0.9)), found((A, 0, 0.9))
    results = [
        FrameResult(truth, one if 3 <= i < 3 + gap else both, {"clip": "c", "clip_frame": i})
        for i in np.random.default_rng(0).permutation(20)
    ]
    report = continuity(results, 0.5)
    assert (report["unbroken_tracks"], report["longest_gap_frames"]) == (unbroken, gap)
    assert continuity([FrameResult(truth, both)], 0.5) is None


def test_relabel_matches_names_drops_background_and_keeps_ignore_regions():
    boxes = Boxes([A] * 5, [0, 1, 2, 3, NO_CLASS])
    moved = relabel(boxes, ["Car", "bicycle", "person", "ignore"], ["person", "car"])
    assert moved.class_id.tolist() == [1, 0, NO_CLASS, NO_CLASS]
    assert moved.ignore.tolist() == [False, False, True, True]
    assert len(relabel(Boxes(), [], ["car"])) == 0
