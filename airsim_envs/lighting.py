"""Time of day and weather."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np

from airsim_envs.camera import SimCamera
from airsim_envs.client import WeatherEffect
from airsim_envs.dialect import ImageType

DEFAULT_LATITUDE_DEG, DEFAULT_LONGITUDE_DEG = 47.641468, -122.140165
DARK_BELOW = 0.5  # night's brightness over day's, for a night to count
_EQUINOX = 79
_SWEEP_HOURS = np.arange(0, 24, 2)


@dataclass(frozen=True)
class LightSetting:
    solar_hour: float = 12.0  # 12 is when the sun is highest
    day_of_year: int = _EQUINOX
    weather: Mapping[WeatherEffect, float] = field(default_factory=dict)


class LightControl:
    def __init__(self, camera: SimCamera, settle_s: float = 0.0) -> None:
        self._camera, self._client, self._settle_s = camera, camera.client, settle_s
        origin = self._client.settings.get("OriginGeopoint", {})
        self.latitude_deg = float(origin.get("Latitude", DEFAULT_LATITUDE_DEG))
        longitude_deg = float(origin.get("Longitude", DEFAULT_LONGITUDE_DEG))
        # The server reads times in its host's zone, which we take to be ours until measured.
        self._clock_ahead_h = -longitude_deg / 15 - time.timezone / 3600
        self.brightness: list[float] = []  # through the day; kept across an interruption
        self.night_over_day: float | None = None  # brightness; None without a time-of-day call
        self.has_weather = False
        self._weather_touched: set[WeatherEffect] = set()

    @property
    def has_night(self) -> bool:
        return self.night_over_day is not None and self.night_over_day < DARK_BELOW

    def measure(self) -> None:
        """Watch a day go by, to see if night is darker and when the simulator's noon is.

        The time call succeeds even in a level whose sun cannot move.
        """
        self.has_weather = self._client.set_weather({})
        brightness = self.brightness
        for hour in _SWEEP_HOURS[len(brightness) :]:
            if not self._set_time(LightSetting(float(hour))):
                return
            self.settle()
            scene = self._camera.retry(lambda: self._camera.capture(ImageType.SCENE))[0]
            brightness.append(scene[::4, ::4].mean())
        # Not the extremes, which one odd capture could set.
        night, day = np.percentile(brightness, [20, 80])
        self.night_over_day = float(night / day) if day else 1.0
        if not self.has_night:  # so the clock cannot be trusted, and the level keeps its own sun
            self._client.set_time(None)
        else:
            is_day = np.array(brightness) > night + (day - night) / 4
            turn = np.exp(2j * np.pi * (_SWEEP_HOURS[is_day] - 12) / 24).sum()
            noon_late_h = float(np.angle(turn)) * 12 / np.pi
            if abs(noon_late_h) > 1.25:  # more than the sweep's own error: another time zone
                self._clock_ahead_h += round(noon_late_h)

    def _set_time(self, light: LightSetting) -> bool:
        since_new_year = timedelta(light.day_of_year - 1, hours=light.solar_hour)
        ahead = timedelta(hours=(self._clock_ahead_h + 12) % 24 - 12)
        return self._client.set_time(datetime(2023, 1, 1) + since_new_year + ahead)

    def set(self, light: LightSetting) -> None:
        """It shows after `settle`."""
        if self.has_night:
            self._set_time(light)
        self._weather_touched.update(light.weather)
        if self._weather_touched and self.has_weather:
            self._set_weather(light.weather)

    def _set_weather(self, amounts: Mapping[WeatherEffect, float]) -> None:
        self._client.set_weather({kind: amounts.get(kind, 0.0) for kind in self._weather_touched})

    def settle(self) -> None:
        """The sun moves on a later tick than the call, so one frame is thrown away."""
        self._camera.retry(lambda: self._client.capture(ImageType.SCENE))
        time.sleep(self._settle_s)

    def restore(self) -> None:
        """No call reads the time or weather, so go back to how the simulator starts."""
        self._set_weather({})
        started = self._client.settings.get("TimeOfDay", {})
        self._client.set_time(None)
        if started.get("Enabled"):
            self._client.set_time_of_day(
                [
                    True,
                    str(started.get("StartDateTime", "")),
                    bool(started.get("StartDateTimeDst", False)),
                    float(started.get("CelestialClockSpeed", 1)),
                    float(started.get("UpdateIntervalSecs", 60)),
                    bool(started.get("MoveSun", True)),
                ]
            )
