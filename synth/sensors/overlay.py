"""The text and reticles that cameras burn into their pictures."""

import cv2
import numpy as np
from numpy.random import Generator

_WORDS = ("AZ", "EL", "FOV", "ALT", "IR", "WH", "REC", "CAM", "ZOOM", "MAX", "MIN", "GPS", "x2.0")
_FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_PLAIN)


def _word(rng: Generator) -> str:
    a, b, c = rng.integers(1, 60, 3)
    stamps = (f"20{a:02}-{b % 12 + 1:02}-{c % 28 + 1:02}", f"{a % 24:02}:{b:02}:{c:02}")
    return str(rng.choice([*stamps, f"{a * 6}.{b:02}", f"-{c / 10}", *rng.choice(_WORDS, 2)]))


def _ideographs(ink: np.ndarray, corner: np.ndarray, side_px: float, rng: Generator) -> float:
    """Made-up signs of many strokes, as dense as Chinese characters. Returns their width."""
    count = int(rng.integers(2, 4))
    for number in range(count):
        strokes = rng.integers(0, 6, (rng.integers(5, 10), 2, 2)) / 5
        for stroke, axis in zip(strokes, rng.integers(0, 5, len(strokes)), strict=True):
            stroke[:, axis % 2] = stroke[0, axis % 2] if axis < 4 else stroke[:, 0]
        lines = (corner + (strokes * (0.9, -1) + (1.1 * number, 0)) * side_px).astype(np.int32)
        cv2.polylines(ink, list(lines), False, 255, 1 + (side_px > 19), cv2.LINE_AA)
    return 1.1 * count * side_px


def _write(ink: np.ndarray, rng: Generator) -> None:
    (height, width), font = ink.shape, int(rng.choice(_FONTS))
    size_px, thickness, dense = rng.uniform(8, 20), int(rng.integers(1, 3)), rng.random() < 0.5
    scale = cv2.getFontScaleFromHeight(font, round(size_px), thickness)
    for line in rng.choice([1, 1, 2, 3, -1, -1, -2], rng.integers(2, 6)):
        corner = np.array(
            [rng.choice([0.02, 0.02, 0.35, 0.6]) * width, line * 1.8 * size_px % height]
        )
        if ink[int(corner[1]) - 3, int(corner[0]) :].any():
            continue
        for _ in range(rng.integers(1, 6)):
            if dense and rng.random() < 0.5:
                corner[0] += _ideographs(ink, corner, size_px, rng) + size_px / 2
                continue
            word = _word(rng)
            cv2.putText(
                ink, word, corner.astype(int).tolist(), font, scale, 255, thickness, cv2.LINE_AA
            )
            corner[0] += cv2.getTextSize(word, font, scale, thickness)[0][0] + size_px


def _aim(ink: np.ndarray, rng: Generator) -> None:
    """Some of: a cross, a gate's corners, a scale of ticks, and a bar of grey levels."""
    size_px = np.array(ink.shape[::-1])
    signs, lines = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]), []
    inner, outer = np.sort(rng.uniform(0.005, 0.3, 2))
    if rng.random() < 0.75:
        lines += [np.outer((inner, outer), axis) for axis in ((1, 0), (-1, 0), (0, 1), (0, -1))]
    if not lines or rng.random() < 0.6:
        gate, arm = rng.uniform(0.04, 0.25), rng.uniform(0.5, 0.85)
        lines += [np.array([(arm, 1), (1, 1), (1, arm)]) * gate * sign for sign in signs]
    if rng.random() < 0.3:
        at = rng.choice([-0.42, 0, 0.42])
        lines += [np.array([(x, at - 0.01), (x, at + 0.01)]) for x in np.linspace(-0.3, 0.3, 13)]
    points = [((line + 0.5) * size_px).astype(np.int32) for line in lines]
    cv2.polylines(ink, points, False, 255, int(rng.choice([1, 1, 2])))
    if rng.random() < 0.25:
        top, left = size_px[1] // 5, size_px[0] * 19 // 20
        ink[top:-top, left : left + size_px[0] // 60] = np.linspace(255, 0, size_px[1] - 2 * top)[
            :, None
        ]


def with_overlay(
    picture: np.ndarray, text: bool, reticle: bool, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Mostly white, sometimes with a dark edge. Also gives how much of each pixel it covers."""
    ink = np.zeros_like(picture)
    shade = rng.choice([255, 255, 235, 200, 0])
    edged = rng.random() < 0.35
    for is_wanted, draw, own in zip((text, reticle), (_write, _aim), rng.spawn(2), strict=True):
        if is_wanted:
            draw(ink, own)
    cover = cv2.dilate(ink, np.ones((3, 3), np.uint8)) if edged else ink
    behind = cv2.multiply(picture, cv2.bitwise_not(cover), scale=1 / 255)
    return cv2.addWeighted(behind, 1, ink, shade / 255, 0), cover
