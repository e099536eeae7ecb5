"""What release 0.1.0 wrote still opens whole, and its folders are never harmed."""

import gzip
import json
import os
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

import synth
from synth.core.weights import read_weights
from synth.datasets.lineage import seen_frames
from synth.runner.run import ItemResult, Job, RunOptions, run_job

FILES = Path(__file__).with_name("files")
EXPECTED = json.loads((FILES / "expected.json").read_text())
HELPERS = runpy.run_path(str(Path(__file__).with_name("released_files.py")))
OTHER_JOB = Job("other", 1, lambda _: ItemResult({"new.txt": ""}), {})


@pytest.fixture(scope="module")
def frame():
    return synth.open_dataset(FILES / "pairs")[0]


@pytest.fixture(scope="module")
def write_detector():
    layouts = json.loads(gzip.decompress((FILES / "detectors.json.gz").read_bytes()))
    return lambda model, folder: HELPERS["write_detector"](layouts[model], folder)


@pytest.fixture
def pairs(tmp_path):
    """The data set, with its files dated in the order in which they were written."""
    out = shutil.copytree(FILES / "pairs", tmp_path / "pairs")
    lines = (out / ".synth/journal.jsonl").read_text().splitlines()
    names = [name for line in lines for name in json.loads(line)[1]]
    names += ["rgb/data.yaml", "ir/data.yaml", "dataset.json", ".synth/run.json"]
    for second, name in enumerate([*names, ".synth/journal.jsonl"]):
        os.utime(out / name, (1e9 + second,) * 2)
    return out


@pytest.mark.parametrize("name", ["pairs", "clip"])
def test_a_data_set_opens_whole(name):
    dataset = synth.open_dataset(FILES / name)
    assert not dataset.problems
    assert dataset.classes == json.loads((FILES / name / "dataset.json").read_text())["classes"]
    for frame, expected in zip(dataset, EXPECTED[name], strict=True):
        found = HELPERS["described"](frame)
        assert found["meta"].items() >= expected["meta"].items()
        assert found | {"meta": expected["meta"]} == expected


def test_a_derived_set_keeps_the_maps_and_the_tracks(tmp_path, digest):
    for name in ("pairs", "clip"):
        synth.restore_dataset(FILES / name, tmp_path / name, workers=1)
    for maps in ("masks", "depth", "temperature"):
        assert digest(tmp_path / "pairs" / maps) == digest(FILES / "pairs" / maps) != {}
    before, after = (
        np.loadtxt(next(root.glob("clip/mot/ir/*/gt/gt.txt")), delimiter=",")
        for root in (FILES, tmp_path)
    )
    assert {*map(tuple, before[:, :6])} == {*map(tuple, after[:, :6])}


def test_a_translator_gives_the_same_picture(frame):
    pytest.importorskip("torch")
    from cyclegan.translator import Translator

    thermal = Translator.load(FILES / "translator.safetensors", "cpu")(frame.rgb.image)
    assert thermal.dtype == np.uint16
    assert np.allclose(thermal[::16, ::16], EXPECTED["translator"], atol=2, rtol=0)


@pytest.mark.parametrize("model", ["yolov8n", "egd", "vifm", "ian"])
def test_a_detector_gives_the_same_boxes(model, write_detector, frame, tmp_path):
    pytest.importorskip("ultralytics")
    found = synth.load_detector(write_detector(model, tmp_path), "cpu", confidence=1e-4)(frame)
    assert EXPECTED[model]
    for *box, score, class_id in EXPECTED[model]:
        same = (abs(found.xyxy - box).max(1) < 0.1) & (found.class_id == class_id)
        assert found.score[same] == pytest.approx([score], rel=0.001)


def test_a_detector_still_knows_its_training_frames(write_detector, tmp_path):
    stored = read_weights(write_detector("yolov8n", tmp_path) / "model.safetensors", "detector")
    assert seen_frames(stored.lineage, synth.open_dataset(FILES / "clip")) == [0, 1, 2]
    assert 1 not in seen_frames(stored.lineage, synth.open_dataset(FILES / "pairs"))


@pytest.mark.parametrize("resume", [False, True])
def test_a_folder_is_not_resumed(pairs, digest, resume):
    before = digest(pairs)
    with pytest.raises(synth.SynthError, match="earlier release"):
        run_job(OTHER_JOB, pairs, RunOptions(resume=resume))
    assert digest(pairs).items() >= before.items()


def test_a_folder_is_replaced_whole(pairs):
    run_job(OTHER_JOB, pairs, RunOptions(overwrite=True))
    assert sorted(os.listdir(pairs)) == [".synth", "new.txt"]


@pytest.mark.parametrize("name", ["ir/labels/train/000000.txt", "ir/data.yaml"])
def test_an_edit_that_keeps_the_size_stops_an_overwrite(pairs, name):
    (pairs / name).write_bytes((pairs / name).read_bytes().replace(b"0", b"1"))
    with pytest.raises(synth.SynthError, match=rf"work in \S+\n  changed: {name}\nAn earlier"):
        run_job(OTHER_JOB, pairs, RunOptions(overwrite=True))


@pytest.mark.parametrize("step_s", [0, 1], ids=["an archive", "a copy"])
def test_a_folder_whose_dates_are_lost_is_not_overwritten(pairs, step_s):
    for position, path in enumerate(sorted(pairs.rglob("*"), reverse=True)):
        os.utime(path, (1e9 + step_s * position,) * 2)
    with pytest.raises(synth.SynthError, match="whose date has changed"):
        run_job(OTHER_JOB, pairs, RunOptions(overwrite=True))
