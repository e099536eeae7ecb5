"""The unmodified `airsim` and `cosysairsim` clients against the stand-in, and beside ours.

They need environments of their own (docs/airsim.md). Set AIRSIM_PYTHON and COSYSAIRSIM_PYTHON to
those interpreters. The calls that they made are also kept in a file, so ours are always compared.
"""

import json
import os
import subprocess
import zlib
from datetime import datetime
from pathlib import Path

import pytest

from airsim_envs.client import Client, WeatherEffect
from airsim_envs.dialect import NEEDED_TYPES
from airsim_envs.pose import Pose

HERE = Path(__file__).parent
PEERS = [("airsim", "1.8.1"), ("cosysairsim", "cosys")]
RECORDED = json.loads((HERE / "official_calls.json").read_text())


def as_json(calls):
    return json.loads(json.dumps(calls), parse_float=lambda text: round(float(text), 5))


def our_calls(server):
    with Client(port=server.port) as client:
        server.calls.clear()
        client.rpc.call("ping")
        assert client.settings
        assert client.assets
        client.vehicle_pose()
        client.set_vehicle_pose(Pose.facing((-20, -9, -25), 25, -45, 3))
        client.fov_deg()
        client.set_fov(50)
        actors = client.actors()
        if client.dialect.cosys:
            client.components()
        client.segmentation_ids(["ground"])
        cosys = client.dialect.cosys
        client.set_segmentation_ids([("Car_1_6" if cosys else "car.*", 17)], regex=not cosys)
        name = client.spawn("box", "Cube", Pose.facing((1, 2, -1), 30), (4, 2, 1.5))
        client.set_object_poses({name: Pose.facing((3, 2, -1), 200)})
        client.object_poses([name])
        client.set_time(datetime(2023, 3, 20, 19, 30))
        client.set_weather({WeatherEffect.FOG: 0.25})
        client.capture(*NEEDED_TYPES)
        images = client.capture(*NEEDED_TYPES)
        client.is_paused()
        client.pause(True)
        client.destroy([name])
    return {"actors": actors, "images": [zlib.crc32(image.pixels.tobytes()) for image in images]}


@pytest.mark.parametrize(("package", "dialect"), PEERS)
def test_our_requests_decode_to_the_same_values_as_theirs(serve, worlds, package, dialect):
    server = serve(worlds["village"], dialect)
    our_calls(server)
    assert as_json(server.calls) == RECORDED[package]


@pytest.mark.parametrize(("package", "dialect"), PEERS)
def test_the_stand_in_serves_their_client(serve, worlds, package, dialect):
    if not (python := os.getenv(variable := f"{package.upper()}_PYTHON")):
        pytest.skip(f"{variable} is not set")
    theirs, ours = serve(worlds["village"], dialect), serve(worlds["village"], dialect)
    command = [python, HERE / "peer_script.py", package, str(theirs.port), "calls"]
    seen = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert as_json(theirs.calls) == RECORDED[package]
    assert seen == our_calls(ours)
