"""Where a scene's meshes stand at a moment, and the choice of what a view has to draw."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from synth.render import raster
from synth.render.compiled import f32, f64, kernel
from synth.render.mesh_pool import POOLED, mesh_pool
from synth.render.raster import DRAW, Raster
from synth.render.thinning import Thinning
from synth.world.assets.catalogue import CYCLE_STEPS, Asset
from synth.world.ground import Ground, slopes
from synth.world.mesh import Mesh
from synth.world.scene import Cast
from synth.world.solids import MeshBuilder, grid_triangles
from synth.world.vectors import rotation, unit

BY_COVER = -1  # in place of a first surface: the ground's map decides
PLACED = np.dtype(
    [
        *(("position_m", "f8", 3), ("centre_m", "f8", 3)),  # the second of its bounding sphere
        *(("matrix", "f4", (3, 3)), ("inverse", "f4", (3, 3)), ("scale", "f4", 3)),
        *(("radius_m", "f4"), ("ground_m", "f4"), ("near_px_per_m", "f4")),
        ("mesh", "i4"),  # the first of its levels of detail
        ("first_surface", "i4"),
        ("class_id", "i4"),
        *((flag, "?") for flag in ("passing", "repeats", "has_outline")),
    ],
    align=True,
)
_OUTLINE, _FAR, _NEAR = range(_LEVELS := 3)
_MOST_DRAWS = 250_000  # past this, the farthest tiles are left out
_FULL_DETAIL_SAMPLES = 1.6
_SMALLEST_SAMPLES = f32(0.7)  # of radius
_OUTLINE_BELOW_SAMPLES = {"camera": 2.5, "light": 9.0}
_CHUNK_CELLS = 12


@cache
def _scratch_draws() -> np.ndarray:
    return np.empty(_MOST_DRAWS, DRAW)


def _outline_mesh(mesh: Mesh) -> Mesh:
    assert mesh.outline
    builder, sides_m = MeshBuilder(), np.ptp(mesh.bounds, axis=0) * mesh.outline.share
    if mesh.outline.solid == "box":
        builder.box(mesh.bounds.mean(0), sides_m, "")
    else:  # a crown, at the top
        top_m, sides_m[2] = mesh.bounds[1, 2], min(sides_m[2], sides_m[:2].mean())
        builder.blob((*mesh.bounds.mean(0)[:2], top_m - sides_m[2] * 0.55), sides_m / 2, "", 5)
    plain = builder.build()
    plain.part[:] = np.bincount(mesh.part).argmax()
    return plain


def _mesh_of(asset: Asset, step: int, level: int) -> Mesh:
    if level == _OUTLINE:
        return _outline_mesh(asset.mesh)
    return asset.make(step, level == _NEAR) if step or level == _NEAR else asset.mesh


def _terrain_chunks(ground: Ground) -> list[Asset]:
    if ground.is_flat:
        return []
    heights_m, cells = ground.heights_m, len(ground.heights_m)
    east, north = slopes(heights_m, ground.size_m)
    values = np.dstack([heights_m, unit(np.dstack([-east, -north, np.ones_like(east)]))])
    along_m = np.linspace(0, ground.size_m, cells + 1)
    grid = np.dstack(
        [*np.meshgrid(along_m, along_m), np.pad(values, ((0, 1), (0, 1), (0, 0)), "wrap")]
    )
    chunks = []
    for row in range(0, cells, _CHUNK_CELLS):
        for column in range(0, cells, _CHUNK_CELLS):
            piece = grid[row : row + _CHUNK_CELLS + 1, column : column + _CHUNK_CELLS + 1]
            if piece[..., 2].max() > ground.floor_m:
                builder, triangles = MeshBuilder(), grid_triangles(piece)
                builder.triangles(triangles[..., :3], "", triangles[..., 3:])
                chunks.append(Asset.rigid("ground", None, builder.build()))
    return chunks


@kernel
def _cull(
    placed: np.ndarray,
    planes: np.ndarray,
    tiles_m: np.ndarray,
    size_m: float,
    focal: float,
    levels: tuple[float, float],
    draws: np.ndarray,
) -> int:
    """`planes` are the view's four sides and its w. `levels` scale the choice of detail."""
    count, (outline_below, px_per_sample) = 0, levels
    for tile in range(len(tiles_m)):
        for row in range(len(placed)):
            thing = placed[row]
            (x, y, z) = thing["centre_m"]
            radius_m = thing["radius_m"]
            east = f64(0)
            north = f64(0)
            if thing["repeats"]:
                east = tiles_m[tile, 0] - np.floor(x / size_m) * size_m
                north = tiles_m[tile, 1] - np.floor(y / size_m) * size_m
            elif tile:
                continue
            x, y, inside_m = x + east, y + north, np.inf
            for side in range(4):
                gap_m = planes[side, 0] * x + planes[side, 1] * y + planes[side, 2] * z
                inside_m = min(inside_m, gap_m + planes[side, 3])
            depth_m = planes[4, 0] * x + planes[4, 1] * y + planes[4, 2] * z + planes[4, 3]
            per_m = focal / max(depth_m, raster.NEAR_M)
            if inside_m < -radius_m or radius_m * per_m < _SMALLEST_SAMPLES or count == len(draws):
                continue
            level = _NEAR if 0.0 < thing["near_px_per_m"] < per_m * px_per_sample else _FAR
            level = _OUTLINE if thing["has_outline"] and radius_m * per_m < outline_below else level
            draw = draws[count]
            draw["placed"], draw["mesh"], draw["depth_m"] = row, thing["mesh"] + level, depth_m
            draw["shift_m"][0], draw["shift_m"][1] = east, north
            draw["samples_per_m"], count = per_m * thing["scale"][2], count + 1
    return count


class Geometry:
    """The meshes of a ground and its cast, with those of a shot's extras if it has any."""

    def __init__(self, ground: Ground) -> None:
        self._ground, self._assets = ground, _terrain_chunks(ground)
        self._pooled, self._generation = np.zeros(0, POOLED), -1
        self.terrain = self._placed(self._assets, np.arange(len(self._assets)), 0)
        self.terrain["first_surface"], self.terrain["class_id"] = BY_COVER, -1
        self.terrain["repeats"] = True
        self._pose(
            self.terrain,
            np.eye(3),
            np.array([a.mesh.bounds for a in self._assets]).reshape(-1, 2, 3),
        )

    def enrol(self, cast: Cast, first_asset: int | None = None) -> int:
        """Number a cast's assets, in place of any from `first_asset` on. Returns the first."""
        first = len(self._assets) if first_asset is None else first_asset
        self._assets[first:] = cast.assets
        kept = self._pooled[: first * CYCLE_STEPS * _LEVELS]
        self._pooled = np.zeros(len(self._assets) * CYCLE_STEPS * _LEVELS, POOLED)
        self._pooled[: len(kept)] = kept
        return first

    @staticmethod
    def _placed(assets: Sequence[Asset], rows: np.ndarray, first_asset: int) -> np.ndarray:
        placed = np.zeros(len(rows), PLACED)
        placed["mesh"], placed["scale"] = (first_asset + rows) * (CYCLE_STEPS * _LEVELS), 1
        placed["near_px_per_m"] = np.array([asset.near_px_per_m for asset in assets])[rows]
        placed["has_outline"] = np.array([bool(asset.mesh.outline) for asset in assets])[rows]
        return placed

    @staticmethod
    def _pose(placed: np.ndarray, turn: np.ndarray, bounds_m: np.ndarray) -> None:
        scale = placed["scale"]
        placed["matrix"] = turn * scale[:, None]
        placed["inverse"] = turn.swapaxes(-1, -2) / scale[:, :, None]
        low, high = bounds_m.swapaxes(0, 1)
        placed["centre_m"] = placed["position_m"] + (turn @ ((low + high) / 2)[..., None])[..., 0]
        # A little wider, for the finer mesh and the later steps of a stride.
        placed["radius_m"] = np.linalg.norm(high - low, axis=1) * 0.55

    def placed(self, cast: Cast, first_asset: int, first_surface: int, time_s: float) -> np.ndarray:
        """One row for each instance."""
        rows, ground = cast.instances, self._ground
        placed = self._placed(cast.assets, rows["asset"], first_asset)
        steps = np.array([asset.cycle_steps for asset in cast.assets], int)[rows["asset"]]
        placed["mesh"] += (time_s * rows["cycle_hz"] * steps).astype(int) % steps * _LEVELS
        placed["position_m"], yaw = cast.at(time_s, ground)
        placed["ground_m"] = (
            placed["position_m"][:, 2] - rows["height_m"] if cast.grounded else -1e3
        )
        placed["first_surface"] = cast.first_surface + first_surface
        placed["repeats"] = cast.grounded
        for key in ("scale", "class_id", "passing"):
            placed[key] = rows[key]
        self._pose(placed, rotation(yaw, rows["pitch"], rows["roll"]), cast.bounds_m)
        return placed

    def _tiles_m(self, planes: np.ndarray, around_m: np.ndarray, reach_m: float) -> np.ndarray:
        """The corners of the tiles that may be in view, nearest first, and always at least one."""
        size_m = self._ground.size_m
        first, last = (np.floor((around_m[:2] + m) / size_m) for m in (-reach_m, reach_m))
        tiles = np.mgrid[first[0] : last[0] + 1, first[1] : last[1] + 1].reshape(2, -1).T
        middles_m = (tiles + 0.5) * size_m
        tallest_m = 100 + float(self._ground.heights_m.max())
        slack_m = np.abs(planes[:, :3]) @ (size_m / 2 + 60, size_m / 2 + 60, tallest_m)
        gap_m = np.linalg.norm(middles_m - around_m[:2], axis=1)
        seen = (middles_m @ planes[:, :2].T + planes[:, 3] + slack_m > 0).all(1) | (
            gap_m == gap_m.min()
        )
        return tiles[seen][np.argsort(gap_m[seen], kind="stable")] * size_m

    def draws(
        self,
        placed: np.ndarray,
        projection: np.ndarray,
        target: Raster,
        around: tuple[np.ndarray, float],
        samples: int = 0,
        thinning: Thinning | None = None,
    ) -> np.ndarray:
        """The copies of `placed` within a reach of a point that a camera, or else a light, sees."""
        (height, width), (x, y, _, w) = target.nearness.shape, projection
        planes = np.array([x, width * w - x, y, height * w - y, w])
        planes[:4] /= np.linalg.norm(planes[:4, :3], axis=1, keepdims=True)
        focal = np.linalg.norm((x - width / 2 * w)[: 3 if samples else 2])
        levels = (
            _OUTLINE_BELOW_SAMPLES["camera" if samples else "light"],
            samples and 1 / samples + 0.0,
        )
        tiles_m, draws = self._tiles_m(planes[:4], *around), _scratch_draws()
        count = _cull(
            placed, planes, tiles_m, self._ground.size_m, focal, tuple(map(float, levels)), draws
        )
        draws = draws.take(np.argsort(draws["depth_m"][:count], kind="stable"))
        if thinning:
            draws = thinning.kept(draws, placed)
        meshes = self._in_pool(draws["mesh"])
        share = np.minimum(meshes["detail_m"] * draws["samples_per_m"] / _FULL_DETAIL_SAMPLES, 1)
        dropped = (meshes["faces"] - meshes["essential_faces"]) * (1 - share**2)
        draws["first_block"], draws["faces"] = meshes["first_block"], meshes["faces"] - dropped
        return draws

    def _in_pool(self, keys: np.ndarray) -> np.ndarray:
        pool = mesh_pool()
        if self._generation != pool.generation:
            self._pooled["faces"], self._generation = 0, pool.generation
        for key in np.unique(keys[self._pooled["faces"][keys] == 0]).tolist():
            number, step, level = np.unravel_index(key, (len(self._assets), CYCLE_STEPS, _LEVELS))
            which = self._assets[number], int(step) * (level != _OUTLINE), int(level)
            self._pooled[key] = pool.place_of(which, partial(_mesh_of, *which))
        return self._pooled.take(keys)
