"""Shots of a level: labels, placement, faults, and leaving the simulator as it was."""

import itertools
import time
from contextlib import contextmanager

import numpy as np
import pytest

from airsim_envs.aiming import ShotRequest
from airsim_envs.client import Client, WeatherEffect
from airsim_envs.errors import AirSimError, ConnectionLostError
from airsim_envs.level import Level
from airsim_envs.lighting import LightSetting
from airsim_envs.pose import Pose
from airsim_envs.rpc import Decoder
from airsim_envs.session import Session
from tests.airsim import levels
from tests.airsim.standin import DEPTH, DIALECTS, FAULTS, SCENE, SEGMENTATION, Actor, StandIn
from tests.airsim.upstream import SunClock

LEVEL = Level(
    default_material="wall",
    meshes=[
        {"pattern": "landscape.*", "material": "grass"},
        {"pattern": "road.*", "material": "asphalt"},
        {"pattern": "car.*", "material": "paint", "label": "car"},
        {"pattern": ".*porch.*", "material": "wood"},
    ],
    targets=[
        {"label": "person", "material": "cloth", "move": "person.*", "count": 3, "ground": "grass"},
        {"label": "box", "material": "paint", "spawn": "Cube", "count": 2, "ground": "asphalt"}
        | {"pivot_height_m": 0.5, "radius_m": 1},
    ],
    area={"north_m": 0, "east_m": 0},
)
DAY = ShotRequest(altitude_m=20)
FOGGY_NIGHT = ShotRequest(
    altitude_m=20,
    light=LightSetting(23, weather={WeatherEffect.FOG: 0.2}),
    daylight=LightSetting(14),
)


@contextmanager
def session_of(server, level=LEVEL, **options):
    with Client(port=server.port) as client, Session(client, level, **options) as session:
        yield session


def shoot(session, view=DAY, seed=0):
    return session.shoot(view, np.random.default_rng(seed))


def assert_same(shot, other):
    for name in ("rgb", "daylight_rgb", "depth_m", "region_at"):
        np.testing.assert_array_equal(getattr(shot, name), getattr(other, name), name)


def assert_parts_are_true(server, session, shot):
    """Each labelled actor is one part, with exactly the pixels where the world drew it."""
    actors = {name: actor for name, actor in server.actors.items() if actor.asset}
    height, width = shot.depth_m.shape
    truth = server.world.render(
        actors, server.pose, server.fov_deg, (width, height), SunClock(), {}
    )[1]
    first = len(shot.regions) - len(session.cast.actors)
    part_of = {actor.name: first + n for n, actor in enumerate(session.cast.actors)}
    expected = np.array([*(part_of.get(name, -1) for name in actors), -1])[truth]
    np.testing.assert_array_equal(np.where(shot.region_at >= first, shot.region_at, -1), expected)
    return truth, list(actors)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_is_labelled_truly_and_left_as_found(serve, worlds, dialect):
    server = serve(worlds["village"], dialect)
    server.paused = True
    before = server.state()
    with session_of(server) as session:
        shot = shoot(session, FOGGY_NIGHT)
        truth, names = assert_parts_are_true(server, session, shot)
        assert server.state() != before
    labels = [part.label for part in shot.regions]
    spawns = dialect in ("1.8.1", "colosseum")
    assert [labels.count(name) for name in ("car", "person", "box")] == [6, 5, 2 * spawns]
    for name, material in (("Landscape_0", "grass"), ("Road_1", "asphalt"), ("House_3", "wall")):
        (part,) = np.unique(shot.region_at[truth == names.index(name)])
        assert shot.regions[part] == (material, None)
    after = server.state()
    if dialect == "1.2.1":  # it cannot list actors, so their ids are lost; nor can it set the time
        assert shot.fov_deg == 90
        assert (after[0], *after[2:]) == (before[0], *before[2:])
    else:
        assert after == before
        assert shot.rgb.mean() < shot.daylight_rgb.mean() / 2


def test_a_shot_does_not_depend_on_those_before(serve, worlds):
    server = serve(worlds["village"])
    with session_of(server) as session:
        other, later = shoot(session, FOGGY_NIGHT, seed=1), shoot(session)
    with session_of(server) as session:
        assert_same(shoot(session), later)
    assert (other.region_at != later.region_at).any()


def test_targets_stand_on_their_own_ground(serve):
    server = serve(world := levels.village(), size_px=(160, 128))
    with session_of(server) as session:
        shoot(session)
        boxes = [actor.pose for actor in server.actors.values() if actor.asset == "Cube"]
        people = [
            a.pose for n, a in server.actors.items() if "Person" in n and a != world.actors[n]
        ]
    assert (len(boxes), len(people)) == (2, 3)
    assert all(abs(east_m) < 7 and abs(down_m + 0.52) < 0.05 for _, east_m, down_m, *_ in boxes)
    assert all(abs(east_m) > 7 and abs(down_m) < 0.05 for _, east_m, down_m, *_ in people)
    assert len({pose[3:] for pose in boxes + people}) == 5


def test_a_vehicle_that_starts_elsewhere_with_a_tilted_camera_sees_the_same(worlds, clean_shot):
    start, mount = Pose((10, -5, -3)), Pose.facing((0.5, 0, 0.2), pitch_deg=-30)

    class Rigged(StandIn):
        def image(self, request, pose, fault):
            camera = Pose(pose[:3], pose[3:]).then(mount)
            return super().image(request, camera.position_m + camera.orientation, fault)

        def pixels(self, kind, pose, size_px):
            return super().pixels(kind, (*np.add(pose[:3], start.position_m), *pose[3:]), size_px)

    settings = {"Vehicles": {"Eye": dict(zip("XYZ", start.position_m, strict=True))}}
    with Rigged(worlds["village"], settings=settings) as server, session_of(server) as session:
        shot = shoot(session, FOGGY_NIGHT)
    assert (shot.region_at == clean_shot.region_at).mean() > 0.999
    assert set(shot.region_at.ravel()) == set(clean_shot.region_at.ravel())


def test_hills_are_measured(serve):
    world = levels.village(hills_m=12)
    server = serve(world, size_px=(160, 128))
    area = {"north_m": 60, "east_m": 60, "ground_down_m": None}
    with session_of(server, Level.model_validate(LEVEL.model_dump() | {"area": area})) as session:
        shot = shoot(session)
        people = [
            a.pose for n, a in server.actors.items() if "Person" in n and a != world.actors[n]
        ]
    height_m = world.terrain().height_m
    assert -shot.camera.position_m[2] == pytest.approx(height_m(60, 60) + 20, abs=1)
    assert len(people) == 3
    for north_m, east_m, down_m, *_ in people:
        assert -down_m == pytest.approx(height_m(east_m, north_m), abs=0.05)


def test_more_targets_than_ids_never_merge(serve):
    server = serve(levels.village(cars=300), "1.5", (160, 128))
    before = server.state()
    level = Level(meshes=LEVEL.meshes, area={"north_m": 30, "east_m": 22})
    with session_of(server, level) as session:
        for view in (ShotRequest(70, 80), ShotRequest(70, 80, yaw_deg=90)):
            shot = shoot(session, view)
            assert_parts_are_true(server, session, shot)
            assert len(np.unique(shot.region_at)) > 256
    assert server.state() == before


def test_traffic_that_appears_later_is_labelled(serve, worlds):
    server = serve(worlds["village"])
    with session_of(server) as session:
        before = shoot(session)
        server.actors["Car_99"] = Actor("car", levels.at(4, 0, -0.02, 90))
        shot = shoot(session)
        assert_parts_are_true(server, session, shot)
    assert shot.regions == [*before.regions, ("paint", "car")]
    assert (shot.region_at == len(before.regions)).any()


@pytest.fixture(scope="module")
def clean_shot(worlds):
    with StandIn(worlds["village"]) as server, session_of(server) as session:
        return shoot(session, FOGGY_NIGHT)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_any_capture_of_a_shot_changes_nothing(serve, worlds, clean_shot, fault):
    server = serve(worlds["village"])
    before = server.state()
    with session_of(server) as session:
        session.prepare()
        for offset in range(5):
            spoilt = server.captures + offset
            server.fault = lambda number, _, spoilt=spoilt: fault if number == spoilt else None
            assert_same(shoot(session, FOGGY_NIGHT), clean_shot)
            assert server.captures > spoilt
    assert server.state() == before


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_while_setting_up_change_nothing(serve, worlds, clean_shot, fault):
    server = serve(worlds["village"])
    before = server.state()
    server.fault = lambda number, _: fault if number % 11 == 0 and number < 70 else None
    with session_of(server) as session:
        assert_same(shoot(session, FOGGY_NIGHT), clean_shot)
    assert server.state() == before


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("empty", "came back empty"),
        ("short", "values"),
        ("size", "changed to 104x64"),
        ("stale", "stale camera pose"),
        ("colour", r"colour that no id has, such as \(1, 2, 3\)"),
        ("black", "black"),
        ("nan", "not distances"),
        ("drop", "keeps failing"),
        ("hang", "no reply"),
    ],
)
def test_a_lasting_fault_ends_in_its_cause(serve, worlds, fault, cause):
    server = serve(worlds["village"])
    before = server.state()
    with pytest.raises(AirSimError, match=cause), session_of(server) as session:
        session.prepare()
        if fault == "hang":
            session.client.timeout_s = session.client.rpc.timeout_s = 0.4
        server.fault = lambda *_: fault
        shoot(session)
    assert server.state() == before


def test_ctrl_c_at_any_call_restores_the_simulator(serve, worlds, monkeypatch):
    """It lands after a request is sent and before its reply is read."""
    server, feed = serve(worlds["village"]), Decoder.feed
    before = server.state()
    for interrupted in range(0, 1000, 13):
        reads = itertools.count()

        def interrupt(decoder, chunk, reads=reads, interrupted=interrupted):
            if next(reads) == interrupted:
                raise KeyboardInterrupt
            return feed(decoder, chunk)

        monkeypatch.setattr(Decoder, "feed", interrupt)
        try:
            with session_of(server) as session:
                shoot(session, FOGGY_NIGHT)
                monkeypatch.undo()
            break
        except KeyboardInterrupt:
            assert server.state() == before
    assert interrupted > 100


def test_a_simulator_that_stays_away_is_reported(serve, worlds, caplog):
    server = serve(worlds["village"])
    with (
        pytest.raises(ConnectionLostError, match="did not come back"),
        session_of(server, reconnect_s=0) as session,
    ):
        session.prepare()
        server.stop()
        shoot(session)
    assert "was not restored" in caplog.text


@pytest.mark.parametrize("zone_h", [0, 9, -5])
def test_noon_is_found_in_any_time_zone(serve, worlds, zone_h):
    server = serve(worlds["village"])
    server.host_zone_h = zone_h - time.timezone / 3600
    with session_of(server) as session:
        shoot(session)
        assert server.sun.solar_hour == pytest.approx(12, abs=1 if zone_h else 0.05)


def test_a_sun_that_cannot_move_is_noticed(serve, worlds):
    with session_of(serve(worlds["village"], sun_moves=False)) as session:
        session.survey()
        assert (session.lighting.night_over_day, session.lighting.has_night) == (1, False)


def test_a_time_of_day_from_the_settings_comes_back(serve, worlds):
    started = {"Enabled": True, "StartDateTime": "2020-06-01 09:00:00", "CelestialClockSpeed": 4}
    server = serve(worlds["village"], settings={"TimeOfDay": started})
    with session_of(server) as session:
        shoot(session)
    last = [values for method, values in server.calls if method == "simSetTimeOfDay"][-1]
    assert last == [True, "2020-06-01 09:00:00", False, 4, 60, True]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"SimMode": "Multirotor"}, "ComputerVision"),
        ({"SegmentationSettings": {"MeshNamingMethod": "StaticMeshName"}}, "OwnerName"),
    ],
)
def test_settings_that_would_spoil_frames_are_refused(serve, worlds, settings, cause):
    server = serve(worlds["village"], settings=settings)
    with pytest.raises(AirSimError, match=cause), session_of(server) as session:
        shoot(session)


def test_image_types_of_different_sizes_are_refused(serve, worlds):
    server = serve(worlds["village"])
    server.sizes_px = {SCENE: (96, 64), DEPTH: (96, 64), SEGMENTATION: (64, 48)}
    with pytest.raises(AirSimError, match="segmentation 64x48"), session_of(server) as session:
        shoot(session)
