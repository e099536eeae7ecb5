"""Where the camera goes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from airsim_envs.camera import SimCamera
from airsim_envs.dialect import ImageType
from airsim_envs.level import Area
from airsim_envs.lighting import LightSetting
from airsim_envs.pose import NedVector, Pose, as_vector
from airsim_envs.settings import vehicle_start_m

_OVERVIEW_M, _CLOSE_UP_M = 80.0, 15.0
_SOUNDING_FROM_M = 1000.0
_CLEARANCE_M = 5.0
_FLATTEST_AIM_DEG = 15.0


@dataclass(frozen=True)
class ShotRequest:
    altitude_m: float = 50.0  # above the point looked at
    pitch_deg: float = 45.0  # below the horizon
    yaw_deg: float = 0.0  # clockwise from north
    roll_deg: float = 0.0
    fov_deg: float = 60.0
    light: LightSetting = field(default_factory=LightSetting)
    daylight: LightSetting | None = None  # also take the same view in this light
    aim_at_actor: bool = False  # look at a labelled actor of the level, not a spot in its area
    band: tuple[float, float] = (0.0, 1.0)  # the share of those to pick from, south to north
    position_m: NedVector | None = None  # put the camera here, from the player start, instead
    # Cameras that take its place: each one's pose as seen from it, and its field of view.
    rig: tuple[tuple[Pose, float], ...] = ()


class Aimer:
    """Camera poses count from the vehicle's start; areas and actors from the player start."""

    def __init__(self, camera: SimCamera, area: Area, landmarks: Sequence[str]) -> None:
        self._camera, self._client = camera, camera.client
        self._area, self._landmarks = area, landmarks
        self.vehicle_start = Pose(vehicle_start_m(self._client.settings, self._client.vehicle))

    def local(self, pose: Pose) -> Pose:
        return self.vehicle_start.inverse().then(pose)

    def _above(self, point_m: NedVector, height_m: float) -> Pose:
        north_m, east_m, down_m = point_m
        return self.local(Pose.facing((north_m, east_m, down_m - height_m), pitch_deg=-90))

    def overviews(self) -> Iterator[Pose]:
        """Views that should hold some meshes, the likeliest first."""
        north_m, east_m = sum(self._area.north_m) / 2, sum(self._area.east_m) / 2
        yield self._above((north_m, east_m, self._ground_down_m(north_m, east_m)), _OVERVIEW_M)
        for pose in self._client.object_poses(self._landmarks[:10]):
            if pose.is_valid:
                yield self._above(pose.position_m, _CLOSE_UP_M)

    def draw(self, view: ShotRequest, rng: np.random.Generator) -> Pose:
        position_m = view.position_m or self._position_m(view, rng)
        return self.local(Pose.facing(position_m, view.yaw_deg, -view.pitch_deg, view.roll_deg))

    def _position_m(self, view: ShotRequest, rng: np.random.Generator) -> NedVector:
        north_m, east_m, down_m = self._spot_m(view, rng)
        back_m = view.altitude_m / math.tan(math.radians(max(view.pitch_deg, _FLATTEST_AIM_DEG)))
        north_m -= back_m * math.cos(math.radians(view.yaw_deg))
        east_m -= back_m * math.sin(math.radians(view.yaw_deg))
        down_m -= view.altitude_m
        if self._area.ground_down_m is None:  # a hill or a roof may lie under the camera
            down_m = min(down_m, self._ground_down_m(north_m, east_m) - _CLEARANCE_M)
        return north_m, east_m, down_m

    def _spot_m(self, view: ShotRequest, rng: np.random.Generator) -> NedVector:
        northness = rng.uniform(*view.band)
        if view.aim_at_actor and self._landmarks:
            name = self._landmarks[int(northness * len(self._landmarks))]
            if (pose := self._client.object_poses([name])[0]).is_valid:
                spread_m = 0.5 * view.altitude_m * math.tan(math.radians(view.fov_deg) / 2)
                return as_vector(
                    np.append(rng.uniform(-spread_m, spread_m, 2), 0) + pose.position_m
                )
        north_m = float(np.interp(northness, (0, 1), self._area.north_m))
        east_m = rng.uniform(*self._area.east_m)
        return north_m, east_m, self._ground_down_m(north_m, east_m)

    def _ground_down_m(self, north_m: float, east_m: float) -> float:
        if self._area.ground_down_m is not None:
            return self._area.ground_down_m
        self._camera.move(self._above((north_m, east_m, 0.0), _SOUNDING_FROM_M))
        depth_m = self._camera.retry(lambda: self._camera.capture(ImageType.DEPTH))[0]
        below_m = float(depth_m[depth_m.shape[0] // 2, depth_m.shape[1] // 2])
        return below_m - _SOUNDING_FROM_M if math.isfinite(below_m) else 0.0
