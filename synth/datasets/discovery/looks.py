"""What a few sampled pictures say about their camera. This is the weakest evidence."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from enum import IntEnum

import cv2
import numpy as np

from synth.datasets.discovery.places import Place, spaced
from synth.datasets.pixels import images, palettes, video
from synth.datasets.pixels.tone import to_uint8
from synth.datasets.problems import BadData

_SAMPLE = 6
_MAX_SIDE_PX = 640
_MOSTLY = 0.9
_EDGE_MAP_PX = (48, 40)
_MIN_EDGE_CORRELATION = 0.4


class Look(IntEnum):
    """The higher, the more like thermal."""

    COLOUR = 0
    PALETTE = 1  # false colour, or grey with coloured text burnt in
    GREY = 2


class Sampler:
    """Decodes each sampled file once."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[Look, np.ndarray] | None] = {}

    def _describe(self, place: Place) -> tuple[Look, np.ndarray] | None:
        if place.file not in self._seen:
            self._seen[place.file] = None
            with contextlib.suppress(BadData):  # reported when the frame itself is read
                image = _first_picture(place)
                step = -(-max(image.shape) // _MAX_SIDE_PX)
                image = np.ascontiguousarray(image[::step, ::step])
                self._seen[place.file] = _look(image), _edge_map(image)
        return self._seen[place.file]

    def look(self, places: Sequence[Place]) -> Look:
        """The least thermal look among a sample, since a visible camera is grey at night."""
        least = None
        for described in filter(None, map(self._describe, spaced(places, _SAMPLE))):
            least = described[0] if least is None else min(least, described[0])
            if least == Look.COLOUR:
                break
        return least or Look.COLOUR

    def show_the_same(self, pairs: Iterable[tuple[Place, Place]]) -> bool:
        """Whether the edges of each pair lie in the same places, as in registered pictures."""
        scores = []
        for pair, _ in zip(pairs, range(3), strict=False):
            one, other = map(self._describe, pair)
            if one and other:
                scores.append(np.vdot(one[1], other[1]))
        return bool(scores and np.median(scores) > _MIN_EDGE_CORRELATION)


def _first_picture(place: Place) -> np.ndarray:
    if place.file.lower().endswith(video.VIDEO_SUFFIXES):
        return video.VideoFrame(0, (0, 0), False).read(place.file)
    return images.read_image(place.file)


def _look(image: np.ndarray) -> Look:
    if images.is_grey(image):
        return Look.GREY
    if np.mean(np.ptp(image, axis=2) <= images.GREY_TOLERANCE) > _MOSTLY:
        return Look.PALETTE
    palette = palettes.recognise(image)
    return Look.COLOUR if palette in (palettes.NO_PALETTE, palettes.WHITE_HOT) else Look.PALETTE


def _edge_map(image: np.ndarray) -> np.ndarray:
    """Edge strength at unit length. Unlike brightness, it is much the same in both bands."""
    small = cv2.resize(to_uint8(image), _EDGE_MAP_PX, interpolation=cv2.INTER_AREA)
    across, down = np.gradient(np.atleast_3d(small).astype(np.float32), axis=(0, 1))
    edges = np.hypot(across, down).mean(2)[1:-1, 1:-1]
    edges -= edges.mean(1, keepdims=True)  # a horizon would match in unrelated pictures
    return edges / max(float(np.linalg.norm(edges)), 1e-6)
