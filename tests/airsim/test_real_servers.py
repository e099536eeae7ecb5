"""Where the real servers do what their docs would not lead one to expect."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import synth
from airsim_envs.errors import AirSimError
from synth.backends.airsim.check import check_airsim
from synth.core.errors import SynthError
from synth.jobs.render import render_job
from tests.airsim import levels, upstream
from tests.airsim.standin import COSYS, NORMALS, SEGMENTATION
from tests.airsim.test_render import at, frames
from tests.airsim.test_session import assert_parts_are_true, session_of, shoot

PEOPLE = {"label": "person", "material": "shirt", "move": "person.*", "count": 3}
ONLY_PEOPLE = {"classes": ["person"], "camera.aim_at_target": 0, "airsim.targets": [PEOPLE]}


def static_village():
    world = levels.village()
    world.actors = {name: replace(actor, movable=False) for name, actor in world.actors.items()}
    return world


@pytest.mark.parametrize("sun", ["reversed", "as documented", "fixed"])
def test_the_walls_that_the_picture_shows_in_sun_are_the_warm_ones(serve, worlds, sun):
    server = serve(worlds["blocks"], size_px=(160, 128), sun_moves=sun != "fixed")
    server.light_is_reversed, server.level_sun = sun == "reversed", upstream.SunClock(8.5)
    overrides = {"time": "14:00", "climate.weather": "clear", "climate.season": "spring"}
    overrides |= {"thermal.sensor": "ideal", "output.temperature": True, "camera.altitude_m": 50}
    overrides |= {"airsim.area": {"north_m": 0, "east_m": 0}, "camera.aim_at_target": 0}
    config = synth.load_config("airsim-blocks", at(server, **overrides, **{"camera.fov_deg": 70}))
    contrasts_k = []
    with render_job(config, 0) as job:
        for index in range(8):
            _, take = item = job.load(index)
            shot, normals = (
                take.shots["ir"],
                server.pixels(NORMALS, server.pose, (160, 128)) / 127.5 - 1,
            )
            walls = (shot.region_at == shot.regions.index(("wall", None))) & (normals[..., 2] < 0.1)
            toward_sun = normals[..., [1, 0, 2]] @ levels.sun_of(server.shown_sun())
            sunny, shaded = walls & (toward_sun > 0.3), walls & (toward_sun < -0.1)
            if min(sunny.sum(), shaded.sum()) > 30:
                assert shot.rgb[sunny].mean() > shot.rgb[shaded].mean()
                temp_k = job.make(item).frame.temperature_k
                contrasts_k.append(np.median(temp_k[sunny]) - np.median(temp_k[shaded]))
    assert len(contrasts_k) >= 2
    assert min(contrasts_k) > 0  # a wall that had the morning sun is still almost as warm
    assert np.median(contrasts_k) > 3


@pytest.mark.parametrize("dialect", COSYS)
def test_cosys_components_are_found_by_their_actor_and_no_id_is_set(serve, dialect):
    world = levels.village()
    world.actors["Car"] = replace(world.actors.pop("Car_4"))  # its component may be named Car_1
    world.actors["Car_2"] = replace(world.actors["Car_2"], components=3)
    server = serve(world, dialect)
    with session_of(server) as session:
        shot = shoot(session)
        assert_parts_are_true(server, session, shot)
    assert [region.label for region in shot.regions].count("car") == 6
    assert "simSetSegmentationObjectID" not in dict(server.calls)


def test_cosys_ids_that_a_script_made_alike_are_parted_and_put_back(serve, worlds):
    server = serve(worlds["village"], "cosys-main")
    server.ids = dict.fromkeys(server.ids, 7)
    before = server.state()
    with session_of(server) as session:
        assert_parts_are_true(server, session, shoot(session))
    assert server.state() == before


def test_cosys_is_followed_through_a_restart_and_new_traffic(serve, worlds):
    server = serve(worlds["village"], "cosys-main")
    with session_of(server) as session:
        shoot(session)
        server.fault = lambda number, _, now=server.captures: "restart" if number == now else None
        shoot(session)
        server.actors["Car_99"] = replace(server.actors["Car_0"], pose=levels.at(4, 0, 0, 90))
        server.annotate("Car_99")
        shot = shoot(session)
        assert_parts_are_true(server, session, shot)
    assert (shot.region_at == len(shot.regions) - 1).any()


def test_static_actors_are_refused_with_the_remedy(serve):
    server = serve(static_village())
    with pytest.raises(SynthError, match=r"5 actors.*Person_0.*Movable"):
        frames(server, **ONLY_PEOPLE)
    (problem,) = check_airsim("airsim-neighborhood", overrides=at(server, **ONLY_PEOPLE))[
        "problems"
    ]
    assert "Movable" in problem


def test_static_actors_give_way_to_spawned_ones(serve, caplog):
    server = serve(static_village())
    targets = [PEOPLE | {"spawn": "Cylinder", "scale": [1, 1, 2], "pivot_height_m": 1}]
    (frame,) = frames(server, **ONLY_PEOPLE | {"airsim.targets": targets})
    assert len(frame.ir.boxes) >= 3
    assert "Movable" in caplog.text


def test_check_fails_where_only_a_real_shot_would(serve, worlds):
    server = serve(worlds["village"])
    server.fault = lambda _, types: "nan" if len(types) > 2 and server.fov_deg != 90 else None
    (problem,) = check_airsim("airsim-neighborhood", overrides=at(server))["problems"]
    assert "not distances" in problem
    report = check_airsim("airsim-neighborhood", overrides=at(server, **{"clip.frames": 5}))
    assert "embedded back end" in report["problems"][0]


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"airsim.area": {"north_m": 400, "east_m": 400}}, "11 labelled actors.*airsim.area"),
        ({"classes": ["bus"]}, "no actor of the classes bus"),
        ({"airsim.targets": [PEOPLE | {"ground": "water"}], "classes": ["person"]}, "no room"),
    ],
)
def test_a_run_without_targets_stops_and_says_why(serve, worlds, tmp_path, overrides, cause):
    far = {"airsim.area": {"north_m": 200, "east_m": 200}, "camera.aim_at_target": 0}
    overrides = at(serve(worlds["village"]), **far | overrides, **{"airsim.empty_frames": 2})
    with pytest.raises(SynthError, match=cause):
        synth.render_dataset("airsim-neighborhood", tmp_path / "out", overrides=overrides)
    assert not any(tmp_path.iterdir())
    (problem,) = check_airsim("airsim-neighborhood", overrides=overrides)["problems"]
    assert re.search(cause, problem)
    overrides["airsim.empty_frames"] = 0
    (frame,) = synth.iter_frames("airsim-neighborhood", frames=1, overrides=overrides)
    assert not len(frame.ir.boxes)


@pytest.mark.parametrize("release", [150, 170, 181])
def test_the_docs_have_a_command_line_that_each_release_reads(release):
    page = (Path(__file__).parents[2] / "docs/airsim.md").read_text()
    commands = re.findall(r"^\./Blocks\.sh (.*?) &", page, re.MULTILINE)
    paths = [upstream.settings_path(release, shlex.split(command)) for command in commands]
    assert "$PWD/settings.json" in paths


def test_a_simulator_that_ignored_our_settings_is_noticed(serve, worlds):
    server = serve(worlds["village"], "1.6", (256, 144))
    server.settings = {"SettingsVersion": 1.2}  # the file that AirSim writes for itself
    with pytest.raises(SynthError, match="--settings FILE"):
        frames(server)
    server.settings = {"SimMode": "ComputerVision"}
    notes = " ".join(check_airsim("airsim-neighborhood", overrides=at(server))["warnings"])
    assert "--settings FILE" in notes
    assert "every network interface" in notes


def test_only_a_size_that_the_user_chose_is_insisted_on(serve, worlds):
    server = serve(worlds["village"])
    assert frames(server, **{"climate.weather.fog": 0})[0].rgb.size_px == (96, 64)
    assert frames(server, synth.load_config("airsim-neighborhood"))[0].rgb.size_px == (96, 64)
    for chosen in ({"size": "640x512"}, {"size": "64x64", "climate.weather.fog": 0}):
        with pytest.raises(SynthError, match="--size 96x64"):
            frames(server, **chosen)


@pytest.mark.parametrize("dialect", ["1.8.1", "cosys"])
def test_blended_mask_edges_hardly_move_a_box(serve, worlds, dialect):
    sharp, blended = (serve(worlds["village"], dialect, (160, 128)) for _ in range(2))
    blended.blends_edges = True
    shots = []
    for server in (sharp, blended):
        with session_of(server) as session:
            shots.append(shoot(session))
    assert (shots[0].region_at == shots[1].region_at).mean() > 0.99
    assert set(shots[1].region_at.ravel()) <= set(shots[0].region_at.ravel())
    growth_px = []
    for region in np.unique(shots[1].region_at):
        if shots[1].regions[region].label:
            true, found = (np.argwhere(shot.region_at == region) for shot in shots)
            growth_px += [*(true.min(0) - found.min(0)), *(found.max(0) - true.max(0))]
    assert max(growth_px) == 0
    assert np.mean(np.array(growth_px) >= -1) > 0.85  # a limb one pixel wide may be lost in blends


@pytest.mark.parametrize("dialect", ["1.8.1", "cosys"])
@pytest.mark.parametrize("wrong", ["palette", "picture"])
def test_a_mask_in_other_colours_is_still_refused(serve, worlds, dialect, wrong):
    server = serve(worlds["village"], dialect)
    with pytest.raises(AirSimError, match="no id has"), session_of(server) as session:
        session.prepare()
        if wrong == "palette":
            server.palette = server.palette ^ 8
        else:  # old builds without a display send the scene in its place
            pixels = server.pixels
            server.pixels = lambda kind, *more: pixels(0 if kind == SEGMENTATION else kind, *more)
        shoot(session)
