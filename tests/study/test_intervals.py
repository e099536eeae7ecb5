import numpy as np
import pytest

from synth import Boxes
from synth.detect.metrics import FrameResult, score_detections
from synth.study.intervals import interval, resampled_ap50

BOX = [0, 0, 10, 10]


def result(hit, score):
    return FrameResult(
        Boxes([BOX], [0]), Boxes([np.add(BOX, 50 * (not hit))], [0], score=np.array([score]))
    )


def test_clips_that_are_alike_give_the_score_itself():
    results = [
        result(hit, score) for _ in range(4) for hit, score in ((1, 0.9), (0, 0.8), (1, 0.7))
    ]
    whole = score_detections(results, ["a"])["all"]["ap50"]
    assert resampled_ap50(results, np.arange(12) // 3) == pytest.approx([whole] * 200, abs=1e-3)


def test_few_unlike_clips_give_a_wider_interval_than_as_many_lone_frames():
    results, widths = [result(frame < 30, 0.9 - frame / 100) for frame in range(60)], []
    for clips in (np.arange(60) // 15, np.arange(60)):
        span = interval([resampled_ap50(results, clips)], clips)
        assert span["low"] < 0.5 < span["high"]
        widths.append(span["high"] - span["low"])
    assert widths[0] > 2 * widths[1]
    assert interval([[0.5] * 200], [0, 0, 1]) is None


def test_seeds_that_differ_widen_it():
    assert interval([[0.4] * 200, [0.6] * 200], range(5)) == {"low": 0.4, "high": 0.6, "clips": 5}
