"""How AirSim's releases and forks differ on the wire, and how to tell them apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np

from airsim_envs.errors import AirSimError, BadFrameError, RemoteError
from airsim_envs.pose import NedVector, Pose
from airsim_envs.rpc import Connection

# Field order matters: it is the array order on Colosseum 2.3.
_VECTOR = ("x_val", "y_val", "z_val")
_QUATERNION = ("w_val", *_VECTOR)
_POSE = ("position", "orientation")
_CAMERA_INFO = ("pose", "fov")
_REQUEST = ("camera_name", "image_type", "pixels_as_float", "compress")
_RESPONSE = (
    *("image_data_uint8", "image_data_float", "camera_position", "camera_name"),
    *("camera_orientation", "time_stamp", "message", "pixels_as_float", "compress"),
    *("width", "height", "image_type"),
)


class ImageType(IntEnum):
    SCENE = 0
    DEPTH = 1  # planar: along the optical axis
    SEGMENTATION = 5
    NORMALS = 6


NEEDED_TYPES = (ImageType.SCENE, ImageType.DEPTH, ImageType.SEGMENTATION)


@dataclass(frozen=True, eq=False)
class CapturedImage:
    pixels: np.ndarray  # (H, W, 3) uint8 in R, G, B order, or (H, W) float32 metres for depth
    camera: Pose  # at the frame that was rendered


def _fields(struct: Any, names: Sequence[str]) -> dict[str, Any]:
    fields = dict(zip(names, struct, strict=False)) if isinstance(struct, list) else struct
    if not isinstance(fields, dict) or not fields.keys() >= set(names):
        raise AirSimError(f"The server's reply lacks the fields {', '.join(names)}. Is it AirSim?")
    return fields


def _pose(position: Any, orientation: Any) -> Pose:
    x, y, z = (float(_fields(position, _VECTOR)[name]) for name in _VECTOR)
    w, i, j, k = (float(_fields(orientation, _QUATERNION)[name]) for name in _QUATERNION)
    return Pose((x, y, z), (w, i, j, k))


def read_pose(struct: Any) -> Pose:
    fields = _fields(struct, _POSE)
    return _pose(fields["position"], fields["orientation"])


def read_fov_deg(camera_info: Any) -> float:
    return float(_fields(camera_info, _CAMERA_INFO)["fov"])


@dataclass(frozen=True)
class Dialect:
    cosys: bool = False
    arrays: bool = False  # structs travel as arrays, not maps
    external_flag: bool = False  # camera calls end with a bool

    @property
    def name(self) -> str:
        if self.cosys:
            return "Cosys-AirSim 3"
        if self.arrays:
            return "Colosseum 2.3 or later"
        return "AirSim 1.6 to 1.8, or Colosseum to 2.2" if self.external_flag else "AirSim to 1.5"

    @property
    def camera_suffix(self) -> tuple[bool, ...]:
        return (False,) if self.external_flag else ()

    def _struct(self, names: Sequence[str], values: Sequence[Any]) -> Any:
        return list(values) if self.arrays else dict(zip(names, values, strict=True))

    def vector(self, values: NedVector) -> Any:
        return self._struct(_VECTOR, [float(value) for value in values])

    def pose(self, pose: Pose) -> Any:
        if not pose.is_valid:
            raise AirSimError(f"{pose} cannot be sent: every part must be a finite number")
        orientation = self._struct(_QUATERNION, [float(value) for value in pose.orientation])
        return self._struct(_POSE, [self.vector(pose.position_m), orientation])

    def image_request(self, camera: str, image_type: ImageType) -> Any:
        values = [camera, int(image_type), image_type == ImageType.DEPTH, False]
        if self.cosys:
            return self._struct([*_REQUEST, "annotation_name"], [*values, ""])
        return self._struct(_REQUEST, values)

    def read_image(self, struct: Any, image_type: ImageType) -> CapturedImage:
        fields = _fields(struct, _RESPONSE)
        height, width, kind = fields["height"], fields["width"], image_type.name.lower()
        if height <= 0 or width <= 0:
            raise BadFrameError(f"the {kind} image came back empty {fields['message']}".strip())
        if fields["image_type"] != image_type:
            raise BadFrameError(f"image type {fields['image_type']} came in place of {kind}")
        pixels: np.ndarray
        if image_type == ImageType.DEPTH:
            pixels = np.asarray(fields["image_data_float"], np.float32)
        else:
            pixels = np.frombuffer(bytes(fields["image_data_uint8"]), np.uint8)
        channels = pixels.size / (height * width)
        if channels not in ((1,) if image_type == ImageType.DEPTH else (3, 4)):
            raise BadFrameError(f"the {width}x{height} {kind} image has {pixels.size} values")
        pixels = pixels.reshape(height, width, -1)
        if channels == 1:
            pixels = pixels[..., 0]
        elif channels == 4 or not self.cosys:
            # Channel by channel is several times quicker than copying a reversed view.
            order = (0, 1, 2) if channels == 4 else (2, 1, 0)
            pixels = np.stack([pixels[..., channel] for channel in order], axis=-1)
        return CapturedImage(pixels, _pose(fields["camera_position"], fields["camera_orientation"]))


def detect_dialect(connection: Connection, vehicle: str, camera: str) -> Dialect:
    """Probe by behaviour: version numbers did not change with the protocol, and error texts vary.

    This also proves that `camera` exists. Other camera calls crash Unreal if it does not.
    """
    version = connection.call("getServerVersion")
    try:
        arrays = isinstance(connection.call("simGetVehiclePose", vehicle), list)
    except RemoteError as error:
        raise AirSimError(f"The simulator has no vehicle {vehicle!r}. {error}") from error
    dialect = Dialect(cosys=isinstance(version, int) and version >= 3, arrays=arrays)
    request = [dialect.image_request(camera, ImageType.SCENE)]
    refusals = []
    for external_flag in (not dialect.cosys, dialect.cosys):
        dialect = replace(dialect, external_flag=external_flag)
        try:
            connection.call("simGetImages", request, vehicle, *dialect.camera_suffix)
            return dialect
        except RemoteError as error:
            refusals.append(str(error))
    raise AirSimError(
        f"The simulator gives no image for camera {camera!r}; ComputerVision mode has "
        f"front_center and bottom_center. {' '.join(refusals)}"
    )
