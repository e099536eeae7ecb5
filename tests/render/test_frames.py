import numpy as np
import pytest

from synth import SynthError, list_environments, load_config
from synth.backends.embedded import EmbeddedFrames
from synth.core.boxes import pairwise_iou
from synth.render import mesh_pool

SMALL = ["size=320x256"]
NO_PADDING = ["labels.padding_px=0", "labels.padding_share=0"]
ENVIRONMENTS = [name for name, env in list_environments().items() if env.backend == "embedded"]


def frame(env, *overrides, index=0, seed=0, **options):
    return EmbeddedFrames(load_config(env, [*SMALL, *overrides]), seed).frame(index, **options)


@pytest.mark.parametrize("env", ENVIRONMENTS)
def test_every_environment_gives_pairs_whose_boxes_hold_their_masks(env):
    count = 0
    for index in range(3):
        pair = frame(env, "output.masks=true", index=index)
        assert pair.rgb.image.shape == (256, 320, 3)
        assert pair.ir.image.shape == (256, 320)
        boxes = pair.ir.boxes
        assert set(np.unique(pair.ir.mask)) <= {0, *boxes.instance_id}
        for instance, (x1, y1, x2, y2) in zip(boxes.instance_id, boxes.xyxy, strict=True):
            y, x = np.nonzero(pair.ir.mask == instance)
            assert ((x >= x1) & (x < x2) & (y >= y1) & (y < y2)).all()
        count += len(boxes.targets)
    assert count >= 3


def test_a_frame_does_not_depend_on_what_was_rendered_before():
    first, frames = frame("city", index=103), EmbeddedFrames(load_config("city", SMALL), 0)
    *_, again = map(frames.frame, (5, 101, 103))
    assert (first.rgb.image == again.rgb.image).all()
    assert (first.ir.image == again.ir.image).all()
    assert (first.ir.image != frame("city", index=103, seed=1).ir.image).any()


def test_night_is_dark_and_its_daylight_view_has_the_same_labels():
    night, lit = frame("forest", "time=night"), frame("forest", "time=night", daylight=True)
    assert night.meta["night"]
    assert night.rgb.image.mean() < 40 < 70 < lit.rgb.image.mean()
    assert (night.rgb.boxes.xyxy == lit.rgb.boxes.xyxy).all()


def test_on_a_cold_night_people_are_warm_in_kelvin_and_bright_in_the_picture():
    options = ("time=03:00", "climate.air_temp_c=0", "output.temperature=true", "output.masks=true")
    square = ("classes=[person]", "camera.altitude_m=30", "world.lots=plaza", "world.people=3")
    pair = frame("campus", *options, *square, "camera.aim_at_target=1", "thermal.sensor=xt2")
    people = pair.ir.mask > 0
    assert 260 < np.median(pair.temperature_k) < 280
    assert pair.temperature_k[people].mean() > np.median(pair.temperature_k) + 4
    assert pair.ir.image[people].mean() > np.median(pair.ir.image) + 40


def test_the_thermal_image_may_be_smaller_and_stays_registered():
    pair = frame("city", "size=640x512", "thermal.sensor=boson320", *NO_PADDING)
    assert pair.ir.size_px == (320, 256)
    ir, rgb = pair.ir.boxes.targets, pair.rgb.boxes.targets
    _, in_ir, in_rgb = np.intersect1d(ir.instance_id, rgb.instance_id, return_indices=True)
    gaps_px = np.abs(ir.xyxy[in_ir] * 2 - rgb.xyxy[in_rgb])
    assert np.quantile(gaps_px, 0.9) <= 1  # each camera has its own samples
    assert "mapping" not in pair.meta


def test_the_flat_model_has_one_grey_a_class():
    assert 2 <= len(np.unique(frame("city", "thermal.model=flat").ir.image)) <= 8


@pytest.mark.parametrize("env", ["campus", "sky"])
def test_in_a_clip_things_move_and_keep_their_ids(env):
    first, second = (frame(env, "clip.frames=30", index=index) for index in (0, 1))
    before, after = first.ir.boxes.targets, second.ir.boxes.targets
    _, rows_before, rows_after = np.intersect1d(
        before.instance_id, after.instance_id, return_indices=True
    )
    before, after = before[rows_before], after[rows_after]
    assert len(before) >= 0.8 * len(first.ir.boxes.targets) > 0
    assert (before.class_id == after.class_id).all()
    assert 0.3 < np.median(np.diag(pairwise_iou(before.xyxy, after.xyxy))) < 1
    assert (first.meta["clip"], first.split) == (second.meta["clip"], second.split)


@pytest.mark.parametrize(
    "overrides",
    [
        ["size=33x47", "world.size_m=100", "world.lots=[track, courts, houses, farmyard]"],
        ["world.layout=country", "world.lots=clearing", "world.people=0", "world.vehicles=0"]
        + ["world.trees=0", "world.clutter=0"],
        ["camera.pitch_deg=0", "camera.altitude_m=2", "camera.fov_deg=120", "climate.weather=rain"],
        ["camera.altitude_m=1000", "world.relief_m=60", "climate.weather=fog", "time=06:00"],
    ],
)
def test_extreme_settings_still_render(overrides):
    pair = frame("city", *overrides, "output.temperature=true")
    assert np.isfinite(pair.temperature_k).all()
    assert pair.ir.image.std() > 0


def test_cuda_gives_the_cpus_pictures():
    pytest.importorskip("numba_cuda")
    from numba import cuda

    if not cuda.is_available():
        pytest.skip("no GPU")
    for env, index in (("city", 0), ("city", 1), ("forest", 0), ("sky", 0)):
        options = ("output.temperature=true", "thermal.sensor=ideal")
        cpu, gpu = (frame(env, *options, f"device={name}", index=index) for name in ("cpu", "cuda"))
        assert np.abs(cpu.rgb.image.astype(int) - gpu.rgb.image).mean() < 0.05
        assert np.abs(cpu.temperature_k - gpu.temperature_k).mean() < 0.005


@pytest.mark.parametrize(
    ("override", "named"),
    [
        ("classes=[cat]", "cat"),
        ("thermal.sensor=flir", "boson640"),
        ("materials.asfalt.gloss=1", "asfalt"),
        ("camera.altitude_m=[90, 20]", "altitude_m"),
        ("clip={frames: 3, fps: 1e-300}", "fps"),
        ("clip={frames: 9000, fps: 0.01}", "10,000 seconds"),
        ("world={size_m: 1000, animals: 9, populations: {sheep: {meadow: 900}}}", "300,000"),
        ("time=25:00", "25:00"),
        ("thermal.size=8192x1024", "thermal.size"),
    ],
)
def test_mistakes_are_named(override, named):
    with pytest.raises(SynthError, match=named):
        load_config("city", [override])


@pytest.mark.parametrize("env", ["street", "coast", "sky"])
def test_nor_on_a_pool_of_meshes_that_keeps_starting_afresh(env, monkeypatch):
    config = load_config(env, ["size=99x77", "world.size_m=100", "clip.frames=50", "rig=mavic3t"])
    config = load_config(config, ["thermal.size=67x45", "output.masks=true"])
    alone, frames = EmbeddedFrames(config, 0).frame(57), EmbeddedFrames(config, 0)
    monkeypatch.setattr(mesh_pool, "_USUAL_BLOCKS", 1)
    generation = mesh_pool.mesh_pool().generation
    *_, again = map(frames.frame, (3, 99, 50, 57))
    assert mesh_pool.mesh_pool().generation > generation
    assert again.meta == alone.meta
    for name, view in again.views.items():
        assert np.array_equal(view.image, alone.views[name].image)
        assert np.array_equal(view.mask, alone.views[name].mask)
