"""Mapping 16-bit and float images to 8 bits."""

from dataclasses import dataclass

import cv2
import numpy as np

from synth.core.errors import SynthError

Window = tuple[float, float]  # the source values that become 0 and 255
PERCENTILES = (0.01, 99.99)
_BULK_PERCENTILES = (2, 98)
_REACH_BULKS = 8  # how far beyond the bulk of the scene the window follows a hot or cold object
_HEADROOM = 0.25  # of the scene's range, kept free above it for a target of a pixel or two
_MIN_FILL_SHARE, _MIN_SCENE_SHARE = 0.001, 0.02
_FILL_EDGE = np.ones((5, 5), np.uint8)  # warping blends a border into the pixels beside it
_NEIGHBOURS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], np.uint8)
_SAMPLE = 40_000
_LARGEST_VALUE = 1e30  # above it, a float is a no-data value such as -3.4e38


@dataclass(frozen=True)
class ToneMap:
    """A linear map: `percentile` or `minmax` of each image, or a fixed `LOW:HIGH` for all."""

    rule: str = "percentile"

    def __post_init__(self) -> None:
        if self.rule not in ("percentile", "minmax"):
            self._fixed_window()

    def _fixed_window(self) -> Window:
        try:
            low, high = map(float, self.rule.split(":"))
        except ValueError:
            low = high = 0.0
        if not -np.inf < low < high < np.inf:
            raise SynthError(
                f"Unknown tone map '{self.rule}'. Use percentile, minmax, or LOW:HIGH with LOW "
                "below HIGH, such as 27315:31315."
            )
        return low, high

    def window(self, image: np.ndarray) -> Window:
        if ":" in self.rule:
            return self._fixed_window()
        values = image.astype(np.float32)
        valid = np.abs(values) < _LARGEST_VALUE
        if not valid.any():
            return 0.0, 0.0
        if self.rule == "minmax":
            return _extremes(values, valid)
        return _scene_window(values, _without_fill(values, valid))


def scene_mask(image: np.ndarray) -> np.ndarray:
    """Which pixels show the scene, and are not a border or a no-data value."""
    values = image.astype(np.float32, copy=False)
    valid = np.abs(values) < _LARGEST_VALUE
    return _without_fill(values, valid) if valid.any() else valid


def _extremes(values: np.ndarray, valid: np.ndarray) -> Window:
    kept = values if valid.all() else values[valid]
    return float(kept.min()), float(kept.max())


def _percentiles(values: np.ndarray, valid: np.ndarray, ranks: tuple[float, ...]) -> list[float]:
    step = values.size // _SAMPLE | 1
    sample = values.ravel()[::step][valid.ravel()[::step]]
    ordered = np.sort(sample if len(sample) > _SAMPLE / 40 else values[valid])
    return [float(ordered[round(rank / 100 * (len(ordered) - 1))]) for rank in ranks]


def _without_fill(values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """Leave out borders and no-data: one exact value, at an end of the range, far from the rest."""
    for end in (0, 1, 0):  # a no-data value and a zero border may both lie below
        fill = _extremes(values, valid)[end]
        is_fill = values == fill
        if np.count_nonzero(is_fill) < _MIN_FILL_SHARE * values.size:
            continue
        rest = valid & ~cv2.dilate(is_fill.view(np.uint8), _FILL_EDGE).view(bool)
        if np.count_nonzero(rest) < _MIN_SCENE_SHARE * values.size:
            continue
        low, high = _percentiles(values, rest, (0.5, 99.5))
        if 0 < (high - low) / 2 < max(low - fill, fill - high):
            valid = rest
    return valid


def _scene_window(values: np.ndarray, valid: np.ndarray) -> Window:
    """The range of the scene. What lies outside it, such as a fire, becomes black or white."""
    low, middle, high = _percentiles(
        values, valid, (_BULK_PERCENTILES[0], 50, _BULK_PERCENTILES[1])
    )
    reach = _REACH_BULKS * (high - low) or np.inf
    floor, ceiling = low - reach, high + reach
    # A median of 3x3 pixels removes dead pixels and lines, and keeps objects of that size.
    smooth = cv2.medianBlur(values if valid.all() else np.where(valid, values, middle), 3)
    coldest, hottest = _extremes(smooth, smooth >= floor)
    hottest = min(hottest, ceiling)
    margin = max(hottest - coldest, high - low) / 2
    ordinary = (
        valid & (values >= min(coldest, low) - margin) & (values <= max(hottest, high) + margin)
    )
    low, usual_high, high = _percentiles(values, ordinary, (PERCENTILES[0], 99.9, PERCENTILES[1]))
    beyond = valid & (values > ceiling)
    if beyond.any():  # one such pixel alone is stuck; two side by side are a target
        valid = valid & (~beyond | cv2.dilate(beyond.view(np.uint8), _NEIGHBOURS).view(bool))
    headroom = min(usual_high + _HEADROOM * (usual_high - low), _extremes(values, valid)[1])
    low, high = min(low, coldest), max(min(high, ceiling), hottest, headroom)
    return (low, high) if low < high else _extremes(values, valid)


def to_uint8(image: np.ndarray, window: Window | None = None) -> np.ndarray:
    """Map `window`, by default that of the scene, to 0..255. 8-bit is returned as is."""
    if image.dtype == np.uint8:
        return image
    low, high = window or ToneMap().window(image)
    clipped = np.fmin(np.fmax(image.astype(np.float32), low), high)  # and no-data becomes black
    return ((clipped - low) * (255 / (high - low) if high > low else 1)).round().astype(np.uint8)
