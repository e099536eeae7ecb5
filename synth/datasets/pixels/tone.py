"""Mapping 16-bit and float images to 8 bits."""

from dataclasses import dataclass

import numpy as np

from synth.core.errors import SynthError

Window = tuple[float, float]  # the source values that become 0 and 255
PERCENTILES = (0.01, 99.99)  # drops stuck pixels, yet keeps a hot target of a few dozen pixels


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
        values = image[np.isfinite(image)] if image.dtype.kind == "f" else image
        if not values.size:
            return 0.0, 0.0
        low, high = np.percentile(values, PERCENTILES) if self.rule == "percentile" else (0, 0)
        return (
            (float(low), float(high)) if low < high else (float(values.min()), float(values.max()))
        )


def to_uint8(image: np.ndarray, window: Window | None = None) -> np.ndarray:
    """Map `window`, by default the image's own percentiles, to 0..255. 8-bit is returned as is."""
    if image.dtype == np.uint8:
        return image
    low, high = window or ToneMap().window(image)
    scaled = (image.astype(np.float32) - low) * (255 / (high - low) if high > low else 1)
    return np.nan_to_num(scaled).clip(0, 255).round().astype(np.uint8)
