"""Camera movements, and pictures moved by them. Pixel i spans the coordinates i to i + 1."""

import math
from itertools import product

import cv2
import numpy as np

from augment.pixels import keeps_format, size_px

_SHAKE_HZ = (0.3, 1.8)  # sway of a hand-held or hovering camera
_FRAMES_PER_S = 30
_SHAKE_WAVES = 6


def movement(
    size: tuple[int, int],
    shift_px: tuple[float, float] = (0, 0),
    angle_deg: float = 0,
    scale: float = 1,
) -> np.ndarray:
    """The 3x3 matrix that turns clockwise and scales about the frame's centre, then shifts."""
    angle = math.radians(angle_deg)
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    x, y = size[0] / 2, size[1] / 2
    return np.array(
        [
            [cos, -sin, x + shift_px[0] - cos * x + sin * y],
            [sin, cos, y + shift_px[1] - sin * x - cos * y],
            [0, 0, 1],
        ]
    )


def resized(matrix: np.ndarray, size: tuple[int, int], new_size: tuple[int, int]) -> np.ndarray:
    """The same movement for another picture of the same field of view."""
    if size == new_size:
        return matrix
    factor = np.array([new_size[0] / size[0], new_size[1] / size[1], 1])
    return matrix * factor[:, None] / factor


def move_points(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def box_corners(xyxy: np.ndarray) -> np.ndarray:
    """(N, 4) boxes as (N, 4, 2) corners."""
    return xyxy[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)


class Shake:
    """A continuous wander of x, y, angle and zoom, each about uniform in -1 to 1 over time."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rate = math.tau / _FRAMES_PER_S * rng.uniform(*_SHAKE_HZ, (4, _SHAKE_WAVES))
        self._phase = rng.uniform(0, math.tau, (4, _SHAKE_WAVES))

    def at(self, frame: float) -> np.ndarray:
        # A sum of waves is close to normal, and erf makes a normal variable uniform.
        waves = np.sin(self._rate * frame + self._phase).sum(1) / math.sqrt(_SHAKE_WAVES)
        return np.array([math.erf(wave) for wave in waves])

    def heading_deg(self, frame: float) -> float:
        """The direction in which the picture's centre is moving."""
        x, y = (self.at(frame + 0.5) - self.at(frame - 0.5))[:2]
        return math.degrees(math.atan2(y, x)) % 180


def _between_centres(matrix: np.ndarray) -> np.ndarray:
    """The 2x3 matrix for OpenCV, whose coordinates count from the first pixel's centre."""
    (a, b, x), (c, d, y) = matrix[:2].tolist()
    return np.array([[a, b, x + (a + b - 1) / 2], [c, d, y + (c + d - 1) / 2]])


def warp_mask(mask: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Move a mask of any type without mixing its values. What enters the frame is 0."""
    native = mask.dtype in (np.uint8, np.uint16, np.float32)
    moved = cv2.warpAffine(
        mask if native else mask.astype(np.float64),
        _between_centres(matrix),
        size_px(mask),
        flags=cv2.INTER_NEAREST,
    )
    return moved.astype(mask.dtype, copy=False).reshape(mask.shape)


@keeps_format
def warp(
    image: np.ndarray, matrix: np.ndarray, targets: np.ndarray | None = None, nearest: bool = False
) -> np.ndarray:
    """Move a picture. The border mirrors it, with the copies of `targets` (xyxy) painted out.

    With `targets` unknown any mirrored pixel might belong to one, so the border is one colour.
    """
    width, height = size_px(image)
    colour = _typical_colour(image[:: height // 8 + 1, :: width // 8 + 1])
    forward = _between_centres(matrix)
    if targets is not None:
        image, origin = _with_mirrored_border(image, matrix, np.asarray(targets, float))
        forward[:, 2] -= forward[:, :2] @ origin
    flags = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
    return cv2.warpAffine(image, forward, (width, height), flags=flags, borderValue=colour)


def _typical_colour(pixels: np.ndarray) -> list[float]:
    """The median of each channel of (H, W) or (H, W, C) pixels."""
    flat = np.sort(pixels.reshape(pixels.shape[0] * pixels.shape[1], -1), axis=0)
    return flat[len(flat) // 2].tolist()


def _surrounding_colour(image: np.ndarray, x1: int, y1: int, x2: int, y2: int) -> list[float]:
    patch = image[y1:y2, x1:x2]
    sides = patch[:, 0], patch[0], patch[:, -1], patch[-1]
    # A side cut off by the frame may run through the target itself.
    whole = x1 > 0, y1 > 0, x2 < image.shape[1], y2 < image.shape[0]
    rim = [side for side, use in zip(sides, whole, strict=True) if use] or sides
    return _typical_colour(np.concatenate(rim)[None])


def _with_mirrored_border(
    image: np.ndarray, matrix: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, tuple[int, int]]:
    """The image extended as far as the move shows, and where its old corner now lies."""
    width, height = size = size_px(image)
    frame = np.array([[0, 0], [width, 0], size, [0, height]])
    seen = move_points(frame, np.linalg.inv(matrix))
    reach = np.array([-seen.min(0), seen.max(0) - size]) + 2
    (left, top), (right, bottom) = reach.astype(int).clip(0, size).tolist()
    extended = cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_REFLECT)

    targets = targets.reshape(-1, 2, 2)
    margin = 2 + 0.1 * (targets[:, 1:] - targets[:, :1])  # a target glows beyond its box
    padded = (targets + margin * [[-1], [1]] + [[0], [1]]).astype(int).clip(0, size)
    for (x1, y1), (x2, y2) in padded.tolist():
        columns, rows = _copies(x1, x2, width, left, right), _copies(y1, y2, height, top, bottom)
        if x1 < x2 and y1 < y2 and (copies := list(product(rows, columns))[1:]):
            colour = _surrounding_colour(image, x1, y1, x2, y2)
            for copy in copies:
                extended[copy] = colour
    return extended, (left, top)


def _copies(start: int, end: int, length: int, before: int, after: int) -> list[slice]:
    """Where a span lies on an axis extended by mirroring: itself first, then its reflections."""
    spans = [(start, end)]
    if start < before:
        spans.append((max(-end, -before), -start))
    if end > length - after:
        spans.append((2 * length - end, 2 * length - start))
    return [slice(before + low, before + high) for low, high in spans]
