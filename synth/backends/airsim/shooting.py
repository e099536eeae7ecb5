"""Asks a prepared session for each frame's view, light and weather."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from airsim_envs.aiming import ShotRequest
from airsim_envs.client import WeatherEffect
from airsim_envs.lighting import LightSetting
from airsim_envs.session import Session
from airsim_envs.sun import SunBearing, find_sun
from synth.backends.airsim.take import Take
from synth.config.render import RenderConfig
from synth.core.seeding import generator
from synth.physics.sun import sun_direction
from synth.world.climate import Conditions, draw_conditions
from synth.world.scene import Terrain, Viewpoint
from synth.world.schedule import slot_of, split_of, wants_night
from synth.world.viewpoints import draw_viewpoint

_LOW_SUN = 0.15  # sine of its elevation; a picture by a lower sun says little about albedo
_AFTERNOON_H = 14.0  # the shadows that are still cool at night
_FULL_FOG_VISIBILITY_M = 100.0  # an estimate: AirSim's fog amount has no unit
_SURVEY_LIGHT = LightSetting(15.0)
_SURVEY_YAWS_DEG = (10, 130, 250)
_SAME_SIDE_DEG = 60.0


@dataclass(frozen=True)
class LevelSun:
    """The sun of the level's pictures. With neither field, nothing is known of it."""

    turn_deg: float | None = None  # it follows the clock, this far clockwise of the true sun
    fixed: SunBearing | None = None

    def __str__(self) -> str:
        if self.turn_deg is not None:
            return f"follows the clock, {'opposite' if self.turn_deg else 'at'} its true bearing"
        if self.fixed:
            return "stands still at bearing {:.0f}, {:.0f} degrees up".format(*self.fixed)
        return "stands still, and the pictures do not show where"

    def shown(self, true: SunBearing) -> SunBearing:
        if self.turn_deg is not None:
            return SunBearing(true.azimuth_deg + self.turn_deg, true.elevation_deg)
        return self.fixed or SunBearing(true.azimuth_deg, 90.0)


def _true_sun(latitude_deg: float, light: LightSetting) -> SunBearing:
    east, north, up = sun_direction(latitude_deg, light.day_of_year, light.solar_hour)
    return SunBearing(float(np.degrees(np.arctan2(east, north))), float(np.degrees(np.arcsin(up))))


def measure_sun(session: Session, config: RenderConfig) -> LevelSun:
    """Look at the level from three sides. No seed enters, so that every shard agrees."""
    altitude_m = float(np.clip(np.mean(config.camera.altitude_m), 25, 80))
    requests = (
        ShotRequest(altitude_m, 50, yaw_deg, light=_SURVEY_LIGHT, aim_at_actor=bool(number))
        for number, yaw_deg in enumerate(_SURVEY_YAWS_DEG)
    )
    found = find_sun(session.shoot(r, generator(0, n, "sun")) for n, r in enumerate(requests))
    if not session.lighting.has_night:
        return LevelSun(fixed=found)
    # The servers' source has the light shine toward the sun's bearing. Pictures may overrule that.
    true = _true_sun(session.lighting.latitude_deg, _SURVEY_LIGHT)
    off_deg = abs((found.azimuth_deg - true.azimuth_deg + 180) % 360 - 180) if found else 180
    return LevelSun(turn_deg=0 if off_deg < _SAME_SIDE_DEG else 180)


def _weather(conditions: Conditions) -> dict[WeatherEffect, float]:
    if conditions.wet:
        return {WeatherEffect.RAIN: 0.5, WeatherEffect.ROAD_WETNESS: 1.0}
    if conditions.weather == "fog":
        return {WeatherEffect.FOG: _FULL_FOG_VISIBILITY_M / conditions.visibility_m}
    return {}


def daylight_for(conditions: Conditions) -> LightSetting:
    """The clear light in which a frame's shade and albedo are judged."""
    hour = conditions.solar_hour if conditions.sun[2] >= _LOW_SUN else _AFTERNOON_H
    return LightSetting(hour, round(conditions.day_of_year))


@dataclass(frozen=True)
class Shooter:
    session: Session
    config: RenderConfig  # as fitted to the simulator
    sun: LevelSun

    def frame(self, seed: int, index: int) -> Take:
        """Drawn from nothing but (config, seed, index)."""
        config = self.config
        scene = slot_of(config, index).scene
        night = wants_night(config, scene)
        conditions = draw_conditions(config, generator(seed, scene, "conditions"), night)
        rng = generator(seed, index, "camera")
        flat = Terrain(1.0, np.zeros((2, 2)))
        view = draw_viewpoint(config, flat, np.zeros(2), rng.uniform(0, 360), rng)
        # Val frames look at the north of the level, so that its own cars are not in both splits.
        border = 1 - config.val_fraction
        aim = ShotRequest(
            aim_at_actor=rng.random() < config.camera.aim_at_target,
            band=(border, 1.0) if split_of(config, scene) == "val" else (0.0, border),
        )
        return self.take(conditions, view, aim, generator(seed, index, "targets"))

    def take(
        self, conditions: Conditions, view: Viewpoint, aim: ShotRequest, rng: Generator
    ) -> Take:
        """`view` gives the camera's height and angles, and `aim` its place."""
        has_night = self.session.lighting.has_night
        dimmed = conditions.night and (self.config.airsim.night == "dimmed" or not has_night)
        daylight = daylight_for(conditions)
        hour = daylight.solar_hour if dimmed else conditions.solar_hour
        light = LightSetting(hour, daylight.day_of_year, _weather(conditions))
        request = replace(
            aim,
            altitude_m=view.altitude_m,
            pitch_deg=view.pitch_deg,
            yaw_deg=90 - view.yaw_deg,
            roll_deg=view.roll_deg,
            fov_deg=view.fov_deg,
            light=light,
            daylight=None if light == daylight else daylight,
        )
        shot = self.session.shoot(request, rng)
        north_m, east_m, down_m = shot.camera.position_m
        view = replace(view, position_m=(east_m, north_m, -down_m), fov_deg=shot.fov_deg)
        true = _true_sun(conditions.latitude_deg, daylight)
        shown = self.sun.shown(true)
        return Take(shot, conditions, view, shown, shown.azimuth_deg - true.azimuth_deg, dimmed)
