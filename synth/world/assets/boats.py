"""Boats, floating with their waterline at z = 0."""

import numpy as np
from numpy.random import Generator

from synth.world.mesh import Mesh, Outline
from synth.world.solids import MeshBuilder

# From the stern to the bow: position, and share of the beam.
_PLAN = np.array([(-0.5, 0.8), (-0.25, 0.97), (0.05, 1), (0.3, 0.72), (0.44, 0.3), (0.5, 0.02)])


def _hull(builder: MeshBuilder, length_m: float, beam_m: float, side_m: float, deck: str) -> None:
    x_m, y_m = (_PLAN * (length_m, beam_m / 2)).T
    sheer = np.column_stack([x_m, y_m, side_m * (1 + 1.2 * np.maximum(_PLAN[:, 0], 0) ** 2)])
    waterline, inside = sheer * (0.94, 0.82, 0), sheer * (0.96, 0.8, 1)
    floor, keel = inside * (1, 1, 0.75), inside * (1, 0, 0.75)
    for lower, upper, material in (
        *((waterline, sheer, "boat_hull"), (sheer, inside, "boat_hull")),
        *((inside, floor, "boat_hull"), (floor, keel, deck)),
    ):
        strip = np.stack([lower[:-1], upper[:-1], upper[1:], lower[1:]], 1)
        builder.quads([strip, strip * (1, -1, 1)], material, two_sided=True, heat=0.2)
    stern = np.array([waterline[0], sheer[0]])
    builder.quads([*stern, *stern[::-1] * (1, -1, 1)], "boat_hull", two_sided=True)


def _cabin(builder: MeshBuilder, centre_m: float, size_m: np.ndarray, deck_m: float) -> None:
    middle = np.array([centre_m, 0, deck_m + size_m[2] / 2])
    builder.box(middle, size_m, "boat_hull", heat=0.4)
    builder.box(middle + (0, 0, 0.2 * size_m[2]), size_m * (1.02, 1.03, 0.3), "window")
    builder.box(middle + (0, 0, size_m[2] / 2), size_m * (1.1, 1.08, 0.06), "boat_deck")


def boat(rng: Generator) -> Mesh:
    """A dinghy, a motor boat, a yacht or a working boat."""
    builder, style = MeshBuilder(), rng.choice(4, p=(0.25, 0.35, 0.22, 0.18))
    length_m = rng.uniform(*((3, 6), (5.5, 11), (7, 13), (11, 24))[style])
    beam_m, side_m = 0.9 + 0.22 * length_m, 0.25 + 0.075 * length_m
    _hull(builder, length_m, beam_m, side_m, str(rng.choice(["boat_deck", "boat_deck", "wood"])))
    if style < 2:
        builder.box((-length_m / 2 - 0.15, 0, side_m), (0.55, 0.4, 0.7), "boat_engine")
        builder.box(
            [(x * length_m, 0, side_m * 0.85) for x in (-0.3, 0)], (0.35, beam_m * 0.8, 0.1), "wood"
        )
    if style:
        size_m = np.array(
            [rng.uniform(0.2, 0.4) * length_m, 0.6 * beam_m, (0, 1.2, 0.6, 2.4)[style]]
        )
        _cabin(builder, rng.uniform(-0.15, 0.12) * length_m, size_m, side_m * 0.75)
    if style == 2:
        foot, top = np.array([(0.1 * length_m, 0, side_m + 1), (0.1 * length_m, 0, 1.2 * length_m)])
        clew = foot + (-0.42 * length_m, rng.uniform(-1, 1), 0)
        builder.tube([foot - (0, 0, 1), foot], [top, clew], 0.08, "bare_metal", 4)
        if rng.random() < 0.35:
            builder.triangles([foot, clew, top], "tarpaulin", two_sided=True)
    if style == 3:
        builder.tube(
            (-0.2 * length_m, 0, side_m), (-0.2 * length_m, 0, side_m + 3.5), 0.3, "boat_engine"
        )
        builder.tube(
            (0.2 * length_m, 0, side_m), (0.2 * length_m, 0, side_m + 5), 0.1, "painted_metal", 4
        )
        builder.box((-0.35 * length_m, 0, side_m), (2, beam_m / 2, 1), "machinery")
    return builder.build(Outline("box", 0.7))
