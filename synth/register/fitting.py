"""The mapping that best explains matched points, some of which are wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from synth.core.view_mapping import ViewMapping
from synth.register.warp import grid_px

# How far a start may be wrong, in half diagonals: the homography's eight terms, then distortion.
ROUGH_START = np.array([0.04, 0.03, 0.1, 0.03, 0.04, 0.1, 0.02, 0.02, 0.06])
SAME_RIG = np.array([0.006, 0.006, 0.05, 0.006, 0.006, 0.05, 0.005, 0.005, 0.01])
_DISTORTION_RANGE = -0.14, 0.5  # within which `Lens` can be inverted
_MATCH_PX = 0.7  # the usual error of a right match
_STEPS = 12


class Matches(NamedTuple):
    ir_px: np.ndarray  # (N, 2)
    rgb_px: np.ndarray
    firmness: np.ndarray  # (N, 2, 2): a match along a straight edge holds in one direction only

    def rows(self, chosen: np.ndarray) -> "Matches":
        return Matches(*(column[chosen] for column in self))

    def misses_px(self, mapping: ViewMapping) -> np.ndarray:
        return mapping.to_ir(self.rgb_px) - self.ir_px


def pooled(parts: Sequence[Matches]) -> Matches:
    return Matches(*map(np.concatenate, zip(*parts, strict=True)))


def _sensitivity(points: np.ndarray) -> np.ndarray:
    """(N, 2, 9): how points, in half diagonals from the centre, move with each term."""
    (x, y), one, zero = points.T, np.ones(len(points)), np.zeros(len(points))
    radius2 = x * x + y * y
    across = [x, y, one, zero, zero, zero, -x * x, -x * y, x * radius2]
    down = [zero, zero, zero, x, y, one, -x * y, -y * y, y * radius2]
    return np.array([across, down]).transpose(2, 0, 1)


def fit(
    matches: Matches, start: ViewMapping, doubt: np.ndarray, reach_px: float
) -> tuple[ViewMapping, float]:
    """The mapping, and its expected error in thermal pixels over the whole picture.

    Matches up to `reach_px` from the start count at first, and then only ever closer ones. Terms
    that the matches leave open stay within `doubt` of the start.
    """
    centre = np.divide(start.ir.size_px, 2)
    unit_px = float(np.hypot(*centre))
    to_px = np.array([[unit_px, 0, centre[0]], [0, unit_px, centre[1]], [0, 0, 1]])
    slopes = _sensitivity((matches.ir_px - centre) / unit_px) * unit_px
    firm_slopes, prior = matches.firmness @ slopes, np.diag(doubt**-2.0)
    target = np.column_stack([start.rgb.to_pinhole(matches.rgb_px), np.ones(len(slopes))])
    mapping, terms = start, np.zeros(9)
    for tolerance_px in np.geomspace(max(reach_px, 1), 0.5, _STEPS).clip(1):
        back = target @ np.linalg.inv(mapping.ir_to_rgb).T
        misses = back[:, :2] / back[:, 2:] - mapping.ir.to_pinhole(matches.ir_px)
        squares = np.einsum("ni,nij,nj->n", misses, matches.firmness, misses)
        weights = (1 + squares / tolerance_px**2) ** -2 / _MATCH_PX**2
        weighted = (firm_slopes * weights[:, None, None]).reshape(-1, 9)
        normal = weighted.T @ slopes.reshape(-1, 9) + prior
        terms = terms + np.linalg.solve(normal, weighted.T @ misses.ravel() - prior @ terms)
        change = to_px @ (np.eye(3) + np.append(terms[:8], 0).reshape(3, 3)) @ np.linalg.inv(to_px)
        distortion = float(np.clip(start.ir.distortion + terms[8], *_DISTORTION_RANGE))
        lens = start.ir._replace(distortion=distortion)
        mapping = ViewMapping(lens, start.rgb, start.ir_to_rgb @ change)
    everywhere = _sensitivity((grid_px(start.ir.size_px) - centre) / unit_px) * unit_px
    variances = np.einsum("nik,kl,nil->n", everywhere, np.linalg.inv(normal), everywhere)
    return mapping, float(np.sqrt(variances.mean()))
