"""Each level's strength, measured from the output against figures written out here."""

import cv2
import numpy as np
import pytest
from pytest import approx

import augment
from augment import Distorter, Picture, Recipe

GREY = np.full((256, 320, 3), 128, np.uint8)


def by_level(*values):
    return pytest.mark.parametrize(("level", "expected"), list(enumerate(values, 1)))


def distorted(image, name, level, index=0):
    return Distorter(Recipe.only(f"{name}:{level}"), 0)(image, index=index).rgb.image


def point_spread(name, level, index=0, scale=1):
    """Variances along the short and the long axis of the image of one bright pixel."""
    point = np.zeros((256 * scale, 320 * scale), np.float32)
    point[128 * scale, 160 * scale] = 1
    moments = cv2.moments(distorted(point, name, level, index))
    assert moments["m00"] == approx(1, abs=0.01)
    return np.linalg.eigvalsh(
        [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
    )


def test_vipcup_has_the_competitions_levels():
    assert dict(Recipe.preset("vipcup").choices) == {
        "speckle": 2,
        "salt_pepper": 2,
        "gaussian_noise": 3,
        "gaussian_blur": 4,
        "illumination": 4,
        "motion_blur": 4,
        "jitter": 5,
    }


@by_level(5, 10, 18, 28, 40)
def test_gaussian_noise_sigma(level, expected):
    noise = distorted(GREY, "gaussian_noise", level) - 128.0
    assert noise.std() == approx(expected, rel=0.01)
    assert abs(noise.mean()) < expected / 100


@by_level(0.05, 0.10, 0.18, 0.28, 0.40)
def test_speckle_sigma_is_in_proportion_to_brightness(level, expected):
    for shade in (40, 100):
        ratio = distorted(np.full_like(GREY, shade), "speckle", level) / shade
        assert ratio.std() == approx(expected, rel=0.02)


@by_level(0.005, 0.01, 0.02, 0.04, 0.08)
def test_salt_and_pepper_fraction_hits_whole_pixels_equally(level, expected):
    images = np.stack([distorted(GREY, "salt_pepper", level, index) for index in range(10)])
    assert (images == images[..., :1]).all()
    assert (images == 255).mean() == approx(expected / 2, rel=0.08)
    assert (images == 0).mean() == approx(expected / 2, rel=0.08)


@by_level(0.5, 1, 2, 3.5, 5.5)
@pytest.mark.parametrize("scale", [1, 3])
def test_gaussian_blur_sigma(level, expected, scale):
    sigmas = np.sqrt(point_spread("gaussian_blur", level, scale=scale))
    assert sigmas == approx(expected * scale, rel=0.04, abs=0.04)


@pytest.mark.parametrize("sigma", [3.5, 5.5, 21])
def test_coarse_grid_blur_agrees_with_the_direct_one(scene, sigma):
    odd = scene[:251, :317]
    direct = cv2.GaussianBlur(odd.astype(np.float32), (0, 0), sigma, borderType=cv2.BORDER_REFLECT)
    assert np.abs(augment.gaussian_blur(odd, sigma) - direct)[20:-40, 20:-40].mean() < 0.6


@by_level(3, 7, 11, 17, 25)
@pytest.mark.parametrize("scale", [1, 2])
def test_motion_blur_is_a_line_of_the_stated_length(level, expected, scale):
    for index in range(6):
        across, along = point_spread("motion_blur", level, index, scale)
        assert np.sqrt(12 * along) == approx(expected * scale, abs=0.8)
        assert across < 0.15


@pytest.mark.parametrize("length", [0, 1, 6, 17, 130, 300])
def test_motion_blur_is_convolution_with_its_kernel(scene, length):
    colour = np.dstack([scene, scene[::-1], 255 - scene])
    kernel = augment.motion_kernel(length, 33)
    direct = cv2.filter2D(colour.astype(np.float32), -1, kernel, borderType=cv2.BORDER_REFLECT)
    assert np.abs(augment.motion_blur(colour, length, 33) - direct).max() < 0.51


@by_level(0.10, 0.20, 0.35, 0.50, 0.70)
def test_illumination_peak_and_cell_size(level, expected):
    field = distorted(np.full((256, 320), 0.5, np.float32), "illumination", level) / 0.5 - 1
    assert np.abs(field).max() == approx(expected, rel=0.03)
    near, far = (np.corrcoef(field[:, lag:].flat, field[:, :-lag].flat)[0, 1] for lag in (8, 64))
    assert near > 0.8 and abs(far) < 0.35


@by_level((1, 0.5), (3, 1.5), (6, 3), (10, 5), (15, 8))
def test_jitter_shift_angle_and_zoom(level, expected):
    marks = np.zeros((256, 320, 3), np.uint8)
    marks[124:132, 96:104, 0] = marks[124:132, 216:224, 1] = 255
    measured = []
    for index in range(80):
        moved = cv2.split(distorted(marks, "jitter", level, index))[:2]
        left, right = (complex(m["m10"], m["m01"]) / m["m00"] for m in map(cv2.moments, moved))
        shift, axis = (left + right) / 2 - complex(159.5, 127.5), (right - left) / 120
        measured.append([shift.real, shift.imag, np.angle(axis, True), 100 * (abs(axis) - 1)])
    share = np.array(measured) / [expected[0], expected[0], expected[1], level]
    assert np.abs(share).max(0) == approx(0.98, abs=0.08)
    assert share.std(0) == approx(3**-0.5, abs=0.1)


@by_level(0.8, 0.65, 0.5, 0.35, 0.2)
def test_fog_transmission(level, expected):
    dark, light = (distorted(GREY + np.uint8(step), "fog", level) for step in (0, 100))
    assert (light.mean() - dark.mean()) / 100 == approx(expected, rel=0.15)


@by_level(0.4, 0.2, 0.1, 0.04, 0.015)
def test_low_light_exposure(level, expected):
    dim = distorted(GREY, "low_light", level)
    assert ((dim / 128) ** 2.2).mean() == approx(expected, rel=0.03)
    assert dim.std() > 1


@by_level(1, 2, 4, 6, 10)
def test_misalignment_shift(level, expected):
    picture = Picture(GREY, [[150, 118, 170, 138]])
    distorter = Distorter(Recipe.only(f"misalignment:{level}"), 0)
    results = [distorter(picture, picture) for _ in range(40)]
    offsets = [(each.rgb.boxes - each.ir.boxes).reshape(2, 2).mean(0) for each in results]
    assert 0.9 * expected < np.abs(offsets).max() <= expected
    assert all(each.ir.image is GREY for each in results)


def test_noise_is_white_normal_and_new_each_time():
    first, second = (augment.gaussian_noise(GREY, 18, seed) - 128.0 for seed in (0, 1))
    correlation = np.fft.irfft(np.abs(np.fft.rfft(first.ravel())) ** 2)
    chance = first.size**-0.5
    assert np.abs(correlation[1:] / correlation[0]).max() < 6 * chance
    assert abs(np.corrcoef(first.flat, second.flat)[0, 1]) < 4 * chance
    assert (first**4).mean() / first.var() ** 2 == approx(3, abs=0.05)


@pytest.mark.parametrize(("dtype", "low", "span"), [("u2", 7000, 600), ("f4", 270, 40)])
def test_strength_is_relative_to_the_scenes_range(dtype, low, span):
    image = np.tile(np.linspace(low, low + span, 320), (256, 1)).astype(dtype)
    image[5, 5] = 65535  # a dead pixel is not the scene
    clean = image[10:].astype(float)
    noise = distorted(image, "gaussian_noise", 3)[10:] - clean
    assert noise.std() == approx(18 / 255 * span, rel=0.02)
    speckle = (distorted(image, "speckle", 2)[10:] - clean)[:, 100:] / (clean - low)[:, 100:]
    assert speckle.std() == approx(0.1, rel=0.03)
    for name, reach in (("salt_pepper", 1), ("illumination", 1.7)):
        values = distorted(image, name, 5)[10:]
        assert low - 1 <= values.min() and values.max() <= low + reach * span + 1
