"""A stand-in for AirSim, Colosseum and Cosys-AirSim, with their traps and injectable faults.

A world gives it `actors` (name -> Actor), `assets` and `render(actors, pose, fov_deg, size_px,
sun, weather)`, which returns 8-bit RGB, the index of the actor at each pixel (-1 for sky) and
planar depth.
"""

import json
import re
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from tests.airsim import upstream
from tests.airsim.upstream import SunClock
from tests.airsim.wire import POSE, REQUEST, VECTOR, Hangup, Refusal, RpcServer, Silence

RELEASES = {"1.2.1": 121, "1.3": 130, "1.5": 150, "1.6": 160, "1.8.1": 181}
COSYS = {"cosys-3.0": "3.0", "cosys": "3.3", "cosys-main": "main"}
DIALECTS = [*RELEASES, "colosseum", *COSYS]
FAULTS = ["empty", "short", "size", "stale", "colour", "black", "nan", "drop", "cut", "restart"]
ORIGIN = (0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0)  # a pose: north, east, down, then w, x, y, z
SCENE, DEPTH, SEGMENTATION, NORMALS = 0, 1, 5, 6


@dataclass(frozen=True)
class Actor:
    asset: object  # None for an actor without a mesh
    pose: tuple = ORIGIN
    scale: tuple = (1.0, 1.0, 1.0)
    movable: bool = False
    landscape: bool = False
    foliage: bool = False  # painted, so that Cosys-AirSim leaves it out of its masks
    components: int = 1
    metres_a_tick: tuple = (0.0, 0.0)  # north and east; each call for its pose takes a tick


def flat_pose(struct):
    return (*struct["position"].values(), *struct["orientation"].values())


def pose_struct(pose):
    position = dict(zip(VECTOR, pose[:3], strict=True))
    return {
        "position": position,
        "orientation": dict(zip(POSE["orientation"], pose[3:], strict=True)),
    }


def signatures(release, cosys):
    external = [bool] if release >= 160 and not cosys else []
    request = REQUEST | ({"annotation_name": str} if cosys else {})
    since = {
        121: {
            "ping": [],
            "getServerVersion": [],
            "getMinRequiredClientVersion": [],
            "simGetImages": [[request], str, *external],
            "simSetVehiclePose": [POSE, bool, str],
            "simGetVehiclePose": [str],
            "simGetCameraInfo": [str, str, *external],
            "simSetSegmentationObjectID": [str, int, bool],
            "simGetSegmentationObjectID": [str],
            "simSetObjectPose": [str, POSE, bool],
            "simGetObjectPose": [str, bool] if cosys else [str],
            "simPause": [bool],
            "simIsPaused": [],
        },
        130: {
            "simListSceneObjects": [str],
            "simSetTimeOfDay": [bool, str, bool, float, float, bool],
            "simEnableWeather": [bool],
            "simSetWeatherParameter": [int, float],
            "simSetCameraFov": [str, float, str, *external],
        },
        150: {
            "getSettingsString": [],
            "simSpawnObject": [str, str, POSE, VECTOR, bool],
            "simDestroyObject": [str],
        },
        181: {"simListAssets": [], "simSpawnObject": [str, str, POSE, VECTOR, bool, bool]},
    }
    offered = {"simListInstanceSegmentationObjects": []} if cosys else {}
    for first, methods in since.items():
        offered |= methods if release >= first else {}
    return offered


class StandIn(RpcServer):
    def __init__(self, world, dialect="1.8.1", size_px=(96, 64), settings=None, sun_moves=True):
        super().__init__()
        self.world, self.sun_moves = world, sun_moves
        self.release, self.cosys = RELEASES.get(dialect, 181), dialect in COSYS
        self.cosys_version = COSYS.get(dialect)
        self.level_sun = SunClock(14.0)  # until the time is set
        self.light_is_reversed, self.blends_edges = True, False
        self.arrays = dialect == "colosseum"
        self.signatures = signatures(self.release, self.cosys)
        self.sizes_px = dict.fromkeys((SCENE, DEPTH, SEGMENTATION, NORMALS), size_px)
        self.settings = {"SimMode": "ComputerVision", "LocalHostIp": "127.0.0.1"} | (settings or {})
        self.host_zone_h = 0
        self.fault = lambda number, types: None  # names the fault for a capture, counted from 0
        self.captures = 0
        self.crashes = []
        colours = np.random.default_rng(0).choice(2**24, 256, replace=False)
        self.palette = np.stack([colours >> 16, colours >> 8, colours], -1).astype(np.uint8)
        if self.release < 160:  # gamma and compression merge some colours
            self.palette[3:256:16] = self.palette[2:256:16]
        if self.cosys:
            self.palette = upstream.cosys_colours()
        self.starts = 0
        self.start()

    def start(self):
        self.starts += 1
        self.actors = dict(self.world.actors)
        meshes = [name for name, actor in self.actors.items() if actor.asset is not None]
        self.ids = {n: (5 + sum(c for c in map(ord, n.lower()) if c >= 97)) % 256 for n in meshes}
        if self.cosys:
            self.ids, self.components = {}, {}
            for name in meshes:
                self.annotate(name)
        self.pose = self.last_pose = (0.0, 0.0, -2.0, *ORIGIN[3:])
        self.fov_deg, self.paused = 90.0, False
        self.sun = self.next_sun = None
        self.weather_on, self.weather = False, {}
        self.switched_on, self.destroyed = set(), set()

    def annotate(self, name):
        """Cosys-AirSim numbers each mesh component. The index in its name differs between runs."""
        if not (self.actors[name].landscape or self.actors[name].foliage):
            self.components[name] = names = upstream.component_names(
                self.cosys_version, name, self.actors[name].components, len(self.ids) + self.starts
            )
            self.ids |= {component: len(self.ids) + n for n, component in enumerate(names)}

    def state(self):
        """All that a client must put back."""
        with self.lock:
            weather = self.weather_on, {kind: v for kind, v in self.weather.items() if v}
            camera = self.pose, self.fov_deg
            return dict(self.actors), dict(self.ids), camera, self.paused, self.next_sun, weather

    def crash(self, reason):
        self.crashes.append(reason)
        raise Hangup

    def regex(self, pattern, flags=0):
        try:
            return re.compile(pattern, flags)
        except re.error:
            self.crash(f"bad regex {pattern}")

    def check_camera(self, camera, vehicle, crashes=True):
        if vehicle:
            raise Refusal("threw an exception: Vehicle API is not available")
        if camera not in ("0", "front_center"):
            if crashes:
                self.crash(f"unknown camera {camera}")
            raise Refusal("threw an exception: invalid map key")

    def ping(self):
        return True

    def getServerVersion(self):
        return 4 if self.cosys else 1

    getMinRequiredClientVersion = getServerVersion

    def getSettingsString(self):
        return json.dumps(self.settings)

    def simGetVehiclePose(self, vehicle):
        self.check_camera("0", vehicle)
        return pose_struct(self.pose)

    def simSetVehiclePose(self, pose, ignore_collision, vehicle):
        self.last_pose, self.pose = self.pose, flat_pose(pose)

    def simGetCameraInfo(self, camera, vehicle, external=False):
        self.check_camera(camera, vehicle)
        matrix = {"matrix": np.eye(4).tolist()}
        return {"pose": pose_struct(self.pose), "fov": self.fov_deg, "proj_mat": matrix}

    def simSetCameraFov(self, camera, fov_deg, vehicle, external=False):
        self.check_camera(camera, vehicle)
        self.fov_deg = fov_deg

    def simListSceneObjects(self, pattern):
        return list(filter(self.regex(pattern).fullmatch, self.actors))

    def simListInstanceSegmentationObjects(self):
        return list(self.ids)

    def simListAssets(self):
        return list(self.world.assets)

    def simSetSegmentationObjectID(self, name, id_, is_regex):
        if self.cosys and is_regex:
            self.crash("the regex id setter iterates over a temporary map")
        names = self.ids if self.cosys else [n for n, a in self.actors.items() if a.asset]
        matches = self.regex(name, re.IGNORECASE).fullmatch if is_regex else name.__eq__
        found = list(filter(matches, names))
        self.ids |= dict.fromkeys(found, id_ if self.cosys else id_ % 256)
        return bool(found)

    def simGetSegmentationObjectID(self, name):
        if self.cosys or self.release < 140:
            return self.ids.get(name, -1)
        found = (n for n, actor in self.actors.items() if actor.asset and n.lower() == name)
        return next((self.ids.get(mesh, 0) for mesh in found), -1)

    def simSpawnObject(self, name, asset, pose, scale, physics, is_blueprint=False):
        if asset not in self.world.assets or is_blueprint:
            self.crash(f"cannot spawn {asset}")
        if not re.fullmatch(r"\w+", name) or name in self.destroyed:
            self.crash(f"bad spawn name {name}")
        if any(name in existing for existing in self.actors):
            name += str(len(self.actors))
        self.actors[name] = Actor(asset, flat_pose(pose), tuple(scale.values()), movable=True)
        return name

    def simDestroyObject(self, name):
        self.destroyed.add(name)
        self.ids.pop(name, None)
        return self.actors.pop(name, None) is not None

    def simGetObjectPose(self, name, ned=True):
        if name in self.actors and not self.paused:
            actor = self.actors[name]
            moved = np.add(actor.pose[:2], actor.metres_a_tick).tolist()
            self.actors[name] = replace(actor, pose=(*moved, *actor.pose[2:]))
        return pose_struct(self.actors[name].pose if name in self.actors else (np.nan,) * 7)

    def simSetObjectPose(self, name, pose, teleport):
        if moves := name in self.actors and self.actors[name].movable:
            self.actors[name] = replace(self.actors[name], pose=flat_pose(pose))
        return moves

    def simPause(self, paused):
        self.paused = paused

    def simIsPaused(self):
        return self.paused

    def simSetTimeOfDay(self, enabled, start, is_dst, speed, interval_s, move_sun):
        self.next_sun = None
        if enabled and move_sun and self.sun_moves:
            clock = datetime.fromisoformat(start)
            origin = self.settings.get("OriginGeopoint", {})
            utc_h = clock.hour + clock.minute / 60 - self.host_zone_h
            hour = (utc_h + origin.get("Longitude", -122.14) / 15) % 24
            self.next_sun = SunClock(hour, clock.timetuple().tm_yday, origin.get("Latitude", 47.64))

    def simEnableWeather(self, enabled):
        self.weather_on = enabled

    def simSetWeatherParameter(self, kind, amount):
        if self.weather_on:
            self.weather[kind] = amount

    def simGetImages(self, requests, vehicle, external=False):
        for request in requests:
            self.check_camera(request["camera_name"], vehicle, crashes=False)
        types = [request["image_type"] for request in requests]
        fault = self.fault(self.captures, types)
        self.captures += 1
        if fault == "restart":
            self.start()
        if fault in ("drop", "restart", "cut"):
            raise Hangup(b"\x94\x01\x00\xc0\x93" if fault == "cut" else b"")
        if fault == "hang":
            raise Silence
        pose = self.last_pose if fault == "stale" else self.pose
        # A fault spoils the last image only, except that a pose belongs to the whole frame.
        faults = [None] * (len(requests) - 1) + [fault]
        if fault in ("black", "nan"):
            faults = [fault if t == (SCENE if fault == "black" else DEPTH) else None for t in types]
        replies = [self.image(r, pose, f) for r, f in zip(requests, faults, strict=True)]
        self.switched_on.update(types)
        if not self.paused:
            self.sun = self.next_sun  # the sun moves on the next tick
        return replies

    def shown_sun(self):
        if self.sun is None:
            return self.level_sun
        return self.sun.opposite() if self.light_is_reversed else self.sun

    def ids_of(self, name):
        names = self.components.get(name, ()) if self.cosys else [name]
        return [self.ids[name] for name in names if name in self.ids]

    def pixels(self, kind, pose, size_px):
        actors = {name: actor for name, actor in self.actors.items() if actor.asset is not None}
        if kind == SEGMENTATION:  # a mesh that never got an id is see-through
            actors = {n: a for n, a in actors.items() if self.ids_of(n) or a.landscape}
        weather, sun = self.weather if self.weather_on else {}, self.shown_sun()
        rgb, index, depth_m = self.world.render(actors, pose, self.fov_deg, size_px, sun, weather)
        if kind == SCENE:
            return rgb
        if kind == DEPTH:
            return np.minimum(depth_m, 65504).astype(np.float16).astype(np.float32)
        if kind == NORMALS:
            return upstream.normals_image(depth_m, pose, self.fov_deg, self.release < 140)
        # An actor's first and last components take turns, in stripes. Id -1 is a landscape's grey.
        ids = [(found := self.ids_of(name) or [-1])[:1] + found[-1:] for name in actors]
        colours = np.vstack([self.palette, (149, 149, 149)]).astype(np.uint8)[[*ids, [0, 0]]]
        mask = colours[index, np.arange(size_px[0]) // 4 % 2]
        if self.blends_edges:
            mask[:-1, :-1] = (2 * mask[:-1, :-1].astype(int) + mask[1:, :-1] + mask[:-1, 1:]) // 4
        return mask

    def image(self, request, pose, fault):
        kind, as_float = request["image_type"], request["pixels_as_float"]
        if request["compress"] and not as_float:
            raise Refusal("threw an exception: the stand-in sends no PNG")
        width, height = self.sizes_px.get(kind, (256, 144))
        width += 8 * (fault == "size")
        pixels = self.pixels(kind, pose, (width, height)).copy()
        if fault == "black" or kind not in self.switched_on:
            pixels[:] = 0
        if fault == "nan":
            pixels[-1, -1] = np.nan
        if fault == "colour" and kind == SEGMENTATION:
            pixels[-6:, -6:] = (1, 2, 3)
        if not as_float and self.release == 121:
            pixels = np.dstack([pixels, np.full((height, width), 255, np.uint8)])
        elif not as_float and not self.cosys:
            pixels = pixels[..., ::-1]
        if fault == "empty":
            width = height = 0
        pixels = pixels[: height - (fault == "short")]
        dummy = self.release <= 130  # empty vectors held one zero
        camera = pose_struct(pose)
        return {
            "image_data_uint8": bytes(dummy) if as_float else pixels.tobytes(),
            "image_data_float": pixels if as_float else [0.0] * dummy,
            "camera_position": camera["position"],
            "camera_name": request["camera_name"],
            "camera_orientation": camera["orientation"],
            "time_stamp": 1_700_000_000_000_000_000 + self.captures,
            "message": "",
            "pixels_as_float": as_float,
            "compress": request["compress"],
            "width": width,
            "height": height,
            "image_type": kind,
        } | ({"annotation_name": ""} if self.cosys else {})
