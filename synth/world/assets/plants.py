"""Trees, bushes and hedges."""

import numpy as np
from numpy.random import Generator

from synth.world.mesh import Mesh, MeshBuilder, cross, unit


def _leaves(
    builder: MeshBuilder,
    rng: Generator,
    centres: np.ndarray,
    outward: np.ndarray,
    size_m: float,
    material: str,
    openness: np.ndarray,
) -> None:
    """One triangle for each spray of leaves, facing roughly outward."""
    facing = unit(outward + rng.normal(0, 0.55, outward.shape))
    across = unit(cross(facing, rng.normal(size=facing.shape)))
    along = cross(facing, across)
    corners = np.stack([across, along * 0.9 - across / 2, -along * 0.9 - across / 2], 1)
    points = centres[:, None] + corners * size_m * rng.uniform(0.5, 1.2, (len(centres), 3, 1))
    normals = unit(facing + outward)[:, None]
    builder.start_detail(size_m)
    builder.triangles(points, material, normals, openness=openness[:, None], two_sided=True)


def _crown(
    builder: MeshBuilder,
    rng: Generator,
    lobes: np.ndarray,
    radii: np.ndarray,
    count: int,
    leaf_m: float,
    material: str,
) -> None:
    core = rng.uniform(0.55, 0.8)
    builder.blob(lobes, np.outer(radii, [core] * 3), material, sides=4, openness=0.55)
    lobe = rng.integers(len(lobes), size=count)
    outward = unit(rng.normal((0, 0, 0.45), 1, (count, 3)))
    depth = rng.uniform(0.62, 1.1, count)
    centres = lobes[lobe] + outward * (radii[lobe] * depth)[:, None]
    _leaves(builder, rng, centres, outward, leaf_m, material, np.minimum(depth + 0.05, 1))


def broadleaf(rng: Generator, material: str) -> Mesh:
    builder, spread_m, trunk_m = MeshBuilder(), rng.uniform(1.4, 2.4), rng.uniform(4.5, 6.5)
    directions = unit(rng.normal((0, 0, 0.3), 1, (13, 3))) * rng.uniform(0.5, 1.1, (13, 1))
    lobes = directions * (spread_m, spread_m, rng.uniform(1.4, 2.8)) + (0, 0, trunk_m)
    builder.tube((0, 0, -0.5), (0, 0, trunk_m), 0.2, "bark", sides=4, taper=0.6)
    _crown(builder, rng, lobes, rng.uniform(0.8, 1.5, 13), 1900, 0.27, material)
    return builder.build()


def bush(rng: Generator) -> Mesh:
    builder = MeshBuilder()
    lobes = rng.normal((0, 0, 0.45), np.array([1, 1, 0.3]) * rng.uniform(0.05, 0.45), (3, 3))
    _crown(builder, rng, lobes, rng.uniform(0.45, 0.8, 3), 220, 0.17, "shrub")
    return builder.build(solid_share=0.6)


def hedge(rng: Generator) -> Mesh:
    """4 m long, 1 m wide and 1 m high."""
    builder = MeshBuilder()
    builder.box((0, 0, 0.35), (3.9, 0.85, 1.1), "shrub")
    outward = unit(rng.normal((0, 0, 0.8), (0.1, 1, 0.6), (260, 3)))
    centres = outward / np.abs(outward).max(1, keepdims=True) * 0.46 + (0, 0, 0.48)
    centres[:, 0] = rng.uniform(-2, 2, len(centres))
    _leaves(builder, rng, centres, outward, 0.18, "shrub", rng.uniform(0.7, 1, len(centres)))
    return builder.build(solid_share=0.85)


def conifer(rng: Generator) -> Mesh:
    builder, height_m, radius_m = MeshBuilder(), rng.uniform(7, 12), rng.uniform(1.6, 2.8)
    builder.tube((0, 0, -0.5), (0, 0, 2), 0.17, "bark", sides=4)
    builder.tube((0, 0, 1.3), (0, 0, height_m), radius_m * 0.65, "needles", sides=7, taper=0.02)
    down = np.sqrt(rng.uniform(0.002, 1, 1100))
    angle, depth = rng.uniform(0, 2 * np.pi, len(down)), rng.uniform(0.6, 1.1, len(down))
    tiers = 1 + 0.16 * np.sin(down * rng.uniform(20, 40)) + 0.12 * np.sin(angle * 5 + down * 9)
    outward = unit(np.stack([np.cos(angle), np.sin(angle), 0 * angle + 1], -1))
    centres = outward * (1.41 * radius_m * down * depth * tiers)[:, None]
    centres[:, 2] = height_m - down * (height_m - 1.3)
    _leaves(builder, rng, centres, outward, 0.3, "needles", np.minimum(depth + 0.05, 1))
    return builder.build()


def bare_tree(rng: Generator) -> Mesh:
    builder, trunk_m, splay = MeshBuilder(), rng.uniform(2.5, 5), rng.uniform(0.4, 0.7)
    starts, ends = np.array([[0, 0, -0.5]]), np.array([[*rng.normal(0, 0.15, 2), trunk_m]])
    radius_m, length_m = rng.uniform(0.12, 0.2), rng.uniform(2.4, 3.4)
    builder.tube(starts, ends, radius_m, "bark", taper=0.75)
    for level, forks in enumerate((4, 3, 4, 4, 3)):
        starts, ends = starts.repeat(forks, 0), ends.repeat(forks, 0)
        heading = unit(unit(ends - starts) + rng.normal((0, 0, 0.15), splay, starts.shape))
        starts = starts + (ends - starts) * rng.uniform(0.55, 1, (len(starts), 1))
        ends = starts + heading * length_m * rng.uniform(0.6, 1.2, (len(starts), 1))
        radius_m, length_m = radius_m * 0.56, length_m * 0.72
        if level < 2:
            builder.tube(starts, ends, radius_m, "bark", 3, taper=0.6)
            continue
        if level == 3:
            builder.start_detail(0.4)
        width = unit(rng.normal(size=starts.shape)) * (0.06 if level == 2 else 0.028)
        twigs = rng.permutation(np.stack([starts - width, starts + width, ends], 1))
        builder.triangles(twigs, "twig", (0.6, 0, 0.8), two_sided=True)
    return builder.build()
