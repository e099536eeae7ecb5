"""What one view of a level gives."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from airsim_envs.pose import Pose


class MaskRegion(NamedTuple):
    """One labelled actor, or all the unlabelled meshes of one material."""

    material: str
    label: str | None = None


class Sighting(NamedTuple):
    """A labelled actor that is in view."""

    pose: Pose | None  # facing along its nose; None if the server cannot say
    is_moving: bool = False


@dataclass(frozen=True, eq=False)
class Shot:
    """Poses count from the vehicle's start."""

    rgb: np.ndarray  # (H, W, 3) uint8
    daylight_rgb: np.ndarray  # `rgb` itself unless the request has a `daylight`
    depth_m: np.ndarray  # (H, W) float32 along the optical axis; infinite for sky
    normals_rgb: np.ndarray | None  # (H, W, 3) uint8: north, east and up, as the server packs them
    region_at: np.ndarray  # (H, W) int32 into `regions`
    regions: list[MaskRegion]
    sightings: dict[int, Sighting]  # by region
    camera: Pose
    fov_deg: float
