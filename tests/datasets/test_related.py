"""Frames that belong together stay together, whatever is done to a data set on the way."""

import random
from collections import Counter, defaultdict
from dataclasses import replace

import cv2
import numpy as np
import pytest

from synth import check_dataset, export_dataset, open_dataset
from synth.core.boxes import Boxes
from synth.core.frame import Frame, View
from synth.datasets import related
from synth.datasets.pixels import likeness
from synth.jobs.distort import distort_dataset
from synth.jobs.restore import restore_dataset

SCENES = 6
CLASSES = [f"scene{number}" for number in range(SCENES)]  # a frame's one box tells its true scene
FORMATS = ("yolo", "yolo-obb", "yolo-seg", "coco", "voc")


def view_of(place, shift_px=0, seed=0):
    """A camera's view of a textured place, with its own noise and brightness."""
    coarse = np.random.default_rng(place).random((24, 32), np.float32)
    ground = cv2.resize(coarse, (160, 120), interpolation=cv2.INTER_CUBIC)[:96, shift_px:][:, :112]
    noise = np.random.default_rng(seed)
    return (
        (ground * 150 + noise.normal(noise.uniform(20, 60), 4, ground.shape))
        .clip(0, 255)
        .astype("u1")
    )


def splits_of_scenes(dataset):
    found = defaultdict(set)
    for index, entry in enumerate(dataset.entries):
        (class_id,) = dataset.boxes(index, dataset.modalities[0]).class_id
        found[dataset.classes[class_id]].add(entry.split)
    return found


def unlike_frames(has_scenes):
    """No two look alike, so only their origin can keep them together."""
    for index in range(SCENES * (3 if has_scenes else 1)):
        scene = index % SCENES
        meta = [{"scene": f"s{scene}"}, {"clip": f"c{scene}", "clip_frame": index}][scene % 2]
        boxes = Boxes(np.array([[40, 30, 70, 60]]), np.array([scene]))
        image = np.random.default_rng(index).integers(0, 256, (96, 112), np.uint8)
        yield Frame(f"{index}", "train", ir=View(image, boxes), meta=meta if has_scenes else {})


@pytest.mark.parametrize("seed", range(12))
def test_no_chain_of_export_distort_and_split_parts_a_scene(
    write_native, tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(related, "_join_lookalikes", lambda *_: None)
    draw = random.Random(seed)
    made = [write_native(tmp_path / "first", list(unlike_frames(seed % 3)), CLASSES)]
    for step in range(5):
        out, kind = tmp_path / f"step{step}", draw.choice(["export", "split", "distort", "restore"])
        sources = [made[-1], *draw.sample(made[:-1], min(len(made) - 1, draw.randrange(2)))]
        if kind == "distort" and step < 4:
            copied = not any("_distorted" in entry.stem for entry in open_dataset(made[-1]).entries)
            distort_dataset(made[-1], out, only="gaussian_noise:3", keep_clean=copied, workers=1)
        elif kind == "restore" and step < 4:
            restore_dataset(made[-1], out, always=True, workers=1)
        else:
            split = None if kind == "export" and step < 4 else draw.choice(["50/50", "50/25/25"])
            export_dataset(
                sources, out, format=draw.choice(FORMATS), split=split, seed=step, workers=1
            )
            if split:
                found = splits_of_scenes(open_dataset(out))
                assert [len(splits) for splits in found.values()] == [1] * SCENES
        made.append(out)


@pytest.mark.parametrize("format", [*FORMATS, "mot"])
def test_an_export_keeps_its_clips(rendered, tmp_path, format):
    export_dataset(rendered, tmp_path / "out", format=format, modality="ir")
    clips = related.clip_indices(open_dataset(tmp_path / "out"))
    assert clips == {("train", "c0"): [0, 1], ("val", "c1"): [2, 3]}


def test_origins_outlive_a_moved_frame_and_are_found_from_inside(rendered, tmp_path):
    export_dataset(rendered, out := tmp_path / "out")
    for kind, suffix in (("images", "png"), ("labels", "txt")):
        (out / kind / f"train/000001.{suffix}").rename(out / kind / f"val/000001.{suffix}")
    assert open_dataset(out / "images/val").meta(0)["clip"] == "c0"
    assert [problem["kind"] for problem in check_dataset(out)["problems"]] == ["shared-scene"]


def test_merged_clips_of_one_name_do_not_run_together(frames, write_native, tmp_path):
    sources = [write_native(tmp_path / name, frames[:2]) for name in ("day", "night")]
    export_dataset(sources, tmp_path / "out")
    assert set(related.clip_indices(open_dataset(tmp_path / "out"))) == {
        ("train", "day_c0"),
        ("train", "night_c0"),
    }


@pytest.fixture
def footage(make):
    """Five frames of each place from a drifting camera, under names that tell nothing."""
    names = iter(np.random.default_rng(0).permutation(1000))
    files = {"classes.txt": "\n".join(CLASSES)}
    for place in range(SCENES):
        for moment in range(5):
            name = f"{'val' if moment == 2 else 'train'}/{(number := next(names))}"
            files[f"images/{name}.jpg"] = view_of(place, 6 * moment, number)
            files[f"labels/{name}.txt"] = f"{place} .5 .5 .2 .2"
    return make(files)


def test_near_identical_frames_are_reported_and_then_split_together(footage, tmp_path):
    problems = check_dataset(footage)["problems"]
    assert Counter(problem["kind"] for problem in problems) == {"near-duplicate": SCENES}
    export_dataset(footage, tmp_path / "out", split="67/33")
    assert (
        sorted(map(len, splits_of_scenes(open_dataset(tmp_path / "out")).values())) == [1] * SCENES
    )
    assert check_dataset(tmp_path / "out")["problems"] == []


def test_shared_frames_names_the_strongest_relation(footage, tmp_path):
    whole = open_dataset(footage)
    distort_dataset(footage, tmp_path / "noisy", only="gaussian_noise:1", workers=1)
    found = related.shared_frames(open_dataset(tmp_path / "noisy"), whole.select("val"))
    assert Counter(overlap.kind for overlap in found) == {"copy": 6, "near-identical": 24}


def test_one_fixed_camera_is_split_in_stretches(make, caplog):
    dataset = open_dataset(make({f"f{n}.png": view_of(0, seed=n) for n in range(20)}))
    groups = dict(
        zip((entry.stem for entry in dataset.entries), related.related_groups(dataset), strict=True)
    )
    assert [groups[f"f{n}"] == groups[f"f{n + 1}"] for n in range(19)] == [True, False] * 9 + [True]
    assert "one view" in caplog.text


def test_blank_pictures_and_lone_spots_are_like_no_other():
    pictures = np.zeros((3, 96, 112), np.uint8)
    pictures[1, 20:26, 20:26] = pictures[2, 40:46, 50:56] = 200
    blank, one, other = map(likeness.detail_map, pictures)
    assert likeness.likeness(blank, blank) == 0
    assert likeness.likeness(one, other) < 0.1


def test_a_search_too_large_for_one_leaf_still_finds_the_pairs(monkeypatch):
    monkeypatch.setattr(likeness, "_LEAF_PICTURES", 32)
    details = [likeness.detail_map(view_of(n // 2, n % 2, n)) for n in range(200)]
    found = related.lookalikes_across(details, [n % 2 for n in range(200)])
    assert len(found) > 190
    assert all(one // 2 == other // 2 for one, other in found.items())
    marks = np.array(
        [likeness.signature(likeness.detail_map(view_of(n // 2, 0, n))) for n in range(200)]
    )
    assert (likeness.matching_signatures(marks[::2], marks[1::2]) == np.arange(100)).mean() > 0.95


def test_real_sequences_are_told_apart_by_their_pixels(shared):
    dataset = open_dataset(shared / "camel").subset(range(0, 210, 2))
    sequences = [entry.stem.partition("_")[0] for entry in dataset.entries]
    names = np.random.default_rng(0).permutation(len(dataset))
    entries = [
        e._replace(stem=f"{n}", meta={}) for e, n in zip(dataset.entries, names, strict=True)
    ]
    groups = related.related_groups(replace(dataset, entries=entries))
    assert len(set(zip(groups, sequences, strict=True))) == len(set(groups)) < 25
