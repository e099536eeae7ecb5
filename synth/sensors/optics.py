"""What a thermal camera's lens and slow pixels do to the light."""

import math

import cv2
import numpy as np

from synth.core.seeding import generator
from synth.render.buffers import Buffers
from synth.render.filters import blur, mix, resized
from synth.sensors.cameras import ThermalCamera

_GLARE_PX = 4.0
_FAINTEST_PX = 0.4


def _smeared(image: np.ndarray, length_px: float, angle: float) -> np.ndarray:
    """The exponential tail that a moving image leaves on a slow pixel, centred on its mean."""
    reach = math.ceil(2 * length_px)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along = x * math.cos(angle) + y * math.sin(angle) + 0.7 * length_px
    across = y * math.cos(angle) - x * math.sin(angle)
    kernel = np.exp(-np.abs(along) / np.where(along > 0, length_px, 0.25) - 4 * across**2)
    kernel[kernel < 0.03 * kernel.max()] = 0  # OpenCV skips zeros
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def _defocused(image: np.ndarray, radius_px: float) -> np.ndarray:
    reach = math.ceil(radius_px - 0.5)
    disc = np.clip(
        radius_px + 0.5 - np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]), 0, 1
    )
    return cv2.filter2D(image, -1, disc / disc.sum())


def _with_blurred_distance(image: np.ndarray, buffers: Buffers, sigma_px: float) -> np.ndarray:
    """The lens is focused on the farthest target, and what is twice as far is out of focus."""
    ranges_m = buffers.objects.range_m
    if ranges_m is None or not len(ranges_m):
        return image
    is_far = (buffers.depth_m > 2 * ranges_m.max()).astype(np.float32)
    far = resized(is_far, image.shape[::-1]) > 0.99
    share = blur(far.astype(np.float32), sigma_px)
    return np.where(far, blur(image * far, sigma_px) / np.maximum(share, 1e-3), image)


def light_on_array(buffers: Buffers, camera: ThermalCamera) -> np.ndarray:
    """Radiance at each pixel of the array, which may be smaller than the picture."""
    assert buffers.radiance is not None
    array_px = tuple(max(round(side / camera.upscale), 8) for side in camera.size_px)
    radiance = resized(buffers.radiance, array_px)
    if camera.far_blur_px > _FAINTEST_PX:
        radiance = _with_blurred_distance(radiance, buffers, camera.far_blur_px)
    radiance = blur(radiance, camera.blur_px)
    if camera.defocus_px > 2 * _FAINTEST_PX:
        radiance = _defocused(radiance, camera.defocus_px)
    if camera.glare:
        radiance = mix(radiance, blur(radiance, _GLARE_PX), camera.glare)
    if camera.smear_px > _FAINTEST_PX:
        angle = generator(camera.seed, 0, "smear").uniform(0, math.tau)
        radiance = _smeared(radiance, camera.smear_px, angle)
    return radiance
