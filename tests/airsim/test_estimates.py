"""What AirSim does not send: normals, shade, the sun, bodies, their parts and what hides them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import synth
from airsim_envs.aiming import ShotRequest
from airsim_envs.cosys import colours_of
from airsim_envs.level import Level
from airsim_envs.masks import fill_edges, pack, read_mask
from airsim_envs.pose import Pose, unproject
from airsim_envs.sun import find_sun
from synth.backends.airsim.bodies import USUAL_SIZES_M, fit_bodies
from synth.backends.airsim.normals import normals_from_depth
from synth.backends.airsim.patches import cut_patches, find_actors
from synth.backends.airsim.shelter import Shelter
from synth.backends.airsim.surfaces import appearance_of, camera_axes, shade_and_light
from synth.jobs.render import render_job
from tests.airsim import levels, upstream
from tests.airsim.standin import NORMALS, Actor
from tests.airsim.test_render import at
from tests.airsim.test_session import session_of, shoot

NED_TO_ENU = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
SIZE_PX = (192, 144)
RULES = [
    {"pattern": "car.*", "material": "car_body", "label": "car"},
    {"pattern": "person.*", "material": "shirt", "label": "person"},
    {"pattern": "house.*", "material": "wall"},
]
LEVEL = Level(default_material="concrete", meshes=RULES, area={"north_m": 0, "east_m": 0})


def world_of(**actors):
    return levels.EmbeddedWorld({"Ground": Actor(levels.GROUND)} | actors, "concrete")


def look(server, request, level=LEVEL):
    with session_of(server, level) as session:
        shot = shoot(session, request)
        sun = levels.sun_of(server.shown_sun())
    seen = appearance_of(shot, camera_axes(shot.camera), sun, np.full(len(shot.regions), 0.28))
    return shot, seen, find_actors(shot, seen.points_m, camera_axes(shot.camera))


def materials_at(shot, seen, actors, coat_chance=0.0):
    patches = cut_patches(shot, seen, actors, coat_chance, np.random.default_rng(0))
    return np.array(patches.materials)[patches.patch_at], patches.heat


@pytest.mark.parametrize("pitch_deg", [25, 45, 90])
@pytest.mark.parametrize("normal", [(0, 0, 1), (0, -0.6, 0.8), (0.5, -0.5, 0.5**0.5)])
def test_normals_survive_16_bit_depth(pitch_deg, normal):
    axes, focal_px = camera_axes(Pose.facing((0, 0, 0), 0, -pitch_deg, 10)), 725
    y, x = (np.mgrid[:128, :256] - np.array([63.5, 127.5])[:, None, None]) / focal_px
    rays = np.dstack([x, y, np.ones_like(x)]) @ axes
    depth_m = (-100 / (rays @ normal)).astype(np.float16).astype(np.float32)
    found = normals_from_depth(depth_m, np.zeros(x.shape, np.int32), focal_px, axes)
    assert np.percentile(found @ normal, 2) > np.cos(np.radians(5))


@pytest.mark.parametrize("offer", ["linear", "gamma", "other size", "rubbish"])
def test_normals_are_right_whatever_the_server_offers(serve, worlds, offer):
    server = serve(worlds["blocks"], "1.3" if offer == "gamma" else "1.8.1")
    if offer == "other size":
        del server.sizes_px[NORMALS]
    elif offer == "rubbish":
        pixels = server.pixels
        server.pixels = lambda kind, *more: pixels(0 if kind == NORMALS else kind, *more)
    shot, seen, _ = look(server, ShotRequest(position_m=(10, 12, -12), pitch_deg=45, yaw_deg=40))
    assert (shot.normals_rgb is None) == (offer == "other size")
    east, north, up = np.moveaxis(seen.normals, -1, 0)
    assert min((side > 0.97).mean() for side in (-east, -north, up)) > 0.08
    assert max((side > 0.7).mean() for side in (east, north, -up)) < 0.01


def test_a_shadow_is_told_from_a_dark_patch():
    daylight, unblocked = np.full((40, 80, 3), 0.3, np.float32), np.ones((40, 80), np.float32)
    daylight[:10, :10] *= (0.15, 0.2, 0.27)  # of something out of view
    daylight[:10, 20:30] *= (0.3, 0.31, 0.33)  # newer asphalt
    daylight[:6, 40:46] *= 0.2  # under a grey sky, behind something
    unblocked[:8, 38:48] = 0
    up = np.broadcast_to(np.float32([0, 0, 1]), daylight.shape).copy()
    regions, sun = np.zeros((40, 80), int), np.array([0, 0.6, 0.8])
    sunlit, light = shade_and_light(daylight, regions, regions > 0, up, sun, unblocked)
    assert sunlit[5, [5, 25, 45, 47, 65]].tolist() == [0, 1, 0, 1, 1]
    albedo = daylight[5, :, 1] / light[5]
    assert albedo[[5, 45]] == pytest.approx(albedo[65], 0.05)


def test_a_wall_hides_the_sky_and_the_sun_from_the_ground_beside_it():
    north_m, east_m = np.mgrid[:40:0.25, :40:0.25].astype(np.float32)
    points_m = np.dstack([east_m, north_m, np.float32(6) * (abs(east_m - 20) < 2)])
    up = np.broadcast_to(np.float32([0, 0, 1]), points_m.shape)
    shelter = Shelter(points_m, up, np.ones(east_m.shape, bool))
    sun = shelter.sun(np.array([[-(0.5**0.5), 0, 0.5**0.5]]))[80, ::4]
    assert sun[[16, 20, 24, 26, 30]] == pytest.approx([1, 1, 0, 0, 1], abs=0.05)
    assert shelter.sky()[80, [0, 70, 80]] == pytest.approx([1, 0.6, 1], abs=0.08)


@pytest.mark.parametrize("hour", [8, 11.5, 16])
def test_a_fixed_sun_is_found(serve, worlds, hour):
    server = serve(worlds["village"], "cosys", (160, 128), sun_moves=False)
    server.level_sun = upstream.SunClock(hour)
    with session_of(server, LEVEL) as session:
        found = find_sun(shoot(session, ShotRequest(30, 50, yaw)) for yaw in (10, 130, 250))
    east, north, up = levels.sun_of(server.level_sun)
    # As an angle on the sky, since a high sun's bearing means little.
    bearing_error_deg = found.azimuth_deg - np.degrees(np.arctan2(east, north)) % 360
    assert abs(bearing_error_deg) * np.hypot(east, north) < 10
    assert found.elevation_deg == pytest.approx(np.degrees(np.arcsin(up)), abs=10)


def test_a_bare_plain_shows_no_sun(serve):
    with session_of(serve(world_of(), "cosys"), LEVEL) as session:
        assert find_sun([shoot(session)]) is None


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(0, 6.28), st.sampled_from(["true", "across", "pivot", "unknown"]))
def test_a_car_is_boxed_whatever_its_pose_says(yaw, pose):
    local_m = np.random.default_rng(0).uniform((-2.2, -0.9, 0), (2.2, 0.9, 1.5), (2000, 3))
    local_m = local_m[(local_m[:, 0] < 1) | (local_m[:, 2] < 0.9)]  # a bonnet
    cos, sin, base_m = np.cos(yaw), np.sin(yaw), np.array([30, -20, -50])
    points_m = base_m + local_m @ [(cos, sin, 0), (-sin, cos, 0), (0, 0, 1)]
    origin_m = base_m + {"pivot": (-1.4 * cos, -1.4 * sin, 0), "unknown": np.nan}.get(pose, 0.0)
    heading = {"across": (-sin, cos), "unknown": (np.nan, np.nan)}.get(pose, (cos, sin))
    body, usual_m = np.zeros(len(points_m), int), np.array([USUAL_SIZES_M["car"]])
    bodies = fit_bodies(points_m, body, origin_m[None], np.array([heading]), usual_m)
    assert bodies.forward[0] @ (cos, sin) > 0.99
    assert bodies.base_m[0] == pytest.approx(base_m, abs=0.35)
    assert bodies.size_m[0] == pytest.approx((4.4, 1.8, 1.5), abs=0.65 if pose == "pivot" else 0.2)


@pytest.mark.parametrize("yaw_deg", [40, 250])
def test_a_car_has_glass_tyres_and_its_heat_at_the_front(serve, yaw_deg):
    server = serve(world_of(Car_1=Actor("car", levels.at(0, 0, 0, yaw_deg))), "cosys", SIZE_PX)
    shot, seen, actors = look(server, ShotRequest(14, 40, fov_deg=18))
    materials, heat = materials_at(shot, seen, actors)
    heading = np.sin(np.radians(yaw_deg)), np.cos(np.radians(yaw_deg))
    points_m = seen.points_m + NED_TO_ENU @ shot.camera.position_m
    ahead_m, up_m, on_car = points_m[..., :2] @ heading, points_m[..., 2], actors.body_at == 0
    for name, low_m, high_m in (
        ("tyre", 0, 0.75),
        ("car_glass", 0.85, 1.8),
        ("car_roof", 1.2, 1.9),
    ):
        assert (materials == name).sum() > 0.015 * on_car.sum()
        assert low_m - 0.05 < up_m[materials == name].min() < up_m[materials == name].max() < high_m
    panels = on_car & (up_m > 0.5) & (materials != "tyre")
    assert heat[panels & (ahead_m > 1.3)].mean() > 0.3
    assert heat[panels & (ahead_m < 0)].max() == 0


def test_a_mesh_that_faces_backward_is_turned_by_its_rule(serve):
    server = serve(world_of(Car_1=Actor("car")), "cosys")
    level = LEVEL.model_copy(update={"meshes": Level(meshes=[RULES[0] | {"nose_deg": 180}]).meshes})
    assert look(server, ShotRequest(14), level)[2].bodies.forward[0] == pytest.approx((0, -1))


@pytest.mark.parametrize(("coat_chance", "top"), [(0, "shirt"), (1, "coat")])
def test_a_person_has_a_head_above_clothes_above_legs(serve, coat_chance, top):
    person = Actor("person", levels.at(0, 0, 0, 180))
    server = serve(world_of(Person_1=person), "cosys", SIZE_PX)
    shot, seen, actors = look(server, ShotRequest(10, 35, fov_deg=14))
    materials, _ = materials_at(shot, seen, actors, coat_chance)
    up_m = seen.points_m[..., 2] - shot.camera.position_m[2]
    heights_m = [np.median(up_m[materials == name]) for name in ("hair", top, "trousers")]
    assert heights_m == pytest.approx([1.65, 1.15, 0.55], abs=0.2)
    assert (up_m[materials == "skin"] > 1.4).any()


def test_a_house_has_a_roof_and_walls(serve):
    server = serve(world_of(House_1=Actor("house")), "cosys", SIZE_PX)
    shot, seen, actors = look(server, ShotRequest(25, 35, 30, fov_deg=30))
    materials, _ = materials_at(shot, seen, actors)
    assert {"roof_tile", "wall", "concrete"} <= set(materials.ravel())
    assert (seen.points_m[materials == "roof_tile", 2] > 2 - 25).all()


def test_traffic_is_told_from_parked_cars_without_asking_after_those(serve):
    parked = Actor("car", levels.at(0, -3))
    driving = Actor("car", levels.at(-6, 3), metres_a_tick=(0.2, 0))
    server = serve(world_of(Car_1=parked, Car_2=driving), "cosys")
    with session_of(server, LEVEL) as session:
        session.prepare()
        server.actors["Car_2"] = replace(driving, pose=levels.at(2, 3, 0, 10))
        server.calls.clear()
        first, second = shoot(session).sightings.values()
    assert (first.is_moving, second.is_moving) == (False, True)
    assert second.pose.position_m == pytest.approx((2.2, 3, 0), abs=0.01)
    assert {values[0] for method, values in server.calls if "ObjectPose" in method} == {"Car_2"}


@pytest.mark.parametrize("dialect", ["1.8.1", "cosys"])
def test_a_car_half_under_a_canopy_is_half_visible(serve, dialect):
    canopy = Actor("Cube", levels.at(5, 0, -5), (10.0, 10.0, 0.2), foliage=True)
    server = serve(world_of(Car_1=Actor("car"), Tree_1=canopy), dialect, (128, 96))
    above = {"camera.pitch_deg": 90, "camera.aim_at_target": 0, "camera.fov_deg": 30}
    overrides = at(server, **above, **{"airsim.area": {"north_m": 0, "east_m": 0}})
    (frame,) = synth.iter_frames("airsim-neighborhood", frames=1, overrides=overrides)
    assert frame.rgb.boxes.visible_fraction == pytest.approx([0.5], abs=0.08)
    assert frame.rgb.boxes.truncation == pytest.approx([0], abs=0.01)


def test_only_a_parked_car_has_a_cool_shadow(serve):
    parked = Actor("car", levels.at(-5, 0))
    server = serve(
        world_of(Car_1=parked, Car_2=replace(parked, pose=levels.at(-40, 0))), "cosys", SIZE_PX
    )
    overrides = {"time": "15:00", "climate.weather": "clear", "climate.season": "spring"}
    overrides |= {"thermal.sensor": "ideal", "output.temperature": True, "camera.pitch_deg": 90}
    overrides |= {"airsim.area": {"north_m": 0, "east_m": 0}, "camera.aim_at_target": 0}
    overrides |= {"airsim.default_material": "concrete", "camera.fov_deg": 60}
    with render_job(synth.load_config("airsim-neighborhood", at(server, **overrides)), 0) as job:
        server.actors["Car_2"] = Actor("car", levels.at(5, 0), metres_a_tick=(0.01, 0))
        _, take = item = job.load(0)
        temp_k, shot = job.make(item).frame.temperature_k, take.shots["ir"]
    north_m = unproject(shot.camera, shot.fov_deg, shot.depth_m, *np.indices(temp_k.shape))[..., 0]
    shade = (shot.region_at == 0) & (shot.rgb[..., 1] < 0.7 * np.median(shot.rgb[..., 1]))
    cooler_k = [np.median(temp_k) - np.median(temp_k[shade & (s * north_m > 0)]) for s in (-1, 1)]
    assert cooler_k[0] > 2
    assert abs(cooler_k[1]) < cooler_k[0] / 3


def test_cosys_colours_are_those_of_its_table():
    table = pack(upstream.cosys_colours()).tolist()
    assert all(colour in colours_of(id_) for id_, colour in enumerate(table))
    # From the table that cosysairsim 3.5.0 ships.
    assert 0x60C762 in colours_of(123_456)
    assert (colours_of(2_743_999), colours_of(2_744_000)) == ((0xFCFCFC,), ())


def test_a_blend_that_is_another_actors_colour_is_not_that_actor():
    mask = np.full((12, 12, 3), 255, np.uint8)
    mask[:, 6:, 2], mask[:6, 5, 2], mask[6:, 5, 2] = 127, 191, 230
    colours = {0xFFFFFF: 1, 0xFFFF7F: 2, 0xFFFFBF: 3}
    values = read_mask(mask, colours, np.zeros((12, 12), bool), 0.0)
    fill_edges(values, mask, np.ones((12, 12), np.float32))
    assert set(values.ravel()) == {1, 2}
    assert (values[6:, 5] == 1).all()
