"""Each camera labels what its own picture shows."""

import cv2
import numpy as np
import pytest

import synth
from synth.cli.render import render
from synth.config.render import LabelStyle
from synth.render.buffers import Buffers, Objects
from synth.sensors.labels import label_picture
from synth.sensors.silhouettes import find_silhouettes

WOODS = ["world.size_m=100", "world.people=5", "camera.altitude_m=25", "output.masks=true"]


def is_labelled(inside, around, noise=1.0, side=16):
    """A square of one or more horizontal bands of colour, on a noisy ground."""
    picture, object_map = np.tile(around, (64, 64, 1)), np.zeros((64, 64), np.uint16)
    picture[20 : 20 + side, 20 : 20 + side] = np.repeat(inside, side // len(inside), 0)[:, None]
    object_map[20 : 20 + side, 20 : 20 + side], rng = 1, np.random.default_rng(0)
    picture = np.uint8((picture + rng.normal(0, noise, picture.shape)).clip(0, 255)).squeeze()
    buffers = Buffers(None, None, np.ones((64, 64)), object_map, Objects(*[np.ones(1, int)] * 2))
    boxes, left_out = label_picture(picture, buffers, find_silhouettes(buffers), LabelStyle(), rng)
    assert left_out == ({"faint": 1} if boxes.ignore[0] else {})
    return not boxes.ignore[0]


def test_an_object_shows_by_its_brightness_its_pattern_or_its_hue():
    assert is_labelled([[110]], [100]) and is_labelled([[90]], [100])
    assert is_labelled([[70], [130]], [100])
    assert is_labelled([[170, 70, 70]], [100, 100, 100])
    assert is_labelled([[200]] + [[0]] * 15, [12])  # lamps in the dark
    assert not is_labelled([[102]], [100])
    assert not is_labelled([[100]], [100], noise=25)
    assert not is_labelled([[24, 12, 12]], [15, 15, 15], noise=4)  # a hue in the dark


def test_noise_hides_a_small_object_sooner_than_a_large_one():
    assert is_labelled([[110]], [100], noise=12, side=32)
    assert not is_labelled([[106]], [100], noise=25, side=3)


def test_at_night_rgb_labels_only_people_who_show_and_thermal_labels_the_rest():
    gaps, counts = [], {"rgb": 0, "ir": 0}
    for frame in synth.iter_frames(
        "forest", frames=6, time="night", size="320x256", overrides=WOODS
    ):
        grey, mask = cv2.cvtColor(frame.rgb.image, cv2.COLOR_RGB2GRAY), frame.rgb.mask
        people = frame.rgb.boxes[~frame.rgb.boxes.ignore & (frame.rgb.boxes.class_id == 0)]
        for own in (mask == number for number in people.instance_id):
            ring = (cv2.dilate(np.uint8(own), np.ones((7, 7))) > 0) & (mask == 0)
            gaps.append(abs(grey[own].mean() - grey[ring].mean()))
        counts = {
            name: count + len(frame.views[name].boxes.targets) for name, count in counts.items()
        }
        assert frame.rgb.boxes.instance_id.tolist() == frame.ir.boxes.instance_id.tolist()
    assert min(gaps) >= 3
    assert counts["rgb"] < 0.9 * counts["ir"]


def test_half_hidden_people_are_labelled():
    overrides = [*WOODS, "world.lots=woods", "climate.air_temp_c=0", "thermal.sensor=h20t"]
    frames = synth.iter_frames("forest", frames=5, time="night", modality="ir", overrides=overrides)
    kept = [
        ~boxes.ignore[(abs(boxes.visible_fraction - 0.4) < 0.2) & (boxes.truncation < 0.5)]
        for boxes in (frame.ir.boxes for frame in frames)
    ]
    assert len(kept := np.concatenate(kept)) >= 3
    assert kept.mean() > 0.8


def test_padding_and_limits_are_in_each_cameras_own_pixels():
    def thermal_boxes(size):
        overrides = ["thermal.size=160x128", "labels.padding_px=3", "world.size_m=100"]
        overrides += ["world.lots=car_park", "world.vehicles=3", "camera.aim_at_target=1"]
        return next(synth.iter_frames("campus", size=size, overrides=overrides)).ir.boxes

    usual, beside_a_large_rgb = thermal_boxes("160x128"), thermal_boxes("640x512")
    assert len(usual.targets) > 0
    assert beside_a_large_rgb.xyxy == pytest.approx(usual.xyxy)
    assert beside_a_large_rgb.ignore.tolist() == usual.ignore.tolist()


def test_render_reports_what_it_left_out(tmp_path, capsys):
    overrides = ["world.size_m=100", "labels.min_size_px=8"]
    render("campus", tmp_path, 2, size="160x128", overrides=overrides, workers=1)
    frames, printed = list(synth.open_dataset(tmp_path)), capsys.readouterr().out
    for name in ("rgb", "ir"):
        reasons = [frame.meta["left_out"][name] for frame in frames]
        assert [sum(r.values()) for r in reasons] == [
            f.views[name].boxes.ignore.sum() for f in frames
        ]
        (line,) = (line for line in printed.splitlines() if f"Left out of {name}" in line)
        assert f"{sum(r.get('small', 0) for r in reasons)} small" in line
