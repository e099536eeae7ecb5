"""The thermal band: a fragment's temperature, and its radiance at the lens."""

import numpy as np

from synth.physics.radiance import ROOT_BY_TEMP
from synth.render.compiled import inline
from synth.render.lighting import SceneLight
from synth.render.shading.scalar import dot, evaluate, get, mix, polynomial_terms

_ROOT_BY_TEMP = polynomial_terms(ROOT_BY_TEMP)


@inline
def grazing(facing: float) -> float:
    """Schlick's share of the way to a perfect mirror, from the cosine of the angle of view."""
    square = (1.0 - facing) * (1.0 - facing)
    return square * square * (1.0 - facing)


@inline
def shade_thermal(light: SceneLight, f: np.void) -> None:
    """Emission plus reflection, through the air."""
    for i in range(len(f["x"])):
        normal = get(f["normal"], i)
        sky_view = (0.5 + 0.5 * normal[2]) * f["openness"][i]
        temp_k = f["base_k"][i] + f["sky_k"][i] * sky_view + f["inner_k"][i] * f["heat"][i]
        temp_k += f["sun_k"][i] * f["sun_now"][i] * max(dot(normal, light.sun), 0.0)
        temp_k += max(dot(get(f["past_sun_k"], i), normal), 0.0) * f["sun_past"][i]
        temp_k += f["stored_k"][i] + f["texture_k"][i] * f["texture"][i]
        root = evaluate(_ROOT_BY_TEMP, temp_k)

        gloss, around = f["gloss"][i] * (1.0 - f["foam"][i]), light.surroundings_radiance
        scattered = mix(mix(around, light.ground_radiance, 0.5), light.sky_radiance, sky_view)
        mirrored = mix(around, light.ground_radiance, f["mirror_ground"][i])
        mirrored = mix(mirrored, f["sky_there"][i], f["mirror_sky"][i])
        emissivity = f["emissivity"][i] * (1.0 - gloss * grazing(f["facing"][i]))
        leaving = mix(mix(scattered, mirrored, gloss), root * root * root * root, emissivity)
        f["radiance"][i] = mix(light.air_radiance, leaving, f["thermal_path"][i])
