"""Take labelled shots of a level, and leave the simulator as it was found."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from copy import deepcopy
from typing import Self, TypeVar

import numpy as np

from airsim_envs.aiming import Aimer, ShotRequest
from airsim_envs.camera import SimCamera
from airsim_envs.cast import LevelCast, destroy_spawned
from airsim_envs.client import Client
from airsim_envs.cosys import ComponentSegmentation
from airsim_envs.dialect import ImageType
from airsim_envs.errors import (
    AirSimError,
    ConnectionLostError,
    NoServerError,
    ReplyTimeoutError,
)
from airsim_envs.inventory import Inventory
from airsim_envs.level import Level
from airsim_envs.lighting import LightControl
from airsim_envs.photographer import Photographer
from airsim_envs.segmentation import Segmentation, StencilSegmentation
from airsim_envs.settings import check_settings
from airsim_envs.shot import LevelShot

log = logging.getLogger(__name__)
Result = TypeVar("Result")
DEFAULT_UNKNOWN_FRACTION = 0.001


class Session:
    """Use as a context manager. The simulator is restored on any exit, Ctrl-C included."""

    camera: SimCamera
    lighting: LightControl
    inventory: Inventory
    cast: LevelCast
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
        self.cast = LevelCast(self.client, self.inventory, self.level)
        self._undo += [self.cast.send_home, self.lighting.restore]
        self._aim = Aimer(self.camera, self.level.area, self.cast.landmarks)
        arguments = self.camera, self.level, self.cast.actors, self._max_unknown_fraction
        if self.client.dialect.cosys:
            self.segmentation = components = ComponentSegmentation(*arguments)
            self._undo.append(components.restore)
        else:
            self.segmentation = StencilSegmentation(*arguments)
        self._photographer = Photographer(
            self.camera, self._aim, self.lighting, self.cast, self.segmentation
        )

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

    def shoot(self, view: ShotRequest, rng: np.random.Generator) -> LevelShot:
        """The same request and generator state give the same shot, whatever went before."""
        return self.shoot_rig(view, rng)[0]

    def shoot_rig(self, view: ShotRequest, rng: np.random.Generator) -> list[LevelShot]:
        """One by each camera, some ticks apart. Only the first has a daylight picture."""
        self.prepare()

        def attempt() -> list[LevelShot]:
            # Traffic that the level spawns as it runs would otherwise go without boxes.
            if self.cast.admit(self.inventory.newcomers()):
                self._staged = False
            self._stage()
            return self._photographer.shoot(view, deepcopy(rng))

        return self._persist(attempt)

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
