"""Shading on an NVIDIA GPU, by the same functions as on the CPU. Visibility stays on the CPU."""

from importlib import import_module
from typing import Any

import numpy as np

from synth.core.errors import SynthError, needs_extra
from synth.render.lighting import Lighting
from synth.render.shading.pixel import shade_pixel
from synth.render.shading.stage import Stage

with needs_extra("cuda"):
    import_module("numba_cuda")  # provides numba.cuda

cuda: Any = import_module("numba.cuda")

_BLOCK = 16, 8
_MOST_SAMPLES = 16
_UNCHANGING = ("corners", "part", "ground", "surfaces", "response", "exposure", "wear", "grain")
_resident: dict[str, tuple[np.ndarray, Any]] = {}


@cuda.jit(fastmath=True)
def shade_kernel(stage: Stage, light: Lighting, rgb: np.ndarray, radiance: np.ndarray) -> None:
    x, y = cuda.grid(2)
    if y < radiance.shape[0] and x < radiance.shape[1]:
        shade_pixel(stage, light, cuda.local.array(_MOST_SAMPLES, np.int32), x, y, rgb, radiance)


def _uploaded(name: str, value: Any) -> Any:
    """A scene's own arrays are sent once."""
    if not isinstance(value, np.ndarray):
        return value
    if name not in _UNCHANGING:
        return cuda.to_device(value)
    if name not in _resident or not np.may_share_memory(_resident[name][0], value):
        _resident[name] = value, cuda.to_device(value)
    return _resident[name][1]


def shade_image_cuda(stage: Stage, light: Lighting, rgb: np.ndarray, radiance: np.ndarray) -> None:
    if not cuda.is_available():
        raise SynthError("'device' is cuda, but no NVIDIA GPU was found. Use --set device=cpu.")
    inputs = [type(held)(*map(_uploaded, held._fields, held)) for held in (stage, light)]
    outputs = [cuda.device_array_like(image) for image in (rgb, radiance)]
    blocks = tuple(
        -(-side // block) for side, block in zip(radiance.shape[::-1], _BLOCK, strict=True)
    )
    shade_kernel[blocks, _BLOCK](*inputs, *outputs)
    for output, image in zip(outputs, (rgb, radiance), strict=True):
        output.copy_to_host(image)
