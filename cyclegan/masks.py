"""Object masks from boxes alone. A shape prior carries what too few pixels cannot show."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Literal

import cv2
import numpy as np

Kind = Literal["person", "car", "heavy", "animal", "bird", "drone"]

_WORDS: dict[Kind, set[str]] = {
    "person": {"person", "people", "pedestrian", "human", "man", "woman", "child", "walker"},
    "heavy": {"truck", "bus", "minibus", "lorry", "trailer", "freight", "coach"},
    "car": {"car", "van", "minivan", "suv", "pickup", "vehicle", "taxi", "sedan", "automobile"},
    "animal": {
        *("animal", "deer", "boar", "sheep", "cattle", "cow", "dog", "antelope", "elephant"),
        *("horse", "goat", "pig", "zebra", "giraffe", "livestock", "wildlife"),
    },
    "bird": {"bird", "gull", "crow", "pigeon", "goose"},
    "drone": {"drone", "uav", "quadcopter", "multirotor"},
}
GRID, MARGIN = 24, 4  # every box is resampled to GRID cells a side, with a margin of background
_SIDE = GRID + 2 * MARGIN
_Y, _X = (np.mgrid[:_SIDE, :_SIDE].astype(np.float32) - (_SIDE - 1) / 2) / (GRID / 2)
_OUTSIDE = (np.maximum(abs(_X), abs(_Y)) > 1).ravel()
_COLOUR_SAMPLES = 48
# Lengths, squareness, and how loose the box may be. Lengths and paddings are in half-widths.
_BODIES = {
    "car": ((1.4, 1.8, 2.3, 3.0), 5.0, (0.03, 0.2, 0.4, 0.65)),
    "heavy": ((1.6, 2.4, 3.4, 5.0), 8.0, (0.03, 0.2, 0.4, 0.65)),
    "person": ((1.3, 2.0, 3.0), 2.3, (0.1, 0.5, 1.0, 1.6, 2.4)),
    "animal": ((1.5, 2.2, 3.2), 2.5, (0.05, 0.4, 0.9, 1.5)),
    "bird": ((1.3, 2.2, 3.5), 1.6, (0.1, 0.6, 1.3, 2.2)),
    "drone": ((1.2, 2.0, 3.2), 2.0, (0.1, 0.5, 1.0, 1.8)),
}


def kind_of(class_name: str) -> Kind | None:
    """Which signature a class gets, judged by the words in its name."""
    words = "".join(c if c.isalpha() else " " for c in class_name.lower()).split()
    stems = {*words, *(word.removesuffix("s") for word in words)}
    return next((kind for kind, known in _WORDS.items() if stems & known), None)


def box_window(xyxy: np.ndarray, shape: Sequence[int], margin_px: int = 0) -> tuple[slice, slice]:
    """The pixels that a box touches, plus a margin, within a picture of this shape."""
    limits = [shape[1], shape[0]]
    left, top = np.clip(np.floor(xyxy[:2]) - margin_px, 0, limits).astype(int)
    right, bottom = np.clip(np.ceil(xyxy[2:]) + margin_px, 0, limits).astype(int)
    return slice(top, max(top, bottom)), slice(left, max(left, right))


def masks_from_boxes(rgb: np.ndarray, xyxy: np.ndarray, kinds: Sequence[Kind | None]) -> np.ndarray:
    """An int32 picture that holds row + 1 on each object. Overlaps go to the likelier owner."""
    labels = np.zeros(rgb.shape[:2], np.int32)
    best = np.zeros(rgb.shape[:2], np.float32)
    for row, (box, kind) in enumerate(zip(xyxy, kinds, strict=True)):
        rows, columns = window = box_window(box, rgb.shape)
        if kind is None or not labels[window].size or (box[2:] <= box[:2]).any():
            continue
        cell = (box[2:] - box[:2]) / GRID
        origin = box[:2] + (0.5 - MARGIN) * cell - 0.5 - [columns.start, rows.start]
        odds = _odds(_resample(rgb, box, cell), kind, float(cell[0] / cell[1]))
        to_pixels = np.column_stack([np.diag(cell), origin])
        odds = cv2.warpAffine(odds, to_pixels, labels[window].shape[::-1], borderValue=(-9,))
        won = odds > best[window]
        labels[window][won], best[window][won] = row + 1, odds[won]
    return labels


def _resample(rgb: np.ndarray, box: np.ndarray, cell: np.ndarray) -> np.ndarray:
    origin = box[:2] + (0.25 - MARGIN) * cell - 0.5
    fine = cv2.warpAffine(
        rgb,
        np.column_stack([np.diag(cell / 2), origin]),
        (2 * _SIDE, 2 * _SIDE),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.resize(fine, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)


@cache
def _shapes(kind: Kind) -> tuple[np.ndarray, np.ndarray]:
    """Rounded bodies at every heading: distance inside the outline, and each one's box aspect."""
    lengths, power, paddings = _BODIES[kind]
    insides, aspects = [], []
    for angle, length, padding in product(np.linspace(0, np.pi, 20, False), lengths, paddings):
        cos, sin, dual = np.cos(angle), np.sin(angle), power / (power - 1)
        half_width = np.linalg.norm([length * cos, sin], dual) + padding
        half_height = np.linalg.norm([length * sin, cos], dual) + padding
        x, y = _X * half_width, _Y * half_height
        along, across = (x * cos + y * sin) / length, y * cos - x * sin
        insides.append(1 - (abs(along) ** power + abs(across) ** power) ** (1 / power))
        aspects.append(half_width / half_height)
    return np.array(insides, np.float32).reshape(len(insides), -1), np.log(aspects)


@cache
def _templates(kind: Kind) -> np.ndarray:
    return 1 / (1 + np.exp(-(12 * _shapes(kind)[0]).clip(-20, 20)))


def _odds(patch: np.ndarray, kind: Kind, aspect: float) -> np.ndarray:
    """Log odds that each cell is the object: the best-fitting shapes, corrected by colour."""
    insides, log_aspects = _shapes(kind)
    misfit = ((log_aspects - np.log(aspect)) / 0.15) ** 2
    prior = np.exp(misfit.min() - misfit)
    colours = patch.reshape(-1, 3)
    evidence = _colour_odds(colours, (prior / prior.sum()).astype(np.float32) @ _templates(kind))
    scores = 0.12 * (_templates(kind) @ evidence) - misfit / 2
    weights = np.exp(scores - scores.max())
    inside = (weights / weights.sum()).astype(np.float32) @ insides
    odds = (1.5 if kind == "person" else 8) * inside + evidence
    odds[_OUTSIDE] = np.minimum(odds[_OUTSIDE], -2)
    return cv2.GaussianBlur(odds.reshape(_SIDE, _SIDE), (0, 0), 0.5)


def _colour_odds(colours: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Compare each colour's density in the likely body with that in the likely background."""
    colours = colours - colours.mean(0)
    colours /= 4 + 0.18 * colours.std()
    squares = (colours**2).sum(1)

    def density(weights: np.ndarray) -> np.ndarray:
        total = np.cumsum(weights)
        picks = np.searchsorted(
            total, (np.arange(_COLOUR_SAMPLES) + 0.5) * total[-1] / _COLOUR_SAMPLES
        )
        closeness = 2 * colours[picks] @ colours.T - squares[picks, None] - squares
        return np.exp(np.maximum(closeness / 2, -20)).mean(0) + 0.003

    return np.log(density(expected**2) / density((1 - expected) ** 3)).clip(-3, 3)
