"""The settings.json that a simulator needs for us. It is read once, at start."""

import time
from typing import Any

from airsim_envs.client import DEFAULT_PORT
from airsim_envs.dialect import ImageType
from airsim_envs.errors import AirSimError
from airsim_envs.lighting import DEFAULT_LATITUDE_DEG
from airsim_envs.pose import NedVector

HOW_TO_START = (
    "AirSim 1.8, Colosseum and Cosys-AirSim take -settings=FILE; AirSim 1.7 and earlier ignore "
    "that, and take --settings FILE as their last argument"
)
DEFAULT_SIZE_PX = (256, 144)  # of an image type that settings.json does not list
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
    # Without a SimMode it asks its user for a car or a multirotor. Before 1.5, nothing is known.
    mode = settings.get("SimMode") or "car or multirotor"
    if settings and mode != "ComputerVision":
        raise AirSimError(
            f"The simulator runs in {mode} mode, where the camera does not stay where it is put. "
            f'Restart it with "SimMode": "ComputerVision" in settings.json. {HOW_TO_START}.'
        )
    naming = settings.get("SegmentationSettings", {}).get("MeshNamingMethod", "")
    if naming.lower() == "staticmeshname":
        raise AirSimError(
            "With MeshNamingMethod StaticMeshName, copies of one asset cannot be told apart. "
            'Restart the simulator with "MeshNamingMethod": "OwnerName" in settings.json.'
        )


def listens_everywhere(settings: dict[str, Any]) -> bool:
    return bool(settings) and settings.get("LocalHostIp", "") in ("", "0.0.0.0")


def vehicle_start_m(settings: dict[str, Any], vehicle: str) -> NedVector:
    """Camera poses count from here; actors' poses count from the player start."""
    vehicles = settings.get("Vehicles", {})
    start = vehicles.get(vehicle or min(vehicles, default=""), {})
    return float(start.get("X", 0)), float(start.get("Y", 0)), float(start.get("Z", 0))
