"""Rendering through a running AirSim. The driver captures while workers make the thermal pairs."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from airsim_envs.aiming import ShotRequest
from airsim_envs.client import WeatherEffect
from airsim_envs.lighting import LightSetting
from airsim_envs.session import Session
from synth.backends.airsim import setup
from synth.backends.airsim.take import Take
from synth.backends.kernel_cache import compile_in_turn
from synth.config.environments import load_config
from synth.config.render import RenderConfig
from synth.core.errors import SynthError
from synth.core.frame import Frame
from synth.core.seeding import generator
from synth.physics.sun import sun_direction
from synth.world.climate import Conditions, draw_conditions
from synth.world.scene import Terrain
from synth.world.schedule import slot_of, split_of, wants_night
from synth.world.viewpoints import draw_viewpoint

log = logging.getLogger(__name__)
# These do not change a frame, so a resumed run may change them.
_CONNECTION_KEYS = {"host", "port", "timeout_s", "reconnect_s", "attempts"}
_LOW_SUN = 0.15  # sine of its elevation; a picture by a lower sun says little about albedo
_AFTERNOON_H = 14.0  # the shadows that are still cool at night
_FULL_FOG_VISIBILITY_M = 100.0  # an estimate: AirSim's fog amount has no unit
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class AirSimFrames:
    """Frame `i` is `make(load(i))`. `load` needs the connection; `make` runs in any process."""

    load: Callable[[int], tuple[int, Take]]
    make: Callable[[tuple[int, Take]], Frame]
    settings: dict[str, Any]  # all that decides the frames, once fitted to the simulator


@contextmanager
def airsim_frames(config: RenderConfig, seed: int) -> Iterator[AirSimFrames]:
    """Connects and prepares the level on entry, and restores it on exit."""
    for key, is_set in (("clip.frames", config.clip.frames), ("models", config.models)):
        if is_set:
            raise SynthError(f"`{key}` is for the embedded back end. Leave it out with AirSim.")
    with setup.open_session(config) as session:
        session.connect_camera()
        fitted = setup.fit_size(config, session)
        session.survey()
        setup.require_match(config, session)
        setup.require_night(config, session)
        for note in setup.shortfalls(config, session):
            log.warning(note)
        session.prepare()
        config = _fit_climate(fitted, session)
        yield AirSimFrames(
            partial(shoot, session, config, seed),
            partial(develop, config, seed),
            config.model_dump(mode="json", exclude={"airsim": _CONNECTION_KEYS}),
        )


def _fit_climate(config: RenderConfig, session: Session) -> RenderConfig:
    """The heat balance must have the sun and the weather that the simulator shows."""
    lighting = session.lighting
    fitted: dict[str, float | str] = {}
    if lighting.has_night:
        fitted["climate.latitude_deg"] = min(max(lighting.latitude_deg, -60), 60)
    if not lighting.has_weather:
        fitted["climate.weather"] = "clear"
    return load_config(config, fitted)


def _weather(conditions: Conditions) -> dict[WeatherEffect, float]:
    if conditions.wet:
        return {WeatherEffect.RAIN: 0.5, WeatherEffect.ROAD_WETNESS: 1.0}
    if conditions.weather == "fog":
        return {WeatherEffect.FOG: _FULL_FOG_VISIBILITY_M / conditions.visibility_m}
    return {}


def shoot(session: Session, config: RenderConfig, seed: int, index: int) -> tuple[int, Take]:
    """Capture one frame, drawn from nothing but (config, seed, index)."""
    scene = slot_of(config, index).scene
    night = wants_night(config, scene)
    conditions = draw_conditions(config, generator(seed, scene, "conditions"), night)
    rng = generator(seed, index, "camera")
    flat = Terrain(1.0, np.zeros((2, 2)))
    drawn = draw_viewpoint(config, flat, np.zeros(2), rng.uniform(0, 360), rng)

    sun_moves = session.lighting.has_night
    dimmed = conditions.night and (config.airsim.night == "dimmed" or not sun_moves)
    hour, day = conditions.solar_hour, round(conditions.day_of_year)
    daylight = LightSetting(hour if conditions.sun[2] >= _LOW_SUN else _AFTERNOON_H, day)
    light = LightSetting(daylight.solar_hour if dimmed else hour, day, _weather(conditions))
    # Val frames look at the north of the level, so that its own cars are not in both splits.
    border = 1 - config.val_fraction
    view = ShotRequest(
        drawn.altitude_m,
        drawn.pitch_deg,
        90 - drawn.yaw_deg,
        drawn.roll_deg,
        drawn.fov_deg,
        light,
        None if light == daylight else daylight,
        aim_at_actor=rng.random() < config.camera.aim_at_target,
        band=(border, 1.0) if split_of(config, scene) == "val" else (0.0, border),
    )
    with setup.plain_errors("Finished frames are kept; add --resume to carry on."):
        shot = session.shoot(view, generator(seed, index, "targets"))
    north_m, east_m, down_m = shot.camera.position_m
    viewpoint = replace(drawn, position_m=(east_m, north_m, -down_m), fov_deg=shot.fov_deg)
    sun = sun_direction(conditions.latitude_deg, day, daylight.solar_hour) if sun_moves else _UP
    return index, Take(shot, conditions, viewpoint, sun, dimmed)


def develop(config: RenderConfig, seed: int, item: tuple[int, Take]) -> Frame:
    compile_in_turn()
    from synth.backends.airsim.buffers import (
        take_buffers,  # a driver that only captures never loads Numba
    )
    from synth.sensors.capture import capture

    index, take = item
    buffers = take_buffers(take, config, generator(seed, index, "surfaces"))
    frame = capture(buffers, config, take.conditions, take.view, seed, index)
    return replace(frame, meta=frame.meta | ({"dimmed_daylight": True} if take.dimmed else {}))
