"""Cars, vans, trucks, buses and two-wheelers."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from synth.world.mesh import POINT, Mesh, Outline
from synth.world.solids import MeshBuilder, grid_triangles
from synth.world.vectors import cross, unit


class Bodywork(NamedTuple):
    """Metres, then positions as shares of the length from the nose."""

    length: float
    width: float
    height: float
    belt: float
    cowl: float
    roof_front: float
    roof_rear: float
    boot: float


_CARS = (
    Bodywork(4.65, 1.80, 1.45, 0.95, 0.27, 0.44, 0.72, 0.87),  # saloon
    Bodywork(4.85, 1.84, 1.46, 0.95, 0.29, 0.45, 0.71, 0.86),  # large saloon
    Bodywork(4.45, 1.80, 1.38, 0.92, 0.29, 0.47, 0.68, 0.90),  # coupe
    Bodywork(4.05, 1.74, 1.48, 0.95, 0.23, 0.42, 0.85, 0.96),  # hatchback
    Bodywork(4.55, 1.85, 1.68, 1.10, 0.26, 0.41, 0.88, 0.965),  # SUV
    Bodywork(4.70, 1.88, 1.72, 1.12, 0.27, 0.40, 0.90, 0.97),  # large SUV
    Bodywork(4.65, 1.80, 1.50, 0.96, 0.26, 0.42, 0.89, 0.965),  # estate
    Bodywork(4.50, 1.74, 1.80, 1.08, 0.16, 0.32, 0.93, 0.975),  # people carrier
    Bodywork(3.55, 1.62, 1.52, 0.95, 0.19, 0.38, 0.88, 0.97),  # city car
    Bodywork(5.40, 1.95, 1.85, 1.22, 0.25, 0.36, 0.60, 0.64),  # pickup
)
_BOXY = Outline("box", 0.86)
# Bands of a cross-section, from the underside up to the centre line.
_SILL, _DOOR, _SHOULDER, _WINDOW, _RAIL, _TOP_EDGE, _TOP = range(7)
# Spans between cross-sections, from the nose back.
_GRILLE, _NOSE, _BONNET, _COWL, _WINDSCREEN, _HEADER, _FRONT_DOOR, _PILLAR = range(1, 9)
_REAR_DOOR, _QUARTER, _REAR_WINDOW = range(9, 12)


def _hull_points(shape: Bodywork, rng: Generator) -> np.ndarray:
    """(cross-sections, points round each, xyz) of a body with a rounded nose and tail."""
    length, width, height, belt, cowl, front, rear, boot = shape
    cabin = front + (rear - front) * np.array([0, 0.12, 0.46, 0.52, 0.86, 1])
    along = np.array([0, 0, cowl * 0.1, cowl * 0.35, cowl * 0.88, cowl, *cabin, boot, 0.986, 1, 1])
    boxy = height > 1.9
    round_nose = rng.uniform(0.7, 0.85) if boxy else rng.uniform(0.35, 0.7)
    nose = [0, round_nose, 0.45 + round_nose * 0.55, 0.8 + round_nose * 0.2, 0.99]
    half = np.array([*nose, *[1] * 6, 0.99, 0.96, 0.5 + round_nose / 2, round_nose, 0]) * width / 2
    waist = np.array([0.55, 0.62, 0.78, 0.88, 0.98, *[1] * 8, 0.96, 0.62, 0.55]) * belt
    lift = np.array([*[0] * 6, 0.9, 0.98, 1, 1, 0.97, 0.9, 0, 0, 0, 0]) * (height - belt - 0.06)
    tuck = np.where(lift > 0, 0.9 if boxy else rng.uniform(0.72, 0.8), 0.88)
    y = np.stack([0.9 * half, half, half, 0.95 * half, *(tuck * half * k for k in (1, 0.88, 0.55))])
    top = waist + lift
    z = np.stack([0 * top + 0.2, 0 * top + 0.36, 0.88 * waist, waist, top, top + 0.04, top + 0.06])
    y, z = np.vstack([-y, 0 * y[:1], y[::-1]]), np.vstack([z, z[-1:] + 0.01, z[::-1]])
    # Screens bow outward at the centre line.
    bow = np.array([0, 0, 0, 0, 0.2, 0.22, 0.1, 0, 0, 0, 0, -0.05, -0.1, 0, 0, 0]) * (boot < 0.98)
    x = (0.5 - along) * length + bow * (1 - (2 * y / width) ** 2)
    return np.stack([x, y, z], -1).swapaxes(0, 1)


def _hull(builder: MeshBuilder, shape: Bodywork, rng: Generator, rear_glass: bool = True) -> None:
    points = _hull_points(shape, rng)
    half = np.full((len(points) - 1, _TOP + 1), "car_body", object)
    half[:, _SILL] = half[0] = "car_trim"
    half[_WINDSCREEN : _REAR_WINDOW + 1, _WINDOW:_TOP_EDGE] = "car_frame"
    half[_NOSE:_COWL, _RAIL:] = "car_bonnet"
    half[_GRILLE, _SHOULDER:_TOP] = "headlamp"
    half[_GRILLE, _TOP] = "car_trim"
    half[_COWL, _RAIL:] = rng.choice(["car_trim", "car_glass", "car_bonnet"])
    half[_HEADER:_REAR_WINDOW, _TOP_EDGE:] = "car_roof"
    half[[_HEADER, _QUARTER][: rng.integers(3)], _TOP_EDGE:] = "car_frame"
    half[_WINDSCREEN, _TOP_EDGE:] = half[_WINDSCREEN:_PILLAR, _WINDOW] = "car_glass"
    half[_REAR_WINDOW + 1, _TOP_EDGE:] = "car_bonnet"
    half[-2, _SHOULDER:_TOP_EDGE] = "taillamp"
    if rear_glass:
        half[_REAR_WINDOW, _TOP_EDGE:] = half[_REAR_DOOR, _WINDOW] = "car_glass"
        if rng.random() < 0.35:
            half[_FRONT_DOOR : rng.choice([_PILLAR, _PILLAR, _QUARTER]), _TOP] = "sunroof"
    materials = np.hstack([half, half[:, ::-1]]).ravel()
    normals = unit(cross(np.gradient(points, axis=1), np.gradient(points, axis=0)))
    # Engine heat leaks at the grille, the cowl and the bonnet's seams more than through its lining.
    from_nose = (0.5 - points[..., 0] / shape.length) / shape.cowl
    lining = 1 - rng.uniform(0, 0.85) * (1 - (2 * points[..., 1] / shape.width) ** 2)
    lining[[0, 1, 2, _COWL, _WINDSCREEN]] = 1
    heat = np.clip(1.5 - from_nose, 0, 1) * lining * rng.uniform(0.5, 1.1, lining.shape)
    heat[_NOSE : _COWL + 1] *= rng.choice([0.3, 1, 1])
    heat += 0.45 * (points[..., 2] < 0.3) + rng.uniform(0, 0.2) * (points[..., 2] < 0.5)
    triangles = grid_triangles(np.dstack([points, normals, heat]))
    builder.triangles(triangles[..., :3], list(materials), triangles[..., 3:6], triangles[..., 6])
    if rng.random() < 0.35:
        rails = np.array([(0, side * shape.width * 0.31, shape.height + 0.03) for side in (-1, 1)])
        front, rear = (
            np.array([(0.5 - at) * shape.length, 0, 0])
            for at in (shape.roof_front + 0.05, shape.roof_rear)
        )
        builder.tube(
            rails + front, rails + rear, 0.035, str(rng.choice(["car_trim", "bare_metal"])), 3
        )
    mirror_x = (0.5 - shape.cowl) * shape.length - 0.45
    mirrors = [(mirror_x, side * (shape.width / 2 + 0.04), shape.belt + 0.05) for side in (-1, 1)]
    builder.box(mirrors, (0.1, 0.16, 0.1), "car_frame", heat=0)


@cache
def _wheel_faces() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Points and heat of the left and right wheel of radius 1, with y from the outer face."""
    angle = np.linspace(0, 2 * np.pi, 13)

    def band(*rings: tuple[float, float, float], arc: slice = slice(None)) -> np.ndarray:
        """Each ring is a radius, a place along the axle and its heat."""
        cos, sin = np.cos(angle[arc]), np.sin(angle[arc])
        grid = [np.stack([r * cos, 0 * cos + y, r * sin, 0 * cos + h], -1) for r, y, h in rings]
        return grid_triangles(np.array(grid))

    faces = {
        "tyre": band((0.62, 0, 0.75), (1, -0.04, 1), (1, -0.65, 1.1)),
        "wheel_rim": band((0, 0.03, 1.6), (0.62, 0, 0.5))[1::2],
        "wheel_arch": band((0.9, -0.03, 1), (1.24, -0.03, 0.7), arc=slice(0, 7)),
    }
    both = {name: np.stack([left, left[:, ::-1] * (1, -1, 1, 1)]) for name, left in faces.items()}
    return {name: (sides[..., :3], sides[..., 3]) for name, sides in both.items()}


def _wheels(builder: MeshBuilder, axles_x: list[float], width: float, radius: float) -> None:
    outer = [[(x, side * (width / 2 + 0.025), radius) for side in (1, -1)] for x in axles_x]
    for material, (points, heat) in _wheel_faces().items():
        placed = points * radius + np.array(outer)[:, :, None, None]
        each = np.broadcast_to(heat, placed.shape[:-1]).reshape(-1, 3)
        builder.triangles(placed, material, heat=each, two_sided=True)


def _fittings(builder: MeshBuilder, shape: Bodywork, rng: Generator) -> None:
    """Bumpers, number plates, the underside and the exhaust."""
    end_m, bumper = shape.length / 2, str(rng.choice(["car_trim", "car_body", "car_body"]))
    builder.box((0, 0, 0.24), (shape.length * 0.82, shape.width * 0.72, 0.14), "wheel_arch")
    builder.start_detail(0.25)
    size_m = (0.3, shape.width * 0.72, 0.2)
    builder.box((end_m - 0.13, 0, 0.42), size_m, bumper, heat=0.7)
    builder.box((0.13 - end_m, 0, 0.45), size_m, bumper, heat=0.2)
    builder.box([(end_m + 0.02, 0, 0.45), (-end_m, 0, 0.68)], (0.04, 0.45, 0.12), "road_sign")
    pipes = [(0.25 - end_m, y * shape.width, 0.28) for y in (0.27, -0.27)[: rng.integers(1, 3)]]
    builder.box(pipes, (0.6, rng.uniform(0.08, 0.3), 0.11), "exhaust")


def _varied(shape: Bodywork, rng: Generator) -> Bodywork:
    spread = np.array([0.05, 0.03, 0.04, 0.04, 0.07, 0.04, 0.02, 0.005])
    return Bodywork(*(np.array(shape) * (1 + spread * rng.uniform(-1, 1, len(spread)))))


def _road_vehicle(
    builder: MeshBuilder, shape: Bodywork, rng: Generator, wheel_m: float, rear_glass: bool
) -> Mesh:
    shape = _varied(shape, rng)
    _hull(builder, shape, rng, rear_glass)
    _wheels(builder, [0.31 * shape.length, -0.29 * shape.length], shape.width, wheel_m)
    _fittings(builder, shape, rng)
    return builder.build(_BOXY)


def car(rng: Generator) -> Mesh:
    shape = _CARS[rng.integers(len(_CARS))]
    return _road_vehicle(MeshBuilder(), shape, rng, 0.1 + 0.145 * shape.height, True)


def van(rng: Generator) -> Mesh:
    shape = Bodywork(
        rng.uniform(5.4, 6.6), 2.05, rng.uniform(2.2, 2.7), 1.3, 0.12, 0.23, 0.955, 0.98
    )
    return _road_vehicle(MeshBuilder(), shape, rng, 0.37, rng.random() < 0.25)


def bus(rng: Generator) -> Mesh:
    length = rng.uniform(8, 12)
    shape = Bodywork(length, 2.5, 3.1, 1.5, 0.015, 0.05, 0.96, 0.982)
    builder = MeshBuilder()
    builder.box((rng.uniform(-0.2, 0.2) * length, 0, 3.2), (2.4, 1.7, 0.35), "machinery", heat=0.4)
    builder.box([(x * length, 0, 3.15) for x in (-0.33, 0.3)], (0.7, 0.7, 0.2), "plastic")
    return _road_vehicle(builder, shape, rng, 0.5, True)


def truck(rng: Generator) -> Mesh:
    builder, width, load_m = MeshBuilder(), rng.uniform(2.1, 2.5), rng.uniform(4, 8)
    _hull(builder, Bodywork(2.2, width, 2.5, 1.5, 0.08, 0.24, 0.95, 0.98), rng, rear_glass=False)
    middle_x, tall_m = -1.25 - load_m / 2, rng.uniform(1.9, 2.6)
    builder.box((middle_x + 0.3, 0, 0.7), (load_m + 0.4, width * 0.7, 0.5), "car_trim", heat=0.5)
    kind = rng.random()
    if kind < 0.55:
        builder.box((middle_x, 0, 1 + tall_m / 2), (load_m, width, tall_m), "cargo_box")
    elif kind < 0.7:
        ends = (-1.3, 0, 1.9), (-1.25 - load_m, 0, 1.9)
        builder.tube(*ends, width * 0.45, "cargo_box", sides=10, capped=True)
    else:
        builder.box((middle_x, 0, 1.05), (load_m, width, 0.15), "wood")
        sides = [(middle_x, side * width / 2, 1.4) for side in (-1, 1)]
        builder.box(sides, (load_m, 0.08, 0.7), "cargo_box")
        builder.blob((middle_x, 0, 1.1), (load_m * 0.4, width * 0.42, 0.7), "gravel")
    _wheels(builder, [0, -load_m * 0.85, -load_m * 0.85 + 1.1 * (load_m > 6)], width, 0.48)
    mesh = builder.build(_BOXY)
    mesh.corners[..., POINT] += (load_m / 2, 0, 0)
    return mesh


def bicycle(rng: Generator) -> Mesh:
    builder, radius = MeshBuilder(), rng.uniform(0.3, 0.35)
    angle = np.linspace(0, 2 * np.pi, 13)
    rim = radius * np.stack([np.cos(angle), 0 * angle, 1 + np.sin(angle)], -1)
    rims = np.stack([rim + np.array([x, 0, 0]) for x in (-0.53, 0.53)])
    builder.tube(rims[:, :-1], rims[:, 1:], 0.022, "tyre", sides=3)
    rear, front, crank = (-0.53, 0, radius), (0.53, 0, radius), (-0.08, 0, 0.3)
    seat, stem, turn = (-0.25, 0, 0.88), (0.36, 0, 1.0), rng.uniform(-0.15, 0.15)
    starts = [rear, rear, crank, crank, seat, front, (0.36 - turn, -0.29, 1.0)]
    ends = [crank, seat, seat, stem, stem, stem, (0.36 + turn, 0.29, 1.0)]
    builder.tube(starts, ends, 0.021, "painted_metal", sides=3)
    builder.box(seat, (0.27, 0.17, 0.07), "plastic")
    if rng.random() < 0.5:
        builder.box((0.57, 0, 0.85), (0.26, 0.34, 0.2), "painted_metal")
    return builder.build(Outline("box", 0.5))


def scooter(rng: Generator) -> Mesh:
    builder = MeshBuilder()
    hubs = np.array([(-0.6, 0.06, 0.24), (0.62, 0.06, 0.24)])
    builder.tube(hubs * (1, -1, 1), hubs, 0.24, "tyre", sides=9, capped=True)
    builder.blob(
        [(-0.35, 0, 0.5), (0.5, 0, 0.65)], [(0.55, 0.24, 0.28), (0.24, 0.25, 0.4)], "car_body"
    )
    builder.box(
        [(-0.3, 0, 0.78), (0.15, 0, 0.25)], [(0.75, 0.3, 0.12), (0.6, 0.36, 0.1)], "plastic"
    )
    builder.tube((0.42, -0.34, 1.05), (0.38, 0.34, 1.05), 0.045, "plastic", sides=4)
    if rng.random() < 0.5:
        builder.box((-0.85, 0, 0.95), (0.38, 0.4, 0.3), "plastic")
    if rng.random() < 0.5:  # a rain cover or a wind apron
        builder.blob(
            (rng.uniform(0, 0.4), 0, 0.7),
            rng.uniform((0.3, 0.3, 0.35), (0.9, 0.42, 0.45)),
            "tarpaulin",
            5,
        )
    return builder.build(Outline("box", 0.5))
