"""Taking a translated scene with the same thermal camera as a rendered one."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from cyclegan.levels import Window
from cyclegan.surfaces import spread_of
from synth.physics.radiance import band_radiance
from synth.render.buffers import Buffers, Objects
from synth.render.filters import resized
from synth.sensors.cameras import ThermalCamera
from synth.sensors.thermal import develop_thermal

_MIDDLE_K = 288.0
_FULL_SCALE_K = (7, 16)  # what a generator's range from 0 to 1 stands for
_SPREAD, _MOST_GAIN = (0.07, 0.17), 3.0  # of the surfaces, within that range
_GENERATOR_BLUR_PX = 0.6  # which the lens need not add again
_NOTHING = Objects(np.zeros(0, int), np.zeros(0, int))


def with_usual_contrast(warmth: np.ndarray, rng: Generator) -> np.ndarray:
    """Surfaces round the middle of the range, which leaves room for signatures on both sides."""
    gain = min(rng.uniform(*_SPREAD) / (spread_of(warmth) + 1e-6), _MOST_GAIN)
    return (warmth - warmth[::4, ::4].mean()) * np.float32(gain) + 0.5


def photograph(
    warmth: np.ndarray, camera: ThermalCamera, window: Window, scene: Generator, noise: Generator
) -> np.ndarray:
    """A model of raw frames gets what the array measured, and any other the finished picture."""
    full_scale_k = scene.uniform(*_FULL_SCALE_K)
    # Over so few kelvin, radiance is as good as a straight line.
    low, high = band_radiance(_MIDDLE_K + full_scale_k * np.array([-0.5, 0.5])).tolist()
    radiance, unknown = low + (high - low) * warmth, np.zeros((1, 1), np.float32)
    blur_px = math.sqrt(max(camera.blur_px**2 - _GENERATOR_BLUR_PX**2, 0))
    buffers = Buffers(None, radiance, unknown, unknown.astype(np.uint16), _NOTHING)
    picture = develop_thermal(buffers, replace(camera, blur_px=blur_px), noise)
    if window.dtype == "uint8":
        return picture.grey
    measured_k = resized(picture.temperature_k, camera.size_px)
    return window.from_unit((measured_k - _MIDDLE_K) / full_scale_k + 0.5)
