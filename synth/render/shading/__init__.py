"""The CPU's shading kernels.

They loop over the scalar functions of this folder, which allocate nothing, so that the CUDA kernel
can call the same ones.
"""

import math
import zlib
from pathlib import Path

import numpy as np

from synth.render.compiled import kernel
from synth.render.lighting import Lighting
from synth.render.shading.hits import surface_at
from synth.render.shading.pixel import shade_pixel
from synth.render.shading.radiometry import radiance_at_lens, sky_radiance, temperature_k
from synth.render.shading.scalar import dot, scaled
from synth.render.shading.stage import SKY, Stage

__all__ = ["SKY", "Stage", "find_objects", "find_surfaces", "shade_image", "shade_thermal"]
# Numba's cache misses changes to other files. A default argument is part of its key.
_SOURCE = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


@kernel
def shade_image(
    stage: Stage,
    light: Lighting,
    rows: np.ndarray,
    rgb: np.ndarray,
    radiance: np.ndarray,
    _source: int = _SOURCE,
) -> None:
    for y in range(radiance.shape[0]):
        for x in range(radiance.shape[1]):
            shade_pixel(stage, light, rows, x, y, rgb, radiance)


@kernel
def find_surfaces(stage: Stage, rows: np.ndarray, _source: int = _SOURCE) -> None:
    """The surface at one sample of each pixel."""
    for y in range(rows.shape[0]):
        for x in range(rows.shape[1]):
            rows[y, x] = surface_at(stage, x * len(stage.sample_steps), y * len(stage.sample_steps))


@kernel
def find_objects(hits: np.ndarray, object_of_draw: np.ndarray, object_map: np.ndarray) -> None:
    for y in range(hits.shape[0]):
        for x in range(hits.shape[1]):
            object_map[y, x] = object_of_draw[np.uintp(hits[y, x] >> 32)] if hits[y, x] >= 0 else 0


@kernel
def shade_thermal(
    light: Lighting,
    surfaces: np.ndarray,
    response: np.ndarray,
    rows: np.ndarray,
    normals: np.ndarray,
    rays_m: np.ndarray,
    sunlit: np.ndarray,
    texture: np.ndarray,
    radiance: np.ndarray,
    _source: int = _SOURCE,
) -> None:
    """The same heat balance and radiance, for pixels that another renderer found."""
    for y in range(rows.shape[0]):
        for x in range(rows.shape[1]):
            ray = (float(rays_m[y, x, 0]), float(rays_m[y, x, 1]), float(rays_m[y, x, 2]))
            distance_m, row = max(math.sqrt(dot(ray, ray)), 1e-6), rows[y, x]
            ray = scaled(ray, 1 / distance_m)
            if row == SKY:
                radiance[y, x] = sky_radiance(light, ray[2], light.cloud_cover)
                continue
            normal = (float(normals[y, x, 0]), float(normals[y, x, 1]), float(normals[y, x, 2]))
            lit, surface = float(sunlit[y, x]), surfaces[row]
            sun_now, openness = lit * max(dot(normal, light.sun), 0.0), 0.8 + 0.2 * lit
            sky_view = (0.5 + 0.5 * normal[2]) * openness
            # Only part of the earlier sun was blocked where the shadow lies now.
            temp_k = temperature_k(response[row], normal, sky_view, sun_now, 0.4 + 0.6 * lit)
            temp_k += surface["engine_k"] + response[row]["texture_k"] * texture[y, x]
            radiance[y, x] = radiance_at_lens(
                light, surface, temp_k, normal, ray, openness, math.sqrt(distance_m)
            )
