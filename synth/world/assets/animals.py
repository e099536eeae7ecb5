"""Four-legged animals. A species is a row of proportions in `configs/world.yaml`."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from synth.world.mesh import POINT, Mesh, Outline
from synth.world.solids import MeshBuilder
from synth.world.vectors import rotation

_LEFT_RIGHT = np.array([[1, 1, 1], [1, -1, 1]])
# From the rump to the chest: position, girth and heat. Flanks and shoulders lose the most.
_BARREL = np.array(
    [(-0.5, 0, 0.8), (-0.45, 0.68, 0.8), (-0.27, 0.97, 0.9), (0, 1, 1.1), (0.3, 0.96, 1.05)]
    + [(0.45, 0.68, 1.1), (0.5, 0, 1.1)]
)


def _legs(
    builder: MeshBuilder,
    hips: np.ndarray,
    radius_m: float,
    swing: np.ndarray | None,
    hides: list[str],
    sides: int,
) -> None:
    """From four hips to the ground; without a swing they are folded beside the body."""
    drop_m = hips[0, 2]
    if swing is None:
        feet = hips * (1, 2.2, 0) + (drop_m, 0, radius_m)
        knees = hips * (1, 2, 0.4) + (drop_m * 0.6, 0, 0)
    else:
        feet = hips * (1, 1, 0) + np.outer(swing, (drop_m, 0, 0))
        knees = hips * 0.42 + feet * 0.58 + np.outer(np.sign(hips[:, 0]), (0.06 * drop_m, 0, 0))
    stations = np.array([(1.7, 2.6, 1.1), (1, 1.1, 0.9), (0.8, 0.9, 0.6)]) * (radius_m, radius_m, 1)
    builder.loft(np.stack([hips, knees, feet], 1), stations, hides, sides)


def _ornaments(
    builder: MeshBuilder, features: Sequence[str], poll: np.ndarray, muzzle: np.ndarray
) -> None:
    head_m = float(np.linalg.norm(muzzle - poll))

    def beside(*offset: float) -> np.ndarray:
        return poll + np.multiply(offset, head_m) * _LEFT_RIGHT

    if "trunk" in features:
        tip = muzzle * (1, 1, 0.15) + (0.2 * head_m, 0, 0)
        builder.tube(muzzle * 0.8 + poll * 0.2, tip, 0.17 * head_m, "bare_hide", taper=0.4)
        builder.blob(
            beside(-0.2, 0.45, -0.15), np.multiply((0.25, 0.22, 0.55), head_m), "bare_hide"
        )
    else:
        builder.tube(poll, beside(-0.1, 0.5, 0.3), 0.12 * head_m, "short_fur", 3, 0.4)
    if "horns" in features:
        builder.tube(poll, beside(-0.3, 0.35, 1.1), 0.06 * head_m, "horn", 3, 0.3)
    if "antlers" in features:
        forks = beside(-0.3, 0.4, 0.6)
        builder.tube(poll, forks, 0.05 * head_m, "horn", 3)
        for tip in (beside(0.2, 0.5, 1), beside(-0.6, 0.7, 1.2)):
            builder.tube(forks, tip, 0.05 * head_m, "horn", 3, 0.3)


def quadruped(
    rng: Generator,
    pose: str,
    near: bool,
    body_m: Sequence[float],
    shoulder_m: float,
    neck_m: float,
    head_m: float,
    leg_m: float,
    neck_deg: float = 30,
    hide: str = "fur",
    features: Sequence[str] = (),
    phase: float = 0.0,
) -> Mesh:
    """`body_m` is the barrel's length, width and depth, and `leg_m` a shin's radius."""
    length_m, width_m, depth_m = np.multiply(body_m, rng.uniform(0.9, 1.1, 3))
    bedded, sides = pose == "lie", 10 if near else 6
    width_m *= 1.2 if bedded else 1
    middle_m = depth_m * 0.42 if bedded else shoulder_m - depth_m / 2
    bend = rng.normal(0, 0.5 if bedded else 0.12)
    builder, fine = MeshBuilder([hide, "short_fur", "horn"]), rng.spawn(1)[0] if near else None
    points = "short_fur" if hide in ("fur", "wool") else hide  # the face and the shins
    along, girth, heat = _BARREL.T
    spine = np.column_stack([along * length_m, bend * along**2 * length_m, 0 * along + middle_m])
    barrel = np.column_stack([girth * width_m / 2, girth * depth_m / 2, heat])
    builder.loft(spine, barrel, hide, sides, creases=(fine, 0.025) if fine else None)

    withers = spine[-3] + (0.08 * length_m, 0, 0.12 * depth_m)
    lift = np.radians(neck_deg) + rng.normal(0, 0.2)
    if pose == "graze":
        lift = -np.arcsin(min((withers[2] - 0.8 * head_m) / (neck_m + 0.2 * depth_m), 0.9))
    look = rng.normal(bend * 1.5, 0.1 if pose == "walk" else 0.4)
    neck, face = rotation(look, -lift)[:, 0], rotation(1.5 * look, 1.2 if pose == "graze" else 0.6)
    poll = withers + neck * (neck_m + 0.2 * depth_m)
    muzzle = poll + face[:, 0] * head_m
    throat = [(0.33 * width_m, 0.36 * depth_m, 1), (0.24 * head_m, 0.3 * head_m, 1.2)]
    builder.loft([withers, poll], throat, hide, sides, face[:, 1])
    skull = np.array([(0, 0, 1), (0.29, 0.33, 1.1), (0.16, 0.18, 1), (0, 0, 0.8)])
    centres = poll + np.outer((-0.25, 0.1, 0.9, 1), muzzle - poll)
    builder.loft(centres, skull * (head_m, head_m, 1), points, sides, face[:, 1])

    hips = np.array(
        [(x * length_m, y * width_m, middle_m) for x in (0.3, -0.33) for y in (0.25, -0.25)]
    )
    stride = np.sin(2 * np.pi * (phase + rng.random() + np.array([0, 0.5, 0.75, 0.25])))
    swing = None if bedded else stride * (0.3 if pose == "walk" else 0.08)
    _legs(builder, hips, leg_m, swing, [hide, points], sides // 2 + 1)
    rump = spine[1] + (0, 0, 0.25 * depth_m)
    tail = np.multiply((-0.25, 0, -0.4), length_m * (1 if "tail" in features else 0.3))
    builder.tube(rump, rump + tail, leg_m * 0.7, hide, 3, 0.5, heat=0.6)
    grown = [name for name in features if name == "trunk" or rng.random() < 0.5]
    _ornaments(builder, grown, poll, muzzle)
    mesh = builder.build(Outline("box", 0.6))
    mesh.corners[..., POINT][..., 2].clip(0, out=mesh.corners[..., POINT][..., 2])
    return mesh
