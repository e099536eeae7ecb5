"""The seven VIP Cup distortions at the competition's levels, against Albumentations, one thread.

Both sides run as transforms, draws included, at the same strengths. Needs the albumentations extra.
With scikit-image installed, Richardson-Lucy and the unsharp mask are timed against it as well.
"""

import argparse
import importlib.util
import time
from functools import partial

import cv2
import numpy as np

import augment
from augment.albumentations import A, Distort

LEVELS = dict(augment.Recipe.preset("vipcup").choices)


def peer(name, scale):
    """Albumentations' nearest transform, with lengths multiplied by `scale`."""
    level = augment.strength(name, LEVELS[name])
    if name == "speckle":  # uniform there, so given the same sigma
        spread = level["sigma"] * 3**0.5
        return A.MultiplicativeNoise((1 - spread, 1 + spread), True, elementwise=True, p=1)
    if name == "salt_pepper":
        return A.SaltAndPepper((level["fraction"],) * 2, (0.5, 0.5), p=1)
    if name == "gaussian_noise":
        return A.GaussNoise((level["sigma_of_255"] / 255,) * 2, p=1)
    if name == "gaussian_blur":
        return A.GaussianBlur(0, (level["sigma_px"] * scale,) * 2, p=1)
    if name == "illumination":  # one smooth spot; its random field, Plasma, is slower
        return A.Illumination("gaussian", (0.2, 0.2), p=1)
    if name == "motion_blur":
        return A.MotionBlur((round(level["length_px"] * scale) | 1,) * 2, False, p=1)
    shift, angle, zoom = level["shift_px"] * scale, level["angle_deg"], level["zoom"]
    return A.Affine(
        scale=(1 - zoom, 1 + zoom),
        keep_ratio=True,
        translate_px=(-round(shift), round(shift)),
        rotate=(-angle, angle),
        p=1,
    )


def median_ms(calls, seconds):
    """Median CPU time of each call. They take turns, so that both meet the same machine."""
    for call in calls:
        call()
    times, deadline = [], time.process_time() + seconds
    while len(times) < 5 or time.process_time() < deadline:
        times.append([])
        for call in calls:
            start = time.process_time()
            call()
            times[-1].append(time.process_time() - start)
    return 1000 * np.median(times, axis=0)


def print_row(name, ours_ms, theirs_ms):
    print(f"{name:<16}{ours_ms:>10.2f}{theirs_ms:>10.2f}{theirs_ms / ours_ms:>9.1f}x")


def scene(width, height, channels):
    coarse = np.random.default_rng(0).integers(40, 216, (height // 8, width // 8, channels), "u1")
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def compare_distortions(image, seconds):
    print(f"\n{image.shape}, ms: ours, Albumentations {A.__version__}")
    total = np.zeros(2)
    for name, level in LEVELS.items():
        transforms = Distort(f"{name}:{level}"), peer(name, max(image.shape) / 320)
        for transform in transforms:
            transform.set_random_seed(0)
        times = median_ms([partial(each, image=image) for each in transforms], seconds)
        print_row(name, *times)
        total += times
    print_row("all seven", *total)

    # With boxes our border is a mirror, so here Albumentations mirrors too.
    transforms = Distort(f"jitter:{LEVELS['jitter']}"), peer("jitter", max(image.shape) / 320)
    transforms[1].border_mode = cv2.BORDER_REFLECT
    corners = np.random.default_rng(0).uniform(0, 0.95, (10, 2))
    boxes = np.hstack([corners, corners + 0.05])
    pipelines = [A.Compose([each], A.BboxParams("albumentations"), seed=0) for each in transforms]
    calls = [partial(each, image=image, bboxes=boxes) for each in pipelines]
    print_row("jitter, 10 boxes", *median_ms(calls, seconds))


def compare_restoration(image, seconds):
    from skimage import filters, restoration

    print(f"\n{image.shape}, ms: ours, scikit-image")
    values, kernel = image.astype(np.float32) / 255, augment.motion_kernel(17, 30)
    ours = partial(augment.richardson_lucy, image, 17, 30)
    theirs = partial(restoration.richardson_lucy, values, kernel, 10)
    print_row("richardson_lucy", *median_ms([ours, theirs], seconds))
    ours = partial(augment.unsharp_mask, image)
    theirs = partial(filters.unsharp_mask, values, 1.0, 1.5)
    print_row("unsharp_mask", *median_ms([ours, theirs], seconds))


def print_whiteness():
    flat = np.full((1080, 1920), 128, np.uint8)
    noise = augment.gaussian_noise(flat, 18, 0) - 128.0
    correlation = np.fft.irfft2(np.abs(np.fft.rfft2(noise)) ** 2).ravel()
    largest = np.abs(correlation[1:]).max() / correlation[0]
    chance = np.sqrt(2 * np.log(noise.size) / noise.size)
    print(f"\nNoise: sigma {noise.std():.2f} for 18; largest autocorrelation at any shift")
    print(f"{largest:.4f}, where white noise reaches about {chance:.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="CPU time for each row")
    seconds = parser.parse_args().seconds
    cv2.setNumThreads(1)
    for shape in ((320, 256, 3), (1920, 1080, 3), (320, 256, 1), (1920, 1080, 1)):
        compare_distortions(scene(*shape), seconds)
    if importlib.util.find_spec("skimage"):
        for shape in ((320, 256, 1), (1920, 1080, 1)):
            compare_restoration(scene(*shape), seconds)
    print_whiteness()
