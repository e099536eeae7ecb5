"""One mapping for a rig, from the alignments of several of its pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from synth.core.view_mapping import ViewMapping
from synth.register.align import Alignment
from synth.register.fitting import ROUGH_START, fit, pooled
from synth.register.warp import distance_px

_OTHER_RIG_SHARE = 0.05  # of the thermal width; a pair that is further off had another zoom
_POOLED_REACH_PX = 8


class RigFit(NamedTuple):
    mapping: ViewMapping
    error_px: float  # expected of the fit, over the whole thermal picture
    spread_px: float  # how far a pair usually is from it


def fit_rig(alignments: Sequence[Alignment]) -> RigFit:
    """The cameras of a moving rig never fire together, so each pair may have a shift of its own."""
    mappings = [each.mapping for each in alignments]
    apart_px = np.array([[distance_px(one, other) for other in mappings] for one in mappings])
    middle = int(apart_px.sum(1).argmin())
    mapping = mappings[middle]
    is_near = apart_px[middle] < _OTHER_RIG_SHARE * mapping.ir.size_px[0]
    parts = [each.matches for each, near in zip(alignments, is_near, strict=True) if near]
    for _ in range(2):
        shifts_px = np.array([np.median(part.misses_px(mapping), axis=0) for part in parts])
        shifts_px -= np.median(shifts_px, axis=0)
        steadied = [
            part._replace(rgb_px=mapping.to_rgb(mapping.to_ir(part.rgb_px) - shift_px))
            for part, shift_px in zip(parts, shifts_px, strict=True)
        ]
        mapping, error_px = fit(pooled(steadied), mapping, ROUGH_START, _POOLED_REACH_PX)
    misses = (np.linalg.norm(each.matches.misses_px(mapping), axis=1) for each in alignments)
    own = (np.linalg.norm(each.matches.misses_px(each.mapping), axis=1) for each in alignments)
    squares = [np.median(a) ** 2 - np.median(b) ** 2 for a, b in zip(misses, own, strict=True)]
    return RigFit(mapping, error_px, float(np.sqrt(max(np.median(squares), 0))))
