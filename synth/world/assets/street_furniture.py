"""What lines a busy road: signals, wires, shelters, stalls and barriers."""

import numpy as np
from numpy.random import Generator

from synth.world.assets.props import pole
from synth.world.mesh import Mesh, Outline
from synth.world.solids import MeshBuilder


def traffic_light(rng: Generator) -> Mesh:
    """Its arm reaches along x."""
    height_m, reach_m = rng.uniform(3, 6.5), rng.uniform(2, 8)
    builder, heads = pole(height_m, rng.uniform(0.06, 0.13)), [(0.2, 0, min(height_m, 3))]
    if height_m > 4.5:
        builder.tube((0, 0, height_m - 0.5), (reach_m, 0, height_m), 0.07, "painted_metal", 4)
        heads += [(reach_m * share, 0, height_m - 0.2) for share in (1, 0.6)]
        builder.box((reach_m * 0.3, 0, height_m), (rng.uniform(0.6, 1.6), 0.05, 0.5), "road_sign")
    builder.box(heads, (0.36, 0.3, 1.05), "plastic")
    builder.blob(np.add(heads, (0, 0, rng.choice([-0.33, 0.33]))), (0.12, 0.2, 0.12), "lamp", 5)
    return builder.build()


def utility_pole(rng: Generator) -> Mesh:
    """With 30 m of sagging wire ahead of it."""
    height_m, wires = rng.uniform(7, 10), int(rng.integers(2, 6))
    builder = pole(height_m, 0.14, str(rng.choice(["wood", "concrete"])))
    builder.box((0, 0, height_m - 0.4), (0.1, 2, 0.12), "wood")
    if rng.random() < 0.4:
        builder.tube(
            (0, 0.4, height_m - 2.4), (0, 0.4, height_m - 1.4), 0.28, "machinery", 7, capped=True
        )
    along = np.linspace(0, 1, 7)
    curve = np.column_stack([30 * along, 0 * along, rng.uniform(1.5, 4) * along * (along - 1)])
    lines = curve + rng.uniform((0, -0.9, height_m - 2), (0, 0.9, height_m), (wires, 1, 3))
    builder.tube(lines[:, :-1], lines[:, 1:], rng.uniform(0.01, 0.025), "wire", 3)
    return builder.build()


def gantry(rng: Generator) -> Mesh:
    """A truss with signs, 1 m long along x until it is stretched across a road."""
    builder, height_m, along = MeshBuilder(), rng.uniform(5.5, 7), np.linspace(-0.5, 0.5, 13)
    builder.box(
        [(x, 0, height_m / 2) for x in (-0.5, 0.5)], (0.02, 0.4, height_m + 2), "bare_metal"
    )
    builder.box([(0, 0, height_m + z) for z in (0, 1)], (1, 0.12, 0.12), "bare_metal")
    builder.box([(x, 0, height_m + 0.5) for x in along], (0.005, 0.1, 1), "bare_metal")
    panels = [(x, 0.15, height_m + 0.6) for x in (-0.3, 0, 0.3) if rng.random() < 0.6]
    builder.box(panels, (0.22, 0.08, rng.uniform(1.5, 2.8)), "road_sign")
    return builder.build()


def billboard(rng: Generator) -> Mesh:
    size_m = rng.uniform((0.15, 0.7, 1), (0.3, 4, 2.5))
    lift_m, builder = rng.choice([0.2, 0.5, 2.5]), MeshBuilder()
    builder.box((0, 0, lift_m + size_m[2] / 2), size_m, "painted_metal")
    face = str(rng.choice(["road_sign", "lit_window", "machinery"]))
    builder.box((0, 0, lift_m + size_m[2] / 2), size_m * (1.1, 0.88, 0.88), face, heat=0.4)
    builder.box(
        [(0, y * size_m[1], lift_m / 2) for y in (-0.35, 0.35)], (0.1, 0.1, lift_m), "bare_metal"
    )
    return builder.build()


def stall(rng: Generator) -> Mesh:
    """A market stall, a bus shelter or a café table under its shade."""
    builder, size_m = MeshBuilder(), rng.uniform((2, 1.5, 2.1), (4.5, 3, 2.7))
    feet = np.array([(x, y, 0) for x in (-0.5, 0.5) for y in (-0.5, 0.5)]) * size_m
    eaves = feet + (0, 0, size_m[2])
    builder.tube(feet, eaves, 0.035, "painted_metal", 4)
    if rng.random() < 0.35:
        builder.box((0, 0, size_m[2]), (*size_m[:2], 0.12), "metal_roof")
        builder.box((0, size_m[1] / 2, 1.2), (size_m[0], 0.04, 1.8), "window")
    else:
        ring, peak = eaves[[0, 2, 3, 1, 0]], (0, 0, size_m[2] + rng.uniform(0.3, 0.9))
        builder.triangles([[*ring[i : i + 2], peak] for i in range(4)], "tarpaulin", two_sided=True)
    builder.box((0, 0, 0.55), (size_m[0] * 0.7, 0.6, rng.uniform(0.1, 0.8)), "wood")
    goods = rng.uniform((-0.7, -0.2, 0.8), (0.7, 0.2, 1.1), (3, 3))
    builder.box(goods, rng.uniform(0.2, 0.5, (3, 3)), str(rng.choice(["machinery", "plastic"])))
    return builder.build()


def barrier(rng: Generator) -> Mesh:
    """4 m of concrete wall, or of steel rail on posts."""
    builder = MeshBuilder()
    if rng.random() < 0.5:
        builder.box([(0, 0, 0.15), (0, 0, 0.5)], [(3.95, 0.6, 0.3), (3.95, 0.25, 0.8)], "stone")
    else:
        builder.box((0, 0, 0.6), (4, 0.1, 0.3), "bare_metal")
        builder.box([(x, 0, 0.3) for x in (-1, 1)], (0.12, 0.14, 0.7), "painted_metal")
    return builder.build(Outline("box", 0.8))


def planter(rng: Generator) -> Mesh:
    """Or a hydrant, a meter or a statue: upright, rounded and about as large as a child."""
    builder, height_m, count = MeshBuilder(), rng.uniform(0.6, 2), 6
    radii_m = np.append(rng.uniform(0.3, 1, count - 1), 0) * rng.uniform(0.12, 0.45)
    spine = np.outer(np.sort(np.r_[0, rng.random(count - 2), 1]), (0, 0, height_m))
    materials = rng.choice(["stone", "painted_metal", "machinery", "plastic", "shrub"], 2)
    stations = np.column_stack([radii_m, radii_m, rng.random(count)])
    builder.loft(spine, stations, [str(materials[int(row > 2)]) for row in range(count - 1)], 7)
    return builder.build(Outline("box", 0.7))
