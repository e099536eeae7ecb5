"""Which labels count, and how classes meet. Nothing here needs torch."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth.core.boxes import NO_CLASS, Boxes
from synth.core.frame import Frame, View
from synth.detect.centre.targets import centre_targets
from synth.detect.labels import either_camera, frame_labels
from synth.detect.metrics import FrameResult, continuity, score_detections
from synth.detect.scoring import ClassMatch
from synth.detect.tiles import detect_in_tiles


def squares(*lefts, side=10):
    return np.array([[left, 0, left + side, side] for left in lefts], float).reshape(-1, 4)


def test_rendered_views_are_joined_by_id():
    ir = Boxes(squares(0, 20, 40), [0, 1, 0], [False, True, True], instance_id=np.array([1, 2, 3]))
    rgb = Boxes(2 * squares(21, 1, 41, 60), [1, 0, 0, 1], [False, True, True, False])
    rgb = replace(rgb, instance_id=np.array([2, 1, 3, 4]))
    frame = Frame("a", "val", View(np.zeros((40, 200, 3)), rgb), View(np.zeros((20, 100)), ir))
    both = frame_labels(frame, "rgbt", "ab", "ab")
    assert both.targets.instance_id.tolist() == [1, 2, 4] and both.ignore.sum() == 1
    np.testing.assert_array_equal(both.targets.xyxy, squares(0, 20, 60))
    assert len(frame_labels(frame, "ir", "ab", "ab").targets) == 1


@given(st.integers(0, 10**6))
def test_without_ids_each_object_counts_once_though_the_cameras_are_offset(seed):
    rng = np.random.default_rng(seed)
    lefts, seen_by = np.arange(8) * 80.0, rng.integers(3, size=8)  # 0 thermal, 1 RGB, 2 both
    ir, rgb = (
        Boxes(squares(*lefts[seen_by != blind] + shift), [0] * np.sum(seen_by != blind))
        for blind, shift in ((1, 0), (0, rng.uniform(-14, 14)))
    )
    both = either_camera(ir, rgb, (640, 20))
    assert sorted((both.xyxy[:, 0] / 80).round()) == list(range(8))
    np.testing.assert_array_equal(both.xyxy[: len(ir)], ir.xyxy)


def test_a_camera_whose_labels_are_unknown_adds_nothing():
    known, unknown = Boxes(squares(0), [0]), Boxes([0, 0, 100, 20], [NO_CLASS])
    assert (
        either_camera(known, unknown, (100, 20))
        is either_camera(unknown, known, (100, 20))
        is known
    )


def scores_of(known, labelled, truth, found, **options):
    classes = ClassMatch(known, labelled, **options)
    frame = Frame("a", "val", ir=View(np.zeros((20, 100)), truth))
    return classes, score_detections([classes.result(frame, "ir", found)], classes.classes, 0.1)


def test_a_truck_counts_as_a_car_only_where_the_set_has_no_trucks():
    known, truth = ["car", "truck", "bird"], Boxes(squares(0, 20), [0, 0])
    found = Boxes(squares(0, 20, 20, 50), [0, 1, 0, 2], score=np.array([0.9, 0.8, 0.2, 0.9]))
    classes, report = scores_of(known, ["Car"], truth, found[[0, 1, 3]], broaden=True)
    assert classes.merged == {"truck": "car"} and report["all"]["f1"] == 1
    assert scores_of(known, ["Car"], truth, found, broaden=True)[1]["all"]["f1"] == 1
    assert scores_of(known, ["vehicle"], truth, found, broaden=True)[1]["all"]["f1"] == 1
    for labelled, broaden in ((["car"], False), (["car", "truck"], True)):
        report = scores_of(known, labelled, truth, found[:2], broaden=broaden)[1]
        assert report["all"]["recall"] == 0.5


def test_a_van_that_the_model_cannot_name_is_no_false_car():
    truth, found = Boxes(squares(0, 20), [1, 0]), Boxes(squares(0, 20), [0, 0], score=np.ones(2))
    classes, report = scores_of(["car"], ["van", "car"], truth, found, broaden=True)
    assert (classes.not_scored, report["all"]["objects"], report["all"]["f1"]) == (["van"], 1, 1)


def test_a_lower_overlap_accepts_looser_boxes_and_leaves_the_coco_mean():
    result = FrameResult(Boxes(squares(0), [0]), Boxes(squares(0, side=18), [0], score=np.ones(1)))
    usual, loose = (score_detections([result], "a", iou=iou)["all"] for iou in (0.5, 0.2))
    assert (usual["ap50"], usual["recall"], loose["ap50_95"]) == (0, 0, 0)
    assert (loose["ap50"], loose["recall"]) == (pytest.approx(1), 1)


@pytest.mark.parametrize(("found_in", "unbroken"), [((), 0), ((0, 50), 0), ((0, 20, 40), 1)])
def test_continuity_counts_the_frames_between_those_scored(found_in, unbroken):
    truth = Boxes(squares(0), [0])
    results = [
        FrameResult(truth, replace(truth, score=np.array([frame in found_in])), meta)
        for frame in range(0, 60, 10)
        for meta in [{"clip": "a", "clip_frame": frame}]
    ]
    assert continuity(results, 0.5)["unbroken_tracks"] == unbroken
    assert continuity(results[1:2], 0.5)["unbroken_tracks"] == 0


@given(st.integers(0, 10**6))
def test_centre_targets_decode_to_their_boxes(seed):
    rng = np.random.default_rng(seed)
    centre, sides = rng.uniform(0, [96, 64]), rng.uniform(4, 120, 2)
    boxes = Boxes([[*centre - sides / 2, *centre + sides / 2], [0, 0, 5, 5]], [1, NO_CLASS])
    maps = centre_targets(boxes, (96, 64), 2)
    assert (maps["heat"][1] == 1).sum() == 1 and not maps["heat"][0].any()
    assert maps["box_weight"].sum() == pytest.approx(1) and (~maps["counted"]).sum() == 2 * 4
    rows, columns = np.nonzero(maps["box_weight"][0])
    answers = maps["box"][:, rows, columns].T
    assert abs(4 * (np.c_[columns, rows] + 0.5 + answers[:, :2]) - centre).max() < 1e-3
    assert abs(np.exp(answers[:, 2:]) - sides).max() < 1e-3


@given(st.integers(100, 400), st.integers(30, 300), st.integers(0, 10**6))
def test_tiles_find_a_small_object_whole_wherever_it_is(width, height, seed):
    x, y = np.random.default_rng(seed).integers([width - 11, height - 11]).tolist()
    image = np.zeros((height, width, 1), np.uint8)
    image[y : y + 12, x : x + 12] = 1

    def detect(tile):
        rows, columns, _ = np.nonzero(tile)
        assert max(tile.shape) <= 96
        if not len(rows):
            return Boxes()
        return Boxes([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], [0])

    found = detect_in_tiles(detect, image, 96)
    assert len(found) and (found.xyxy == [x, y, x + 12, y + 12]).all()
