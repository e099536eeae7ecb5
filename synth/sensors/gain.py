"""A thermal camera's processing, from temperatures to grey levels."""

import cv2
import numpy as np
from numpy.random import Generator

from synth.core.seeding import generator
from synth.render.compiled import f32, i32, kernel, unsigned
from synth.render.filters import blur
from synth.sensors.cameras import ThermalCamera
from synth.sensors.noise import soft_noise

_BINS = 256
_CURVE_STEPS = 4096
_BIN_SMOOTHING = np.hanning(9) / 4


def _tone_knots(values_k: np.ndarray, camera: ThermalCamera) -> tuple[np.ndarray, np.ndarray]:
    """Plateau equalisation of sorted values. Returns temperatures, and their levels from 0 to 1."""
    skipped = int(camera.tail_rejection * len(values_k))
    low_k, high_k = float(values_k[skipped]), float(values_k[-1 - skipped]) + 0.01
    edges_k = np.linspace(low_k, high_k, _BINS + 1)
    shares = np.diff(np.searchsorted(values_k, edges_k.astype(np.float32))) / len(values_k)
    steps = np.minimum(np.convolve(shares, _BIN_SMOOTHING, "same"), camera.plateau)
    steps = (1 - camera.linear_share) * steps / steps.sum() + camera.linear_share / _BINS
    # A cap on the slope keeps a bland scene's noise small; what it saves goes to the other bins.
    most_per_k = camera.max_gain_per_k / 255
    most = most_per_k * (high_k - low_k) / _BINS
    steps = np.minimum(steps + max(1 - np.minimum(steps, most).sum(), 0) / _BINS, most)
    levels = np.append(0, steps.cumsum())
    spare = max(1 - levels[-1], 0)
    median = np.interp(values_k[len(values_k) // 2], edges_k, levels)
    below = np.clip(camera.middle_grey - median, 0, spare)
    # The rejected tails run on at that slope, into whatever range is left.
    darkest_k, whitest_k = low_k - below / most_per_k, high_k + (spare - below) / most_per_k
    median = np.clip(median + below, 0.02, 0.98)
    centred = median + (camera.middle_grey - median) * camera.centring
    levels = np.interp(np.r_[0, levels + below, 1], (0, median, 1), (0, centred, 1))
    return np.r_[darkest_k - 0.01, edges_k, whitest_k + 0.01], levels


@kernel
def _filter_detail(
    detail_k: np.ndarray,
    energy: np.ndarray,
    base_k: np.ndarray,
    settings: tuple[float, float, float],
) -> None:
    """In place: denoise the detail, add it to the base, and turn its energy into busyness."""
    knee, denoise, gain = settings
    for i in range(len(detail_k)):
        busy = energy[i] / (energy[i] + knee)
        kept_k = detail_k[i] * (1.0 - denoise * (1.0 - busy))
        detail_k[i], energy[i], base_k[i] = kept_k, busy, base_k[i] + gain * kept_k


@kernel
def _to_grey(
    values: np.ndarray,
    curve: np.ndarray,
    layers: tuple[np.ndarray, np.ndarray, np.ndarray],
    settings: tuple[float, float, float, float, float],
) -> None:
    """In place. Enhancement goes round the curve, so that faint and saturated things get it too."""
    (detail_k, busy, speckle) = layers
    (first_k, steps_per_k, knee_k, levels, noise_levels) = settings
    for i in range(len(values)):
        step = min(max((values[i] - first_k) * steps_per_k, 0.0), f32(len(curve) - 1))
        values[i] = curve[unsigned(i32(step))]
    for i in range(len(values)):
        enhanced = levels * detail_k[i] / (abs(detail_k[i]) + knee_k)
        values[i] = max(values[i] + enhanced + noise_levels * speckle[i] * busy[i] * busy[i], 0.0)


def _singles(*values: float) -> tuple[np.float32, ...]:
    return tuple(map(np.float32, values))


def grey_levels(temp_k: np.ndarray, camera: ThermalCamera, moment: Generator) -> np.ndarray:
    """White-hot float32, from 0 to about 255."""
    wide_share, knee_k = generator(camera.seed, 0, "gain").uniform((0.02, 0.2), (0.06, 0.8))
    if camera.local_contrast:
        wide_k = blur(temp_k, temp_k.shape[1] * wide_share)
        temp_k = cv2.scaleAdd(wide_k, -camera.local_contrast, temp_k)
    values = blur(temp_k, camera.detail_px)
    detail_k = temp_k - values
    # Denoising keeps detail only where it stands out from the noise, so edges stay ragged.
    busy, noise_k = cv2.blur(detail_k * detail_k, (5, 5)), np.median(np.abs(detail_k[::8, ::8]))
    settings = _singles((3 * min(noise_k, 0.12) + 1e-3) ** 2, camera.denoise, camera.detail_gain)
    _filter_detail(detail_k.ravel(), busy.ravel(), values.ravel(), settings)

    sampled = np.sort(values[::3, ::3], axis=None)
    if not camera.tail_rejection:  # the hottest pixel may be one that the sample missed
        sampled[0], sampled[-1] = cv2.minMaxLoc(values)[:2]
    knots_k, levels = _tone_knots(sampled, camera)
    curve = np.interp(np.linspace(knots_k[0], knots_k[-1], _CURVE_STEPS), knots_k, levels)
    curve = camera.black_level + (camera.white_level - camera.black_level) * curve**camera.gamma
    layers = detail_k.ravel(), busy.ravel(), soft_noise(moment, values.shape).ravel()
    steps_per_k = (_CURVE_STEPS - 1) / (knots_k[-1] - knots_k[0])
    settings = _singles(
        knots_k[0], steps_per_k, knee_k, camera.detail_levels, camera.edge_noise_levels
    )
    _to_grey(values.ravel(), curve.astype(np.float32), layers, settings)
    return values
