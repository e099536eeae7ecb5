from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

if not find_spec("ultralytics"):
    pytest.skip("needs the detect extra", allow_module_level=True)

import torch

from synth.core.boxes import NO_CLASS, Boxes
from synth.core.files import write_atomic
from synth.core.frame import View
from synth.datasets.export import native
from synth.detect import inputs
from synth.detect.networks import build_network
from synth.detect.papers import loss, targets
from synth.detect.recipe import Augmentation, ThermalAugmentation, load_recipe
from synth.detect.sources import open_source, split_by_scene
from synth.detect.spec import Spec
from synth.detect.training import augmentation
from synth.detect.training.batches import Batches, Window, collate
from synth.detect.training.clutter import add_clutter

SPEC = Spec(model="yolov8n", modality="rgbt", classes=("person", "car"), image_size=64)


@given(st.integers(0, 10**6), st.sampled_from([1, 4]))
def test_geometry_moves_every_channel_and_the_boxes_together(seed, tiles):
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:80, :100] + 0.5
    ellipse = ((x - 50) / 15) ** 2 + ((y - 30) / 8) ** 2 <= 1
    sample = np.dstack([ellipse * np.uint8(255)] * 4), Boxes([[35, 22, 65, 38]], [1])
    settings = Augmentation(rotation_deg=45, shear_deg=10)
    window, boxes = augmentation.compose([sample] * tiles, (96, 64), settings, rng)
    assert (window == window[..., :1]).all()
    outside = window[..., 0] > 200
    for x1, y1, x2, y2 in boxes.xyxy:
        rows = slice(max(int(y1) - 1, 0), int(y2) + 2)
        outside[rows, max(int(x1) - 1, 0) : int(x2) + 2] = False
    assert outside.sum() <= 12  # a sliver under one pixel wide has no box
    if tiles == 1 and len(boxes) and (boxes.xyxy % [96, 64, 96, 64] > 0).all():
        rows, columns = np.nonzero(window[..., 0] > 127)
        tight = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        np.testing.assert_allclose(boxes.xyxy[0], tight, atol=1.5)


def test_colour_reaches_only_rgb():
    rng = np.random.default_rng(0)
    image = rng.integers(0, 256, (32, 32, 4), np.uint8)
    changed = augmentation.recolour(image, Augmentation(), rng)
    assert (changed[..., 3] == image[..., 3]).all()
    assert (changed[..., :3] != image[..., :3]).mean() > 0.5
    assert (augmentation.recolour(image[..., 3:], Augmentation(), rng) == image[..., 3:]).all()


def test_views_of_other_sizes_and_depths_stack_at_the_thermal_shape(toy):
    frame = toy.pair(0)
    deep = View(frame.ir.image.astype(np.uint16) * 10 + 29000)
    large = View(frame.rgb.image.repeat(2, 0).repeat(2, 1))
    image = inputs.stack(replace(frame, rgb=large, ir=deep), SPEC)
    assert (image[..., :3] == frame.rgb.image).all()
    assert (image[..., 3].min(), image[..., 3].max()) == (0, 255)


def losses_and_gradient(boxes, labelled=(True, True), model="yolov8n"):
    spec = SPEC.model_copy(update={"model": model})
    torch.manual_seed(0)
    network = build_network(spec)
    image = np.random.default_rng(0).integers(256, size=(64, 64, 4), dtype=np.uint8)
    batch = collate([Window(image, boxes, np.array(labelled))] * 2, spec)
    outputs = network(batch["images"].permute(0, 3, 1, 2) / 255)
    losses = network.make_loss(1)(outputs, batch)
    scores = outputs[0 if model == "centre" else 1]
    return losses, torch.autograd.grad(sum(losses.values()), scores)[0][0].flatten(1).numpy()


@pytest.mark.parametrize(("model", "cells"), [("yolov8n", 32 + 8 + 2), ("centre", 8 * 16)])
def test_ignore_regions_and_unlabelled_classes_add_no_background_loss(model, cells):
    region = Boxes([[0, 0, 32, 64]], [NO_CLASS])
    _, gradient = losses_and_gradient(region, (True, False), model)
    assert (gradient[0] == 0).sum() == cells and gradient[0, 0] == 0 != gradient[0, -1]
    assert not gradient[1].any()


def test_crowds_are_assigned_in_groups_and_thinned_past_a_limit(monkeypatch):
    corners = np.random.default_rng(0).uniform(0, 50, (30, 2))
    crowd = Boxes(np.hstack([corners, corners + 12]), [0, 1] * 15)
    whole, _ = losses_and_gradient(crowd)
    monkeypatch.setattr(loss, "MAX_PAIRS", 1)
    assert losses_and_gradient(crowd)[0] == whole
    monkeypatch.setattr(targets, "MAX_PAIRS", 84 * 10)
    thinned = targets.yolo_targets([crowd], (64, 64))
    assert len(thinned["cls"]) == 10 and thinned["ignored"].any()


def test_thermal_tone_reaches_only_thermal():
    image = np.random.default_rng(0).integers(0, 256, (32, 32, 4), np.uint8)
    changed = augmentation.vary_thermal(
        image, ThermalAugmentation(invert=1), np.random.default_rng(0)
    )
    assert (changed[..., :3] == image[..., :3]).all() and (
        changed[..., 3] == 255 - image[..., 3]
    ).all()


def test_clutter_changes_the_background_and_spares_the_objects():
    rng, boxes = np.random.default_rng(0), Boxes([[60, 60, 90, 100]], [0])
    image, other = np.full((160, 160, 1), 100, np.uint8), np.zeros((512, 640, 1), np.uint8)
    changes = np.array(
        [add_clutter(image, boxes, 1, lambda: (other, Boxes()), rng) - 100.0 for _ in range(30)]
    )
    assert not changes[:, 66:94, 66:84].any()
    assert (abs(changes).max((1, 2, 3)) > 8).mean() > 0.9 and changes.min() < 0 < changes.max()
    assert (image == 100).all() and add_clutter(image, boxes, 0, None, rng) is image


def test_overdrive_raises_the_contrast_of_a_faint_object():
    image, rng = np.full((64, 64, 1), 100, np.uint8), np.random.default_rng(0)
    image[20:30, 20:30] = 130
    settings = ThermalAugmentation(overdrive=1)
    levels = [
        augmentation.vary_thermal(image, settings, rng)[20:30, 20:30].mean() for _ in range(20)
    ]
    assert min(levels) > 127 and max(levels) > 180


def test_a_large_object_is_mostly_shrunk_into_the_window():
    sample = np.zeros((510, 630, 1), np.uint8), Boxes([[200, 100, 425, 325]], [0])
    settings, rng = Augmentation(aim=1, coarse=0.01, scale=(1, 1)), np.random.default_rng(0)
    windows = [augmentation.compose([sample], (192, 192), settings, rng)[1] for _ in range(100)]
    is_shrunk = [np.allclose(boxes.size_px, 75) for boxes in windows]
    assert 0.6 < np.mean(is_shrunk) < 0.9


def test_sources_are_drawn_by_their_shares_and_teach_only_their_classes(toy):
    few, many = (toy.frames(map(toy.pair, range(count))) for count in (2, 18))
    few.classes = ["Person", "dog"]
    sources, recipe = (
        [open_source(few), open_source(many)],
        load_recipe(None, {"augment": toy.still}),
    )
    for shares, expected in ((None, 0.1), ([3, 1], 0.75)):
        batches = Batches(sources, SPEC, recipe, 0, shares)
        windows = [batches.window(step, 0) for step in range(200)]
        from_few = [window for window in windows if not window.labelled[1]]
        assert len(from_few) / 200 == pytest.approx(expected, abs=0.07)
        assert all(window.boxes.class_id.tolist() == [0] for window in from_few)


def test_workers_give_the_same_batches_as_the_main_process(pairs):
    batches = Batches([open_source(pairs)], SPEC, load_recipe(None, None, epochs=1, batch=2), 3)
    alone, shared = (list(batches.stream(0, workers)) for workers in (0, 2))
    assert len(alone) == 4
    for first, second in zip(alone, shared, strict=True):
        assert all(torch.equal(first[name], second[name]) for name in first)


def test_distortions_and_restoration_apply_on_the_fly(pairs, toy):
    def window(spec, **settings):
        recipe = load_recipe(None, {"augment": toy.still, "distort_share": 1, **settings})
        return Batches([open_source(pairs)], spec, recipe, 0).window(0, 0)[0].astype(float)

    clean, noisy = window(SPEC), window(SPEC, distort="salt_pepper:5")
    restored = window(SPEC.model_copy(update={"restore": True}), distort="salt_pepper:5")
    assert abs(noisy - clean).mean() > 5
    assert abs(restored - clean).mean() < abs(noisy - clean).mean() / 2


def test_a_hold_out_keeps_scenes_whole(toy):
    frames = toy.frames(replace(toy.pair(i), meta={"scene": i // 4}) for i in range(20))
    kept, held = split_by_scene(open_source(frames), 0.2, seed=1)
    scenes = [{entry.meta["scene"] for entry in part.entries} for part in (kept, held)]
    assert (len(kept), len(held)) == (16, 4) and not scenes[0] & scenes[1]


def test_a_hold_out_finds_the_scenes_of_a_set_on_disk(toy, tmp_path):
    for index in range(9):
        frame = replace(toy.pair(2 * index), meta={"scene": index % 3, "index": index})
        for name, content in native.frame_files(frame, toy.classes).items():
            write_atomic(tmp_path / name, content)
    for name, content in native.dataset_files(tmp_path, toy.classes).items():
        write_atomic(tmp_path / name, content)
    parts = split_by_scene(open_source(tmp_path), 0.3, seed=0)
    kept, held = ({part.meta(index)["scene"] for index in range(len(part))} for part in parts)
    assert (len(kept), len(held)) == (2, 1) and not kept & held


@pytest.mark.parametrize("preset", ["egd", "ian", "vifm"])
def test_every_preset_makes_batches(preset, pairs):
    recipe = load_recipe(preset, None, batch=8)
    batch = Batches([open_source(pairs)], SPEC, recipe, 0)[0]
    assert batch["images"].shape == (8, 64, 64, 4)
    assert len(batch["bboxes"]) and 0 < batch["bboxes"].min() <= batch["bboxes"].max() <= 1
