"""A microbolometer array, from the radiance on it to the temperatures that it reports."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from synth.core.seeding import generator
from synth.physics.radiance import TEMP_BY_ROOT_K
from synth.render.compiled import f32, kernel
from synth.render.shading.scalar import evaluate, polynomial_terms
from synth.sensors.cameras import ThermalCamera
from synth.sensors.noise import white_noise

_TEMP_BY_ROOT_K = polynomial_terms(TEMP_BY_ROOT_K)
_DOWN, _ACROSS = np.mgrid[-0.62:0.62:48j, -0.78:0.78:60j].astype(np.float32)  # corners at radius 1
_STUCK_K = 12.0


@kernel
def _read_out(
    radiance: np.ndarray,
    noises: tuple[np.ndarray, np.ndarray],
    sigmas_k: tuple[float, float],
    stripes_k: tuple[np.ndarray, np.ndarray],
    temp_k: np.ndarray,
) -> None:
    """Add to `temp_k`, which starts as the shading."""
    (temporal, fixed), (rows_k, columns_k) = noises, stripes_k
    for y in range(radiance.shape[0]):
        for x in range(radiance.shape[1]):
            noise_k = temporal[y, x] * sigmas_k[0] + fixed[y, x] * sigmas_k[1] + columns_k[x]
            root = np.sqrt(np.sqrt(max(radiance[y, x], 0.0)))
            temp_k[y, x] += evaluate(_TEMP_BY_ROOT_K, root) + noise_k + rows_k[y]


def _shading_k(camera: ThermalCamera, size_px: tuple[int, ...], own: Generator) -> np.ndarray:
    bowl, tilt_x, tilt_y, off_x, off_y = own.normal(size=5).tolist()
    radius2 = (_ACROSS - 0.06 * off_x) ** 2 + (_DOWN - 0.06 * off_y) ** 2
    blobs = cv2.resize(own.normal(0, 0.1, (7, 9)), _DOWN.shape[::-1], interpolation=cv2.INTER_CUBIC)
    shading = bowl * (radius2 - 0.35) + 0.45 * (tilt_x * _ACROSS + tilt_y * _DOWN) + blobs
    falloff, waves, phase = own.uniform((0.8, 8, 0), (2, 28, math.tau)).tolist()
    rings = np.cos(np.sqrt(radius2) * waves + phase) * np.exp(-5 * radius2)
    total_k = camera.shading_k * shading + camera.vignette_k * (radius2**falloff - 0.25)
    return cv2.resize((total_k + camera.rings_k * rings).astype(np.float32), size_px)


def measure_temperature_k(
    radiance: np.ndarray, camera: ThermalCamera, moment: Generator
) -> np.ndarray:
    """Apparent temperature. `moment` draws the noise that changes from frame to frame."""
    (height, width) = radiance.shape
    own = generator(camera.seed, 0, "array")
    netd_k = camera.netd_mk / 1000
    temp_k = _shading_k(camera, (width, height), own)
    rows_k, columns_k = (
        (own.standard_normal(count, np.float32) + moment.standard_normal(count, np.float32))
        * (netd_k * camera.stripes * share / math.sqrt(2))
        for count, share in ((height, camera.row_stripes), (width, 1))
    )
    noises = white_noise(moment, radiance.shape), white_noise(own, radiance.shape)
    sigmas_k = f32(netd_k), f32(netd_k * camera.fixed_pattern)
    _read_out(radiance, noises, sigmas_k, (rows_k, columns_k), temp_k)

    flaws = generator(camera.seed, 0, "blemishes")
    specks = flaws.integers(temp_k.size - 1, size=round(camera.blemishes * temp_k.size / 1e5))
    offsets_k = netd_k * flaws.normal(2, 4, len(specks))
    temp_k.ravel()[specks] += offsets_k
    temp_k.ravel()[specks + 1] += offsets_k * flaws.random(len(specks))
    flaws = generator(camera.seed, 0, "hot pixels")
    stuck = flaws.integers(temp_k.size, size=round(camera.hot_pixels * temp_k.size / 1e5))
    temp_k.ravel()[stuck] += _STUCK_K * flaws.uniform(-0.4, 1, len(stuck))
    return temp_k
