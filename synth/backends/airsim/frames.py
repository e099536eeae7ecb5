"""Rendering through a running AirSim. The driver captures while workers make the thermal pairs."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from synth.backends.airsim import fit, setup
from synth.backends.airsim.shooting import Shooter
from synth.backends.airsim.take import Take
from synth.backends.kernel_cache import compile_in_turn
from synth.config.render import RenderConfig
from synth.core.frame import Frame
from synth.core.seeding import generator

log = logging.getLogger(__name__)
# These do not change a frame, so a resumed run may change them.
_CONNECTION_KEYS = {"host", "port", "timeout_s", "reconnect_s", "attempts", "empty_frames"}


@dataclass(frozen=True)
class AirSimFrames:
    """Frame `i` is `make(load(i))`. `load` needs the connection; `make` runs in any process."""

    load: Callable[[int], tuple[int, Take]]
    make: Callable[[tuple[int, Take]], Frame]
    settings: dict[str, Any]  # all that decides the frames, once fitted to the simulator


@contextmanager
def airsim_frames(config: RenderConfig, seed: int) -> Iterator[AirSimFrames]:
    """Connects and prepares the level on entry, and restores it on exit."""
    fit.require_supported(config)
    with setup.open_session(config) as session:
        session.connect_camera()
        fit.fit_size(config, session)  # the quickest check comes first
        session.survey()
        for require in fit.REQUIREMENTS:
            require(config, session)
        for note in fit.shortfalls(config, session):
            log.warning(note)
        shooter = fit.ready_shooter(config, session)
        fit.require_targets(shooter, seed)
        yield AirSimFrames(
            partial(_shoot, shooter, seed),
            partial(develop, shooter.config, seed),
            shooter.config.model_dump(mode="json", exclude={"airsim": _CONNECTION_KEYS}),
        )


def _shoot(shooter: Shooter, seed: int, index: int) -> tuple[int, Take]:
    with setup.plain_errors("Finished frames are kept; add --resume to carry on."):
        return index, shooter.frame(seed, index)


def develop(config: RenderConfig, seed: int, item: tuple[int, Take]) -> Frame:
    compile_in_turn()
    # A driver that only captures never loads Numba.
    from synth.backends.airsim.buffers import take_buffers
    from synth.sensors.capture import Exposure, capture

    index, take = item
    buffers, facts = take_buffers(take, config, generator(seed, index, "surfaces"))
    frame = capture(Exposure(buffers, take.rig, take.conditions, take.view), config, seed, index)
    dimmed = {"dimmed_daylight": True} if take.dimmed and frame.rgb else {}
    return replace(frame, meta=frame.meta | {"objects": facts} | dimmed)
