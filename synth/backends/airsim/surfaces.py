"""What the heat balance needs and AirSim does not send: normals, shade and albedo, estimated."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from airsim_envs.pose import Pose, focal_length_px
from airsim_envs.shot import LevelShot
from synth.backends.airsim.normals import normals_from_depth, server_normals
from synth.backends.airsim.shelter import Shelter
from synth.render.filters import blur
from synth.world.surfaces import linear_colour

LINEAR = linear_colour(np.arange(256) / 255).astype(np.float32)
_AMBIENT = 0.2  # light in the shade, over that of the sun
_BLUER_IN_SHADE = 0.45  # the rise in log(blue / red) under a clear sky, if the view cannot say


@dataclass(frozen=True, eq=False)
class Appearance:
    """Images of what each pixel shows. Vectors are in world axes, with z up."""

    focal_px: float
    to_ray: np.ndarray  # 3x3, from a pixel's (x, y, 1) to its point at a depth of 1
    sun: np.ndarray  # toward that of the daylight picture
    points_m: np.ndarray  # from the camera; far off for the sky
    normals: np.ndarray
    colours: np.ndarray  # linear RGB by daylight
    sunlit: np.ndarray  # the share of the daylight picture's sun
    light: np.ndarray  # that falls on it, so that `colours / light` is its albedo
    log_albedo: np.ndarray


def camera_axes(camera: Pose, turn_deg: float = 0.0) -> np.ndarray:
    """Its right, down and forward in east, north and up, with the level turned anticlockwise."""
    rotation = Pose.facing((0, 0, 0), -turn_deg).then(camera).rotation
    return rotation.T[[1, 2, 0]][:, [1, 0, 2]] * (1, 1, -1)


def appearance_of(
    shot: LevelShot, axes: np.ndarray, sun: np.ndarray, usual_albedo: np.ndarray
) -> Appearance:
    """`axes` has the camera's right, down and forward, and `usual_albedo` a row for each region."""
    height, width = shot.depth_m.shape
    focal_px, is_sky = focal_length_px(width, shot.fov_deg), np.isinf(shot.depth_m)
    to_ray = (
        axes.T @ [[1, 0, (1 - width) / 2], [0, 1, (1 - height) / 2], [0, 0, focal_px]] / focal_px
    )
    depth_m = np.minimum(shot.depth_m, np.float32(1e4))
    x, y = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    points_m = cv2.transform(cv2.merge([depth_m * x, depth_m * y, depth_m]), to_ray)
    normals = server_normals(shot, axes, points_m)
    if normals is None:
        normals = normals_from_depth(shot.depth_m, shot.region_at, focal_px, axes)

    colours, region_at = cv2.LUT(shot.daylight_rgb, LINEAR), shot.region_at.astype(np.intp)
    is_actor = np.array([region.label is not None for region in shot.regions])[region_at]
    unblocked = Shelter(points_m, normals, ~is_sky).sun(sun[None])
    sunlit, light = shade_and_light(colours, region_at, is_actor, normals, sun, unblocked)
    # Exposure is unknown, so the view as a whole is given its materials' usual albedo.
    grey = cv2.transform(colours, np.full((1, 3), 1 / 3))
    usual = np.bincount(region_at[~is_sky], minlength=len(usual_albedo)) @ usual_albedo
    light *= np.float32(max((grey / light)[~is_sky].sum(), 1e-9) / max(usual, 1e-9))
    log_albedo = cv2.log(np.clip(grey / light, 0.01, 1))
    return Appearance(focal_px, to_ray, sun, points_m, normals, colours, sunlit, light, log_albedo)


@njit(cache=True)
def region_means(values: np.ndarray, region_at: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The mean of each region's `counted` pixels, or 0 if it has none."""
    sums = np.zeros(region_at.max() + 1)
    counts = np.zeros_like(sums)
    for y in range(region_at.shape[0]):
        for x in range(region_at.shape[1]):
            if counted[y, x]:
                sums[region_at[y, x]] += values[y, x]
                counts[region_at[y, x]] += 1
    return (sums / np.maximum(counts, 1)).astype(np.float32)


def _ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.clip((values - low) / (high - low), 0, 1)


def shade_and_light(
    daylight: np.ndarray,
    region_at: np.ndarray,
    is_actor: np.ndarray,
    normals: np.ndarray,
    sun: np.ndarray,
    unblocked: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The share of the sun that each pixel gets, and all the light on it, up to exposure.

    `unblocked` is that share by the shapes in view, which is coarse and misses what is out of view.
    So shade is what is darker than the rest of its region, and either lies behind something or is
    as much bluer as the sky would make it.
    """
    toward_sun = np.maximum(cv2.transform(normals, sun[None]), 0)
    red, green, blue = cv2.split(cv2.log(daylight + np.float32(1e-4)))
    brightness, blueness = green - cv2.log(_AMBIENT + toward_sun), blue - red
    usual = region_means(brightness, region_at, np.ones(region_at.shape, bool))
    is_bright = brightness >= usual[region_at] - 1e-3
    brightness -= region_means(brightness, region_at, is_bright)[region_at]
    blueness -= region_means(blueness, region_at, is_bright)[region_at]
    dark = -brightness / np.maximum(cv2.log(1 + toward_sun / _AMBIENT), 0.7)  # about 1 in shade

    behind = _ramp(dark, 0.3, 0.6) * _ramp(unblocked, 0.9, 0.6)
    is_open = (normals[..., 2] > 0.5) & ~is_actor  # windows and paint are dark and blue in the sun
    known = blueness[(behind > 0.9) & is_open]
    bluer = blueness / max(np.median(known) if len(known) > 50 else _BLUER_IN_SHADE, 0.25)
    sunlit = 1 - np.maximum(behind, _ramp(np.minimum(1.3 * dark, bluer), 0.5, 0.75) * is_open)
    weights = (1 - sunlit) ** 2 * is_open * _ramp(toward_sun, 0, 0.1)
    shade_depth = np.float32((brightness * weights).sum() / max(weights.sum(), 1e-9))

    if is_actor.any():
        # Too small and too many-coloured to judge: go by shapes, as far as they hold nearby.
        def nearby(weights: np.ndarray, otherwise: float) -> np.ndarray:
            reach_px, weights = max(sunlit.shape) / 50, weights * is_open
            lit = blur(sunlit * weights, reach_px)[is_actor] + 0.02 * otherwise
            return _ramp(lit / (blur(weights, reach_px)[is_actor] + 0.02), 0.3, 0.7)

        share = unblocked[is_actor]
        sunlit[is_actor] = share * nearby(unblocked**4, 1) + (1 - share) * nearby(1 - unblocked, 0)
    shaded = cv2.exp(shade_depth * (1 - sunlit))
    return sunlit, np.maximum((_AMBIENT + toward_sun) * shaded, np.float32(_AMBIENT * 0.75))
