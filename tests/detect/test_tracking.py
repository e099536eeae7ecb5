"""Tracks and their scores, from made-up boxes. Nothing here needs torch."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from synth.core.boxes import NO_CLASS, Boxes
from synth.core.frame import Frame, View
from synth.detect.metrics import FrameResult
from synth.detect.tracking.approach import RangeTrend
from synth.detect.tracking.camera_motion import CameraMotion
from synth.detect.tracking.clips import track_clip
from synth.detect.tracking.scores import TrackedClip, score_tracks
from synth.detect.tracking.sightings import SightingLog
from synth.detect.tracking.tracker import track

GROUND = cv2.resize(
    np.random.default_rng(0).integers(256, size=(40, 50), dtype=np.uint8), (400, 320)
)
BLANK = Frame("a", "val", ir=View(np.zeros((120, 160), np.uint8)))


def scored(xyxy, score=0.9):
    xyxy = np.reshape(xyxy, (-1, 4))
    return Boxes(xyxy, [0] * len(xyxy), score=np.full(len(xyxy), score))


def ids_of(detections, fps=30):
    return [boxes.instance_id.tolist() for _, boxes in track(detections, "ir", fps, 0.25)]


def test_camera_motion_recovers_a_turn_and_sees_none_in_noise():
    moved = cv2.getRotationMatrix2D((200, 160), 2, 1.02) + [[0, 0, 6], [0, 0, -4]]
    camera, nothing = CameraMotion(), np.zeros((0, 4))
    camera.update(GROUND, nothing)
    found = camera.update(cv2.warpAffine(GROUND, moved, (400, 320)), nothing)
    np.testing.assert_allclose(found @ [200, 160, 1], moved @ [200, 160, 1], atol=0.3)
    np.testing.assert_allclose(found[:, :2], moved[:, :2], atol=0.003)
    for seed in range(3):
        sky = np.random.default_rng(seed).normal(100, 3, GROUND.shape).astype(np.uint8)
        found = camera.update(sky, nothing)
    np.testing.assert_allclose(found, np.eye(2, 3), atol=0.5)


def test_small_neighbours_keep_their_ids_under_a_shaking_camera():
    people, detections = np.array([[150 + 14 * n, 140, 156 + 14 * n, 150] for n in range(3)]), []
    for x, y in np.random.default_rng(1).integers(30, 50, (20, 2)).tolist():
        frame = Frame("a", "val", ir=View(GROUND[y : y + 240, x : x + 320]))
        detections.append((frame, scored(people - [x, y, x, y])))
    assert ids_of(detections) == [[1, 2, 3]] * 20
    without_background = [(BLANK, boxes) for _, boxes in detections]
    assert ids_of(without_background) != [[1, 2, 3]] * 20


def test_weak_boxes_continue_a_track_but_start_none_and_flickers_are_dropped():
    walker = [scored([10 + 2 * n, 10, 18 + 2 * n, 26], 0.9 if n < 4 else 0.15) for n in range(8)]
    walker[5] = scored([])
    assert ids_of((BLANK, boxes) for boxes in walker) == [[1]] * 5 + [[]] + [[1]] * 2
    for boxes in (walker[6:] * 3, walker[:2] + [scored([])] * 3):
        assert not any(ids_of((BLANK, each) for each in boxes))


def test_the_log_lets_go_of_ended_tracks():
    log, ended = SightingLog(fps=5), []
    for position in range(200):
        boxes = replace(scored([10, 10, 20, 20]), instance_id=np.array([position // 10]))
        ended += log.add(position, BLANK.ir, boxes)
        assert len(log.open) <= 3
    assert {each.frames for each in ended} == {10} and ended[0].crop.shape == (40, 40)


@pytest.mark.parametrize(
    ("last_m", "noise", "motion"),
    [(70, 0.05, "approaching"), (140, 0.05, "receding"), (103, 0, "steady"), (100, 0.3, "steady")],
)
def test_range_trends(last_m, noise, motion):
    trend, rng = RangeTrend(), np.random.default_rng(0)
    for time, range_m in enumerate(np.linspace(100, last_m, 40)):
        assert (trend.motion == "unknown") == (time < 5)
        trend.add(time, range_m * np.exp(rng.normal(0, noise)))
    assert trend.motion == motion


def test_a_clip_is_tracked_and_scored_against_range():
    frames = []
    for n in range(20):
        range_m = np.array([100 - 2.0 * n, 80, 60 + 2 * n])
        centres, half = np.array([[30, 60], [80, 60], [130, 60]]), 600 / range_m[:, None]
        found = scored(np.hstack([centres - half, centres + half]))
        truth = replace(found, score=None, instance_id=np.array([7, 8, 9]), range_m=range_m)
        frames.append((BLANK, FrameResult(truth, found)))
    results, clip = track_clip(frames, "ir", 30, 0.25)
    report = score_tracks([clip])
    assert len(results) == 20 and report["hota"] == pytest.approx(1) and report["idf1"] == 1
    assert all(row[true] == 1 for true, row in report["approach"]["by_truth"].items())


def faulty_clip(seed):
    """Six walkers, and tracks of them with jitter, misses, false alarms and changes of id."""
    rng, frames = np.random.default_rng(seed), []
    start, speed, ids = rng.uniform(0, 60, (6, 2)), rng.uniform(-1, 1, (6, 2)), np.arange(6)
    for n in range(30):
        xyxy = np.tile(start + n * speed, 2) + [0, 0, 12, 20]
        ids = ids + 6 * (rng.random(6) < 0.04)
        truth = Boxes(xyxy, [0] * 6, instance_id=np.arange(6))[rng.random(6) < 0.9]
        found = replace(scored(xyxy + rng.normal(0, 2, (6, 4))), instance_id=ids)
        frames.append(FrameResult(truth, found[rng.random(6) < 0.8]))
    return TrackedClip(frames)


def test_hota_and_idf1_equal_trackevals():
    """The figures are those of TrackEval 1.3.0, for the same clips combined."""
    report = score_tracks([faulty_clip(seed) for seed in range(3)])
    names = "hota", "detection_accuracy", "association_accuracy", "idf1"
    np.testing.assert_allclose(
        [report[name] for name in names], [0.3916095, 0.4723360, 0.3266733, 0.5707915], atol=1e-6
    )


def test_tracks_in_ignore_regions_count_neither_way_and_no_tracks_score_zero():
    truth = Boxes([[0, 0, 10, 10], [40, 0, 90, 50]], [0, NO_CLASS], instance_id=np.array([1, 0]))
    found = replace(scored([[0, 0, 10, 10], [50, 10, 60, 20]]), instance_id=np.array([4, 5]))
    for boxes, expected in ((found, 1), (found[:0], 0)):
        report = score_tracks([TrackedClip([FrameResult(truth, boxes)] * 3)])
        assert (report["hota"], report["idf1"]) == (pytest.approx(expected), expected)
