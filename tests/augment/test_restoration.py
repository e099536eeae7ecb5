from pathlib import Path

import cv2
import numpy as np
import pytest
from pytest import approx

import augment
from augment import Distorter, Recipe

REAL = Path(__file__).parents[3] / "shared" / "data"


@pytest.mark.parametrize(
    ("distortion", "step", "gain_db"),
    [
        ("salt_pepper:2", "adaptive_median", 15),
        ("salt_pepper:5", "adaptive_median", 15),
        ("gaussian_noise:3", "adaptive_median", 4),
        ("speckle:2", "adaptive_median", 2),
        ("motion_blur:4", "richardson_lucy", 1),
        ("gaussian_blur:4", "unsharp_mask", 0.5),
    ],
)
@pytest.mark.parametrize("deep", [False, True])
def test_each_fault_gets_its_own_step(scene, distortion, step, gain_db, deep):
    clean = 7000 + 3 * scene.astype(np.uint16) if deep else np.dstack([scene] * 3)
    broken = Distorter(Recipe.only(distortion), 0)(clean).rgb.image
    before = broken.copy()
    restored, steps = augment.restore(broken)
    assert [each["name"] for each in steps] == [step]
    assert cv2.PSNR(clean, restored) > cv2.PSNR(clean, broken) + gain_db
    assert restored.dtype == clean.dtype and np.array_equal(broken, before)


@pytest.mark.parametrize("angle", [0, 25, 90, 140])
@pytest.mark.parametrize("length", [7, 17, 25])
def test_the_motion_kernel_is_found_blindly(scene, length, angle):
    (step,) = augment.restore(augment.motion_blur(scene, length, angle))[1]
    assert step["length_px"] == approx(length, abs=1)
    assert abs((step["angle_deg"] - angle + 90) % 180 - 90) < 6


def test_impulses_are_removed_after_jpeg(scene):
    jpeg = cv2.imencode(".jpg", augment.salt_pepper(scene, 0.02, 0), [cv2.IMWRITE_JPEG_QUALITY, 90])
    broken = cv2.imdecode(jpeg[1], cv2.IMREAD_GRAYSCALE)
    assert cv2.PSNR(scene, augment.restore(broken)[0]) > cv2.PSNR(scene, broken) + 10


def test_a_small_target_survives_denoising():
    sky = np.full((256, 320), 60, np.uint8)
    sky[100:102, 200:202] = 200
    restored, steps = augment.restore(augment.gaussian_noise(sky, 10, 0))
    assert steps and restored[100:102, 200:202].mean() > 180


def test_clean_pictures_come_back_unchanged(scene):
    ramp = np.tile(np.linspace(0, 255, 320), (256, 1)).astype(np.uint8)
    stripes = np.tile(np.arange(320) // 8 % 2 * 200, (256, 1)).astype(np.uint8)
    flat = np.zeros((64, 64, 3), np.uint16)
    for clean in (scene, scene / 255, ramp, stripes, flat, scene[:5, :9], scene[..., None]):
        restored, steps = augment.restore(clean)
        assert steps == [] and np.array_equal(restored, clean) and restored is not clean


def test_a_cameras_own_grain_is_left_alone():
    night = augment.gaussian_noise(np.full((256, 320, 3), 25, np.uint8), 9, 0)
    striped = np.random.default_rng(0).normal(80, 3, (256, 1)).repeat(320, 1).astype(np.uint8)
    for grainy in (night, augment.gaussian_noise(striped, 12, 0)):
        assert not augment.restore(grainy)[1]
        assert augment.restore(augment.gaussian_noise(grainy, 18, 1))[1]
    at_full_gain = augment.gaussian_noise(3 * striped - 110, 42, 0)
    assert not augment.restore(at_full_gain)[1]


@pytest.mark.parametrize("name", ["halmstad-ir", "hit-uav", "aerial-cars"])
def test_real_frames_come_back_unchanged(name):
    files = sorted((REAL / name / "images" / "train").glob("*.jpg"))[::11]
    if not files:
        pytest.skip("no real frames here")
    assert not [f for f in files if augment.restore(cv2.imread(str(f), cv2.IMREAD_ANYCOLOR))[1]]


def test_always_runs_the_papers_three_steps(scene):
    for image in (scene, np.zeros_like(scene)):
        names = [step["name"] for step in augment.restore(image, always=True)[1]]
        assert list(dict.fromkeys(names)) == ["adaptive_median", "richardson_lucy", "unsharp_mask"]


def test_the_steps_work_alone(scene):
    values = scene / np.float32(255)
    detail = values - cv2.GaussianBlur(values, (0, 0), 1, borderType=cv2.BORDER_REFLECT)
    expected = np.where(np.abs(detail) >= 0.01, values + 1.5 * detail, values).clip(0, 1)
    assert np.allclose(augment.unsharp_mask(values), expected, atol=1e-5)
    blurred = augment.motion_blur(scene, 11, 30)
    assert cv2.PSNR(scene, augment.richardson_lucy(blurred, 11, 30)) > cv2.PSNR(scene, blurred) + 2
    assert cv2.PSNR(scene, augment.adaptive_median(augment.salt_pepper(scene, 0.04, 0))) > 35
