"""A picture by which to judge a mapping."""

import cv2
import numpy as np

from synth.core.view_mapping import ViewMapping
from synth.datasets.inspection.sheets import put_text
from synth.register.edges import WORKING_PX, PicturePair
from synth.register.warp import on_thermal, resized

_EDGE_COLOUR, _FRAME_COLOUR = (255, 0, 255), (255, 255, 0)
_SQUARE_PX, _EDGE_PERCENTILE = 64, 92


def overlay_row(pair: PicturePair, mapping: ViewMapping, caption: str) -> np.ndarray:
    """The thermal view's outline on the visible picture, its edges on it, and a chequer of both."""
    size_px = WORKING_PX, round(WORKING_PX * pair.ir_px[1] / pair.ir_px[0])
    thermal, visible = cv2.resize(pair.ir, size_px), on_thermal(pair.rgb, mapping, size_px)
    whole = cv2.resize(pair.rgb, size_px, interpolation=cv2.INTER_AREA)
    along, low, high = np.linspace(0, 1, 17), np.zeros(17), np.ones(17)
    rim = np.column_stack(
        [np.r_[along, high, along[::-1], low], np.r_[low, along, high, along[::-1]]]
    )
    outline = resized(mapping, size_px, size_px).to_rgb(rim * size_px)
    cv2.polylines(whole, [outline.round().astype(np.int32)], True, _FRAME_COLOUR, 2, cv2.LINE_AA)
    put_text(whole, caption, 6, 18)

    x, y = cv2.spatialGradient(cv2.GaussianBlur(thermal, (0, 0), 1.2))
    strong = float(np.percentile(np.hypot(x, y), _EDGE_PERCENTILE))
    edged = visible.copy()
    edged[cv2.Canny(x, y, strong / 2, strong, L2gradient=True) > 0] = _EDGE_COLOUR
    is_thermal = (np.indices(thermal.shape) // _SQUARE_PX).sum(0) % 2 == 1
    return np.hstack([whole, edged, np.where(is_thermal[..., None], thermal[..., None], visible)])
