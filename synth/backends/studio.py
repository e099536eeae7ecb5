"""The embedded back end at work: it builds a frame's scene, and shoots it with a rig."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from synth.config.render import RenderConfig
from synth.core.frame import Frame, Modality
from synth.render.buffers import Buffers
from synth.render.renderer import SceneRenderer, Sighting
from synth.render.targets import MOST_OBJECTS
from synth.sensors.capture import Exposure, capture
from synth.sensors.rig import CameraGeometry, draw_rig
from synth.world.assets.catalogue import Asset
from synth.world.build import build_scene, build_shot
from synth.world.mesh import Mesh
from synth.world.obstacles import Obstacles
from synth.world.scene import Shot
from synth.world.schedule import slot_of
from synth.world.viewpoint import Viewpoint

_MOMENT_S = 0.01


class Studio:
    """Consecutive frames share a scene, and those of a clip a shot, so the latest are kept."""

    def __init__(self, config: RenderConfig, seed: int, user_meshes: Sequence[Mesh] = ()) -> None:
        self._config, self._seed = config, seed
        self.user_assets = {
            row: Asset.rigid(model.label or "model", model.label, mesh)
            for row, (model, mesh) in enumerate(zip(config.models, user_meshes, strict=True))
        }
        self._scenes: dict[int, tuple[SceneRenderer, Obstacles]] = {}
        self._shots: dict[int, Shot] = {}

    def set_up(self, index: int) -> tuple[SceneRenderer, Shot, Viewpoint]:
        config, seed, (number, position) = self._config, self._seed, slot_of(self._config, index)
        if number not in self._scenes:
            self._scenes.clear()
            scene = build_scene(config, seed, number, self.user_assets)
            self._scenes[number] = SceneRenderer(scene, config), Obstacles(scene)
        (renderer, obstacles), step = self._scenes[number], position if config.clip.frames else 0
        if (first := index - step) not in self._shots:
            shot = build_shot(config, renderer.scene, obstacles, seed, first, self.user_assets)
            self._shots = {first: shot}
        return renderer, self._shots[first], self._shots[first].viewpoints[step]

    def expose(self, index: int, daylight: bool = False) -> tuple[Exposure, list[dict[str, Any]]]:
        """The buffers of the cameras that are asked for, and facts about each object in them."""
        renderer, shot, view = self.set_up(index)
        rig = draw_rig(self._config, view.fov_deg, self._seed, index)
        passes: dict[CameraGeometry, list[Modality]] = {}
        for name in self._config.modalities:
            passes.setdefault(rig.geometry[name], []).append(name)
        sightings = [
            renderer.render(geometry.wide_pinhole(view), bands, shot.extras, view.focus_m, daylight)
            for geometry, bands in passes.items()
        ]
        seen = np.concatenate([np.column_stack([s.instances, s.tiles]) for s in sightings])
        things, which = np.unique(seen, axis=0, return_inverse=True)
        ids = self._instance_ids(renderer, things)
        buffers: dict[Modality, Buffers] = {}
        ends = np.cumsum([len(sighting.instances) for sighting in sightings])
        for (geometry, bands), sighting, rows in zip(
            passes.items(), sightings, np.split(which.ravel(), ends[:-1]), strict=True
        ):
            buffers |= dict.fromkeys(bands, geometry.distorted(_with_ids(sighting, ids[rows])))
        facts = _facts(renderer, shot, view, things, ids)
        return Exposure(buffers, rig, renderer.scene.conditions, view), facts

    def frame(self, index: int, daylight: bool = False) -> Frame:
        exposure, facts = self.expose(index, daylight)
        frame = capture(exposure, self._config, self._seed, index)
        shown = {n for view in frame.views.values() for n in np.asarray(view.boxes.instance_id)}
        facts = [fact for fact in facts if fact["instance_id"] in shown]  # not in a lens's margin
        return replace(frame, meta=frame.meta | {"objects": facts})

    def _instance_ids(self, renderer: SceneRenderer, things: np.ndarray) -> np.ndarray:
        """`things` holds each one's instance and tile. In a clip, its id depends on those alone."""
        if not self._config.clip.frames:
            return np.arange(len(things)) % MOST_OBJECTS + 1
        is_target, period = renderer.scene.cast.instances["class_id"] >= 0, renderer.id_period
        instance, count = things[:, 0], int(is_target.sum())
        rank = np.append(is_target.cumsum(), 0)[np.minimum(instance, len(is_target))]
        standing = rank + (things[:, 1:] % period) @ (1, period) * count
        extra = count * period**2 + 1 + instance - len(is_target)
        return (np.where(instance < len(is_target), standing, extra) - 1) % MOST_OBJECTS + 1


def _with_ids(sighting: Sighting, ids: np.ndarray) -> Buffers:
    return replace(sighting.buffers, objects=replace(sighting.buffers.objects, instance_id=ids))


def _facts(
    renderer: SceneRenderer, shot: Shot, view: Viewpoint, things: np.ndarray, ids: np.ndarray
) -> list[dict[str, Any]]:
    """What a picture does not say: each object's kind, range, heading and speed."""
    scene, facts, first = renderer.scene, [], 0
    for cast in filter(None, (scene.cast, shot.extras)):
        own = (things[:, 0] >= first) & (things[:, 0] < first + len(cast.instances))
        rows, first = things[own, 0] - first, first + len(cast.instances)
        few = replace(cast, instances=cast.instances[rows])
        (now_m, yaw), (next_m, _) = (few.at(view.time_s + s, scene.ground) for s in (0, _MOMENT_S))
        offset_m = now_m - view.position_m
        offset_m[:, :2] += things[own, 1:] * scene.ground.size_m
        range_m = np.linalg.norm(offset_m, axis=1)
        closing_m_s = ((view.velocity_m_s - (next_m - now_m) / _MOMENT_S) * offset_m).sum(
            1
        ) / range_m
        columns = [range_m, (90 - np.degrees(yaw)) % 360, few.instances["speed_m_s"], closing_m_s]
        values = np.column_stack(columns).round(2).tolist()
        for number, asset, row in zip(
            ids[own].tolist(), few.instances["asset"], values, strict=True
        ):
            shape = cast.assets[asset]
            motion = dict(
                zip(("range_m", "heading_deg", "speed_m_s", "closing_m_s"), row, strict=True)
            )
            facts.append({"instance_id": number, "kind": shape.kind, **shape.traits, **motion})
    return facts
