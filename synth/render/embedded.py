"""The embedded renderer: Scene -> Buffers."""

import math
from functools import lru_cache

import numpy as np

from synth.config.render import RenderConfig
from synth.core.errors import SynthError
from synth.render import raster, shading, shadows
from synth.render.buffers import Buffers, Objects
from synth.render.flat import flat_radiance
from synth.render.geometry import Geometry, Raster
from synth.render.lighting import Lighting, lighting_for
from synth.render.response import past_suns, thermal_response
from synth.render.textures import grain_texture, wear_texture
from synth.world.scene import Scene, Viewpoint

_MOST_OBJECTS = 65_535
_MOST_TILES_AWAY = 12


@lru_cache(maxsize=2)
def _scratch(width: int, height: int, _use: str) -> Raster:
    """Kept between frames: fresh pages would cost as much as drawing on them."""
    return Raster.blank(width, height)


class SceneRenderer:
    """Does a scene's shared work once, then renders any of its viewpoints."""

    def __init__(self, scene: Scene, config: RenderConfig) -> None:
        self.scene, self._config = scene, config
        self._geometry = Geometry(scene)
        self._at_start = self._geometry.placed(0.0)
        self._response = thermal_response(scene.conditions, scene.surfaces)
        suns = past_suns(scene.conditions)
        self._exposure = shadows.exposure_map(scene, self._geometry, self._at_start, suns)
        self._is_target = scene.instances["class_id"] >= 0
        # A clip's track ids repeat only after this many tiles.
        self._id_period = math.isqrt(_MOST_OBJECTS // max(self._is_target.sum(), 1))

    def render(self, view: Viewpoint, daylight: bool = False) -> Buffers:
        (width, height), samples = self._config.size, self._config.samples
        placed = self._geometry.placed(view.time_s) if view.time_s else self._at_start
        if (flies_in := placed["flies_in_shot"]).max(initial=-1) > 0:
            placed = placed[(flies_in < 0) | (flies_in == view.shot)]
        target = _scratch(width * samples, height * samples, "camera")
        projection, draws, rays = self._rasterise(view, placed, target)
        light = lighting_for(self.scene.conditions, self._response[0], daylight)
        stage = self._stage(view, light, placed, draws, rays, target)
        rgb, radiance = (
            np.empty((height, width, 3), np.float32),
            np.empty((height, width), np.float32),
        )
        if self._config.device == "cuda":
            from synth.render.cuda import shade_image_cuda  # needs the 'cuda' extra

            shade_image_cuda(stage, light, rgb, radiance)
        else:
            shading.shade_image(stage, light, np.empty(samples**2, np.int32), rgb, radiance)
        if self._config.thermal.model == "flat":
            radiance = self._flat_radiance(stage)
        nearness = target.nearness[samples // 2 :: samples, samples // 2 :: samples]
        with np.errstate(divide="ignore"):
            depth_m = 1 / nearness
        return Buffers(rgb, radiance, depth_m, *self._objects(projection, draws, target))

    def _rasterise(
        self, view: Viewpoint, placed: np.ndarray, target: Raster
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns the projection, the draws, and the matrix from (x, y, 1) to a ray."""
        height, width = target.nearness.shape
        x, y, depth = view.projection(width, height)
        projection, rays = (
            np.stack([x, y, (0, 0, 0, 1), depth]),
            np.linalg.inv([x[:3], y[:3], depth[:3]]),
        )
        eye_m, tile_m = np.array(view.position_m), self.scene.terrain.size_m
        reach_m = min(max(900, 2 * tile_m, 5 * eye_m[2]), _MOST_TILES_AWAY * tile_m)
        if self._config.clip.frames:
            reach_m = min(reach_m, (self._id_period - 1) / 2 * tile_m)
        draws = self._geometry.visible(placed, projection, target, eye_m, reach_m)
        per_x, per_y, origin = -rays[2] / eye_m[2]  # the plane z = 0
        raster.clear(target.nearness, target.hits, origin, per_x, per_y)
        self._geometry.draw(projection, draws, target)
        return projection, draws, rays

    def _stage(
        self,
        view: Viewpoint,
        light: Lighting,
        placed: np.ndarray,
        draws: np.ndarray,
        rays: np.ndarray,
        target: Raster,
    ) -> shading.Stage:
        scene, geometry, (width, height) = self.scene, self._geometry, self._config.size
        side = min(round(1.25 * max(width, height)), 3072)
        shadow_map = _scratch(side, side, "sun")
        to_shadow, passing, texel_m = np.zeros((4, 4)), np.zeros(1, bool), 0.0
        if light.sun_rgb[0] > 0:
            seen_m = _points_in_view(view, rays, target)
            to_shadow, casters = shadows.sun_shadows(
                geometry, placed, np.array(light.sun), seen_m, view.yaw_deg, shadow_map
            )
            passing = np.append(casters["passing"], False)
            texel_m = 1 / np.linalg.norm(to_shadow[:2, :2], axis=1).min()
        return shading.Stage(
            eye_m=view.position_m,
            ray_origin=tuple(rays @ (0.5, 0.5, 1)),
            ray_per_x=tuple(rays[:, 0]),
            ray_per_y=tuple(rays[:, 1]),
            sample_steps=tuple(range(self._config.samples)),
            pixel_angle=1 / view.focal_px(width),
            tile_m=scene.terrain.size_m,
            exposure_margin=shadows.MARGIN_SHARE,
            shadow_x=tuple(to_shadow[0]),
            shadow_y=tuple(to_shadow[1]),
            shadow_texel_m=texel_m,
            nearness=target.nearness,
            hits=target.hits,
            draws=draws,
            corners=geometry.corners.ravel(),
            part=geometry.part,
            ground=scene.ground,
            surfaces=scene.surfaces.rows,
            response=self._response,
            exposure=self._exposure.ravel(),
            exposure_side=len(self._exposure),
            shadow_heights_m=shadow_map.nearness,
            shadow_hits=shadow_map.hits,
            shadow_passing=passing,
            wear=wear_texture().ravel(),
            grain=grain_texture().ravel(),
        )

    def _flat_radiance(self, stage: shading.Stage) -> np.ndarray:
        rows = np.empty(self._config.size[::-1], np.int64)
        shading.find_surfaces(stage, rows)
        classes = (material.flat_class for material in self._config.materials.values())
        by_surface = flat_radiance(classes, self.scene.conditions.season)[
            stage.surfaces["material"]
        ]
        return np.append(by_surface, np.float32(0))[rows]  # SKY is -1

    def _objects(
        self, projection: np.ndarray, draws: np.ndarray, target: Raster
    ) -> tuple[np.ndarray, Objects]:
        labelled = draws["class_id"] >= 0
        targets, (height, width) = draws[labelled], target.hits.shape
        if len(targets) > _MOST_OBJECTS or not self._id_period:
            raise SynthError(
                f"A view holds over {_MOST_OBJECTS:,} targets. Lower camera.altitude_m, "
                "camera.fov_deg, world.people or world.vehicles."
            )
        object_map = np.empty((height, width), np.uint16)
        shading.find_objects(target.hits, labelled.cumsum() * labelled, object_map)
        geometry = self._geometry
        areas = raster.silhouettes(
            projection, targets, geometry.corners, geometry.two_sided, width, height
        )
        instance_id = np.arange(1, len(targets) + 1)
        if self._config.clip.frames:
            copy = (targets["tile"] % self._id_period) @ (1, self._id_period)
            instance_id = (
                self._is_target.cumsum()[targets["instance"]] + copy * self._is_target.sum()
            )
        truncation = 1 - areas[:, 0] / np.maximum(areas[:, 1], 1)
        return object_map, Objects(targets["class_id"], instance_id, areas[:, 0], truncation)


def _points_in_view(view: Viewpoint, rays: np.ndarray, target: Raster) -> np.ndarray:
    """A coarse grid of the points seen, leaving out what is too far for shadows to matter."""
    rows, columns = (np.linspace(0, side - 1, 24).astype(int) for side in target.nearness.shape)
    nearness = target.nearness[np.ix_(rows, columns)].ravel()
    depth_m = 1 / np.maximum(nearness, 1 / max(6 * view.position_m[2], 250))
    x, y = (grid.ravel() for grid in np.meshgrid(columns, rows))
    return view.position_m + (rays @ np.stack([x, y, np.ones_like(x)]) * depth_m).T
