"""From pieces to few faces, each of about one colour, which decides its material and its heat."""

from __future__ import annotations

import numpy as np

from synth.world.model_files.piece import Piece
from synth.world.surfaces import linear_colour
from synth.world.vectors import cross, unit

FACE = np.dtype(
    [
        *(("points", "f4", (3, 3)), ("normals", "f4", (3, 3)), ("uv", "f4", (3, 2))),
        *(("colour", "f4", 3), ("finish", "i4")),  # the second numbers a material with a texture
    ]
)
FINEST_EDGE = 1 / 40  # of the model's longest side: where a texture stops being followed
ALIKE = 0.12  # distance between two `perceived` colours that pass as one
MAX_COLOURS = 8  # for each material
_POINT, _NORMAL, _TINT, _UV = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 11)
_SAMPLES = np.array([(a, b, 4 - a - b) for a in range(5) for b in range(5 - a)]) * 0.2 + 0.2 / 3
_LINEAR_RGBA = np.column_stack(
    [*[linear_colour(np.arange(256) / 255)] * 3, np.arange(256) / 255]
).astype(np.float32)


def perceived(linear: np.ndarray) -> np.ndarray:
    """Colours on a scale where equal steps look about equal."""
    return np.maximum(linear, 0) ** (1 / 2.2)


def area_vectors(points: np.ndarray) -> np.ndarray:
    return cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]) / 2


def coloured_faces(piece: Piece, most_faces: int, afloat: bool) -> np.ndarray:
    """`FACE` rows, NaN in colour if the file gives none. Faces split where their colour varies."""
    corners = np.ones((len(piece.points), 3, 11), np.float32)
    corners[..., _POINT] = piece.points
    flat = unit(area_vectors(piece.points) * 1e6)[:, None]
    smooth = flat if piece.normals is None else unit(np.nan_to_num(piece.normals))
    corners[..., _NORMAL] = np.where(smooth.any(-1, keepdims=True), smooth, flat)
    if piece.tint is not None:
        corners[..., _TINT] = np.nan_to_num(piece.tint).clip(0, 1)
    if piece.uv is not None:
        corners[..., _UV] = np.nan_to_num(piece.uv)
    corners = _above_water(corners) if afloat else corners
    done, room = [np.zeros(0, FACE)], most_faces - len(corners)
    while len(corners):
        rgba = _sample(corners.mean(1), piece)
        edges = np.linalg.norm(corners[..., _POINT] - corners[:, [1, 2, 0], _POINT], axis=-1)
        split = edges.max(1) > FINEST_EDGE
        samples = _sample(_SAMPLES @ corners[split], piece)
        rgba[split] = samples.mean(1)
        split[split] = np.ptp(perceived(samples), axis=1).max(-1) > 2 * ALIKE
        room -= split.sum()
        split &= room >= 0
        kept = ~split & (rgba[:, 3] >= piece.min_opacity)
        faces = np.zeros(kept.sum(), FACE)
        faces["points"], faces["normals"] = (
            corners[kept, :, _POINT],
            unit(corners[kept, :, _NORMAL]),
        )
        faces["uv"] = corners[kept, :, _UV]
        faces["colour"] = np.nan if piece.tint is piece.texture is None else rgba[kept, :3]
        done.append(faces)
        corners = _halves(corners[split], edges[split].argmax(1))
    return np.concatenate(done)


def _above_water(corners: np.ndarray) -> np.ndarray:
    """Cut at z = 0. What lies under water would otherwise count as hidden."""
    dry = corners[..., 2] > 0
    crossing = dry.any(1) & ~dry.all(1)
    is_tip = dry[crossing].sum(1) == 1
    alone = (dry[crossing] == is_tip[:, None]).argmax(1)  # the corner on its own side
    a, b, c = (corners[crossing, (alone + step) % 3] for step in range(3))
    ab, ac = (a + (end - a) * (a[:, 2] / (a[:, 2] - end[:, 2]))[:, None] for end in (b, c))
    tips, *halves = (np.stack(face, 1) for face in ((a, ab, ac), (ab, b, c), (ab, c, ac)))
    return np.concatenate([corners[dry.all(1)], tips[is_tip], *(half[~is_tip] for half in halves)])


def _sample(values: np.ndarray, piece: Piece) -> np.ndarray:
    rgba = np.ones((*values.shape[:-1], 4), np.float32)
    if piece.texture is not None:
        size_px = piece.texture.shape[1::-1]
        texel = (values[..., _UV] % 1 * size_px).astype(int) % size_px
        rgba = _LINEAR_RGBA[piece.texture[texel[..., 1], texel[..., 0]], np.arange(4)]
        rgba[..., 3] = np.maximum(rgba[..., 3], not piece.min_opacity)
    rgba[..., :3] *= values[..., _TINT]
    return rgba


def _halves(corners: np.ndarray, longest_edge: np.ndarray) -> np.ndarray:
    rows = np.arange(len(corners))
    a, b, c = (corners[rows, (longest_edge + step) % 3] for step in range(3))
    return np.concatenate([np.stack([a, (a + b) / 2, c], 1), np.stack([(a + b) / 2, b, c], 1)])


def simplified(faces: np.ndarray, most_faces: int) -> np.ndarray:
    """Merge the corners in each cell of a grid that coarsens until few enough faces are left."""
    cells = 256.0  # along the longest side
    while len(faces) > most_faces:
        points = faces["points"].reshape(-1, 3)
        cell = ((points - points.min(0)) * cells).astype(np.int64) @ [1, 2**10, 2**20]
        vertex = np.unique(cell, return_inverse=True)[1]
        sums = np.column_stack([np.bincount(vertex, axis) for axis in points.T])
        merged, vertex = sums / np.bincount(vertex)[:, None], vertex.reshape(-1, 3)
        low, middle, high = np.sort(vertex).T
        whole = np.flatnonzero((low < middle) & (middle < high))
        triple = np.column_stack([low, middle, high])[whole]
        kept = whole[np.sort(np.unique(triple, axis=0, return_index=True)[1])]
        faces = faces[kept]
        faces["points"] = merged[vertex[kept]]
        cells *= np.clip(np.sqrt(most_faces / max(len(faces), 1)), 0.5, 0.9)
    return faces


def palette(faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The few colours that cover most of the area, and each face's nearest."""
    colours, areas = (
        perceived(faces["colour"]),
        np.linalg.norm(area_vectors(faces["points"]), axis=1),
    )
    bins = np.unique((colours * 15).round().astype(int) @ [1, 16, 256], return_inverse=True)[1]
    chosen: list[np.ndarray] = []
    distances, uncovered = [], areas + 1e-12
    while uncovered.any() and len(chosen) < MAX_COLOURS:
        commonest = bins == np.bincount(bins, uncovered).argmax()
        chosen.append(np.average(faces["colour"][commonest], 0, uncovered[commonest]))
        distances.append(np.linalg.norm(colours - perceived(chosen[-1]), axis=1))
        uncovered[commonest | (distances[-1] < ALIKE)] = 0
    return np.array(chosen), np.argmin(distances, 0)
