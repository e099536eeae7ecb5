"""Articulated people, and four-legged animals."""

import numpy as np
from numpy.random import Generator

from synth.world.mesh import Mesh, MeshBuilder, rotation

_LEFT_RIGHT = np.array([1.0, -1.0])


def _limb(swing: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Unit vectors of a left and right limb that hang down, swung forward and spread outward."""
    along = np.cos(spread)
    return np.stack(
        [np.sin(swing) * along, np.sin(spread) * _LEFT_RIGHT, -np.cos(swing) * along], -1
    )


def _joints(pose: str, phase: float, rng: Generator) -> tuple[float, list[np.ndarray]]:
    """The torso's lean; then thigh, knee, leg spread, arm, elbow and arm spread. Radians."""

    def pair(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, 2)

    if pose in ("walk", "run"):
        vigour = rng.uniform(0.3, 0.45) if pose == "walk" else rng.uniform(0.6, 0.85)
        stride = np.sin(2 * np.pi * phase) * _LEFT_RIGHT * vigour
        knee = (1 + np.cos(2 * np.pi * phase) * _LEFT_RIGHT) * vigour
        elbow = pair(0.1, 1.5) if pose == "walk" else pair(1.2, 1.7)
        return vigour**2 / 2, [stride + 0.1, knee, pair(0, 0.07), -stride, elbow, pair(0.08, 0.25)]
    lean, *ranges = {
        "stand": [(0, 0.12), (-0.1, 0.15), (0, 0.2), (0, 0.14), (-0.2, 0.4), (0, 2), (0.08, 0.3)],
        "play": [(0, 0.7), (-0.5, 0.9), (0.1, 1.1), (0.05, 0.35), (-0.7, 2), (0, 1.5), (0.1, 0.8)],
        "sit": [(-0.2, 0.4), (1.4, 1.6), (1.1, 1.7), (0, 0.3), (0.1, 0.5), (0.6, 1.4), (0.1, 0.3)],
        "crouch": [(0.4, 1), (1.2, 1.9), (1.9, 2.5), (0.1, 0.4), (0.3, 1), (0, 1), (0.1, 0.4)],
        "ride": [
            (0.2, 0.6),
            (0.5, 1.2),
            (0.8, 1.4),
            (0.1, 0.2),
            (0.7, 0.9),
            (0.1, 0.4),
            (0.1, 0.2),
        ],
        "lie": [(0, 0.1), (0, 0.4), (0, 0.6), (0, 0.3), (-0.1, 0.3), (0, 0.5), (0.1, 1.4)],
    }[pose]
    return rng.uniform(*lean), [pair(*limits) for limits in ranges]


def person(rng: Generator, pose: str, dressed_warmly: bool, phase: float = 0.0) -> Mesh:
    """About 1.7 m tall. `phase` runs from 0 to 1 through a stride."""
    lean, (thigh, knee, stance, arm, elbow, spread) = _joints(pose, phase + rng.random(), rng)
    bulk = rng.uniform(0.9, 1.25) * (1.15 if dressed_warmly else 1)
    torso = rotation(rng.uniform(-0.2, 0.2), lean)
    sideways = np.outer(_LEFT_RIGHT, [0, 1, 0])
    hips = 0.09 * bulk * sideways
    knees = hips + 0.44 * _limb(thigh, stance)
    ankles = knees + 0.42 * _limb(thigh - knee, stance / 2)
    shoulders = (0.18 * bulk * sideways + (0, 0, 0.49)) @ torso.T
    elbows = shoulders + 0.29 * _limb(arm, spread)
    hands = elbows + 0.29 * _limb(arm + elbow, spread / 2)
    head = torso @ (0.02, 0, 0.68)
    top, sleeve = ("coat", "sleeve") if dressed_warmly else ("shirt", "shirt")
    bare_arms, bare_legs = rng.random(2) < np.array([0.6, 0.35]) * (not dressed_warmly)

    builder = MeshBuilder()
    builder.blob(torso @ (0, 0, 0.29), (0.14 * bulk, 0.2 * bulk, 0.34), top, turn=torso)
    builder.tube(hips, knees, 0.092 * bulk, "trousers", taper=0.75)
    builder.tube(knees, ankles, 0.068 * bulk, "skin" if bare_legs else "trousers", 4, 0.75)
    builder.blob(head + (0.02, 0, -0.02), (0.095, 0.082, 0.12), "skin", sides=5)
    hooded = dressed_warmly and rng.random() < 0.2
    crown = np.array([0.1, 0.09, 0.1]) * (1.25 if hooded else rng.uniform(0.95, 1.1))
    builder.blob(head + (-0.02, 0, 0.025), crown, top if hooded else "hair", sides=5)
    builder.tube(shoulders[0], shoulders[1], 0.07 * bulk, top, sides=4, capped=True)
    builder.tube(shoulders, elbows, 0.058 * bulk, sleeve, sides=4, taper=0.85)
    builder.tube(elbows, hands, 0.048 * bulk, "skin" if bare_arms else sleeve, sides=4, taper=0.8)
    if dressed_warmly and rng.random() < 0.35:
        builder.tube(
            (0, 0, -rng.uniform(0.15, 0.4)), torso @ (0, 0, 0.3), 0.22 * bulk, top, 6, 0.75
        )
    if pose in ("walk", "stand", "ride") and rng.random() < 0.3:
        builder.blob(torso @ (-0.2, 0, 0.3), (0.12, 0.17, 0.24), "bag", sides=4, turn=torso)
    builder.start_detail(0.25)
    builder.box(ankles + (0.05, 0, -0.03), (0.26, 0.1, 0.09), "shoes")
    builder.box(hands, (0.08, 0.07, 0.1), "skin")

    mesh = builder.build(solid_share=0.6)
    if pose == "lie":
        onto_back = rotation(0, -np.pi / 2, 0) @ rotation(rng.uniform(-1.2, 1.2))
        for columns in (slice(0, 3), slice(3, 6)):
            mesh.corners[..., columns] = mesh.corners[..., columns] @ onto_back.T
    mesh.corners[..., 2] += 0.92 if pose == "ride" else -mesh.corners[..., 2].min()
    return mesh


def animal(rng: Generator) -> Mesh:
    """Sheep-sized; scaled, it serves as a dog or a cow."""
    builder = MeshBuilder()
    builder.blob((0, 0, 0.58), (0.55, rng.uniform(0.2, 0.28), 0.26), "fur")
    builder.blob(
        (0.62, rng.uniform(-0.1, 0.1), rng.uniform(0.2, 0.85)), (0.18, 0.09, 0.1), "fur", 4
    )
    feet = np.array([(x, y, 0) for x in (-0.33, 0.33) for y in (-0.13, 0.13)])
    builder.tube(feet, feet + (0, 0, 0.5), 0.05, "fur", sides=3)
    return builder.build(solid_share=0.6)
