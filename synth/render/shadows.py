"""What blocks the sun and the sky.

A light sees the world along its rays, sheared onto the plane z = 0. That keeps the tile's
repetition, and makes a point's height its nearness to the light.
"""

import cv2
import numpy as np

from synth.render import raster
from synth.render.filters import blur
from synth.render.geometry import Geometry, Raster
from synth.world.scene import Scene

EXPOSURE_TEXELS = 640
MARGIN_SHARE = 0.05  # of the tile, on each side, so that blurs see across its border
_LOW_M = 2.6  # cars, hedges and furniture are below this; trees and buildings above
_LOWEST_SUN = 0.12
_SHADOW_REACH_M = 150.0


def _shear(toward_light: np.ndarray) -> np.ndarray:
    """(2, 3): a point's place on the plane z = 0, along the light."""
    return np.column_stack([np.eye(2), -toward_light[:2] / max(toward_light[2], _LOWEST_SUN)])


def _draw_heights(
    geometry: Geometry, placed: np.ndarray, to_texels: np.ndarray, target: Raster
) -> tuple[np.ndarray, np.ndarray]:
    """Draw with the (2, 4) matrix `to_texels`. Returns the projection and the draws."""
    projection = np.vstack([to_texels, np.eye(4)[2:]])
    height, width = target.nearness.shape
    corners = np.array([[0, 0, width, width], [0, height, 0, height]]) - to_texels[:, 3:]
    corners_m = np.linalg.solve(to_texels[:, :2], corners)
    reach_m = np.ptp(corners_m, axis=1).max() / 2 + _SHADOW_REACH_M
    draws = geometry.visible(placed, projection, target, corners_m.mean(1), reach_m)
    raster.clear(target.nearness, target.hits, 0.0, 0.0, 0.0)
    geometry.draw(projection, draws, target)
    return projection, draws


def sun_shadows(
    geometry: Geometry,
    placed: np.ndarray,
    sun: np.ndarray,
    seen_m: np.ndarray,
    yaw_deg: float,
    target: Raster,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a shadow map round the points `seen_m`. Returns its projection and its draws."""
    cos, sin = np.cos(np.radians(yaw_deg)), np.sin(np.radians(yaw_deg))
    to_plane = np.array([[sin, -cos], [-cos, -sin]]) @ _shear(sun)
    flat_m = seen_m @ to_plane.T
    low_m, high_m = flat_m.min(0), flat_m.max(0)
    margin_m = 3 + 0.04 * (high_m - low_m)
    texels_per_m = np.array(target.nearness.shape[::-1]) / (high_m - low_m + 2 * margin_m)
    to_texels = np.column_stack([to_plane, margin_m - low_m]) * texels_per_m[:, None]
    return _draw_heights(geometry, placed, to_texels, target)


def _painted(marks: np.ndarray, size_m: float, blur_m: float) -> np.ndarray:
    image = np.zeros((EXPOSURE_TEXELS,) * 2, np.float32)
    if not len(marks):
        return image
    texels_per_m = EXPOSURE_TEXELS / (size_m * (1 + 2 * MARGIN_SHARE))
    unit_square = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2
    sides = np.outer(marks["length_m"], unit_square.real) + 1j * np.outer(
        marks["width_m"], unit_square.imag
    )
    points = (marks["x_m"] + 1j * marks["y_m"])[:, None] + sides * np.exp(1j * marks["yaw_rad"])[
        :, None
    ]
    texels = (np.dstack([points.real, points.imag]) + MARGIN_SHARE * size_m) * texels_per_m - 0.5
    for outline, value in zip((texels * 8).astype(np.int32), marks["value"], strict=True):
        cv2.fillConvexPoly(image, outline, float(value), shift=3)
    return blur(image, blur_m * texels_per_m)


def exposure_map(
    scene: Scene, geometry: Geometry, placed: np.ndarray, past_suns: np.ndarray
) -> np.ndarray:
    """A map of the tile, in the channels that `shading` names.

    `past_suns` are directions that each delivered an equal share of the heat the ground holds.
    """
    size_m = scene.terrain.size_m
    fixed = placed[~placed["passing"] & (placed["first_surface"] >= 0) & (placed["radius_m"] > 0.9)]
    for key in ("position_m", "centre_m"):
        fixed[key][:, 2] -= fixed["ground_m"]

    def heights_m(toward_light: np.ndarray, texels: int) -> np.ndarray:
        to_texels = np.column_stack([_shear(toward_light), [MARGIN_SHARE * size_m] * 2])
        to_texels *= texels / (size_m * (1 + 2 * MARGIN_SHARE))
        # Rows run north, which mirrors the picture: draw it upside down to keep fronts in front.
        to_texels[1] = np.array([0, 0, 0, texels]) - to_texels[1]
        _draw_heights(geometry, fixed, to_texels, target := Raster.blank(texels, texels))
        return cv2.flip(target.nearness, 0)

    per_m = EXPOSURE_TEXELS / (size_m * (1 + 2 * MARGIN_SHARE))
    shaded = np.zeros((2, *(EXPOSURE_TEXELS // 2,) * 2), np.float32)
    for sun in past_suns:
        blockers_m = heights_m(sun, EXPOSURE_TEXELS // 2)
        shaded[0] += (blockers_m > 0.3) & (blockers_m <= _LOW_M)
        shaded[1] += blockers_m > _LOW_M
    # Heat spreads sideways as a shadow ages.
    spread = per_m / 2 * (0.7 if scene.conditions.night else 0.35)
    sun_low, sun_high = (
        cv2.resize(blur(1 - layer / max(len(past_suns), 1), spread), (EXPOSURE_TEXELS,) * 2)
        for layer in shaded
    )
    above_m = heights_m(np.array([0.0, 0.0, 1.0]), EXPOSURE_TEXELS)
    tall = (above_m > _LOW_M).astype(np.float32)
    sky_low = 1 - 0.9 * blur(np.minimum(above_m, 1) * (1 - tall), 0.4 * per_m)
    near, far = blur(tall, 1.2 * per_m), blur(np.minimum(above_m / 12, 1), 5 * per_m)
    return cv2.merge(
        [
            sun_low,
            sun_high,
            sky_low,
            (1 - 0.55 * near) * (1 - 0.6 * far),
            blur(above_m, 1.2 * per_m) + _LOW_M,
            _painted(scene.heat_marks, size_m, 0.35),
            _painted(scene.lamp_pools, size_m, 2.2),
        ]
    )
