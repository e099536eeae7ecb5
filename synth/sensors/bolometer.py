"""An uncooled thermal camera, from radiance at the lens to the temperatures that it reports."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from synth.config.thermal import Sensor
from synth.physics.radiance import apparent_temperature_k
from synth.render.filters import blur, mix
from synth.sensors.noise import white_noise

_GLARE_PX = 4.0


def _smeared(image: np.ndarray, length_px: float, angle: float) -> np.ndarray:
    """The exponential tail that a moving image leaves on a slow pixel, centred on its mean."""
    if length_px < 0.3:
        return image
    reach = math.ceil(2 * length_px)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    along = x * math.cos(angle) + y * math.sin(angle) + 0.7 * length_px
    across = y * math.cos(angle) - x * math.sin(angle)
    kernel = np.exp(-np.abs(along) / np.where(along > 0, length_px, 0.25) - 4 * across**2)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def _stripes(rng: Generator, height: int, width: int) -> np.ndarray:
    return rng.standard_normal((height, 1), np.float32) + rng.standard_normal(width, np.float32)


def measure_temperature_k(
    radiance: np.ndarray, sensor: Sensor, camera: Generator, moment: Generator
) -> np.ndarray:
    """Apparent temperature. `camera` draws what lasts through a scene, `moment` the rest."""
    height, width = radiance.shape
    radiance = blur(radiance, camera.uniform(*sensor.blur_px))
    if glare := camera.uniform(*sensor.glare):
        radiance = mix(radiance, blur(radiance, _GLARE_PX), glare)
    radiance = _smeared(radiance, camera.uniform(*sensor.smear_px), camera.uniform(0, math.tau))
    temp_k = apparent_temperature_k(radiance)

    netd_k = camera.uniform(*sensor.netd_mk) / 1000
    fixed, stripes = camera.uniform(*sensor.fixed_pattern), camera.uniform(*sensor.stripes)
    temp_k = cv2.scaleAdd(white_noise(moment, temp_k.shape), netd_k, temp_k)
    temp_k = cv2.scaleAdd(white_noise(camera, temp_k.shape), netd_k * fixed, temp_k)
    for rng in (camera, moment):
        temp_k = cv2.scaleAdd(_stripes(rng, height, width), netd_k * stripes / math.sqrt(2), temp_k)
    specks = camera.integers(
        temp_k.size - 1, size=round(camera.uniform(*sensor.blemishes) * temp_k.size / 1e5)
    )
    offsets_k = netd_k * camera.normal(2, 4, len(specks))
    np.add.at(temp_k.ravel(), specks, offsets_k)
    np.add.at(temp_k.ravel(), specks + 1, offsets_k * camera.random(len(specks)))
    # The lens barrel's own heat: a bowl, a tilt and a few blobs.
    v, u = np.mgrid[-1:1:7j, -1:1:9j]
    bowl, tilt_x, tilt_y = camera.normal(size=3)
    shading = bowl * (u**2 + v**2 - 0.8) / 2 + (tilt_x * u + tilt_y * v) / 3
    shading = (shading + camera.normal(0, 0.1, u.shape)).astype(np.float32)
    shading = cv2.resize(shading, (width, height), interpolation=cv2.INTER_CUBIC)
    return cv2.scaleAdd(shading, camera.uniform(*sensor.shading_k), temp_k)
