"""Birds and drones, 1 m across and centred on the origin."""

import numpy as np
from numpy.random import Generator

from synth.world.mesh import Mesh
from synth.world.solids import MeshBuilder, grid_triangles

_LEFT_RIGHT = np.array([[1, 1, 1], [1, -1, 1]])


def bird(rng: Generator, pose: str, phase: float = 0.0) -> Mesh:
    """`phase` runs from 0 to 1 through a wing beat; a bird that glides holds one."""
    builder, plump, chord = MeshBuilder(), rng.uniform(0.06, 0.115), rng.uniform(0.14, 0.26)
    length = rng.uniform(0.17, 0.26)
    builder.blob((0, 0, 0), (length, plump, plump), "plumage", 8)
    builder.blob((length, 0, 0.02), np.array([1.4, 1, 1]) * plump * 0.6, "plumage", sides=5)
    tail = [(-length * 0.6, 0, 0), (-length - 0.13, 0.06, 0), (-length - 0.13, -0.06, 0)]
    builder.triangles(tail, "wing", two_sided=True)
    beat = 2 * np.pi * (phase + rng.random())
    depth = 0.15 if pose == "glide" else rng.uniform(0.6, 0.9)
    inner, outer = 0.15 + depth * np.sin(beat), depth * 1.2 * np.sin(beat - 0.8)
    wrist = np.array([0.09, 0.23 * np.cos(inner), 0.23 * np.sin(inner)])
    tip = wrist + np.array([-rng.uniform(0.05, 0.2), 0.28 * np.cos(outer), 0.28 * np.sin(outer)])
    leading = np.array([(0.07, 0, 0.02), wrist, tip])
    trailing = leading - np.outer([chord, chord, 0.04], [1, 0, 0.2])
    wing = grid_triangles(np.stack([leading, trailing]))
    builder.triangles([wing, wing * (1, -1, 1)], "wing", two_sided=True)
    arms = wrist * _LEFT_RIGHT
    builder.tube(arms, tip * _LEFT_RIGHT, 0.02, "wing", sides=3, taper=0.4)
    builder.tube((0.05, 0, 0.02), arms, 0.04, "plumage", sides=4, taper=0.5)
    return builder.build()


def _rotors(builder: MeshBuilder, hubs: np.ndarray, arm_m: float, rng: Generator) -> None:
    builder.tube(hubs * (0.15, 0.15, 0), hubs, arm_m, "drone_shell", 5, rng.uniform(0.5, 1))
    motor = np.array([0, 0, rng.uniform(0.035, 0.055)])
    builder.tube(hubs - motor / 2, hubs + motor * 1.3, motor[2], "drone_motor", 6, capped=True)
    spin = rng.uniform(0, np.pi, len(hubs))
    blades = np.stack([np.cos(spin), np.sin(spin), 0 * spin], -1) * 0.8 / len(hubs)
    # A spinning blade leaves only a trace in a slow pixel.
    builder.tube(hubs + motor * 1.5 - blades, hubs + motor * 1.5 + blades, 0.003, "propeller", 3)


def _skids(builder: MeshBuilder, rng: Generator) -> None:
    drop_m = rng.uniform(0.26, 0.42)
    splay = rng.uniform(1.2, 1.8)
    radius_m = rng.uniform(0.01, 0.02)
    tops = np.array([(x, y, -0.03) for x in (-0.1, 0.1) for y in (-0.11, 0.11)])
    feet = tops * (splay, splay, 0) - (0, 0, drop_m)
    builder.tube([*tops, *feet[:2]], [*feet, *feet[2:]], radius_m, "drone_gear", 4)


def drone(rng: Generator, payload: bool) -> Mesh:
    """A moulded quadcopter on skids, a flat folding one, or a larger frame of tubes."""
    builder, style = MeshBuilder(), rng.choice(3, p=(0.35, 0.45, 0.2))
    rotors = int(rng.choice([4, 4, 6, 6, 8])) if style == 2 else 4
    angle = (np.arange(rotors) + 0.5) * 2 * np.pi / rotors
    hubs = 0.47 * np.stack([np.cos(angle), np.sin(angle), 0 * angle + rng.uniform(0, 0.16)], -1)
    smallest, largest = (
        ((0.17, 0.15, 0.08), (0.23, 0.2, 0.12)),
        ((0.22, 0.08, 0.06), (0.3, 0.13, 0.09)),
        ((0.11, 0.1, 0.05), (0.24, 0.16, 0.11)),
    )[style]
    body = rng.uniform(smallest, largest)
    builder.blob((0, 0, 0), body, "drone_shell", 10)
    battery = (-0.05, 0, rng.choice([-0.5, 0.4]) * body[2])
    builder.box(battery, body * (1.3, 1.1, 1.2), "drone_battery")
    _rotors(builder, hubs, rng.uniform(*((0.05, 0.075), (0.02, 0.04), (0.018, 0.04))[style]), rng)
    gimbal = np.array([body[0] * 0.8, 0, -0.06] if style == 1 else [0.03, 0, -body[2] - 0.1])
    if rng.random() < 0.6:
        builder.tube((0, 0, 0), gimbal, 0.025, "drone_gear", 4)
        builder.blob(gimbal, [rng.uniform(0.045, 0.085)] * 3, "drone_battery", 6)
    if style == 1 or rng.random() < 0.35:
        legs = hubs[: 2 if style == 1 else rotors] if style != 1 else hubs[hubs[:, 0] > 0]
        builder.tube(legs, legs - (0, 0, rng.uniform(0.1, 0.2)), 0.02, "drone_gear", 4, 0.6)
    else:
        _skids(builder, rng)
    if payload:
        size_m, hook = rng.uniform(0.15, 0.35, 3), np.array([0, 0, -rng.uniform(0.15, 0.55)])
        builder.tube((0, 0, 0), hook, 0.006, "drone_gear", 3)
        builder.box(hook - (0, 0, size_m[2] / 2), size_m, "payload")
    return builder.build()
