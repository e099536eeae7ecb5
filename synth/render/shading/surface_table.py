"""Surfaces and their response to the weather, as the table that shading reads."""

import numpy as np

from synth.render.shading.batch import SHADED
from synth.world.climate import Conditions
from synth.world.mesh import Texture
from synth.world.surfaces import PATTERNS, Surfaces

_WATER_FILM_EMISSIVITY, _WET_GLOSS = 0.97, 0.7
_COPIED = ("emissivity", "gloss", "colour", "grain", "joints_m", "texture_shift_m")


def surface_table(
    surfaces: Surfaces, response: np.ndarray, conditions: Conditions, pictures: list[Texture]
) -> np.ndarray:
    """One SHADED for each surface. Textures that `pictures` lacks are added to it."""
    rows, table = surfaces.rows, np.zeros(len(surfaces.rows), SHADED)
    for name in response.dtype.names or ():
        table[name] = response[name]
    for name in (*_COPIED, "pattern", "pattern_strength", "bump"):
        table[name] = rows[name]
    table["glow"] = rows["glow"] / np.maximum(rows["colour"].max(1), 0.01)
    table["texture_cos"] = np.cos(rows["texture_turn"])
    table["texture_sin"] = np.sin(rows["texture_turn"])
    table["wear_strengths"], table["pattern_per_m"] = rows["texture"], 1 / rows["pattern_m"]
    is_water = (rows["pattern"] == PATTERNS.index("ripples")) & (rows["gloss"] > 0)
    table["bump"][is_water] *= min(0.4 + 0.25 * conditions.wind_m_s, 2.5)
    if conditions.wet:
        table["emissivity"] = np.maximum(rows["emissivity"], _WATER_FILM_EMISSIVITY)
        sealed = rows["evaporation"] == 0  # what does not soak the rain up wears it as a film
        table["gloss"][sealed] = np.maximum(rows["gloss"][sealed], _WET_GLOSS)
    table["picture"] = -1
    for row, texture in surfaces.textures.items():
        if texture not in pictures:
            pictures.append(texture)
        table["picture"][row], table["colour"][row] = pictures.index(texture), 1
    return table
