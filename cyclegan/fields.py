"""Smooth fields, shared by signatures and surfaces."""

from collections.abc import Sequence

import cv2
import numpy as np


def blur(plane: np.ndarray, sigma_px: float) -> np.ndarray:
    plane = plane.astype(np.float32, copy=False)
    if sigma_px > 8:  # a box filter's time does not grow with its width
        return cv2.blur(plane, (2 * int(1.7 * sigma_px) + 1,) * 2)
    return cv2.GaussianBlur(plane, (0, 0), max(sigma_px, 0.3))


def mottle(shape: Sequence[int], cell_px: float, rng: np.random.Generator) -> np.ndarray:
    """Smooth noise of about unit spread."""
    cells = [int(side / max(cell_px, 1)) + 2 for side in shape]
    noise = rng.standard_normal(cells, np.float32)
    return cv2.resize(noise, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
