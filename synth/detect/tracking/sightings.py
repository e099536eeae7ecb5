"""What is known of each track once it has ended."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from synth.core.boxes import Boxes
from synth.core.frame import View
from synth.datasets.pixels.tone import to_uint8
from synth.detect import inputs
from synth.detect.tracking.approach import RangeTrend
from synth.detect.tracking.tracker import HELD_FRAMES, lost_after_frames

CROP_PX, MIN_CONTEXT_PX, CONTEXT = 112, 40, 2.0  # the crop's side is `CONTEXT` times the box's
EDGE_PX = 1.5  # a box this near the frame's edge may be cut, so its size says nothing of range


@dataclass
class Sighting:
    track: int
    first_frame: int
    last_frame: int = 0
    frames: int = 0  # in which it was found
    best_score: float = 0
    votes: dict[int, float] = field(default_factory=lambda: defaultdict(float))  # score by class
    trend: RangeTrend = field(default_factory=RangeTrend)
    crop: np.ndarray | None = None  # around its best box that is clear of the frame's edge
    crop_merit: tuple[bool, float] = (False, -1)
    box_in_crop: np.ndarray | None = None  # x1, y1, x2, y2 as shares of the crop

    @property
    def class_id(self) -> int:
        return max(self.votes, key=self.votes.__getitem__)

    @property
    def mean_score(self) -> float:
        return sum(self.votes.values()) / self.frames


class SightingLog:
    """Gathers the boxes of one clip by track, and lets go of a track once it has been lost."""

    def __init__(self, fps: float, stride: int = 1) -> None:
        self.open: dict[int, Sighting] = {}
        self._patience = stride * (lost_after_frames(fps / stride) + HELD_FRAMES)

    def add(self, position: int, view: View, tracked: Boxes) -> list[Sighting]:
        """Take a frame's tracked boxes, and return the sightings that have ended."""
        inside = (tracked.xyxy[:, :2] > EDGE_PX) & (
            tracked.xyxy[:, 2:] < np.subtract(view.size_px, EDGE_PX)
        )
        sides_px = np.sqrt(tracked.size_px.prod(1))
        columns = tracked.instance_id, tracked.class_id, tracked.score, sides_px, inside.all(1)
        rows = zip(*(np.asarray(column).tolist() for column in columns), strict=True)
        for row, (track, class_id, score, side_px, whole) in enumerate(rows):
            sighting = self.open.get(track) or self.open.setdefault(
                track, Sighting(track, position)
            )
            sighting.last_frame, sighting.frames = position, sighting.frames + 1
            sighting.votes[class_id] += score
            if whole:
                sighting.trend.add(position, 1 / side_px)
            sighting.best_score = max(sighting.best_score, score)
            if (whole, score) > sighting.crop_merit:
                sighting.crop_merit = whole, score
                sighting.crop, sighting.box_in_crop = _crop(view, tracked.xyxy[row])
        ended = [n for n, each in self.open.items() if position - each.last_frame > self._patience]
        return [self.open.pop(track) for track in ended]


def _crop(view: View, xyxy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A square around the box, as far as the frame allows, and where the box lies in it."""
    side_px = max(CONTEXT * (xyxy[2:] - xyxy[:2]).max(), MIN_CONTEXT_PX)
    size_px = np.minimum(int(side_px), view.size_px)
    low = ((xyxy[:2] + xyxy[2:] - size_px) / 2).clip(0, view.size_px - size_px).astype(int)
    crop = to_uint8(view.image[low[1] : low[1] + size_px[1], low[0] : low[0] + size_px[0]])
    kept_px = inputs.fitted_size(tuple(size_px), min(CROP_PX, size_px.max()))
    return inputs.resize(crop, kept_px).copy(), (xyxy - np.tile(low, 2)) / np.tile(size_px, 2)
