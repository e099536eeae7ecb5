from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("synth.detect.yolo", exc_type=Exception)

import torch

from synth.core.boxes import NO_CLASS, Boxes
from synth.core.frame import View
from synth.detect import augmentation, inputs
from synth.detect.batches import Batches, Loader, ignored_cells
from synth.detect.network import Network
from synth.detect.recipe import PRESET_DIR, Augmentation, load_recipe
from synth.detect.sources import open_source, split_by_scene
from synth.detect.spec import Spec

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


def test_ignore_regions_add_no_background_loss():
    from types import SimpleNamespace

    region = Boxes([[0, 0, 32, 64]], [NO_CLASS])
    cells = ignored_cells(region, (64, 64))
    assert cells.sum() == 32 + 8 + 2
    network = Network(SPEC)
    network.args = SimpleNamespace(box=1, cls=1, dfl=1)
    empty = {"batch_idx": torch.zeros(0), "cls": torch.zeros(0), "bboxes": torch.zeros(0, 4)}
    raw = network(torch.rand(1, 4, 64, 64))
    raw["scores"].retain_grad()
    network({**empty, "raw": raw, "ignored": torch.from_numpy(cells[None])})[0].sum().backward()
    assert ((raw["scores"].grad[0, 0] == 0).numpy() == cells).all()


def test_workers_give_the_same_batches_as_the_main_process(pairs):
    batches = Batches(open_source(pairs), SPEC, load_recipe(None, None, epochs=1, batch=2), 3)
    alone, shared = (list(Loader(batches, workers, pinned=False)) for workers in (0, 2))
    assert len(alone) == 4
    for first, second in zip(alone, shared, strict=True):
        assert all(torch.equal(first[name], second[name]) for name in first)


def test_distortions_and_restoration_apply_on_the_fly(pairs, toy):
    def window(spec, **settings):
        recipe = load_recipe(None, {"augment": toy.still, "distort_share": 1, **settings})
        return Batches(open_source(pairs), spec, recipe, 0).window(0, 0)[0].astype(float)

    clean, noisy = window(SPEC), window(SPEC, distort="salt_pepper:5")
    restored = window(SPEC.model_copy(update={"restore": True}), distort="salt_pepper:5")
    assert abs(noisy - clean).mean() > 5
    assert abs(restored - clean).mean() < abs(noisy - clean).mean() / 2


def test_a_hold_out_keeps_scenes_whole(toy):
    frames = toy.frames(replace(toy.pair(i), meta={"scene": i // 4}) for i in range(20))
    kept, held = split_by_scene(open_source(frames), 0.2, seed=1)
    scenes = [{entry.meta["scene"] for entry in part.entries} for part in (kept, held)]
    assert (len(kept), len(held)) == (16, 4) and not scenes[0] & scenes[1]


@pytest.mark.parametrize("preset", sorted(path.stem for path in PRESET_DIR.glob("*.yaml")))
def test_every_preset_makes_batches(preset, pairs):
    recipe = load_recipe(preset, None, batch=8)
    batch = Batches(open_source(pairs), SPEC, recipe, 0)[0]
    assert batch["img"].shape == (8, 64, 64, 4)
    assert len(batch["bboxes"]) and 0 < batch["bboxes"].min() <= batch["bboxes"].max() <= 1
