import json
import shutil
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import yaml

import synth
from synth import Boxes
from synth.adapt.classes import as_wanted, parse_classes
from synth.adapt.cutouts import cut_out
from synth.adapt.footage import open_footage
from synth.adapt.insertion import Inserter
from synth.adapt.settings import AdaptSettings
from synth.adapt.teacher import agreed, as_labels
from synth.core.boxes import NO_CLASS, pairwise_iou
from synth.datasets.lineage import seen_frames

TINY = {
    "rendered_frames": 6,
    "inserted_frames": 8,
    "rounds": 2,
    "steps": 4,
    "picks": 2,
    "train.batch": 2,
}


def adapt(src, out, **options):
    pytest.importorskip("timm")
    options = {"env": "sky", "classes": "drone", "overrides": TINY, "workers": 1} | options
    return synth.adapt_detector(src, out, **options)


def test_it_makes_a_model_a_data_set_and_a_report_and_resumes(
    tmp_path, drones, quick_fit, monkeypatch, digest
):
    pytest.importorskip("timm")
    from synth.adapt import rounds

    before, train, out, started = digest(drones), rounds.train_detector, tmp_path / "out", []

    def stop_in_round_two(sets, folder, **options):
        started.append(folder.name)
        if started == ["round1", "round2"]:
            raise KeyboardInterrupt
        return train(sets, folder, **options)

    monkeypatch.setattr(rounds, "train_detector", stop_in_round_two)
    with pytest.raises(KeyboardInterrupt):
        adapt(drones, out)
    with pytest.raises(synth.SynthError, match="--resume"):
        adapt(drones, out)
    summary = adapt(drones, out, resume=True)
    assert adapt(drones, out, resume=True) == summary and len(started) == 4
    assert digest(drones) == before and summary["val"] is None

    detector, data = synth.load_detector(out), synth.open_dataset(out / "data")
    assert detector.classes == data.classes == ["drone"]
    assert len(seen_frames(detector.lineage, synth.open_dataset(drones))) == 8
    metas = [frame.meta for frame in data]
    assert sum(meta["pixels"] == "rendered" for meta in metas) == 6
    assert all(m["labels"] == "model-labelled" for m in metas if m["pixels"] != "rendered")
    page = (out / "report.html").read_text()
    assert "No accuracy is given" in page and ">AP50<" not in page and page.count("<img") > 16
    assert synth.load_config(out / "environment.yaml").size == (256, 192)

    picked = synth.open_dataset(out / "to-label", labels="cvat", quiet=True)
    tasks = json.loads((out / "to-label/label-studio/tasks.json").read_text())
    assert len(picked) == len(tasks) == 2
    for frame, task in zip(picked, tasks, strict=True):
        lefts = [region["value"]["x"] * 2.56 for region in task["predictions"][0]["result"]]
        assert frame.ir.boxes.xyxy[:, 0] == pytest.approx(lefts, abs=0.02)
    assert (
        ElementTree.parse(out / "to-label/label-studio/interface.xml").find(".//Label").get("value")
        == "drone"
    )

    (out / "data/ir/labels/train/000000.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    with pytest.raises(synth.SynthError, match=r"000000\.txt"):
        adapt(drones, out, overwrite=True)


def test_labels_are_kept_and_val_is_only_scored(tmp_path, write_footage, quick_fit):
    flat = write_footage(tmp_path / "flat", "sky", 8, labelled=8)
    for file in sorted(flat.glob("*/00*")):
        split, kind = "val" if file.stem >= "006" else "train", file.parent.name
        if kind == "images" or not "003" <= file.stem < "006":
            (folder := tmp_path / "src" / kind / split).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, folder)
    (tmp_path / "src/classes.txt").write_text("bird\ndrone")
    summary = adapt(
        tmp_path / "src", tmp_path / "out", classes=None, overrides=TINY | {"rounds": 1}
    )
    source = synth.open_dataset(tmp_path / "src", quiet=True)
    assert summary["frames"]["real"] == 6 and summary["val"]["frames"] == 2
    assert not seen_frames(synth.load_detector(tmp_path / "out").lineage, source.select("val"))
    kept = [f for f in synth.open_dataset(tmp_path / "out/data") if f.meta["pixels"] == "real"]
    given = [f for f in source.select("train") if len(f.ir.boxes)]
    assert len(kept) == len(given) == summary["frames"]["labelled"] > 0
    for ours, theirs in zip(kept, given, strict=True):
        assert ours.ir.boxes.targets.xyxy == pytest.approx(theirs.ir.boxes.xyxy, abs=0.01)


def test_a_class_that_nothing_shows_is_refused(tmp_path, drones, quick_fit):
    with pytest.raises(synth.SynthError, match="Did you mean 'drone'"):
        adapt(drones, tmp_path / "a", classes="dorne")
    with pytest.raises(synth.SynthError, match="show no cattle"):
        adapt(drones, tmp_path / "b", classes="drone,cattle")


def test_a_study_fits_and_adapts_without_its_test(tmp_path, write_footage, drones, quick_fit):
    pytest.importorskip("timm")
    write_footage(tmp_path / "test", "sky", 4, labelled=4, size="160x128")
    footage = {"data": str(drones)}
    study = {
        "classes": ["drone"],
        "seeds": [0],
        "detector": {"steps": 1, "weights": "scratch"},
        "tests": {"real": {"data": "test"}},
        "conditions": {
            "fitted": {"fit": footage, "env": "sky", "frames": 4},
            "adapted": {"adapt": footage, "env": "sky", "set": TINY | {"rounds": 1}},
            "leaky": {"fit": {"data": "test"}, "env": "sky"},
        },
    }
    (file := tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    results = synth.run_study(file, tmp_path / "out", only=["fitted", "adapted"], workers=1)
    assert "sky fitted to" in results["conditions"]["fitted"]["sources"][0]["source"]
    assert results["conditions"]["adapted"]["sources"][0]["frames"] == 14
    with pytest.raises(synth.SynthError, match="also in the test"):
        synth.run_study(file, tmp_path / "other", only=["leaky"])


def test_inserted_objects_lie_in_their_boxes_and_cover_no_real_one(tmp_path):
    settings = {"output.masks": True, "size": "320x256", "time": "night", "camera.altitude_m": 30}
    rng, class_ids = np.random.default_rng(0), np.array([0, 1, *[NO_CLASS] * 4])
    frames = synth.iter_frames(
        "campus", frames=6, modality="ir", overrides=settings | {"thermal.sensor": "h20t"}
    )
    cutouts = [each for frame in frames for each in cut_out(frame, class_ids, rng)]
    assert {each.class_id for each in cutouts} == {0, 1, NO_CLASS}
    plain = np.full((256, 320), 110, np.uint8)
    plain[0, :2] = 0, 255
    cv2.imwrite(str(tmp_path / "a.png"), plain)
    real = Boxes([[100, 80, 220, 160]], [NO_CLASS])
    insert = Inserter(synth.open_dataset(tmp_path), [real], cutouts, ["person", "car"], 0)
    decoys = 0
    for view in (insert(index).ir for index in range(12)):
        changed = abs(view.image.astype(int) - plain)
        assert (
            not pairwise_iou(view.boxes.xyxy, real.xyxy).any()
            and not changed[85:155, 105:215].any()
        )
        for x1, y1, x2, y2 in view.boxes.xyxy.round().astype(int):
            assert changed[y1:y2, x1:x2].max() >= 5
            changed[y1 - 6 : y2 + 6, x1 - 6 : x2 + 6] = 0
        decoys += changed.max() > 5
    assert decoys >= 8
    assert (insert(3).ir.image == insert(3).ir.image).all()


def found(*rows):
    table = np.array(rows, float).reshape(-1, 3)
    return Boxes(table[:, :1] + (0, 0, 10, 10), table[:, 1], score=table[:, 2])


def test_only_what_the_looks_agree_on_becomes_a_label():
    steady, flicker, rival = (0, 0, 0.9), (50, 0, 0.9), [(100, 0, 0.8), (100, 1, 0.75)]
    looks = [
        found(steady, flicker, *rival),
        found((1, 0, 0.7), (150, 0, 0.1), *rival),
        found(steady, *rival),
    ]
    labels = as_labels(agreed(looks), AdaptSettings(sure_score=0.5, doubt_score=0.2))
    assert labels.targets.xyxy[:, 0] == pytest.approx([0.28])
    assert set(labels[labels.ignore].xyxy[:, 0].round()) == {50, 100}
    in_video = agreed([found(steady, flicker)], [found((4, 0, 0.9)), found((-4, 0, 0.9))])
    assert in_video.score == pytest.approx([0.9, 0.45])


def test_a_video_gives_neighbours_and_a_folder_none(tmp_path, drones):
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (96, 64))
    for level in range(0, 200, 20):
        writer.write(np.full((64, 96, 3), level, np.uint8))
    writer.release()
    video = open_footage(tmp_path / "a.avi", 640).sample(0, 4)
    assert [[round(f.ir.image.mean() / 20) for f in video.neighbours(n, 2)] for n in (0, 1)] == [
        [2],
        [1, 5],
    ]
    assert not open_footage(drones, 640).neighbours(3, 2)


def test_classes_meet_by_name_by_kind_or_not_at_all():
    assert as_wanted(["van", "animal", "bird"], ["Car", "sheep"]) == ["car", "ignore", "bird"]
    assert parse_classes(" Person, kayak,", None, ["kayak"]) == ["Person", "kayak"]
    with pytest.raises(synth.SynthError, match="names none of them"):
        parse_classes("person", None, ["human"])
