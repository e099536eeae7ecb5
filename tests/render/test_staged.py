"""Known answers from small scenes that are set up piece by piece."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from synth import load_config
from synth.config.render import LabelStyle
from synth.physics.radiance import apparent_temperature_k
from synth.render.flat import flat_counts, flat_radiance
from synth.render.lighting import light_of
from synth.render.pinhole import Pinhole
from synth.render.renderer import SceneRenderer
from synth.render.response import RESPONSE, thermal_response
from synth.render.shading.batch import SHADED
from synth.render.shading.foreign import ForeignPixels, shade_foreign
from synth.sensors.labels import label_picture
from synth.sensors.silhouettes import find_silhouettes
from synth.world.build import finish_scene
from synth.world.climate import Conditions
from synth.world.layout.plot import Plot
from synth.world.layout.site import Site
from synth.world.scene import Heat, Motion
from synth.world.surfaces import draw_surfaces

CONFIG = load_config("city", ["size=200x200"])
NOON = Conditions("summer", "clear", 40, 196, 13, 296, 5, 297, 14, 1, 0, 2000, 23_000, 0.08)
NIGHT = replace(NOON, solar_hour=23)
# Straight down from 1,000 m, north up, at 0.1 m a pixel.
ABOVE = Pinhole((100.0, 100.0, 1000.0), ((1, 0, 0), (0, -1, 0), (0, 0, -1)), (200, 200), (1e4, 1e4))


def staged(conditions, *things):
    site = Site(CONFIG, conditions, "train", {}, np.random.default_rng(0))
    site.land.surface("asphalt")
    site.land.paint(site.land.surface("grass"), Plot(100 + 92j, 20, 4).outline())
    for kind, at, options in things:
        shape = site.cast.asset(kind)
        shape = replace(shape, label="car") if options.pop("car", False) else shape
        site.cast.place(shape, complex(*at), 0.0, **options)
    renderer = SceneRenderer(finish_scene(site, 0, 0), CONFIG)
    return renderer.render(ABOVE, ("rgb", "ir"), focus_m=1000).buffers


def labels(buffers, **style):
    style = LabelStyle(**{"padding_px": 0, "padding_share": 0} | style)
    picture = (buffers.object_map[::2, ::2] > 0) * np.uint8(200)
    shapes, rng = find_silhouettes(buffers), np.random.default_rng(0)
    return label_picture(picture, buffers, shapes, style, rng)[0]


def slab(at, height_m=0.1, car=True, size_m=(4.0, 2.0), **more):
    return "wall", at, {"scale": (*size_m, height_m), "car": car} | more


def test_a_box_is_where_the_object_is():
    buffers = staged(NOON, slab((103, 104)))
    boxes = labels(buffers)
    assert boxes.xyxy[0] == pytest.approx([110, 50, 150, 70])
    assert sorted(boxes.corners[0].round().tolist()) == [[110, 50], [110, 70], [150, 50], [150, 70]]
    assert sorted(boxes.polygons[0][0].tolist()) == [[110, 50], [110, 70], [150, 50], [150, 70]]
    assert (boxes.visible_fraction[0], boxes.truncation[0], boxes.ignore[0]) == (1, 0, False)
    assert buffers.depth_m[[60, 0], [130, 0]] == pytest.approx([999.9, 1000], abs=0.01)
    assert labels(buffers, padding_px=2, padding_share=0.1).xyxy[0] == pytest.approx(
        [104, 46, 156, 74]
    )
    assert labels(buffers, min_box_px=30).xyxy[0] == pytest.approx([110, 45, 150, 75])
    assert labels(buffers, min_size_px=50).ignore[0]
    assert (labels(buffers, looseness_px=2).size_px > boxes.size_px).all()


def test_hidden_and_cut_off_objects_are_measured_and_become_ignore_regions():
    cover = slab((101, 100), 0.2, car=False)
    buffers = staged(NOON, slab((100, 100)), cover, slab((109, 105)))
    boxes = labels(buffers, min_visible=0.3)
    assert boxes.visible_fraction == pytest.approx([0.25, 1], abs=0.02)
    assert boxes.truncation == pytest.approx([0, 0.25], abs=0.02)
    assert boxes.ignore.tolist() == [True, False]
    assert labels(buffers, max_truncation=0.2).ignore.tolist() == [False, True]
    assert not labels(buffers).ignore.any()


def test_a_shadow_falls_away_from_the_sun_and_is_dark_and_cool():
    no_haze = replace(NOON, visibility_m=1e6)
    buffers = staged(no_haze, slab((100, 100), 12.0, car=False, size_m=(8.0, 2.0)))
    shade, sunny = (slice(70, 85), slice(95, 125)), (slice(120, 135), slice(95, 125))
    assert buffers.rgb[shade].mean() < 0.4 * buffers.rgb[sunny].mean()
    temp_k = apparent_temperature_k(buffers.radiance)
    assert temp_k[shade].mean() < temp_k[sunny].mean() - 2


def test_at_night_a_parked_car_is_darker_than_the_road_and_a_running_one_has_a_warm_bonnet():
    parked, running = (
        apparent_temperature_k(
            staged(NIGHT, ("car", (100, 104), {"heat": Heat(engine=load)})).radiance
        )
        for load in (0.0, 1.0)
    )
    nose = int(labels(staged(NIGHT, ("car", (100, 104), {}))).xyxy[0, 2])
    roof, bonnet = np.s_[57:63, 92:98], np.s_[55:65, nose - 8 : nose - 2]
    assert parked[roof].mean() < parked[110:150].mean() - 3
    assert running[bonnet].mean() > parked[bonnet].mean() + 2
    assert running[roof] == pytest.approx(parked[roof])


def temperature_k(material, conditions):
    rows = np.full(200, list(CONFIG.materials).index(material))
    response = thermal_response(
        conditions, draw_surfaces(CONFIG.materials, rows, np.random.default_rng(0))
    )
    sunny_k = response["sun_k"] * conditions.sun[2] + response["past_sun_k"][:, 2]
    return float((response["base_k"] + response["inner_k"] + response["sky_k"] + sunny_k).mean())


def test_the_order_of_surfaces_changes_through_the_day():
    frosty = replace(NOON, day_of_year=15, mean_air_k=276, deep_ground_k=274, vapour_hpa=4)
    before_dawn, morning = (replace(frosty, solar_hour=hour) for hour in (4, 9.5))
    assert temperature_k("concrete", before_dawn) > temperature_k("dry_grass", before_dawn)
    assert temperature_k("concrete", morning) < temperature_k("dry_grass", morning)
    assert (
        temperature_k("asphalt", NOON) > temperature_k("shirt", NOON) > temperature_k("water", NOON)
    )
    assert (
        temperature_k("skin", NIGHT)
        > temperature_k("asphalt", NIGHT)
        > temperature_k("grass", NIGHT)
    )
    assert temperature_k("water", NIGHT) > temperature_k("grass", NIGHT)
    assert temperature_k("water", NOON) < temperature_k("grass", NOON)
    assert temperature_k("skin", NIGHT) > temperature_k("coat", NIGHT) + 3


@pytest.mark.parametrize(
    ("emissivity", "expected_k"), [(1, 0), (0.98, -0.7), (0.9, -3.5), (0.2, -33)]
)
def test_reflected_sky_makes_a_level_surface_look_cold(emissivity, expected_k):
    conditions = replace(NIGHT, mean_air_k=288.15, air_swing_k=0, vapour_hpa=10.2)
    surfaces, response = np.zeros(1, SHADED), np.zeros(1, RESPONSE)
    surfaces["emissivity"], surfaces["base_k"], response["base_k"] = emissivity, 288.15, 288.15
    up, one = np.float32([[[0, 0, 1]]]), np.ones((1, 1), np.float32)
    pixels = ForeignPixels(np.zeros((1, 1), int), up, -up / 1000, one, one, one, one, 0 * one)
    radiance = shade_foreign(light_of(conditions, response[0]), surfaces, pixels)
    assert apparent_temperature_k(radiance) - 288.15 == pytest.approx(expected_k, abs=0.5, rel=0.02)


@pytest.mark.parametrize(
    ("season", "expected"),
    [("winter", [255, 233, 171, 162, 136]), ("summer", [255, 234, 177, 200, 168])],
)
def test_the_flat_model_gives_airsims_counts(season, expected):
    radiance = flat_radiance(["zebra", "human", "soil", "tree", "truck"], season)
    assert flat_counts(radiance, season).tolist() == expected


@pytest.mark.parametrize("hour", [9, 13, 16])
def test_a_passer_by_casts_a_shadow_in_light_but_leaves_no_trace_of_it_in_heat(hour):
    conditions = replace(NOON, solar_hour=hour)
    walking = {"motion": Motion(passing=True)}
    empty, crossed = (
        staged(conditions, slab((100, 104), height_m, size_m=(0.5, 0.5), **walking))
        for height_m in (0.01, 1.8)
    )
    ground = cv2.dilate(crossed.object_map[::2, ::2], np.ones((5, 5))) == 0
    assert (crossed.rgb < 0.7 * empty.rgb)[ground].sum() > 20
    assert crossed.radiance[ground] == pytest.approx(empty.radiance[ground], abs=0.01)
