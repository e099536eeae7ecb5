"""A rough mapping from nothing: every zoom, turn and shift is tried on small pictures."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import fft

from synth.core.view_mapping import Lens, ViewMapping
from synth.register.edges import PicturePair, edge_field
from synth.register.warp import shrunk, size_of

# The width of the thermal view over that of the visible view.
ALL_SHARES = tuple(np.geomspace(0.18, 2.5, 60))
_TURNS_DEG = (0, -3, 3, -6, 6)
_SEARCH_PX = 96
_MOST_SHIFT = 0.35  # between the two centres, as a share of the thermal picture's longer side
_CANDIDATES = 2


def shares_near(share: float) -> tuple[float, ...]:
    return tuple(share * 1.045 ** np.arange(-3, 4))


def _centred(field: np.ndarray, canvas_px: int) -> tuple[np.ndarray, np.ndarray]:
    """The spectrum of a field in the middle of a canvas, and where its corner lies there."""
    corner = (canvas_px - np.array(size_of(field))) // 2
    move = np.column_stack([np.eye(2), corner])
    canvas = cv2.warpAffine(field, move, (canvas_px,) * 2, flags=cv2.INTER_NEAREST)
    return fft.fft2(canvas.view(np.complex64)[..., 0]), corner


def rough_mappings(pair: PicturePair, shares: Sequence[float] = ALL_SHARES) -> list[ViewMapping]:
    """The likeliest few, best first. Some are returned even where nothing matches."""
    thermal = shrunk(pair.ir, _SEARCH_PX)
    size_px, reach = size_of(thermal), max(1, round(_MOST_SHIFT * max(size_of(thermal))))
    canvas_px = fft.next_fast_len(max(size_px) + 2 * reach)
    turned = []
    for turn_deg in _TURNS_DEG:
        turn = cv2.getRotationMatrix2D(tuple(np.divide(size_px, 2) - 0.5), turn_deg, 1)
        image = cv2.warpAffine(thermal, turn, size_px, borderMode=cv2.BORDER_REPLICATE)
        spectrum, thermal_corner = _centred(edge_field(image), canvas_px)
        turned.append(spectrum.conj())
    spectra, shifts = np.stack(turned), np.arange(-reach, reach + 1)
    source = shrunk(pair.rgb, 1.5 * max(size_px) / min(shares))
    found = []
    for share in sorted(shares):
        width = size_px[0] / share
        visible_px = max(2, round(width)), max(2, round(width * pair.rgb_px[1] / pair.rgb_px[0]))
        if source.shape[1] > 3 * width:
            source = shrunk(source, max(size_of(source)) / 2)
        visible = cv2.resize(source, visible_px, interpolation=cv2.INTER_AREA)
        left, top = np.maximum(np.subtract(visible_px, canvas_px) // 2, 0)
        field = edge_field(visible[top : top + canvas_px, left : left + canvas_px])
        spectrum, corner = _centred(field, canvas_px)
        scores = fft.ifft(fft.ifft(spectra * spectrum)[..., shifts], axis=1)[:, shifts].real
        which, row, column = np.unravel_index(scores.argmax(), scores.shape)
        turn = cv2.getRotationMatrix2D(tuple(np.divide(size_px, 2)), _TURNS_DEG[which], 1)
        turn[:, 2] += thermal_corner + shifts[[column, row]] - corner + (left, top)
        homography = (
            np.diag([*np.divide(pair.rgb_px, visible_px), 1])
            @ np.vstack([turn, [0, 0, 1]])
            @ np.diag([*np.divide(size_px, pair.ir_px), 1])
        )
        found.append((scores.max() / (scores.std() + 1e-6), homography))
    peaks = [
        each
        for at, each in enumerate(found)
        if each[0] >= max(score for score, _ in found[max(at - 2, 0) : at + 3])
    ]
    peaks.sort(key=lambda peak: -peak[0])
    return [ViewMapping(Lens(pair.ir_px), Lens(pair.rgb_px), h) for _, h in peaks[:_CANDIDATES]]
