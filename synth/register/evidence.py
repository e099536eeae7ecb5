"""Telling whether pairs are registered: by what their files declare, and by their pixels."""

import os
from contextlib import suppress

import numpy as np

from synth.datasets.dataset import Dataset
from synth.datasets.discovery.dji import lens_of_stem
from synth.datasets.inspection.sheets import spread
from synth.datasets.problems import BadData
from synth.datasets.related import is_rendered
from synth.register.align import find_alignment
from synth.register.edges import PicturePair
from synth.register.setups import declared_share, same_shape
from synth.register.videos import VideoPair, video_pairs
from synth.register.warp import distance_px, shrunk

# Of the thermal width. Public sets that are called aligned are often 1 or 2 % off.
PLAINLY_APART = 0.03
_SAMPLED_PAIRS, _COMPARED_PX = 5, 320
_SAME_VIEW_SHARES = 0.9, 1.1


def declared_doubt(dataset: Dataset, index: int) -> str | None:
    """Why the files say that this pair shows two different views, if they do."""
    rgb_px, ir_px = dataset.size_px(index, "rgb"), dataset.size_px(index, "ir")
    if rgb_px == ir_px or is_rendered(meta := dataset.meta(index)):
        return None
    if not same_shape(rgb_px, ir_px):
        return "its pictures have different shapes, {}x{} and {}x{}".format(*rgb_px, *ir_px)
    if (share := declared_share(meta)) and not _SAME_VIEW_SHARES[0] < share < _SAME_VIEW_SHARES[1]:
        return f"its tags make the thermal view {share:.2f} times as wide as the visible one"
    if lens_of_stem(dataset.path(index, "ir").stem):
        return "a DJI drone's lenses each have their own view"
    return None


def timing_doubt(videos: VideoPair) -> str | None:
    """Why two videos cannot be paired frame by frame, if they cannot."""
    names = f"{os.path.basename(videos.rgb.file)} and {videos.name}"
    if abs(videos.rgb.fps / videos.ir.fps - 1) > 0.01:
        return f"{names} have {videos.rgb.fps:.4g} and {videos.ir.fps:.4g} frames a second"
    if abs(len(videos.rgb.frames) - len(videos.ir.frames)) > len(videos.ir.frames) // 1000:
        return f"{names} have {len(videos.rgb.frames):,} and {len(videos.ir.frames):,} frames"
    return None


def declares_two_views(dataset: Dataset) -> bool:
    """Whether the files alone say that the source's pairs are not registered."""
    pairs = dataset.select(paired=True)
    with suppress(BadData):  # reported when the frame is read
        for index in spread(len(pairs), _SAMPLED_PAIRS):
            if pairs.meta(index, read_tags=False).get("mapping") or declared_doubt(pairs, index):
                return True
    return any(map(timing_doubt, video_pairs(dataset)))


def share_apart(pairs: Dataset) -> float | None:
    """How far the two cameras' edges usually lie apart, as a share of the thermal width.

    It is None if no sampled pair shows that, as in the dark. Two pairs that agree settle it.
    """
    shares: list[float] = []
    for index in spread(len(pairs), _SAMPLED_PAIRS):
        with suppress(BadData):  # reported when the frame is read
            thermal = shrunk(pairs.image(index, "ir"), _COMPARED_PX)
            pair = PicturePair(pairs.image(index, "rgb"), thermal)
            if found := find_alignment(pair, [pair.same_view]):
                shares.append(distance_px(pair.same_view, found.mapping) / pair.ir_px[0])
        if len(shares) == 2 and (shares[0] > PLAINLY_APART) == (shares[1] > PLAINLY_APART):
            break
    return float(np.median(shares)) if shares else None
