"""Cameras are values: drawn once, recorded, and applied by pure functions."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from synth import load_config
from synth.backends.embedded import EmbeddedFrames
from synth.config.cameras import Sensor, Visible
from synth.core.seeding import generator
from synth.sensors.cameras import ThermalCamera, VisibleCamera
from synth.sensors.thermal import develop_thermal
from synth.sensors.visible import develop_visible

SMALL = ["size=96x80", "world.size_m=100", "climate.weather=clear"]


@pytest.mark.parametrize(
    ("ranges", "kind"), [(Sensor(), ThermalCamera), (Visible(), VisibleCamera)]
)
def test_changing_one_range_changes_no_other_draw(ranges, kind):
    def drawn(ranges):
        return [asdict(kind.draw(ranges, (64, 48), generator(0, n, ""))) for n in range(5)]

    usual = drawn(ranges)
    for key in usual[0].keys() - {"size_px", "seed"}:
        change = {key: (123, 123, 124)} if hasattr(ranges, key) else {f"{key}_chance": 1}
        pairs = zip(usual, drawn(ranges.model_copy(update=change)), strict=True)
        assert {name for old, new in pairs for name in old if old[name] != new[name]} == {key}


@pytest.mark.parametrize(
    ("setting", "changed"),
    [
        ("thermal.sensor.netd_mk=500", {"ir"}),
        ("thermal.sensor=ideal", {"ir"}),
        ("visible.noise=5", {"rgb"}),
        ("labels.looseness_px=3", set()),
        ("output={masks: true, depth: true, temperature: true}", set()),
    ],
)
def test_a_setting_changes_only_its_own_cameras_picture(setting, changed):
    configs = (load_config("city", SMALL + more) for more in ([], [setting]))
    usual, other = (EmbeddedFrames(config, 0).frame(1).views for config in configs)
    assert {name for name in usual if (usual[name].image != other[name].image).any()} == changed


def test_a_clip_keeps_one_camera_and_each_still_has_its_own():
    for overrides, expected in ((["clip.frames=200"], 1), ([], 2)):
        frames = EmbeddedFrames(load_config("sky", SMALL + overrides), 0)
        assert len({json.dumps(frames.frame(n).meta["cameras"]) for n in (101, 102)}) == expected


@pytest.mark.parametrize("rig", ["registered", "mavic3t"])
def test_buffers_develop_again_from_the_recorded_cameras_and_are_not_changed(rig):
    frames = EmbeddedFrames(load_config("city", [*SMALL, f"rig={rig}", "thermal.size=64x48"]), 7)
    frame, buffers = frames.frame(2), frames.exposure(2).buffers
    frames.frame(3)  # which must not draw over them
    recorded = json.loads(json.dumps(frame.meta["cameras"]))
    thermal, visible = (
        ThermalCamera.from_json(recorded["ir"]),
        VisibleCamera.from_json(recorded["rgb"]),
    )
    other = replace(thermal, netd_mk=900, blur_px=0, glare=0, smear_px=0, defocus_px=0, upscale=1)
    assert (develop_thermal(buffers["ir"], other, generator(7, 2, "")).grey != frame.ir.image).any()
    for _ in range(2):
        grey = develop_thermal(buffers["ir"], thermal, generator(7, 2, "thermal noise")).grey
        rgb = develop_visible(buffers["rgb"], visible, generator(7, 2, "visible noise"))
        assert np.array_equal(grey, frame.ir.image)
        assert np.array_equal(rgb, frame.rgb.image)
