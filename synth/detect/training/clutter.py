"""Background that is no object, laid over a thermal window.

Real ground is far more varied than rendered ground, and a detector that has not learnt to pass
over such things reports every smudge and every lamp.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from synth.core.boxes import Boxes
from synth.detect.training.augmentation import LabelledImage
from synth.render.filters import blur

_TRIES = 4
_ON_OBJECTS = 0.25  # the share of a texture that shows through an object
_SMUDGE_LEVELS = 8, 70
_ALONE_FROM_PX = 14  # one smaller shape cannot be told from a person, so those come in rows


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _texture(grey: np.ndarray, another: Callable[[], LabelledImage], rng: Generator) -> np.ndarray:
    """An empty part of another frame, turned, and as likely negative as not."""
    image, boxes = another()
    size_px, own_px = np.array(grey.shape[::-1]), np.array(image.shape[1::-1])
    for _ in range(_TRIES):
        zoom = rng.uniform(0.6, 1.6)
        reach_px = np.hypot(*size_px) / 2 / zoom
        centre = reach_px + rng.random(2) * (own_px - 2 * reach_px)
        apart_px = np.hypot(*(centre.clip(boxes.xyxy[:, :2], boxes.xyxy[:, 2:]) - centre).T)
        if 2 * reach_px <= own_px.min() and not (apart_px < 0.8 * reach_px).any():
            matrix = cv2.getRotationMatrix2D(centre.tolist(), rng.uniform(0, 360), zoom)
            matrix[:, 2] += size_px / 2 - centre
            part = cv2.warpAffine(image[..., -1], matrix, size_px.tolist()).astype(np.float32)
            gain = min(grey.std() / (part.std() + 1), 3) * rng.uniform(0.3, 1)
            return (part - part.mean()) * gain * rng.choice([-1, 1])
    return np.zeros_like(grey)


def _smudges(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """Ragged spots of many sizes, as stones, litter and bare earth make."""
    side_px, stretch = _log_uniform(rng, 3, 12), _log_uniform(rng, 0.5, 2)
    field = np.zeros(shape, np.float32)
    for factor, weight in ((3, 0.6), (1, 1), (0.45, 0.55)):
        cells = np.divide(shape, (side_px * factor * stretch, side_px * factor)).astype(int) + 2
        noise = rng.standard_normal(cells, np.float32)
        field += weight * cv2.resize(noise, shape[::-1], interpolation=cv2.INTER_CUBIC)
    spots = ((field / field.std() - rng.uniform(1.4, 2.8)) * rng.uniform(1, 2.5)).clip(0, 1)
    levels = _log_uniform(rng, *_SMUDGE_LEVELS) * rng.choice([1, 1, 1, -1])
    return blur(spots, rng.uniform(0.5, 1.1)) * levels


def _fixtures(grey: np.ndarray, free: np.ndarray, rng: Generator) -> np.ndarray:
    """Even rows of rectangles, as lamps, covers and panels make."""
    change = np.zeros_like(grey)
    for _ in range(rng.integers(1, 4)):
        side_px, angle = _log_uniform(rng, 4, 45), rng.uniform(0, np.pi)
        sides_px = side_px * np.array([rng.uniform(0.5, 1), rng.uniform(0.7, 1.6)])
        count = rng.integers(1 if side_px >= _ALONE_FROM_PX else 3, 6)
        step = sides_px[0] * rng.uniform(1.15, 1.7) * np.array([np.cos(angle), np.sin(angle)])
        first, cover = rng.random(2) * grey.shape[::-1], np.zeros(grey.shape, np.uint8)
        for place in range(count):
            turned = (first + place * step).tolist(), sides_px.tolist(), np.degrees(angle)
            corners = (16 * cv2.boxPoints(turned)).astype(np.int32)
            cv2.fillConvexPoly(cover, corners, (255,), cv2.LINE_AA, 4)
        if not cover[~free].any():
            levels = rng.uniform(15, 150) * (1 if rng.random() < 8 / side_px + 0.2 else -0.6)
            change += blur(cover * np.float32(levels / 255), rng.uniform(0.6, 1.4))
    return change


def add_clutter(
    image: np.ndarray,
    boxes: Boxes,
    chance: float,
    another: Callable[[], LabelledImage],
    rng: Generator,
) -> np.ndarray:
    """Each of the three kinds comes with this chance. Only pictures of one channel get any."""
    if image.shape[2] != 1 or not chance or not (drawn := rng.random(3) < chance).any():
        return image
    grey, free = image[..., 0].astype(np.float32), np.ones(image.shape[:2], bool)
    for x1, y1, x2, y2 in boxes.xyxy.round().astype(int).tolist():
        free[y1:y2, x1:x2] = False
    clear = cv2.blur(free.astype(np.float32), (5, 5))
    if drawn[0]:
        grey += _texture(grey, another, rng) * np.maximum(clear, _ON_OBJECTS)
    if drawn[1]:
        grey += _smudges(grey.shape, rng) * clear
    if drawn[2]:
        grey += _fixtures(grey, free, rng)
    return grey.round().clip(0, 255).astype(np.uint8)[..., None]
