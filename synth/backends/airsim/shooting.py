"""Asks a prepared session for each frame's view, light and weather."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from airsim_envs.aiming import ShotRequest
from airsim_envs.client import WeatherEffect
from airsim_envs.lighting import LightSetting
from airsim_envs.session import Session
from airsim_envs.sun import SunBearing, find_sun
from synth.backends.airsim.rigging import covering_fov_deg, cropped, mount_of
from synth.backends.airsim.take import Take
from synth.config.render import RenderConfig
from synth.core.seeding import generator
from synth.physics.sun import sun_direction
from synth.sensors.rig import Rig, draw_rig
from synth.world.climate import Conditions, draw_conditions
from synth.world.framing import Aim, from_the_air
from synth.world.ground import Ground
from synth.world.schedule import slot_of, split_of, wants_night
from synth.world.viewpoint import Viewpoint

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
        view = from_the_air(config, Ground(1.0), Aim(np.zeros(3)), rng.uniform(0, 360), rng)
        # Val frames look at the north of the level, so that its own cars are not in both splits.
        border = 1 - config.val_fraction
        aim = ShotRequest(
            aim_at_actor=rng.random() < config.camera.aim_at_target,
            band=(border, 1.0) if split_of(config, scene) == "val" else (0.0, border),
        )
        rig = draw_rig(config, view.fov_deg, seed, index)
        return self.take(conditions, view, rig, aim, generator(seed, index, "targets"))

    def take(
        self, conditions: Conditions, view: Viewpoint, rig: Rig, aim: ShotRequest, rng: Generator
    ) -> Take:
        """`view` gives the rig's height and angles, and `aim` its place."""
        wanted, has_night = self.config.modalities, self.session.lighting.has_night
        dimmed = conditions.night and (self.config.airsim.night == "dimmed" or not has_night)
        light = daylight = daylight_for(conditions)
        if "rgb" in wanted:
            hour = daylight.solar_hour if dimmed else conditions.solar_hour
            light = LightSetting(hour, daylight.day_of_year, _weather(conditions))

        # Thermal comes first, since it needs the daylight picture.
        names = sorted(wanted, key=lambda name: name != "ir")
        cameras = [rig.geometry[name] for name in names]
        if rig.is_registered and not cameras[0].distortion:
            cameras = cameras[:1]
        eyes, size_px = [c.wide_pinhole(view) for c in cameras], self.session.camera.size_px
        assert size_px
        request = replace(
            aim,
            altitude_m=view.altitude_m,
            pitch_deg=view.pitch_deg,
            yaw_deg=90 - view.yaw_deg,
            roll_deg=view.roll_deg,
            fov_deg=view.fov_deg,
            light=light,
            daylight=None if light == daylight else daylight,
            rig=tuple(
                (mount_of(camera), covering_fov_deg(eye, size_px))
                for camera, eye in zip(cameras, eyes, strict=True)
            ),
        )
        shots = list(map(cropped, self.session.shoot_rig(request, rng), eyes))
        north_m, east_m, down_m = shots[0].camera.then(request.rig[0][0].inverse()).position_m
        true = _true_sun(conditions.latitude_deg, daylight)
        shown = self.sun.shown(true)
        return Take(
            dict(zip(names, itertools.cycle(shots), strict=False)),
            rig,
            conditions,
            replace(view, position_m=(east_m, north_m, -down_m)),
            shown,
            shown.azimuth_deg - true.azimuth_deg,
            dimmed,
        )
