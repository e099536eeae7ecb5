"""What two bands have in common: where their edges lie and which way they run."""

from functools import cached_property

import cv2
import numpy as np

from synth.core.view_mapping import Lens, ViewMapping
from synth.datasets.pixels.tone import to_uint8
from synth.register.warp import SizePx, on_thermal, shrunk, size_of

WORKING_PX = 640  # the longer side of the thermal picture, at most
_VISIBLE_PX = 2560
_BLUR_PX, _CONTRAST_PX = 0.8, 9
_FAINT_LEVELS = 0.35  # of 255 a pixel; weaker gradients are rounding and compression


def edge_field(image: np.ndarray) -> np.ndarray:
    """Two channels: each gradient with its angle doubled, so that reversed contrast looks alike.

    Strong and faint edges count about the same, and a direction that prevails is taken out.
    """
    smooth = cv2.GaussianBlur(image.astype(np.float32), (5, 5), _BLUR_PX)
    x, y = (cv2.Sobel(smooth, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    products: list[np.ndarray] = [x * x, y * y, x * y]
    if image.ndim == 3:  # an edge between two colours of one brightness counts too
        products = [cv2.transform(each, np.full((1, 3), 1 / 3)) for each in products]
    xx, yy, xy = products
    energy = xx + yy
    around = cv2.blur(energy, (_CONTRAST_PX,) * 2)
    weight = 1 / (energy + around + _FAINT_LEVELS**2)
    field = cv2.merge([(xx - yy) * weight, 2 * xy * weight])
    return field - cv2.blur(field, (2 * _CONTRAST_PX + 1,) * 2)


class PicturePair:
    """The two pictures of one moment, at the sizes at which they are compared."""

    def __init__(self, rgb: np.ndarray, ir: np.ndarray) -> None:
        self.rgb, self.ir = shrunk(to_uint8(rgb), _VISIBLE_PX), shrunk(to_uint8(ir), WORKING_PX)
        self.ir_px, self.rgb_px = size_of(self.ir), size_of(self.rgb)
        self._thermal: dict[int, np.ndarray] = {}

    @cached_property
    def same_view(self) -> ViewMapping:
        """The mapping of a registered pair."""
        stretch = np.diag([*np.divide(self.rgb_px, self.ir_px), 1])
        return ViewMapping(Lens(self.ir_px), Lens(self.rgb_px), stretch)

    def thermal_edges(self, longer_px: int) -> np.ndarray:
        if longer_px not in self._thermal:
            self._thermal[longer_px] = edge_field(shrunk(self.ir, longer_px))
        return self._thermal[longer_px]

    def visible_edges(self, mapping: ViewMapping, size_px: SizePx) -> np.ndarray:
        """On the thermal picture's pixels, and zero where the visible picture ends."""
        field = edge_field(on_thermal(self.rgb, mapping, size_px))
        seen = on_thermal(np.ones((256, 256), np.uint8), mapping, size_px, is_mask=True)
        return field * cv2.erode(seen, np.ones((9, 9), np.uint8))[..., None]
