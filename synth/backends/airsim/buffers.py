"""The AirSim back end: a Shot -> the same Buffers as the embedded renderer's."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from airsim_envs.shot import Shot
from synth.backends.airsim.bodies import hidden_and_cut_px
from synth.backends.airsim.heat import thermal_radiance
from synth.backends.airsim.patches import Actors, find_actors
from synth.backends.airsim.surfaces import LINEAR, Appearance, appearance_of
from synth.backends.airsim.take import Take
from synth.config.render import RenderConfig
from synth.render.buffers import Buffers, Objects
from synth.render.flat import flat_radiance

# Unreal's night is already exposed for viewing. This takes it down to where our camera, at full
# gain, shows it about as dark again, and as noisy as a real one would.
_NIGHT_SCALE = 1 / 50
_MOONLIGHT = np.array([1.3, 1.6, 2.1]) * 1e-3


def interpret(take: Take, config: RenderConfig) -> tuple[Appearance, Actors]:
    """With the level turned until its sun is the heat balance's."""
    shot = take.shot
    axes = replace(take.view, yaw_deg=take.view.yaw_deg + take.sun_turn_deg).axes
    bearing, up = np.radians(np.subtract(take.daylight_sun, (take.sun_turn_deg, 0)))
    sun = np.array([np.sin(bearing) * np.cos(up), np.cos(bearing) * np.cos(up), np.sin(up)])
    albedo = {name: _usual_albedo(name, config) for name in {r.material for r in shot.regions}}
    seen = appearance_of(shot, axes, sun, np.array([albedo[r.material] for r in shot.regions]))
    return seen, find_actors(shot, seen.points_m, axes)


def _usual_albedo(name: str, config: RenderConfig) -> float:
    colours = config.materials[config.materials[name].colour_of or name].colours
    return float(LINEAR[list(bytes.fromhex("".join(colour[1:] for colour in colours)))].mean())


def take_buffers(take: Take, config: RenderConfig, rng: Generator) -> Buffers:
    shot, samples = take.shot, config.samples
    seen, actors = interpret(take, config)
    if config.thermal.model == "flat":
        classes = [config.materials[region.material].flat_class for region in shot.regions]
        radiance = flat_radiance(classes, take.conditions.season)[shot.region_at]
        radiance = (radiance * np.isfinite(shot.depth_m))[::samples, ::samples]
    else:
        radiance = thermal_radiance(take, seen, actors, config, rng)

    if take.dimmed:
        rgb = cv2.transform(cv2.LUT(shot.rgb, LINEAR) / seen.light[..., None], np.diag(_MOONLIGHT))
    else:
        rgb = cv2.LUT(shot.rgb, LINEAR * (_NIGHT_SCALE if take.conditions.night else 1))
    rgb, radiance = (
        cv2.resize(a, config.size, interpolation=cv2.INTER_AREA) for a in (rgb, radiance)
    )
    depth_m = np.ascontiguousarray(shot.depth_m[samples // 2 :: samples, samples // 2 :: samples])
    return Buffers(rgb, radiance, depth_m, *_objects(shot, seen, actors, config.classes))


def _objects(
    shot: Shot, seen: Appearance, actors: Actors, classes: list[str]
) -> tuple[np.ndarray, Objects]:
    """An actor keeps its instance id through a run."""
    class_id = np.array(
        [classes.index(r.label) if r.label in classes else -1 for r in shot.regions]
    )
    instance_id = (class_id >= 0).cumsum()
    wanted = class_id[actors.region] >= 0
    object_map = np.append(wanted.cumsum() * wanted, 0).astype(np.uint16)[actors.body_at]
    hidden_px, cut_px = hidden_and_cut_px(actors.bodies, actors.body_at, shot.depth_m, seen.to_ray)
    clear_px = np.bincount(actors.body_at[actors.body_at >= 0]) + hidden_px
    truncation = cut_px / (clear_px + cut_px)
    region = actors.region[wanted]
    objects = Objects(class_id[region], instance_id[region], clear_px[wanted], truncation[wanted])
    return object_map, objects
