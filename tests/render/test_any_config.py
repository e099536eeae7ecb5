"""Any config that loads also renders. Values come from the models' own limits, ends first.

For a longer search: NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=/tmp/checked CONFIGS=1000 pytest THIS_FILE
"""

import json
import os
import subprocess
import sys
from functools import cache
from random import Random
from typing import Annotated, get_args

import numpy as np
import pytest
from pydantic import BaseModel, TypeAdapter, ValidationError

from synth import SynthError, list_environments, load_config
from synth.backends.embedded import EmbeddedFrames
from synth.config.materials import Material, Pattern
from synth.config.render import NAMED_TIMES, Mount, RenderConfig
from synth.config.vocabulary import vocabulary
from synth.config.world import Season, Weather

STEPS = (1e-30, 0.001, 0.01, 0.05, 0.2, 0.4, 0.5, 0.95, 1, 2, 3, 4, 5, 8, 10, 20, 30, 32, 40, 45)
STEPS += (50, 60, 90, 100, 120, 135, 150, 200, 255, 1000, 2000, 4096, 1e4, 1e5, 1e7, 1e30)
NUMBERS = sorted([0, *STEPS, *(-step for step in STEPS)])
ENVIRONMENTS = [name for name, env in list_environments().items() if env.backend == "embedded"]
SLOW = ("airsim", "world.size_m", "clip.frames")
WORDS = vocabulary()
NAMES = {
    "time": [*NAMED_TIMES, "00:00", "06:00", "12:00"],
    "modality": ["rgbt", "rgb", "ir"],
    "rig.preset": ["registered", "mavic3t"],
    "camera.mount": get_args(Mount),
    "climate.season": get_args(Season),
    "climate.weather": get_args(Weather),
    "world.layout": [*WORDS.layouts],
    "world.lots": [*WORDS.lots],
    "world.backdrop": [*WORDS.backdrops],
    "world.poses": [*WORDS.kinds["person"].poses],
    "world.animal_mix": WORDS.with_role("animal"),
    "world.vehicle_mix": WORDS.with_role("vehicle"),
    "clip.frames": [0, 1, 2, 40],
    "thermal.model": ["physical", "physical", "flat"],
    "thermal.size": ["32x32", "33x200", "200x33"],
    "size": ["32x32", "47x33", "32x300", "300x32", "96x80"],
}


def numeric_keys(model, prefix=""):
    """Each key that takes a number, with those of NUMBERS that it accepts."""
    for name, field in model.model_fields.items():
        if prefix + name in SLOW:
            continue
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from numeric_keys(field.annotation, f"{prefix}{name}.")
            continue
        adapter, legal = TypeAdapter(Annotated[field.annotation, None, *field.metadata]), []
        for number in NUMBERS:
            shapes = {"texture": [number] * 4, "offset_m": [number] * 3, "joints_m": [number] * 2}
            try:
                adapter.validate_python(value := shapes.get(name, number))
                legal.append(value)
            except ValidationError:
                pass
        yield from [(prefix + name, legal)] * bool(legal)


@cache
def choices():
    of_material = dict(numeric_keys(Material)) | {"pattern": get_args(Pattern)}
    return dict(numeric_keys(RenderConfig)) | NAMES, of_material


def random_config(seed):
    """An environment and overrides that it accepts."""
    rng, (of_config, of_material) = Random(seed), choices()

    def some(table, share):
        keys = [key for key in table if rng.random() < (0.6 if key in NAMES else share)]
        return {
            k: rng.choice([table[k][0], table[k][-1], *rng.choices(table[k], k=2)]) for k in keys
        }

    while True:
        overrides = {"size": "64x48", "thermal.size": "64x48", "world.size_m": 100}
        overrides |= {"output.masks": True} | some(of_config, rng.choice((0.05, 0.2, 0.5)))
        for name in rng.sample(["asphalt", "grass", "foliage", "sea", "car_body", "shirt"], 2):
            overrides[f"materials.{name}"] = some(of_material, 0.15)
        try:
            load_config(env := rng.choice(ENVIRONMENTS), overrides)
        except SynthError:
            continue
        return env, overrides


def check_frame(config, seed, index):
    frames = EmbeddedFrames(config, seed)
    for buffers in frames.exposure(index).buffers.values():
        assert all(np.isfinite(b).all() for b in (buffers.rgb, buffers.radiance) if b is not None)
        assert (buffers.depth_m > 0).all()
    frame = frames.frame(index)
    json.dumps(frame.meta, allow_nan=False)
    for name, view in frame.views.items():
        boxes = view.boxes
        assert view.size_px == (config.size if name == "rgb" else config.ir_size)
        assert ((boxes.xyxy >= 0) & (boxes.xyxy <= view.size_px * 2)).all()
        assert (boxes.size_px > 0).all() and np.isfinite(boxes.corners).all()
        shares = np.append(boxes.visible_fraction, boxes.truncation)
        assert ((shares >= 0) & (shares <= 1)).all()
        assert len(set(boxes.instance_id)) == len(boxes)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(int(os.getenv("CONFIGS", 20))))
def test_a_random_config_gives_finite_pictures_and_sound_labels(seed):
    env, overrides = random_config(seed)
    print(env, overrides)
    check_frame(load_config(env, overrides), seed, seed % 50)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_extreme_views_take_under_a_gigabyte():
    script = """
import synth
far = ["camera={altitude_m: 1000, fov_deg: 120}", "time=12:00"]
for env, size, overrides in ("city", "33x4096", []), ("forest", "80x64", far):
    next(synth.iter_frames(env, size=size, overrides=overrides))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 1_000_000
