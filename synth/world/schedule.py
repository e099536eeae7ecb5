"""Which scene a frame shows, and whether that scene is train or val, day or night."""

import math
from typing import NamedTuple

from synth.config.render import RenderConfig

# (scenes, frames in each) at the start of a run, so that a small data set is still varied and has
# both splits, by day and by night.
_OPENING = ((10, 1), (5, 2), (5, 4), (10, 6))
PAST_OPENING = 1000  # an index from which scenes have all of their frames


class Slot(NamedTuple):
    scene: int
    shot: int  # position among the scene's frames


def slot_of(config: RenderConfig, index: int) -> Slot:
    if config.clip.frames:
        return Slot(*divmod(index, config.clip.frames))
    before = 0
    for scenes, most_frames in _OPENING:
        frames = min(most_frames, config.frames_per_scene)
        if index < scenes * frames:
            return Slot(before + index // frames, index % frames)
        before, index = before + scenes, index - scenes * frames
    return Slot(before + index // config.frames_per_scene, index % config.frames_per_scene)


def _taken(count: int, fraction: float, head_start: float) -> int:
    """How many of the first `count` are picked, when picks are spread evenly."""
    return math.floor(count * fraction + head_start)


def _val_before(config: RenderConfig, scene: int) -> int:
    # The head start makes scene 1 the first val scene, however small the fraction.
    head_start = max(0.0, 1 - 1.999 * config.val_fraction) % 1
    return _taken(scene, config.val_fraction, head_start)


def split_of(config: RenderConfig, scene: int) -> str:
    return "val" if _val_before(config, scene + 1) > _val_before(config, scene) else "train"


def wants_night(config: RenderConfig, scene: int) -> bool:
    """Nights are spread evenly within each split."""
    if config.time != "mixed":
        return config.time == "night"
    val_before, fraction = _val_before(config, scene), config.night_fraction
    is_val = split_of(config, scene) == "val"
    rank, phase = (val_before, 0.75) if is_val else (scene - val_before, 0.25)
    return _taken(rank + 1, fraction, phase) > _taken(rank, fraction, phase)
