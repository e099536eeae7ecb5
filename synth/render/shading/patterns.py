"""The texture of a surface: wear, a pattern with relief, grain and joints."""

import numpy as np

from synth.render.compiled import f32, i32, inline
from synth.render.shading import taps
from synth.render.shading.scalar import along, clamp, fraction, get, normalised, put
from synth.render.shading.stage import Stage
from synth.render.textures import LARGE_TEXELS, PATTERN_TEXELS, atlas_texels

_MOTTLE, _STAINS, _STREAKS, _CRACKS = range(4)  # channels of wear
_HEIGHT, _SLOPE_U, _SLOPE_V, _GRAIN = range(4)  # channels of a pattern
_WEAR_PER_M, _BROAD_PER_M = f32(10 / LARGE_TEXELS), f32(1.3 / LARGE_TEXELS)
_LARGE, _SMALL = f32(LARGE_TEXELS), f32(PATTERN_TEXELS)
_PATTERN_ATLAS_TEXELS = atlas_texels(PATTERN_TEXELS)
_WAVE_SPEED_M_S = f32(1.2)


@inline
def _joints(u_m: float, v_m: float, along_m: float, across_m: float, blur_m: float) -> float:
    """Ribs or rows along one axis; or slabs, each of its own tone, with gaps between."""
    u, v, resolved = u_m / max(along_m, 1e-3), v_m / max(across_m, 1e-3), along_m / (3.0 * blur_m)
    from_middle = abs(fraction(u) - 0.5)
    ribs = (4.0 * from_middle - 1.0) * 1.6 * clamp(resolved - 0.5)
    to_gap_m = min((0.5 - from_middle) * along_m, (0.5 - abs(fraction(v) - 0.5)) * across_m)
    slab = fraction(np.floor(u) * 0.1031 + np.floor(v) * 0.7548)
    tone = fraction(slab * (slab * 57.3 + fraction(np.floor(v) * 0.618) * 31.7)) - 0.5
    width_m = max(blur_m, 0.02)
    gap = clamp(1.0 - to_gap_m / width_m) * min(min(0.03 * along_m, 0.1) / width_m, 1.5)
    return (0.9 * tone - gap) * clamp(resolved) if across_m > 0.0 else ribs


@inline
def find_textures(time_s: float, f: np.void) -> None:
    for i in range(len(f["x"])):
        cos, sin, blur_m = f["texture_cos"][i], f["texture_sin"][i], f["blur_m"][i]
        u_m = f["u_m"][i] * cos + f["v_m"][i] * sin + f["texture_shift_m"][i]
        v_m = f["v_m"][i] * cos - f["u_m"][i] * sin
        f["texture"][i] = _joints(u_m, v_m, f["joints_m"][0, i], f["joints_m"][1, i], blur_m)
        taps.find_in_atlas(
            f["wear"], i, u_m * _WEAR_PER_M, v_m * _WEAR_PER_M, blur_m * _WEAR_PER_M, _LARGE
        )
        u, v = (0.8 * v_m + 0.6 * u_m) * _BROAD_PER_M, (0.8 * u_m - 0.6 * v_m) * _BROAD_PER_M
        taps.find_in_atlas(f["broad"], i, u, v, blur_m * _BROAD_PER_M, _LARGE)
        is_water = (f["gloss"][i] > 0.99) & (f["on_ground"][i] > 0.0)
        per_m, v_m = f["pattern_per_m"][i], v_m + (time_s * _WAVE_SPEED_M_S if is_water else 0.0)
        taps.find_in_atlas(f["detail"], i, u_m * per_m, v_m * per_m, blur_m * per_m, _SMALL)


@inline
def fetch_textures(stage: Stage, f: np.void) -> None:
    for i in range(len(f["x"])):
        taps.fetch(f["wear"], i, stage.wear, LARGE_TEXELS + 1, 0)
        taps.fetch(f["broad"], i, stage.wear, LARGE_TEXELS + 1, 0)
        start = i32(f["pattern"][i]) * _PATTERN_ATLAS_TEXELS
        taps.fetch(f["detail"], i, stage.patterns, PATTERN_TEXELS + 1, start)


@inline
def apply_textures(f: np.void) -> None:
    """`texture` ends up at about -1 to 1, and the pattern's relief tilts the normal."""
    for i in range(len(f["x"])):
        wear, detail, strengths = f["wear"], f["detail"], f["wear_strengths"]
        # Broad mottle hides the repetition of the others, and lets the pattern come and go.
        broad = taps.signed(f["broad"], i, _MOTTLE)
        value = strengths[_MOTTLE, i] * (taps.signed(wear, i, _MOTTLE) + broad * f["on_ground"][i])
        value += strengths[_STAINS, i] * taps.signed(wear, i, _STAINS)
        value += strengths[_STREAKS, i] * taps.signed(wear, i, _STREAKS)
        value += strengths[_CRACKS, i] * taps.signed(wear, i, _CRACKS)
        value += f["grain"][i] * taps.signed(detail, i, _GRAIN)
        swell = max(1.0 - 0.4 * broad, 0.1)
        f["texture"][i] += value + f["pattern_strength"][i] * swell * taps.signed(
            detail, i, _HEIGHT
        )

        cos, sin, normal = f["texture_cos"][i], f["texture_sin"][i], get(f["normal"], i)
        per_u, per_v = taps.signed(detail, i, _SLOPE_U), taps.signed(detail, i, _SLOPE_V)
        first, second = per_u * cos - per_v * sin, per_u * sin + per_v * cos
        on_a_side = -normal[1] * first, normal[0] * first, second
        uphill = on_a_side if abs(normal[2]) < 0.45 else (first, second, 0.0)
        put(f["normal"], i, normalised(along(normal, uphill, -f["bump"][i] * swell)))
