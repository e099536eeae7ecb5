"""Each key of an environment is documented, and has a check in this folder that it does that.

The check of `camera.fov_deg` is named `test_camera__fov_deg`, or is a row of a `CHECKED` table.
"""

import re
import runpy
from pathlib import Path
from typing import get_args

from pydantic import BaseModel

from synth.config.render import RenderConfig

DOCS = Path(__file__).parents[2] / "docs"
WITH_THE_AIRSIM_TESTS = ("airsim", "backend")


def keys_of(model):
    for name, field in model.model_fields.items():
        types = (field.annotation, *get_args(field.annotation))
        inner = [t for t in types if isinstance(t, type) and issubclass(t, BaseModel)]
        if name not in WITH_THE_AIRSIM_TESTS:
            yield from (f"{name}.{key}" for key in keys_of(inner[0])) if inner else [name]


def test_every_key_has_a_check():
    checked = set()
    for path in Path(__file__).parent.glob("test_*_keys.py"):
        names = runpy.run_path(str(path))
        checked |= {name[5:].replace("__", ".") for name in names if name.startswith("test_")}
        checked |= set(names.get("CHECKED", ()))
    assert set(keys_of(RenderConfig)) - checked == set()


def test_every_key_is_documented():
    pages = (DOCS / f"{name}.md" for name in ("configuration", "thermal", "models"))
    text = "".join(page.read_text("utf-8") for page in pages)
    last_words = {key.rpartition(".")[2] for key in keys_of(RenderConfig)}
    assert last_words - set(re.findall(r"[`.](\w+)`", text)) == set()
