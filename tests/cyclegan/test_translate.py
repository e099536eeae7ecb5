import json
import runpy
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import synth
from synth.translate.frame import _shown_by_day
from synth.translate.sources import known_masks


def test_the_command_carries_labels_over_and_counts_dark_frames(
    tmp_path, rgb_set, run_synth, digest
):
    before = digest(rgb_set)
    result = run_synth("cyclegan", "translate", rgb_set, "--out", tmp_path / "out")
    assert "1 of 5 frames are too dark" in result.stdout
    assert digest(rgb_set) == before
    source, out = synth.open_dataset(rgb_set), synth.open_dataset(tmp_path / "out")
    assert out.classes == source.classes
    for old, new in zip(source, out, strict=True):
        assert (new.stem, new.split) == (old.stem, old.split)
        assert np.array_equal(new.rgb.image, old.rgb.image)
        assert new.ir.image.shape == old.rgb.image.shape[:2]
        assert new.ir.boxes.xyxy == pytest.approx(old.rgb.boxes.xyxy, abs=1e-3)
        assert new.ir.boxes.class_id.tolist() == [1, 0, 2]
        assert new.ir.boxes.ignore.tolist() == [False, False, True]

    for shard in ("1/2", "0/2"):
        synth.translate_dataset(rgb_set, tmp_path / "shards", shard=shard, workers=1)
    assert digest(tmp_path / "shards/ir") == digest(tmp_path / "out/ir")


def test_signatures_touch_only_objects_and_follow_the_seed(tmp_path, rgb_set):
    def thermal(name, **options):
        synth.translate_dataset(rgb_set, tmp_path / name, workers=1, **options)
        return synth.open_dataset(tmp_path / name)[0].ir.image.astype(int)

    signed, plain = thermal("a", vary=False), thermal("b", signatures=False, vary=False)
    assert abs(signed - plain)[50:62, 68:73].mean() > 10
    assert not (signed - plain)[48:, :24].any()  # the ignore region
    assert abs(thermal("c") - thermal("d", seed=1)).mean() > 1


def test_zoom_resizes_both_views_with_their_labels(tmp_path, rgb_set):
    synth.translate_dataset(rgb_set, tmp_path, zoom=(1.5, 1.5), workers=1)
    for view in synth.open_dataset(tmp_path)[0].views.values():
        assert view.size_px == (144, 120)
        assert view.boxes.xyxy[0] == pytest.approx([43.5, 16.5, 100.5, 43.5], abs=1e-3)


def test_a_detector_labels_only_unlabelled_sources(tmp_path, rgb_set):
    def find(frame):
        return synth.Boxes([[29, 11, 67, 29]], [0], score=np.array([0.9]))

    find.classes = ["car"]
    with pytest.raises(synth.SynthError, match="has labels"):
        synth.translate_dataset(rgb_set, tmp_path / "out", labeller=find)
    photos = shutil.copytree(rgb_set / "images/train", tmp_path / "photos")
    synth.translate_dataset(photos, tmp_path / "out", labeller=find, workers=1)
    frame = synth.open_dataset(tmp_path / "out")[2]
    assert frame.meta["labels"] == "model-labelled"
    assert frame.ir.boxes.score.tolist() == [0.9]
    manifest = json.loads((tmp_path / "out/dataset.json").read_text())
    assert manifest["classes"] == ["car"] and "model-labelled" in manifest["config"]["labels"]


def test_rendered_nights_are_translated_from_daylight(tmp_path):
    night = tmp_path / "night"
    synth.render_dataset("campus", night, frames=2, time="night", size="96x80", workers=1)
    relit = synth.translate_dataset(night, tmp_path / "a", workers=1, vary=False)
    assert (relit.counts["relit"], relit.counts["too_dark"]) == (2, 0)
    unlit = synth.translate_dataset(night, tmp_path / "b", workers=1, vary=False, daylight=False)
    assert unlit.counts["relit"] == 0
    source, first, second = (synth.open_dataset(tmp_path / name)[0] for name in ("night", "a", "b"))
    assert np.array_equal(first.rgb.image, source.rgb.image)
    assert abs(first.ir.image.astype(int) - second.ir.image).mean() > 2


def test_objects_that_only_darkness_hid_are_labelled_in_thermal():
    xyxy = [[0, 0, 9, 9], [20, 0, 29, 9], [40, 0, 49, 9]]
    night = synth.Boxes(xyxy, [0, 0, 0], np.array([True, True, False]))
    day = synth.Boxes(xyxy[:2], [0, 0], np.array([False, True]))
    assert _shown_by_day(night, day).ignore.tolist() == [False, True, False]


def test_an_earlier_release_s_nights_are_translated_as_they_are(tmp_path, caplog):
    summary = synth.translate_dataset(Path(__file__).parents[1] / "released/files/pairs", tmp_path)
    assert (summary.done, summary.counts["relit"]) == (2, 0)
    assert "cannot be lit by day" in caplog.text


def test_a_source_s_masks_and_outlines_are_used_exactly():
    image, mask = np.zeros((8, 8, 3), np.uint8), np.zeros((8, 8), np.uint16)
    mask[2:5, 1:6], mask[7] = 40, 3
    box, ring = [[1, 2, 6, 5]], np.array([[1.0, 2], [6, 2], [6, 5], [1, 5]])
    masked = synth.View(image, synth.Boxes(box, [0], instance_id=np.array([40])), mask)
    outlined = synth.View(image, synth.Boxes(box, [0], polygons=[[ring]]))
    assert np.array_equal(known_masks(masked), mask == 40)
    assert np.array_equal(known_masks(outlined), mask == 40)


def test_mistakes_end_in_one_message(tmp_path, rgb_set):
    synth.translate_dataset(rgb_set, tmp_path / "pairs", workers=1)
    for source, options, message in [
        (tmp_path / "pairs/ir", {}, "has no RGB images"),
        (rgb_set, {"masks": "boxes"}, "Did you mean 'box'"),
        (rgb_set, {"model": tmp_path / "absent.pth"}, "no translator at"),
    ]:
        with pytest.raises(synth.SynthError, match=message):
            synth.translate_dataset(source, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_visdrone_example(tmp_path, make_street, monkeypatch):
    root = tmp_path / "VisDrone2019-DET-train"
    for folder in ("images", "annotations"):
        (root / folder).mkdir(parents=True)
    cv2.imwrite(str(root / "images/0001.jpg"), make_street(0)[0])
    (root / "annotations/0001.txt").write_text("29,11,38,18,1,4,0,0\n2,50,16,20,0,0,0,0\n")
    monkeypatch.setattr(sys, "argv", ["example", str(root), str(tmp_path / "out")])
    example = Path(__file__).parents[2] / "examples/visdrone_to_thermal.py"
    runpy.run_path(str(example), run_name="__main__")
    boxes = synth.open_dataset(tmp_path / "out/pairs")[0].ir.boxes
    assert boxes.xyxy[0].tolist() == [29, 11, 67, 29] and boxes.ignore.tolist() == [False, True]
