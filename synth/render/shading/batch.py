"""A batch of fragments: every value that shading passes from one step to the next, by name.

A fragment is the part of a pixel that one surface covers.
"""

from functools import cache
from typing import Any

import numpy as np

from synth.render.shading.taps import taps_of

# What shading reads of a surface. All are float32, so that one loop copies them into a batch.
SHADED = np.dtype(
    [
        *(("base_k", "f4"), ("sky_k", "f4"), ("sun_k", "f4"), ("past_sun_k", "f4", 3)),
        *(("inner_k", "f4"), ("texture_k", "f4"), ("emissivity", "f4"), ("gloss", "f4")),
        *(("colour", "f4", 3), ("glow", "f4"), ("picture", "f4")),  # -1 if it has no picture
        *(("texture_cos", "f4"), ("texture_sin", "f4"), ("texture_shift_m", "f4")),
        *(("wear_strengths", "f4", 4), ("grain", "f4"), ("joints_m", "f4", 2)),
        *(("pattern", "f4"), ("pattern_per_m", "f4"), ("pattern_strength", "f4"), ("bump", "f4")),
    ]
)
CPU_WIDTH = 64  # fragments in a batch, which then about fills the fastest cache
SHADED_COLUMNS = SHADED.itemsize // 4
_WHOLE = ("hit", "surface", "held_surface", "pixel", "path_step", "sky_step")
_NUMBERS = (
    *("x", "y", "nearness", "weight"),  # the sample that stands for it, and its share of the pixel
    *("distance_m", "blur_m", "u_m", "v_m", "above_m", "on_ground"),
    *("heat", "openness"),  # of the mesh there; the second then takes in what stands around
    *("texture", "foam", "lamps", "stored_k"),
    *("sun_now", "sun_seen", "sun_past", "shadow_height_m"),  # the first without passing shadows
    *("facing", "mirror_sky", "mirror_ground", "mirror_height", "sky_there", "glint"),
    *("visible_path", "thermal_path", "cloud", "cloud_lit"),
    *("radiance", "mirror"),
)
_VECTORS = ("ray", "point_m", "normal", "tint", "rgb")
_PACKED_TAPS = ("wear", "broad", "detail", "shelter", "marks")


@cache
def batch_of(width: int) -> np.dtype:
    names = SHADED.names or ()
    layout = np.dtype(
        [
            *((name, "f4", (*SHADED[name].shape, width)) for name in names),
            *((name, "i4", width) for name in _WHOLE),
            *((name, "f4", width) for name in _NUMBERS),
            *((name, "f4", (3, width)) for name in _VECTORS),
            *((name, taps_of(width)) for name in _PACKED_TAPS),
            *((name, taps_of(width, "f4")) for name in ("lasting_shadow", "passing_shadow")),
        ]
    )
    fields: Any = dict(layout.fields or {})
    # The surface's values again, as one table.
    return np.dtype(fields | {"shaded": (np.dtype(("f4", (SHADED_COLUMNS, width))), 0)})


def empty_batch(width: int) -> np.ndarray:
    size = batch_of(width).itemsize
    spare = np.zeros(size + 64, np.uint8)
    batch = spare[-spare.ctypes.data % 64 :][:size].view(batch_of(width))  # aligned for vectors
    batch["held_surface"] = -1
    return batch
