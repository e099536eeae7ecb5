"""Turning a false-colour thermal picture back into grey levels that rise with temperature."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from synth.datasets.pixels.images import is_grey, to_grey
from synth.datasets.pixels.palette_tables import palette_tables

AUTO, WHITE_HOT, BLACK_HOT = "auto", "white-hot", "black-hot"
NO_PALETTE = "no-palette"
REVERSED = "-reversed"
_TINT = "dji-tint"
_SAMPLE_PX, _MAX_COLOURS = 20_000, 400
_GREY_CHROMA = 10  # a pixel nearer to grey than this has no colour worth the name
_MIN_COLOURED_SHARE = 0.15  # below it, the colour is text, a logo or an isotherm on grey
# Distances are in Y, Cr and Cb. Codecs keep brightness better than colour, so it counts double.
_WEIGHTS = np.array([2, 1, 1], np.float32)
_FAR = 30.0  # a colour further from a palette, such as that of burnt-in text, costs no more
_MAX_MISFIT = 9.0  # the mean distance of a picture's colours from its palette
_MISFIT_PER_ROUGHNESS, _MAX_ROUGHNESS = 0.09, 60  # a codec mixes a noisy picture's colours more
_MIN_COLOURS, _EXACT_MISFIT = 5, 2.0  # fewer colours lie near some palette by chance
# What is added to the misfit when palettes are ranked.
_EDGE_COST = 0.4  # times the misfit at edges too, where a small object's colours all are
_UNUSED_COST = 2.5  # times the share that a picture leaves unused: cameras spread over all of it
_RED_IS_COLD = ("hsv", "gist-rainbow", "opencv-rainbow", "autumn")  # as in no camera
_RED_IS_COLD_COST = 0.3
_TIE, _EXPECTED_MARGIN = 0.3, 1.5
_MIN_PALETTE_CHROMA, _MAX_PALETTE_ROUGHNESS, _MAX_PALETTE_CELLS = 18, 100, 55
_BLACK_LUMA = 20
_MAX_CHROMA_SPREAD = 6.0


class _Colours(NamedTuple):
    """The distinct colours of a picture. Each set of weights adds up to 1."""

    points: np.ndarray
    weights: np.ndarray  # by their smooth pixels
    weights_with_edges: np.ndarray
    roughness: float  # the usual distance between a pixel and its neighbours

    @property
    def are_few(self) -> bool:
        return bool(np.count_nonzero(self.weights) < _MIN_COLOURS)


def palette_names() -> list[str]:
    return [AUTO, WHITE_HOT, BLACK_HOT, *palette_tables()]


def _points(rgb: np.ndarray) -> np.ndarray:
    ycrcb = cv2.cvtColor(np.ascontiguousarray(rgb).reshape(1, -1, 3), cv2.COLOR_RGB2YCrCb)
    return ycrcb[0] * _WEIGHTS


@cache
def _curve(name: str) -> np.ndarray:
    return _points(palette_tables()[name])


def _squared_distances(points: np.ndarray, curve: np.ndarray) -> np.ndarray:
    squared = points @ (-2 * curve.T)
    squared += (curve * curve).sum(1)
    squared += (points * points).sum(1)[:, None]
    return squared


def _sampled(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pixels on a grid, and how far each is from its neighbours."""
    step = max(1, round((image.size / 3 / _SAMPLE_PX) ** 0.5))
    padded = cv2.copyMakeBorder(image, 2, 2, 2, 2, cv2.BORDER_REPLICATE)
    height, width = image.shape[:2]

    def shifted(down: int, right: int) -> np.ndarray:
        return _points(padded[2 + down :, 2 + right :][:height:step, :width:step])

    points = shifted(0, 0)
    steps = [shifted(*offset) - points for offset in ((0, 2), (0, -2), (2, 0), (-2, 0))]
    return points, np.sqrt(np.max([np.einsum("ij,ij->i", s, s) for s in steps], 0))


def _chroma(points: np.ndarray) -> np.ndarray:
    return np.hypot(*(points[:, 1:] - 128).T)


def _trust(roughness: np.ndarray) -> np.ndarray:
    """Codecs mix the colours at edges, and text is all edge, so smooth pixels count for more."""
    return 1 / (1 + (roughness / max(20, np.percentile(roughness, 10))) ** 4)


def _cells(points: np.ndarray, side: int) -> np.ndarray:
    count = 255 // side + 1
    return (points // side).astype(np.intp) @ (count * count, count, 1)


def _distinct(points: np.ndarray, roughness: np.ndarray) -> _Colours:
    trust, cells = _trust(roughness), _cells(points, 12)
    total, count = np.bincount(cells, trust), np.bincount(cells)
    used = np.flatnonzero(total)
    used = used[np.argsort(-total[used] - count[used] / 20)[:_MAX_COLOURS]]
    total, count = total[used], count[used]
    sums = np.stack([np.bincount(cells, trust * axis)[used] for axis in points.T], 1)
    # A root, so that the colours of a small hot object are not lost among those of the ground.
    smooth, every = total**0.25 * (total >= min(0.5, total.max())), count**0.25
    centres = (sums / total[:, None]).astype(np.float32)
    return _Colours(
        centres, smooth / smooth.sum(), every / every.sum(), float(np.median(roughness))
    )


def _fitting_palettes(colours: _Colours, expected: str | None) -> list[str]:
    """The best palette, then any that fits as well but puts the colours in the opposite order."""
    fits = {}
    allowed = _MAX_MISFIT + min(colours.roughness, _MAX_ROUGHNESS) * _MISFIT_PER_ROUGHNESS
    allowed = _EXACT_MISFIT if colours.are_few else allowed
    for name in palette_tables().keys() - {_TINT}:
        squared = _squared_distances(colours.points, _curve(name))
        distances = np.sqrt(squared.min(1).clip(0, _FAR**2))
        if (misfit := distances @ colours.weights) <= allowed:
            unused = 0 if name == expected else np.mean(squared.min(0) > _FAR**2)
            cost = misfit + _EDGE_COST * distances @ colours.weights_with_edges
            cost += _UNUSED_COST * unused + _RED_IS_COLD_COST * (name in _RED_IS_COLD)
            levels = squared.argmin(1)
            fits[name] = cost, levels - levels @ colours.weights
    if not fits:
        return []
    least, best = min((cost, name) for name, (cost, _) in fits.items())
    if expected in fits and fits[expected][0] < least + _EXPECTED_MARGIN:
        return [expected]
    if best in _RED_IS_COLD and _objects_are_cold(fits[best][1], colours):
        return [best, best + REVERSED]  # more likely a rainbow that we lack, with red as hot
    if _objects_are_cold(-fits[best][1], colours):  # as they would be in the opposite order
        return [best]
    order = fits[best][1] * colours.weights
    return [best] + [
        name for name, (cost, levels) in fits.items() if cost < least + _TIE and levels @ order < 0
    ]


def _objects_are_cold(levels: np.ndarray, colours: _Colours) -> bool:
    """Whether the few pixels that stand out lie below the rest, which is rare in a real scene."""
    shares = colours.weights_with_edges**4 / (colours.weights_with_edges**4).sum()
    offsets = levels - levels @ shares
    return bool(offsets**3 @ shares < -((offsets**2 @ shares) ** 1.5))


def _is_a_palette(points: np.ndarray, roughness: np.ndarray) -> bool:
    """Whether the colours are strong and few. A photograph's are weak, or fill the colour space."""
    if len(np.unique(points @ np.array([1 << 16, 1 << 8, 1]))) < min(300, len(points) / 3):
        return True
    shares = np.bincount(_cells(points, 24), _trust(roughness))
    shares = shares[shares > 0] / shares.sum()
    cells_used = np.exp(-shares @ np.log(shares))
    return bool(
        np.median(_chroma(points)) > _MIN_PALETTE_CHROMA
        and np.median(roughness) < _MAX_PALETTE_ROUGHNESS
        and cells_used < _MAX_PALETTE_CELLS
    )


def _follows_brightness(colours: _Colours) -> bool:
    """Whether each brightness has one colour, so that brightness puts the colours in order."""
    points, weights = colours.points[colours.weights > 0], colours.weights[colours.weights > 0]
    luma, chroma = points[:, 0], points[:, 1:]
    near = np.exp(-(((luma[:, None] - luma) / 8) ** 2)) * weights
    expected = near @ chroma / near.sum(1, keepdims=True)
    spread = np.linalg.norm(chroma - expected, axis=1).clip(0, _FAR) @ weights
    return bool(spread <= _MAX_CHROMA_SPREAD)


def _is_tinted(image: np.ndarray) -> bool:
    """Whether red marks what is hotter than white. Red text is thin, with no white around it."""
    red, green, blue = cv2.split(image)
    marked = ((cv2.subtract(red, green) > 40) & (cv2.absdiff(green, blue) < 30)).view(np.uint8)
    if cv2.erode(marked, np.ones((19, 19), np.uint8)).any():
        return True
    rim = cv2.dilate(marked, np.ones((3, 3), np.uint8)) > marked
    return bool(rim.any() and np.median(green[rim]) > 170 and np.median(red[rim]) > 215)


def recognise(image: np.ndarray, expected: str | None = None) -> str | None:
    """The name of a picture's palette, or None if it has one whose order cannot be told.

    It is `WHITE_HOT` for grey and for an unknown palette that brightness puts in order, and
    `NO_PALETTE` for the colours of a photograph. `expected` wins a near tie.
    """
    if image.dtype != np.uint8 or is_grey(image):
        return WHITE_HOT
    points, roughness = _sampled(image)
    chroma = _chroma(points)
    if np.mean(chroma <= 1) > 0.4 and _is_tinted(image):
        return _TINT
    grey = chroma <= _GREY_CHROMA
    mostly_grey = grey.mean() > 1 - _MIN_COLOURED_SHARE
    # Many palettes begin in black, so a black sky says nothing about the rest.
    if mostly_grey and np.percentile(points[grey, 0], 95) > _BLACK_LUMA * _WEIGHTS[0]:
        return WHITE_HOT
    colours = _distinct(points, roughness)
    if fitting := _fitting_palettes(colours, expected):
        return fitting[0] if len(fitting) == 1 else None
    if colours.are_few and not mostly_grey:
        return NO_PALETTE
    if mostly_grey or _follows_brightness(colours):
        return WHITE_HOT
    return None if _is_a_palette(points, roughness) else NO_PALETTE


def shared_palette(images: Sequence[np.ndarray]) -> str | None:
    """The one palette that fits all of these pictures. Together they show more of it than one."""
    sampled = [_sampled(image) for image in images if image.dtype == np.uint8 and image.ndim == 3]
    if not sampled:
        return None
    points, roughness = map(np.concatenate, zip(*sampled, strict=True))
    fitting = _fitting_palettes(_distinct(points, roughness), None)
    return fitting[0] if len(fitting) == 1 else None


@lru_cache(maxsize=4)
def _known_levels(name: str) -> np.ndarray:
    """For each 24-bit colour, its level plus one, or 0 until a picture has had it."""
    return np.zeros(1 << 24, np.uint16)


def _nearest_levels(image: np.ndarray, name: str) -> np.ndarray:
    known = _known_levels(name)
    keys = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA).view("<u4")[..., 0] & 0xFFFFFF
    new = np.unique(keys[known.take(keys) == 0])
    for start in range(0, len(new), 4096):
        block = new[start : start + 4096]
        points = _points(block.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3])
        known[block] = _squared_distances(points, _curve(name)).argmin(1) + 1
    return (known.take(keys) - 1).astype(np.uint8)


def to_levels(image: np.ndarray, name: str) -> np.ndarray:
    """One channel that rises with temperature, from a picture in the palette `name`."""
    if name.endswith(REVERSED) or name == BLACK_HOT:
        levels = to_levels(image, WHITE_HOT if name == BLACK_HOT else name.removesuffix(REVERSED))
        return -levels if levels.dtype.kind == "f" else ~levels
    if name in (WHITE_HOT, NO_PALETTE) or image.ndim == 2 or image.dtype != np.uint8:
        return to_grey(image)
    return _nearest_levels(image, name)
