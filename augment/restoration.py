"""The EGD-YOLO paper's restoration: adaptive median, Richardson-Lucy, unsharp mask."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import cv2
import numpy as np

from augment import blind
from augment.blur import gaussian_blur, motion_kernel
from augment.pairs import length_scale
from augment.pixels import (
    Range,
    keeps_format,
    require,
    scene_range,
    size_px,
    to_type_of,
    working_copy,
)

# What `restore` must see before it acts. Values are shares of the range from black to white.
_MIN_IMPULSE_SHARE = 0.001
_MIN_NOISE_SIGMA = 7 / 255
_MIN_NOISE_SIGMA_AT_NIGHT = 14 / 255
_NIGHT_BRIGHTNESS = 0.22
_GRAIN_PER_STRIPE = 6
_MIN_MOTION_EVIDENCE = 14
_MIN_SHARPNESS_ALONG = 0.25  # of the picture's own contrast
_MAX_SHARPNESS_ALONG = 1.3
_MIN_EDGE_WIDTH_PX = 1.8  # on a 320 px frame
_MIN_EDGE_HEIGHT = 0.2

_EXTREME = 0.1  # how near black or white an impulse is, after JPEG has softened it
_LONE_STEP = 0.2
_SHORTEST_MOTION_PX = 3.0
_ACCELERATED = 5, 0.8  # rounds and momentum that restore as much as the paper's ten plain rounds
_PIECE_PX, _MAX_PIECES = 11, 6
_RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


def _normalised(image: np.ndarray, span: Range) -> np.ndarray:
    picture = image.astype(np.float32)
    if span[0]:
        picture -= np.float32(span[0])
    picture *= np.float32(1 / (span[1] - span[0]))
    return picture


def _stored(image: np.ndarray, picture: np.ndarray, span: Range) -> np.ndarray:
    if image.dtype == np.uint8:  # one pass, which rounds and saturates
        return cv2.addWeighted(picture, span[1] - span[0], picture, 0, span[0], dtype=cv2.CV_8U)
    return to_type_of(image, picture * (span[1] - span[0]) + span[0], span)


def _lone_impulses(luminance: np.ndarray) -> np.ndarray:
    """The values of the pixels that are nearly black or white and far from all eight neighbours."""
    above = cv2.dilate(luminance, _RING)
    below = cv2.erode(luminance, _RING)
    np.subtract(luminance, above, out=above)
    below -= luminance
    lone = np.flatnonzero((above > _LONE_STEP) | (below > _LONE_STEP))
    values, above, below = (plane.ravel()[lone] for plane in (luminance, above, below))
    salt, pepper = values > 1 - _EXTREME, values < _EXTREME
    if not (salt | pepper).any():
        return values[:0]
    # Heavy grain has tails of its own. The cap is for dense impulses, which pass for grain.
    step = float(np.clip(3 * blind.noise_sigma(luminance), _LONE_STEP, 2 * _LONE_STEP))
    return values[(salt & (above > step)) | (pepper & (below > step))]


def _is_extreme(luminance: np.ndarray, margin: float = 0.001) -> np.ndarray:
    return np.abs(luminance - 0.5) > 0.5 - margin


def _without_impulses(picture: np.ndarray, lone: np.ndarray) -> np.ndarray:
    """Black and white pixels take the 3x3 median, or the 5x5 one where that is an impulse too."""
    median = cv2.medianBlur(picture, 3)
    luminance, median_luminance = blind.grey(picture), blind.grey(median)
    hit = _is_extreme(luminance)
    if _is_extreme(lone).sum() < 0.9 * len(lone):  # compression has softened them
        hit |= _is_extreme(luminance, _EXTREME) & (np.abs(luminance - median_luminance) > _EXTREME)
    if (crowded := hit & _is_extreme(median_luminance)).any():
        median[crowded] = cv2.medianBlur(picture, 5)[crowded]
    return cv2.copyTo(median, hit.view(np.uint8), picture.copy())


def _without_noise(picture: np.ndarray, sigma: float) -> np.ndarray:
    """Pixels take the 3x3 median as far as noise explains their difference from it."""
    median = cv2.medianBlur(picture, 3)
    detail = picture - median
    variance = detail * detail
    np.maximum(cv2.blur(variance, (5, 5), variance), sigma**2 + 1e-12, out=variance)
    detail /= variance
    return cv2.scaleAdd(detail, -(sigma**2), picture, detail)


@keeps_format
def adaptive_median(image: np.ndarray, value_range: Range | None = None) -> np.ndarray:
    """A 3x3 median that replaces impulses and noise, and spares detail that stands above them."""
    span = value_range or scene_range(image)
    picture = _normalised(image, span)
    picture = _without_impulses(picture, _lone_impulses(blind.grey(picture)))
    if min(image.shape[:2]) >= blind.MIN_SIDE_PX:
        picture = _without_noise(picture, blind.noise_sigma(picture))
    return _stored(image, picture, span)


def _line_blur(length_px: float, angle_deg: float) -> Callable[[np.ndarray], np.ndarray]:
    """`motion_blur` for floats, which spares loading Numba.

    OpenCV skips a small kernel's zeros but takes a large one through the spectrum, which costs as
    much as many small ones. So a line is cut into pieces.
    """
    kernel = motion_kernel(length_px, angle_deg)
    reach_y, reach_x = np.floor_divide(kernel.shape, 2).tolist()
    rows, columns = np.nonzero(kernel)
    along = rows if reach_y > reach_x else columns
    count = -(-max(kernel.shape) // _PIECE_PX)
    if count == 1 or count > _MAX_PIECES:
        return lambda plane: cv2.filter2D(plane, -1, kernel, borderType=cv2.BORDER_REFLECT)
    pieces = []
    for number in range(count):
        own = along * count // max(kernel.shape) == number
        top, left = rows[own].min(), columns[own].min()
        pieces.append((top, left, kernel[top : rows[own].max() + 1, left : columns[own].max() + 1]))

    def blur(plane: np.ndarray) -> np.ndarray:
        height, width = plane.shape
        padded = cv2.copyMakeBorder(plane, reach_y, reach_y, reach_x, reach_x, cv2.BORDER_REFLECT)
        total = np.zeros_like(plane)
        for top, left, piece in pieces:
            part = padded[top : top + height + len(piece), left : left + width + piece.shape[1]]
            total += cv2.filter2D(part, -1, piece, anchor=(0, 0))[:height, :width]
        return total

    return blur


def _deconvolved(
    picture: np.ndarray, length_px: float, angle_deg: float, rounds: int, momentum: float = 0
) -> np.ndarray:
    floor = 0.02  # the ratio below is unstable near black
    blur = _line_blur(length_px, angle_deg)  # a centred line is its own mirror image
    planes = []
    for plane in cv2.split(picture):  # one at a time stays in the cache
        observed = plane.clip(0) + floor
        estimate = ahead = observed
        for _ in range(rounds):
            ratio = blur(ahead)
            better = blur(np.divide(observed, ratio, out=ratio))
            better *= ahead
            ahead = cv2.addWeighted(better, 1 + momentum, estimate, -momentum, 0)
            estimate = better
            np.maximum(ahead, floor / 10 if momentum else 0, out=ahead)
        planes.append(estimate - floor)
    return cv2.merge(planes)


@keeps_format
def richardson_lucy(
    image: np.ndarray,
    length_px: float,
    angle_deg: float,
    iterations: int = 10,
    value_range: Range | None = None,
) -> np.ndarray:
    """Undo `motion_blur` of this length and angle."""
    require(0 <= iterations <= 1000, f"iterations is from 0 to 1000, not {iterations}.")
    span = value_range or scene_range(image)
    picture = _deconvolved(_normalised(image, span), length_px, angle_deg, iterations)
    return _stored(image, picture, span)


def _sharpened(picture: np.ndarray, sigma_px: float, amount: float, threshold: float) -> np.ndarray:
    detail = picture - gaussian_blur(picture, sigma_px)
    detail *= np.abs(detail) >= threshold
    return cv2.scaleAdd(detail, amount, picture, detail)


@keeps_format
def unsharp_mask(
    image: np.ndarray,
    sigma_px: float = 1.0,
    amount: float = 1.5,
    threshold: float = 0.01,
    value_range: Range | None = None,
) -> np.ndarray:
    """Add `amount` times the detail finer than `sigma_px`, where it exceeds `threshold`."""
    span = value_range or scene_range(image)
    return _stored(image, _sharpened(_normalised(image, span), sigma_px, amount, threshold), span)


def restore(image: np.ndarray, always: bool = False) -> tuple[np.ndarray, list[dict[str, Any]]]:
    """Return the restored image and a JSON record of the steps that ran.

    Each step runs only on evidence of the fault it mends, so a clean frame comes back unchanged.
    `always` runs all three on every frame with the paper's settings.
    """
    plain = working_copy(image)
    steps: list[dict[str, Any]] = []
    if min(plain.shape[:2]) < blind.MIN_SIDE_PX:
        return image.copy(), steps
    span = scene_range(plain)
    picture = _normalised(plain, span)

    luminance = blind.grey(picture)
    lone = _lone_impulses(luminance)
    if (share := len(lone) / luminance.size) >= _MIN_IMPULSE_SHARE or always:
        luminance = blind.grey(picture := _without_impulses(picture, lone))
        steps.append({"name": "adaptive_median", "impulse_share": share})
    # The blur's zeros are easier to find before a median has reshaped the spectrum.
    motion = blind.estimate_motion(luminance)
    sigma = blind.noise_sigma(picture)
    if noisy := always or _is_noisy(luminance, sigma, picture.ndim == 3):
        luminance = blind.grey(picture := _without_noise(picture, sigma))
        steps.append({"name": "adaptive_median", "noise_sigma_of_255": 255 * sigma})

    smeared = _is_smeared(luminance, motion)
    if always and not smeared:  # a long kernel that is not there would wreck the picture
        motion = replace(motion, length_px=_SHORTEST_MOTION_PX)
    if smeared or always:
        rounds, momentum = (10, 0.0) if always else _ACCELERATED
        picture = _deconvolved(picture, motion.length_px, motion.angle_deg, rounds, momentum)
        steps.append({"name": "richardson_lucy", **asdict(motion)})

    sigma_px = 1.0 if always else None if noisy or smeared else _defocus_px(luminance)
    if sigma_px:
        picture = _sharpened(picture, sigma_px, 1.5, 0.01)
        steps.append({"name": "unsharp_mask", "sigma_px": sigma_px})

    if not steps:
        return image.copy(), steps
    return _stored(plain, picture, span).astype(image.dtype, copy=False).reshape(image.shape), steps


def _is_noisy(luminance: np.ndarray, sigma: float, in_colour: bool) -> bool:
    """Whether there is more noise than the camera's own grain.

    A colour camera is grainy at night. A thermal one is at high gain, and then shows stripes too.
    """
    if sigma < _MIN_NOISE_SIGMA:
        return False
    night = in_colour and luminance.mean() < _NIGHT_BRIGHTNESS
    floor = _MIN_NOISE_SIGMA_AT_NIGHT if night else _MIN_NOISE_SIGMA
    return sigma >= math.hypot(floor, _GRAIN_PER_STRIPE * blind.stripe_sigma(luminance, sigma))


def _is_smeared(luminance: np.ndarray, motion: blind.Motion) -> bool:
    """Repeating patterns dip the cepstrum too, but leave sharper edges than the blur, or none."""
    if motion.evidence < _MIN_MOTION_EVIDENCE:
        return False
    sharpness = blind.sharpness_along(luminance, motion)
    return _MIN_SHARPNESS_ALONG * float(np.ptp(luminance)) <= sharpness <= _MAX_SHARPNESS_ALONG


def _defocus_px(luminance: np.ndarray) -> float | None:
    """The sigma of the blur, if even the steepest edge is soft."""
    scale = max(1.0, length_scale(size_px(luminance)))
    slope = blind.steepest_slope(luminance)
    low, high = cv2.minMaxLoc(luminance)[:2]
    if slope * _MIN_EDGE_WIDTH_PX * scale > 0.6 * (high - low):  # no edge that wide is so steep
        return None
    width_px, height = blind.edge_width_px(luminance, slope, 2 * scale)
    soft = _MIN_EDGE_WIDTH_PX * scale <= width_px <= 10 * scale and height >= _MIN_EDGE_HEIGHT
    return width_px if soft else None
