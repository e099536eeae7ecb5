"""A scene's meshes packed into arrays, and the choice of what a view has to draw."""

from dataclasses import dataclass

import numpy as np

from synth.render import raster
from synth.world.mesh import Mesh, MeshBuilder, grid_triangles, rotation, unit
from synth.world.scene import Scene, Terrain, posed

DRAW = np.dtype(
    [
        ("matrix", "f8", 9),
        ("inverse", "f8", 9),
        ("scale", "f8", 3),
        ("position_m", "f8", 3),
        ("centre_m", "f8", 3),  # of the bounding sphere
        ("radius_m", "f8"),
        ("ground_m", "f8"),  # height of the terrain below
        ("detail_m", "f8"),
        ("first_face", "i4"),
        ("faces", "i4"),
        ("essential_faces", "i4"),
        ("proxy_face", "i4"),  # the first of a box that can cast its shadow; -1 if it is not solid
        ("first_surface", "i4"),  # -1: the ground map decides
        ("instance", "i4"),
        ("class_id", "i4"),
        ("tile", "i4", 2),
        ("passing", "?"),
        ("flies_in_shot", "i4"),
    ],
    align=True,
)
_FULL_DETAIL_SAMPLES = 1.6
_TALLEST_M = 100.0
_BOX_FACES = 12
_PROXY_BELOW_SAMPLES = 9.0  # of radius


def _terrain_mesh(terrain: Terrain) -> Mesh:
    heights_m = terrain.heights_m
    along_m = np.linspace(0, terrain.size_m, len(heights_m))
    wrapped = np.pad(heights_m[:-1, :-1], (1, 2), "wrap")
    per_y, per_x = (slope[1:-1, 1:-1] for slope in np.gradient(wrapped, along_m[1]))
    normals = unit(np.dstack([-per_x, -per_y, np.ones_like(per_x)]))
    triangles = grid_triangles(np.dstack([*np.meshgrid(along_m, along_m), heights_m, normals]))
    builder = MeshBuilder()
    builder.triangles(triangles[..., :3], "soil", triangles[..., 3:])
    return builder.build()


@dataclass(frozen=True, eq=False)
class Raster:
    nearness: np.ndarray
    hits: np.ndarray

    @classmethod
    def blank(cls, width: int, height: int) -> "Raster":
        return cls(np.empty((height, width), np.float32), np.empty((height, width), np.int64))


class Geometry:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        meshes = [*scene.meshes, _terrain_mesh(scene.terrain)]
        self._bounds = np.array([mesh.bounds for mesh in meshes], float)
        self._meshes = np.zeros(len(meshes), DRAW)
        self._meshes["faces"] = faces = np.array([len(mesh.part) for mesh in meshes])
        self._meshes["first_face"] = faces.cumsum() - faces
        self._meshes["essential_faces"] = [mesh.essential_faces for mesh in meshes]
        self._meshes["detail_m"] = [mesh.detail_m for mesh in meshes]
        fill = np.array([mesh.solid_share for mesh in meshes])
        first_proxy = faces.sum() + _BOX_FACES * np.arange(len(meshes))
        self._meshes["proxy_face"] = np.where(fill > 0, first_proxy, -1)
        proxies = MeshBuilder()
        proxies.box(
            self._bounds.mean(1), np.diff(self._bounds, axis=1)[:, 0] * fill[:, None], "soil"
        )
        meshes.append(proxies.build())
        self.corners = np.concatenate([mesh.corners for mesh in meshes])
        self.part = np.concatenate([mesh.part for mesh in meshes])
        self.two_sided = np.concatenate([mesh.two_sided for mesh in meshes])

    def placed(self, time_s: float) -> np.ndarray:
        """One draw for each instance, and one for the terrain unless it is flat."""
        scene, terrain = self._scene, self._scene.terrain
        now, first_surface = posed(scene.instances, terrain, time_s), scene.first_surface
        if terrain.heights_m.any():
            now, first_surface = (
                np.append(now, np.zeros(1, now.dtype)),
                np.append(first_surface, -1),
            )
            now["mesh"][-1], now["scale"][-1] = len(scene.meshes), 1
            now["class_id"][-1] = now["flies_in_shot"][-1] = -1
        draws, bounds, scale = self._meshes[now["mesh"]], self._bounds[now["mesh"]], now["scale"]
        turn = rotation(*now["turn_rad"].T)
        matrix = turn * scale[:, None]
        draws["matrix"] = matrix.reshape(-1, 9)
        draws["inverse"] = (turn.swapaxes(1, 2) / scale[:, :, None]).reshape(-1, 9)
        for key in ("scale", "position_m", "class_id", "passing", "flies_in_shot"):
            draws[key] = now[key]
        draws["centre_m"] = now["position_m"] + (matrix * bounds.mean(1)[:, None]).sum(2)
        draws["radius_m"] = np.linalg.norm((bounds[:, 1] - bounds[:, 0]) * scale, axis=1) / 2
        draws["ground_m"] = terrain.height_m(*now["position_m"].T[:2])
        draws["detail_m"] *= scale.mean(1)
        draws["first_surface"], draws["instance"] = first_surface, np.arange(len(now))
        return draws

    def visible(
        self,
        placed: np.ndarray,
        projection: np.ndarray,
        target: Raster,
        around_m: np.ndarray,
        reach_m: float,
    ) -> np.ndarray:
        """The copies of `placed`, in the tiles near a point, that this projection can see."""
        size_m, (height, width) = self._scene.terrain.size_m, target.nearness.shape
        x, y, _, w = projection
        planes = np.stack([x, width * w - x, y, height * w - y])
        planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        first, last = (
            np.floor((around_m[:2] + m) / size_m).astype(int) for m in (-reach_m, reach_m)
        )
        tiles = np.mgrid[first[0] : last[0] + 1, first[1] : last[1] + 1].reshape(2, -1).T
        middles = np.column_stack([(tiles + 0.5) * size_m, np.zeros(len(tiles))])
        slack_m = np.abs(planes[:, :3]) @ (size_m / 2 + 40, size_m / 2 + 40, _TALLEST_M)
        tiles = tiles[(middles @ planes[:, :3].T + planes[:, 3] + slack_m > 0).all(1)]

        centre_m, radius_m, airborne = (
            placed["centre_m"],
            placed["radius_m"],
            placed["flies_in_shot"] >= 0,
        )
        home = np.floor(centre_m[:, :2] / size_m).astype(int)
        grounded = np.flatnonzero(~airborne)
        rows = np.concatenate([np.tile(grounded, len(tiles)), np.flatnonzero(airborne)])
        shifts = (tiles[:, None] - home[grounded]).reshape(-1, 2)
        shifts = np.concatenate([shifts, np.zeros((airborne.sum(), 2), int)])
        centre_m = centre_m[rows] + np.pad(shifts * size_m, ((0, 0), (0, 1)))
        margin_m = (planes[:, :3] @ centre_m.T + planes[:, 3:]).min(0) + radius_m[rows]
        focal = np.linalg.norm(x[:2] - width / 2 * w[:2])
        samples_per_m = focal / np.maximum(centre_m @ w[:3] + w[3], raster.NEAR_M)
        kept = np.flatnonzero((margin_m > 0) & (radius_m[rows] * samples_per_m > 0.6))

        draws = placed[rows[kept]]
        draws["tile"], draws["centre_m"] = shifts[kept], centre_m[kept]
        draws["position_m"][:, :2] += shifts[kept] * size_m
        share = np.minimum(draws["detail_m"] * samples_per_m[kept] / _FULL_DETAIL_SAMPLES, 1) ** 2
        draws["faces"] -= ((draws["faces"] - draws["essential_faces"]) * (1 - share)).astype(
            np.int32
        )
        if not w[:3].any():  # a light, which needs no more than the outline
            small = draws["radius_m"] * samples_per_m[kept] < _PROXY_BELOW_SAMPLES
            boxed = np.flatnonzero(small & (draws["proxy_face"] >= 0))
            draws["first_face"][boxed], draws["faces"][boxed] = (
                draws["proxy_face"][boxed],
                _BOX_FACES,
            )
        return draws

    def draw(self, projection: np.ndarray, draws: np.ndarray, target: Raster) -> None:
        raster.draw_meshes(
            projection, draws, self.corners, self.two_sided, target.nearness, target.hits
        )
