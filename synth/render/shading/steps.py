"""The order of shading's steps, which the CPU and the GPU share."""

import numpy as np

from synth.render.compiled import inline, unsigned
from synth.render.lighting import SceneLight
from synth.render.shading import exposure, locate, patterns
from synth.render.shading.stage import Canvas, Stage
from synth.render.shading.thermal import grazing, shade_thermal
from synth.render.shading.visible import shade_visible


@inline
def shade_surfaces(stage: Stage, light: SceneLight, canvas: Canvas, f: np.void) -> None:
    locate.find_points(stage.rays, f)
    locate.fetch_surfaces(stage.surfaces, f)
    locate.fetch_meshes(stage, f)
    locate.face_the_camera(stage.rays, f)
    patterns.find_textures(stage.time_s, f)
    exposure.find_shelter(stage.tile_m, f)
    patterns.fetch_textures(stage, f)
    exposure.fetch_shelter(stage, f)
    if stage.shadows.texel_m > 0.0:
        exposure.cast_shadows(stage.shadows, f)
    patterns.apply_textures(f)
    exposure.apply_shelter(light.mark_strength, f)
    exposure.look_around(light, f)
    if len(canvas.radiance):
        shade_thermal(light, f)
    if len(canvas.rgb):
        shade_visible(light, f)
    if len(canvas.mirror):
        for i in range(len(f["x"])):
            smooth = f["gloss"][i] * (1.0 - f["foam"][i]) * f["on_ground"][i]
            f["mirror"][i] = smooth * (0.02 + grazing(f["facing"][i]))


@inline
def add_to_canvas(f: np.void, count: int, canvas: Canvas) -> None:
    """The canvas is flat, with a row for each pixel."""
    if len(canvas.radiance):
        for i in range(count):
            canvas.radiance[unsigned(f["pixel"][i])] += f["radiance"][i] * f["weight"][i]
    if len(canvas.rgb):
        for i in range(count):
            for channel in range(3):
                canvas.rgb[unsigned(f["pixel"][i]), channel] += (
                    f["rgb"][channel, i] * f["weight"][i]
                )
    if len(canvas.mirror):
        for i in range(count):
            canvas.mirror[unsigned(f["pixel"][i])] += f["mirror"][i] * f["weight"][i]
