"""`synth render --backend airsim` and `synth airsim`, against the stand-in."""

import json
import runpy
import signal
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import synth
from airsim_envs.report import guess_rules
from synth.backends.airsim.check import check_airsim
from synth.backends.airsim.setup import airsim_settings
from synth.core.errors import SynthError
from synth.core.view_mapping import ViewMapping
from synth.jobs.render import render_job
from synth.render.renderer import SceneRenderer
from synth.sensors.capture import Exposure, capture
from synth.world.build import build_scene
from tests.airsim import levels
from tests.airsim.standin import SEGMENTATION, Actor

CLOSE = {"camera.altitude_m": 20, "camera.aim_at_target": 1, "airsim.area.ground_down_m": 0}


def at(server, **more):
    return CLOSE | {"airsim.port": server.port} | more


def frames(server, env="airsim-neighborhood", count=1, **overrides):
    return list(synth.iter_frames(env, frames=count, overrides=at(server, **overrides)))


@pytest.fixture
def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize("dialect", ["1.8.1", "cosys"])
def test_boxes_match_the_embedded_back_ends_for_the_same_scene(serve, dialect):
    embedded = synth.load_config("city", {"size": "160x128", "samples": 1, "world.size_m": 100})
    scene, classes = build_scene(embedded, 3, 0), embedded.classes
    server = serve(levels.SceneWorld(scene, classes), dialect, embedded.size)
    rules = [{"pattern": f"{name}_.*", "material": "car_body", "label": name} for name in classes]
    level = {"airsim.meshes": rules, "airsim.area": {"north_m": 50, "east_m": 50}, "time": "day"}
    camera = {"camera.altitude_m": 45, "camera.pitch_deg": 60, "camera.roll_deg": 5}
    config = synth.load_config(
        embedded,
        {"backend": "airsim", "airsim.port": server.port, "camera.fov_deg": 45} | level | camera,
    )
    errors = {"visible_fraction": [], "truncation": []}
    with render_job(config, 0) as job:
        for index in range(3):
            _, take = item = job.load(index)
            eye = take.rig.geometry["ir"].pinhole(take.view)
            buffers = {"ir": SceneRenderer(scene, embedded).render(eye, ["ir"]).buffers}
            exposure = Exposure(buffers, take.rig, scene.conditions, take.view)
            theirs = capture(exposure, embedded, 0, index).ir.boxes
            ours = job.make(item).frame.ir.boxes
            rows = [sorted(np.column_stack([b.class_id, b.xyxy]).tolist()) for b in (ours, theirs)]
            assert rows[0] == rows[1]
            for name, found in errors.items():
                pair = (getattr(b, name)[np.lexsort(b.xyxy.T)] for b in (ours, theirs))
                found += np.abs(np.subtract(*pair)).tolist()
    assert len(errors["truncation"]) > 20
    assert max(map(np.mean, errors.values())) < 0.06


@pytest.mark.parametrize(
    ("season", "counts"),
    [
        ("winter", [220, 255, 223, 220, 238, 233, 136, 171, 162, 164]),
        ("summer", [218, 255, 221, 218, 235, 234, 168, 177, 200, 201]),
    ],
)
def test_the_flat_model_gives_airsim_ws_counts(serve, worlds, season, counts):
    server = serve(worlds["savannah"], "1.2.1", (160, 128))
    flat = {"thermal.model": "flat", "climate.season": season, "camera.pitch_deg": 90}
    here = {"airsim.area": {"north_m": 0, "east_m": 0}, "camera.aim_at_target": 0}
    (frame,) = frames(server, "airsim-africa", **flat, **here, **{"output.masks": True})
    names = ["elephant", "zebra", "rhinoceros", "hippopotamus", "crocodile", "person", "truck"]
    classes, boxes, ir = synth.load_config("airsim-africa").classes, frame.ir.boxes, frame.ir
    seen = {
        (classes[class_id], int(grey))
        for class_id, instance in zip(boxes.class_id, boxes.instance_id, strict=True)
        for grey in np.unique(ir.image[ir.mask == instance])
    }
    assert seen == set(zip(names, counts, strict=False))
    assert set(ir.image[ir.mask == 0].tolist()) == set(counts[len(names) :])  # soil, tree, water
    assert len(boxes) == 8  # the two elephants are apart, on a build that cannot list them


def test_thermal_is_textured_and_follows_the_day(serve, worlds):
    server = serve(worlds["village"], size_px=(160, 128))
    ideal = {"thermal.sensor": "ideal", "output.temperature": True, "output.masks": True}
    ideal |= {"climate.weather": "clear", "climate.season": "spring", "camera.fov_deg": 60}
    (day,), (night,) = (frames(server, time=time, **ideal) for time in ("13:00", "23:00"))
    assert (day.meta["night"], night.meta["night"]) == (False, True)
    assert night.rgb.image.mean() < day.rgb.image.mean() / 3
    assert np.median(day.temperature_k) > np.median(night.temperature_k) + 5
    for frame in (day, night):
        assert len(np.unique(frame.ir.image[frame.ir.mask == 0])) > 30
    people = night.ir.boxes.instance_id[night.ir.boxes.class_id == 0]
    warmth_k = night.temperature_k[np.isin(night.ir.mask, people)].mean()
    assert warmth_k > np.median(night.temperature_k) + 3


def test_a_level_without_night_is_dimmed_or_refused(serve, worlds, caplog):
    server = serve(worlds["village"], sun_moves=False)
    (day,), (night,) = (frames(server, time=time) for time in ("day", "night"))
    assert night.rgb.image.mean() < day.rgb.image.mean() / 3
    assert night.meta["dimmed_daylight"]
    assert "dimmed daylight" in caplog.text
    with pytest.raises(SynthError, match="Night is not darker"):
        frames(server, **{"airsim.night": "simulator"})


def test_resuming_after_a_lost_simulator_gives_the_same_files(serve, worlds, tmp_path, digest):
    def render(server, name, **options):
        overrides = at(server, **{"airsim.attempts": 2})
        return synth.render_dataset(
            "airsim-blocks", tmp_path / name, frames=4, workers=1, overrides=overrides, **options
        )

    first, second = serve(worlds["blocks"]), serve(worlds["blocks"])
    before = first.state()
    assert render(first, "whole").counts["boxes/car"] >= 4
    first.fault = lambda number, _, last=2 * first.captures - 6: "drop" if number > last else None
    with pytest.raises(SynthError, match="--resume"):
        render(first, "broken")
    assert first.state() == before
    assert 0 < render(second, "broken", resume=True).written < 4
    assert digest(tmp_path / "broken") == digest(tmp_path / "whole")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_during_a_capture_restores_the_simulator(serve, worlds, tmp_path):
    server, capturing = serve(worlds["blocks"]), threading.Event()
    before = server.state()

    def hang_once_targets_stand(*_):
        if any(method == "simSetObjectPose" for method, _ in server.calls):
            capturing.set()
            return "hang"

    server.fault = hang_once_targets_stand
    command = [sys.executable, "-m", "synth", "render", "--env", "airsim-blocks", "--out", tmp_path]
    process = subprocess.Popen(
        [*command, "--workers", "1", "--set", f"airsim.port={server.port}"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    assert capturing.wait(120)
    assert server.state() != before
    process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate()[1]
    assert server.state() == before


@pytest.mark.parametrize("command", [["render", "--backend", "airsim"], ["airsim", "check"]])
def test_no_server_is_one_message(run_synth, closed_port, tmp_path, command):
    address = ["--env", "airsim-blocks", "--set", f"airsim.port={closed_port}"]
    message = run_synth(*command, *address, status=1, cwd=tmp_path).stderr
    assert message.count("\n") == 1
    assert f"127.0.0.1:{closed_port}" in message
    assert "embedded" in message
    assert not any(tmp_path.iterdir())


def test_the_simulators_size_is_followed_supersampled_or_refused(serve, worlds):
    server = serve(worlds["village"], size_px=(128, 64))
    assert frames(server)[0].rgb.size_px == (128, 64)
    (frame,) = frames(server, size="64x32", **{"output.depth": True, "output.masks": True})
    assert frame.ir.image.shape == frame.depth_m.shape == frame.rgb.mask.shape == (32, 64)
    with pytest.raises(SynthError, match="--size 128x64"):
        frames(server, size="96x64")


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"airsim.default_material": "gras"}, "Did you mean 'grass'"),
        ({"airsim.meshes": [{"pattern": "*car", "material": "soil"}]}, r"write \.\* not \*"),
        ({"airsim.targets": [{"label": "car", "material": "soil"}]}, "needs `spawn`"),
        ({"airsim.area.north_m": [5, 1]}, "lower bound first"),
        ({"airsim.meshes": [{"pattern": "nothing", "material": "soil"}]}, "Nothing in the running"),
        ({"clip.frames": 5}, "embedded back end"),
        ({"camera.mount": "pole"}, "must be drone"),
    ],
)
def test_mistakes_are_named(serve, worlds, overrides, cause):
    with pytest.raises(SynthError, match=cause):
        frames(serve(worlds["village"]), **overrides)


@pytest.mark.parametrize("name", ["blocks", "neighborhood", "city", "forest", "africa"])
def test_each_shipped_level_renders(serve, worlds, name):
    config = synth.load_config(f"airsim-{name}")
    assert (config.backend, config.camera.pitch_deg) == ("airsim", (45, 45))
    assert set(config.airsim.labels) - {"animal", "boat"} == set(config.classes)
    world = worlds[{"blocks": "blocks", "africa": "savannah"}.get(name, "village")]
    assert len(frames(serve(world), config.name)[0].ir.boxes)


def test_settings_match_the_environment_and_bind_to_loopback(run_synth):
    arguments = ["--env", "airsim-city", "--size", "320x256", "--set", "airsim.port=5000"]
    settings = json.loads(run_synth("airsim", "settings", *arguments).stdout)
    assert (settings["LocalHostIp"], settings["ApiServerPort"]) == ("127.0.0.1", 5000)
    captures = settings["CameraDefaults"]["CaptureSettings"]
    assert {(c["ImageType"], c["Width"], c["Height"], c["FOV_Degrees"]) for c in captures} == {
        (kind, 320, 256, 50) for kind in (0, 1, 5, 6, -1)
    }
    assert airsim_settings(cosys=True)["SettingsVersion"] == 2


def test_check_reports_the_fit(serve, worlds, run_synth):
    server = serve(worlds["village"], "colosseum")
    before = server.state()
    report = check_airsim("airsim-neighborhood", overrides=at(server))
    assert report["labelled"] == {"car": 6, "person": 5}
    assert report["unmatched_meshes"] == {"Car_Porch": 1, "House": 1}
    assert ".*roof.*" in report["idle_patterns"]
    assert "road.*" not in report["idle_patterns"]
    assert (report["night_is_darker"], report["problems"]) == (True, [])
    server.sizes_px[SEGMENTATION] = (64, 48)
    arguments = ["--env", "airsim-neighborhood", "--set", f"airsim.port={server.port}"]
    text = run_synth("airsim", "check", *arguments, status=1).stdout
    for expected in ("Colosseum 2.3", "segmentation 64x48", "is darker", "House (1)", "differ"):
        assert expected in text
    assert server.state() == before


def test_check_writes_a_description_that_renders(serve, tmp_path):
    world = levels.village()
    world.actors["Odd: #thing (é)"] = replace(Actor("rock"), pose=levels.at(30, 30))
    server, path = serve(world), tmp_path / "level.yaml"
    check_airsim(overrides=at(server), write=path)
    report = check_airsim(path, overrides=at(server))
    assert (report["labelled"], report["idle_patterns"]) == ({"car": 6, "person": 5}, [])
    assert list(report["unmatched_meshes"]) == ["Odd: #thing (é)"]
    assert len(frames(server, path)[0].ir.boxes)
    with pytest.raises(SynthError, match="exists"):
        check_airsim(overrides=at(server), write=path)


def test_the_example_runs(serve, worlds, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["example", str(serve(worlds["blocks"]).port)])
    runpy.run_path(str(Path(__file__).parents[2] / "examples/airsim_pairs.py"))
    assert capsys.readouterr().out.count("boxes") == 2


def test_species_become_animals_where_the_classes_say_so(serve, worlds):
    here = {"airsim.area": {"north_m": 0, "east_m": 0}, "camera.aim_at_target": 0}
    classes = {"classes": ["animal", "zebra"], "camera.pitch_deg": 90, "camera.altitude_m": 35}
    (frame,) = frames(serve(worlds["savannah"], "cosys"), "airsim-africa", **here, **classes)
    assert np.bincount(frame.ir.boxes.class_id).tolist() == [5, 1]


def test_animals_and_boats_are_guessed_from_names():
    rules, _ = guess_rules(["BP_Deer_C_1", "SM_FishingBoat2", "Boat_Shed"])
    assert [rule.label for rule in rules] == [None, "boat", "animal"]


def test_each_camera_of_a_rig_sees_and_labels_its_own_view(serve, worlds):
    lens = {"fov_deg": 75, "offset_m": [0.5, -0.3, 0], "misalign_deg": 4, "delay_s": 0.1}
    rig = {"rig.rgb": lens, "rig.ir.distortion": 0.1, "size": "192x144", "thermal.size": "120x96"}
    server = serve(worlds["village"], "cosys", (192, 144))
    (frame,) = frames(server, **rig, **{"labels.padding_px": 0, "camera.pitch_deg": 85})
    assert (frame.rgb.size_px, frame.ir.size_px) == ((192, 144), (120, 96))
    rgb, ir = frame.rgb.boxes, frame.ir.boxes
    assert set(ir.instance_id) <= set(rgb.instance_id)
    whole = ir[ir.truncation == 0]
    rows = [list(rgb.instance_id).index(number) for number in whole.instance_id]
    centres = [(xyxy[:, :2] + xyxy[:, 2:]) / 2 for xyxy in (whole.xyxy, rgb.xyxy[rows])]
    assert len(whole) >= 2
    mapped = ViewMapping.from_json(frame.meta["mapping"]).to_rgb(centres[0])
    assert mapped == pytest.approx(centres[1], abs=1.2)
    assert frame.meta["cameras"]["rgb"]["delay_s"] == 0
    with pytest.raises(SynthError, match="cannot change its field of view"):
        frames(serve(worlds["savannah"], "1.2.1", (192, 144)), "airsim-africa", **rig)


def test_one_camera_alone_gives_the_same_picture(serve, worlds):
    server = serve(worlds["village"], "cosys")
    here = {"airsim.area": {"north_m": 0, "east_m": 0}, "camera.aim_at_target": 0, "time": "night"}
    pair, ir, rgb = (frames(server, modality=name, **here)[0] for name in ("rgbt", "ir", "rgb"))
    assert ir.rgb is rgb.ir is None
    np.testing.assert_array_equal(ir.ir.image, pair.ir.image)
    np.testing.assert_array_equal(rgb.rgb.image, pair.rgb.image)
    car = next(row for row, class_id in enumerate(ir.ir.boxes.class_id) if class_id == 1)
    facts = {fact["instance_id"]: fact for fact in ir.meta["objects"]}
    assert np.cos(np.radians(facts[ir.ir.boxes.instance_id[car]]["heading_deg"])) > 0.999
    assert 20 < ir.ir.boxes.range_m[car] < 45


@pytest.mark.parametrize("pitch_deg", [-50, 0])
def test_a_view_of_the_sky_develops(serve, worlds, pitch_deg):
    up = {"camera.pitch_deg": pitch_deg, "airsim.empty_frames": 0, "output.temperature": True}
    (frame,) = frames(serve(worlds["village"], "cosys", (50, 33)), time="day", **up)
    assert 150 < frame.temperature_k.min() <= frame.temperature_k.max() < 350
    assert np.median(frame.temperature_k[:8]) < np.median(frame.temperature_k[-8:])


def test_the_gap_benchmark_writes_three_sets_of_the_same_boxes(worlds, tmp_path):
    main = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/airsim_gap.py"))["main"]
    small = ["--set=size=128x96", "--set=samples=1", "--set=world.size_m=100"]
    main(["--frames=1", f"--out={tmp_path}", *small])
    sets = (synth.open_dataset(tmp_path / name) for name in ("embedded", "airsim", "flat"))
    embedded, *others = (sorted(frames[0].ir.boxes.xyxy.tolist()) for frames in sets)
    assert embedded
    assert others == [embedded] * 2
