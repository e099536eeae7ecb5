"""The keys of `thermal` and `visible`. Each is turned up on an ideal camera, before a test card."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from synth.config.cameras import Sensor, Visible
from synth.physics.radiance import band_radiance
from synth.render.buffers import Buffers, Objects
from synth.sensors.cameras import ThermalCamera, VisibleCamera
from synth.sensors.thermal import develop_thermal
from synth.sensors.visible import develop_visible

SIZE = 160, 128
Y, X = np.mgrid[: SIZE[1], : SIZE[0]]
RADIUS = np.hypot(X - 80, Y - 64)
FLAT, RAMP, POINT, DISC = 0 * X, X / 16, 10 * (RADIUS < 1), 3 * (RADIUS < 4)
BLOCK = 5 * (RADIUS < 30)
SKEWED = np.where(X < 150, X / 75, X - 148)
CAPPED, NOISY = {"max_gain_per_k": 10}, {"netd_mk": 100}


def buffers(rise_k=FLAT, light=None):
    """One target is 10 m off, and all that shows is at 100 m."""
    target, depth_m = (
        Objects(*[np.ones(1, int)] * 2, range_m=np.array([10])),
        np.float32(FLAT + 100),
    )
    radiance = np.float32(band_radiance(290 + rise_k))
    return Buffers(light, radiance, depth_m, np.uint16(FLAT), target)


def thermal(rise_k, **settings):
    camera = ThermalCamera.draw(Sensor(preset="ideal", **settings), SIZE, np.random.default_rng(0))
    first, second = (
        develop_thermal(buffers(rise_k), camera, np.random.default_rng(moment)) for moment in (1, 2)
    )
    return SimpleNamespace(
        grey=first.grey.astype(float),
        k=first.temperature_k - 290,
        later_k=second.temperature_k - 290,
    )


def about(expected, tolerance=0.05):
    return pytest.approx(expected, rel=tolerance)


def spread_px(picture):
    rise_k = picture.k - picture.k[0, 0]
    return np.sqrt((rise_k * RADIUS**2).sum() / rise_k.sum() / 2)


def count_of_flaws(picture):
    return (abs(picture.k - np.median(picture.k)) > 0.5).sum()


# The value, the scene, other settings, a measure, and what that is (or its change's sign).
SENSOR = {
    "blur_px": (2, POINT, {}, spread_px, about(2)),
    "defocus_px": (6, POINT, {}, spread_px, about(3)),
    "far_blur_px": (2, POINT, {}, spread_px, about(2)),
    "glare": (0.3, POINT, {}, lambda p: p.k.max(), about(7)),
    "smear_px": (3, POINT, {}, lambda p: (p.k > 0.05).sum(), 1),
    "upscale": (2, RAMP, {}, lambda p: (*p.k.shape, *p.grey.shape), (64, 80, 128, 160)),
    "netd_mk": (80, FLAT, {}, lambda p: p.k.std(), about(0.08)),
    "fixed_pattern": (3, FLAT, NOISY, lambda p: (p.k * p.later_k).mean() ** 0.5, about(0.3)),
    "stripes": (2, FLAT, NOISY, lambda p: p.k.mean(0).std(), about(0.2, 0.15)),
    "row_stripes": (
        0.5,
        FLAT,
        NOISY | {"stripes": 2},
        lambda p: p.k.mean(1).std(),
        about(0.1, 0.2),
    ),
    "shading_k": (1, FLAT, {}, lambda p: cv2.blur(p.k, (15, 15)).std().round(2), 1),
    "vignette_k": (4, FLAT, {}, lambda p: p.k[::127, ::159].mean() - p.k[64, 80], about(4, 0.15)),
    "rings_k": (1, FLAT, {}, lambda p: (np.diff(p.k[64] > 0.01) != 0).sum(), 1),
    "blemishes": (500, FLAT, NOISY, count_of_flaws, 1),
    "hot_pixels": (500, FLAT, {}, count_of_flaws, about(0.005 * FLAT.size, 0.15)),
    "denoise": (1, FLAT, NOISY | {"max_gain_per_k": 50}, lambda p: p.grey.std(), -1),
    "local_contrast": (0.5, RAMP, CAPPED, lambda p: np.ptp(p.grey), about(50, 0.1)),
    "detail_gain": (2, POINT, CAPPED, lambda p: np.ptp(p.grey), 1),
    "detail_px": (6, DISC, CAPPED | {"detail_gain": 2}, lambda p: p.grey[64, 80] - p.grey[0, 0], 1),
    "tail_rejection": (0.1, RAMP, {}, lambda p: (p.grey > 253).mean(), about(0.1, 0.2)),
    "plateau": (0.004, SKEWED, {"linear_share": 0}, lambda p: np.ptp(p.grey[:, :150]), -1),
    "linear_share": (0.2, SKEWED, {}, lambda p: np.ptp(p.grey[:, :150]), 1),
    "max_gain_per_k": (12, RAMP, {}, lambda p: np.ptp(p.grey), about(120)),
    "middle_grey": (0.7, RAMP, CAPPED, lambda p: np.median(p.grey), about(0.7 * 255)),
    "centring": (1, SKEWED, {"middle_grey": 0.4}, lambda p: np.median(p.grey), about(102)),
    "gamma": (2, RAMP, {}, lambda p: np.median(p.grey), about(64)),
    "black_level": (40, RAMP, {}, lambda p: p.grey.min(), about(40)),
    "white_level": (200, RAMP, {}, lambda p: p.grey.max(), about(200)),
    "detail_levels": (30, BLOCK, CAPPED, lambda p: np.ptp(p.grey), 1),
    "edge_noise_levels": (10, BLOCK, CAPPED, lambda p: p.grey[abs(RADIUS - 29) < 1].std(), 1),
    "video_blur_px": (2, BLOCK, {}, lambda p: np.diff(p.grey).max(), -1),
    "interlace_px": (4, RAMP, {}, lambda p: abs(np.diff(p.grey, axis=0)).max(), about(6.4, 0.15)),
    "codec_quality": (10, RAMP, {}, lambda p: len(np.unique(p.grey)), -1),
    "text_chance": (1, FLAT, CAPPED, lambda p: np.ptp(p.grey[:30]) + np.ptp(p.grey[-30:]), 1),
    "reticle_chance": (1, FLAT, CAPPED, lambda p: np.ptp(p.grey[20:-20, 20:-20]), 1),
}
CARD = np.float32(np.dstack([0.1 + 0.04 * BLOCK, FLAT + 0.1, FLAT + 0.1]))
PLAIN = {"blur_px": 0, "noise": 0, "exposure_ev": 0, "saturation": 1, "contrast": 0, "sharpen": 0}
VISIBLE = {
    "blur_px": (2, lambda rgb: np.diff(rgb[64, :, 0]).max(), -1),
    "noise": (3, lambda rgb: rgb[:20].std((0, 1)).mean(), 1),
    "exposure_ev": (1, np.mean, 1),
    "max_gain": (1, np.mean, -1),
    "saturation": (0.3, lambda rgb: np.ptp(rgb[64, 80]), -1),
    "contrast": (1, lambda rgb: np.ptp(rgb[..., 0]), 1),
    "sharpen": (2, lambda rgb: np.diff(rgb[64, :, 0]).max(), 1),
}
CHECKED = [*(f"thermal.sensor.{key}" for key in SENSOR), *(f"visible.{key}" for key in VISIBLE)]


@pytest.mark.parametrize("key", SENSOR)
def test_a_thermal_camera(key):
    value, scene, others, measure, expected = SENSOR[key]
    changed = measure(thermal(scene, **others, **{key: value}))
    if isinstance(expected, int):
        usual = measure(thermal(scene, **others))
        assert (changed - usual) * expected > 0.1 * abs(usual)
    else:
        assert changed == expected


@pytest.mark.parametrize("key", VISIBLE)
def test_a_visible_camera(key):
    value, measure, sign = VISIBLE[key]

    def measured(settings):
        camera = VisibleCamera.draw(Visible(**settings), SIZE, np.random.default_rng(0))
        picture = develop_visible(buffers(light=CARD), camera, np.random.default_rng(1))
        return measure(picture.astype(float))

    usual = measured(PLAIN)
    assert (measured(PLAIN | {key: value}) - usual) * sign > 0.1 * usual


def test_visible__lamps_lit(trial):
    scenes = [trial("time=23:00", f"visible.lamps_lit={share}").scene() for share in (0, 0.4, 1)]
    none, some, every = ((scene.marks["light"] > 0).sum() for scene in scenes)
    assert none == 0 < some < every


def test_thermal__model(trial):
    flat, physical = (trial(f"thermal.model={name}").frame().ir for name in ("flat", "physical"))
    assert len(np.unique(flat.image)) <= 8 < len(np.unique(physical.image))


def test_thermal__size(trial):
    frame = trial("thermal.size=200x100").frame()
    assert (frame.rgb.size_px, frame.ir.size_px) == ((96, 80), (200, 100))


def test_thermal__sensor__preset(trial):
    camera = trial("thermal.sensor=ideal").frame().meta["cameras"]["ir"]
    assert (camera["netd_mk"], camera["blur_px"], camera["codec_quality"]) == (0, 0, 100)


def test_thermal__sensor__array_width_px(trial):
    assert trial("thermal.sensor.array_width_px=48").frame().ir.size_px == (48, 40)


def test_thermal__sensor__lens_fov_deg(trial):
    one = trial("thermal.sensor.lens_fov_deg=13", "camera.fov_deg=null")
    assert one.views("fov_deg", 3) == pytest.approx(13)
