"""People: a posed skeleton, under a skin and clothes."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from synth.world.mesh import HEAT, POINT, Mesh, Outline
from synth.world.solids import MeshBuilder
from synth.world.vectors import rotation

_LEFT_RIGHT = np.array([1.0, -1.0])
_SIDEWAYS = np.outer(_LEFT_RIGHT, [0, 1, 0])
_THIGH_M, _SHIN_M, _UPPER_ARM_M, _FOREARM_M = 0.43, 0.42, 0.29, 0.26
_SADDLE_M = 0.92
# Ranges in radians: the torso's lean; thigh, knee, leg spread; arm, elbow, arm spread.
_POSES = {
    "stand": [(0, 0.12), (-0.1, 0.15), (0, 0.2), (0, 0.14), (-0.2, 0.3), (0, 2), (0.06, 0.25)],
    "play": [(0, 0.7), (-0.5, 0.9), (0.1, 1.1), (0.05, 0.35), (-0.7, 2), (0, 1.5), (0.1, 0.8)],
    "wave": [(-0.1, 0.1), (-0.1, 0.1), (0, 0.1), (0.05, 0.2), (2.4, 3.1), (0, 0.4), (0.3, 1)],
    "sit": [(-0.2, 0.4), (1.6, 2.2), (0.3, 1.7), (0, 0.4), (-0.3, 0.7), (0.3, 1.4), (0.1, 0.3)],
    "crouch": [(0.4, 1), (1.2, 1.9), (1.9, 2.5), (0.1, 0.4), (0.3, 1), (0, 1), (0.1, 0.4)],
    "ride": [(0.2, 0.6), (0.5, 1.2), (0.8, 1.4), (0.1, 0.2), (0.7, 0.9), (0.1, 0.4), (0.1, 0.2)],
    "lie": [(0, 0.1), (0, 0.4), (0, 0.6), (0, 0.3), (-0.1, 0.3), (0, 0.5), (0.1, 1.4)],
    "curl": [(0.3, 0.7), (1, 1.8), (1.4, 2.3), (0, 0.05), (0.6, 1.3), (1, 2.2), (0, 0.1)],
    "swim": [(0.1, 1.3), (-1.2, 0), (0, 0.4), (0, 0.3), (1.3, 2), (0, 0.8), (0.3, 1.2)],
}


class _Skeleton(NamedTuple):
    """Points from the pelvis; each limb is a left and a right row."""

    torso: np.ndarray  # its rotation
    legs: np.ndarray  # (2, 3, 3): hip, knee, ankle
    arms: np.ndarray  # shoulder, elbow, wrist
    toes: np.ndarray  # direction of each foot


def _limb(swing: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Unit vectors of a left and right limb that hang down, swung forward and spread outward."""
    along = np.cos(spread)
    return np.array([np.sin(swing) * along, np.sin(spread) * _LEFT_RIGHT, -np.cos(swing) * along]).T


def _joints(pose: str, phase: float, rng: Generator) -> tuple[float, list[np.ndarray]]:
    def pair(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, 2)

    if pose in _POSES:
        lean, *ranges = _POSES[pose]
        return rng.uniform(*lean), [pair(*limits) for limits in ranges]
    vigour = rng.uniform(0.28, 0.45) if pose == "walk" else rng.uniform(0.6, 0.85)
    stride = np.sin(2 * np.pi * phase) * _LEFT_RIGHT * vigour
    knee = (1 + np.cos(2 * np.pi * phase) * _LEFT_RIGHT) ** 2 * vigour * 0.55 + 0.08
    elbow = 0.15 + 1.7 * pair(0, 1) ** 3 if pose == "walk" else pair(1.2, 1.7)
    swing = -stride * rng.uniform(0.2, 1)
    return vigour**2 / 2, [stride + 0.1, knee, pair(-0.02, 0.06), swing, elbow, pair(0.06, 0.2)]


def _skeleton(pose: str, phase: float, width: float, rng: Generator) -> _Skeleton:
    lean, (thigh, knee, stance, arm, elbow, spread) = _joints(pose, phase + rng.random(), rng)
    torso = rotation(rng.uniform(-0.2, 0.2), lean, rng.uniform(-0.04, 0.04))
    legs = [0.088 * width * _SIDEWAYS, _THIGH_M * _limb(thigh, stance)]
    legs.append(_SHIN_M * _limb(thigh - knee, stance / 2))
    arms = [
        (0.172 * width * _SIDEWAYS + (0, 0, 0.455)) @ torso.T,
        _UPPER_ARM_M * _limb(arm, spread),
    ]
    arms.append(_FOREARM_M * _limb(arm + elbow, spread - 0.35 * elbow))
    toes = _limb((thigh - knee) * 0.7 + np.pi / 2, stance + 0.1)
    return _Skeleton(torso, np.stack(legs, 1).cumsum(1), np.stack(arms, 1).cumsum(1), toes)


# Stations along a limb, as weights of its three joints.
_LEG = np.array([(1, 0, 0), (0.35, 0.65, 0), (0, 1, 0), (0, 0.65, 0.35), (0, 0, 1)])
_ARM = np.array(
    [
        *((1.07, -0.07, 0), (0.96, 0.04, 0), (0.45, 0.55, 0), (0, 1, 0)),
        *((0, 0, 1), (0, -0.3, 1.3), (0, -0.65, 1.65)),
    ]
)


def _dress(
    builder: MeshBuilder,
    body: _Skeleton,
    size: tuple[float, float],
    coat: bool,
    rng: Generator,
    fine: Generator | None,
) -> None:
    """Cloth is warmest where it lies on the body: the shoulders, the chest and the thighs."""
    (width, depth), sides = size, 12 if fine else 6
    top, sleeve = ("coat", "sleeve") if coat else ("shirt", "shirt")
    bare_arms, shorts, skirt = rng.random(3) < ((0, 0, 0.1) if coat else (0.6, 0.3, 0.12))
    creases = (fine, rng.uniform(0.02, 0.07)) if fine else None
    hem_m = rng.uniform(0.25, 0.45) if skirt else rng.uniform(0.02, 0.16 if coat else 0.1)
    flare, waist, cuff = 1 + hem_m * 0.7, rng.uniform(0.86, 1.05), rng.uniform(0.042, 0.065)
    heights_m = [-hem_m, -hem_m, 0.05, 0.18, 0.36, 0.47, 0.545]
    trunk = np.array(
        [
            *((0.1, 0.06, 1), (0.175 * flare, 0.118 * flare, 0.55), (0.172, 0.12, 0.85)),
            *((0.165 * waist, 0.12 * waist, 0.8), (0.172, 0.122, 1.1), (0.172, 0.088, 1.3)),
            (0.055, 0.055, 1.6),
        ]
    ) * (width, depth, 1)
    trunk[:, 2] *= rng.uniform(0.75, 1.25, len(trunk))
    spine = np.outer(heights_m, body.torso[:, 2])
    builder.loft(spine, trunk, top, sides, body.torso[:, 1], 0.25, creases)

    girth = (width + depth) / 2
    calf = 0.054 if shorts or skirt else (0.066 + cuff) / 2
    radii_m = np.array([0.094, 0.08, 0.06, calf, 0.036 if shorts or skirt else cuff]) * girth
    bare = "bare_limb" if shorts or (skirt and not coat) else "trousers"
    warmth = (1,) * 5 if bare == "bare_limb" else (1, 1.25, 1, 0.95, 0.55)
    stations = np.column_stack([radii_m, radii_m * 1.05, warmth])
    cloth = ["trousers", "trousers" if rng.random() < 0.5 else bare, bare, bare]
    builder.loft(_LEG @ body.legs, stations, cloth, sides * 2 // 3, creases=creases)

    forearm, hand = "bare_limb" if bare_arms else sleeve, "bare_limb"
    hand = "sleeve" if coat and rng.random() < 0.3 else hand
    radii_m = np.array([0, 0.056, 0.052, 0.045, 0.03, 0.038, 0.012]) * girth
    radii_m[:5] *= 1.15 if coat else 1
    stations = np.column_stack([radii_m, radii_m, (1.2, 1.2, 1, 1, 0.95, 1, 0.85)])
    cloth = [sleeve, sleeve, forearm, forearm, hand, hand]
    gentler = creases and (creases[0], creases[1] * (0.3 if bare_arms else 1))
    builder.loft(_ARM @ body.arms, stations, cloth, sides * 2 // 3, (0.3, 1, 0), creases=gentler)

    if rng.random() < 0.35 * coat:  # it hangs open over warmer clothes
        chest = body.torso @ (0.112 * depth, 0, 0.27)
        builder.blob(chest, (0.025, rng.uniform(0.03, 0.08), 0.25), "shirt", sides, body.torso)


def _head(builder: MeshBuilder, torso: np.ndarray, coat: bool, rng: Generator, sides: int) -> None:
    turn = torso @ rotation(rng.normal(0, 0.4), rng.uniform(-0.1, 0.4))
    neck = torso @ (0.005, 0, 0.55)
    centre = neck + turn @ (0.015, 0, 0.125)
    builder.tube(neck - torso[:, 2] * 0.04, centre, 0.05, "skin", max(4, sides - 3))
    builder.blob(centre, (0.097, 0.077, 0.115), "skin", sides, turn)
    style = rng.choice(4, p=(0.4, 0.27, 0.25, 0.08) if coat else (0.55, 0.33, 0.12, 0))
    cover, offset_m, radii_m = (
        ("hair", (-0.018, 0, 0.028), (0.098, 0.083, 0.098)),
        ("hair", (-0.04, 0, -0.02), (0.098, 0.098, 0.155)),
        ("hat", (-0.006, 0, 0.06), (0.108, 0.088, 0.075)),
        ("coat" if coat else "hat", (-0.04, 0, 0.005), (0.118, 0.108, 0.135)),
    )[style]
    builder.blob(centre + turn @ offset_m, radii_m, cover, sides, turn)
    if rng.random() < 0.25 and sides > 6:  # glasses are opaque to heat
        builder.blob(centre + turn @ (0.08, 0, 0.015), (0.025, 0.068, 0.02), "bag", 6, turn)


def _luggage(
    builder: MeshBuilder, body: _Skeleton, depth: float, rng: Generator, sides: int
) -> None:
    choice, size = rng.random(), rng.uniform(0.8, 1.2)
    if choice < 0.25:
        spine = np.array([(-0.11 * depth - 0.06, 0, z) for z in (0.05, 0.07, 0.35, 0.46)])
        pack = np.array([(0, 0, 1), (0.15, 0.1, 0.7), (0.14, 0.08, 1), (0, 0, 1.5)]) * (
            size,
            size,
            1,
        )
        builder.loft(spine @ body.torso.T, pack, "bag", sides, body.torso[:, 1], 0.5)
        if sides > 6:
            straps = (0.1 * _SIDEWAYS + (0.085 * depth, 0, 0.38)) @ body.torso.T
            builder.blob(straps, (0.045, 0.028, 0.15), "bag", 6, body.torso)
    elif choice < 0.35:
        builder.blob(
            body.torso @ (0, 0.22, 0.05), np.multiply((0.17, 0.06, 0.14), size), "bag", sides
        )
    elif choice < 0.43:
        builder.box(body.arms[1, 2] - (0, 0.03, 0.25), np.multiply((0.32, 0.12, 0.32), size), "bag")


def person(rng: Generator, pose: str, coat: bool, near: bool, phase: float = 0.0) -> Mesh:
    """About 1.72 m tall. `phase` runs from 0 to 1 through a stride."""
    width, depth = rng.uniform(0.9, 1.18) * rng.uniform(0.95, 1.1, 2) * (1.08 if coat else 1)
    body, sides = _skeleton(pose, phase, width, rng), 10 if near else 5
    clothes = ("coat", "sleeve", "shirt") if coat else ("shirt",)
    builder = MeshBuilder(
        [*clothes, "trousers", "skin", "bare_limb", "hair", "hat", "bag", "shoes"]
    )
    _dress(builder, body, (width, depth), coat, rng, rng.spawn(1)[0] if near else None)
    _head(builder, body.torso, coat, rng, sides)
    if pose not in ("lie", "swim"):
        _luggage(builder, body, depth, rng, sides)
    builder.start_detail(0.25)
    soles = body.legs[:, 2, None] + body.toes[:, None] * [[-0.07], [-0.04], [0.12], [0.2]]
    shoe = [(0, 0, 1), (0.045, 0.055, 1.2), (0.05, 0.035, 0.9), (0, 0, 0.6)]
    builder.loft(soles - (0, 0, 0.03), shoe, "shoes", sides - 1)

    mesh = builder.build(Outline("box", 0.6))
    if pose in ("lie", "curl"):
        roll = (
            rng.choice([-1.5, 1.5])
            if pose == "curl"
            else rng.choice([0, np.pi]) + rng.normal(0, 0.4)
        )
        mesh.turn(rotation(0, -np.pi / 2, 0) @ rotation(roll))
    heights_m = mesh.corners[..., POINT][..., 2]
    if pose == "swim":
        heights_m -= 0.46 * body.torso[2, 2]
        mesh.corners[..., HEAT] *= 0.6  # wet
        return mesh.above_water()
    heights_m += _SADDLE_M if pose == "ride" else -heights_m.min()
    return mesh
