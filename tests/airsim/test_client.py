"""The transport, the dialects, and the guards against crashing Unreal."""

import socket
import threading

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from airsim_envs import patterns
from airsim_envs.client import Client
from airsim_envs.dialect import NEEDED_TYPES, Dialect, ImageType
from airsim_envs.errors import AirSimError, NoServerError, RemoteError, ReplyTimeoutError
from airsim_envs.pose import Pose
from airsim_envs.rpc import Decoder
from tests.airsim.standin import DIALECTS, StandIn

quick = hypothesis_settings(max_examples=40)
angles = st.floats(-180, 180)
poses = st.builds(Pose.facing, st.tuples(*[st.floats(-500, 500)] * 3), angles, angles, angles)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_upright_rgb_and_depth(serve, worlds, dialect):
    server = serve(worlds["village"], dialect)
    pose = Pose.facing((-30, 0, -30), pitch_deg=-45)
    with Client(port=server.port) as client:
        assert client.dialect == Dialect(
            cosys=dialect.startswith("cosys"),
            arrays=dialect == "colosseum",
            external_flag=dialect in ("1.6", "1.8.1", "colosseum"),
        )
        client.set_vehicle_pose(pose)
        client.capture(*NEEDED_TYPES)
        scene, depth, mask = client.capture(*NEEDED_TYPES)
    for image, kind in zip((scene, depth, mask), NEEDED_TYPES, strict=True):
        np.testing.assert_array_equal(image.pixels, server.pixels(kind, server.pose, (96, 64)))
        assert image.camera.is_near(pose)
    assert depth.pixels[0].mean() > depth.pixels[-1].mean()


@pytest.mark.parametrize(
    ("method", "arguments", "complaint"),
    [
        ("simFly", [], "could not find function"),
        ("simPause", [], "invalid number of arguments"),
        ("simPause", [1], "threw an exception"),
        ("simGetCameraInfo", [0, "", False], "threw an exception"),
        ("simSetVehiclePose", [[[0, 0, 0], [1, 0, 0, 0]], True, ""], "threw an exception"),
        ("simSetVehiclePose", [{"position": {}}, True, ""], "threw an exception"),
    ],
)
def test_the_stand_in_is_strict(serve, worlds, method, arguments, complaint):
    with Client(port=serve(worlds["blocks"]).port) as client:
        with pytest.raises(RemoteError, match=complaint):
            client.rpc.call(method, *arguments)
        assert client.rpc.call("ping") is True


@pytest.mark.parametrize(
    "misuse",
    [
        lambda client: client.spawn("box", "Missing", Pose(), (1, 1, 1), trust=True),
        lambda client: client.spawn("box(", "Cube", Pose(), (1, 1, 1)),
        lambda client: client.spawn("box_1700000000000", "Cube", Pose(), (1, 1, 1)),
        lambda client: client.set_segmentation_ids([("*", 1)]),
        lambda client: client.set_segmentation_ids([(".*", -1)]),
        lambda client: client.set_segmentation_ids([(".*", 256)]),
        lambda client: client.set_vehicle_pose(Pose((np.nan, 0, 0))),
    ],
)
def test_what_could_crash_unreal_is_never_sent(serve, worlds, misuse):
    server = serve(worlds["blocks"])
    before = server.state()
    with Client(port=server.port) as client, pytest.raises(AirSimError):
        misuse(client)
    assert server.state() == before


def test_a_build_without_an_asset_list_spawns_only_on_trust(serve, worlds):
    server = serve(worlds["blocks"], "1.5")
    with Client(port=server.port) as client:
        with pytest.raises(AirSimError, match="does not list"):
            client.spawn("box", "Cube", Pose(), (1, 1, 1))
        assert client.spawn("box", "Cube", Pose(), (1, 1, 1), trust=True) in server.actors


@pytest.mark.parametrize("wrong", ["camera", "vehicle"])
def test_an_unknown_camera_or_vehicle_is_named(serve, worlds, wrong):
    with pytest.raises(AirSimError, match=f"{wrong} 'nose'"):
        Client(port=serve(worlds["blocks"]).port, **{wrong: "nose"})


def test_a_capture_that_never_comes_times_out(serve, worlds):
    server = serve(worlds["blocks"])
    with Client(port=server.port) as client, pytest.raises(ReplyTimeoutError):
        server.fault, client.rpc.timeout_s = lambda *_: "hang", 0.05
        client.capture(ImageType.SCENE)


@pytest.mark.parametrize("reply", [b"HTTP/1.1 400 Bad Request\r\n", b"\xc1", b"\x91" * 5000, b""])
def test_a_server_of_another_kind_is_no_server(reply):
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def answer():
            with listener.accept()[0] as connection:
                connection.sendall(reply)
                while connection.recv(100):
                    pass

        threading.Thread(target=answer, daemon=True).start()
        with pytest.raises(NoServerError):
            Client(port=listener.getsockname()[1], timeout_s=0.2)


def test_pipelined_replies_come_back_in_the_order_asked(worlds):
    with StandIn(worlds["village"]) as server, Client(port=server.port) as client:
        names = list(server.ids) * 10
        assert client.segmentation_ids(names) == [server.ids[name] for name in names]


@quick
@given(st.integers(0, 6000), st.integers(1, 9000), st.booleans(), st.booleans())
def test_float_runs_decode_however_they_are_packed_and_cut(count, chunk, single, with_integer):
    floats = np.random.default_rng(count).random(count, np.float32).tolist() + [7] * with_integer
    message = [1, 2, None, [{"floats": floats, "bytes": bytes(9000), "names": ["a"] * 20}]]
    stream = msgpack.packb(message, use_single_float=single) * 2 + msgpack.packb("end")
    decoder, chunk = Decoder(), max(chunk, count // 50)
    cuts = range(0, len(stream), chunk)
    *replies, end = (m for cut in cuts for m in decoder.feed(stream[cut : cut + chunk]))
    assert (len(replies), end) == (2, "end")
    for *head, (fields,) in replies:
        assert [*head, [fields | {"floats": list(fields["floats"])}]] == message


@quick
@given(poses, poses)
def test_poses_compose_and_invert(first, second):
    assert first.inverse().then(first.then(second)).is_near(second)
    np.testing.assert_allclose(
        first.then(second).rotation, first.rotation @ second.rotation, atol=1e-9
    )


def test_yaw_turns_east_and_negative_pitch_looks_down():
    forward = Pose.facing((0, 0, 0), yaw_deg=90, pitch_deg=-45).rotation[:, 0]
    np.testing.assert_allclose(forward, [0, 0.5**0.5, 0.5**0.5], atol=1e-9)


@pytest.mark.parametrize(
    "pattern",
    ["*", "", "car(", "(?i)car", "a++", "(?P<n>a)", "(?<=a)b", "a{", r"\Acar", "é", "a\n"],
)
def test_patterns_that_cpp_may_reject_are_refused(pattern):
    with pytest.raises(ValueError, match=r"pattern|regular expression|syntax"):
        patterns.check_pattern(pattern)


@quick
@given(st.lists(st.text("aB1_ .*+?()[]{}|^$\\-é中", min_size=1, max_size=90), max_size=60))
def test_any_names_become_safe_patterns_that_match_them(names):
    found = set()
    for pattern in patterns.any_of(names):
        found.update(patterns.matching(patterns.check_pattern(pattern), names))
    assert found == set(names)
