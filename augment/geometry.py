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
    matrix = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    centre = np.array(size) / 2
    matrix[:2, 2] = centre + shift_px - matrix[:2, :2] @ centre
    return matrix


def resized(matrix: np.ndarray, size: tuple[int, int], new_size: tuple[int, int]) -> np.ndarray:
    """The same movement for another picture of the same field of view."""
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
    shifted = matrix[:2].copy()
    shifted[:, 2] += matrix[:2, :2].sum(1) / 2 - 0.5
    return shifted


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
    moved = cv2.warpAffine(
        image,
        _between_centres(matrix),
        size_px(image),
        flags=cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_CONSTANT if targets is None else cv2.BORDER_REFLECT,
        borderValue=_typical_colour(image[::16, ::16]) if targets is None else 0,
    )
    if targets is not None and len(targets):
        _paint_out_copies(moved, image, matrix, np.asarray(targets, float))
    return moved


def _typical_colour(pixels: np.ndarray) -> list[float]:
    """The median of each channel of (H, W) or (H, W, C) pixels."""
    flat = np.sort(pixels.reshape(pixels.shape[0] * pixels.shape[1], -1), axis=0)
    return flat[len(flat) // 2].tolist()


def _paint_out_copies(
    moved: np.ndarray, image: np.ndarray, matrix: np.ndarray, targets: np.ndarray
) -> None:
    size = np.array(size_px(image))
    seen = move_points(box_corners(np.array([[0, 0, *size]]))[0], np.linalg.inv(matrix))
    seen_from, seen_to = seen.min(0), seen.max(0)
    margin = 2 + 0.1 * (targets[:, 2:] - targets[:, :2])  # a target glows beyond its box
    starts = np.floor(targets[:, :2] - margin).clip(0, size - 1)
    ends = np.ceil(targets[:, 2:] + margin).clip(starts + 1, size)
    first_tile, last_tile = (seen_from // size).astype(int), (seen_to // size).astype(int)
    for index in product(*map(range, first_tile, last_tile + 1)):
        tile = np.array(index)
        if not tile.any():
            continue
        low = tile * size + np.where(tile % 2, size - ends, starts)
        high = low + ends - starts
        shown = np.flatnonzero(((high > seen_from) & (low < seen_to)).all(1))
        outlines = move_points(box_corners(np.hstack([low, high])[shown]), matrix) - 0.5
        for row, outline in zip(shown, outlines, strict=True):
            (x1, y1), (x2, y2) = starts[row].astype(int), ends[row].astype(int)
            patch = image[y1:y2, x1:x2]
            # A side cut off by the frame may run through the target itself.
            sides = patch[:, 0], patch[0], patch[:, -1], patch[-1]
            whole = x1 > 0, y1 > 0, x2 < size[0], y2 < size[1]
            rim = [side for side, use in zip(sides, whole, strict=True) if use] or sides
            colour = _typical_colour(np.concatenate(rim)[None])
            cv2.fillConvexPoly(moved, np.rint(outline * 16).astype(np.int32), colour, shift=4)
