"""Training windows: a few frames warped straight into one picture, then coloured."""

from collections.abc import Sequence
from math import cos, radians, sin, tan

import cv2
import numpy as np

from synth.core.boxes import Boxes
from synth.detect import inputs
from synth.detect.centre.targets import COARSE_FACTOR, COARSE_FROM_PX, FINE_UP_TO_PX
from synth.detect.labels import joined
from synth.detect.recipe import Augmentation, ThermalAugmentation

LabelledImage = tuple[np.ndarray, Boxes]  # uint8 (H, W, channels), and its labels

MIN_VISIBLE = 0.4  # with less of its box in the tile, an object becomes an ignore region
MIN_SIDE_PX = 1.0
_COMMON_CLASS_POWER = 0.3  # at 0, each of a frame's classes is aimed at equally often
_SHRUNK = 0.75  # of large objects; the rest teach that a head or a wheel is no object


def compose(
    samples: Sequence[LabelledImage],
    size_px: tuple[int, int],
    settings: Augmentation,
    rng: np.random.Generator,
) -> LabelledImage:
    """One window from one sample, or a mosaic from four."""
    width, height = size_px
    tiles = [(0, 0, width, height)]
    if len(samples) == 4:
        x, y = (int(side * rng.uniform(0.3, 0.7)) for side in size_px)
        tiles = [(0, 0, x, y), (x, 0, width, y), (0, y, x, height), (x, y, width, height)]
    window = np.empty((height, width, samples[0][0].shape[2]), np.uint8)
    labels = []
    for sample, (left, top, right, bottom) in zip(samples, tiles, strict=True):
        tile, boxes = _cut(sample, (right - left, bottom - top), settings, rng)
        window[top:bottom, left:right] = tile
        labels.append(Boxes(boxes.xyxy + (left, top) * 2, boxes.class_id, boxes.ignore))
    return window, joined(labels)


def mix(first: LabelledImage, second: LabelledImage, rng: np.random.Generator) -> LabelledImage:
    """Blend two windows about evenly, so that the objects of both stay visible."""
    share = rng.beta(32, 32)
    image = cv2.addWeighted(first[0], share, second[0], 1 - share, 0).reshape(first[0].shape)
    return image, joined([first[1], second[1]])


def warp(sample: LabelledImage, matrix: np.ndarray, size_px: tuple[int, int]) -> LabelledImage:
    """Apply a 2x3 affine map, given in box coordinates, to the pixels and the labels."""
    image, boxes = sample
    linear, shift = matrix[:, :2], matrix[:, 2]
    on_pixel_centres = np.column_stack([linear, shift + linear.sum(1) / 2 - 0.5])
    warped = cv2.warpAffine(image, on_pixel_centres, size_px, borderValue=(inputs.PAD_LEVEL,) * 4)
    centre = (boxes.xyxy[:, :2] + boxes.xyxy[:, 2:]) / 2 @ linear.T + shift
    # Turning the inscribed ellipse keeps boxes tight; turning the corners would inflate them.
    half = np.sqrt((boxes.size_px / 2) ** 2 @ (linear**2).T)
    low, high = (centre - half).clip(0, size_px), (centre + half).clip(0, size_px)
    cut = (high - low).prod(1) < MIN_VISIBLE * 4 * half.prod(1)
    kept = (high - low).min(1) >= MIN_SIDE_PX
    moved = Boxes(np.hstack([low, high])[kept], boxes.class_id[kept], (boxes.ignore | cut)[kept])
    return warped.reshape(*size_px[::-1], -1), moved


def misalign(image: np.ndarray, most_px: float, rng: np.random.Generator) -> np.ndarray:
    """Shift RGB against thermal, as a real rig does. Labels stay on the thermal pixels."""
    if image.shape[2] < 4 or not most_px:
        return image
    length_px, angle = rng.uniform(0, most_px), rng.uniform(0, 2 * np.pi)
    move = np.array([[1, 0, length_px * cos(angle)], [0, 1, length_px * sin(angle)]]).round()
    moved = cv2.warpAffine(
        image, move, image.shape[1::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
    )
    moved[..., 3] = image[..., 3]
    return moved


def recolour(image: np.ndarray, settings: Augmentation, rng: np.random.Generator) -> np.ndarray:
    """Vary hue, saturation, brightness and contrast of the RGB channels, if there are any."""
    limits = np.array([settings.hue, settings.saturation, settings.brightness, settings.contrast])
    if image.shape[2] == 1 or not limits.any():
        return image
    hue, saturation, brightness, contrast = rng.uniform(-limits, limits)
    # All four are one linear map: a turn about the grey axis, a stretch away from it, and gains.
    grey, angle = np.full((3, 3), 1 / 3), 2 * np.pi * hue
    turn = cos(angle) * (np.eye(3) - grey) + sin(angle) * np.cross(np.eye(3), [3**-0.5] * 3)
    mean = image[::8, ::8, :3].mean()
    matrix = np.eye(image.shape[2], image.shape[2] + 1)
    matrix[:3, :3] = (grey + (1 + saturation) * turn) * (1 + contrast) * (1 + brightness)
    matrix[:3, -1] = -contrast * mean * (1 + brightness)
    return cv2.transform(image, matrix)


def add_noise(image: np.ndarray, settings: Augmentation, rng: np.random.Generator) -> np.ndarray:
    """Gaussian noise, with a level drawn for each sensor."""
    if not settings.noise[1]:
        return image
    rgb_sigma, ir_sigma = 255 * rng.uniform(*settings.noise, 2)
    sigma = {1: [ir_sigma], 3: [rgb_sigma] * 3, 4: [rgb_sigma] * 3 + [ir_sigma]}[image.shape[2]]
    noise = rng.standard_normal(image.shape, np.float32) * np.array(sigma, np.float32)
    return cv2.add(image, noise, dtype=cv2.CV_8U).reshape(image.shape)


def _overdriven(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    low, middle, high = np.percentile(grey[::2, ::2], (1, 50, 99.9))
    gain = min(np.exp(rng.uniform(0, 1.3)), 1 + 400 / (high - low + 1))
    white = min(max(rng.uniform(200, 296), middle + 40), 255)
    levels = ((grey - middle) * gain + middle).clip(0, white)
    if rng.random() < 0.25:
        levels += rng.normal(0, rng.uniform(3, min(22, 4 + np.ptp(levels) / 10)), grey.shape)
    return levels.round().clip(0, 255).astype(np.uint8)


def vary_thermal(
    image: np.ndarray, settings: ThermalAugmentation, rng: np.random.Generator
) -> np.ndarray:
    """Give the thermal channel, if there is one, another camera's sharpness, tone and codec."""
    if image.shape[2] == 3 or settings == ThermalAugmentation():
        return image
    grey = np.ascontiguousarray(image[..., -1])
    if settings.overdrive and rng.random() < settings.overdrive:
        grey = _overdriven(grey, rng)
    blurred, sharpened, compressed = rng.random(3) < settings.share
    if blurred and settings.blur_px:
        grey = cv2.GaussianBlur(grey, (0, 0), settings.blur_px * rng.uniform(0.3, 1))
    if sharpened and settings.sharpen:
        amount, soft = rng.uniform(0, settings.sharpen), rng.uniform(1, 3)
        grey = cv2.addWeighted(grey, 1 + amount, cv2.GaussianBlur(grey, (0, 0), soft), -amount, 0)
    gamma, gain = np.array([settings.gamma, settings.contrast]) ** rng.uniform(-1, 1, 2)
    levels = np.linspace(0, 1, 256) ** gamma
    mean = levels[grey[::8, ::8]].mean()
    levels = mean + gain * (levels - mean) + settings.brightness * rng.uniform(-1, 1)
    if rng.random() < settings.invert:
        levels = 1 - levels
    grey = cv2.LUT(grey, (255 * levels).round().clip(0, 255).astype(np.uint8))
    if compressed and settings.jpeg_quality < 100:
        quality = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(settings.jpeg_quality, 100))
        grey = np.asarray(cv2.imdecode(cv2.imencode(".jpg", grey, quality)[1], 0))
    return np.dstack([image[..., :-1], grey])


def _draw_target(boxes: Boxes, rng: np.random.Generator) -> int | None:
    """Favours rare classes, and near objects, which the many on a horizon would drown out."""
    rows = np.flatnonzero(~boxes.ignore)
    if not len(rows):
        return None
    classes, longer_px = boxes.class_id[rows], boxes.size_px[rows].max(1).clip(1)
    chances = longer_px / np.bincount(classes, longer_px)[classes]
    chances *= np.bincount(classes)[classes] ** _COMMON_CLASS_POWER
    return rng.choice(rows, p=chances / chances.sum())


def _cut(
    sample: LabelledImage,
    tile_px: tuple[int, int],
    settings: Augmentation,
    rng: np.random.Generator,
) -> LabelledImage:
    """A tile, often around an object, so that sparse scenes and rare classes still teach."""
    image, boxes = sample
    aimed = _draw_target(boxes, rng) if rng.random() < settings.aim else None
    longer_px = 0 if aimed is None else boxes.size_px[aimed].max()
    sizes_px = COARSE_FROM_PX, FINE_UP_TO_PX
    if settings.coarse and rng.random() < np.interp(
        longer_px, sizes_px, (settings.coarse, _SHRUNK)
    ):
        own_px = image.shape[1], image.shape[0]
        small_px = inputs.fitted_size(own_px, max(own_px) // COARSE_FACTOR)
        image = np.atleast_3d(inputs.resize(image, small_px))
        boxes = inputs.rescaled(boxes, own_px, small_px)
    target = None if aimed is None else boxes.xyxy[aimed]
    matrix = _draw_geometry(image.shape[1::-1], target, tile_px, settings, rng)
    return warp((image, boxes), matrix, tile_px)


def _draw_geometry(
    source_px: Sequence[int],
    target_xyxy: np.ndarray | None,
    tile_px: tuple[int, int],
    settings: Augmentation,
    rng: np.random.Generator,
) -> np.ndarray:
    scale = rng.uniform(*settings.scale)
    angle = radians(settings.rotation_deg * rng.uniform(-1, 1))
    shear_x, shear_y = (tan(radians(settings.shear_deg * u)) for u in rng.uniform(-1, 1, 2))
    turn = np.array([[cos(angle), -sin(angle)], [sin(angle), cos(angle)]])
    linear = scale * np.array([[1, shear_x], [shear_y, 1]]) @ turn
    linear[0] *= settings.stretch ** rng.uniform(-1, 1)
    if rng.random() < settings.flip:
        linear[0] *= -1

    # The point of the source that lands in the tile's middle. Its range keeps the smaller of
    # the two rectangles inside the larger.
    middle, reach = np.array(source_px) / 2, np.array(tile_px) / (2 * scale)
    slack = abs(middle - reach)
    aim = middle + slack * rng.uniform(-1, 1, 2)
    if target_xyxy is not None:
        near = (target_xyxy[:2] + target_xyxy[2:]) / 2 + 0.8 * reach * rng.uniform(-1, 1, 2)
        aim = near.clip(middle - slack, middle + slack)
    return np.column_stack([linear, np.array(tile_px) / 2 - linear @ aim])
