"""The season, weather and time of one scene."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from synth.config.render import NAMED_TIMES, RenderConfig, clock_hours
from synth.config.types import quantile
from synth.physics.radiance import ZERO_C_K
from synth.physics.sky import vapour_pressure_hpa
from synth.physics.sun import sun_direction

Span = tuple[float, float]
# Middle day of the year in the north, and the range of the daily mean air temperature in Celsius.
_SEASONS = {
    "winter": (15, (-6, 12)),
    "spring": (105, (7, 19)),
    "summer": (196, (17, 29)),
    "autumn": (288, (6, 19)),
}
_TWILIGHT_HEIGHT = (-0.1, 0.12)  # sine of the sun's elevation at dawn and dusk
_SNOW_BELOW_K = ZERO_C_K + 1  # the day's mean. No melting holds snow at freezing


class _Weather(NamedTuple):
    cloud_cover: Span
    visibility_m: Span
    droplet_ratio: Span


_WEATHERS = {
    "clear": _Weather((0, 0.12), (6000, 30_000), (0.06, 0.1)),
    "cloudy": _Weather((0.25, 0.65), (5000, 25_000), (0.06, 0.1)),
    "overcast": _Weather((0.85, 1), (3000, 15_000), (0.06, 0.15)),
    "fog": _Weather((0.8, 1), (300, 900), (0.2, 0.8)),
    "rain": _Weather((0.9, 1), (1500, 5000), (0.8, 1)),
}


@dataclass(frozen=True)
class Conditions:
    season: str
    weather: str
    latitude_deg: float
    day_of_year: float
    solar_hour: float
    mean_air_k: float
    air_swing_k: float  # half of the day's range
    deep_ground_k: float
    vapour_hpa: float
    wind_m_s: float
    cloud_cover: float
    cloud_base_m: float
    visibility_m: float
    droplet_ratio: float  # long-wave over visible extinction
    snow_cover: float = 0.0
    moonlight: float = 0.0  # 1 under a high full moon

    @cached_property
    def sun(self) -> np.ndarray:
        return sun_direction(self.latitude_deg, self.day_of_year, self.solar_hour)

    @cached_property
    def night(self) -> bool:
        return bool(self.sun[2] < 0)

    @property
    def wet(self) -> bool:
        return self.weather == "rain"


def pick(rng: Generator | Random, weights: Mapping[Any, float]) -> Any:
    remaining = rng.random() * sum(weights.values())
    for name, weight in weights.items():
        remaining -= weight
        if remaining < 0:
            return name
    return max(weights, key=weights.__getitem__)


def _draw_hour(
    config: RenderConfig, rng: Generator, latitude_deg: float, day: float, night: bool
) -> float:
    share = rng.random()
    if config.time not in NAMED_TIMES:
        first, last = map(
            clock_hours, (config.time,) * 2 if isinstance(config.time, str) else config.time
        )
        return (first + share * ((last - first) % 24)) % 24
    hours = 12 + np.arange(0, 24, 1 / 60)
    height = sun_direction(latitude_deg, day, hours)[:, 2]
    if config.time in ("dawn", "dusk"):
        half = (hours >= 24) == (config.time == "dawn")
        middle = np.clip(sum(_TWILIGHT_HEIGHT) / 2, height.min(), height.max())
        hours = hours[half & (abs(height - middle) <= np.ptp(_TWILIGHT_HEIGHT) / 2)]
    elif night:
        # More flights take place in the evening than before dawn.
        hours, share = hours[height <= max(-0.12, height.min() * 0.9)], share**1.6
    else:
        hours = hours[height >= min(0.17, height.max() * 0.8)]
    return float(hours[int(share * len(hours))] % 24)


def draw_conditions(config: RenderConfig, rng: Generator, night: bool) -> Conditions:
    """`night` is ignored when the config gives a time of day."""
    climate = config.climate
    season, weather = pick(rng, climate.season), pick(rng, climate.weather)
    latitude_deg = rng.uniform(*climate.latitude_deg)
    middle_day, usual_air_c = _SEASONS[season]
    day = (middle_day + rng.uniform(-45, 45) + 182 * (latitude_deg < 0)) % 365
    mean_air_k = ZERO_C_K + rng.uniform(*(climate.air_temp_c or usual_air_c))
    cloud_cover, visibility_m, droplet_ratio = (rng.uniform(*span) for span in _WEATHERS[weather])
    humidity = max(rng.uniform(*climate.humidity), 0.95 * (weather in ("fog", "rain")))
    return Conditions(
        season=season,
        weather=weather,
        latitude_deg=latitude_deg,
        day_of_year=day,
        mean_air_k=mean_air_k,
        air_swing_k=rng.uniform(3, 7) * (1 - 0.7 * cloud_cover),
        deep_ground_k=mean_air_k + rng.uniform(-4, 12),
        vapour_hpa=vapour_pressure_hpa(mean_air_k, humidity),
        wind_m_s=rng.uniform(*climate.wind_m_s),
        cloud_cover=cloud_cover,
        cloud_base_m=rng.uniform(400, 3000 - 2000 * cloud_cover),
        visibility_m=visibility_m,
        droplet_ratio=droplet_ratio,
        solar_hour=_draw_hour(config, rng, latitude_deg, day, night),
        snow_cover=quantile(climate.snow_cover, rng.random()) * (mean_air_k < _SNOW_BELOW_K),
        moonlight=max(rng.uniform(-1, 1), 0) ** 2,
    )
