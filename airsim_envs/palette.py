"""Which colour the running server draws for each segmentation id.

Published tables hold for few builds: old ones apply gamma, and Cosys-AirSim has its own.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from airsim_envs.camera import SimCamera
from airsim_envs.dialect import ImageType
from airsim_envs.errors import AirSimError
from airsim_envs.pose import Pose

UNKNOWN = -1
MAX_IDS = 256
_MIN_SAMPLE_PX = 4


def pack(mask_rgb: np.ndarray) -> np.ndarray:
    """Each pixel as 0xRRGGBB."""
    colours = mask_rgb[..., 0].astype(np.int32)
    for channel in (1, 2):
        colours <<= 8
        colours |= mask_rgb[..., channel]
    return colours


class Palette:
    """Ids whose colours differ, in the order learnt. A slot is a position in that order."""

    def __init__(self, reserved: Mapping[int, int] | None = None) -> None:
        """`reserved` gives the slots of colours that the server draws whatever the id."""
        self.ids: list[int] = []
        self.tried = 0
        self._slot_of_colour: dict[int, int] = dict(reserved or {})

    def add(self, id_: int, colour: int) -> None:
        """An id that shares its colour with an earlier one is of no use and is passed over."""
        self.tried = id_ + 1
        if colour not in self._slot_of_colour:
            self._slot_of_colour[colour] = len(self.ids)
            self.ids.append(id_)

    def slots(self, mask_rgb: np.ndarray) -> np.ndarray:
        """The slot of each pixel, or UNKNOWN."""
        colours = pack(mask_rgb).ravel()
        # A mask is long runs of one colour, so only the first pixel of each is looked up.
        starts = np.append(0, np.flatnonzero(colours[1:] != colours[:-1]) + 1)
        known, slots = np.array(sorted(self._slot_of_colour.items())).T
        at = np.searchsorted(known, colours[starts]).clip(max=len(known) - 1)
        found = np.where(known[at] == colours[starts], slots[at], UNKNOWN).astype(np.int16)
        return np.repeat(found, np.diff(starts, append=colours.size)).reshape(mask_rgb.shape[:2])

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
