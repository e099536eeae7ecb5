import json
import subprocess
import sys
from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import augment
from augment import AugmentError, Distorter, Picture, Recipe
from augment.geometry import box_corners
from augment.labels import clip_polygon

GREY = np.full((256, 320), 128, np.uint8)


def extent(mask):
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.array([x, y, x + width, y + height])


def with_targets(boxes, scale=(1, 1)):
    boxes = np.array(boxes) * np.tile(scale, 2)
    mask = np.zeros((256 * scale[1], 320 * scale[0]), np.uint16)
    for number, (x1, y1, x2, y2) in enumerate(boxes, 1):
        mask[y1:y2, x1:x2] = number
    corners = box_corners(boxes.astype(float))
    image = np.where(mask, 250, 20).astype(np.uint8)
    ids = np.arange(len(boxes)) + 1
    return Picture(image, boxes, corners, [[row] for row in corners], mask, ids)


@pytest.mark.parametrize("name", augment.NAMES)
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_contract(name, dtype):
    distorter = Distorter(Recipe.only(f"{name}:5"), 0)
    for shape in [(40, 53), (40, 53, 1), (53, 40, 3), (40, 53, 4), (1, 1), (1, 3), (2, 400, 3)]:
        image = (np.random.default_rng(0).random(shape) * (1 if "f" in dtype else 255)).astype(
            dtype
        )
        image, before = image[:, ::-1], image[:, ::-1].copy()
        result = distorter(image, index=0).rgb.image
        assert (result.shape, result.dtype) == (image.shape, image.dtype)
        assert np.array_equal(image, before) and not np.shares_memory(image, result)
        assert np.array_equal(result, distorter(before, index=0).rgb.image)
        assert np.isfinite(result).all()
        if min(shape[:2]) >= 40:
            assert not np.array_equal(result, image)


@given(st.integers(0, 10**6), st.integers(30, 250), st.integers(30, 190))
def test_one_draw_moves_both_pictures_and_every_label(seed, x, y):
    box = [[x, y, x + 36, y + 20]]
    result = Distorter(Recipe.only("jitter:5"), seed)(with_targets(box, (3, 2)), with_targets(box))
    assert result.rgb.boxes / [3, 2, 3, 2] == approx(result.ir.boxes, abs=1e-3)
    for picture in (result.rgb, result.ir):
        assert extent(picture.image > 135) == approx(picture.boxes[0], abs=1.5)
        assert extent(picture.mask) == approx(picture.boxes[0], abs=1.5)
        for outline in (picture.corners[0], picture.polygons[0][0]):
            drawn = np.zeros(picture.mask.shape, np.uint8)
            cv2.fillPoly(drawn, [np.rint((outline - 0.5) * 16).astype(np.int32)], 1, shift=4)
            assert (drawn & picture.mask).sum() / (drawn | picture.mask).sum() > 0.8


@given(st.integers(0, 10**6))
def test_the_border_shows_no_unlabelled_copy(seed):
    edges = [[0, 0, 12, 12], [3, 100, 15, 120], [300, 60, 320, 70], [150, 240, 170, 252]]
    picture = with_targets([*edges, [305, 241, 317, 253], [200, 9, 206, 15]])
    moved = Distorter(Recipe.only("jitter:5"), seed)(picture).rgb
    bright = moved.image > 40
    for x1, y1, x2, y2 in (moved.boxes + np.array([-1, -1, 2, 2])).astype(int).clip(0):
        bright[y1:y2, x1:x2] = False
    # What is left can only be the rim of a target that left the frame.
    assert bright.sum() <= 50 * (6 - len(moved.boxes))
    assert set(np.unique(moved.mask)) <= {0, *moved.instance_id}


def test_the_border_mirrors_the_scene_but_not_its_targets(scene):
    image = scene.copy()
    image[100:110, 4:12] = 255
    shift = augment.movement((320, 256), (20, 0))
    moved = augment.warp(image, shift, np.array([[4, 100, 12, 110]]))
    assert np.array_equal(moved[:, 20:], image[:, :-20])
    assert np.array_equal(moved[:90, :20], image[:90, 19::-1])
    assert moved[:, :20].max() < 255
    assert np.ptp(augment.warp(image, shift)[:, :20]) == 0  # targets unknown: nothing is mirrored


def test_boxes_are_clipped_or_dropped_and_counted():
    boxes = [[2, 50, 12, 60], [10, 100, 30, 120], [100, 100, 120, 120], [0, 0, 16, 200]]
    step = {"name": "jitter", "shift_px": [-15, 0], "angle_deg": 0, "scale": 1}
    result = augment.apply([step], {"ir": Picture(GREY, boxes, ignore=np.arange(4) == 3)})
    assert result.ir.kept.tolist() == [1, 2, 3]
    assert result.ir.boxes.tolist() == [[0, 100, 15, 120], [85, 100, 105, 120], [0, 0, 1, 200]]
    assert result.ir.inside == approx([0.75, 1, 1 / 16])
    assert (result.record["ir"]["boxes_clipped"], result.record["ir"]["boxes_dropped"]) == (2, 1)


def test_a_mask_keeps_a_turned_box_tight_and_keeps_its_padding():
    mask = cv2.circle(np.zeros_like(GREY), (160, 128), 30, 7, -1)
    box = extent(mask) + np.array([-2, -2, 2, 2])
    picture = Picture(GREY, [box], mask=mask, instance_id=np.array([7]))
    turned = augment.move(picture, augment.movement((320, 256), angle_deg=40))
    assert turned.boxes[0] == approx(box, abs=1)


@given(st.lists(st.tuples(st.integers(-50, 150), st.integers(-50, 150)), min_size=3, max_size=8))
def test_clipping_a_polygon_agrees_with_drawing_it(points):
    hull = cv2.convexHull(np.array(points, np.int32)).reshape(-1, 2)
    part = clip_polygon(hull.astype(float), (100, 80))
    assert ((part > -1e-9) & (part < np.array([100, 80]) + 1e-9)).all()
    drawn = cv2.fillPoly(np.zeros((800, 1000), np.uint8), [hull * 10], 1).sum() / 100
    area = cv2.contourArea(part.astype(np.float32)) if len(part) else 0
    assert area == approx(drawn, abs=30)


@pytest.mark.parametrize("name", ["gaussian_noise", "speckle", "salt_pepper"])
def test_noise_is_independent_per_sensor(name):
    distorter = Distorter(Recipe.only(f"{name}:4"), 0)
    pair, stacked = distorter(GREY, GREY), distorter(np.dstack([GREY] * 4)).rgb.image
    for first, second in ((pair.rgb.image, pair.ir.image), (stacked[..., 0], stacked[..., 3])):
        assert abs(np.corrcoef(first.flat, second.flat)[0, 1]) < 0.02


def test_either_camera_can_be_distorted_alone():
    picture = with_targets([[100, 100, 130, 120]])
    for chosen, other in (("rgb", "ir"), ("ir", "rgb")):
        recipe = Recipe.only("jitter:5, speckle:3", modality=chosen)
        result = Distorter(recipe, 0)(picture, picture)
        assert getattr(result, other).image is picture.image and other not in result.record
        assert not np.allclose(getattr(result, chosen).boxes, picture.boxes)


def test_darkness_spares_the_thermal_camera_and_fog_dims_it_less(scene):
    assert Distorter(Recipe.only("low_light:5"), 0)(scene, scene).ir.image is scene
    foggy = Distorter(Recipe.only("fog:4"), 0)(scene, scene)
    assert foggy.rgb.image.std() < 0.7 * foggy.ir.image.std() < 0.6 * scene.std()


def test_a_preset_draws_one_and_options_change_that():
    def names(recipe):
        rng = np.random.default_rng(0)
        return [[step["name"] for step in recipe.draw(rng)] for _ in range(700)]

    counts = Counter(name for (name,) in names(Recipe.preset()))
    assert len(counts) == 7 and min(counts.values()) > 70
    assert {len(set(drawn)) for drawn in names(Recipe.preset(stack=3))} == {3}
    assert np.mean([*map(bool, names(Recipe.preset(probability=0.3)))]) == approx(0.3, abs=0.05)
    assert all("misalignment" in drawn for drawn in names(Recipe.preset(misalign=2)))
    assert names(Recipe.only(["Speckle:1", " motion-blur : 2,"]))[0] == ["motion_blur", "speckle"]


def test_a_record_replays(scene):
    picture = Picture(scene, [[10, 10, 30, 30]])
    result = Distorter(Recipe.only([f"{name}:2" for name in augment.NAMES]), 3)(picture, picture)
    steps = json.loads(json.dumps(result.record))["steps"]
    again = augment.apply(steps, {"rgb": picture, "ir": picture})
    assert np.array_equal(again.rgb.image, result.rgb.image)
    assert np.array_equal(again.ir.image, result.ir.image)


def test_in_a_clip_the_shake_is_continuous_and_the_blur_follows_it():
    distorter = Distorter(Recipe.only("jitter:5, motion_blur:4, speckle:2"), 0)
    frames = [distorter(GREY[:8, :8], clip=0, index=n).record["steps"] for n in range(300)]
    path = np.array([complex(*jitter["shift_px"]) for jitter, _, _ in frames])
    assert 12 < np.abs(path.real).max() <= 15
    assert np.abs(np.diff(path)).mean() < 0.35 * np.abs(path[30:] - path[:-30]).mean()
    blur = np.radians([step["angle_deg"] for _, step, _ in frames[1:-1]])
    assert np.abs(np.cos(blur - np.angle(path[2:] - path[:-2]))).mean() > 0.99
    assert len({noise["seed"] for _, _, noise in frames}) == 300


def test_a_clip_has_one_distortion():
    distorter = Distorter(Recipe.preset(), 0)
    drawn = [
        {distorter(GREY[:8, :8], clip=clip, index=n).record["steps"][0]["name"] for n in range(4)}
        for clip in range(12)
    ]
    assert {len(names) for names in drawn} == {1} and len(set.union(*drawn)) > 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Recipe.only("blur:2"), "Unknown distortion 'blur'"),
        (lambda: Recipe.only("fog"), "NAME:LEVEL"),
        (lambda: Recipe.only("fog:6"), "1 to 5"),
        (lambda: Recipe.only("fog:2.5"), "1 to 5"),
        (lambda: Recipe.only([]), "at least one"),
        (lambda: Recipe.preset("cup"), "vipcup"),
        (lambda: Recipe.preset(stack=8), "stack"),
        (lambda: Recipe.preset(probability=float("nan")), "probability"),
        (lambda: Recipe.preset(modality="uv"), "modality"),
        (lambda: Distorter(Recipe.preset(modality="ir"))(GREY), "no ir image"),
        (lambda: augment.speckle(GREY.astype(int), 0.1), "uint8, uint16 or float"),
        (lambda: augment.speckle(np.zeros((3, 64, 64), "u1"), 0.1), "channels"),
        (lambda: augment.speckle(GREY * np.nan, 0.1), "NaN"),
        (lambda: augment.motion_blur(GREY, 1e9, 0), "length_px"),
        (lambda: Picture(GREY, [[1, 2, 3]]), r"\(N, 4\)"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(AugmentError, match=message):
        call()


@given(st.lists(st.sampled_from(["fog", "Jitter", ":", ":", *"1259-.,_ ²٣"])).map("".join))
def test_any_text_is_a_recipe_or_a_plain_error(text):
    try:
        recipe = Recipe.only(text)
    except AugmentError:
        return
    assert all(name in augment.NAMES and 1 <= level <= 5 for name, level in recipe.choices)


def test_the_package_stands_alone():
    code = "import sys, augment; augment.Recipe.preset(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"synth", "torch", "albumentations"} & set(loaded)
