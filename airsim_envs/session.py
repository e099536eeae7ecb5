"""Take labelled shots of a level, and leave the simulator as it was found."""

from __future__ import annotations

import itertools
import logging
import time
from collections.abc import Callable
from copy import deepcopy
from typing import Self, TypeVar

import numpy as np

from airsim_envs.aiming import Aim, ShotRequest
from airsim_envs.camera import SimCamera
from airsim_envs.cast import Cast, destroy_spawned
from airsim_envs.client import Client
from airsim_envs.cosys import ComponentSegmentation
from airsim_envs.dialect import ImageType
from airsim_envs.errors import (
    AirSimError,
    BadFrameError,
    ConnectionLostError,
    NoServerError,
    ReplyTimeoutError,
)
from airsim_envs.inventory import Inventory
from airsim_envs.level import Level
from airsim_envs.lighting import LightControl
from airsim_envs.placement import choose_poses
from airsim_envs.pose import as_vector, unproject
from airsim_envs.segmentation import Segmentation, StencilSegmentation
from airsim_envs.settings import check_settings
from airsim_envs.shot import MaskRegion, Shot, Sighting

log = logging.getLogger(__name__)
Result = TypeVar("Result")
DEFAULT_UNKNOWN_FRACTION = 0.001


class Session:
    """Use as a context manager. The simulator is restored on any exit, Ctrl-C included."""

    camera: SimCamera
    lighting: LightControl
    inventory: Inventory
    cast: Cast
    segmentation: Segmentation
    sizes_px: dict[ImageType, tuple[int, int]]

    def __init__(
        self,
        client: Client,
        level: Level,
        *,
        attempts: int = 5,
        reconnect_s: float = 30.0,
        settle_s: float = 0.0,
        max_unknown_fraction: float = DEFAULT_UNKNOWN_FRACTION,
    ) -> None:
        self.client, self.level = client, level
        self._attempts, self._reconnect_s = attempts, reconnect_s
        self._settle_s, self._max_unknown_fraction = settle_s, max_unknown_fraction
        self._undo: list[Callable[[], object]] = []
        self._steps_done = 0
        self._staged = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.restore()

    # Setting up. Each step notes how to undo it before it changes anything.

    def connect_camera(self) -> None:
        """Find `sizes_px`. This is quick, and changes no ids."""
        self._run_once([self._save_pause, self._save_camera, self._switch_on])

    def prepare(self) -> None:
        """Look the level over, spawn the pools and set the ids. `shoot` calls this if need be."""
        self.connect_camera()
        if len(set(self.sizes_px.values())) > 1:
            sizes = (f"{kind.name.lower()} {w}x{h}" for kind, (w, h) in self.sizes_px.items())
            raise AirSimError(
                f"The simulator's images differ in size ({', '.join(sizes)}). Give image types "
                "0, 1 and 5 one size in settings.json and restart it."
            )
        self.survey()
        self._persist(self._stage)

    def survey(self) -> None:
        """Fill in `inventory`, `cast` and `lighting`."""
        steps = [self._save_pause, self._save_camera, self._switch_on]
        self._run_once([*steps, self._take_inventory, self._find_cast, self._measure_light])

    def _run_once(self, steps: list[Callable[[], None]]) -> None:
        for step in steps[self._steps_done :]:
            self._persist(step)
            self._steps_done += 1

    def _save_pause(self) -> None:
        check_settings(self.client.settings)
        was_paused = self.client.is_paused()
        self._undo.append(lambda: self.client.pause(was_paused))

    def _save_camera(self) -> None:
        self.camera = SimCamera(self.client, self._attempts)
        self.lighting = LightControl(self.camera, self._settle_s)
        self._undo.append(self.camera.restore)

    def _switch_on(self) -> None:
        self.client.pause(False)  # the sun stands still in a paused level
        self.sizes_px = self.camera.switch_on()

    def _take_inventory(self) -> None:
        destroy_spawned(self.client)
        self.inventory = Inventory(self.client)
        self._undo += [self.inventory.restore, lambda: destroy_spawned(self.client)]

    def _find_cast(self) -> None:
        self.cast = Cast(self.client, self.inventory, self.level)
        self._undo += [self.cast.send_home, self.lighting.restore]
        self._aim = Aim(self.camera, self.level.area, self.cast.landmarks)
        arguments = self.camera, self.level, self.cast.actors, self._max_unknown_fraction
        if self.client.dialect.cosys:
            self.segmentation = components = ComponentSegmentation(*arguments)
            self._undo.append(components.restore)
        else:
            self.segmentation = StencilSegmentation(*arguments)

    def _measure_light(self) -> None:
        self.camera.move(next(self._aim.overviews()))
        self.lighting.measure()

    def _stage(self) -> None:
        """Safe to repeat, since a lost simulator may have restarted and forgotten it all."""
        if not self._staged:
            self.client.pause(False)
            # The first image of each type after a start is not to be trusted.
            self.camera.retry(lambda: self.client.capture(*self.camera.image_types))
            self.cast.spawn()
            self.segmentation.assign(self._aim.overviews())
            self._staged = True

    # Shooting

    def shoot(self, view: ShotRequest, rng: np.random.Generator) -> Shot:
        """The same view and generator state give the same shot, whatever went before."""
        self.prepare()

        def attempt() -> Shot:
            # Traffic that the level spawns as it runs would otherwise go without boxes.
            if self.cast.admit(self.inventory.newcomers()):
                self._staged = False
            self._stage()
            return self._shoot(view, deepcopy(rng))

        return self._persist(attempt)

    def _shoot(self, view: ShotRequest, rng: np.random.Generator) -> Shot:
        camera, segmentation = self.camera, self.segmentation
        self.cast.send_home()
        camera.move(self._aim.draw(view, rng), view.fov_deg)
        self.lighting.set(view.daylight or view.light)
        self.lighting.settle()
        if any(pool for _, pool in self.cast.pools):
            self._place_targets(rng)
        daylight_rgb = None
        if view.daylight:
            daylight_rgb = camera.retry(self._lit_scene)
            self.lighting.set(view.light)
            self.lighting.settle()

        blanks = itertools.count()

        def capture() -> tuple[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray]:
            rgb, depth_m, mask, *normals = camera.capture(*camera.image_types)
            if not (view.daylight or rgb.any()):
                raise BadFrameError("the scene image is black")
            # A night, or a mask of id 0 alone, may truly be black. Then it is so twice.
            if not (rgb.any() and mask.any()) and not next(blanks):
                raise BadFrameError("an image is black")
            return rgb, depth_m, normals[0] if normals else None, segmentation.read(mask, depth_m)

        if segmentation.shares_ids:
            self.client.pause(True)  # nothing may walk between the two masks
        rgb, depth_m, normals_rgb, region_at = camera.retry(capture)
        if segmentation.shares_ids:
            self.client.pause(False)
        regions = [MaskRegion(material) for material in segmentation.materials]
        regions += [MaskRegion(actor.material, actor.label) for actor in self.cast.actors]
        images = rgb, rgb if daylight_rgb is None else daylight_rgb, depth_m, normals_rgb
        sightings = self._sight(depth_m, region_at)
        return Shot(*images, region_at, regions, sightings, camera.pose, camera.fov_deg)

    def _sight(self, depth_m: np.ndarray, region_at: np.ndarray) -> dict[int, Sighting]:
        first_actor = len(self.segmentation.materials)
        pixels = np.nonzero(region_at >= first_actor)
        seen, of_pixel, areas = np.unique(
            region_at[pixels], return_inverse=True, return_counts=True
        )
        eye = self._aim.vehicle_start.then(self.camera.pose)
        points_m = unproject(eye, self.camera.fov_deg, depth_m, *pixels)
        middles_m = np.column_stack([np.bincount(of_pixel, axis) / areas for axis in points_m.T])
        actors = (self.cast.actors[region - first_actor] for region in seen)
        found = self.cast.sight(dict(zip(actors, map(as_vector, middles_m), strict=True)))
        return {
            region: Sighting(pose and self._aim.local(pose), is_moving)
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
        eye = self._aim.vehicle_start.then(self.camera.pose)
        materials, fov_deg = self.segmentation.materials, self.camera.fov_deg
        self.cast.place(
            choose_poses(self.cast.pools, eye, fov_deg, depth_m, region_at, materials, rng)
        )

    # Losing the simulator, and leaving it

    def _progress(self) -> int:
        assigned = self.segmentation.progress if hasattr(self, "segmentation") else 0
        return assigned + (len(self.lighting.brightness) if hasattr(self, "lighting") else 0)

    def _persist(self, step: Callable[[], Result]) -> Result:
        """Run a step that is safe to repeat, reconnecting as long as there is progress."""
        losses = timeouts = 0
        while True:
            progress = self._progress()
            try:
                return step()
            except ConnectionLostError as error:
                if self._progress() > progress:
                    losses = timeouts = 0
                losses += 1
                timeouts += isinstance(error, ReplyTimeoutError)
                if losses >= self._attempts or timeouts >= 2:
                    raise ConnectionLostError(f"The simulator keeps failing: {error}.") from error
                log.warning("Lost the simulator (%s). Reconnecting.", error)
                self._staged = False
                self._reconnect()

    def _reconnect(self) -> None:
        deadline = time.monotonic() + self._reconnect_s
        while True:
            try:
                return self.client.reconnect()
            except NoServerError as error:
                if time.monotonic() >= deadline:
                    raise ConnectionLostError(
                        f"The simulator at {self.client.host}:{self.client.port} went away and "
                        f"did not come back in {self._reconnect_s:g} s."
                    ) from error
                time.sleep(0.2)

    def restore(self) -> None:
        """Undo every change. What cannot be undone is logged, and does not stop the rest."""
        undo, self._undo, self._steps_done, self._staged = self._undo, [], 0, False
        for _ in range(self._attempts):
            try:
                if undo:
                    self.client.reconnect()  # Ctrl-C may have left half a reply unread
                while undo:
                    try:
                        undo[-1]()
                    except ConnectionLostError:
                        raise
                    except AirSimError as error:
                        log.warning("Could not fully restore the simulator. %s", error)
                    undo.pop()
                return
            except (NoServerError, ReplyTimeoutError):
                break
            except ConnectionLostError:
                continue
        log.warning("The simulator does not answer, so it was not restored. Restart it.")
