"""Trees, bushes, hedges and tall grass."""

import numpy as np
from numpy.random import Generator

from synth.world.mesh import Mesh, Outline
from synth.world.solids import MeshBuilder
from synth.world.vectors import cross, unit

_LEAVES_IN_A_SPRAY = 6


def _leaves(
    builder: MeshBuilder,
    rng: Generator,
    sprays: tuple[np.ndarray, np.ndarray, np.ndarray],
    size_m: float,
    material: str,
    near: bool,
) -> None:
    """A triangle for each spray (a centre, an outward direction and openness); more if near."""
    centres, outward, openness = sprays
    if near:
        centres, outward, openness = (np.concatenate([v] * _LEAVES_IN_A_SPRAY) for v in sprays)
        centres, size_m = centres + rng.normal(0, size_m * 0.4, centres.shape), size_m * 0.42
    facing = unit(outward + rng.normal(0, 0.55, outward.shape))
    across = unit(cross(facing, rng.normal(size=facing.shape)))
    along = cross(facing, across)
    corners = np.stack([across, along * 0.9 - across / 2, -along * 0.9 - across / 2], 1)
    points = centres[:, None] + corners * size_m * rng.uniform(0.5, 1.2, (len(centres), 3, 1))
    normals = unit(facing + 1.5 * outward)[:, None]
    builder.start_detail(size_m)
    builder.triangles(points, material, normals, openness=openness[:, None], two_sided=True)


def _crown(
    builder: MeshBuilder,
    rng: Generator,
    lobes: np.ndarray,
    radii: np.ndarray,
    leaves: tuple[int, float, str],
    near: bool,
) -> None:
    """`radii` has three for each lobe; `leaves` is their number, size and material."""
    (count, leaf_m, material), core = leaves, rng.uniform(0.55, 0.8)
    builder.blob(lobes, radii * core, material, sides=7 if near else 4, openness=0.6)
    lobe = rng.integers(len(lobes), size=count)
    outward = unit(rng.normal((0, 0, 0.45), 1, (count, 3)))
    depth = rng.uniform(0.62, 1.1, count)
    centres = lobes[lobe] + outward * radii[lobe] * depth[:, None]
    _leaves(builder, rng, (centres, outward, np.minimum(depth + 0.05, 1)), leaf_m, material, near)


def broadleaf(rng: Generator, near: bool, material: str = "foliage") -> Mesh:
    builder, spread_m, trunk_m = MeshBuilder(), rng.uniform(1.4, 2.4), rng.uniform(4.5, 6.5)
    directions = unit(rng.normal((0, 0, 0.3), 1, (13, 3))) * rng.uniform(0.5, 1.1, (13, 1))
    lobes = directions * (spread_m, spread_m, rng.uniform(1.4, 2.8)) + (0, 0, trunk_m)
    builder.tube((0, 0, -0.5), (0, 0, trunk_m), 0.17, "bark", 7 if near else 4, taper=0.6)
    builder.tube((0, 0, trunk_m * 0.42), lobes[:3], 0.09, "bark", 3, taper=0.5)
    radii = rng.uniform(0.8, 1.5, (13, 1)) * np.ones(3)
    _crown(builder, rng, lobes, radii, (1700, 0.28, material), near)
    return builder.build(Outline("ball", 0.85))


def acacia(rng: Generator, near: bool) -> Mesh:
    """A forked trunk under a thin, flat crown."""
    builder, spread_m, height_m = MeshBuilder(), rng.uniform(1, 2.2), rng.uniform(3.5, 6)
    fork = np.array([*rng.normal(0, 0.25, 2), height_m * rng.uniform(0.25, 0.5)])
    lobes = rng.normal((0, 0, height_m), (spread_m, spread_m, 0.3), (8, 3))
    builder.tube((0, 0, -0.5), fork, rng.uniform(0.13, 0.28), "bark", 5, taper=0.8)
    builder.tube(fork, lobes[:5], 0.11, "bark", 3, taper=0.4)
    radii = rng.uniform(0.8, 1.6, (8, 1)) * (1, 1, rng.uniform(0.3, 0.6))
    _crown(builder, rng, lobes, radii, (700, 0.3, "foliage"), near)
    return builder.build()


def bush(rng: Generator, near: bool) -> Mesh:
    builder = MeshBuilder()
    lobes = rng.normal((0, 0, 0.45), np.array([1, 1, 0.3]) * rng.uniform(0.05, 0.45), (3, 3))
    radii = rng.uniform(0.45, 0.8, (3, 1)) * np.ones(3)
    _crown(builder, rng, lobes, radii, (220, 0.17, "shrub"), near)
    return builder.build(Outline("ball", 0.85))


def thicket(rng: Generator, near: bool) -> Mesh:
    """Many bushes, grown together or in a loose group."""
    builder, count, reach_m = MeshBuilder(), int(rng.integers(6, 16)), rng.uniform(1.5, 4.5)
    radii = rng.uniform(0.5, 1.6, (count, 1)) * (1, 1, 0.8)
    lobes = rng.normal(0, (reach_m, reach_m * 0.7, 0), (count, 3)) + radii * (0, 0, 0.6)
    _crown(builder, rng, lobes, radii, (70 * count, 0.3, "shrub"), near)
    return builder.build()


def tall_grass(rng: Generator) -> Mesh:
    """A stand of tufts some metres across."""
    builder, count, height_m = MeshBuilder(), 700, rng.uniform(0.5, 1.4)
    tufts = rng.normal(0, (2.2, 1.6, 0), (70, 3))[rng.integers(70, size=count)] - (0, 0, 0.2)
    tips = tufts + rng.normal((0, 0, height_m), (0.25, 0.25, height_m / 5), (count, 3))
    half = unit(rng.normal(size=(count, 3)) * (1, 1, 0)) * 0.11
    blades = np.stack([tufts - half, tufts + half, tips], 1)
    builder.triangles(blades[:120], "stalk", (0, 0.4, 0.9), openness=(0.4, 0.4, 1), two_sided=True)
    builder.start_detail(0.2)
    builder.triangles(blades[120:], "stalk", (0, 0.4, 0.9), openness=(0.4, 0.4, 1), two_sided=True)
    return builder.build()


def hedge(rng: Generator, near: bool) -> Mesh:
    """4 m long, 1 m wide and 1 m high."""
    builder = MeshBuilder()
    builder.box((0, 0, 0.35), (3.9, 0.85, 1.1), "shrub")
    outward = unit(rng.normal((0, 0, 0.8), (0.1, 1, 0.6), (260, 3)))
    centres = outward / np.abs(outward).max(1, keepdims=True) * 0.46 + (0, 0, 0.48)
    centres[:, 0] = rng.uniform(-2, 2, len(centres))
    _leaves(builder, rng, (centres, outward, rng.uniform(0.7, 1, 260)), 0.18, "shrub", near)
    return builder.build(Outline("box", 0.85))


def conifer(rng: Generator, near: bool) -> Mesh:
    builder, height_m, radius_m = MeshBuilder(), rng.uniform(7, 12), rng.uniform(1.6, 2.8)
    lowest_m = rng.uniform(1, 3.5)
    builder.tube((0, 0, -0.5), (0, 0, lowest_m + 1), 0.17, "bark", sides=4)
    builder.tube((0, 0, lowest_m), (0, 0, height_m), radius_m * 0.6, "needles", 7, taper=0.02)
    down = np.sqrt(rng.uniform(0.002, 1, 1100))
    angle, depth = rng.uniform(0, 2 * np.pi, len(down)), rng.uniform(0.6, 1.1, len(down))
    tiers = 1 + 0.16 * np.sin(down * rng.uniform(20, 40)) + 0.12 * np.sin(angle * 5 + down * 9)
    outward = unit(np.stack([np.cos(angle), np.sin(angle), 0 * angle + 1], -1))
    centres = outward * (1.41 * radius_m * down * depth * tiers)[:, None]
    centres[:, 2] = height_m - down * (height_m - lowest_m)
    _leaves(builder, rng, (centres, outward, np.minimum(depth + 0.05, 1)), 0.3, "needles", near)
    return builder.build()


def bare_tree(rng: Generator, near: bool) -> Mesh:
    builder, trunk_m, splay = MeshBuilder(), rng.uniform(2.5, 5), rng.uniform(0.4, 0.7)
    starts, ends = np.array([[0, 0, -0.5]]), np.array([[*rng.normal(0, 0.15, 2), trunk_m]])
    radius_m, length_m = rng.uniform(0.12, 0.2), rng.uniform(2.4, 3.4)
    builder.tube(starts, ends, radius_m, "bark", taper=0.75)
    for level, forks in enumerate((4, 3, 4, 4, 3, 3)[: 5 + near]):
        starts, ends = starts.repeat(forks, 0), ends.repeat(forks, 0)
        heading = unit(unit(ends - starts) + rng.normal((0, 0, 0.15), splay, starts.shape))
        starts = starts + (ends - starts) * rng.uniform(0.55, 1, (len(starts), 1))
        ends = starts + heading * length_m * rng.uniform(0.6, 1.2, (len(starts), 1))
        radius_m, length_m = radius_m * 0.56, length_m * 0.72
        if level < 2:
            builder.tube(starts, ends, radius_m * 0.85, "bark", 3, taper=0.6)
            continue
        if level == 3:
            builder.start_detail(0.4)
        half_m = (0.06 if level == 2 else 0.028) * (0.55 if near else 1)
        width = unit(rng.normal(size=starts.shape)) * half_m
        twigs = rng.permutation(np.stack([starts - width, starts + width, ends], 1))
        builder.triangles(twigs, "twig", (0.6, 0, 0.8), two_sided=True)
    return builder.build()
