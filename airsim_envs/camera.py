"""Captures that are known to be whole and to show the view that was asked for."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from airsim_envs.client import Client
from airsim_envs.dialect import NEEDED_TYPES, CapturedImage, ImageType
from airsim_envs.errors import AirSimError, BadFrameError, ConnectionLostError
from airsim_envs.pose import Pose

SKY_BEYOND_M = 10_000.0  # Unreal's sky is a mesh, 16 km away by default
Result = TypeVar("Result")


class SimCamera:
    """Moves the vehicle so that its camera, however it is mounted, lands on a given pose."""

    def __init__(self, client: Client, attempts: int = 5) -> None:
        self.client, self.attempts = client, attempts
        self.rejected: list[str] = []  # why each discarded capture was discarded
        self.pose = Pose()
        self.size_px: tuple[int, int] | None = None
        self.image_types: tuple[ImageType, ...] = NEEDED_TYPES  # with normals, where they fit
        self._home = client.vehicle_pose()
        self.fov_deg = self._home_fov_deg = client.fov_deg()
        self.can_zoom = client.set_fov(self.fov_deg)
        self._mount = Pose()

    def retry(self, attempt: Callable[[], Result]) -> Result:
        for _ in range(self.attempts):
            try:
                return attempt()
            except BadFrameError as error:
                self.rejected.append(str(error))
        raise AirSimError(
            f"Gave up after {self.attempts} bad captures in a row: {self.rejected[-1]}."
        )

    def steady(
        self, read: Callable[[], Result], same: Callable[[Result, Result], bool], what: str
    ) -> Result:
        """A reading that two captures agree on, for facts that all later frames rest on."""
        readings = [self.retry(read)]

        def read_again() -> Result:
            reading = read()
            if any(same(reading, earlier) for earlier in readings):
                return reading
            readings.append(reading)
            raise BadFrameError(f"{what} keeps changing")

        return self.retry(read_again)

    def switch_on(self) -> dict[ImageType, tuple[int, int]]:
        """Start each image type, find how the camera is mounted, and return the image sizes."""

        def read() -> tuple[dict[ImageType, tuple[int, int]], Pose]:
            images = dict(zip(NEEDED_TYPES, self.client.capture(*NEEDED_TYPES), strict=True))
            sizes = {kind: _size_px(image) for kind, image in images.items()}
            return sizes, images[ImageType.SCENE].camera

        sizes, self.pose = self.steady(
            read,
            lambda a, b: a[0] == b[0] and a[1].is_near(b[1]),
            "the camera's pose or image size",
        )
        self._mount = self.client.vehicle_pose().inverse().then(self.pose)
        self.size_px = sizes[ImageType.SCENE]
        self.image_types = tuple(ImageType) if self._offers_normals() else NEEDED_TYPES
        return sizes

    def _offers_normals(self) -> bool:
        """They have a size of their own, which is right only if settings.json says so."""
        try:
            self.retry(lambda: self.capture(ImageType.NORMALS))
        except ConnectionLostError:
            raise
        except AirSimError:
            return False
        return True

    def move(self, pose: Pose, fov_deg: float | None = None) -> None:
        """Builds that cannot zoom keep their field of view; `fov_deg` holds the true one."""
        self.client.set_vehicle_pose(pose.then(self._mount.inverse()))
        self.pose = pose
        if fov_deg is not None and self.client.set_fov(fov_deg):
            self.fov_deg = fov_deg

    def capture(self, *image_types: ImageType) -> list[np.ndarray]:
        """One try. Depth is infinite for the sky."""
        pictures = []
        for kind, image in zip(image_types, self.client.capture(*image_types), strict=True):
            if not image.camera.is_near(self.pose):
                raise BadFrameError("the image shows a stale camera pose")
            if _size_px(image) != self.size_px:
                width, height = _size_px(image)
                raise BadFrameError(f"the {kind.name.lower()} image changed to {width}x{height}")
            if kind == ImageType.DEPTH:
                if not image.pixels.min() > 0:
                    raise BadFrameError("the depth image has values that are not distances")
                image.pixels[image.pixels >= SKY_BEYOND_M] = np.inf
            pictures.append(image.pixels)
        return pictures

    def restore(self) -> None:
        self.client.set_vehicle_pose(self._home)
        self.client.set_fov(self._home_fov_deg)


def _size_px(image: CapturedImage) -> tuple[int, int]:
    return image.pixels.shape[1], image.pixels.shape[0]
