"""Defocus and motion blur. Lengths are in the image's own pixels."""

import math

import cv2
import numpy as np

from augment.pixels import keeps_format, require, size_px

MAX_BLUR_PX = 4000
_REDUCED_SIGMA_PX = 1.7  # a Gaussian this wide has nothing left that its grid would alias


@keeps_format
def gaussian_blur(image: np.ndarray, sigma_px: float) -> np.ndarray:
    """Convolve with a Gaussian. A wide one is computed on a coarser grid, at a constant cost."""
    require(0 <= sigma_px <= MAX_BLUR_PX, f"sigma_px is from 0 to {MAX_BLUR_PX}, not {sigma_px}.")
    if sigma_px == 0:
        return image
    step = min(int(sigma_px / _REDUCED_SIGMA_PX), min(image.shape[:2]) // 8)
    if step < 2:
        return cv2.GaussianBlur(image, (0, 0), sigma_px, borderType=cv2.BORDER_REFLECT)
    step = 2 ** int(math.log2(step))
    width, height = size_px(image)
    coarse = image
    if width % step or height % step:
        coarse = cv2.copyMakeBorder(image, 0, -height % step, 0, -width % step, cv2.BORDER_REFLECT)
    padded_size = size_px(coarse)
    for _ in range(int(math.log2(step))):
        coarse = cv2.resize(coarse, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    # Averaging blocks and interpolating back add step^2 / 4 of the variance.
    remaining_px = math.sqrt(sigma_px**2 - step**2 / 4) / step
    coarse = cv2.GaussianBlur(coarse, (0, 0), remaining_px, borderType=cv2.BORDER_REFLECT)
    return np.ascontiguousarray(cv2.resize(coarse, padded_size)[:height, :width])


def _line_counts(length_px: float, angle_deg: float) -> np.ndarray:
    """How many of about 256 evenly spaced points on a centred line fall in each pixel."""
    require(0 <= length_px <= MAX_BLUR_PX, f"length_px is 0 to {MAX_BLUR_PX}, not {length_px}.")
    require(math.isfinite(angle_deg), f"angle_deg is a finite number, not {angle_deg}.")
    whole_px = max(1, round(length_px))
    points = whole_px * max(1, 256 // whole_px)
    if points == whole_px:
        points |= 1  # an even count would put every point on the edge between two pixels
    along = (np.arange(points) - (points - 1) / 2) * (length_px / points)
    angle = math.radians(angle_deg)
    x, y = (np.rint(along * part).astype(int) for part in (math.cos(angle), math.sin(angle)))
    reach_x, reach_y = abs(x[0]), abs(y[0])
    counts = np.zeros((2 * reach_y + 1, 2 * reach_x + 1), np.uint16)
    np.add.at(counts, (y + reach_y, x + reach_x), 1)
    return counts


def motion_kernel(length_px: float, angle_deg: float) -> np.ndarray:
    """The kernel of `motion_blur`: odd sides, centred, summing to 1."""
    counts = _line_counts(length_px, angle_deg)
    return (counts / counts.sum()).astype(np.float32)


@keeps_format
def motion_blur(image: np.ndarray, length_px: float, angle_deg: float) -> np.ndarray:
    """Average along a line. The angle runs clockwise from the x axis, as y points down."""
    counts = _line_counts(length_px, angle_deg)
    reach_y, reach_x = counts.shape[0] // 2, counts.shape[1] // 2
    padded = cv2.copyMakeBorder(image, reach_y, reach_y, reach_x, reach_x, cv2.BORDER_REFLECT)
    rows, columns = np.nonzero(counts)
    fits_16_bits = image.dtype == np.uint8 and counts.sum() <= 257
    out = np.empty((len(image), image[0].size), image.dtype)
    from augment import kernels

    kernels.average_taps(
        padded.reshape(len(padded), -1),
        np.ascontiguousarray(rows),
        columns * image[0, 0].size,
        counts[rows, columns].astype(np.uint16 if fits_16_bits else np.float32),
        np.float32(0.5 * (image.dtype.kind == "u")),
        out,
    )
    return out
