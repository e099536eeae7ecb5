"""Each camera has its own geometry, and the record says truly how the two views relate."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import synth
from synth.backends.embedded import EmbeddedFrames
from synth.config.environments import as_yaml
from synth.core.view_mapping import Lens, ViewMapping
from synth.render.renderer import SceneRenderer
from synth.sensors.rig import draw_rig

# Small things on level ground, whose centres lie almost in the plane that a mapping is exact for.
LEVEL = [
    *(
        "world={size_m: 100, lots: plaza, people: 4, vehicles: 0, trees: 0, clutter: 0}",
        "time=12:00",
    ),
    *(
        "camera={altitude_m: 60, pitch_deg: 65, fov_deg: 50}",
        "size=320x240",
        "thermal.size=240x192",
    ),
    *("labels={padding_px: 0, padding_share: 0}", "world.lots=courts", "clip.camera_speed_m_s=8"),
]


def frame_of(*overrides, index=0):
    return EmbeddedFrames(synth.load_config("city", [*LEVEL, *overrides]), 0).frame(index)


def centres_px(frame):
    """Of the whole, unhidden objects that both cameras show: in thermal, and in RGB."""
    ir, rgb = (
        boxes[(boxes.truncation < 0.01) & (boxes.visible_fraction > 0.8)]
        for boxes in (frame.ir.boxes, frame.rgb.boxes)
    )
    _, in_ir, in_rgb = np.intersect1d(ir.instance_id, rgb.instance_id, return_indices=True)
    assert len(in_ir) >= 10
    assert ir.class_id[in_ir].tolist() == rgb.class_id[in_rgb].tolist()
    return ((xyxy[:, :2] + xyxy[:, 2:]) / 2 for xyxy in (ir.xyxy[in_ir], rgb.xyxy[in_rgb]))


@pytest.mark.parametrize("preset", ["mavic3t", "m30t"])
def test_a_preset_has_its_makers_figures(preset):
    config = synth.load_config("city", f"rig={preset}")

    def diagonal_deg(fov_deg, size):
        half = math.tan(math.radians(fov_deg / 2)) * math.hypot(*size) / size[0]
        return 2 * math.degrees(math.atan(half))

    assert (config.ir_size, config.size[0] / config.size[1]) == ((640, 512), 4 / 3)
    assert diagonal_deg(config.fov_deg[0], config.ir_size) == pytest.approx(61, abs=0.2)
    assert diagonal_deg(config.rig.rgb.fov_deg, config.size) == pytest.approx(84, abs=0.2)


def test_a_preset_lies_under_the_layer_that_names_it_and_over_earlier_ones(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("extends: sky\nrig: m30t\ncamera: {fov_deg: 30}")
    from_file = synth.load_config(path, "size=400x300")
    assert (from_file.size, from_file.ir_size, from_file.fov_deg) == (
        (400, 300),
        (640, 512),
        (30, 30),
    )
    for overrides in (["rig=m30t", "size=400x300"], ["size=400x300", "rig.preset=m30t"]):
        assert synth.load_config("sky", [*overrides, "camera.fov_deg=30"]).rig == from_file.rig
        assert synth.load_config("sky", overrides).size == (400, 300)
    path.write_text(as_yaml(from_file))
    assert synth.load_config(path) == from_file


@given(st.floats(-0.2, 0.4), st.floats(0, 640), st.floats(0, 512))
def test_a_lens_undoes_itself(distortion, x, y):
    lens, point = Lens((640, 512), distortion), np.array([x, y])
    assert lens.from_pinhole(lens.to_pinhole(point)) == pytest.approx(point, abs=1e-6)


@pytest.mark.parametrize(
    "rig",
    [
        "mavic3t",
        "{rgb: {fov_deg: 70}}",
        "{rgb: {offset_m: [4, -2, 3]}, ir: {offset_m: [0, 0, -4]}}",
        "{rgb: {misalign_deg: 5}, ir: {misalign_deg: 5}}",
        "{ir: {distortion: 0.4}, rgb: {distortion: -0.2}}",
        "{rgb: {delay_s: 0.5}}",
    ],
)
def test_the_recorded_mapping_takes_objects_to_where_the_other_camera_shows_them(rig):
    frame = frame_of(f"rig={rig}", "world.poses=stand")
    mapping, (ir_px, rgb_px) = ViewMapping.from_json(frame.meta["mapping"]), centres_px(frame)
    assert np.median(np.abs(ir_px * (320 / 240, 240 / 192) - rgb_px).max(1)) > 2
    assert np.median(np.abs(mapping.to_rgb(ir_px) - rgb_px).max(1)) < 0.7
    assert mapping.to_ir(mapping.to_rgb(ir_px)) == pytest.approx(ir_px, abs=1e-6)


def test_a_delayed_camera_sees_moving_things_later():
    still = "clip.camera_speed_m_s=0", "thermal.size=320x240", "world.vehicles=3", "classes=[car]"
    frame = frame_of(*still, "camera={altitude_m: 150, pitch_deg: 90}", "rig.rgb.delay_s=0.5")
    speeds = {facts["instance_id"]: facts["speed_m_s"] for facts in frame.meta["objects"]}
    ir, rgb = (boxes[boxes.truncation == 0] for boxes in (frame.ir.boxes, frame.rgb.boxes))
    ids, in_ir, in_rgb = np.intersect1d(ir.instance_id, rgb.instance_id, return_indices=True)
    px_per_m = frame.meta["cameras"]["ir"]["focal_px"][0] / 150
    moved_m = np.linalg.norm(ir.xyxy[in_ir, :2] - rgb.xyxy[in_rgb, :2], axis=1) / px_per_m
    assert moved_m.max() > 2
    assert moved_m == pytest.approx([0.5 * speeds[number] for number in ids], abs=0.6)


def test_what_the_edge_of_a_distorted_picture_cuts_off_is_truncated():
    options = "world.lots=car_park", "world.vehicles=3", "classes=[car]", "camera.altitude_m=30"
    frame = frame_of(*options, "rig.ir.distortion=0.3", "modality=ir")
    boxes = frame.ir.boxes
    at_edge = ((boxes.xyxy == 0) | (boxes.xyxy == (240, 192) * 2)).any(1)
    assert np.median(boxes.truncation[at_edge]) > 0.15
    assert boxes.truncation[~at_edge].max() < 0.02
    assert {facts["instance_id"] for facts in frame.meta["objects"]} == set(boxes.instance_id)


@pytest.mark.parametrize(("env", "rig"), [("city", "registered"), ("coast", "mavic3t")])
def test_one_camera_alone_gives_the_pairs_picture_and_skips_the_others(env, rig, monkeypatch):
    def alone(modality):
        options = [f"rig={rig}", "size=96x72", "thermal.size=96x72", "world.size_m=100", "time=day"]
        config = synth.load_config(env, [*options, "labels.looseness_px=1", f"modality={modality}"])
        return EmbeddedFrames(config, 0).frame(0)

    pair, passes, render = alone("rgbt"), [], SceneRenderer.render
    monkeypatch.setattr(SceneRenderer, "render", lambda *a: passes.append(render(*a)) or passes[-1])
    for name, view in pair.views.items():
        (own,), (sighting,) = alone(name).views.values(), passes
        assert np.array_equal(own.image, view.image)
        assert np.array_equal(own.boxes.xyxy, view.boxes.xyxy)
        assert (sighting.buffers.radiance if name == "rgb" else sighting.buffers.rgb) is None
        passes.clear()


def test_a_rig_goes_through_check_preview_and_export(tmp_path):
    config = synth.load_config("city", [*LEVEL, "rig=mavic3t", "output.masks=true", "frames=2"])
    out = synth.render_dataset(config, tmp_path / "rig", workers=1).out
    assert synth.check_dataset(out)["problems"] == []
    assert (out / "preview.jpg").exists()
    made = {frame.stem: frame for frame in synth.iter_frames(config)}
    for stored in synth.open_dataset(out):
        assert stored.meta["mapping"] == made[stored.stem].meta["mapping"]
    for name in ("rgb", "ir"):
        synth.export_dataset(out, tmp_path / name, format="coco", modality=name, workers=1)
        copies = list(synth.open_dataset(tmp_path / name))
        assert len(copies) == 2
        for copy in copies:
            (view,), original = copy.views.values(), made[copy.stem].views[name]
            assert view.size_px == original.size_px
            assert view.boxes.targets.xyxy == pytest.approx(original.boxes.targets.xyxy, abs=0.02)


def test_rendered_pairs_keep_each_cameras_labels_and_join_what_either_shows():
    pytest.importorskip("torch")
    pairs = synth.RenderedPairs("city", frames=2, overrides=[*LEVEL, "rig=m30t", "time=night"])
    batch = pairs.collate([pairs[0], pairs[1]])
    assert (batch["rgb"].shape, batch["ir"].shape) == ((2, 3, 240, 320), (2, 1, 192, 240))
    either, rgb, ir = (sum(map(len, batch[f"{name}boxes"])) for name in ("", "rgb_", "ir_"))
    assert max(rgb, ir) <= either <= rgb + ir and either > rgb


def test_a_run_has_one_mounting_and_each_still_its_own_delay():
    config = synth.load_config("city", "rig=mavic3t")
    first, second = (draw_rig(config, 50, 0, index).geometry["rgb"] for index in (0, 1))
    assert first != second == replace(first, delay_s=second.delay_s)
