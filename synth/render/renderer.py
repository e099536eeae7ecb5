"""The embedded renderer: a Scene and a camera's geometry -> Buffers."""

import math
from collections.abc import Collection
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

import numpy as np

from synth.config.render import RenderConfig
from synth.core.frame import Modality
from synth.render import raster, shadows, textures
from synth.render.buffers import Buffers, Objects
from synth.render.flat import flat_radiance
from synth.render.geometry import Geometry
from synth.render.lighting import SceneLight, light_of
from synth.render.mesh_pool import mesh_pool
from synth.render.pinhole import Pinhole
from synth.render.raster import Raster
from synth.render.reflections import add_reflections
from synth.render.response import past_suns, thermal_response
from synth.render.shading.batch import SHADED_COLUMNS
from synth.render.shading.cpu import find_surfaces
from synth.render.shading.scalar import singles
from synth.render.shading.stage import Canvas, Rays, Stage, SunShadows
from synth.render.shading.surface_table import surface_table
from synth.render.shelter import marks_map, shelter_map
from synth.render.targets import MOST_OBJECTS, find_targets
from synth.render.thinning import Thinning
from synth.world.mesh import Texture
from synth.world.scene import Cast, Scene
from synth.world.surfaces import Surfaces

_MOST_TILES_AWAY = 12
_MOST_SHADOW_TEXELS = 3072
_NO_MAP = np.zeros(0, np.float32)


class Sighting(NamedTuple):
    """Buffers, and for each of their objects which thing it is."""

    buffers: Buffers
    instances: np.ndarray  # rows of the scene's cast, and after them of the extras
    tiles: np.ndarray  # (objects, 2): which copy of it


@lru_cache(maxsize=6)
def _scratch(width: int, height: int, _use: str) -> Raster:
    """Kept between frames: fresh pages would cost as much as drawing on them."""
    return Raster.blank(width, height)


class SceneRenderer:
    """Does a scene's shared work once, then renders any view of it."""

    def __init__(self, scene: Scene, config: RenderConfig) -> None:
        self.scene, self._config = scene, config
        mesh_pool().tidy()
        self._pictures: list[Texture] = []
        self._geometry = Geometry(scene.ground)
        self._first_asset = self._geometry.enrol(scene.cast)
        ground_response = thermal_response(scene.conditions, scene.ground_surfaces)
        self._light = {False: light_of(scene.conditions, ground_response[0])}
        self._ground_response = ground_response[0]
        ground = surface_table(scene.ground_surfaces, ground_response, scene.conditions, [])
        self._has_mirrors = bool(ground["gloss"].any())
        self._surfaces = np.concatenate([ground, self._table(scene.cast.surfaces)])
        standing = self._geometry.placed(scene.cast, self._first_asset, len(ground), 0.0)
        suns, size_m = past_suns(scene.conditions), scene.ground.size_m
        self._shelter, self._canopy = shelter_map(
            self._geometry, standing, size_m, suns, scene.conditions.night
        )
        self._at_start = standing, marks_map(scene.marks, self._canopy, size_m, 0.0)
        targets = int((scene.cast.instances["class_id"] >= 0).sum())
        # A clip's track ids repeat only after this many tiles.
        self.id_period = max(math.isqrt((MOST_OBJECTS - 10_000) // max(targets, 1)), 1)

    def _table(self, surfaces: Surfaces) -> np.ndarray:
        conditions = self.scene.conditions
        return surface_table(
            surfaces, thermal_response(conditions, surfaces), conditions, self._pictures
        )

    def _moment(
        self, time_s: float, extras: Cast | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """All that is placed, its surfaces, and the map of marks."""
        scene, geometry, (placed, marks) = self.scene, self._geometry, self._at_start
        if time_s:
            placed = geometry.placed(
                scene.cast, self._first_asset, len(scene.ground_surfaces.rows), time_s
            )
            if scene.marks["speed_m_s"].any():
                marks = marks_map(scene.marks, self._canopy, scene.ground.size_m, time_s)
        parts, surfaces = [placed], self._surfaces
        if extras and len(extras.instances):
            first = geometry.enrol(extras, self._first_asset + len(scene.cast.assets))
            parts.append(geometry.placed(extras, first, len(surfaces), time_s))
            surfaces = np.concatenate([surfaces, self._table(extras.surfaces)])
        parts += [geometry.terrain] * bool(len(geometry.terrain))
        return (
            parts[0] if len(parts) == 1 else np.concatenate(parts, dtype=placed.dtype),
            surfaces,
            marks,
        )

    def render(
        self,
        eye: Pinhole,
        bands: Collection[Modality],
        extras: Cast | None = None,
        focus_m: float = 100.0,
        daylight: bool = False,
    ) -> Sighting:
        """Shadows are sharpest round `focus_m`. `daylight` lights the RGB by a high sun."""
        mesh_pool().tidy()
        (width, height), samples, ground = eye.size_px, self._config.samples, self.scene.ground
        placed, surfaces, marks = self._moment(eye.time_s, extras)
        target = _scratch(width * samples, height * samples, "camera")
        projection = eye.projection(samples)
        rays, eye_m = np.linalg.inv(eye.lens(samples)), np.array(eye.position_m)
        # In a clip they would appear out of nothing as the camera neared them.
        thin_px = 0 if self._config.clip.frames else self._config.camera.thin_out_px
        thinning = Thinning(eye_m, thin_px / eye.focal_px[0]) if thin_px else None
        draws = self._geometry.draws(
            placed, projection, target, (eye_m, self._reach_m(eye)), samples, thinning
        )
        per_x, per_y, origin = -rays[2] / max(eye_m[2] - ground.floor_m, 0.05)
        raster.clear(target, origin, per_x, per_y, 0.0)
        drawn = raster.draw_meshes(projection, draws, placed, mesh_pool().blocks, target)

        if daylight not in self._light:
            self._light[daylight] = light_of(self.scene.conditions, self._ground_response, daylight)
        light = self._light[daylight]
        sun_shadows = self._shadows(
            eye,
            light,
            placed,
            _points_in_view(eye_m, rays, target, focus_m),
            "rgb" in bands,
            thinning,
        )
        pool = mesh_pool()
        stage = Stage(
            Rays(eye_m, rays @ (0.5, 0.5, 1), rays[:, 0], rays[:, 1], 1 / eye.focal_px[0]),
            sun_shadows,
            samples,
            float(ground.size_m),
            float(eye.time_s),
            *(target.nearness, target.hits, target.drawn[: drawn + 1], draws, placed),
            *(pool.faces[: pool.face_count], pool.parts[: pool.face_count], ground.cover.ravel()),
            surfaces.view(np.float32).reshape(-1, SHADED_COLUMNS),
            *(
                self._shelter,
                marks,
                textures.wear_atlas(),
                textures.pattern_atlas(),
                textures.cloud_atlas(),
            ),
            textures.picture_atlases(tuple(self._pictures)),
        )
        with np.errstate(divide="ignore"):
            depth_m = 1 / target.nearness[samples // 2 :: samples, samples // 2 :: samples]
        rgb, radiance = self._shade(singles(stage), light, eye, bands, depth_m)
        if radiance is not None and self._config.thermal.model == "flat":
            radiance = self._flat_radiance(singles(stage), extras)

        object_map, targets, clear = find_targets(projection, draws, placed, target, drawn)
        things = placed[targets["placed"]]
        offsets_m = things["centre_m"] - eye_m
        offsets_m[:, :2] += targets["shift_m"]
        truncation = 1 - clear["inside"] / np.maximum(clear["whole"], 1)
        numbers, range_m = np.arange(1, len(things) + 1), np.linalg.norm(offsets_m, axis=1)
        objects = Objects(
            things["class_id"],
            numbers,
            clear["inside"],
            truncation,
            range_m,
            clear["box"] / samples,
        )
        tiles = (targets["shift_m"] / ground.size_m).round().astype(int)
        return Sighting(
            Buffers(rgb, radiance, depth_m, object_map, objects), targets["placed"], tiles
        )

    def _reach_m(self, eye: Pinhole) -> float:
        tile_m, above_m = self.scene.ground.size_m, eye.position_m[2] - self.scene.ground.floor_m
        reach_m = min(max(500, 3 * tile_m, 8 * above_m), _MOST_TILES_AWAY * tile_m)
        return (
            min(reach_m, (self.id_period - 1) / 2 * tile_m) if self._config.clip.frames else reach_m
        )

    def _shadows(
        self,
        eye: Pinhole,
        light: SceneLight,
        placed: np.ndarray,
        seen_m: np.ndarray,
        passing: bool,
        thinning: Thinning | None,
    ) -> SunShadows:
        if light.sun_rgb[0] <= 0:
            return SunShadows(np.zeros(4), np.zeros(4), 0.0, 0, _NO_MAP, _NO_MAP)
        side = min(round(1.3 * math.sqrt(math.prod(eye.size_px))), _MOST_SHADOW_TEXELS) | 1
        forward = np.array(eye.axes[2]) - eye.axes[1]  # also when it looks straight down
        to_texels = shadows.fit_shadow_map(np.array(light.sun, float), seen_m, forward, side)
        maps = []
        for is_passing in (False, True)[: 1 + passing]:
            target = _scratch(side, side, f"sun {is_passing}")
            shadows.draw_heights(
                self._geometry, placed[placed["passing"] == is_passing], to_texels, target, thinning
            )
            maps.append(target.nearness.ravel())
        texel_m = 1 / np.linalg.norm(to_texels[:, :2], axis=1).min()
        return SunShadows(
            to_texels[0], to_texels[1], texel_m, side, maps[0], maps[1] if passing else _NO_MAP
        )

    def _shade(
        self,
        stage: Stage,
        light: SceneLight,
        eye: Pinhole,
        bands: Collection[Modality],
        depth_m: np.ndarray,
    ) -> tuple[np.ndarray | None, np.ndarray | None]:
        canvas = Canvas(
            np.zeros((depth_m.size * ("rgb" in bands), 3), np.float32),
            np.zeros(depth_m.size * ("ir" in bands), np.float32),
            np.zeros(depth_m.size * self._has_mirrors, np.float32),
        )
        # The module for a GPU needs the 'cuda' extra.
        import_module(f"synth.render.shading.{self._config.device}").shade_picture(
            stage, light, canvas
        )
        add_reflections(canvas, depth_m, eye, light)
        return (
            canvas.rgb.reshape(*depth_m.shape, 3) if "rgb" in bands else None,
            canvas.radiance.reshape(depth_m.shape) if "ir" in bands else None,
        )

    def _flat_radiance(self, stage: Stage, extras: Cast | None) -> np.ndarray:
        scene, rows = self.scene, np.empty(stage.hits.shape, np.int32)
        find_surfaces(stage, rows)
        worn = [scene.ground_surfaces, scene.cast.surfaces, *([extras.surfaces] if extras else [])]
        classes = (material.flat_class for material in self._config.materials.values())
        by_material = flat_radiance(classes, scene.conditions.season)
        by_surface = by_material[np.concatenate([surfaces.rows["material"] for surfaces in worn])]
        return np.append(by_surface, np.float32(0))[
            rows[:: stage.samples, :: stage.samples]
        ]  # SKY is -1


def _points_in_view(
    eye_m: np.ndarray, rays: np.ndarray, target: Raster, focus_m: float
) -> np.ndarray:
    """A coarse grid of the points seen, leaving out what is too far for shadows to matter."""
    rows, columns = (np.linspace(0, side - 1, 24).astype(int) for side in target.nearness.shape)
    depth_m = 1 / np.maximum(target.nearness[np.ix_(rows, columns)].ravel(), 1 / (3 * focus_m + 25))
    x, y = (grid.ravel() for grid in np.meshgrid(columns, rows))
    return eye_m + (rays @ np.stack([x, y, np.ones_like(x)]) * depth_m).T
