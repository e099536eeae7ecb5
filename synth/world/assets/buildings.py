"""Offices, shops, towers, houses and barns."""

import numpy as np
from numpy.random import Generator

from synth.world.mesh import Mesh
from synth.world.solids import MeshBuilder
from synth.world.vectors import rotation

_FLOOR_M = 3.2
_FOUNDATION_M = 4.0  # keeps a building on a slope in the ground


def _walls(
    builder: MeshBuilder, rng: Generator, length_m: float, width_m: float, floors: int, bay_m: float
) -> None:
    height_m = floors * _FLOOR_M
    size = (length_m, width_m, height_m + _FOUNDATION_M)
    builder.box((0, 0, (height_m - _FOUNDATION_M) / 2), size, "wall")
    half_w, half_h = bay_m * rng.uniform(0.16, 0.44), rng.uniform(0.55, 1.1)
    pane = np.array([(0, -1, -1), (0, 1, -1), (0, 1, 1), (0, -1, 1)]) * (0, half_w, half_h)
    framed = rng.random() < 0.5
    for side, (out_m, along_m) in enumerate([(length_m, width_m), (width_m, length_m)] * 2):
        bays = max(1, int(along_m / bay_m))
        y, z = np.meshgrid(np.arange(bays) - (bays - 1) / 2, np.arange(floors) + 0.55)
        centres = np.stack([0 * y + out_m / 2 + 0.04, y * bay_m, z * _FLOOR_M], -1).reshape(-1, 3)
        turn = rotation(side * np.pi / 2).T
        panes, lit = (centres[:, None] + pane) @ turn, rng.random(len(centres)) < 0.25
        builder.quads(panes[lit], "lit_window")
        builder.quads(panes[~lit], "window")
        if framed:
            frames = (centres[:, None] + pane * (1, 1.25, 1.2) - (0.02, 0, 0)) @ turn
            mullions = (centres[:, None] + pane * (1, 0.1, 1) + (0.02, 0, 0)) @ turn
            builder.quads([frames, mullions], "trim")
        coolers = centres[rng.random(len(centres)) < 0.05] + (0.2, 0, -half_h - 0.3)
        builder.box(coolers @ turn, (0.7, 0.7, 0.55), "machinery")


def _pitched_roof(
    builder: MeshBuilder,
    rng: Generator,
    length_m: float,
    width_m: float,
    eaves_m: float,
    cover: str,
) -> None:
    x = length_m / 2 + 0.4
    y = width_m / 2 + 0.4
    ridge_m = eaves_m + width_m * rng.uniform(0.15, 0.4)
    hip_m = min(x, y) * 0.9 * (rng.random() < 0.4)
    slope = np.array(
        [(-x, -y, eaves_m), (x, -y, eaves_m), (x - hip_m, 0, ridge_m), (hip_m - x, 0, ridge_m)]
    )
    end = np.array([(x, -y, eaves_m), (x, y, eaves_m), (x - hip_m, 0, ridge_m)])
    builder.quads([slope, slope * (-1, -1, 1)], cover, two_sided=True)
    builder.triangles([end, end * (-1, -1, 1)], cover if hip_m else "wall")
    builder.box((rng.uniform(-0.4, 0.4) * x, y / 4, ridge_m - 0.2), (0.6, 0.6, 1.6), "machinery")
    if rng.random() < 0.25:
        panels = slope.mean(0) + (slope - slope.mean(0)) * 0.55
        builder.quads(panels + (0, 0, 0.12), "solar_panel")


def _flat_roof(
    builder: MeshBuilder, rng: Generator, length_m: float, width_m: float, height_m: float
) -> None:
    builder.box((0, 0, height_m), (length_m, width_m, 0.1), "flat_roof")
    x, y = length_m / 2, width_m / 2
    builder.box([(0, y, height_m), (0, -y, height_m)], (length_m + 0.4, 0.4, 1.2), "trim")
    builder.box([(x, 0, height_m), (-x, 0, height_m)], (0.4, width_m, 1.2), "trim")
    for material, most, smallest, largest in (
        ("wall", 2, (2.5, 2.5, 3), (6, 5, 6)),
        ("machinery", 7, (0.5, 0.5, 0.8), (2, 1.4, 2.4)),
        ("bare_metal", 5, (0.4, 0.4, 0.6), (6, 0.9, 1.4)),
        ("window", 4, (0.8, 0.8, 0.5), (3, 2, 0.8)),
    ):
        count = rng.integers(most + 1)
        centres = rng.uniform(-0.7, 0.7, (count, 3)) * (x, y, 0) + (0, 0, height_m)
        builder.box(centres, rng.uniform(smallest, largest, (count, 3)), material)
    if rng.random() < 0.25:
        rows = [(row_x, 0, height_m + 0.7) for row_x in np.arange(2 - x, x * rng.random(), 2.6)]
        builder.box(rows, (1.7, width_m * 0.7, 0.06), "solar_panel", pitch=0.4)


def office(rng: Generator) -> Mesh:
    builder, floors = MeshBuilder(), int(rng.choice([1, 2, 2, 3, 3, 4, 5, 6, 7]))
    length_m, width_m, bay_m = rng.uniform(22, 40), rng.uniform(12, 20), rng.uniform(2.2, 4)
    height_m = floors * _FLOOR_M
    _walls(builder, rng, length_m, width_m, floors, bay_m)
    if rng.random() < 0.6:
        ledges = [(0, 0, floor * _FLOOR_M) for floor in range(1, floors)]
        builder.box(ledges, (length_m + 0.3, width_m + rng.uniform(0.3, 1.6), 0.3), "trim")
    if rng.random() < 0.5:
        bays = int(length_m / bay_m)
        piers = [((bay - bays / 2) * bay_m, 0, height_m / 2 - 0.1) for bay in range(bays + 1)]
        builder.box(piers, (0.5, width_m + 0.7, height_m), "trim")
    builder.box((rng.uniform(-5, 5), width_m / 2, 3), (5, 3, 0.3), "flat_roof")
    if rng.random() < 0.75:
        _flat_roof(builder, rng, length_m, width_m, height_m)
    else:
        cover = str(rng.choice(["roof_tile", "metal_roof"]))
        _pitched_roof(builder, rng, length_m, width_m, height_m, cover)
    return builder.build()


def _balconies(
    builder: MeshBuilder, rng: Generator, length_m: float, width_m: float, floors: int, bay_m: float
) -> None:
    columns_m = np.arange(bay_m - length_m / 2, length_m / 2 - 1, bay_m * rng.integers(1, 4))
    x, y, z = np.meshgrid(columns_m, (-width_m / 2, width_m / 2), np.arange(1, floors) * _FLOOR_M)
    size_m = (bay_m * rng.uniform(0.5, 0.95), rng.uniform(1, 2.6), rng.uniform(0.2, 1.1))
    material = str(rng.choice(["trim", "trim", "painted_metal"]))
    builder.box(np.stack([x, y, z + 0.4], -1), size_m, material)


def shops(rng: Generator) -> Mesh:
    """A few storeys over shop fronts, with awnings and signs on both long sides."""
    builder, floors = MeshBuilder(), int(rng.integers(1, 6))
    length_m, width_m, bay_m = rng.uniform(18, 30), rng.uniform(10, 14), rng.uniform(2.2, 3.6)
    _walls(builder, rng, length_m, width_m, floors, bay_m)
    front_m = length_m / rng.integers(3, 7)
    for x_m in np.arange(front_m / 2 - length_m / 2, length_m / 2, front_m):
        glass = str(rng.choice(["lit_window", "window", "shutter"]))
        builder.box((x_m, 0, 1.45), (front_m * rng.uniform(0.6, 0.9), width_m + 0.2, 2.2), glass)
        door_m = x_m + rng.uniform(-0.3, 0.3) * front_m
        door = str(rng.choice(["wood", "painted_metal", "lit_window"]))
        builder.box((door_m, 0, 1.05), (0.95, width_m + 0.3, 2.1), door)
        if rng.random() < 0.4:
            builder.box((x_m, 0, 2.75), (front_m * 0.9, width_m + 3, 0.18), "tarpaulin")
        sign = str(rng.choice(["road_sign", "plastic", "machinery"]))
        builder.box((x_m, 0, 3.1), (front_m * rng.uniform(0.3, 0.9), width_m + 0.5, 0.55), sign)
        if rng.random() < 0.4:
            height_m = floors * _FLOOR_M
            pipe = (x_m + front_m / 2, 0, height_m / 2)
            builder.box(pipe, (rng.uniform(0.12, 0.5), width_m + 0.4, height_m), "trim")
    if floors > 1 and rng.random() < 0.4:
        _balconies(builder, rng, length_m, width_m, floors, bay_m)
    _flat_roof(builder, rng, length_m, width_m, floors * _FLOOR_M)
    return builder.build()


def high_rise(rng: Generator) -> Mesh:
    builder, floors = MeshBuilder(), int(rng.integers(7, 28))
    length_m, width_m, bay_m = rng.uniform(18, 40), rng.uniform(14, 22), rng.uniform(2.8, 4.5)
    height_m = floors * _FLOOR_M
    _walls(builder, rng, length_m, width_m, floors, bay_m)
    if rng.random() < 0.6:
        _balconies(builder, rng, length_m, width_m, floors, bay_m)
    count = rng.integers(2, 7)
    shafts = np.outer(np.linspace(-0.5, 0.5, count), (length_m, 0, 0)) + (0, 0, height_m / 2)
    size_m = rng.uniform((0.6, width_m + 0.6, height_m), (3.5, width_m + 4, height_m + 8))
    builder.box(shafts, size_m, "trim")
    _flat_roof(builder, rng, length_m, width_m, height_m)
    if rng.random() < 0.4:
        builder.tube((0, 0, height_m), (0, 0, height_m + rng.uniform(5, 14)), 0.25, "bare_metal", 4)
    return builder.build()


def house(rng: Generator) -> Mesh:
    builder, floors = MeshBuilder(), int(rng.integers(1, 3))
    length_m, width_m = rng.uniform(9, 12), rng.uniform(6.5, 8.5)
    _walls(builder, rng, length_m, width_m, floors, 3)
    _pitched_roof(builder, rng, length_m, width_m, floors * _FLOOR_M, "roof_tile")
    if rng.random() < 0.6:
        porch = np.array([rng.uniform(-2.5, 2.5), width_m / 2 + 1, 0])
        builder.box(porch, (3.5, 2.4, 5), "wall")
        builder.box(porch + (0, 0, 2.55), (3.8, 2.7, 0.1), "flat_roof")
    return builder.build()


def barn(rng: Generator) -> Mesh:
    builder, length_m, width_m = MeshBuilder(), rng.uniform(15, 22), rng.uniform(8, 12)
    builder.box((0, 0, 0.25), (length_m, width_m, 8.5), str(rng.choice(["wood", "wall"])))
    builder.box((0, 0, 1), (length_m + 0.2, 3.5, 5), "painted_metal")
    _pitched_roof(builder, rng, length_m, width_m, 4.5, "metal_roof")
    return builder.build()
