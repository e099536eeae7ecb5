"""Which colour the running server draws for each segmentation id.

Published tables hold for few builds: old ones apply gamma or texture compression.
"""

from collections.abc import Iterable

import numpy as np

from airsim_envs.camera import SimCamera
from airsim_envs.dialect import ImageType
from airsim_envs.errors import AirSimError
from airsim_envs.masks import pack
from airsim_envs.pose import Pose

MAX_IDS = 256
_MIN_SAMPLE_PX = 4


class Palette:
    """Ids whose colours differ, in the order learnt. A slot is a position in that order."""

    def __init__(self) -> None:
        self.ids: list[int] = []
        self.tried = 0
        self.slot_of_colour: dict[int, int] = {}

    def add(self, id_: int, colour: int) -> None:
        """An id that shares its colour with an earlier one is of no use and is passed over."""
        self.tried = id_ + 1
        if colour not in self.slot_of_colour:
            self.slot_of_colour[colour] = len(self.ids)
            self.ids.append(id_)

    def learn(self, camera: SimCamera, wanted: int, viewpoints: Iterable[Pose]) -> None:
        """Give every mesh one id after another and look, until `wanted` ids or all are known.

        This overwrites the level's ids. It can be called again after an interruption.
        """
        if len(self.ids) >= wanted or self.tried == MAX_IDS:
            return
        sample = _pixels_that_take_ids(camera, viewpoints)

        def dominant_colour() -> int:
            mask_rgb = camera.capture(ImageType.SEGMENTATION)[0]
            colours, counts = np.unique(pack(mask_rgb[sample][None]), return_counts=True)
            return int(colours[counts.argmax()])

        while len(self.ids) < wanted and self.tried < MAX_IDS:
            camera.client.set_segmentation_ids([(".*", self.tried)])
            self.add(self.tried, camera.steady(dominant_colour, int.__eq__, "the mask's colour"))


def _pixels_that_take_ids(camera: SimCamera, viewpoints: Iterable[Pose]) -> tuple[np.ndarray, ...]:
    def mask_with_all(id_: int) -> np.ndarray:
        camera.client.set_segmentation_ids([(".*", id_)])
        return camera.steady(
            lambda: pack(camera.capture(ImageType.SEGMENTATION)[0]),
            lambda first, second: (first == second).mean() > 0.98,
            "the mask",
        )

    for viewpoint in viewpoints:
        camera.move(viewpoint)
        rows, columns = np.nonzero(mask_with_all(0) != mask_with_all(MAX_IDS - 1))
        if len(rows) >= _MIN_SAMPLE_PX:
            step = len(rows) // 2000 + 1
            return rows[::step], columns[::step]
    raise AirSimError(
        "The segmentation image does not change when ids are set. Check that `area` lies over "
        "the level's meshes, and that settings.json does not have ViewMode NoDisplay."
    )
