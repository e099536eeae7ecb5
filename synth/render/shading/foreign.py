"""The same heat balance and radiance, for pixels that another renderer found."""

from typing import NamedTuple

import numpy as np

from synth.render.compiled import kernel
from synth.render.lighting import SceneLight
from synth.render.shading.batch import CPU_WIDTH, SHADED_COLUMNS, empty_batch
from synth.render.shading.exposure import look_around, sky_position
from synth.render.shading.locate import fetch_surfaces
from synth.render.shading.scalar import dot, mix, put, scaled
from synth.render.shading.stage import SKY
from synth.render.shading.thermal import shade_thermal


class ForeignPixels(NamedTuple):
    """Pictures of the same height and width."""

    surface: np.ndarray  # a row of a `surface_table`, or SKY
    normal: np.ndarray  # three channels, in the world's axes
    ray_m: np.ndarray  # likewise, from the camera to the point
    sun_now: np.ndarray  # shares that are not blocked: of the sun now,
    sun_past: np.ndarray  # of the earlier sun,
    openness: np.ndarray  # and of the sky
    heat: np.ndarray  # multiplies the surface's heat from a body or an engine
    extra_k: np.ndarray


@kernel
def _shade(
    light: SceneLight,
    surfaces: np.ndarray,
    batch: np.ndarray,
    p: ForeignPixels,
    radiance: np.ndarray,
) -> None:
    f = batch[0]
    for start in range(0, len(radiance), CPU_WIDTH):
        count = min(CPU_WIDTH, len(radiance) - start)
        for i in range(count):
            at = start + i
            ray = p.ray_m[at, 0], p.ray_m[at, 1], p.ray_m[at, 2]
            f["surface"][i] = max(p.surface[at], 0)
            f["distance_m"][i] = max(np.sqrt(dot(ray, ray)), 1e-6)
            put(f["ray"], i, scaled(ray, 1.0 / f["distance_m"][i]))
            put(f["point_m"], i, ray)
            put(f["normal"], i, (p.normal[at, 0], p.normal[at, 1], p.normal[at, 2]))
            f["sun_now"][i], f["sun_past"][i] = p.sun_now[at], p.sun_past[at]
            f["openness"][i] = p.openness[at]
            f["heat"][i] = p.heat[at]
            f["stored_k"][i] = p.extra_k[at]
        fetch_surfaces(surfaces, f)
        look_around(light, f)
        shade_thermal(light, f)
        for i in range(count):
            sky = light.sky_by_height[int(sky_position(f["ray"][2, i]))]
            is_sky = p.surface[start + i] == SKY
            radiance[start + i] = (
                mix(sky[0], sky[1], light.clouds.cover) if is_sky else f["radiance"][i]
            )


def shade_foreign(light: SceneLight, surfaces: np.ndarray, pixels: ForeignPixels) -> np.ndarray:
    """Radiance at the lens. `surfaces` is a `surface_table`."""
    radiance = np.empty(pixels.surface.shape, np.float32)
    values = (np.ascontiguousarray(v, np.float32).reshape(-1, *v.shape[2:]) for v in pixels[1:])
    flat = ForeignPixels(pixels.surface.astype(np.int32).ravel(), *values)
    columns = surfaces.view(np.float32).reshape(-1, SHADED_COLUMNS)
    _shade(light, columns, empty_batch(CPU_WIDTH), flat, radiance.ravel())
    return radiance
