"""What actors do to the temperature of the ground, beyond standing in the way."""

import cv2
import numpy as np
from numpy.random import Generator

from synth.backends.airsim.bodies import projected_px
from synth.backends.airsim.patches import SeenActors
from synth.backends.airsim.surfaces import Appearance
from synth.render.filters import blur
from synth.world.climate import Conditions

_LEFT_LATELY = 0.15  # the chance that a car has left the bay beside a parked one
_BAY_M = 2.6


def _painted(seen: Appearance, outlines_m: np.ndarray, values: np.ndarray) -> np.ndarray:
    """An image with each value in the convex hull of its (n, corners, 3) points."""
    image = np.zeros(seen.sunlit.shape, np.float32)
    outlines = (projected_px(outlines_m, seen.to_ray).clip(-1e4, 1e4) * 8).astype(np.int32)
    for outline, value in zip(outlines, values.tolist(), strict=True):
        cv2.fillConvexPoly(image, cv2.convexHull(outline.copy()), value, shift=3)
    return image


def passing_shadows(seen: Appearance, actors: SeenActors) -> np.ndarray:
    """1 where a shadow may be a person's or a moving vehicle's, too brief to cool the ground."""
    corners_m = actors.bodies.corners_m(margin_m=0.3)[actors.is_passing]
    heights_m = corners_m[..., 2:] - corners_m[:, :1, 2:]
    fallen_m = corners_m - seen.sun * heights_m / max(seen.sun[2], 0.1)
    return _painted(seen, fallen_m, np.ones(len(fallen_m))) * (actors.body_at < 0)


def vehicle_marks_k(
    seen: Appearance, actors: SeenActors, engine: np.ndarray, conditions: Conditions, rng: Generator
) -> np.ndarray:
    """A vehicle warms the ground beneath it, and one that has left leaves its shape there."""
    vehicles, bodies = np.flatnonzero(actors.is_vehicle), actors.bodies
    if not len(vehicles):
        return np.zeros(seen.sunlit.shape, np.float32)
    is_parked, floors_m = ~actors.is_moving[vehicles], bodies.corners_m(0.15)[vehicles, ::2]
    sheltered, warmed, left, depth = rng.random((4, len(vehicles)))
    under_k = 2.5 * sheltered * conditions.night * is_parked + 5 * warmed * engine[vehicles]

    has_gone = is_parked & (left < _LEFT_LATELY)
    beside_m = np.pad(bodies.forward[vehicles, ::-1] * (-_BAY_M, _BAY_M), ((0, 0), (0, 1)))
    gone_k = -depth * (3 if conditions.night else 6) * (1 - 0.8 * conditions.cloud_cover)
    outlines_m = np.concatenate([(floors_m + beside_m[:, None])[has_gone], floors_m])
    kelvin = _painted(seen, outlines_m, np.append(gone_k[has_gone], under_k))
    range_m = np.median(np.linalg.norm(bodies.base_m[vehicles], axis=1))
    is_ground = (actors.body_at < 0) & (seen.normals[..., 2] > 0.95)
    return blur(kelvin, 0.25 * seen.focal_px / max(range_m, 5)) * is_ground
