"""A few renders of a config, to compare with the footage."""

from collections.abc import Iterator

from synth.backends.embedded import EmbeddedFrames
from synth.config.environments import load_config
from synth.config.render import RenderConfig
from synth.core.frame import Frame
from synth.sensors.capture import Exposure, capture
from synth.world.schedule import PAST_OPENING

_AS_PROBES = {
    **{"modality": "ir", "frames_per_scene": 2, "clip.frames": 0, "val_fraction": 0},
    **{"thermal.model": "physical", "output": {"masks": False, "depth": False}},
}


def probes(config: RenderConfig, count: int, seed: int) -> Iterator[tuple[Exposure, Frame]]:
    config = load_config(config, _AS_PROBES)
    frames = EmbeddedFrames(config, seed)
    for index in range(PAST_OPENING, PAST_OPENING + count):
        exposure = frames.exposure(index)
        yield exposure, capture(exposure, config, seed, index)
