"""What files declare of the two cameras. One card may hold photographs, videos and zoomed shots."""

import math
from typing import Any, NamedTuple

from synth.datasets.dataset import Dataset
from synth.register.warp import SizePx

_SHAPE_TOLERANCE = 0.01


def same_shape(one: SizePx, other: SizePx) -> bool:
    return abs(one[0] * other[1] / (one[1] * other[0]) - 1) <= _SHAPE_TOLERANCE


class CameraSetup(NamedTuple):
    """Pairs that have the same setup have the same mapping."""

    rgb_px: SizePx
    ir_px: SizePx
    lenses: str  # focal lengths and digital zooms, where the files state them

    def __str__(self) -> str:
        sizes = "{}x{} visible and {}x{} thermal".format(*self.rgb_px, *self.ir_px)
        return f"{sizes} ({self.lenses})" if self.lenses else sizes

    def serves(self, other: "CameraSetup") -> bool:
        """Copies that were resized, or lost their tags, still show the same views."""
        return (
            same_shape(self.rgb_px, other.rgb_px)
            and same_shape(self.ir_px, other.ir_px)
            and (self.lenses == other.lenses or not (self.lenses and other.lenses))
        )


def _stated(meta: dict[str, Any], key: str) -> float | None:
    value = meta.get(key)
    return float(value) if isinstance(value, int | float) and value > 0 else None


def setup_of(dataset: Dataset, index: int) -> CameraSetup:
    meta, lenses = dataset.meta(index), []
    for camera, prefix in (("visible", "rgb_"), ("thermal", "")):
        focal_mm, zoom = (_stated(meta, prefix + k) for k in ("focal_length_mm", "digital_zoom"))
        facts = [f"{focal_mm:g} mm"] if focal_mm else []
        facts += [f"zoom {zoom:g}"] if zoom else []
        lenses += [" ".join([camera, *facts])] if facts else []
    sizes = dataset.size_px(index, "rgb"), dataset.size_px(index, "ir")
    return CameraSetup(*sizes, ", ".join(lenses))


def declared_share(meta: dict[str, Any]) -> float | None:
    """The width of the thermal view over that of the visible view, by the pictures' tags."""
    widths = []
    for prefix in ("", "rgb_"):
        if not (hfov_deg := _stated(meta, f"{prefix}hfov_deg")) or hfov_deg >= 180:
            return None
        zoom = _stated(meta, f"{prefix}digital_zoom") or 1
        widths.append(math.tan(math.radians(hfov_deg) / 2) / zoom)
    return widths[0] / widths[1]
