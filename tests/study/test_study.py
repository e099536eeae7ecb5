import json
import re
import shutil
from html.parser import HTMLParser
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml

from synth import distort_dataset, export_dataset, open_dataset
from synth.config.environments import load_config
from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.weights import pack_weights
from synth.datasets.lineage import lineage_of
from synth.runner.output_folder import claim
from synth.study.run import run_study
from synth.study.spec import load_study

pytest.importorskip("timm")

from synth.study import detectors, probe

REAL = {"data": "real"}


@pytest.fixture
def study(tmp_path, write_blobs, monkeypatch):
    """Write a study beside a set named `real`, with these keys changed, and run it."""
    monkeypatch.setattr(probe, "BATCH", 2)
    write_blobs(tmp_path / "real")

    def run(keys=(), **options):
        values = {
            "seeds": [0],
            "detector": {"steps": 1, "weights": "scratch"},
            "tests": {"held out": REAL},
            "conditions": {"real": REAL},
        } | dict(keys)
        (tmp_path / "study.yaml").write_text(yaml.safe_dump(values, sort_keys=False))
        return run_study(tmp_path / "study.yaml", options.pop("out", tmp_path / "out"), **options)

    return run


@pytest.fixture
def trainings(monkeypatch):
    """Swap the probe for a threshold that is right only with seed 0, and list each training."""
    calls = []

    def train(self, parts, seed, out, **_):
        calls.append(parts)
        with claim(out, "threshold", {}, resume=True) as folder:
            folder.write({"seed": str(seed)})

    def load(self, out, test):
        shift_px = 20 * int((out / "seed").read_text())

        def detect(frame):
            x, y, width, height = cv2.boundingRect((frame.ir.image > 200).astype(np.uint8))
            xyxy = np.add([x, y, x + width, y + height], shift_px)
            return Boxes(xyxy, [0], score=np.array([0.9]))

        return detectors.Trained(detect, "ir")

    monkeypatch.setattr(detectors.ProbeTrainer, "train", train)
    monkeypatch.setattr(detectors.ProbeTrainer, "load", load)
    monkeypatch.setattr(detectors, "trunk_weights", lambda _: None)
    return calls


def test_the_probe_runs_end_to_end_repeatably_and_leaves_inputs_alone(study, tmp_path, digest):
    before = digest(tmp_path / "real")
    results = study()
    assert json.loads((tmp_path / "out/results.json").read_text()) == results
    assert results["tests"]["held out"]["objects"] == {"person": 3}
    assert results["conditions"]["real"]["sources"][0]["frames"] == 4
    study(out=tmp_path / "again")
    assert digest(tmp_path / "again") == digest(tmp_path / "out")
    assert digest(tmp_path / "real") == before


def test_scores_carry_their_spread_over_seeds(study, trainings):
    scores = study({"seeds": [0, 1]})["conditions"]["real"]["tests"]["held out"]
    for row in (scores["all"], scores["by_class"]["person"], scores["by_size"]["small"]):
        assert row["ap50"]["values"] == pytest.approx([1, 0])
        assert (row["ap50"]["mean"], row["ap50"]["std"]) == pytest.approx((0.5, 0.5**0.5))


def test_resume_trains_only_what_is_new_or_changed(study, trainings, tmp_path):
    first = study()
    with pytest.raises(SynthError, match="--resume"):
        study()
    assert study(resume=True) == first
    assert len(trainings) == 1
    study({"seeds": [0, 1]}, resume=True)
    assert len(trainings) == 2
    (tmp_path / "real/labels/val/val0.txt").write_text("0 0.9 0.9 0.1 0.1")
    rescored = study(resume=True)["conditions"]["real"]["tests"]["held out"]
    assert (len(trainings), rescored["all"]["recall"]["mean"]) == (2, 2 / 3)
    (tmp_path / "real/labels/train/train0.txt").write_text("")
    study(resume=True)
    assert len(trainings) == 3
    study(overwrite=True)
    assert len(trainings) == 4


def test_an_interrupted_study_reports_what_it_has_and_resumes(study, trainings, tmp_path):
    keys = {"conditions": {"real": REAL, "few": REAL | {"frames": 2}}}
    train = detectors.ProbeTrainer.train

    def interrupted(self, parts, *arguments, **options):
        if len(parts[0]) == 2:
            raise KeyboardInterrupt
        train(self, parts, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(detectors.ProbeTrainer, "train", interrupted)
        study(keys)
    assert "Not run yet: few" in (tmp_path / "out/report.html").read_text()
    assert study(keys, resume=True)["pending"] == []
    assert [len(parts[0]) for parts in trainings] == [4, 2]


def test_a_mixture_of_thermal_and_renamed_grey(study, trainings, tmp_path, write_blobs):
    write_blobs(tmp_path / "colour", names=["Pedestrian"], colour=True, seed=1)
    grey = {"data": "colour", "grey": True, "rename": {"pedestrian": "person"}}
    mix = {"mix": ["grey", REAL | {"weight": 3}]}
    results = study({"sources": {"grey": grey}, "conditions": {"both": mix}})
    assert [part["share"] for part in results["conditions"]["both"]["sources"]] == [0.25, 0.75]
    view = trainings[0][0][0].ir
    assert (view.image.shape, view.boxes.class_id.tolist()) == ((96, 128), [0])


def test_conditions_choose_their_tests_and_only_skips_the_rest(study, trainings):
    keys = {
        "tests": {"here": REAL, "absent": {"data": "not downloaded"}},
        "conditions": {"a": REAL | {"tests": "here"}, "b": REAL},
    }
    results = study(keys, only=["a"])
    assert (list(results["conditions"]), list(results["tests"])) == (["a"], ["here"])


def test_frames_are_chosen_by_pattern_or_list(study, trainings, tmp_path):
    (tmp_path / "list.txt").write_bytes(b"\xef\xbb\xbfval0\r\n\r\nimages/train/train3.png\r\n")
    test = REAL | {"split": "all", "only": "list.txt"}
    results = study({"tests": {"t": test}, "conditions": {"c": REAL | {"only": "train[01]"}}})
    assert results["tests"]["t"]["frames"] == 2
    assert [frame.stem for frame in trainings[0][0]] == ["train0", "train1"]


def test_a_renamed_copy_of_a_test_frame_is_a_leak(study, trainings, tmp_path):
    shutil.copy(tmp_path / "real/images/val/val1.png", tmp_path / "real/images/train/copy.png")
    with pytest.raises(SynthError, match="such as copy, are also in the test 'held out'"):
        study()


def re_encode(source, out):
    shutil.copytree(source, out)
    for number, file in enumerate(sorted(out.glob("images/val/*.png"))):
        larger = cv2.resize(cv2.imread(str(file), 0), None, fx=2, fy=2)
        cv2.imwrite(str(file.with_name(f"other{number}.jpg")), larger)
        (label := out / f"labels/val/{file.stem}.txt").rename(label.with_stem(f"other{number}"))
        file.unlink()


def add_noise(source, out):
    shutil.copytree(source, out)
    for file in out.glob("images/val/*.png"):
        noise = np.random.default_rng(0).integers(0, 25, (96, 128), np.uint8)
        cv2.imwrite(str(file), cv2.imread(str(file), 0) + noise)


def export_and_distort(source, out):
    export_dataset(source, out.with_name("between"), format="coco")
    distort_dataset(out.with_name("between"), out, only=["jitter:5", "gaussian_noise:5"])


@pytest.mark.parametrize("copy", [re_encode, add_noise, export_and_distort])
def test_a_copy_made_from_the_test_is_a_leak(study, trainings, tmp_path, copy):
    copy(tmp_path / "real", tmp_path / "copy")
    with pytest.raises(SynthError, match=r"3 frames of copy.*are also in the test"):
        study({"conditions": {"c": {"data": "copy", "split": "val"}}})
    assert study({"conditions": {"c": {"data": "copy", "split": "train"}}})["pending"] == []


@pytest.mark.parametrize("key", ["weights", "model"])
def test_a_model_that_learnt_from_a_copy_of_the_test_is_refused(study, trainings, tmp_path, key):
    re_encode(tmp_path / "real", tmp_path / "copy")
    seen = lineage_of(open_dataset(tmp_path / "copy").select("val"))
    (tmp_path / "m").mkdir()
    (tmp_path / "m/model.safetensors").write_bytes(pack_weights("detector", {}, {}, seen))
    condition = {
        "weights": REAL | {"detector": {"model": "yolov8n", "weights": "m"}},
        "model": {"translate": {"render": "campus"}, "model": "m"},
    }[key]
    with pytest.raises(SynthError, match="was trained on 3 frames of the test 'held out'"):
        study({"conditions": {"c": condition}})


def test_near_identical_frames_are_reported(study, trainings, tmp_path, caplog):
    shifted = np.roll(cv2.imread(str(tmp_path / "real/images/val/val1.png"), 0), 8, 1)
    cv2.imwrite(str(tmp_path / "real/images/train/next.png"), shifted)
    related = study()["conditions"]["real"]["tests"]["held out"]["related_frames"]
    assert {"test": "val1", "train": "next"} in related["examples"]
    assert related["near_identical"] >= 1
    assert "show the same scene" in caplog.text
    assert "show the same scene" in (tmp_path / "out/report.html").read_text()


def test_overwrite_names_edits_and_leaves_no_obsolete_run(study, trainings, tmp_path):
    study({"seeds": [0, 1]})
    (edited := next((tmp_path / "out/runs").glob("*seed-1-*/seed"))).write_text("7")
    with pytest.raises(SynthError, match=r"changed: runs/real-seed-1-\w+/seed"):
        study(overwrite=True)
    edited.unlink()
    study(overwrite=True)
    assert len(list((tmp_path / "out/runs").iterdir())) == 1


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ({"dta": "real"}, "Did you mean 'data'"),
        ({}, "exactly one of"),
        (REAL | {"set": {"a": 1}}, "'set' does not go with 'data'"),
        ({"data": "nowhere"}, "conditions.c: .*nowhere does not exist"),
        ({"render": "campos"}, "Did you mean 'campus'"),
        ({"render": "campus", "set": {"world.cluter": 0}}, "Did you mean 'clutter'"),
        ({"mix": ["c"]}, "a mix cannot be part of another source"),
        ({"use": "c"}, "in a loop"),
        ({"mix": ["rael"]}, "Did you mean 'real'"),
        (REAL | {"tests": "other"}, "there is no test 'other'"),
        (REAL | {"split": "all"}, "are also in the test"),
        (REAL | {"split": "test"}, "has no test split"),
        (REAL | {"only": "val*"}, "no such frame"),
        (REAL | {"rename": {"persn": "car"}}, "Did you mean 'person'"),
        (REAL | {"rename": {"person": "car"}}, "no objects of the study's classes"),
        ({"data": "colour"}, "write `grey: true`"),
        (REAL | {"detector": {"modality": "rgbt"}}, "the probe reads one channel"),
        (REAL | {"detector": {"model": "vifm"}}, "no RGB and thermal pair"),
        (REAL | {"detector": {"weights": "absent.pth"}}, "Cannot read .*absent.pth"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(
    study, trainings, tmp_path, write_blobs, condition, message
):
    write_blobs(tmp_path / "colour", colour=True, seed=1)
    with pytest.raises(SynthError, match=message):
        study({"conditions": {"real": REAL, "c": condition}})
    assert not (tmp_path / "out").exists()


def test_other_files_and_newer_studies_are_not_overwritten(study, trainings, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/report.html").write_text("mine")
    with pytest.raises(SynthError, match="is in the way"):
        study(out=tmp_path / "mine", overwrite=True)
    with pytest.raises(SynthError, match="overlaps the source"):
        study(out=tmp_path / "real/out")
    study()
    (tmp_path / "out/.synth/run.json").write_text('{"format_version": 3}')
    with pytest.raises(SynthError, match="newer release"):
        study(resume=True)


def test_the_report_is_self_contained_and_names_stay_text(study, trainings, tmp_path):
    name = "<script>'\"&é"
    keys = {"title": name, "seeds": [1], "rename": {"person": name}}
    study(keys | {"tests": {name: REAL}, "conditions": {name: REAL}})
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "out/report.html").read_text(encoding="utf-8"))
    assert not {tag for tag, _ in tags} & {"script", "link", "a", "iframe"}
    images = [attributes for tag, attributes in tags if tag == "img"]
    assert len(images) == 14  # four frames of each side, three misses and three false alarms
    assert all(i["src"].startswith("data:image/jpeg") and name in i["alt"] for i in images)
    assert f"Tested on {name}" in texts


def test_the_command_prints_a_table_or_one_plain_error(study, tmp_path, run_synth):
    study()
    arguments = ("study", tmp_path / "study.yaml", "--out", tmp_path / "out", "--resume")
    printed = run_synth(*arguments).stdout
    assert re.search(r"AP50 on held out +person +mean\nreal +\d+\.\d", printed)
    assert "no condition 'rael'" in run_synth(*arguments, "--only", "rael", status=1).stderr


def test_a_render_is_made_once_and_can_be_translated(study, trainings, tmp_path):
    scenes = {"render": "campus", "frames": 2, "set": {"size": "320x256", "val_fraction": 0}}
    scenes["set"] |= {"time": "day", "world.people": 3}
    conditions = {"a": scenes, "b": scenes | {"grey": True}, "c": {"translate": "a"}}
    study({"conditions": conditions})
    made = sorted(folder.name.split("-")[0] for folder in (tmp_path / "out/data").iterdir())
    assert made == ["campus", "translated"]
    thermal, grey, translated = (parts[0][0].ir for parts in trainings)
    assert np.array_equal(grey.boxes.xyxy, translated.boxes.xyxy)
    assert len({view.image.tobytes() for view in (thermal, grey, translated)}) == 3


def test_a_translator_may_not_see_test_frames(study, trainings):
    translator = {"rgb": {"render": "campus"}, "ir": REAL | {"split": "val"}}
    with pytest.raises(SynthError, match="are also in the test"):
        study({"conditions": {"c": {"translate": {"render": "campus"}, "translator": translator}}})


@pytest.mark.parametrize("model", ["yolov8n", "centre"])
def test_a_model_of_synth_train_replaces_the_probe(study, tmp_path, model):
    if model == "yolov8n" and not find_spec("ultralytics"):
        pytest.skip("needs the detect extra")
    detector = {"model": model, "steps": 1, "set": {"batch": 2, "crop": 64}}
    scores = study({"detector": detector}, workers=1)["conditions"]["real"]["tests"]["held out"]
    assert scores["by_class"]["person"]["objects"] == 3
    (folder,) = (tmp_path / "out/runs").iterdir()
    from synth.detect.detector import load_detector

    assert load_detector(folder).modality == "ir"


def test_the_example_study_is_valid_and_its_ablations_differ():
    folder = Path(__file__).parents[2] / "examples/study"
    example = load_study(folder / "public_data.yaml")
    rendered = [source for source in example.conditions.values() if source.render]
    configs = {load_config(source.render, source.set).model_dump_json() for source in rendered}
    assert len(configs) == len(rendered) == 7
    train, val = (set((folder / f"hit-uav-{s}.txt").read_text().split()) for s in ("train", "val"))
    assert (len(train), len(val), train & val) == (270, 160, set())


def test_the_example_study_runs_on_a_stand_in_for_hit_uav(tmp_path, write_blobs, trainings):
    example = Path(__file__).parents[2] / "examples/study/public_data.yaml"
    write_blobs(tmp_path / "data/HIT-UAV/normal_xml", names=("Person", "Car"))
    for split in ("train", "val"):
        (tmp_path / f"hit-uav-{split}.txt").write_text(f"{split}0\n{split}1\n")
    small = ["seeds=0", "conditions.campus.frames=3", "conditions.campus.set.size=160x128"]
    only = ["real", "campus", "campus plus real"]
    results = run_study(
        shutil.copy(example, tmp_path), tmp_path / "out", only=only, overrides=small
    )
    assert list(results["conditions"]) == only
    assert results["tests"]["hit-uav"]["objects"]["person"] == 2
    assert [len(parts) for parts in trainings] == [1, 1, 2]
