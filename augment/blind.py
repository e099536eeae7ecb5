"""Measure noise and blur from the picture alone. Pictures here are float32, black 0, white 1."""

import math
from dataclasses import dataclass
from functools import lru_cache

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
    sizes = np.abs(values).ravel()
    sizes.sort()  # with vector instructions, this is quicker than `np.median`
    return 1.4826 * float(sizes[(len(sizes) - 1) // 2] + sizes[len(sizes) // 2]) / 2


def noise_sigma(picture: np.ndarray) -> float:
    """Sigma of white noise, from the median size of the mixed second difference (Immerkaer)."""
    stride = max(2, min(picture.shape[:2]) // 128)
    rows = np.arange(0, len(picture), stride)
    above = np.where(rows > 0, rows - 1, 1)
    below = np.where(rows + 1 < len(picture), rows + 1, rows - 1)
    down = cv2.addWeighted(picture[above] + picture[below], 1, picture[rows], -2, 0)
    fine = cv2.filter2D(down, -1, _SECOND_DIFFERENCE[None] / np.float32(math.sqrt(6)))
    return _robust_sigma(fine[:, ::stride])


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


def steepest_slope(luminance: np.ndarray) -> float:
    x, y = slopes(luminance)
    return float(cv2.magnitude(x, y, x).max())


def edge_width_px(luminance: np.ndarray, slope: float, probe_px: float) -> tuple[float, float]:
    """Sigma of the steepest edge, whose slope is given, and its height.

    An edge of sigma s has a slope in proportion to 1 / sqrt(s^2 + p^2) after a blur of sigma p.
    """
    probed = steepest_slope(gaussian_blur(luminance, probe_px))
    width_px = probe_px / math.sqrt(max((slope / max(probed, 1e-9)) ** 2 - 1, 1e-3))
    return width_px, slope * width_px * math.sqrt(math.tau)


@lru_cache(maxsize=4)
def _spectrum_tables(width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """A fading window, and 1 where OpenCV's packed spectrum holds a real part."""
    impulse = np.zeros((height, width), np.float32)
    impulse[0, 0] = 1
    return cv2.createHanningWindow((width, height), cv2.CV_32F), cv2.dft(impulse)


def _cepstrum(luminance: np.ndarray) -> np.ndarray:
    """The cepstrum of the picture's middle, out to a quarter of it, with the origin centred."""
    height, width = (min(side, _MAX_SPECTRUM_PX) // 32 * 32 for side in luminance.shape)
    top, left = (luminance.shape[0] - height) // 2, (luminance.shape[1] - width) // 2
    middle = luminance[top : top + height, left : left + width]
    window, is_real = _spectrum_tables(width, height)
    faded = middle - np.float32(cv2.mean(middle)[0])
    spectrum = cv2.dft(np.multiply(faded, window, out=faded), faded)
    power = cv2.mulSpectrums(spectrum, spectrum, 0, conjB=True)
    power += 1e-9
    log_power = np.multiply(cv2.log(power, power), is_real, out=power)
    cepstrum = cv2.idft(log_power, spectrum, cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)
    reach = min(height, width) // 4
    offsets = np.arange(-reach, reach + 1)
    return cepstrum[offsets].take(offsets, 1)


@lru_cache(maxsize=4)
def _cepstrum_grid(reach: int) -> tuple[np.ndarray, ...]:
    """x, y, the outer part that gives the level of chance, and where a kernel can end."""
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    radius = np.hypot(x, y)
    return x, y, (radius > reach / 2).view(np.uint8), radius >= _MIN_MOTION_PX


def estimate_motion(luminance: np.ndarray) -> Motion:
    """The likeliest line kernel. Its spectrum's evenly spaced zeros dip the cepstrum at its end."""
    cepstrum = _cepstrum(luminance)
    reach = len(cepstrum) // 2
    x, y, outer, far_enough = _cepstrum_grid(reach)
    depth = cepstrum / -max(cv2.meanStdDev(cepstrum, mask=outer)[1].item(), 1e-9)
    beyond = depth * far_enough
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
