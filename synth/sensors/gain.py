"""A thermal camera's processing, from temperatures to the 8-bit picture that it shows."""

import cv2
import numpy as np
from numpy.random import Generator

from synth.core.config_thermal import Sensor
from synth.render.filters import blur, mix

_BINS = 256
_CURVE_STEPS = 4096


def _tone_curve(
    temp_k: np.ndarray, sensor: Sensor, camera: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Plateau equalisation. Returns temperatures, and their brightness from 0 to 1."""
    tail = camera.uniform(*sensor.tail_rejection)
    values = np.sort(temp_k[::2, ::2], axis=None)
    skipped = int(tail * len(values))
    low_k, high_k = float(values[skipped]), float(values[-1 - skipped]) + 0.01
    edges_k = np.linspace(low_k, high_k, _BINS + 1)
    shares = np.diff(np.searchsorted(values, edges_k.astype(np.float32))) / len(values)
    plateau = np.exp(camera.uniform(*np.log(sensor.plateau)))
    steps = np.minimum(np.convolve(shares, np.hanning(9) / 4, "same"), plateau)
    linear = camera.uniform(*sensor.linear_share)
    steps = (1 - linear) * steps / steps.sum() + linear / _BINS
    # A cap on the slope keeps a bland scene grey, and its noise small.
    steps = np.minimum(
        steps, camera.uniform(*sensor.max_gain_per_k) / 255 * (high_k - low_k) / _BINS
    )
    levels = np.append(0, steps.cumsum())
    spare = 1 - levels[-1]
    below = np.clip(0.45 - np.interp(values[len(values) // 2], edges_k, levels), 0, max(spare, 0))
    # What was rejected as a tail still has the rest of the range to go into.
    beyond_k = 0.3 * (high_k - low_k) + 1 + 8 * spare
    return np.r_[low_k - beyond_k, edges_k, high_k + beyond_k], np.r_[0, levels + below, 1]


def display_image(temp_k: np.ndarray, sensor: Sensor, camera: Generator) -> np.ndarray:
    """White-hot uint8."""
    if denoise := camera.uniform(*sensor.denoise):
        temp_k = mix(temp_k, cv2.medianBlur(temp_k, 3), denoise * 0.8)
    wide_px = temp_k.shape[1] * camera.uniform(0.02, 0.06)
    if local_contrast := camera.uniform(*sensor.local_contrast):
        wide_k = blur(temp_k, wide_px)
        temp_k = temp_k - local_contrast * (wide_k - wide_k.mean())
    # Detail enhancement: what is finer than a few pixels goes through the curve with extra gain.
    temp_k = mix(
        temp_k, blur(temp_k, camera.uniform(1.2, 2.9)), 1 - camera.uniform(*sensor.detail_gain)
    )
    knots_k, levels = _tone_curve(temp_k, sensor, camera)
    black, white = camera.uniform(*sensor.black_level), camera.uniform(*sensor.white_level)
    curve = np.interp(np.linspace(knots_k[0], knots_k[-1], _CURVE_STEPS), knots_k, levels)
    curve = black + (white - black) * curve ** camera.uniform(*sensor.gamma)
    position = (temp_k - float(knots_k[0])) * float((_CURVE_STEPS - 1) / (knots_k[-1] - knots_k[0]))
    grey = curve.round().astype(np.uint8).take(position.astype(np.intp), mode="clip")
    grey = mix(grey, blur(grey, 0.9), -camera.uniform(*sensor.sharpen))
    if (quality := round(camera.uniform(*sensor.codec_quality))) < 100:
        encoded = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        grey = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return grey
