"""One frame of the embedded back end, from nothing but (config, seed, index)."""

import threading

from synth.config.render import RenderConfig
from synth.core.frame import Frame
from synth.render.embedded import SceneRenderer
from synth.sensors.capture import capture
from synth.world.build import build_scene
from synth.world.schedule import slot_of

_latest: list[tuple[RenderConfig, int, int, SceneRenderer]] = []
_one_at_a_time = threading.Lock()  # the renderer's scratch buffers are shared


def _renderer(config: RenderConfig, seed: int, scene: int) -> SceneRenderer:
    """Consecutive frames share a scene, so the latest is kept."""
    if not _latest or _latest[0][:3] != (config, seed, scene):
        _latest.clear()
        _latest.append(
            (config, seed, scene, SceneRenderer(build_scene(config, seed, scene), config))
        )
    return _latest[0][3]


def render_frame(config: RenderConfig, seed: int, index: int, daylight: bool = False) -> Frame:
    """`daylight` lights the visible picture of a night scene by day; nothing in it moves."""
    scene, shot = slot_of(config, index)
    with _one_at_a_time:
        renderer = _renderer(config, seed, scene)
        view = renderer.scene.viewpoints[shot]
        buffers = renderer.render(view, daylight)
    return capture(buffers, config, renderer.scene.conditions, view, seed, index)
