import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth.physics import atmosphere, heat, sky
from synth.physics.radiance import ZERO_C_K, apparent_temperature_k, band_radiance
from synth.physics.sun import irradiance_w_m2, sun_direction


@pytest.mark.parametrize(("temp_k", "expected"), [(273.15, 35.15), (300, 54.93), (320, 73.22)])
def test_band_radiance(temp_k, expected):
    assert band_radiance(temp_k) == pytest.approx(expected, abs=0.01)


def test_radiance_slope_at_room_temperature():
    assert band_radiance(300.5) - band_radiance(299.5) == pytest.approx(0.838, abs=0.001)


@given(st.floats(160, 640))
def test_apparent_temperature_inverts_radiance(temp_k):
    assert apparent_temperature_k(band_radiance(temp_k)) == pytest.approx(temp_k, abs=0.005)


@pytest.mark.parametrize(
    ("air_c", "expected_c"),
    [(0, [-59, -38, -10, -2]), (15, [-39, -16, 9, 15]), (30, [1, 20, 30, 30])],
)
def test_clear_sky_temperature_from_zenith_to_horizon(air_c, expected_c):
    air_k = ZERO_C_K + air_c
    heights = np.sin(np.radians([90, 30, 10, 5]))
    emissivity = sky.band_emissivity(air_k, sky.vapour_pressure_hpa(air_k, 0.6), heights)
    seen_c = apparent_temperature_k(emissivity * band_radiance(air_k)) - ZERO_C_K
    assert seen_c == pytest.approx(expected_c, abs=1)


@pytest.mark.parametrize(("air_c", "expected_c"), [(0, -26), (15, -3), (30, 20)])
def test_sky_temperature_for_the_heat_balance(air_c, expected_c):
    air_k = ZERO_C_K + air_c
    emissivity = sky.broadband_emissivity(air_k, sky.vapour_pressure_hpa(air_k, 0.6), 0)
    assert emissivity**0.25 * air_k - ZERO_C_K == pytest.approx(expected_c, abs=1)


@pytest.mark.parametrize(
    ("visibility_m", "expected"),
    [(23_000, [0.941, 0.902, 0.763, 0.640, 0.473]), (5000, [0.938, 0.895, 0.743, 0.607, 0.425])],
)
def test_transmission_follows_modtran(visibility_m, expected):
    found = atmosphere.band_transmission([75, 150, 522, 1011, 2006], 19, visibility_m, 0.08)
    assert found == pytest.approx(expected, abs=0.01)


def test_sun_at_the_equinox():
    assert sun_direction(45, 81, 12) == pytest.approx([0, -(0.5**0.5), 0.5**0.5], abs=0.01)
    assert sun_direction(45, 81, 6) == pytest.approx([1, 0, 0], abs=0.01)


def test_cloud_turns_the_beam_into_diffuse_light_and_night_has_neither():
    clear, overcast = irradiance_w_m2(1.0, 0), irradiance_w_m2(1.0, 1)
    assert 900 < clear[0] < 1000
    assert overcast[0] == 0
    assert clear[1] < overcast[1] < 300
    assert irradiance_w_m2(-0.1, 0) == (0, 0)


@given(st.floats(5, 100), st.floats(0, 3000), st.floats(0, 50_000))
def test_a_steady_flux_is_balanced_by_the_losses(loss, inertia, sheet):
    response = heat.impulse_response(loss, inertia, sheet)
    assert response.min() > -1e-12
    assert response.sum() * (loss + heat.deep_conductance_w_m2k(inertia)) == pytest.approx(1)


def test_a_surface_with_no_mass_forgets_at_once():
    assert heat.impulse_response(20, 0, 0) == pytest.approx([1 / 20] + [0] * 143, abs=1e-12)


def test_a_sheet_conserves_energy_at_every_step():
    flux = np.random.default_rng(0).uniform(0, 800, heat.STEPS_PER_DAY)
    response = heat.impulse_response(15, 0, 20_000)
    rise_k = np.array([response @ np.roll(flux[::-1], step + 1) for step in range(len(flux))])
    stored = 20_000 * (rise_k - np.roll(rise_k, 1)) / heat.STEP_S
    assert stored + 15 * rise_k == pytest.approx(flux)


def test_a_thick_solid_lags_a_daily_wave_by_three_hours():
    wave = np.fft.rfft(heat.impulse_response(1e-6, 1500, 0))[1]
    assert -np.angle(wave) / (2 * np.pi) * 24 == pytest.approx(3, abs=0.15)
    assert abs(wave) == pytest.approx(1 / (1500 * (2 * np.pi / 86_400) ** 0.5), rel=0.01)
