"""What the probe trains on: random windows of grey frames, and the maps it should predict."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from synth.core.boxes import NO_CLASS, Boxes

CROP_PX = 160
STRIDE_PX = 4
CELLS = CROP_PX // STRIDE_PX
_AIMED_SHARE = 0.7  # of windows placed around an object; the rest fall anywhere
_BORDER_GREY = 114


@dataclass(frozen=True)
class CropWindow:
    """A frame point p lands at `gain * p + shift_px`. A negative gain mirrors."""

    gain: np.ndarray
    shift_px: np.ndarray
    contrast: float
    brightness: float


def draw_window(boxes: Boxes, size_px: tuple[int, int], rng: np.random.Generator) -> CropWindow:
    """Choose a window. Classes are aimed at equally often, however rare one of them is."""
    scale = math.exp(rng.uniform(-0.3, 0.3))
    reach_px = CROP_PX / 2 / scale
    centre_px = rng.uniform(0, size_px)
    objects = boxes.targets
    if len(objects) and rng.random() < _AIMED_SHARE:
        objects = objects[objects.class_id == rng.choice(np.unique(objects.class_id))]
        centre_px = rng.choice(_centres_px(objects)) + rng.uniform(-0.7, 0.7, 2) * reach_px
    centre_px = np.clip(centre_px, reach_px, np.maximum(reach_px, np.subtract(size_px, reach_px)))
    gain = np.array([scale * rng.choice([-1, 1]), scale])
    return CropWindow(
        gain, CROP_PX / 2 - gain * centre_px, rng.uniform(0.7, 1.3), rng.uniform(-25, 25)
    )


def cut(grey: np.ndarray, window: CropWindow) -> np.ndarray:
    """The window's pixels, from 0 to 255."""
    # OpenCV puts whole coordinates at pixel centres; boxes put them at pixel corners.
    affine = np.column_stack([np.diag(window.gain), window.shift_px + (window.gain - 1) / 2])
    crop = cv2.warpAffine(grey, affine, (CROP_PX, CROP_PX), borderValue=(_BORDER_GREY,))
    crop = crop.astype(np.float32)
    mean = crop.mean()
    return ((crop - mean) * window.contrast + mean + window.brightness).clip(0, 255)


def target_maps(boxes: Boxes, window: CropWindow, class_count: int) -> np.ndarray:
    """Stacked maps: a heat map a class, centre offset (2), log size (2), box weight, counted."""
    maps = np.zeros((class_count + 6, CELLS, CELLS))
    heat, offset, log_size, (weight, counted) = np.split(maps, class_count + np.array([0, 2, 4]))
    counted[:] = 1
    centres = (_centres_px(boxes) * window.gain + window.shift_px) / STRIDE_PX
    sizes = boxes.size_px * window.gain[1] / STRIDE_PX
    labels = np.where(boxes.ignore, NO_CLASS, boxes.class_id)
    touches = (abs(centres - CELLS / 2) <= (CELLS + sizes) / 2).all(1)
    rows, columns = np.mgrid[:CELLS, :CELLS]
    for row in np.flatnonzero(touches):
        (x, y), (width, height) = centres[row], sizes[row]
        if labels[row] == NO_CLASS or not (0 <= x < CELLS and 0 <= y < CELLS):
            counted[(abs(columns + 0.5 - x) < width / 2) & (abs(rows + 0.5 - y) < height / 2)] = 0
            continue
        across = (columns - int(x)) / max(width / 8, 0.6)
        down = (rows - int(y)) / max(height / 8, 0.6)
        peak = np.exp(-(across**2 + down**2) / 2)
        own = (peak > 0.2) & (peak >= heat.max(0))
        np.maximum(heat[labels[row]], peak, out=heat[labels[row]])
        offset[:, own] = x - columns[own], y - rows[own]
        log_size[:, own] = np.log(np.maximum(sizes[row] * STRIDE_PX, 1))[:, None]
        weight[own] = peak[own] / max(peak[own].sum(), 1)
    return maps.astype(np.float32)


def _centres_px(boxes: Boxes) -> np.ndarray:
    return (boxes.xyxy[:, :2] + boxes.xyxy[:, 2:]) / 2
