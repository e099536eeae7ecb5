"""Birds and multirotors, 1 m across and centred on the origin."""

import numpy as np
from numpy.random import Generator

from synth.world.mesh import Mesh, MeshBuilder, grid_triangles


def bird(rng: Generator, phase: float = 0.0) -> Mesh:
    """`phase` runs from 0 to 1 through a wing beat."""
    builder, plump, chord = MeshBuilder(), rng.uniform(0.06, 0.115), rng.uniform(0.14, 0.26)
    length = rng.uniform(0.17, 0.26)
    builder.blob((0, 0, 0), (length, plump, plump), "plumage")
    builder.blob((length, 0, 0.02), np.array([1.4, 1, 1]) * plump * 0.6, "plumage", sides=5)
    tail = [(-length * 0.6, 0, 0), (-length - 0.13, 0.06, 0), (-length - 0.13, -0.06, 0)]
    builder.triangles(tail, "wing", two_sided=True)
    beat, depth = 2 * np.pi * (phase + rng.random()), rng.choice([0.15, 0.6, 0.8, 0.9])
    inner, outer = 0.15 + depth * np.sin(beat), depth * 1.2 * np.sin(beat - 0.8)
    wrist = np.array([0.09, 0.23 * np.cos(inner), 0.23 * np.sin(inner)])
    tip = wrist + np.array([-rng.uniform(0.05, 0.2), 0.28 * np.cos(outer), 0.28 * np.sin(outer)])
    leading = np.array([(0.07, 0, 0.02), wrist, tip])
    trailing = leading - np.outer([chord, chord, 0.04], [1, 0, 0.2])
    wing = grid_triangles(np.stack([leading, trailing]))
    builder.triangles([wing, wing * (1, -1, 1)], "wing", two_sided=True)
    arms = np.array([wrist, wrist * (1, -1, 1)])
    builder.tube(arms, [tip, tip * (1, -1, 1)], 0.02, "wing", sides=3, taper=0.4)
    builder.tube((0.05, 0, 0.02), arms, 0.04, "plumage", sides=4, taper=0.5)
    return builder.build()


def drone(rng: Generator) -> Mesh:
    builder, rotors = MeshBuilder(), int(rng.choice([4, 4, 4, 4, 6, 8]))
    body = rng.uniform((0.15, 0.1, 0.06), (0.26, 0.18, 0.11))
    angle = (np.arange(rotors) + 0.5) * 2 * np.pi / rotors
    hubs = np.stack(
        [0.45 * np.cos(angle), 0.45 * np.sin(angle), 0 * angle + rng.uniform(0, 0.06)], -1
    )
    builder.blob((0, 0, 0), body, "drone_shell")
    builder.box((-0.06, 0, rng.choice([-0.6, 0.5]) * body[2]), body * 1.2, "drone_battery")
    builder.tube((0, 0, 0), hubs, rng.uniform(0.03, 0.06), "drone_shell", sides=4, taper=0.7)
    motor = np.array([0, 0, rng.uniform(0.04, 0.06)])
    builder.tube(hubs - motor / 2, hubs + motor * 1.3, motor[2], "drone_motor", capped=True)
    spin = rng.uniform(0, np.pi, rotors)
    blades = np.stack([np.cos(spin), np.sin(spin), 0 * spin], -1) * 0.9 / rotors
    builder.tube(hubs + motor * 1.5 - blades, hubs + motor * 1.5 + blades, 0.008, "propeller", 3)
    if rng.random() < 0.7:
        builder.blob((0.05, 0, -body[2] - 0.06), [rng.uniform(0.05, 0.08)] * 3, "drone_battery", 5)
    if rng.random() < 0.6:
        tops = np.array([(x, y, 0) for x in (-0.11, 0.11) for y in (-0.1, 0.1)])
        builder.tube(tops, tops * 1.7 - (0, 0, rng.uniform(0.18, 0.32)), 0.013, "drone_shell", 3)
    return builder.build()
