"""Image filters that the shadow maps and both cameras use."""

import math
from collections.abc import Sequence

import cv2
import numpy as np


def blur(image: np.ndarray, sigma_px: float) -> np.ndarray:
    """Gaussian. A wide one is made at a lower resolution."""
    if sigma_px < 0.25:
        return image
    if sigma_px < 3 or min(image.shape[:2]) < 8:
        return cv2.GaussianBlur(image, (2 * math.ceil(2.5 * sigma_px - 0.3) + 1,) * 2, sigma_px)
    half = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(blur(half, math.sqrt(sigma_px**2 - 1) / 2), image.shape[1::-1])


def mix(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    """From `first` toward `second`; a negative share moves away from it."""
    return cv2.addWeighted(first, 1 - share, second, share, 0)


def resized(image: np.ndarray, size_px: Sequence[int]) -> np.ndarray:
    """At this width and height; the same array if it already is."""
    if image.shape[1::-1] == tuple(size_px):
        return image
    shrinks = size_px[0] < image.shape[1]
    return cv2.resize(image, size_px, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
