"""Fused models on pairs whose cameras are not registered."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

from synth import SynthError, View, evaluate_detector, load_detector, predict, train_detector
from synth.core.view_mapping import Lens, ViewMapping
from synth.detect.recipe import load_recipe
from synth.detect.sources import open_source
from synth.detect.spec import Spec
from synth.detect.training.batches import Batches

WIDER = ViewMapping(Lens((64, 64)), Lens((128, 80)), np.array([[1, 0, 40], [0, 1, 4], [0, 0, 1.0]]))


def wider(frame, **meta):
    boxes = replace(frame.rgb.boxes, xyxy=frame.rgb.boxes.xyxy + (40, 4) * 2)
    image = np.pad(frame.rgb.image, ((4, 12), (40, 24), (0, 0)))
    return replace(frame, rgb=View(image, boxes), meta=meta)


def test_a_mapping_gives_what_registered_pairs_give(trained, toy, tmp_path):
    (file := tmp_path / "mapping.json").write_text(json.dumps(WIDER.as_json()))
    frames = [toy.pair(index) for index in range(4)]
    wanted = evaluate_detector(trained(), toy.frames(frames))["all"]
    rig, recorded = (
        toy.frames(wider(frame, **meta) for frame in frames)
        for meta in ({}, {"mapping": WIDER.as_json()})
    )
    assert evaluate_detector(trained(), rig, mapping=file)["all"] == wanted
    assert evaluate_detector(trained(), recorded)["all"] == wanted
    detector = load_detector(trained())
    np.testing.assert_allclose(detector(recorded[0]).xyxy, detector(frames[0]).xyxy)
    with pytest.raises(SynthError, match="synth register"):
        evaluate_detector(trained(), rig)
    with pytest.raises(SynthError, match="synth register"):
        train_detector(rig, tmp_path / "model")
    train_detector(rig, tmp_path / "model", mapping=file, epochs=1, overrides={"width": 0.125})

    rgb, ir = tmp_path / "a.png", tmp_path / "b.png"
    cv2.imwrite(str(rgb), rig[0].rgb.image[..., ::-1])
    cv2.imwrite(str(ir), rig[0].ir.image)
    with pytest.raises(SynthError, match="synth register"):
        predict(trained(), rgb, tmp_path / "out", ir=ir)
    predict(trained(), rgb, tmp_path / "out", ir=ir, mapping=file, confidence=detector.confidence)
    rows = np.loadtxt(tmp_path / "out/labels/train/a.txt", ndmin=2)
    centres = detector(frames[0]).xyxy.reshape(-1, 2, 2).mean(1)
    np.testing.assert_allclose(rows[:, 1:3] * 64, centres, atol=0.01)


def test_vifm_trains_on_shifted_pairs_unless_told_not_to(pairs, toy):
    def window(model, **augment):
        spec = Spec(model=model, modality="rgbt", classes=toy.classes, image_size=64)
        recipe = load_recipe(None, {"augment": toy.still | augment})
        batches = Batches([open_source(pairs)], spec, recipe, 0)
        return max((batches.window(0, n) for n in range(4)), key=lambda each: each.image.sum())

    plain, shifted = window("yolov8n"), window("vifm")
    assert (window("vifm", misalign_px=0).image == plain.image).all()
    assert (shifted.image[..., 3] == plain.image[..., 3]).all()
    assert (shifted.boxes.xyxy == plain.boxes.xyxy).all()
    assert (shifted.image[..., :3] != plain.image[..., :3]).any()
