"""Measure noise and blur from the picture alone. Pictures here are float32, black 0, white 1."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from augment.blur import gaussian_blur

MIN_SIDE_PX = 32  # smaller pictures hold too little evidence
_MAX_SPECTRUM_PX = 768
_MIN_MOTION_PX = 4.5  # nearer the origin, the cepstrum is the scene's own
_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32) / math.sqrt(6)


@dataclass(frozen=True)
class Motion:
    """A line kernel, as `motion_blur` takes it."""

    length_px: float
    angle_deg: float
    evidence: float  # depth of the cepstrum's dip, in standard deviations of its surroundings


def grey(picture: np.ndarray) -> np.ndarray:
    if picture.ndim == 2:
        return picture
    channels = picture.shape[2]
    return cv2.transform(picture, np.full((1, channels), 1 / channels))


def _robust_sigma(values: np.ndarray) -> float:
    return 1.4826 * float(np.median(np.abs(values)))


def noise_sigma(picture: np.ndarray) -> float:
    """Sigma of white noise, from the median size of the mixed second difference (Immerkaer)."""
    fine = cv2.sepFilter2D(picture, -1, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE)
    stride = max(2, min(picture.shape[:2]) // 128)
    return _robust_sigma(fine[::stride, ::stride])


def stripe_sigma(luminance: np.ndarray, pixel_sigma: float) -> float:
    """Sigma of the row or column offsets, beyond those that the pixels' own noise averages to."""
    variances = [0.0]
    for kernel in (_SECOND_DIFFERENCE[None], _SECOND_DIFFERENCE[:, None]):
        along = int(len(kernel) > 1)
        # Clipping keeps the scene's own edges out of the means.
        steps = cv2.filter2D(luminance, -1, kernel).clip(-2.5 * pixel_sigma, 2.5 * pixel_sigma)
        by_chance = pixel_sigma**2 / luminance.shape[along]
        variances.append(_robust_sigma(steps.mean(along)) ** 2 - by_chance)
    return math.sqrt(max(variances))


def slopes(luminance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Change a pixel along x and along y."""
    x, y = (cv2.Sobel(luminance, -1, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    return x, y


def edge_width_px(luminance: np.ndarray, probe_px: float) -> tuple[float, float]:
    """Sigma of the steepest edge, and its height.

    An edge of sigma s has a slope in proportion to 1 / sqrt(s^2 + p^2) after a blur of sigma p.
    """
    slope = float(cv2.magnitude(*slopes(luminance)).max())
    probed = float(cv2.magnitude(*slopes(gaussian_blur(luminance, probe_px))).max())
    width_px = probe_px / math.sqrt(max((slope / max(probed, 1e-9)) ** 2 - 1, 1e-3))
    return width_px, slope * width_px * math.sqrt(math.tau)


def _cepstrum(luminance: np.ndarray) -> np.ndarray:
    """The cepstrum of the picture's middle, out to a quarter of it, with the origin centred."""
    height, width = (min(side, _MAX_SPECTRUM_PX) // 32 * 32 for side in luminance.shape)
    top, left = (luminance.shape[0] - height) // 2, (luminance.shape[1] - width) // 2
    middle = luminance[top : top + height, left : left + width]
    faded = (middle - middle.mean()) * cv2.createHanningWindow((width, height), cv2.CV_32F)
    spectrum = cv2.dft(faded, flags=cv2.DFT_COMPLEX_OUTPUT)
    log_power = np.log(spectrum[..., 0] ** 2 + spectrum[..., 1] ** 2 + 1e-9)
    cepstrum = cv2.dft(log_power, flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE)[..., 0]
    reach = min(height, width) // 4
    offsets = np.arange(-reach, reach + 1)
    return cepstrum[np.ix_(offsets, offsets)]


def estimate_motion(luminance: np.ndarray) -> Motion:
    """The likeliest line kernel. Its spectrum's evenly spaced zeros dip the cepstrum at its end."""
    cepstrum = _cepstrum(luminance)
    reach = len(cepstrum) // 2
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    radius = np.hypot(x, y)
    depth = -cepstrum / max(cepstrum[radius > reach / 2].std(), 1e-9)
    beyond = depth * (radius >= _MIN_MOTION_PX)
    row, column = np.unravel_index(beyond.argmax(), depth.shape)
    if (evidence := float(beyond[row, column])) <= 0:
        return Motion(0, 0, 0)
    halfway = (row + reach) // 2, (column + reach) // 2
    if depth[halfway] > evidence:  # a short line's dip repeats at twice its length
        row, column = halfway
    near = np.s_[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
    weights = depth[near].clip(0) ** 2
    end_x, end_y = (float(np.average(axis[near], weights=weights)) for axis in (x, y))
    angle_deg = math.degrees(math.atan2(end_y, end_x)) % 180
    return Motion(math.hypot(end_x, end_y), angle_deg, evidence)


def sharpness_along(luminance: np.ndarray, motion: Motion) -> float:
    """The steepest slope along `motion`, where 1 is the most that such a blur can leave."""
    x, y = slopes(luminance)
    angle = math.radians(motion.angle_deg)
    steepest = np.abs(x * math.cos(angle) + y * math.sin(angle))[1:-1, 1:-1].max()
    return float(steepest) * motion.length_px
