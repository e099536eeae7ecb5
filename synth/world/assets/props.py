"""Street furniture, sports equipment and other things that could be mistaken for targets."""

import numpy as np
from numpy.random import Generator

from synth.world.mesh import Mesh
from synth.world.solids import MeshBuilder

_POLES = ("painted_metal", "stone", "concrete")
_CASINGS = ("painted_metal", "plastic", "bare_metal", "stone", "wood", "machinery")


def pole(height_m: float, radius_m: float, material: str = "painted_metal") -> MeshBuilder:
    builder = MeshBuilder()
    builder.tube((0, 0, -0.3), (0, 0, height_m), radius_m, material, taper=0.7, capped=True)
    return builder


def street_lamp(rng: Generator) -> Mesh:
    height_m, reach_m = rng.uniform(5.5, 9), rng.uniform(0.8, 2)
    builder = pole(height_m, rng.uniform(0.05, 0.11), str(rng.choice(_POLES)))
    for side in (1, -1)[: rng.integers(1, 3)]:
        head = (side * reach_m, 0, height_m + 0.3)
        builder.tube((0, 0, height_m - 0.4), head, 0.05, "painted_metal", sides=3)
        builder.blob(head, rng.uniform((0.25, 0.14, 0.08), (0.6, 0.3, 0.2)), "lamp", sides=5)
    if rng.random() < 0.25:
        builder.box((-0.2, 0, height_m + 0.6), (0.8, 1.2, 0.05), "solar_panel", pitch=0.5)
    return builder.build()


def garden_lamp(rng: Generator) -> Mesh:
    height_m = rng.uniform(0.8, 4)
    builder = pole(height_m, 0.06)
    builder.blob(
        (0, 0, height_m), np.array([1, 1, rng.uniform(0.5, 1.6)]) * rng.uniform(0.13, 0.3), "lamp"
    )
    return builder.build()


def floodlight(rng: Generator) -> Mesh:
    height_m = rng.uniform(5, 12)
    lamps = rng.integers(2, 6)
    size = rng.uniform(0.2, (0.6, 0.4, 0.55))
    builder = pole(height_m, rng.uniform(0.05, 0.12), str(rng.choice(_POLES)))
    step_m = size[1] + rng.uniform(0.08, 0.3)
    builder.box((0, 0, height_m - 0.3), (0.08, lamps * step_m, 0.08), "painted_metal")
    for row_m in (0, size[0] + 0.15)[: rng.integers(1, 3)]:
        for lamp in range(lamps):
            head = rng.normal((0.2 - row_m, step_m * (lamp - (lamps - 1) / 2), height_m), 0.05)
            material = "lamp" if rng.random() < 0.8 else "bare_metal"
            builder.box(head, size, material, pitch=rng.uniform(0, 0.8), heat=rng.uniform(0.4, 1))
    return builder.build()


def post(rng: Generator) -> Mesh:
    """A stump, stake or pillar, as tall as a person."""
    material = str(rng.choice(["bark", "bark", "stone", "machinery", "painted_metal"]))
    return pole(rng.uniform(0.7, 2.4), rng.uniform(0.06, 0.22), material).build()


def sign(rng: Generator) -> Mesh:
    height_m = rng.uniform(1.5, 3.2)
    builder = pole(height_m, 0.045, "bare_metal")
    builder.box((0.05, 0, height_m), (0.06, *rng.uniform(0.45, 1.3, 2)), "road_sign")
    return builder.build()


def bollard(rng: Generator) -> Mesh:
    if rng.random() < 0.35:
        builder = MeshBuilder()
        builder.blob((0, 0, 0.22), [rng.uniform(0.2, 0.3)] * 3, "stone")
        return builder.build()
    material = str(rng.choice(_CASINGS[:4]))
    return pole(rng.uniform(0.5, 1), rng.uniform(0.08, 0.2), material).build()


def cabinet(rng: Generator) -> Mesh:
    """A bin, vent, crate or junction box."""
    material, height_m = str(rng.choice(_CASINGS)), rng.uniform(0.4, 1.3)
    if rng.random() < 0.3:
        return pole(min(height_m, 1), rng.uniform(0.3, 0.42), material).build()
    builder, (length_m, width_m) = MeshBuilder(), rng.uniform(0.45, (1.7, 0.9))
    builder.box((0, 0, height_m / 2), (length_m, width_m, height_m), material)
    lid = str(rng.choice(_CASINGS[:3]))
    builder.box((0, 0, height_m), (length_m + 0.06, width_m + 0.06, 0.06), lid)
    return builder.build()


def heap(rng: Generator) -> Mesh:
    """Bags, planters, tools, covered machines: odds and ends of no fixed shape."""
    builder, reach_m = MeshBuilder(), rng.uniform(0.15, 0.7)
    for _ in range(rng.integers(1, 6)):
        material = str(rng.choice([*_CASINGS, "tarpaulin", "tarpaulin", "shrub", "junk"]))
        size = rng.uniform(0.3, 1.2, 3) * (reach_m + 0.15)
        centre = np.append(rng.normal(0, (reach_m, reach_m / 2)), size[2] / 2)
        if rng.random() < 0.45:
            builder.blob(centre, size * 0.7, material, sides=5)
        elif rng.random() < 0.7:
            builder.box(centre, size, material, pitch=rng.choice([0, 0, 0.5]))
        else:
            builder.tube(centre * (1, 1, 0), centre + rng.normal((0, 0, 0.8), 0.4), 0.06, material)
    return builder.build()


def stack(rng: Generator) -> Mesh:
    """Crates, pipes, drums or sacks, in rows and layers."""
    builder, size = MeshBuilder(), rng.uniform((0.2, 0.2, 0.15), (1.2, 0.8, 0.7))
    counts = rng.integers(1, (5, 4, 5))
    centres = (
        np.indices(counts.tolist()).reshape(3, -1).T - (counts - 1) * (0.5, 0.5, 0) + (0, 0, 0.5)
    ) * size
    centres += rng.normal(0, 0.05, centres.shape)
    style, which = rng.integers(3), rng.integers(3, size=len(centres))
    for number, material in enumerate(rng.choice([*_CASINGS, "tarpaulin", "junk", "junk"], 3)):
        own = centres[which == number]
        if style == 0:
            builder.box(own, size * rng.uniform(0.6, 0.95), str(material))
        elif style == 1:
            builder.blob(own, size * 0.6, str(material), 5)
        elif len(own):
            half = size * rng.permutation([0.5, 0, 0]) * (3, 3, 1)
            builder.tube(own - half, own + half, size.min() * 0.4, str(material), 6, capped=True)
    return builder.build()


def shed(rng: Generator) -> Mesh:
    """A kiosk, shelter or container: the size of a car, and as dark on top at night."""
    builder, size = MeshBuilder(), rng.uniform((1.2, 1, 0.4), (6, 3.6, 2.6))
    if rng.random() < 0.4:
        feet = np.array([(x, y, 0) for x in (-0.45, 0.45) for y in (-0.45, 0.45)]) * size
        builder.tube(feet, feet + (0, 0, size[2]), 0.06, "painted_metal", sides=3)
    else:
        builder.box((0, 0, size[2] / 2), size, str(rng.choice(["wall", "painted_metal", "wood"])))
    cover = str(rng.choice(["metal_roof", "plastic", "solar_panel", "flat_roof"]))
    eaves_m = rng.choice([0.2, 0.2, -0.4])  # or a rim round an inset roof
    builder.box((0, 0, size[2]), (size[0] + eaves_m, size[1] + eaves_m, 0.1), cover)
    if rng.random() < 0.4:
        builder.box((0, 0, 0), (size[0] + 1, size[1] + 1, 0.4), "stone")
    return builder.build()


def raised_bed(rng: Generator) -> Mesh:
    """A walled bed, a skip or a stairwell: a light rim round a dark middle, as a car has."""
    builder, (length_m, width_m, height_m) = MeshBuilder(), rng.uniform((2, 1.4, 0.3), (6, 3, 1.2))
    rim, rim_m = str(rng.choice(["stone", "trim", "painted_metal"])), rng.uniform(0.1, 0.45)
    sides = np.array([[-0.5], [0.5]])
    builder.box(sides * (0, width_m, 0), (length_m + rim_m, rim_m, 2 * height_m), rim)
    builder.box(sides * (length_m, 0, 0), (rim_m, width_m, 2 * height_m), rim)
    builder.box(
        (0, 0, 0), (length_m, width_m, height_m), str(rng.choice(["soil", "rubble", "junk"]))
    )
    heaps = rng.uniform(-0.35, 0.35, (rng.integers(4), 3)) * (length_m, width_m, 0)
    builder.blob(heaps + (0, 0, height_m), rng.uniform(0.3, 0.7, 3), "shrub", 5)
    return builder.build()


def bench(rng: Generator) -> Mesh:
    builder, length_m = MeshBuilder(), rng.uniform(1.4, 2.2)
    material = str(rng.choice(["wood", "stone", "painted_metal"]))
    builder.box(
        [(0, 0, 0.42), (-0.24, 0, 0.68)], [(0.48, length_m, 0.08), (0.06, length_m, 0.4)], material
    )
    builder.box([(0, side * length_m * 0.4, 0.2) for side in (-1, 1)], (0.42, 0.08, 0.4), "stone")
    return builder.build()


def fence(rng: Generator) -> Mesh:
    """4 m long."""
    builder, height_m = MeshBuilder(), rng.uniform(1, 2.4)
    material = str(rng.choice(["painted_metal", "bare_metal", "wood", "stone"]))
    builder.box((-2, 0, height_m / 2), (*[rng.uniform(0.08, 0.35)] * 2, height_m + 0.2), material)
    rails = np.array([(2, 0, height_m * share) for share in (0.2, 0.6, 1)])
    builder.tube(rails * (-1, 1, 1), rails, 0.035, material, sides=3)
    builder.start_detail(0.1)
    bars = np.array([(x, 0, 0) for x in np.arange(-1.7, 2, rng.uniform(0.25, 1.2))])
    builder.tube(bars, bars + (0, 0, height_m), 0.02, material, sides=3)
    return builder.build()


def basket(rng: Generator) -> Mesh:
    builder, reach_m = MeshBuilder(), rng.uniform(1.4, 2.4)
    builder.box((-0.3, 0, 0.25), (rng.uniform(0.8, 1.8), 0.9, 0.5), "painted_metal")
    bend, board = (0.3, 0, 2.7), np.array([reach_m, 0, 3.3])
    ends = np.array(
        [(0, 0, 0), board, board + (0, 0.7, 0.3), board + (0, -0.7, 0.3), (-0.8, 0, 0.4)]
    )
    builder.tube(bend, ends, [0.11, 0.09, 0.035, 0.035, 0.04], "painted_metal", sides=4)
    builder.box(board, (0.08, 1.8, 1.05), "plastic")
    builder.tube(board + (0.3, 0, -0.65), board + (0.3, 0, -0.25), 0.12, "plastic", taper=1.9)
    return builder.build()


def goal(rng: Generator) -> Mesh:
    builder, y, z = MeshBuilder(), rng.uniform(1.5, 3.6), rng.uniform(2, 2.4)
    frame = np.array([(-1.5, y, 0), (0, y, z), (0, y, 0), (0, y, z), (0, -y, z), (0, -y, 0)])
    frame = np.vstack([frame, (-1.5, -y, 0), (0, -y, z)])
    builder.tube(frame[:-1], frame[1:], 0.06, "painted_metal", sides=4)
    return builder.build()


def log(rng: Generator) -> Mesh:
    builder, x, radius_m = MeshBuilder(), rng.uniform(0.5, 3), rng.uniform(0.12, 0.3)
    builder.tube((-x, 0, radius_m), (x, 0, radius_m), radius_m, "bark", taper=0.7, capped=True)
    return builder.build()


def bale(rng: Generator) -> Mesh:
    builder, radius_m = MeshBuilder(), rng.uniform(0.55, 0.8)
    builder.tube((-0.6, 0, radius_m), (0.6, 0, radius_m), radius_m, "straw", 9, capped=True)
    return builder.build()


def tower(rng: Generator) -> Mesh:
    """A silo, chimney or mast."""
    radius_m = rng.choice([0.15, 0.3, 1, 2.4])
    builder, height_m = MeshBuilder(), rng.uniform(8, 20 - 3 * radius_m)
    material = str(rng.choice(["bare_metal", "concrete", "painted_metal"]))
    builder.tube((0, 0, -2), (0, 0, height_m), radius_m, material, sides=10)
    builder.blob((0, 0, height_m), (*[max(radius_m, 0.5)] * 2, 0.5), material, sides=10)
    return builder.build()


def block(_rng: Generator, material: str) -> Mesh:
    """A 1 m cube, to be stretched into kerbs, walls and steps."""
    builder = MeshBuilder()
    builder.box((0, 0, 0.5), (1, 1, 1), material)
    return builder.build()
