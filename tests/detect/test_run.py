import json
from dataclasses import replace
from importlib.util import find_spec

import cv2
import numpy as np
import pytest

if not find_spec("ultralytics"):
    pytest.skip("needs the detect extra", allow_module_level=True)

from synth.core.boxes import NO_CLASS, Boxes, pairwise_iou
from synth.core.errors import SynthError
from synth.core.frame import View
from synth.detect.detector import load_detector
from synth.detect.evaluate import evaluate_detector
from synth.detect.predict import predict
from synth.detect.tables import format_report


def test_boxes_come_back_in_the_frames_own_pixels(trained, toy):
    frame = toy.pair(0)
    large = {name: View(v.image.repeat(3, 0).repeat(3, 1)) for name, v in frame.views.items()}
    found = load_detector(trained(), confidence=0.01)(replace(frame, **large))
    best = [found[found.class_id == class_id].xyxy[0] for class_id in (0, 1)]
    assert pairwise_iou(frame.ir.boxes.xyxy * 3, np.array(best)).diagonal().min() > 0.7
    assert load_detector(trained(), image_size=192).spec.image_size == 192


def test_eval_matches_classes_by_name_and_honours_ignore_regions(trained, toy):
    def relabelled(index):
        frame = toy.pair(index, "val")
        boxes = Boxes(frame.ir.boxes.xyxy, [2, NO_CLASS if index else 0])
        meta = frame.meta | {"clip": "one", "clip_frame": index}
        return replace(frame, ir=replace(frame.ir, boxes=boxes), meta=meta)

    frames = toy.frames(map(relabelled, range(4)))
    frames.classes = ["Car", "boat", "PERSON"]
    report = evaluate_detector(trained(), frames)
    assert report["classes_not_scored"] == ["boat"]
    assert (report["by_class"]["car"]["objects"], report["all"]["ap50"]) == (1, 1)
    assert set(report["by_time"]) == {"day", "night"}
    assert report["continuity"]["continuity"] == 1


def test_robustness_table(trained, pairs):
    report = evaluate_detector(trained(), pairs, split="train", levels=[1, 5], max_frames=2)
    table = report["robustness"]
    assert len(table) == 7
    mild, severe = (np.mean([row[level]["ap50_95"] for row in table.values()]) for level in "15")
    assert severe < mild
    assert "salt_pepper" in format_report(report)


def test_an_rgb_model_is_fed_thermal_only_when_asked(trained, pairs):
    with pytest.raises(SynthError, match="--feed"):
        evaluate_detector(trained("yolov8n", "rgb"), pairs / "ir")
    report = evaluate_detector(trained("yolov8n", "rgb"), pairs / "ir", feed="ir")
    assert report["model"]["modality"] == "ir"


def test_predict_writes_labels_and_drawn_pairs(trained, pairs, toy, tmp_path):
    summary = predict(trained(), pairs, tmp_path, split="train", confidence=0.01)
    assert summary.done == 4
    assert cv2.imread(str(tmp_path / "drawn/train/0000.jpg")).shape == (64, 128, 3)
    rows = np.loadtxt(tmp_path / "labels/train/0000.txt", ndmin=2)
    person = rows[rows[:, 0] == 0][0]
    centre = toy.pair(0).ir.boxes.xyxy[0].reshape(2, 2).mean(0)
    np.testing.assert_allclose(person[1:3] * 64, centre, atol=2)
    assert json.loads((tmp_path / "predictions.json").read_text())["classes"] == toy.classes


def test_predict_pairs_two_videos(trained, toy, tmp_path):
    for name, camera, length in (("colour", "rgb", 3), ("heat", "ir", 3), ("short", "ir", 2)):
        path, codec = str(tmp_path / f"{name}.mp4"), cv2.VideoWriter.fourcc(*"mp4v")
        writer = cv2.VideoWriter(path, codec, 10, (64, 64), camera == "rgb")
        for index in range(length):
            writer.write(toy.pair(index).views[camera].image)
        writer.release()
    with pytest.raises(SynthError, match=r"3 and 2 frames.*synth register"):
        predict(trained(), tmp_path / "colour.mp4", tmp_path / "out", ir=tmp_path / "short.mp4")
    predict(trained(), tmp_path / "colour.mp4", tmp_path / "out", ir=tmp_path / "heat.mp4")
    video = cv2.VideoCapture(str(next((tmp_path / "out").rglob("*.mp4"))))
    wanted = cv2.CAP_PROP_FRAME_COUNT, cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FPS
    assert list(map(video.get, wanted)) == [3, 128, 10]
