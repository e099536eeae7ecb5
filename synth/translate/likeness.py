"""`--like`: making translated frames resemble a user's thermal footage."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from synth.adapt.fitting.census import FAMILIES, Census
from synth.config.cameras import Sensor
from synth.config.render import LabelStyle
from synth.config.types import quantile
from synth.core.boxes import Boxes

_ZOOM = (0.2, 4.0)
_MOST_PIXELS = 16e6  # a frame is enlarged no further
_FEWEST_OBJECTS = 8
_TIGHT = LabelStyle(padding_px=0, padding_share=0)
_SHARES = np.linspace(0.08, 0.92, 7)


class Likeness(NamedTuple):
    sensor: Sensor
    sizes_px: dict[str, tuple[float, ...]]  # by family of objects: the range of their longer sides

    def zoom(
        self, boxes: Boxes, size_px: tuple[int, int], classes: Sequence[str], luck: float
    ) -> float:
        """The factor that gives this picture's commonest objects a size from the footage's."""
        census = Census.of([boxes], classes, _TIGHT)
        family = max(self.sizes_px, key=lambda name: census.only(name).objects, default="")
        if not census.only(family).objects:
            return 1.0
        own_px = np.median(census.only(family).longer_px)
        most = min(_ZOOM[1], max((_MOST_PIXELS / np.prod(size_px)) ** 0.5, 1))
        return float(np.clip(quantile(self.sizes_px[family], luck) / own_px, _ZOOM[0], most))


def likeness_of(src: Any, seed: int, say: Callable[[str], None]) -> Likeness:
    from synth.adapt.fitting.run import LONGEST_PX, fit_footage  # which workers need not import
    from synth.adapt.footage import open_footage

    fit = fit_footage(open_footage(src, LONGEST_PX), None, seed, say)
    seen = {name: fit.seen.only(name) for name in FAMILIES}
    sizes_px = {
        name: tuple(np.quantile(own.longer_px, _SHARES).round(1).tolist())
        for name, own in seen.items()
        if own.objects >= _FEWEST_OBJECTS
    }
    return Likeness(fit.findings.config.thermal.sensor, sizes_px)
