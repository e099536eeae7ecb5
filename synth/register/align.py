"""One pair's exact mapping from a rough one, by matching patches of edges."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from synth.core.view_mapping import ViewMapping
from synth.register.edges import WORKING_PX, PicturePair
from synth.register.fitting import ROUGH_START, SAME_RIG, Matches, fit
from synth.register.search import ALL_SHARES, rough_mappings, shares_near
from synth.register.warp import resized, size_of


class _Level(NamedTuple):
    longer_px: int
    patch_px: int
    reach_px: int  # how far each patch is searched for
    agreeing_px: float


_COARSE, _FINE = _Level(224, 24, 9, 1.0), _Level(WORKING_PX, 40, 7, 1.5)
_SMALLEST_PATCH_PX = 16
SMALLEST_PICTURE_PX = 96  # a smaller one has too few patches
_MIN_LIKENESS = 4.5  # a patch's correlation, times its side
_MIN_AGREEING, _MIN_AGREEING_SHARE = 12, 0.4
_MIN_COARSE = 5


class Alignment(NamedTuple):
    mapping: ViewMapping
    matches: Matches  # those that agree with it
    error_px: float


def _match_patches(pair: PicturePair, mapping: ViewMapping, level: _Level) -> Matches:
    thermal = pair.thermal_edges(level.longer_px)
    size_px, reach = size_of(thermal), level.reach_px
    side = max(_SMALLEST_PATCH_PX, level.patch_px * max(size_px) // level.longer_px)
    visible = pair.visible_edges(mapping, size_px)
    visible = np.pad(visible, ((reach, reach), (reach, reach), (0, 0)))
    # A floor under each window's energy keeps a nearly blank one from matching anything.
    energy = cv2.boxFilter(visible * visible, -1, (side, side), anchor=(0, 0)).sum(2) + 1e-3
    corners = (np.linspace(0, n - side, n // side).round().astype(int) for n in size_px)
    centres, shifts, firmness = [], [], []
    for x, y in product(*corners):
        patch, span = thermal[y : y + side, x : x + side], 2 * reach + 1
        window = visible[y : y + side + span - 1, x : x + side + span - 1]
        norms = np.sqrt(energy[y : y + span, x : x + span] * (2 * np.mean(patch * patch) + 1e-3))
        scores = cv2.matchTemplate(window, patch, cv2.TM_CCORR) / (norms * side**2)
        _, best, _, (column, row) = cv2.minMaxLoc(scores)
        if best * side < _MIN_LIKENESS or not (0 < row < span - 1 and 0 < column < span - 1):
            continue
        (a, b, c), (d, e, f), (g, h, i) = scores[row - 1 : row + 2, column - 1 : column + 2]
        twist = (c + g - a - i) / 4
        values, axes = np.linalg.eigh([[2 * e - d - f, twist], [twist, 2 * e - b - h]])
        if values[1] <= 0:
            continue
        curvature = axes * values.clip(0.02 * values[1]) @ axes.T
        step = np.linalg.solve(curvature, [(f - d) / 2, (h - b) / 2]).clip(-1, 1)
        centres.append((x + side / 2, y + side / 2))
        shifts.append(step + (column - reach, row - reach))
        firmness.append(curvature / values[1])
    ir_px, shifts_px = np.reshape(centres, (-1, 2)), np.reshape(shifts, (-1, 2))
    return Matches(ir_px, mapping.to_rgb(ir_px + shifts_px), np.reshape(firmness, (-1, 2, 2)))


def _step(
    pair: PicturePair, guess: ViewMapping, start: ViewMapping, doubt: np.ndarray, level: _Level
) -> tuple[Alignment, int]:
    """The fit to the patches that are found near `guess`, and how many were found."""
    size_px = size_of(pair.thermal_edges(level.longer_px))
    guess, start = resized(guess, size_px), resized(start, size_px)
    matches = _match_patches(pair, guess, level)
    mapping, error_px = fit(matches, start, doubt, 2 * level.reach_px)
    agree = np.linalg.norm(matches.misses_px(mapping), axis=1) < level.agreeing_px
    return Alignment(resized(mapping, pair.ir_px), matches.rows(agree), error_px), len(agree)


def align(pair: PicturePair, start: ViewMapping, is_rough: bool = True) -> Alignment | None:
    """None unless many separate patches, each free to land anywhere nearby, agree on a mapping.

    A start that is not rough is the rig's own mapping, from which a pair differs mostly by a shift.
    """
    guess = start = resized(start, pair.ir_px, pair.rgb_px)
    doubt = ROUGH_START if is_rough else SAME_RIG
    coarse, _ = _step(pair, guess, start, doubt, _COARSE)
    if len(coarse.matches.ir_px) >= _MIN_COARSE:
        guess = coarse.mapping
    elif is_rough:
        return None
    for _ in range(1 + is_rough):
        fine, found = _step(pair, guess, start, doubt, _FINE)
        guess = fine.mapping
    is_sure = len(fine.matches.ir_px) >= max(_MIN_AGREEING, _MIN_AGREEING_SHARE * found)
    return fine if is_sure else None


def find_alignment(
    pair: PicturePair, known: Iterable[ViewMapping] = (), share: float | None = None
) -> Alignment | None:
    """Start from the mappings that are `known`, then near a declared `share`, then from nothing."""

    def starts() -> Iterator[ViewMapping]:
        yield from known
        if share and ALL_SHARES[0] / 4 < share < 4 * ALL_SHARES[-1]:
            yield rough_mappings(pair, shares_near(share))[0]
        yield from rough_mappings(pair)
        yield pair.same_view  # which may be stretched, as no searched mapping is

    if min(*pair.ir_px, *pair.rgb_px) < SMALLEST_PICTURE_PX:
        return None
    return next(filter(None, (align(pair, start) for start in starts())), None)
