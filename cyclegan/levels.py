"""Between stored pixel values and the 0..1 range that the networks and signatures work in."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from cyclegan.errors import TranslatorError

DARK_LEVEL = 0.16  # a frame is dark if three quarters of it is below this grey level


@dataclass(frozen=True)
class Window:
    """The stored values that map to 0 and 1, and the type that they are stored in."""

    low: float = 0.0
    high: float = 255.0
    dtype: str = "uint8"

    def __post_init__(self) -> None:
        if self.dtype not in ("uint8", "uint16", "float32") or not self.low < self.high:
            raise TranslatorError(f"{self} is not a range of 8-bit, 16-bit or float values.")

    @classmethod
    def fit(cls, images: Iterable[np.ndarray]) -> Window:
        """The whole range for 8 bits; otherwise the range in use, less stuck pixels."""
        dtypes, low, high = set(), np.inf, -np.inf
        for image in images:
            dtypes.add(image.dtype.name)
            if image.dtype != np.uint8:
                ends = np.nanpercentile(image, [0.01, 99.99])
                low, high = min(low, ends[0]), max(high, ends[1])
        if len(dtypes) > 1:
            raise TranslatorError(
                f"The thermal images mix {' and '.join(sorted(dtypes))} pixels. Use one kind."
            )
        if dtypes == {"uint8"}:
            return cls()
        margin = 0.05 * (high - low) or 1.0
        return cls(float(low - margin), float(high + margin), dtypes.pop())

    def to_unit(self, image: np.ndarray) -> np.ndarray:
        if image.dtype.name != self.dtype:
            raise TranslatorError(f"Expected {self.dtype} thermal pixels, found {image.dtype}.")
        unit = (image.astype(np.float32) - self.low) / (self.high - self.low)
        return np.nan_to_num(unit, copy=False).clip(0, 1, out=unit)

    def from_unit(self, unit: np.ndarray) -> np.ndarray:
        values = unit.clip(0, 1) * (self.high - self.low) + self.low
        if self.dtype == "float32":
            return values.astype(np.float32)
        return np.rint(values).clip(0, np.iinfo(self.dtype).max).astype(self.dtype)


def as_rgb8(image: np.ndarray) -> np.ndarray:
    """Any visible picture as (H, W, 3) uint8. Float pictures are taken to run from 0 to 1."""
    if image.dtype != np.uint8:
        image = cv2.convertScaleAbs(image, alpha=1 / 257 if image.dtype == np.uint16 else 255)
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def as_plane(image: np.ndarray) -> np.ndarray:
    """A thermal picture as (H, W), even if it was stored in three channels."""
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def is_too_dark(rgb: np.ndarray) -> bool:
    """Whether the camera recorded too little of the scene for a translation to mean much."""
    stride = max(1, min(rgb.shape[:2]) // 64)
    grey = as_plane(as_rgb8(np.ascontiguousarray(rgb[::stride, ::stride])))
    return bool(np.percentile(grey, 75) < 255 * DARK_LEVEL)
