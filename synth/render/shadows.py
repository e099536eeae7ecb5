"""What blocks the sun.

A light sees the world along its rays, sheared onto the plane z = 0. That keeps the tile's
repetition, and makes a point's height its nearness to the light.
"""

import numpy as np

from synth.render import raster
from synth.render.geometry import Geometry
from synth.render.mesh_pool import mesh_pool
from synth.render.raster import Raster
from synth.render.thinning import Thinning

_LOWEST_SUN = 0.12
_SHADOW_REACH_M = 150.0
_NOTHING_M = -1e3


def shear(toward_light: np.ndarray) -> np.ndarray:
    """(2, 3): a point's place on the plane z = 0, along the light."""
    return np.column_stack([np.eye(2), -toward_light[:2] / max(toward_light[2], _LOWEST_SUN)])


def draw_heights(
    geometry: Geometry,
    placed: np.ndarray,
    to_texels: np.ndarray,
    target: Raster,
    thinning: Thinning | None = None,
) -> None:
    """Draw with the (2, 4) matrix `to_texels`."""
    projection = np.vstack([to_texels, np.eye(4)[2:]])
    height, width = target.nearness.shape
    corners = np.array([[0, 0, width, width], [0, height, 0, height]]) - to_texels[:, 3:]
    corners_m = np.linalg.solve(to_texels[:, :2], corners)
    reach_m = np.ptp(corners_m, axis=1).max() / 2 + _SHADOW_REACH_M
    draws = geometry.draws(
        placed, projection, target, (corners_m.mean(1), reach_m), thinning=thinning
    )
    raster.clear(target, _NOTHING_M, 0.0, 0.0, _NOTHING_M)
    raster.draw_meshes(projection, draws, placed, mesh_pool().blocks, target)


def fit_shadow_map(
    sun: np.ndarray, seen_m: np.ndarray, forward: np.ndarray, side: int
) -> np.ndarray:
    """The (2, 4) matrix to the texels of a square map round the points `seen_m`."""
    cos, sin = forward[:2] / max(np.hypot(*forward[:2]), 1e-9)
    to_plane = np.array([[sin, -cos], [-cos, -sin]]) @ shear(sun)
    flat_m = seen_m @ to_plane.T
    low_m, high_m = flat_m.min(0), flat_m.max(0)
    margin_m = 3 + 0.04 * (high_m - low_m)
    texels_per_m = side / (high_m - low_m + 2 * margin_m)
    return np.column_stack([to_plane, margin_m - low_m]) * texels_per_m[:, None]
