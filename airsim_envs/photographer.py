"""The calls that make one shot of a prepared level."""

import itertools
from dataclasses import dataclass

import numpy as np

from airsim_envs.aiming import Aimer, ShotRequest
from airsim_envs.camera import SimCamera
from airsim_envs.cast import LevelCast
from airsim_envs.dialect import ImageType
from airsim_envs.errors import BadFrameError
from airsim_envs.lighting import LightControl
from airsim_envs.placement import choose_poses
from airsim_envs.pose import as_vector, unproject
from airsim_envs.segmentation import Segmentation
from airsim_envs.shot import ActorSighting, LevelShot, MaskRegion


@dataclass(frozen=True)
class Photographer:
    camera: SimCamera
    aim: Aimer
    lighting: LightControl
    cast: LevelCast
    segmentation: Segmentation

    def shoot(self, view: ShotRequest, rng: np.random.Generator) -> list[LevelShot]:
        self.cast.send_home()
        viewpoint = self.aim.draw(view, rng)
        first, *others = [(viewpoint.then(pose), fov_deg) for pose, fov_deg in view.rig] or [
            (viewpoint, view.fov_deg)
        ]
        self.camera.move(*first)
        self.lighting.set(view.daylight or view.light)
        self.lighting.settle()
        if any(pool for _, pool in self.cast.pools):
            self._place_targets(rng)
        daylight_rgb = None
        if view.daylight:
            daylight_rgb = self.camera.retry(self._lit_scene)
            self.lighting.set(view.light)
            self.lighting.settle()
        shots = [self._expose(daylight_rgb, may_be_dark=bool(view.daylight))]
        for other in others:
            self.camera.move(*other)
            shots.append(self._expose(None, may_be_dark=bool(view.daylight)))
        return shots

    def _expose(self, daylight_rgb: np.ndarray | None, may_be_dark: bool) -> LevelShot:
        camera, segmentation, blanks = self.camera, self.segmentation, itertools.count()

        def capture() -> tuple[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray]:
            rgb, depth_m, mask, *normals = camera.capture(*camera.image_types)
            if not (may_be_dark or rgb.any()):
                raise BadFrameError("the scene image is black")
            # A night, or a mask of id 0 alone, may truly be black. Then it is so twice.
            if not (rgb.any() and mask.any()) and not next(blanks):
                raise BadFrameError("an image is black")
            return rgb, depth_m, normals[0] if normals else None, segmentation.read(mask, depth_m)

        if segmentation.shares_ids:
            camera.client.pause(True)  # nothing may walk between the two masks
        rgb, depth_m, normals_rgb, region_at = camera.retry(capture)
        if segmentation.shares_ids:
            camera.client.pause(False)
        regions = [MaskRegion(material) for material in segmentation.materials]
        regions += [MaskRegion(actor.material, actor.label) for actor in self.cast.actors]
        images = rgb, rgb if daylight_rgb is None else daylight_rgb, depth_m, normals_rgb
        sightings = self._sight(depth_m, region_at)
        view = camera.pose, camera.fov_deg
        return LevelShot(*images, region_at, regions, sightings, *view, camera.client.dialect.cosys)

    def _sight(self, depth_m: np.ndarray, region_at: np.ndarray) -> dict[int, ActorSighting]:
        first_actor = len(self.segmentation.materials)
        pixels = np.nonzero(region_at >= first_actor)
        seen, of_pixel, areas = np.unique(
            region_at[pixels], return_inverse=True, return_counts=True
        )
        eye = self.aim.vehicle_start.then(self.camera.pose)
        points_m = unproject(eye, self.camera.fov_deg, depth_m, *pixels)
        middles_m = np.column_stack([np.bincount(of_pixel, axis) / areas for axis in points_m.T])
        actors = (self.cast.actors[region - first_actor] for region in seen)
        found = self.cast.sight(dict(zip(actors, map(as_vector, middles_m), strict=True)))
        return {
            region: ActorSighting(pose and self.aim.local(pose), is_moving)
            for region, (pose, is_moving) in zip(seen.tolist(), found, strict=True)
        }

    def _lit_scene(self) -> np.ndarray:
        rgb = self.camera.capture(ImageType.SCENE)[0]
        if not rgb.any():
            raise BadFrameError("the daylight image is black")
        return rgb

    def _place_targets(self, rng: np.random.Generator) -> None:
        def look() -> tuple[np.ndarray, np.ndarray]:
            depth_m, mask = self.camera.capture(ImageType.DEPTH, ImageType.SEGMENTATION)
            return depth_m, self.segmentation.read(mask, depth_m, exact=False)

        depth_m, region_at = self.camera.retry(look)
        eye = self.aim.vehicle_start.then(self.camera.pose)
        materials, fov_deg = self.segmentation.materials, self.camera.fov_deg
        self.cast.place(
            choose_poses(self.cast.pools, eye, fov_deg, depth_m, region_at, materials, rng)
        )
