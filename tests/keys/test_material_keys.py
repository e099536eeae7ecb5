"""The keys of `materials`, each changed on a plain slab of a new material."""

import json
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from synth import load_config
from synth.physics.radiance import apparent_temperature_k
from synth.render.pinhole import Pinhole
from synth.render.renderer import SceneRenderer
from synth.world.assets.catalogue import Asset
from synth.world.build import finish_scene
from synth.world.climate import Conditions
from synth.world.layout.site import Site
from synth.world.scene import Heat
from synth.world.solids import MeshBuilder
from synth.world.viewpoint import Viewpoint

NOON = Conditions("summer", "clear", 40, 196, 12, 275, 5, 275, 4, 1, 0, 2000, 23_000, 0.08)
PLAIN = {"colours": ["#808080"], "offset_k": 0, "emissivity": 0.95, "texture_k": 1}
PATTERNED = {"pattern": "stones", "pattern_strength": 1, "pattern_m": 20}


@cache
def slab(hour, settings):
    settings = json.loads(settings)
    overrides = {"materials": {"mine": PLAIN | settings}, "samples": 1, "world.size_m": 100}
    overrides["thermal.model"] = "flat" if "flat_class" in settings else "physical"
    config, builder = load_config("city", overrides), MeshBuilder()
    site = Site(config, replace(NOON, solar_hour=hour), "train", {}, np.random.default_rng(0))
    site.land.surface("asphalt")
    builder.box((0, 0, 0.1), (40, 40, 0.2), "mine")
    site.cast.place(Asset.rigid("slab", None, builder.build()), 50 + 50j, 0, heat=Heat(1, 1, 1))
    view = Viewpoint((0, 0, 0), 0, 90, 0, 8, 30)
    eye = Pinhole(tuple((50, 50, 0) - 30 * view.axes[2]), view.axes, (48, 48), (300, 300))
    seen = SceneRenderer(finish_scene(site, 0, 0), config).render(eye, ("rgb", "ir")).buffers
    return SimpleNamespace(k=apparent_temperature_k(seen.radiance), rgb=seen.rgb)


def mean_k(seen):
    return seen.k.mean()


def uneven_k(seen):
    return seen.k.std()


def redness(seen):
    return 10 * (seen.rgb[..., 0] - seen.rgb[..., 1]).mean()


def fineness(seen):
    return np.diff(seen.k).std() / seen.k.std()


# The value, the hour, other settings, a measure, and the least change in that.
MATERIAL = {
    "colours": (["#c02020"], 12, {}, redness, 1),
    "colour_of": ("taillamp", 12, {}, redness, 1),
    "emissivity": (0.5, 2, {"inertia": 5000}, mean_k, -5),
    "gloss": (1, 2, {"emissivity": 0.5}, mean_k, -1),  # the zenith is the coldest sky
    "inertia": (3000, 12, {}, mean_k, -5),
    "sheet_j_m2k": (1e6, 12, {}, mean_k, -5),
    "ventilation": (10, 12, {}, mean_k, -5),
    "evaporation": (0.8, 12, {}, mean_k, -5),
    "offset_k": (5, 2, {}, mean_k, 4.4),
    "body_share": (0.5, 2, {}, mean_k, 15),
    "indoor_share": (0.5, 2, {}, mean_k, 9),
    "engine_k": (10, 2, {}, mean_k, 8.8),
    "glow": (5, 2, {}, lambda seen: seen.rgb.mean(), 0.01),
    "texture": ([1, 1, 1, 1], 12, {}, uneven_k, 0.1),
    "grain": (1, 12, {}, uneven_k, 0.1),
    "pattern": ("ripples", 12, PATTERNED | {"pattern": "panels"}, fineness, 0.05),
    "pattern_m": (5, 12, PATTERNED, fineness, 0.05),
    "pattern_strength": (1, 12, {}, uneven_k, 0.1),
    "bump": (0.3, 12, {}, lambda seen: seen.rgb[..., 1].std(), 0.005),
    "texture_k": (4, 12, PATTERNED, uneven_k, 0.5),
    "joints_m": ([1, 1], 12, {}, uneven_k, 0.05),
    "flat_class": ("human", 12, {"flat_class": "soil"}, mean_k, 3),
}
CHECKED = [f"materials.{key}" for key in MATERIAL]


@pytest.mark.parametrize("key", MATERIAL)
def test_a_material(key):
    value, hour, others, measure, least = MATERIAL[key]
    usual, changed = (slab(hour, json.dumps(s)) for s in (others, others | {key: value}))
    assert (measure(changed) - measure(usual)) / least > 1
