"""A thermal camera's processing, from temperatures to the 8-bit picture that it shows."""

import cv2
import numpy as np
from numpy.random import Generator

from synth.config.thermal import Sensor
from synth.render.filters import blur
from synth.sensors.noise import white_noise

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
    # A cap on the slope keeps a bland scene's noise small; what it saves goes to the other bins.
    most_per_k = np.exp(camera.uniform(*np.log(sensor.max_gain_per_k))) / 255
    most = most_per_k * (high_k - low_k) / _BINS
    steps = np.minimum(steps + max(1 - np.minimum(steps, most).sum(), 0) / _BINS, most)
    levels = np.append(0, steps.cumsum())
    spare = max(1 - levels[-1], 0)
    median = np.interp(values[len(values) // 2], edges_k, levels)
    below = np.clip(0.47 - median, 0, spare)
    # The rejected tails run on at that slope, into whatever range is left.
    darkest_k, whitest_k = low_k - below / most_per_k, high_k + (spare - below) / most_per_k
    median = np.clip(median + below, 0.02, 0.98)
    centred = median + (0.47 - median) * camera.uniform(*sensor.centring)
    levels = np.interp(np.r_[0, levels + below, 1], (0, median, 1), (0, centred, 1))
    return np.r_[darkest_k - 0.01, edges_k, whitest_k + 0.01], levels


def _limited(values: np.ndarray, knee: float) -> np.ndarray:
    """In proportion up to about `knee`, then levelling off at plus or minus 1."""
    return values / (np.abs(values) + np.float32(knee))


def _toned(temp_k: np.ndarray, sensor: Sensor, camera: Generator) -> np.ndarray:
    knots_k, levels = _tone_curve(temp_k, sensor, camera)
    black, white = camera.uniform(*sensor.black_level), camera.uniform(*sensor.white_level)
    curve = np.interp(np.linspace(knots_k[0], knots_k[-1], _CURVE_STEPS), knots_k, levels)
    curve = black + (white - black) * curve ** camera.uniform(*sensor.gamma)
    position = (temp_k - float(knots_k[0])) * float((_CURVE_STEPS - 1) / (knots_k[-1] - knots_k[0]))
    return curve.astype(np.float32).take(position.astype(np.intp), mode="clip")


def display_image(
    temp_k: np.ndarray, sensor: Sensor, camera: Generator, moment: Generator
) -> np.ndarray:
    """White-hot uint8."""
    wide_px = temp_k.shape[1] * camera.uniform(0.02, 0.06)
    if local_contrast := camera.uniform(*sensor.local_contrast):
        wide_k = blur(temp_k, wide_px)
        temp_k = temp_k - local_contrast * (wide_k - wide_k.mean())
    smooth_k = blur(temp_k, camera.uniform(1.1, 2))
    detail_k = temp_k - smooth_k
    # Denoising keeps detail only where it stands out from the noise, so edges stay ragged.
    energy, noise_k = (
        cv2.blur(detail_k * detail_k, (5, 5)),
        float(np.median(np.abs(detail_k[::8, ::8]))),
    )
    busy = _limited(energy, (3 * min(noise_k, 0.12) + 1e-3) ** 2)
    detail_k *= 1 - camera.uniform(*sensor.denoise) * (1 - busy)
    grey = _toned(
        cv2.scaleAdd(detail_k, camera.uniform(*sensor.detail_gain), smooth_k), sensor, camera
    )
    # Detail enhancement goes round the curve, so that faint and saturated things get it too.
    enhanced = _limited(detail_k, camera.uniform(0.2, 0.8))
    grey = cv2.scaleAdd(enhanced, camera.uniform(*sensor.detail_levels), grey)
    speckle = blur(white_noise(moment, grey.shape), 0.7) * (busy * busy)
    grey = cv2.scaleAdd(speckle, 2.4 * camera.uniform(*sensor.edge_noise_levels), grey)
    picture = cv2.convertScaleAbs(np.maximum(blur(grey, camera.uniform(*sensor.video_blur_px)), 0))
    if (quality := round(camera.uniform(*sensor.codec_quality))) < 100:
        encoded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        picture = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return picture
