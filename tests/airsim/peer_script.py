"""Run by the Python of another client's own environment: PYTHON peer_script.py PACKAGE PORT TASK.

`calls` makes the calls that `test_official_clients.py` also makes with our client. `time` captures
scene, depth and mask as arrays, and prints the seconds each capture took.
"""

import importlib
import json
import math
import sys
import time
import zlib

import numpy as np

package, port, task = sys.argv[1], int(sys.argv[2]), sys.argv[3]
api = importlib.import_module(package)
client = api.VehicleClient(ip="127.0.0.1", port=port, timeout_value=120)


def capture():
    requests = [api.ImageRequest("front_center", kind, kind == 1, False) for kind in (0, 1, 5)]
    scene, depth, mask = client.simGetImages(requests)
    shape = scene.height, scene.width
    return (
        np.frombuffer(scene.image_data_uint8, np.uint8).reshape(*shape, 3),
        np.array(depth.image_data_float, np.float32).reshape(shape),
        np.frombuffer(mask.image_data_uint8, np.uint8).reshape(*shape, 3),
    )


def pose(position, yaw_deg, pitch_deg, roll_deg):
    yaw, pitch, roll = map(math.radians, (yaw_deg, pitch_deg, roll_deg))
    if package == "airsim":
        return api.Pose(api.Vector3r(*position), api.to_quaternion(pitch, roll, yaw))
    return api.Pose(api.Vector3r(*position), api.euler_to_quaternion(roll, pitch, yaw))


def calls():
    client.ping()
    client.getSettingsString()
    client.simListAssets()
    client.simGetVehiclePose()
    client.simSetVehiclePose(pose((-20, -9, -25), 25, -45, 3), True)
    client.simGetCameraInfo("front_center")
    client.simSetCameraFov("front_center", 50.0)
    actors = client.simListSceneObjects()
    if package != "airsim":
        client.simListInstanceSegmentationObjects()
    client.simGetSegmentationObjectID("ground")
    is_regex = package == "airsim"
    client.simSetSegmentationObjectID("car.*" if is_regex else "Car_1_6", 17, is_regex)
    name = client.simSpawnObject("box", "Cube", pose((1, 2, -1), 30, 0, 0), api.Vector3r(4, 2, 1.5))
    client.simSetObjectPose(name, pose((3, 2, -1), 200, 0, 0), True)
    client.simGetObjectPose(name)
    client.simSetTimeOfDay(True, "2023-03-20 19:30:00", False, 0.0, 60.0, True)
    client.simEnableWeather(True)
    client.simSetWeatherParameter(api.WeatherParameter.Fog, 0.25)
    capture()
    rgb, depth_m, mask = capture()
    if package == "airsim":
        rgb, mask = rgb[..., ::-1], mask[..., ::-1]
    client.simIsPause()
    client.simPause(True)
    client.simDestroyObject(name)
    return {"actors": actors, "images": [zlib.crc32(a.tobytes()) for a in (rgb, depth_m, mask)]}


def seconds(repeats):
    taken = []
    for _ in range(repeats):
        start = time.perf_counter()
        capture()
        taken.append(time.perf_counter() - start)
    return taken


print(json.dumps(calls() if task == "calls" else seconds(int(sys.argv[4]))))
