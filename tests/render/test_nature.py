"""Water, snow, rock, skin and weather, against published figures and common experience."""

from dataclasses import replace

import numpy as np
import pytest

from synth import iter_frames, load_config
from synth.backends.embedded import EmbeddedFrames
from synth.physics.radiance import ZERO_C_K, apparent_temperature_k
from synth.render.lighting import light_of
from synth.render.response import thermal_response
from synth.render.shading.foreign import ForeignPixels, shade_foreign
from synth.render.shading.surface_table import surface_table
from synth.world.climate import Conditions
from synth.world.surfaces import draw_surfaces

MATERIALS = load_config("city").materials
NOON = Conditions("summer", "clear", 40, 196, 13, 296, 5, 297, 14, 2, 0, 2000, 23_000, 0.08)
SMALL_HOURS = replace(NOON, solar_hour=4)
WINTER = {"day_of_year": 15, "mean_air_k": 268, "deep_ground_k": 271, "vapour_hpa": 3}
ONE = np.ones((1, 200), np.float32)


def radiance(material, conditions, from_normal_deg=0, warmer_k=0):
    """The mean of many level, open surfaces, seen from close by."""
    rows = np.full(ONE.size, list(MATERIALS).index(material))
    surfaces = draw_surfaces(MATERIALS, rows, np.random.default_rng(0))
    response, angle = thermal_response(conditions, surfaces), np.radians(from_normal_deg)
    up, ray_m = (ONE[..., None] * v for v in ((0, 0, 1), (np.sin(angle), 0, -np.cos(angle))))
    pixels = ForeignPixels(np.arange(ONE.size)[None], up, ray_m / 1e3, *[ONE] * 4, ONE * warmer_k)
    table = surface_table(surfaces, response, conditions, [])
    return shade_foreign(light_of(conditions, response[0]), table, pixels).mean()


def seen_k(*arguments):
    return apparent_temperature_k(radiance(*arguments))


@pytest.mark.parametrize("material", ["water", "sea"])
@pytest.mark.parametrize(
    ("angle_deg", "expected"), [(0, 0.013), (60, 0.05), (75, 0.2), (80, 0.34), (85, 0.57)]
)
def test_water_reflects_more_at_grazing_angles(material, angle_deg, expected):
    """Fresnel's values for 8 to 14 micrometres. What is not emitted is reflected."""
    emitted, at_nadir = (
        radiance(material, NOON, angle, 5) - radiance(material, NOON, angle)
        for angle in (angle_deg, 0)
    )
    reflectance = 1 - emitted / at_nadir * np.mean(MATERIALS[material].emissivity)
    assert reflectance == pytest.approx(expected, rel=0.2, abs=0.01)


def test_the_sea_hardly_changes_through_the_day_and_the_shore_passes_it():
    assert abs(seen_k("sea", NOON) - seen_k("sea", SMALL_HOURS)) < 1.5
    assert seen_k("sand", SMALL_HOURS) + 2 < seen_k("sea", NOON) < seen_k("sand", NOON) - 10
    assert seen_k("sea", SMALL_HOURS, 80) < seen_k("sea", SMALL_HOURS) - 1  # it mirrors a cold sky


def test_rock_keeps_the_days_heat_and_the_canopy_follows_the_air():
    evening = replace(NOON, solar_hour=21)
    assert seen_k("cliff", evening) > seen_k("scree", evening) > seen_k("grass", evening)
    assert seen_k("scree", NOON) > seen_k("needles", NOON) + 5
    assert seen_k("needles", NOON) == pytest.approx(NOON.mean_air_k + NOON.air_swing_k, abs=4)


@pytest.mark.parametrize("hour", [4, 13])
def test_snow_is_colder_than_rock_and_far_colder_than_a_person(hour):
    cold = replace(NOON, solar_hour=hour, **WINTER)
    assert seen_k("snow", cold) < seen_k("cliff", cold) - 2
    assert seen_k("snow", cold) + 5 < seen_k("coat", cold) < seen_k("skin", cold) - 5


def test_snow_is_never_much_above_freezing():
    thaw = replace(NOON, day_of_year=105, mean_air_k=274, deep_ground_k=280, vapour_hpa=5)
    assert seen_k("snow", thaw) < ZERO_C_K + 1


def test_a_face_is_near_body_heat_in_mild_air():
    mild = replace(SMALL_HOURS, cloud_cover=1, air_swing_k=0)
    assert 29 < seen_k("skin", mild) - ZERO_C_K < 35


@pytest.mark.parametrize("time", ["13:00", "23:00"])
def test_rain_flattens_thermal_contrast(time):
    def spread_k(weather):
        options = [f"climate.weather={weather}", "thermal.sensor=ideal", "output.temperature=true"]
        frames = iter_frames(
            "farmland", frames=2, time=time, size="96x80", overrides=options + ["world.size_m=100"]
        )
        return np.mean([np.ptp(np.percentile(f.temperature_k, (5, 95))) for f in frames])

    assert spread_k("rain") < 0.5 * spread_k("clear")


def test_a_moonless_night_is_dark_but_not_black():
    frames = EmbeddedFrames(
        load_config("forest", ["time=01:00", "size=96x80", "world.size_m=100"]), 0
    )
    index = next(n for n in range(10) if not frames.exposure(n).conditions.moonlight)
    assert 3 < frames.frame(index).rgb.image.mean() < 50


def test_the_suns_glitter_on_a_rough_sea_stays_in_bounds():
    sea = ["world.size_m=100", "climate={weather: clear, wind_m_s: 10}", "time=17:00", "size=48x40"]
    view = ["camera={altitude_m: 8, pitch_deg: 12, fov_deg: 90}", "frames_per_scene=100"]
    frames = EmbeddedFrames(load_config("coast", [*sea, *view, "climate.season=summer"]), 0)
    assert max(frames.exposure(n).buffers["rgb"].rgb.max() for n in range(100, 110)) < 15
