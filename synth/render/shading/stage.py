"""The inputs and outputs of shading one picture."""

from typing import Any, NamedTuple

import numpy as np

from synth.render.shading.scalar import Vector

SKY = -1  # in place of a row of `Stage.surfaces`


class Rays(NamedTuple):
    """The ray through sample (x, y) is origin + x * per_x + y * per_y, and is 1 deep."""

    eye_m: Vector
    origin: Vector
    per_x: Vector
    per_y: Vector
    pixel_angle: float


class SunShadows(NamedTuple):
    """Heights of what blocks the sun, in two square maps. Passing things leave no cool shadow."""

    to_x: Any  # a row of four
    to_y: Any
    texel_m: float  # 0: no sun
    side: int
    lasting_m: np.ndarray
    passing_m: np.ndarray  # may be empty, when only the thermal band is shaded


class Stage(NamedTuple):
    rays: Rays
    shadows: SunShadows
    samples: int  # along a pixel
    tile_m: float
    time_s: float
    nearness: np.ndarray
    hits: np.ndarray
    drawn: np.ndarray  # raster.DRAWN
    draws: np.ndarray  # raster.DRAW
    placed: np.ndarray  # geometry.PLACED
    faces: np.ndarray  # mesh_pool.FACE
    parts: np.ndarray
    cover: np.ndarray
    surfaces: np.ndarray  # batch.SHADED, as columns
    shelter: np.ndarray
    marks: np.ndarray
    wear: np.ndarray
    patterns: np.ndarray
    clouds: np.ndarray
    pictures: np.ndarray


class Canvas(NamedTuple):
    """Zeros, to which fragments are added. One that is empty is not wanted."""

    rgb: np.ndarray
    radiance: np.ndarray
    mirror: np.ndarray  # share of each pixel's light that level water or wet ground reflects
