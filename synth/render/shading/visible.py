"""The visible band: a fragment's colour at the lens."""

import numpy as np

from synth.render.compiled import inline
from synth.render.lighting import SceneLight
from synth.render.shading.scalar import along, blended, clamp, dot, get, mix, put, scaled
from synth.render.shading.thermal import grazing


@inline
def shade_visible(light: SceneLight, f: np.void) -> None:
    for i in range(len(f["x"])):
        normal, sun_seen = get(f["normal"], i), f["sun_seen"][i]
        sky_view = (0.5 + 0.5 * normal[2]) * f["openness"][i]
        bounce = 0.1 * (1.1 - sky_view) * max(light.sun[2], 0.0)
        lit = scaled(light.ambient_rgb, 0.2 + 0.8 * sky_view)
        lit = along(lit, light.sun_rgb, sun_seen * max(dot(normal, light.sun), 0.0) + bounce)
        lit = along(lit, light.lamp_rgb, f["lamps"][i])
        tone = max(1.0 + 0.11 * f["texture"][i], 0.2) * mix(
            1.0, light.ground_darkening, f["on_ground"][i]
        )
        lit = along(scaled(lit, tone), light.lamp_rgb, f["glow"][i])
        red, green, blue = blended(get(f["colour"], i), (0.7, 0.7, 0.7), f["foam"][i])
        tint = get(f["tint"], i)
        rgb = red * tint[0] * lit[0], green * tint[1] * lit[1], blue * tint[2] * lit[2]

        sky = blended(light.horizon_rgb, light.zenith_rgb, clamp(f["mirror_height"][i]) * 0.7)
        mirror = f["gloss"][i] * (0.05 + 0.8 * grazing(f["facing"][i]))
        glint = f["glint"][i] * f["glint"][i]
        for _ in range(5):
            glint *= glint
        rgb = along(rgb, sky, mirror * (0.15 + 0.85 * f["mirror_sky"][i]))
        rgb = along(rgb, light.sun_rgb, glint * sun_seen * mirror * 10.0)
        put(f["rgb"], i, blended(light.horizon_rgb, rgb, f["visible_path"][i]))
