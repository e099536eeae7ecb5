"""A small typed client for AirSim, Colosseum and Cosys-AirSim.

Whatever could crash Unreal, instead of returning an error, is checked before it is sent.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

from airsim_envs.dialect import (
    CapturedImage,
    Dialect,
    ImageType,
    detect_dialect,
    read_fov_deg,
    read_pose,
)
from airsim_envs.errors import (
    AirSimError,
    BadFrameError,
    ConnectionLostError,
    NoServerError,
    RemoteError,
)
from airsim_envs.patterns import check_pattern
from airsim_envs.pose import NedVector, Pose
from airsim_envs.rpc import Connection

DEFAULT_PORT = 41451
GREETING_TIMEOUT_S = 3.0
_SPAWN_NAME = re.compile(r"\w{1,200}(?<!\d{10})", re.ASCII)


class WeatherEffect(IntEnum):
    RAIN = 0
    ROAD_WETNESS = 1
    SNOW = 2
    ROAD_SNOW = 3
    DUST = 6
    FOG = 7


class Client:
    """Connects at once and detects the dialect. Methods on many names pipeline their calls."""

    def __init__(
        self,
        host: str = "127.0.0.1",
        port: int = DEFAULT_PORT,
        *,
        vehicle: str = "",
        camera: str = "front_center",
        timeout_s: float = 20.0,
    ) -> None:
        self.host, self.port, self.timeout_s = host, port, timeout_s
        self.vehicle, self.camera = vehicle, camera
        self.rpc = self._greet()
        try:
            self.dialect = self._detect_dialect()
        except BaseException:
            self.close()
            raise

    def _detect_dialect(self) -> Dialect:
        try:
            return detect_dialect(self.rpc, self.vehicle, self.camera)
        except ConnectionLostError:  # a level that is still loading gets a second chance
            self.reconnect()
            return detect_dialect(self.rpc, self.vehicle, self.camera)

    def _greet(self) -> Connection:
        try:
            rpc = Connection(self.host, self.port, min(GREETING_TIMEOUT_S, self.timeout_s))
            try:
                rpc.call("ping")
            except BaseException:
                rpc.close()
                raise
        except (OSError, UnicodeError, ConnectionLostError, RemoteError) as error:
            reason = getattr(error, "strerror", None) or error
            raise NoServerError(
                f"No AirSim server answers at {self.host}:{self.port} ({reason})."
            ) from error
        rpc.timeout_s = self.timeout_s
        return rpc

    def reconnect(self) -> None:
        self.rpc.drain()
        self.rpc = self._greet()

    def close(self) -> None:
        self.rpc.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _if_offered(self, method: str, *args: Any) -> tuple[bool, Any]:
        try:
            return True, self.rpc.call(method, *args)
        except RemoteError:
            return False, None

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The settings.json that the simulator started with; empty before AirSim 1.5."""
        try:
            return dict(json.loads(self._if_offered("getSettingsString")[1].encode()))
        except (AttributeError, TypeError, ValueError):
            return {}

    # Camera

    def capture(self, *image_types: ImageType) -> list[CapturedImage]:
        """Images of one rendered frame. Raises BadFrameError if any is empty or cut short."""
        requests = [self.dialect.image_request(self.camera, kind) for kind in image_types]
        suffix = self.dialect.camera_suffix
        try:
            replies = self.rpc.call("simGetImages", requests, self.vehicle, *suffix)
        except RemoteError as error:  # the same call worked when the dialect was probed
            raise BadFrameError(str(error)) from error
        if not isinstance(replies, list) or len(replies) != len(requests):
            raise BadFrameError(f"the reply does not hold the {len(requests)} images asked for")
        return list(map(self.dialect.read_image, replies, image_types))

    def vehicle_pose(self) -> Pose:
        return read_pose(self.rpc.call("simGetVehiclePose", self.vehicle))

    def set_vehicle_pose(self, pose: Pose) -> None:
        self.rpc.call("simSetVehiclePose", self.dialect.pose(pose), True, self.vehicle)

    def fov_deg(self) -> float:
        suffix = self.dialect.camera_suffix
        return read_fov_deg(self.rpc.call("simGetCameraInfo", self.camera, self.vehicle, *suffix))

    def set_fov(self, fov_deg: float) -> bool:
        """Horizontal, for every image type. False if this build cannot."""
        arguments = self.camera, float(fov_deg), self.vehicle, *self.dialect.camera_suffix
        return self._if_offered("simSetCameraFov", *arguments)[0]

    # Segmentation

    def actors(self) -> list[str] | None:
        """Every actor's name, with or without a mesh. None if this build cannot list them."""
        return self._if_offered("simListSceneObjects", ".*")[1]

    def components(self) -> list[str]:
        """The names that take segmentation ids on Cosys-AirSim."""
        return self.rpc.call("simListInstanceSegmentationObjects")

    def segmentation_ids(self, names: Iterable[str]) -> list[int]:
        """-1 where a name has no mesh."""
        # AirSim lower-cases the mesh's name, but not the one it is asked for.
        arguments = ([name if self.dialect.cosys else name.lower()] for name in names)
        return self.rpc.call_each("simGetSegmentationObjectID", arguments)

    def set_segmentation_ids(
        self, assignments: Iterable[tuple[str, int]], *, regex: bool = True
    ) -> list[bool]:
        """Whether each pattern (or exact name) matched. They apply in no particular order."""
        arguments = [(name, int(id_), regex) for name, id_ in assignments]
        if regex and arguments and self.dialect.cosys:
            raise AirSimError("Cosys-AirSim may crash on a pattern. Name each component instead")
        for name, id_, _ in arguments:
            if id_ < 0 or (id_ > 255 and not self.dialect.cosys):
                raise AirSimError(f"Segmentation id {id_} is outside 0 to 255")
            try:
                if regex:
                    check_pattern(name)
            except ValueError as error:
                raise AirSimError(str(error)) from error
        return self.rpc.call_each("simSetSegmentationObjectID", arguments)

    # Objects

    @cached_property
    def assets(self) -> frozenset[str] | None:
        """What can be spawned. None before AirSim 1.7, which cannot say."""
        offered, names = self._if_offered("simListAssets")
        return frozenset(names) if offered else None

    def spawn(
        self, name: str, asset: str, pose: Pose, scale: NedVector, *, trust: bool = False
    ) -> str:
        """Spawn a static mesh and return the name it was given.

        An unknown asset crashes Unreal, so a build that cannot list its assets needs `trust`.
        """
        if not _SPAWN_NAME.fullmatch(name):
            raise AirSimError(
                f"Cannot spawn {name!r}: use letters, digits and _, and under 10 digits at the end"
            )
        if not (trust if self.assets is None else asset in self.assets):
            raise AirSimError(f"Cannot spawn {asset!r}: the simulator does not list that asset")
        arguments = [name, asset, self.dialect.pose(pose), self.dialect.vector(scale), False]
        if self.assets is not None:
            arguments.append(False)  # `is_blueprint` came with the asset list
        return self.rpc.call("simSpawnObject", *arguments)

    def destroy(self, names: Iterable[str]) -> list[bool]:
        return self.rpc.call_each("simDestroyObject", ([name] for name in names))

    def object_poses(self, names: Iterable[str]) -> list[Pose]:
        """An unknown name gives a pose that is not `is_valid`."""
        suffix = [True] if self.dialect.cosys else []
        replies = self.rpc.call_each("simGetObjectPose", ([name, *suffix] for name in names))
        return list(map(read_pose, replies))

    def set_object_poses(self, poses: Mapping[str, Pose]) -> list[bool]:
        """False for an actor that is unknown or Static."""
        arguments = ((name, self.dialect.pose(pose), True) for name, pose in poses.items())
        return self.rpc.call_each("simSetObjectPose", arguments)

    # Light, weather and pause. The first two return False if this build lacks them.

    def set_time(self, clock: datetime | None) -> bool:
        """Hold the sun at this standard time of the simulator's host. None frees it."""
        text = "" if clock is None else f"{clock:%Y-%m-%d %H:%M:%S}"
        speed = 1.0 if clock is None else 0.0
        return self.set_time_of_day([clock is not None, text, False, speed, 60.0, True])

    def set_time_of_day(self, arguments: Sequence[bool | str | float]) -> bool:
        """Enabled, start, is_dst, clock speed, update interval in seconds, move_sun."""
        return self._if_offered("simSetTimeOfDay", *arguments)[0]

    def set_weather(self, amounts: Mapping[WeatherEffect, float]) -> bool:
        """Amounts run from 0 to 1. If all are 0, weather is switched off after they are set."""
        if not self._if_offered("simEnableWeather", True)[0]:
            return False
        arguments = ((int(kind), float(amount)) for kind, amount in amounts.items())
        self.rpc.call_each("simSetWeatherParameter", arguments)
        if not any(amounts.values()):
            self.rpc.call("simEnableWeather", False)
        return True

    def is_paused(self) -> bool:
        return bool(self._if_offered("simIsPaused")[1])

    def pause(self, paused: bool) -> None:
        self._if_offered("simPause", paused)
