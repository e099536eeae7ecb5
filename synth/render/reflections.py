"""Mirrors the picture's own objects in level water and on wet ground."""

import numpy as np

from synth.render.compiled import kernel
from synth.render.lighting import SKY_STEPS, SceneLight
from synth.render.pinhole import Pinhole
from synth.render.shading.stage import Canvas

_FAINTEST = 0.05  # a smaller share is not worth the work
_RIPPLE_ANGLE = 0.002


@kernel
def _find_sources(
    depth_m: np.ndarray, rays: np.ndarray, lens: np.ndarray, eye_above_m: float, sources: np.ndarray
) -> None:
    """For each pixel of the plane, the nearest pixel whose mirror image falls on it, or -1."""
    height, width = depth_m.shape
    for y in range(height):
        for x in range(width):
            rise = rays[2, 0] * (x + 0.5) + rays[2, 1] * (y + 0.5) + rays[2, 2]
            depth = min(depth_m[y, x], 1e6)
            above_m = eye_above_m + rise * depth
            mirrored_depth = depth - 2.0 * above_m * lens[2, 2]
            if depth == 1e6 or above_m < 0.1 or mirrored_depth <= 0.0:
                continue
            column = int(((x + 0.5) * depth - 2.0 * above_m * lens[0, 2]) / mirrored_depth)
            row = int(((y + 0.5) * depth - 2.0 * above_m * lens[1, 2]) / mirrored_depth)
            for line in range(max(row, 0), min(row + 2, height) * (0 <= column < width)):
                held = sources[line, column]
                if held < 0 or depth < depth_m[held // width, held % width]:
                    sources[line, column] = y * width + x


def add_reflections(canvas: Canvas, depth_m: np.ndarray, eye: Pinhole, light: SceneLight) -> None:
    """Shading had the water mirror the sky. Where something stands in the way, it is swapped in."""
    pixels = np.flatnonzero(canvas.mirror > _FAINTEST)
    if not len(pixels):
        return
    lens, (width, height) = eye.lens(), eye.size_px
    rays, (y, x) = np.linalg.inv(lens), np.divmod(pixels, width)
    rise = (rays[2, 0] * (x + 0.5) + rays[2, 1] * (y + 0.5) + rays[2, 2]).astype(np.float32)
    eye_above_m = -float(np.median(rise[::16] * depth_m.ravel()[pixels[::16]].clip(max=1e6)))
    sources = np.full((height, width), -1, np.int32)
    _find_sources(depth_m, rays, lens, eye_above_m, sources)
    # Ripples shift each row's reflection a little.
    sway = np.random.default_rng(0).normal(0, min(_RIPPLE_ANGLE * eye.focal_px[0], 3), (2, height))
    across, down = sway.round().astype(int)
    source = sources[(y + down[y]).clip(0, height - 1), (x + across[y]).clip(0, width - 1)]
    pixels, rise, source = (values[source >= 0] for values in (pixels, rise, source))
    share = canvas.mirror[pixels]
    if len(canvas.radiance):
        clear, cloudy = light.sky_by_height[
            (np.sqrt((-rise).clip(0, 1)) * (SKY_STEPS - 1)).astype(int)
        ].T
        sky = clear + (cloudy - clear) * light.clouds.cover
        canvas.radiance[pixels] += share * (canvas.radiance[source] - sky)
    if len(canvas.rgb):
        change = share[:, None] * 0.8 * (canvas.rgb[source] - light.horizon_rgb)
        canvas.rgb[pixels] = np.maximum(canvas.rgb[pixels] + change, 0.3 * canvas.rgb[pixels])
