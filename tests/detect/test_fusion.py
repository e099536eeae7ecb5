from importlib.util import find_spec

import numpy as np
import pytest

if not find_spec("ultralytics"):
    pytest.skip("needs the detect extra", allow_module_level=True)

from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.datasets.lineage import seen_frames
from synth.detect.detector import load_detector
from synth.detect.evaluate import evaluate_detector
from synth.detect.onnx_export import export_onnx
from synth.detect.papers.fusion import merge_boxes
from synth.detect.sources import open_source
from synth.detect.tables import format_report
from synth.detect.train import train_detector


def test_merge_weighs_boxes_and_scores():
    rgb = Boxes([[0, 0, 10, 10], [50, 50, 60, 60]], [0, 0], score=np.array([0.8, 0.4]))
    ir = Boxes([[2, 0, 12, 10], [50, 50, 60, 60]], [0, 1], score=np.array([0.8, 1.0]))
    merged = merge_boxes(rgb, ir, np.array([0.25, 0.75]))
    np.testing.assert_allclose(merged.xyxy[0], [1.5, 0, 11.5, 10])
    np.testing.assert_allclose(merged.score, [0.8, 0.1, 0.75])
    assert merged.class_id.tolist() == [0, 0, 1]


def test_the_selector_learns_which_wrapped_detector_to_trust(trained, pairs, toy, tmp_path):
    members = {"rgb_model": trained("yolov8n", "rgb"), "ir_model": trained("yolov8n", "ir")}
    with pytest.raises(SynthError, match="neither detector trained on"):
        train_detector(pairs, tmp_path, model="ian", **members)
    fresh = toy.frames(
        toy.pair(index, "train" if index < 30 else "val", washed_out_by_day=True)
        for index in range(10, 46)
    )
    train_detector(fresh, tmp_path, model="ian", **members)
    report = evaluate_detector(tmp_path, fresh)
    ap50 = {way: row["all"]["ap50"] for way, row in report["selection"]["scores"].items()}
    assert report["selection"]["accuracy"] > 0.8 and report["frames_trained_on"] == 0
    assert min(ap50["select"], ap50["merge"], ap50["oracle"]) > max(ap50["rgb"], ap50["ir"])
    assert "oracle" in format_report(report)
    assert len(load_detector(tmp_path, fusion="merge", confidence=0.01)(toy.pair(1)))
    assert {file.stem for file in export_onnx(tmp_path)} == {"rgb", "ir", "selector"}


def test_one_call_trains_all_three_on_separate_frames(pairs, toy, tmp_path):
    settings = {"width": 0.125, "validate_epochs": False, "hold_out": 0.25}
    train_detector(pairs, tmp_path, model="ian", epochs=1, batch=2, overrides=settings)
    detector = load_detector(tmp_path)
    assert [member.spec.model for member in detector.members.values()] == ["yolov4"] * 2
    frames, member = open_source(pairs).select("train"), load_detector(tmp_path / "ir")
    assert len(seen_frames(member.lineage, frames)) == 3
    assert len(seen_frames(detector.lineage, frames)) == len(frames)
