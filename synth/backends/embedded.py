"""Frames of the embedded back end, each from nothing but (config, seed, index)."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

from synth.backends.kernel_cache import compile_in_turn
from synth.config.render import RenderConfig
from synth.core.frame import Frame
from synth.world.user_models import read_user_models

if TYPE_CHECKING:
    from synth.backends.studio import Studio
    from synth.sensors.capture import Exposure

_one_at_a_time = threading.Lock()  # the renderer's scratch buffers are shared


class EmbeddedFrames:
    """It reads the users' models once, here, and pickles with them: workers need no shared disk."""

    def __init__(self, config: RenderConfig, seed: int) -> None:
        self.config, self.seed = config, seed
        self._meshes = read_user_models(config.models)
        self._studio: Studio | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_studio": None}

    @property
    def model_fingerprints(self) -> list[str]:
        return [f"{mesh.checksum():08x}" for mesh in self._meshes]

    @property
    def studio(self) -> Studio:
        if self._studio is None:
            compile_in_turn()
            from synth.backends.studio import Studio  # a driver that only writes never loads Numba

            self._studio = Studio(self.config, self.seed, self._meshes)
        return self._studio

    def frame(self, index: int, daylight: bool = False) -> Frame:
        """`daylight` lights the visible picture of a night scene by day; nothing in it moves."""
        with _one_at_a_time:
            return self.studio.frame(index, daylight)

    def exposure(self, index: int) -> Exposure:
        """The light that reached a frame's cameras, to develop again with other ones."""
        with _one_at_a_time:
            return self.studio.expose(index)[0]
