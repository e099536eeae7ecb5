"""Rocks, mounds and the hills on the horizon."""

import numpy as np
from numpy.random import Generator

from synth.world.ground import tiling_noise
from synth.world.mesh import Mesh, Outline
from synth.world.solids import MeshBuilder, grid_triangles
from synth.world.vectors import unit


def rock(rng: Generator) -> Mesh:
    builder, centres = MeshBuilder(), rng.normal(0, (0.25, 0.25, 0.05), (3, 1, 3))
    height_m, radius_m = rng.uniform(0.25, 0.6, 2)
    spine = centres + np.outer((-0.6, 0.3, 0.85, 1), (0, 0, height_m))
    stations = np.array([(0.8, 0.7, 1), (1, 0.8, 1), (0.6, 0.5, 1), (0, 0, 1)]) * (
        radius_m,
        radius_m,
        1,
    )
    builder.loft(spine, stations, "rock", 5, creases=(rng, 0.12))
    return builder.build(Outline("ball", 0.9))


def termite_mound(rng: Generator) -> Mesh:
    builder, height_m, radius_m = MeshBuilder(), rng.uniform(0.6, 2.6), rng.uniform(0.6, 1.6)
    spine = np.outer((-0.1, 0.2, 0.55, 1), (rng.normal(0, 0.15), 0, height_m))
    girths = np.array([1, 0.55, rng.uniform(0.15, 0.35), 0]) * radius_m
    builder.loft(
        spine, np.column_stack([girths, girths, (0.2, 0.7, 1, 1)]), "mound", 6, creases=(rng, 0.1)
    )
    return builder.build(Outline("ball", 0.7))


def mountain(rng: Generator, material: str, rugged: bool) -> Mesh:
    """1 m across and 1 m high, to be stretched."""
    cells = 96 if rugged else 48
    noise = tiling_noise(rng, cells, 1.9 if rugged else 2.3, 3)
    x, y = np.meshgrid(*[np.linspace(-0.5, 0.5, cells)] * 2)
    dome = np.maximum(1 - 4 * (x**2 + y**2), 0) ** 1.5
    heights = dome * (3.2 - np.abs(noise) if rugged else 4 + noise).clip(0)
    heights = heights / heights.max() - 0.01
    north, east = np.gradient(heights, 1 / cells)
    grid = np.dstack([x, y, heights, unit(np.dstack([-east, -north, np.ones_like(x)]))])
    builder, triangles = MeshBuilder(), grid_triangles(grid)
    triangles = triangles[triangles[..., 2].max(1) > 0]
    builder.triangles(triangles[..., :3], material, triangles[..., 3:])
    return builder.build()


def pylon(rng: Generator) -> Mesh:
    """A lattice tower, with 200 m of cable ahead of it."""
    builder = MeshBuilder()
    height_m = rng.uniform(22, 45)
    shares = np.linspace(0, 1, 8)[:, None, None]
    square = np.array([(1, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0)])
    legs = square * (0.4 + 3 * (1 - shares) ** 2) + shares * (0, 0, height_m)
    builder.tube(legs[:-1], legs[1:], 0.1, "bare_metal", 3)
    builder.tube(legs[:-1], np.roll(legs[1:], 1, 1), 0.06, "bare_metal", 3)
    tips = np.array([(0, y, z * height_m) for y in (-5, 5) for z in (0.7, 0.9)])
    builder.tube(tips * (0, 0, 1.04), tips, 0.2, "bare_metal", 3, 0.3)
    along = np.linspace(0, 1, 13)
    cables = tips[:, None] + np.column_stack([200 * along, 0 * along, 24 * along * (along - 1)])
    builder.tube(cables[:, :-1], cables[:, 1:], 0.035, "wire", 3)
    return builder.build()
