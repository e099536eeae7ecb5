"""The settings.json that a simulator needs for us. It is read once, at start."""

import time
from typing import Any

from airsim_envs.client import DEFAULT_PORT
from airsim_envs.dialect import ImageType
from airsim_envs.errors import AirSimError
from airsim_envs.lighting import DEFAULT_LATITUDE_DEG
from airsim_envs.pose import NedVector

_MAIN_CAMERA = -1


def make_settings(
    size_px: tuple[int, int] = (640, 512),
    fov_deg: float = 60.0,
    port: int = DEFAULT_PORT,
    latitude_deg: float = DEFAULT_LATITUDE_DEG,
    cosys: bool = False,
) -> dict[str, Any]:
    """Bound to loopback: the server has no authentication, and by default listens everywhere."""
    width, height = size_px
    size = {"Width": width, "Height": height, "FOV_Degrees": fov_deg}
    # The main camera's post-processing is copied over every capture, so its blur must go too.
    captures = [
        {"ImageType": int(kind), **size, "MotionBlurAmount": 0}
        for kind in (*ImageType, _MAIN_CAMERA)
    ]
    return {
        "SettingsVersion": 2.0 if cosys else 1.2,
        "SimMode": "ComputerVision",
        "LocalHostIp": "127.0.0.1",
        "ApiServerPort": port,
        # On this machine's meridian, so that noon on its clock is noon in the level.
        "OriginGeopoint": {
            "Latitude": latitude_deg,
            "Longitude": (180 - time.timezone / 240) % 360 - 180,
            "Altitude": 122,
        },
        "SegmentationSettings": {
            "InitMethod": "CommonObjectsRandomIDs",
            "MeshNamingMethod": "OwnerName",
            "OverrideExisting": True,
        },
        "CameraDefaults": {"CaptureSettings": captures},
    }


def check_settings(settings: dict[str, Any]) -> None:
    """Refuse a running simulator whose settings would give wrong frames."""
    mode = settings.get("SimMode") or "ComputerVision"
    if mode != "ComputerVision":
        raise AirSimError(
            f"The simulator runs in {mode} mode, where the camera does not stay where it is put. "
            'Restart it with "SimMode": "ComputerVision" in settings.json.'
        )
    naming = settings.get("SegmentationSettings", {}).get("MeshNamingMethod", "")
    if naming.lower() == "staticmeshname":
        raise AirSimError(
            "With MeshNamingMethod StaticMeshName, copies of one asset cannot be told apart. "
            'Restart the simulator with "MeshNamingMethod": "OwnerName" in settings.json.'
        )


def vehicle_start_m(settings: dict[str, Any], vehicle: str) -> NedVector:
    """Camera poses count from here; actors' poses count from the player start."""
    vehicles = settings.get("Vehicles", {})
    start = vehicles.get(vehicle or min(vehicles, default=""), {})
    return float(start.get("X", 0)), float(start.get("Y", 0)), float(start.get("Z", 0))
