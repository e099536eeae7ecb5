"""The solids that procedural assets are made from."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from synth.world.mesh import (
    CORNER_COLUMNS,
    HEAT,
    NORMAL,
    OPENNESS,
    POINT,
    Mesh,
    MeshPart,
    Outline,
)
from synth.world.vectors import cross, rotation, unit

_ALMOST_UP = np.array([0.011, 0.017, 1.0])


@cache
def _grid_indices(rows: int, columns: int) -> np.ndarray:
    a = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1, None]
    return (a + (0, 1, columns + 1, 0, columns + 1, columns)).ravel()


def grid_triangles(grid: np.ndarray) -> np.ndarray:
    """Two triangles for each cell of (..., rows, columns, values), cell by cell."""
    rows, columns, values = grid.shape[-3:]
    flat = grid.reshape(-1, rows * columns, values)
    return flat.take(_grid_indices(rows, columns), 1).reshape(-1, 3, values)


def _flat_normals(points: np.ndarray) -> np.ndarray:
    return unit(cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]))[:, None]


@cache
def _unit_box() -> tuple[np.ndarray, np.ndarray]:
    top = grid_triangles(np.array([[[-1, -1, 1], [1, -1, 1]], [[-1, 1, 1], [1, 1, 1]]]) / 2)
    sides = [np.roll(top, axis, -1) for axis in range(3)]
    points = np.concatenate(sides + [-side[:, ::-1] for side in sides])
    return points, _flat_normals(points)


@cache
def _unit_sphere(sides: int) -> np.ndarray:
    around = np.linspace(0, 2 * np.pi, sides + 1)
    up = np.linspace(-np.pi / 2, np.pi / 2, sides // 2 + 2)[:, None]
    grid = np.broadcast_arrays(np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up))
    triangles = grid_triangles(np.stack(grid, -1))
    return triangles[np.abs(cross(*np.diff(triangles, axis=1).swapaxes(0, 1))).sum(-1) > 1e-9]


@cache
def _circle(sides: int, squareness: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Cosines and sines as columns, closed; `squareness` of 1 pushes them onto a square."""
    angle = (np.arange(sides + 1)[:, None] % sides + 0.5) * 2 * np.pi / sides
    cos, sin = np.cos(angle), np.sin(angle)
    stretch = np.maximum(abs(cos), abs(sin)) ** -squareness
    # A polygon inside the circle would be thinner than the thing it stands for.
    stretch *= np.sqrt(2 * np.pi / sides / np.sin(2 * np.pi / sides))
    return cos * stretch, sin * stretch


@cache
def _differences(count: int, closed: bool) -> np.ndarray:
    """The matrix that gives each of a row of points the direction between its neighbours."""
    step, rows = np.arange(count), np.eye(count)
    if closed:  # the last point repeats the first
        return rows[(step + 1) % (count - 1)] - rows[(step - 1) % (count - 1)]
    return (
        rows[np.clip(step + 1, min(2, count - 1), count - 1)]
        - rows[np.clip(step - 1, 0, max(count - 3, 0))]
    )


@cache
def _subdivision(count: int, pieces: int) -> np.ndarray:
    """The matrix that cuts each segment of a row of points into equal pieces."""
    positions = np.arange((count - 1) * pieces + 1)[:, None] / pieces
    return np.maximum(1 - np.abs(positions - np.arange(count)), 0)


def _rows(values: ArrayLike) -> np.ndarray:
    return np.asarray(values, float).reshape(-1, 3)


class MeshBuilder:
    """Collects solids. Each method takes one solid or arrays of many.

    An asset's near and far meshes must have the same parts, so it may name them all at the start.
    """

    def __init__(self, materials: Iterable[str] = ()) -> None:
        self._corners: list[np.ndarray] = []
        self._part: list[np.ndarray] = []
        self._two_sided: list[bool] = []
        self._uv: dict[int, np.ndarray] = {}
        self._parts: dict[str | MeshPart, int] = {}
        self._essential_faces: int | None = None
        self._detail_m = 0.0
        self._slots(list(materials))

    def _slots(self, materials: Sequence[str | MeshPart]) -> list[int]:
        return [self._parts.setdefault(name, len(self._parts)) for name in materials]

    def add(
        self, corners: np.ndarray, material: str | MeshPart | Sequence[str], two_sided: bool = False
    ) -> None:
        """Add finished corners. Several materials take equal shares of the faces, in turn."""
        slots = self._slots([material] if isinstance(material, str | MeshPart) else material)
        self._corners.append(corners)
        self._part.append(np.array(slots, np.int32).repeat(len(corners) // len(slots)))
        self._two_sided.append(two_sided)

    def triangles(
        self,
        points: ArrayLike,
        material: str | MeshPart | Sequence[str],
        normals: ArrayLike | None = None,
        heat: ArrayLike = 1.0,
        openness: ArrayLike = 1.0,
        two_sided: bool = False,
        uv: np.ndarray | None = None,
    ) -> None:
        """Add (..., 3, 3) points. They are flat-shaded without normals."""
        xyz = np.asarray(points, float)
        if normals is None:
            xyz = xyz.reshape(-1, 3, 3)
            normals = _flat_normals(xyz)
        corners = np.empty((*xyz.shape[:-1], CORNER_COLUMNS), np.float32)
        corners[..., POINT], corners[..., NORMAL] = xyz, normals
        corners[..., HEAT], corners[..., OPENNESS] = heat, openness
        if uv is not None:
            self._uv[len(self._corners)] = uv
        self.add(corners.reshape(-1, 3, CORNER_COLUMNS), material, two_sided)

    def quads(
        self, points: ArrayLike, material: str, two_sided: bool = False, heat: float = 1
    ) -> None:
        corners = np.asarray(points, float).reshape(-1, 4, 3).take([0, 1, 2, 0, 2, 3], 1)
        self.triangles(corners, material, heat=heat, two_sided=two_sided)

    def box(
        self, centre: ArrayLike, size: ArrayLike, material: str, pitch: float = 0, heat: float = 1
    ) -> None:
        shape, normals = _unit_box()
        shape = shape * _rows(size)[:, None, None]
        if pitch:
            turn = rotation(0, pitch).T
            shape, normals = shape @ turn, normals @ turn
        self.triangles(shape + _rows(centre)[:, None, None], material, normals, heat)

    def blob(
        self,
        centre: ArrayLike,
        radii: ArrayLike,
        material: str,
        sides: int = 6,
        turn: np.ndarray | None = None,
        openness: float = 1.0,
        heat: float = 1.0,
    ) -> None:
        """An ellipsoid, rotated by the matrix `turn`."""
        size = _rows(radii)[:, None, None]
        shape, normals = _unit_sphere(sides) * size, unit(_unit_sphere(sides) / size)
        if turn is not None:
            shape, normals = shape @ turn.T, normals @ turn.T
        self.triangles(shape + _rows(centre)[:, None, None], material, normals, heat, openness)

    def tube(
        self,
        start: ArrayLike,
        end: ArrayLike,
        radius: ArrayLike,
        material: str,
        sides: int = 5,
        taper: float = 1.0,
        capped: bool = False,
        heat: float = 1.0,
    ) -> None:
        """A cylinder whose far end has `taper` times the radius."""
        first, last = _rows(start), _rows(end)
        axis = unit(last - first)
        across, (cos, sin) = unit(cross(axis, _ALMOST_UP)), _circle(sides)
        outward = cos * across[:, None] + sin * cross(axis, across)[:, None]
        offset = outward * np.reshape(radius, (-1, 1, 1))
        grid = np.empty((len(axis), 2, sides + 1, CORNER_COLUMNS), np.float32)
        grid[:, 0, :, POINT] = first[:, None] + offset
        grid[:, 1, :, POINT] = last[:, None] + offset * taper
        grid[..., NORMAL], grid[..., HEAT], grid[..., OPENNESS] = outward[:, None], heat, 1
        self.add(grid_triangles(grid), material)
        if capped:
            fan = np.array([[0, corner, corner + 1] for corner in range(1, sides - 1)])
            rings = grid[..., POINT]
            self.triangles([rings[:, 1, fan], rings[:, 0, fan[:, ::-1]]], material, heat=heat)

    def loft(
        self,
        spine: ArrayLike,
        stations: ArrayLike,
        material: str | Sequence[str],
        sides: int,
        sideways: ArrayLike = (0, 1, 0),
        squareness: float = 0.0,
        creases: tuple[Generator, float] | None = None,
    ) -> None:
        """A smooth skin round one or several (stations, 3) spines. A radius of 0 closes an end.

        Each row of `stations` is the radius toward `sideways`, the other radius, and the heat.
        `material` may name one for each segment. `creases` adds stations, and dents them by this
        share of the radius: dents touch the body, so they are warmer.
        """
        centres, table = np.asarray(spine, float), np.asarray(stations, float)
        centres = centres.reshape(-1, *centres.shape[-2:])
        if creases:
            finer = _subdivision(len(table), 3)
            centres, table = finer @ centres, finer @ table
        along = _differences(len(table), False)
        axis = unit(along @ centres)
        second = unit(cross(axis, np.asarray(sideways, float)))
        first, (cos, sin) = cross(second, axis), _circle(sides, squareness)
        offset = (first * table[:, :1])[:, :, None] * cos + (second * table[:, 1:2])[
            :, :, None
        ] * sin
        heat = table[:, 2:]
        if creases:
            rng, depth = creases
            # Half are creases that run along it, as those of hanging cloth do.
            long_dents = rng.normal(size=(len(centres), len(finer.T), sides + 1))
            dents = 0.5 * rng.normal(size=offset.shape[:-1]) + finer @ long_dents
            dents[..., -1] = dents[..., 0]
            offset, heat = offset * (1 - depth * dents[..., None]), heat * np.exp(3 * depth * dents)
        points = centres[:, :, None] + offset
        lengthwise = (along @ points.swapaxes(1, 2)).swapaxes(1, 2)
        outward = cross(_differences(sides + 1, True) @ points, lengthwise)
        outward += 1e-5 * (points - centres[:, len(table) // 2, None, None])  # at a closed end
        grid = np.empty((*points.shape[:-1], CORNER_COLUMNS), np.float32)
        grid[..., POINT], grid[..., NORMAL] = points, unit(outward)
        grid[..., HEAT], grid[..., OPENNESS] = heat, 1
        names = material if isinstance(material, str) else list(material) * len(centres)
        self.add(grid_triangles(grid), names)

    def start_detail(self, size_m: float) -> None:
        """What is added from here on may be dropped, last first, once it is under a pixel."""
        self._essential_faces, self._detail_m = sum(map(len, self._part)), size_m

    def build(self, outline: Outline | None = None) -> Mesh:
        counts, uv = [len(part) for part in self._part], None
        if self._uv:
            blocks = [self._uv.get(row, np.zeros((n, 3, 2))) for row, n in enumerate(counts)]
            uv = np.concatenate(blocks, dtype=np.float32)
        return Mesh(
            np.concatenate(self._corners),
            np.concatenate(self._part),
            np.array(self._two_sided).repeat(counts),
            tuple(MeshPart(part) if isinstance(part, str) else part for part in self._parts),
            sum(counts) if self._essential_faces is None else self._essential_faces,
            self._detail_m,
            outline,
            uv,
        )
