"""A small visible-light camera with automatic exposure."""

import cv2
import numpy as np
from numpy.random import Generator

from synth.config.render import Visible
from synth.render.filters import blur
from synth.sensors.noise import white_noise
from synth.world.climate import Conditions

_MIDDLE_GREY = 0.17
_MOST_GAIN = 60.0  # beyond this the picture just gets darker
_HEADROOM = 1.35  # in the square-root domain: highlights roll off up to here


def _tone_curve(contrast: float) -> np.ndarray:
    root = np.linspace(0, _HEADROOM, 256)
    level = np.where(root < 0.7, root, 0.7 + 0.31 * np.tanh((root - 0.7) / 0.31)) ** 0.92
    level += contrast * level * (1 - level) * (2 * level - 1)
    return (level.clip(0, 1) * 255).round().astype(np.uint8)


def _rain_streaks(image: np.ndarray, rng: Generator) -> np.ndarray:
    height, width = image.shape[:2]
    starts = rng.uniform(0, (width, height), (width * height // 900, 2))
    fall = (
        np.array([rng.uniform(-0.3, 0.3), 1]) * rng.uniform(0.01, 0.04, (len(starts), 1)) * height
    )
    streaks = np.stack([starts, starts + fall], 1).astype(np.int32)
    drawn = cv2.polylines(np.zeros_like(image), list(streaks), False, (16, 16, 16), 1, cv2.LINE_AA)
    return cv2.add(image, drawn)


def photograph(
    rgb: np.ndarray, visible: Visible, conditions: Conditions, camera: Generator, moment: Generator
) -> np.ndarray:
    """Linear light to uint8 RGB. `camera` draws what lasts through a scene, `moment` the rest."""
    gain = min(_MIDDLE_GREY / max(float(rgb[::8, ::8].mean()), 1e-9), _MOST_GAIN)
    light = blur(rgb, camera.uniform(*visible.blur_px))
    if gain > _MOST_GAIN / 4:
        light = cv2.scaleAdd(blur(light, 4), 0.15, light)  # lamps bloom
    exposure = gain * 2 ** camera.uniform(*visible.exposure_ev)
    saturation = camera.uniform(0.7, 0.95)
    colour = saturation * np.eye(3) + (1 - saturation) * np.array([0.25, 0.65, 0.1])
    balance = colour * exposure * camera.uniform(0.96, 1.04, (3, 1))
    # Shot noise is the same at every brightness once the square root is taken.
    root = cv2.sqrt(cv2.transform(light, balance))
    noise = 0.0045 * gain**0.5 * camera.uniform(*visible.noise)
    scale = 255 / _HEADROOM
    levels = cv2.addWeighted(
        root, scale, white_noise(moment, root.shape), noise * scale, 0, dtype=cv2.CV_8U
    )
    image = cv2.LUT(levels, _tone_curve(camera.uniform(0.2, 0.7)))
    return _rain_streaks(image, moment) if conditions.wet else image
