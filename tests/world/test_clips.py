"""Cameras stay in the open air, and what moves takes its light and its record with it."""

import numpy as np
import pytest

from synth import load_config
from synth.backends.embedded import EmbeddedFrames
from synth.config.vocabulary import vocabulary
from synth.world.build import build_scene, build_shot
from synth.world.obstacles import Obstacles


def inside_something(scene, points_m):
    """By each tree's and building's own bounding box, with a crown as the ellipse inside that."""
    cast, size_m, kinds = scene.cast, scene.ground.size_m, vocabulary().kinds
    roles = np.array([kinds[asset.kind].role for asset in cast.assets])[cast.instances["asset"]]
    (at_m, yaw), (low, high) = cast.at(0, scene.ground), cast.bounds_m.swapaxes(0, 1)
    offset = (points_m[:, None, :2] - at_m[:, :2] + size_m / 2) % size_m - size_m / 2
    own = (offset @ (1, 1j)) * np.exp(-1j * yaw)
    x, y = (
        abs(v - (low + high)[:, axis] / 2) / np.maximum((high - low)[:, axis] / 2, 0.01)
        for axis, v in enumerate((own.real, own.imag))
    )
    within = np.where(
        roles == "tree", np.hypot(x, y) < 0.9, (np.maximum(x, y) < 1) & (roles == "building")
    )
    return (within & (points_m[:, None, 2] < at_m[:, 2] + high[:, 2])).any(1)


@pytest.mark.parametrize(
    ("env", "clip"),
    [
        ("forest", "{frames: 600}"),
        ("city", "{frames: 600, camera_speed_m_s: 15}"),
        ("wilderness", "{frames: 600, fps: 0.1, camera_speed_m_s: 50}"),
    ],
)
def test_a_low_drone_stays_out_of_hills_trees_and_buildings(env, clip):
    config = load_config(env, [f"clip={clip}", "camera.altitude_m=2", "world.size_m=100"])
    scene = build_scene(config, 0, 0)
    for index in range(4):
        views = build_shot(config, scene, Obstacles(scene), 0, index).viewpoints
        path_m = np.array([view.position_m for view in views])
        assert (path_m[:, 2] > scene.ground.height_m(*path_m.T[:2]) + 1.9).all()
        assert not inside_something(scene, path_m[::3]).any()
        assert min(view.altitude_m for view in views) >= 0.5


@pytest.mark.parametrize("mount", ["pole", "building", "car", "ground"])
def test_a_mounted_camera_is_never_inside_a_building(mount):
    config = load_config("street", [f"camera.mount={mount}", "world.trees=0", "clip.frames=90"])
    scene = build_scene(config, 0, 0)
    shots = (build_shot(config, scene, Obstacles(scene), 0, index) for index in range(20))
    path_m = np.array([view.position_m for shot in shots for view in shot.viewpoints[::30]])
    assert not inside_something(scene, path_m).any()


def test_the_recorded_altitude_follows_the_ground_through_a_clip():
    options = ["clip={frames: 20, fps: 0.5}", "camera={pitch_deg: 90, roll_deg: 0, altitude_m: 80}"]
    bare = ["world={size_m: 100, trees: 0, clutter: 0, relief_m: 30}", "output.depth=true"]
    frames = EmbeddedFrames(load_config("forest", [*options, *bare, "size=64x64"]), 0)
    taken = [frames.frame(index) for index in (0, 6, 12, 18)]
    altitudes_m = [frame.meta["altitude_m"] for frame in taken]
    assert altitudes_m == pytest.approx([frame.depth_m[32, 32] for frame in taken], abs=1.5)
    assert np.ptp(altitudes_m) > 3


def test_headlight_pools_travel_with_their_cars():
    dark = ["time=23:00", "visible.lamps_lit=0.001", "world={size_m: 100, trees: 0, people: 0}"]
    fixed = ["clip={frames: 9, fps: 1, camera_speed_m_s: 0, camera_turn_deg_s: 0}", "size=160x160"]
    above = "camera={altitude_m: 300, pitch_deg: 90, fov_deg: 28}"
    frames = EmbeddedFrames(load_config("city", [*dark, *fixed, above, "modality=rgb"]), 0)
    scene = frames.studio.set_up(0)[0].scene
    cars = scene.cast.instances
    driving = (cars["speed_m_s"] > 5) & (cars["lit"] > 0)

    def light(index, cars_of_index):
        """On the road ahead of where the cars are in another frame."""
        exposure = frames.exposure(index)
        at_m, yaw = (values[driving] for values in scene.cast.at(cars_of_index, scene.ground))
        at_m[:, 0] += 8 * np.cos(yaw)
        at_m[:, :2] = (at_m[:, :2] - exposure.view.position_m[:2] + 50) % 100 - 50
        at_m[:, 2] -= exposure.view.position_m[2]
        x, y, depth = exposure.rig.geometry["rgb"].pinhole(exposure.view).lens() @ at_m.T
        return np.median(exposure.buffers["rgb"].rgb[np.int32(y / depth), np.int32(x / depth), 0])

    assert driving.sum() >= 1
    assert light(2, 2) == pytest.approx(light(0, 0), rel=0.5)
    assert light(2, 2) > 1.5 * light(0, 2)


def test_drones_approach_and_recede_as_their_records_say():
    flyers = (
        "flyers={mix: drone, count: 6, swarm_chance: 0, approach_chance: 1, payload_chance: 0.5}"
    )
    options = [
        "clip={frames: 3, fps: 2}",
        "world={size_m: 100, backdrop: open_land}",
        "modality=ir",
    ]
    frames = EmbeddedFrames(load_config("sky", [flyers, *options]), 0)
    first, last = (frames.frame(index) for index in (0, 2))
    before, after = ({o["instance_id"]: o for o in f.meta["objects"]} for f in (first, last))
    closing = []
    for number in before.keys() & after.keys():
        facts = before[number]
        closing.append(facts["closing_m_s"])
        assert facts["range_m"] - after[number]["range_m"] == pytest.approx(closing[-1], abs=0.1)
        bearing_deg = 90 - first.meta["yaw_deg"] + 180 * (closing[-1] > 0)
        assert abs((facts["heading_deg"] - bearing_deg + 180) % 360 - 180) < first.meta["fov_deg"]
        assert facts["kind"] == "drone" and facts["payload"] in (True, False)
    assert min(closing) < -0.2 and max(closing) > 0.2
