import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from pytest import approx

import augment
import synth
from synth import Boxes, Frame, SynthError, View
from synth.jobs.distort import distort_frame, make_recipe
from synth.jobs.frame_job import FrameJob, run_frame_job
from synth.jobs.restore import restore_frame
from synth.runner.run import RunOptions


def pair(index):
    """A flat pair with two targets. Frames 0 to 3 are one clip."""
    mask = np.zeros((256, 320), np.uint16)
    mask[100:120, 150:180], mask[40:50, 0:8] = 1, 2
    boxes = Boxes(
        [[150, 100, 180, 120], [0, 40, 8, 50]],
        [0, 1],
        instance_id=np.array([1, 2]),
        truncation=np.zeros(2),
    )
    ir = np.where(mask, 220, 120).astype(np.uint8)
    rgb = cv2.cvtColor(ir.repeat(2, 0).repeat(2, 1), cv2.COLOR_GRAY2RGB)
    return Frame(
        f"f{index}",
        "train" if index < 6 else "val",
        View(rgb, boxes.scaled(2, 2)),
        View(ir, boxes, mask),
        depth_m=np.where(mask, 50, np.inf).astype(np.float32),
        temperature_k=np.where(mask, 305, 280).astype(np.float32),
        meta={"clip": "a", "clip_frame": index} if index < 4 else {},
    )


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    root = tmp_path_factory.mktemp("source") / "pairs"
    run_frame_job(FrameJob("test", 8, pair, ["bird", "drone"], {}), root, RunOptions(workers=1))
    return root


def test_the_stated_noise_is_in_the_written_files(source, tmp_path, run_synth, digest):
    before = digest(source)
    result = run_synth("distort", source, "--only", "gaussian_noise:1", "--out", tmp_path / "out")
    assert "8 gaussian_noise" in result.stdout and digest(source) == before
    noisy = synth.open_dataset(tmp_path / "out")
    for clean, frame in zip(synth.open_dataset(source), noisy, strict=True):
        assert frame.meta["distortion"]["steps"][0]["sigma_of_255"] == 5
        for sensor, view in frame.views.items():
            assert (view.image - clean.views[sensor].image.astype(int)).std() == approx(5, rel=0.02)
            assert np.array_equal(view.boxes.xyxy, clean.views[sensor].boxes.xyxy)
    assert json.loads((tmp_path / "out" / "dataset.json").read_text())["seed"] == 0


def test_workers_and_shards_change_nothing_and_the_seed_does(source, tmp_path, digest):
    def run(name, **options):
        synth.distort_dataset(source, tmp_path / name, preset="vipcup", stack=3, **options)
        return {k: v for k, v in digest(tmp_path / name).items() if not k.startswith(".")}

    one = run("one", workers=1)
    assert run("two", workers=2) == one != run("other", workers=1, seed=1)
    run("parts", shard="1/2", workers=1)
    assert run("parts", resume=True, workers=1) == one


def test_jitter_moves_the_maps_and_counts_lost_boxes(source, tmp_path):
    summary = synth.distort_dataset(source, tmp_path / "out", only="jitter:5", workers=1)
    frames = list(synth.open_dataset(tmp_path / "out"))
    assert summary.counts["dropped/ir"] == sum(2 - len(f.ir.boxes) for f in frames) > 0
    at_edge = np.concatenate([f.ir.boxes.xyxy[:, 0] == 0 for f in frames])
    truncation = np.concatenate([f.ir.boxes.truncation for f in frames])
    assert summary.counts["clipped/ir"] == at_edge.sum()
    assert truncation[at_edge].any() and not truncation[~at_edge].any()
    for frame in frames:
        target = frame.ir.mask == 1
        assert (frame.depth_m[target] == 50).mean() > 0.98
        assert (frame.temperature_k[target] > 300).mean() > 0.98
        assert frame.rgb.boxes.xyxy[0] == approx(2 * frame.ir.boxes.xyxy[0], abs=0.01)


def test_clean_copies_are_the_sources_own_files(source, tmp_path, digest):
    out = tmp_path / "out"
    summary = synth.distort_dataset(
        source, out, only="speckle:2", probability=0.5, keep_clean=True, workers=1
    )
    images = {k: v for k, v in digest(source).items() if "/images/" in k}
    assert images.items() <= digest(out).items()
    frames = {frame.stem: frame for frame in synth.open_dataset(out)}
    copies = [frame for stem, frame in frames.items() if stem.endswith("_distorted")]
    assert 0 < len(copies) == summary.counts["distortion/speckle"] == len(frames) - 8 < 8
    for copy in copies:
        clean = frames[copy.stem.removesuffix("_distorted")]
        assert (copy.split, copy.meta["made_from"]) == (clean.split, clean.meta["made_from"])
    with pytest.raises(SynthError, match="already has a frame"):
        synth.distort_dataset(out, tmp_path / "again", only="fog:1", keep_clean=True)


def test_a_folder_of_16_bit_images_keeps_its_depth(tmp_path, scene):
    (tmp_path / "raw").mkdir()
    clean = 7000 + 2 * scene.astype(np.uint16)
    cv2.imwrite(str(tmp_path / "raw" / "a.tiff"), clean)
    synth.distort_dataset(tmp_path / "raw", tmp_path / "out", only=["gaussian_noise:3"])
    (frame,) = synth.open_dataset(tmp_path / "out")
    assert frame.ir.image.dtype == np.uint16
    assert (frame.ir.image - clean.astype(int)).std() == approx(18 / 255 * np.ptp(clean), rel=0.03)
    with pytest.raises(SynthError, match="needs pairs"):
        synth.distort_dataset(tmp_path / "raw", tmp_path / "no", misalign=2)
    with pytest.raises(SynthError, match="no rgb images"):
        synth.distort_dataset(tmp_path / "raw", tmp_path / "no", only="fog:1", modality="rgb")


def test_restore_mends_the_distorted_camera_and_copies_the_other(
    source, tmp_path, run_synth, digest
):
    noisy, out = tmp_path / "noisy", tmp_path / "out"
    synth.distort_dataset(source, noisy, only="salt_pepper:3", modality="ir", workers=1)
    assert "8 adaptive_median" in run_synth("restore", noisy, "--out", out).stdout
    assert digest(out / "rgb") == digest(source / "rgb")
    for clean, frame in zip(synth.open_dataset(source), synth.open_dataset(out), strict=True):
        assert cv2.PSNR(clean.ir.image, frame.ir.image) > 45
        assert frame.meta["restoration"]["rgb"] == [] and "distortion" in frame.meta


def test_frames_get_new_draws_each_epoch_and_keep_their_history():
    frame, recipe = replace(pair(5), rgb=None), make_recipe(only="speckle:2")
    first, again, later = (distort_frame(frame, recipe, 0, epoch) for epoch in (0, 0, 1))
    assert first.meta == again.meta != later.meta and frame.meta == {}
    assert distort_frame(first, recipe, 1).meta["distortion"]["earlier"] == first.meta["distortion"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--preset vipcup"),
        ({"preset": "vipcup", "only": ["fog:1"]}, "not both"),
        ({"only": ["fog:9"]}, "1 to 5"),
        ({"preset": "vipcup", "seed": -1}, "seed"),
    ],
)
def test_a_mistake_writes_nothing(source, tmp_path, options, message):
    with pytest.raises(SynthError, match=message):
        synth.distort_dataset(source, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("fill", [np.uint16(0), np.float32("nan"), np.float32(-9999)])
def test_a_border_neither_strengthens_noise_nor_is_filled(scene, fill):
    clean = (7000 + scene.astype(np.uint16)).astype(fill.dtype)
    bordered = clean.copy()
    bordered[:, :30] = fill
    frames = (Frame("a", "train", ir=View(image)) for image in (clean, bordered))
    plain, noisy = (distort_frame(f, augment.Recipe.only("gaussian_noise:3")) for f in frames)
    errors = [(f.ir.image - clean.astype(float))[:, 40:].std() for f in (plain, noisy)]
    assert errors[1] == pytest.approx(errors[0], rel=0.15)
    restored = restore_frame(noisy)
    assert restored.meta["restoration"]["ir"]
    for frame in (noisy, restored):
        assert np.array_equal(frame.ir.image[:, :30], bordered[:, :30], equal_nan=True)
    shaken = distort_frame(noisy, augment.Recipe.only("jitter:2")).ir.image
    assert shaken.dtype == fill.dtype and (shaken[:, 80:] > 6500).all()
