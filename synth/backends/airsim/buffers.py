"""The AirSim back end: a Take -> the same Buffers as the embedded renderer's."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from airsim_envs.shot import LevelShot
from synth.backends.airsim.bodies import hidden_and_cut_px
from synth.backends.airsim.heat import thermal_radiance
from synth.backends.airsim.patches import SeenActors, find_actors, without_canopy
from synth.backends.airsim.surfaces import LINEAR, Appearance, appearance_of, camera_axes
from synth.backends.airsim.take import Take
from synth.config.render import RenderConfig
from synth.core.frame import Modality
from synth.render.buffers import Buffers, Objects
from synth.render.filters import resized
from synth.render.flat import flat_radiance
from synth.sensors.rig import CameraGeometry

# Unreal's night is already exposed for viewing. This takes it down to where our camera, at full
# gain, shows it about as dark again, and as noisy as a real one would.
_NIGHT_SCALE = 1 / 50
_MOONLIGHT = np.array([1.3, 1.6, 2.1]) * 1e-3


def interpret(take: Take, shot: LevelShot, config: RenderConfig) -> tuple[Appearance, SeenActors]:
    """With the level turned until its sun is the heat balance's."""
    axes = camera_axes(shot.camera, take.sun_turn_deg)
    bearing, up = np.radians(np.subtract(take.daylight_sun, (take.sun_turn_deg, 0)))
    sun = np.array([np.sin(bearing) * np.cos(up), np.cos(bearing) * np.cos(up), np.sin(up)])
    albedo = {name: _usual_albedo(name, config) for name in {r.material for r in shot.regions}}
    seen = appearance_of(shot, axes, sun, np.array([albedo[r.material] for r in shot.regions]))
    return seen, find_actors(shot, seen.points_m, axes)


def _usual_albedo(name: str, config: RenderConfig) -> float:
    colours = config.materials[config.materials[name].colour_of or name].colours
    return float(LINEAR[list(bytes.fromhex("".join(colour[1:] for colour in colours)))].mean())


def take_buffers(
    take: Take, config: RenderConfig, rng: np.random.Generator
) -> tuple[dict[Modality, Buffers], list[dict[str, Any]]]:
    """The buffers of each camera, and facts about each object in them."""
    mended = {shot: without_canopy(shot) for shot in dict.fromkeys(take.shots.values())}
    take = replace(take, shots={name: mended[shot] for name, shot in take.shots.items()})
    readings = {shot: interpret(take, shot, config) for shot in mended.values()}
    passes: dict[CameraGeometry, list[Modality]] = {}
    for name in take.shots:
        passes.setdefault(take.rig.geometry[name], []).append(name)
    buffers: dict[Modality, Buffers] = {}
    facts: dict[int, dict[str, Any]] = {}
    for geometry, bands in passes.items():
        shot, size_px = take.shots[bands[0]], geometry.wide_pinhole(take.view).size_px
        seen, actors = readings[shot]
        rgb, radiance = _light(take, seen, actors, bands, size_px, config, rng)
        samples = max(round(shot.depth_m.shape[1] / size_px[0]), 1)
        cells = samples * size_px[0], samples * size_px[1]
        object_map, objects, own_facts = _objects(take, shot, seen, actors, config.classes, cells)
        own = Buffers(rgb, radiance, _picked(shot.depth_m, size_px), object_map, objects)
        buffers |= dict.fromkeys(bands, geometry.distorted(own))
        facts |= {fact["instance_id"]: fact for fact in own_facts}
    return {name: buffers[name] for name in config.modalities}, list(facts.values())


def _picked(image: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    return cv2.resize(image, size_px, interpolation=cv2.INTER_NEAREST_EXACT)


def _light(
    take: Take,
    seen: Appearance,
    actors: SeenActors,
    bands: Collection[Modality],
    size_px: tuple[int, int],
    config: RenderConfig,
    rng: np.random.Generator,
) -> tuple[np.ndarray | None, np.ndarray | None]:
    rgb = radiance = None
    if "rgb" in bands:
        rgb = cv2.LUT(take.shots["rgb"].rgb, LINEAR)
        if take.dimmed:
            rgb = cv2.transform(rgb / seen.light[..., None], np.diag(_MOONLIGHT))
        elif take.conditions.night:
            rgb = rgb * _NIGHT_SCALE
        rgb = resized(rgb, size_px)
    if "ir" in bands and config.thermal.model == "flat":
        shot = take.shots["ir"]
        classes = [config.materials[region.material].flat_class for region in shot.regions]
        radiance = flat_radiance(classes, take.conditions.season)[shot.region_at]
        radiance = _picked(radiance * np.isfinite(shot.depth_m), size_px)
    elif "ir" in bands:
        radiance = thermal_radiance(take.shots["ir"], seen, actors, take.conditions, config, rng)
        radiance = resized(radiance, size_px)
    return rgb, radiance


def _objects(
    take: Take,
    shot: LevelShot,
    seen: Appearance,
    actors: SeenActors,
    classes: list[str],
    cells: tuple[int, int],
) -> tuple[np.ndarray, Objects, list[dict[str, Any]]]:
    """An actor keeps its instance id through a run. The object map has this many cells."""
    class_id = np.array(
        [classes.index(r.label) if r.label in classes else -1 for r in shot.regions]
    )
    wanted = class_id[actors.region] >= 0
    region, bodies = actors.region[wanted], actors.bodies
    object_map = np.append(wanted.cumsum() * wanted, 0).astype(np.uint16)[actors.body_at]
    object_map = _picked(object_map, cells)

    hidden_px, cut_px = hidden_and_cut_px(bodies, actors.body_at, shot.depth_m, seen.to_ray)
    shown_px = np.bincount(actors.body_at[actors.body_at >= 0])
    shown_cells = np.bincount(object_map[object_map > 0], minlength=len(region) + 1)[1:]
    objects = Objects(
        class_id[region],
        (class_id >= 0).cumsum()[region],
        shown_cells * (1 + hidden_px / shown_px)[wanted],
        (cut_px / (shown_px + hidden_px + cut_px))[wanted],
        range_m := np.linalg.norm(bodies.base_m + bodies.size_m * (0, 0, 0.5), axis=1)[wanted],
    )
    headings_deg = (np.degrees(np.arctan2(*bodies.forward[wanted].T)) + take.sun_turn_deg) % 360
    rows = objects.instance_id.tolist(), range_m.round(2).tolist(), headings_deg.round(2).tolist()
    keys = ("instance_id", "range_m", "heading_deg")
    return (
        object_map,
        objects,
        [dict(zip(keys, row, strict=True)) for row in zip(*rows, strict=True)],
    )
