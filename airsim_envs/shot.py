"""What one view of a level gives."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from airsim_envs.pose import Pose


class MaskRegion(NamedTuple):
    """One labelled actor, or all the unlabelled meshes of one material."""

    material: str
    label: str | None = None


class ActorSighting(NamedTuple):
    """A labelled actor that is in view."""

    pose: Pose | None  # facing along its nose; None if the server cannot say
    is_moving: bool = False


@dataclass(frozen=True, eq=False)
class LevelShot:
    """Poses count from the vehicle's start."""

    rgb: np.ndarray  # (H, W, 3) uint8
    daylight_rgb: np.ndarray  # `rgb` itself unless the request has a `daylight`
    depth_m: np.ndarray  # (H, W) float32 along the optical axis; infinite for sky
    normals_rgb: np.ndarray | None  # (H, W, 3) uint8: north, east and up, as the server packs them
    region_at: np.ndarray  # (H, W) int32 into `regions`
    regions: list[MaskRegion]
    sightings: dict[int, ActorSighting]  # by region
    camera: Pose
    fov_deg: float
    sees_through_foliage: bool = False  # `region_at` shows what is behind painted foliage

    def with_regions(self, region_at: np.ndarray) -> Self:
        """With this mask, and without the sightings of those that it does not show."""
        shown = np.flatnonzero(np.bincount(region_at.ravel())).tolist()
        sightings = {number: self.sightings[number] for number in shown if number in self.sightings}
        return replace(self, region_at=region_at, sightings=sightings)
