"""Developing buffers with a small colour camera."""

import cv2
import numpy as np
from numpy.random import Generator

from synth.core.seeding import generator
from synth.render.buffers import Buffers
from synth.render.filters import blur, mix, resized
from synth.sensors.cameras import VisibleCamera
from synth.sensors.noise import white_noise

_MIDDLE_GREY = 0.17
_BLOOMS_FROM_GAIN = 15.0
_HEADROOM = 1.35  # in the square-root domain: highlights roll off up to here
_LUMINANCE = np.array([0.25, 0.65, 0.1])


def _tone_curve(contrast: float) -> np.ndarray:
    root = np.linspace(0, _HEADROOM, 256)
    level = np.where(root < 0.7, root, 0.7 + 0.31 * np.tanh((root - 0.7) / 0.31)) ** 0.92
    level += contrast * level * (1 - level) * (2 * level - 1)
    return (level.clip(0, 1) * 255).round().astype(np.uint8)


def with_rain(image: np.ndarray, rng: Generator) -> np.ndarray:
    height, width = image.shape[:2]
    starts = rng.uniform(0, (width, height), (width * height // 900, 2))
    fall = (
        np.array([rng.uniform(-0.3, 0.3), 1]) * rng.uniform(0.01, 0.04, (len(starts), 1)) * height
    )
    streaks = np.stack([starts, starts + fall], 1).astype(np.int32)
    drawn = cv2.polylines(np.zeros_like(image), list(streaks), False, (16, 16, 16), 1, cv2.LINE_AA)
    return cv2.add(image, drawn)


def develop_visible(buffers: Buffers, camera: VisibleCamera, noise: Generator) -> np.ndarray:
    """uint8 RGB."""
    assert buffers.rgb is not None
    rgb = resized(buffers.rgb, camera.size_px)
    # A camera meters for the ground, and lets the sky be bright.
    wanted = _MIDDLE_GREY * (1 + 1.3 * float(np.isinf(buffers.depth_m[::8, ::8]).mean()))
    gain = min(wanted / max(float(rgb[::8, ::8].mean()), 1e-9), camera.max_gain)
    light = blur(rgb, camera.blur_px)
    if gain > _BLOOMS_FROM_GAIN:
        light = cv2.scaleAdd(blur(light, 4), 0.15, light)
    colour = camera.saturation * np.eye(3) + (1 - camera.saturation) * _LUMINANCE
    cast = generator(camera.seed, 0, "white balance").uniform(0.96, 1.04, (3, 1))
    root = cv2.transform(light, colour * cast * gain * 2**camera.exposure_ev)
    # Shot noise is the same at every brightness once the square root is taken.
    cv2.sqrt(np.maximum(root, 0, out=root) if camera.saturation > 1 else root, root)
    scale, sigma = 255 / _HEADROOM, 0.0045 * gain**0.5 * camera.noise
    levels = cv2.addWeighted(
        root, scale, white_noise(noise, root.shape), sigma * scale, 0, dtype=cv2.CV_8U
    )
    # At high gain a camera smooths its noise instead of sharpening it.
    if amount := camera.sharpen if gain < _BLOOMS_FROM_GAIN else -0.5:
        levels = mix(levels, cv2.GaussianBlur(levels, (3, 3), 0), -amount)
    return cv2.LUT(levels, _tone_curve(camera.contrast))
