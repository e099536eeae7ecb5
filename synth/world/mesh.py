"""Triangle meshes, and the solids that procedural assets are made from.

Metres, with x forward, y left and z up; an asset stands on z = 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Part(NamedTuple):
    material: str
    colour: tuple[float, float, float] | None = None  # linear RGB; None draws the material's


@dataclass(frozen=True, eq=False)
class Mesh:
    """Unshared triangles, counter-clockwise from outside."""

    # (faces, 3, 8) float32: position, normal, share of the part's engine heat, openness to the sky
    corners: np.ndarray
    part: np.ndarray  # (faces,) index into `parts`
    two_sided: np.ndarray  # (faces,) bool
    parts: tuple[Part, ...]
    essential_faces: int  # the faces after these are detail that thins out with distance
    detail_m: float = 0.0  # the size of that detail
    solid_share: float = (
        0.0  # if above 0, its bounding box at this scale casts much the same shadow
    )

    @cached_property
    def bounds(self) -> np.ndarray:
        """The lowest and highest corner of the bounding box."""
        points = self.corners[..., :3].reshape(-1, 3)
        return np.stack([points.min(0), points.max(0)])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt((vectors * vectors).sum(-1, keepdims=True)), 1e-9)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`np.cross`, without its overhead on small arrays."""
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


def rotation(yaw: ArrayLike, pitch: ArrayLike = 0.0, roll: ArrayLike = 0.0) -> np.ndarray:
    """Matrices that roll about x, then pitch x downward, then turn about z. Radians."""
    angles = np.array(np.broadcast_arrays(yaw, pitch, roll), float)
    (cy, cp, cr), (sy, sp, sr) = np.cos(angles), np.sin(angles)
    rows = [
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
        [-sp, cp * sr, cp * cr],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def grid_triangles(grid: np.ndarray) -> np.ndarray:
    """Two triangles for each cell of (..., rows, columns, values), cell by cell."""
    a, b = grid[..., :-1, :-1, :], grid[..., :-1, 1:, :]
    c, d = grid[..., 1:, 1:, :], grid[..., 1:, :-1, :]
    return np.stack([a, b, c, a, c, d], -2).reshape(-1, 3, grid.shape[-1])


@cache
def _unit_box() -> np.ndarray:
    top = grid_triangles(np.array([[[-1, -1, 1], [1, -1, 1]], [[-1, 1, 1], [1, 1, 1]]]) / 2)
    sides = [np.roll(top, axis, -1) for axis in range(3)]
    return np.concatenate(sides + [-side[:, ::-1] for side in sides])


@cache
def _unit_sphere(sides: int) -> np.ndarray:
    around = np.linspace(0, 2 * np.pi, sides + 1)
    up = np.linspace(-np.pi / 2, np.pi / 2, sides // 2 + 2)[:, None]
    grid = np.broadcast_arrays(np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up))
    triangles = grid_triangles(np.stack(grid, -1))
    return triangles[np.abs(cross(*np.diff(triangles, axis=1).swapaxes(0, 1))).sum(-1) > 1e-9]


def _rows(values: ArrayLike) -> np.ndarray:
    return np.asarray(values, float).reshape(-1, 3)


class MeshBuilder:
    """Collects solids. Each method takes one solid or arrays of many."""

    def __init__(self) -> None:
        self._corners: list[np.ndarray] = []
        self._part: list[np.ndarray] = []
        self._two_sided: list[np.ndarray] = []
        self._parts: dict[Part, int] = {}
        self._essential_faces: int | None = None
        self._detail_m = 0.0

    def triangles(
        self,
        points: ArrayLike,
        material: str | Part | Sequence[str],
        normals: ArrayLike | None = None,
        heat: ArrayLike = 1.0,
        openness: ArrayLike = 1.0,
        two_sided: bool = False,
    ) -> None:
        """Add (faces, 3, 3) points, of one material or one a face. Flat-shaded without normals."""
        xyz = np.asarray(points, float).reshape(-1, 3, 3)
        corners = np.empty((len(xyz), 3, 8), np.float32)
        corners[..., :3] = xyz
        if normals is None:
            normals = unit(cross(xyz[:, 1] - xyz[:, 0], xyz[:, 2] - xyz[:, 0]))[:, None]
        corners[..., 3:6], corners[..., 6], corners[..., 7] = normals, heat, openness
        names = [material] if isinstance(material, str | Part) else material
        parts = [name if isinstance(name, Part) else Part(name) for name in names]
        slots = [self._parts.setdefault(part, len(self._parts)) for part in parts]
        self._corners.append(corners)
        self._part.append(np.full(len(xyz), slots, np.int32))
        self._two_sided.append(np.full(len(xyz), two_sided))

    def quads(self, points: ArrayLike, material: str, two_sided: bool = False) -> None:
        corners = np.asarray(points, float).reshape(-1, 4, 3)
        self.triangles(corners[:, [0, 1, 2, 0, 2, 3]], material, two_sided=two_sided)

    def box(
        self, centre: ArrayLike, size: ArrayLike, material: str, pitch: float = 0, heat: float = 1
    ) -> None:
        shape = _unit_box() * _rows(size)[:, None, None]
        shape = shape @ rotation(0, pitch).T if pitch else shape
        self.triangles(shape + _rows(centre)[:, None, None], material, heat=heat)

    def blob(
        self,
        centre: ArrayLike,
        radii: ArrayLike,
        material: str,
        sides: int = 6,
        turn: np.ndarray | None = None,
        openness: float = 1.0,
    ) -> None:
        """An ellipsoid, rotated by the matrix `turn`."""
        size = _rows(radii)[:, None, None]
        shape, normals = _unit_sphere(sides) * size, unit(_unit_sphere(sides) / size)
        if turn is not None:
            shape, normals = shape @ turn.T, normals @ turn.T
        points = shape + _rows(centre)[:, None, None]
        normals = np.broadcast_to(normals, points.shape).reshape(-1, 3, 3)
        self.triangles(points, material, normals, openness=openness)

    def tube(
        self,
        start: ArrayLike,
        end: ArrayLike,
        radius: ArrayLike,
        material: str,
        sides: int = 5,
        taper: float = 1.0,
        capped: bool = False,
    ) -> None:
        """A cylinder whose far end has `taper` times the radius."""
        first, last = np.broadcast_arrays(_rows(start), _rows(end))
        axis = unit(last - first)
        across = unit(cross(axis, np.array([0.011, 0.017, 1.0])))
        angle = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
        outward = np.cos(angle) * across[:, None] + np.sin(angle) * cross(axis, across)[:, None]
        offset = outward * np.reshape(radius, (-1, 1, 1))
        rings = np.stack([first[:, None] + offset, last[:, None] + offset * taper], 1)
        normals = grid_triangles(np.stack([outward, outward], 1))
        self.triangles(grid_triangles(rings), material, normals)
        if capped:
            fan = np.array([[0, corner, corner + 1] for corner in range(1, sides - 1)])
            self.triangles(np.stack([rings[:, 1, fan], rings[:, 0, fan[:, ::-1]]]), material)

    def start_detail(self, size_m: float) -> None:
        """What is added from here on may be dropped, last first, once it is under a pixel."""
        self._essential_faces, self._detail_m = sum(map(len, self._part)), size_m

    def build(self, solid_share: float = 0.0) -> Mesh:
        part = np.concatenate(self._part)
        return Mesh(
            np.concatenate(self._corners),
            part,
            np.concatenate(self._two_sided),
            tuple(self._parts),
            len(part) if self._essential_faces is None else self._essential_faces,
            self._detail_m,
            solid_share,
        )
