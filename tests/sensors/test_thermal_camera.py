import numpy as np
import pytest

from synth.config.cameras import Sensor
from synth.physics.radiance import band_radiance
from synth.render.buffers import Buffers, Objects
from synth.sensors.bolometer import measure_temperature_k
from synth.sensors.cameras import ThermalCamera
from synth.sensors.gain import grey_levels
from synth.sensors.optics import light_on_array
from synth.sensors.thermal import as_video

ROOM = np.full((256, 320), band_radiance(300), np.float32)


def camera(preset="ideal", **settings):
    return ThermalCamera.draw(
        Sensor(preset=preset, **settings), (320, 256), np.random.default_rng(0)
    )


def measure(radiance, moment=1, **settings):
    nothing, own = Objects(np.zeros(0, int), np.zeros(0, int)), camera(**settings)
    buffers = Buffers(None, radiance, np.ones_like(ROOM), np.zeros_like(ROOM, np.uint16), nothing)
    return measure_temperature_k(light_on_array(buffers, own), own, np.random.default_rng(moment))


def display(temp_k, preset="ideal", **settings):
    own = camera(preset, **settings)
    return as_video(grey_levels(np.float32(temp_k), own, np.random.default_rng(1)), own)[0]


def test_an_ideal_camera_reports_the_truth():
    assert measure(ROOM) == pytest.approx(300, abs=0.005)


def test_noise_is_the_netd_and_the_fixed_pattern_stays_between_frames():
    assert measure(ROOM, netd_mk=50).std() == pytest.approx(0.05, rel=0.02)
    first, second = (measure(ROOM, moment, netd_mk=50, fixed_pattern=2) for moment in (1, 2))
    assert first.std() == pytest.approx(0.05 * 5**0.5, rel=0.02)
    assert (first - second).std() == pytest.approx(0.05 * 2**0.5, rel=0.02)


def test_stripes_run_along_rows_and_columns():
    striped = measure(ROOM, netd_mk=50, stripes=0.35)
    assert [striped.mean(axis).std() for axis in (0, 1)] == pytest.approx([0.0175] * 2, rel=0.15)


def test_optics_spread_a_point_without_losing_or_moving_it():
    point = ROOM.copy()
    point[128, 160] += 100
    excess = (band_radiance(measure(point, blur_px=1, glare=0.1, smear_px=1)) - ROOM)[
        108:149, 140:181
    ]
    assert excess.max() < 20
    assert excess.sum() == pytest.approx(100, rel=0.03)
    assert (np.mgrid[-20:21, -20:21] * excess).sum((1, 2)) / 100 == pytest.approx([0, 0], abs=0.3)


@pytest.mark.parametrize("preset", ["generic", "boson640", "boson320", "xt2", "h20t", "ideal"])
def test_hotter_is_whiter(preset):
    grey = display(np.tile(np.linspace(280, 300, 320), (256, 1)), preset)
    assert (np.diff(grey.reshape(256, 8, 40).mean((0, 2))) > 5).all()


def test_the_plateau_gives_more_grey_levels_to_common_temperatures():
    temp_k = np.tile(np.r_[np.linspace(280, 282, 300), np.linspace(282, 320, 20)], (256, 1))
    linear, equalised = display(temp_k), display(temp_k, linear_share=0, plateau=0.1)
    assert np.ptp(linear[:, :300]) < 20 < 200 < np.ptp(equalised[:, :300])


def test_the_gain_limit_keeps_a_bland_scene_grey():
    grey = display(measure(ROOM, netd_mk=50), max_gain_per_k=40)
    assert (grey.mean(), grey.std()) == pytest.approx((120, 2), rel=0.15)
