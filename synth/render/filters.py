"""Image filters that the shadow maps and both cameras use."""

import cv2
import numpy as np


def blur(image: np.ndarray, sigma_px: float) -> np.ndarray:
    """Gaussian. A wide one is made at a lower resolution."""
    if sigma_px < 0.1:
        return image
    if sigma_px < 3:
        return cv2.GaussianBlur(image, (0, 0), sigma_px)
    small = cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma_px / 4), image.shape[1::-1])


def mix(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    """From `first` toward `second`; a negative share moves away from it."""
    return cv2.addWeighted(first, 1 - share, second, share, 0)
