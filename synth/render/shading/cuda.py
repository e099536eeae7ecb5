"""Shading on an NVIDIA GPU, by the same steps as on the CPU. Visibility stays on the CPU."""

from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from synth.core.errors import SynthError, needs_extra
from synth.render.lighting import SceneLight
from synth.render.shading.batch import batch_of
from synth.render.shading.locate import cover_texel, surface_of
from synth.render.shading.sky import shade_sky
from synth.render.shading.stage import SKY, Canvas, Stage
from synth.render.shading.steps import add_to_canvas, shade_surfaces

with needs_extra("cuda"):
    import_module("numba_cuda")  # provides numba.cuda

cuda: Any = import_module("numba.cuda")

_BLOCK = 16, 8
_MOST_SAMPLES = 16
_BATCH = batch_of(1)
_UNCHANGING = ("cover", "shelter", "wear", "patterns", "clouds")
_resident: dict[str, tuple[np.ndarray, Any]] = {}


def _lowered(function: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.compile_internal(builder, lambda x: function(x), signature, arguments)

    return lower


@cache
def _add_missing_ufuncs() -> None:
    """numba-cuda lacks three of the NumPy functions that the shared steps call."""
    table = import_module("numba.cuda.ufuncs").ufunc_db()
    library = import_module("numba.cuda.libdevice")
    for name in ("floor", "rint", "sqrt"):
        single, double = (_lowered(getattr(library, name + suffix)) for suffix in ("f", ""))
        table.setdefault(getattr(np, name), {"f->f": single, "d->d": double})


@cuda.jit(fastmath=True)
def shade_kernel(stage: Stage, light: SceneLight, canvas: Canvas, cover_side: float) -> None:
    (column, row), samples = cuda.grid(2), stage.samples
    if row * samples >= stage.hits.shape[0] or column * samples >= stage.hits.shape[1]:
        return
    surfaces, f = cuda.local.array(_MOST_SAMPLES, np.int32), cuda.local.array(1, _BATCH)[0]
    per_m = np.float32(1) / stage.tile_m
    for sample in range(samples * samples):
        x, y = column * samples + sample % samples, row * samples + sample // samples
        texel = cover_texel(
            stage.rays, np.float32(x), np.float32(y), stage.nearness[y, x], per_m, cover_side
        )
        surfaces[sample] = surface_of(stage, stage.hits[y, x], texel)
    for sample in range(samples * samples):
        before = alike = 0
        for other in range(samples * samples):
            before += other < sample and surfaces[other] == surfaces[sample]
            alike += surfaces[other] == surfaces[sample]
        if before:
            continue
        x, y = column * samples + sample % samples, row * samples + sample // samples
        f["x"][0] = x
        f["y"][0] = y
        f["hit"][0] = stage.hits[y, x]
        f["nearness"][0] = stage.nearness[y, x]
        f["surface"][0] = surfaces[sample]
        f["held_surface"][0] = -1
        f["weight"][0] = alike / samples**2
        f["pixel"][0] = row * (stage.hits.shape[1] // samples) + column
        f["shadow_height_m"][0] = f["sun_now"][0] = f["sun_seen"][0] = 0
        if surfaces[sample] == SKY:
            shade_sky(stage, light, f)
        else:
            shade_surfaces(stage, light, canvas, f)
        add_to_canvas(f, 1, canvas)


def _uploaded(name: str, value: Any) -> Any:
    """A scene's own arrays are sent once."""
    if hasattr(value, "_make"):
        return value._make(map(_uploaded, value._fields, value))
    if not isinstance(value, np.ndarray):
        return value
    if name not in _UNCHANGING:
        return cuda.to_device(value)
    if name not in _resident or not np.may_share_memory(_resident[name][0], value):
        _resident[name] = value, cuda.to_device(value)
    return _resident[name][1]


def shade_picture(stage: Stage, light: SceneLight, canvas: Canvas) -> None:
    if not cuda.is_available():
        raise SynthError("'device' is cuda, but no NVIDIA GPU was found. Use --set device=cpu.")
    _add_missing_ufuncs()
    inputs = [_uploaded("", held) for held in (stage, light, canvas)]
    sides = (side // stage.samples for side in stage.hits.shape[::-1])
    blocks = tuple(-(-side // block) for side, block in zip(sides, _BLOCK, strict=True))
    shade_kernel[blocks, _BLOCK](*inputs, np.float32(np.sqrt(len(stage.cover))))
    for on_card, picture in zip(inputs[2], canvas, strict=True):
        if picture.size:
            on_card.copy_to_host(picture)
