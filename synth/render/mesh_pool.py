"""The triangles of every mesh that this process has drawn lately, in the form that kernels read."""

from collections.abc import Callable, Hashable
from functools import cache

import numpy as np

from synth.render.compiled import f64, kernel
from synth.render.shading.scalar import along, dot, scaled
from synth.world.mesh import HEAT, NORMAL, OPENNESS, Mesh

BLOCK_FACES = 32
# For visibility: a block of faces, with each coordinate side by side.
BLOCK = np.dtype([("points", "f4", (3, 3, BLOCK_FACES)), ("two_sided", "f4", BLOCK_FACES)])
# For shading. A point's dot product with `to_second`, plus its last value, is that corner's weight.
FACE = np.dtype(
    [
        *(("to_second", "f4", 4), ("to_third", "f4", 4)),
        *(("normals", "f4", (3, 3)), ("heat", "f4", 3), ("openness", "f4", 3)),
        *(("uv", "f4", (2, 3)), ("uv_per_m", "f4"), ("padding", "f4", 2)),
    ]
)
POOLED = np.dtype(
    [("first_block", "i4"), ("faces", "i4"), ("essential_faces", "i4"), ("detail_m", "f4")]
)
_USUAL_BLOCKS = 24_000  # 130 MB
_FIRST_NORMAL = NORMAL.start


@kernel
def _store(
    corners: np.ndarray,
    two_sided: np.ndarray,
    uv: np.ndarray,
    blocks: np.ndarray,
    faces: np.ndarray,
) -> None:
    for row in range(len(corners)):
        block = blocks[row // BLOCK_FACES]
        lane = row % BLOCK_FACES
        face = faces[row]
        c = corners[row]
        block["two_sided"][lane] = two_sided[row]
        for corner in range(3):
            face["heat"][corner], face["openness"][corner] = c[corner, HEAT], c[corner, OPENNESS]
            for axis in range(3):
                block["points"][corner, axis, lane] = c[corner, axis]
                face["normals"][axis, corner] = c[corner, _FIRST_NORMAL + axis]
        origin = c[0, 0], c[0, 1], c[0, 2]
        first = along((c[1, 0], c[1, 1], c[1, 2]), origin, -1.0)
        second = along((c[2, 0], c[2, 1], c[2, 2]), origin, -1.0)
        aa, ab, bb = dot(first, first), f64(dot(first, second)), dot(second, second)
        per_area2 = 1.0 / max(f64(aa) * bb - ab * ab, 1e-24)
        one = scaled(along(scaled(first, bb), second, -ab), per_area2)
        other = scaled(along(scaled(second, aa), first, -ab), per_area2)
        for axis in range(3):
            face["to_second"][axis], face["to_third"][axis] = one[axis], other[axis]
        face["to_second"][3], face["to_third"][3] = -dot(one, origin), -dot(other, origin)
        if len(uv):
            t = uv[row]
            for corner in range(3):
                face["uv"][0, corner], face["uv"][1, corner] = t[corner, 0], t[corner, 1]
            area = (t[1, 0] - t[0, 0]) * (t[2, 1] - t[0, 1]) - (t[2, 0] - t[0, 0]) * (
                t[1, 1] - t[0, 1]
            )
            face["uv_per_m"] = np.sqrt(abs(area) * np.sqrt(per_area2))


class MeshPool:
    def __init__(self) -> None:
        self.generation = 0  # changes when earlier places in the pool stop being true
        self._held: dict[Hashable, tuple[int, int, int, float]] = {}
        self._used = 0
        self._allocate(_USUAL_BLOCKS * 2)  # pages that are never written cost nothing

    def _allocate(self, blocks: int) -> None:
        self.blocks, self.faces = np.zeros(blocks, BLOCK), np.zeros(blocks * BLOCK_FACES, FACE)
        self.parts = np.zeros(blocks * BLOCK_FACES, np.int32)

    @property
    def face_count(self) -> int:
        return self._used * BLOCK_FACES

    def tidy(self) -> None:
        """Between pictures: start afresh if it is full."""
        if self._used > _USUAL_BLOCKS:
            self._held.clear()
            self._used, self.generation = 0, self.generation + 1

    def place_of(self, key: Hashable, make: Callable[[], Mesh]) -> tuple[int, int, int, float]:
        """A row of POOLED."""
        if key not in self._held:
            mesh, first = make(), self._used
            count = len(mesh.part)
            self._used += -(-count // BLOCK_FACES)
            if self._used > len(self.blocks):
                before = self.blocks, self.faces, self.parts
                self._allocate(2 * self._used)
                for old, new in zip(before, (self.blocks, self.faces, self.parts), strict=True):
                    new[: len(old)] = old
            uv = np.zeros((0, 3, 2), np.float32) if mesh.uv is None else mesh.uv
            start = first * BLOCK_FACES
            _store(mesh.corners, mesh.two_sided, uv, self.blocks[first:], self.faces[start:])
            self.parts[start : start + count] = mesh.part
            self._held[key] = first, count, mesh.essential_faces, mesh.detail_m
        return self._held[key]


@cache
def mesh_pool() -> MeshPool:
    return MeshPool()
