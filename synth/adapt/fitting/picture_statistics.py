"""Numbers that say more about a picture's camera than about its scene."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from synth.render.filters import blur

_BAND_EDGES_PX = (0, 0.7, 1.4, 2.8, 5.6)
_TONES = (0.0003, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 0.9997)
_QUIET, _BUSY, _EDGES = 0.3, 0.85, 0.99  # shares of the pixels that vary less
_FLOOR = 0.02  # grey levels; it keeps the logarithms of a flat picture finite
_BORDER_SHARE = 0.18  # of the height, where text is usually written
_INK_LEVELS, _INK_GREY = 55, 170


def _ranked(values: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    ordered = np.sort(values, axis=None)
    return ordered[(np.array(shares) * ordered.size).astype(int)]


def _tone(grey: np.ndarray) -> list[float]:
    levels = _ranked(grey[::3, ::3], _TONES)
    gaps = np.diff(levels) + 0.5
    coarse = cv2.resize(grey, (10, 8), interpolation=cv2.INTER_AREA)
    corners = np.sort(coarse[::7, ::9], axis=None)
    rise = (corners[1:3].mean() - np.median(coarse[2:6, 3:7])) / (gaps[2:6].sum() + 4)
    return [*levels[::2], *np.log(gaps / gaps.sum()), np.log(gaps[2:6].sum()), rise]


def _detail(grey: np.ndarray) -> list[float]:
    """How the contrast of quiet places, which is noise, and of edges falls with their size."""
    smooth = [blur(grey, sigma_px)[::2, ::3] for sigma_px in _BAND_EDGES_PX]
    bands = [np.abs(fine - coarse) for fine, coarse in pairwise(smooth)]
    levels = np.log([_ranked(band, (_QUIET, _BUSY, _EDGES)) + _FLOOR for band in bands])
    widest = np.log(smooth[-1].std() + _FLOOR) - levels[-1, 1]
    return [*np.diff(levels, axis=0).ravel(), *levels[0], *np.diff(levels[0]), widest]


def _patterns(grey: np.ndarray) -> list[float]:
    """Stripes, JPEG's blocks, interlacing and lone pixels."""
    across, down = (cv2.Sobel(grey, -1, *order, ksize=1) for order in ((2, 0), (0, 2)))
    typical, edges = np.transpose(
        [_ranked(abs(d[::3, ::3]), (0.7, _EDGES)) for d in (across, down)]
    )
    most = float(typical.mean()) + 1
    columns, rows = (
        np.log(np.median(abs(bends.clip(-most, most).mean(axis))) / most + 1e-3)
        for axis, bends in enumerate((across, down))
    )
    steps = np.minimum(abs(np.diff(grey[::3], axis=1)), 2 * most).mean(0)
    blocks = np.log((steps[7::8].mean() + _FLOOR) / (steps[3::8].mean() + _FLOOR))
    flat = np.mean(across[::3, ::3] == 0)
    return [columns, rows, rows - columns, blocks, flat, *np.diff(np.log(edges + 1))]


def picture_statistics(picture: np.ndarray) -> np.ndarray:
    grey, border = picture.astype(np.float32), round(_BORDER_SHARE * len(picture))
    middle = grey[border:-border]
    return np.array([*_tone(grey), *_detail(middle), *_patterns(middle)])


class Overlays(NamedTuple):
    text: bool
    reticle: bool


def find_overlays(picture: np.ndarray) -> Overlays:
    """Both are thin, bright strokes: text in a level row, and a reticle mirrored in the centre."""
    ridges = cv2.morphologyEx(picture, cv2.MORPH_TOPHAT, np.ones((5, 5), np.uint8))
    ink = ((ridges > _INK_LEVELS) & (picture > _INK_GREY)).astype(np.uint8)
    words = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((3, 11), np.uint8))
    _, top, width, height, area = cv2.connectedComponentsWithStats(words)[2][1:].T
    is_word = (
        (height >= 7) & (height <= 28) & (width > 2.5 * height) & (area > 0.7 * width * height)
    )
    is_outside = abs((top + height / 2) / len(picture) - 0.5) > 0.25
    level, upright = (
        cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(s, np.uint8)) for s in ((1, 9), (9, 1))
    )
    lines = cv2.bitwise_or(level, upright)
    mirrored = int((lines * cv2.dilate(lines, np.ones((5, 5), np.uint8))[::-1, ::-1]).sum())
    return Overlays(bool((is_word & is_outside).any()), mirrored > max(30, 0.3 * lines.sum()))
