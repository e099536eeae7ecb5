"""The keys of `camera`, `rig`, `clip` and `flyers`."""

import numpy as np
import pytest

from synth.sensors.rig import draw_rig

STREET = {"env": "street"}


def test_camera__mount(trial, spans):
    heights_m = {"ground": (1, 2.2), "car": (1.2, 2.2), "pole": (3, 9), "building": (7, 40)}
    for mount, span_m in heights_m.items():
        shots = trial(f"camera.mount={mount}", "camera.altitude_m=[1, 50]", **STREET).shots(24)
        views = [shot.viewpoints[0] for shot in shots]
        assert {view.mount for view in views} == {mount}
        assert spans([view.position_m[2] for view in views], *span_m)
        assert any(any(view.velocity_m_s) for view in views) == (mount == "car")


def test_camera__altitude_m(trial, spans):
    assert spans(trial("camera.altitude_m=[60, 90]").views("position_m")[:, 2], 60, 90)


def test_camera__pitch_deg(trial, spans):
    assert spans(trial("camera.pitch_deg=[50, 70]").views("pitch_deg"), 50, 70)
    assert spans(trial("camera.pitch_deg=[-5, 5]").views("pitch_deg"), -5, 5)


def test_camera__roll_deg(trial, spans):
    assert spans(trial("camera.roll_deg=[10, 20]").views("roll_deg"), 10, 20)


def test_camera__fov_deg(trial, spans):
    assert spans(trial("camera.fov_deg=[5, 9]").views("fov_deg"), 5, 9)


@pytest.mark.parametrize(("env", "wanted_px"), [("city", 12), ("city", 40), ("street", 40)])
def test_camera__object_px(trial, env, wanted_px):
    settings = f"camera.object_px={wanted_px}", "camera.aim_at_target=1", "classes=[car]"
    one = trial(*settings, "size=160x128", "modality=ir", "frames_per_scene=100", env=env)
    nearest_px = []
    for frame in map(one.frame, range(200, 206)):
        focal_px = frame.meta["cameras"]["ir"]["focal_px"][0]
        lengths_px = 4.6 * focal_px / frame.ir.boxes.range_m
        nearest_px.append(lengths_px[np.abs(lengths_px - wanted_px).argmin()])
    assert np.median(nearest_px) == pytest.approx(wanted_px, rel=0.12)


def test_camera__aim_at_target(trial):
    def share_with_a_target(chance):
        settings = "camera={altitude_m: 60, pitch_deg: 90, fov_deg: 3}", "classes=[person]"
        one = trial(*settings, f"camera.aim_at_target={chance}")
        cast = one.scene().cast.instances
        people_m = np.column_stack([cast["x_m"], cast["y_m"]])[cast["class_id"] == 0]
        gaps_m = np.linalg.norm(one.views("position_m", 30)[:, None, :2] - people_m, axis=2)
        return (gaps_m.min(1) < 1.3).mean()

    assert share_with_a_target(0) < 0.3 < 0.95 < share_with_a_target(1)


def test_rig__preset(trial):
    for preset, is_registered in (("registered", True), ("mavic3t", False), ("m30t", False)):
        assert draw_rig(trial(f"rig={preset}").config, 40, 0, 0).is_registered == is_registered


MOUNTINGS = {
    "fov_deg": (90, lambda drawn, _: drawn[0].focal_px == pytest.approx((48, 48))),
    "offset_m": ([1, 2, 3], lambda drawn, _: drawn[0].offset_m == (1, 2, 3)),
    "misalign_deg": (2, lambda drawn, spans: spans([g.turn_deg for g in drawn], -2, 2)),
    "distortion": ([0.1, 0.2], lambda drawn, spans: spans([g.distortion for g in drawn], 0.1, 0.2)),
    "delay_s": ([-1, 1], lambda drawn, spans: spans([g.delay_s for g in drawn], -1, 1)),
}
CHECKED = {f"rig.{name}.{key}": row for name in ("rgb", "ir") for key, row in MOUNTINGS.items()}


@pytest.mark.parametrize("key", CHECKED)
def test_mountings(trial, spans, key):
    """The rig's own tests hold these values against the pictures."""
    (value, holds), camera = CHECKED[key], key.split(".")[1]
    one = trial(f"{key}={value}")
    fov_deg = one.views("fov_deg", 1)[0]
    assert holds([draw_rig(one.config, fov_deg, n, 0).geometry[camera] for n in range(12)], spans)


def test_clip__frames(trial):
    one = trial("clip.frames=3", "modality=ir")
    places = [(meta["clip"], meta["clip_frame"]) for meta in (one.frame(n).meta for n in (0, 2, 3))]
    assert places == [("clip00000", 0), ("clip00000", 2), ("clip00001", 0)]


def test_clip__fps(trial):
    (shot,) = trial("clip={frames: 3, fps: 4}").shots(1)
    assert [view.time_s for view in shot.viewpoints] == [0, 0.25, 0.5]


def test_clip__camera_speed_m_s(trial, spans):
    shots = trial("clip={frames: 2, fps: 1, camera_speed_m_s: [10, 20]}").shots()
    steps_m = [np.subtract(*(view.position_m[:2] for view in shot.viewpoints)) for shot in shots]
    assert spans(np.linalg.norm(steps_m, axis=1), 10, 20)


def test_clip__camera_turn_deg_s(trial, spans):
    for fov_deg, share in ((30, 1), (5, 0.25)):
        clip = "clip={frames: 2, fps: 1, camera_turn_deg_s: [4, 8]}"
        views = [shot.viewpoints for shot in trial(clip, f"camera.fov_deg={fov_deg}").shots()]
        assert spans([last.yaw_deg - first.yaw_deg for first, last in views], 4 * share, 8 * share)


@pytest.fixture(scope="module")
def flocks(trial):
    def of_each_view(*overrides):
        plain = "world.backdrop=open_land", "flyers={count: 1, swarm_chance: 0}", "world.trees=0"
        shots = trial(*plain, *overrides, env="sky").shots()
        return [(shot.viewpoints[0], shot.extras) for shot in shots]

    return of_each_view


def test_flyers__mix(flocks):
    assert {a.kind for _, cast in flocks("flyers.mix=drone") for a in cast.assets} == {"drone"}


def test_flyers__count(flocks, spans):
    assert spans([len(cast.instances) for _, cast in flocks("flyers.count=[3, 7]")], 3, 7)


def spans_px(flocks, kind):
    for view, cast in flocks(f"flyers.mix={kind}", f"flyers.{kind}_span_px=[10, 30]"):
        (row,) = cast.instances
        offset_m = np.subtract((row["x_m"], row["y_m"], row["height_m"]), view.position_m)
        yield row["scale"][0] * view.focal_px(96) / (offset_m @ view.axes[2])


def test_flyers__bird_span_px(flocks, spans):
    assert spans(list(spans_px(flocks, "bird")), 9.9, 30.1)


def test_flyers__drone_span_px(flocks, spans):
    assert spans(list(spans_px(flocks, "drone")), 9.9, 30.1)


def test_flyers__swarm_chance(flocks):
    assert {len(cast.instances) for _, cast in flocks()} == {1}
    assert min(len(cast.instances) for _, cast in flocks("flyers.swarm_chance=1")) > 1


def test_flyers__swarm_size(flocks, spans):
    swarms = flocks("flyers={swarm_chance: 1, swarm_size: [20, 30]}")
    assert spans([len(cast.instances) for _, cast in swarms], 20, 30)


def test_flyers__payload_chance(flocks):
    for chance in (0, 1):
        drones = flocks("flyers.mix=drone", f"flyers.payload_chance={chance}")
        assert {a.traits["payload"] for _, cast in drones for a in cast.assets} == {bool(chance)}


def test_flyers__approach_chance(flocks):
    def cosines(chance):
        for view, cast in flocks("flyers.mix=drone", f"flyers.approach_chance={chance}"):
            yield np.cos(cast.instances["yaw"][0] - np.radians(view.yaw_deg))

    along = np.array(list(cosines(1)))
    assert along.min() < -0.9 < 0.9 < np.abs(along).min() <= along.max()
    assert np.abs(list(cosines(0))).min() < 0.7


def test_camera__thin_out_px(trial):
    def lengths_px(thin_px):
        one = trial(f"camera.thin_out_px={thin_px}", "size=160x128", "modality=ir", **STREET)
        return np.concatenate([one.frame(n).ir.boxes.size_px.max(1) for n in range(100, 106)])

    every, thinned = lengths_px(0), lengths_px(20)
    assert (thinned < 10).sum() < 0.6 * (every < 10).sum()
    assert (thinned > 30).sum() >= (every > 30).sum() > 0
