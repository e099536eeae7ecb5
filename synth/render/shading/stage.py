"""The inputs of shading."""

from typing import NamedTuple

import numpy as np

from synth.render.lighting import Vector
from synth.render.shading.scalar import Sample

SKY = -1  # in place of a row of `Stage.surfaces`


class Stage(NamedTuple):
    """Everything that one frame's shading reads."""

    eye_m: Vector
    ray_origin: Vector  # the ray through sample (x, y) is origin + x * per_x + y * per_y
    ray_per_x: Vector
    ray_per_y: Vector
    sample_steps: tuple[
        int, ...
    ]  # 0, 1 ... along a pixel: a tuple, so that its length is compiled in
    pixel_angle: float
    tile_m: float
    exposure_margin: float
    shadow_x: Sample  # rows of the shadow map's projection
    shadow_y: Sample
    shadow_texel_m: float  # 0: no sun
    nearness: np.ndarray
    hits: np.ndarray
    draws: np.ndarray
    corners: np.ndarray
    part: np.ndarray
    ground: np.ndarray
    surfaces: np.ndarray
    response: np.ndarray
    exposure: np.ndarray
    exposure_side: int
    shadow_heights_m: np.ndarray
    shadow_hits: np.ndarray
    shadow_passing: np.ndarray
    wear: np.ndarray
    grain: np.ndarray
