"""Finding pictures that show the same view, without comparing every pair.

Two pictures are alike when their fine detail correlates, at the best shift. Brightness, contrast,
noise, blur, size and a level horizon make little difference.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from synth.core.seeding import generator
from synth.datasets.pixels.images import to_grey
from synth.datasets.pixels.tone import to_uint8

SIDE_PX = 48
MAX_SHIFT_PX = 16  # of `SIDE_PX`
_MIN_DETAIL_LEVELS = 0.05  # root mean square; below it a picture is blank and like no other
_MIN_COVER = 0.25  # detail must fill this share of both pictures before a shift is allowed
_LEAF_PICTURES = 1024  # within a leaf, every pair is compared
_CANDIDATES = 2  # for each picture, description and search
_SEARCHES = 6  # each with other leaves, where one leaf cannot hold all
_MIN_CANDIDATE_SCORE = 0.3
_MIN_SIGNATURE_SCORE = 0.9


def detail_map(image: np.ndarray) -> np.ndarray:
    """A small int8 picture of the local contrast. It is all zero for a blank image."""
    grey = to_grey(to_uint8(image)).astype(np.float32)
    small = cv2.resize(grey, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
    detail = cv2.GaussianBlur(small, (0, 0), 0.8) - cv2.GaussianBlur(small, (0, 0), 2.5)
    for axis in (1, 0):  # a horizon or a sensor's stripes would match in unrelated pictures
        detail -= np.sort(detail, axis).take([SIDE_PX // 2], axis)
    energy = detail * detail
    if (mean := energy.mean()) < _MIN_DETAIL_LEVELS**2:
        return np.zeros((SIDE_PX, SIDE_PX), np.int8)
    detail /= np.sqrt(cv2.GaussianBlur(energy, (0, 0), 3) + 0.1 * mean)
    return (32 * (detail - detail.mean())).round().clip(-127, 127).astype(np.int8)


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    rows = rows.reshape(len(rows), math.prod(rows.shape[1:])).astype(np.float32)
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-6)[:, None]


def _spectrum(detail: np.ndarray) -> np.ndarray:
    padded = np.zeros((SIDE_PX + MAX_SHIFT_PX,) * 2, np.float32)
    padded[:SIDE_PX, :SIDE_PX] = detail
    return cv2.dft(padded)


def _cover(detail: np.ndarray) -> float:
    """The share of the picture that holds its detail: 2/pi for noise, near 0 for a lone spot."""
    return cv2.norm(detail, cv2.NORM_L1) ** 2 / (detail.size * cv2.norm(detail, cv2.NORM_L2SQR))


def likeness(one: np.ndarray, other: np.ndarray) -> float:
    """The correlation of two detail maps: 1 for copies, and about 0.15 for unrelated pictures."""
    scale = cv2.norm(one) * cv2.norm(other)
    if not scale:
        return 0.0
    if min(_cover(one), _cover(other)) < _MIN_COVER:  # any spot can be shifted onto any other
        return float(np.vdot(one.astype(np.float32), other)) / scale
    product = cv2.mulSpectrums(_spectrum(one), _spectrum(other), 0, conjB=True)
    return float(cv2.idft(product, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT).max()) / scale


def _coarse(details: np.ndarray) -> np.ndarray:
    return details.reshape(-1, SIDE_PX // 3, 3, SIDE_PX // 3, 3).mean((2, 4), np.float32)


def signature(detail: np.ndarray) -> np.ndarray:
    """A detail map in 256 bytes: enough to know a copy again, but not a shifted view."""
    return _coarse(detail).round().astype(np.int8).ravel()


def matching_signatures(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each signature of `first`, the row of `second` that shows the same picture, or -1."""
    found = np.full(len(first), -1)
    rows = [np.flatnonzero(side.any(1)) for side in (first, second)]
    vectors = _unit_rows(np.concatenate([first[rows[0]], second[rows[1]]]))
    count, random = len(rows[0]), generator(0, 0, "signatures")
    for _ in range(_SEARCHES if len(vectors) > _LEAF_PICTURES else 1):
        for leaf in _leaves(vectors, np.arange(len(vectors)), random):
            own, others = leaf[leaf < count], leaf[leaf >= count]
            if len(own) and len(others):
                scores = vectors[own] @ vectors[others].T
                same = scores.max(1) >= _MIN_SIGNATURE_SCORE
                found[rows[0][own[same]]] = rows[1][others[scores.argmax(1)[same]] - count]
    return found


def _strengths(details: np.ndarray) -> np.ndarray:
    """How strong each low frequency is, against the other pictures. A shift keeps that."""
    spectra = np.abs(np.fft.rfft2(details.astype(np.float32)))
    return np.sqrt(np.concatenate([spectra[:, :12, :12], spectra[:, -12:, :12]], 1))


class LikenessSearch:
    """Proposes pairs worth comparing, in time proportional to n log n."""

    def __init__(self, details: Sequence[np.ndarray]) -> None:
        self._details = details
        self._rows = np.flatnonzero([detail.any() for detail in details])
        self._scores: dict[tuple[int, int], float] = {}
        self._descriptions = []
        blocks = [self._rows[at : at + 1024] for at in range(0, len(self._rows), 1024)]
        for describe in (_coarse, _strengths) if blocks else ():
            rows = np.concatenate(
                [_unit_rows(describe(np.array([details[row] for row in b]))) for b in blocks]
            )
            if describe is _strengths and len(rows) > 8:
                rows = _unit_rows(rows - rows.mean(0))
            self._descriptions.append(rows)

    @property
    def searches(self) -> int:
        """How many values of `attempt` give different candidates."""
        return 1 if len(self._rows) <= _LEAF_PICTURES else _SEARCHES

    def score(self, one: int, other: int) -> float:
        pair = (one, other) if one < other else (other, one)
        if pair not in self._scores:
            self._scores[pair] = likeness(self._details[one], self._details[other])
        return self._scores[pair]

    def candidates(self, sides: np.ndarray, attempt: int) -> Iterator[tuple[int, int]]:
        """For each picture, the likeliest few of those on another side than its own."""
        random = generator(0, attempt, "likeness")
        for vectors in self._descriptions:
            for leaf in _leaves(vectors, np.arange(len(vectors)), random):
                rows = self._rows[leaf]
                scores = vectors[leaf] @ vectors[leaf].T
                scores[sides[rows, None] == sides[rows]] = -1
                for _ in range(_CANDIDATES):
                    best = np.arange(len(leaf)), scores.argmax(1)
                    likely = scores[best] > _MIN_CANDIDATE_SCORE
                    yield from zip(
                        rows[likely].tolist(), rows[best[1][likely]].tolist(), strict=True
                    )
                    scores[best] = -1


def _leaves(
    vectors: np.ndarray, rows: np.ndarray, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Halve the rows along the line between two of them, until the parts are small."""
    if len(rows) <= _LEAF_PICTURES:
        yield rows
        return
    one, other = random.choice(rows, 2, replace=False)
    order = np.argsort(vectors[rows] @ (vectors[one] - vectors[other]), kind="stable")
    for half in np.array_split(rows[order], 2):
        yield from _leaves(vectors, half, random)
