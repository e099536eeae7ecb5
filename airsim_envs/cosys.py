"""Masks on Cosys-AirSim, where each mesh component has an id of its own from the start.

Those ids are read, not set. The setter's regex form iterates over a temporary, and does nothing or
crashes Unreal; its plain form would take a tick for every component of the level.
"""

import itertools
from collections.abc import Iterable
from functools import cache

import numpy as np

from airsim_envs.errors import BadFrameError
from airsim_envs.inventory import components_by_actor
from airsim_envs.patterns import matching
from airsim_envs.pose import Pose
from airsim_envs.segmentation import Segmentation

# The table's channel values, in its order: ever finer halvings of 255, less the dark ones.
_HALVINGS = (value for bit in range(8, -1, -1) for value in range(2**bit - 1, 256, 2 ** (bit + 1)))
_LEVELS = [v for v in _HALVINGS if 149 < v != 254 or (79 <= v < 149 and v % 2)]
_UNSUPPORTED = (0x000000, 0x959595)  # landscapes, foliage and brushes, which take no id


@cache
def colours_of(id_: int) -> tuple[int, ...]:
    """The colour of an id, and the ways in which a mask may round it, as 0xRRGGBB.

    The server can send its table, but that is 2.7 million entries. It lists all colours made of
    the first n levels before any that has the next level, in seven blocks by which channels do.
    """
    if not 0 <= id_ < len(_LEVELS) ** 3:
        return ()
    newest = int((id_ + 0.5) ** (1 / 3))
    place = id_ - newest**3
    for pinned in list(itertools.product((False, True), repeat=3))[1:]:
        sides = [1 if is_pinned else newest for is_pinned in pinned]
        if place < (block := sides[0] * sides[1] * sides[2]):
            break
        place -= block
    indices = np.where(pinned, newest, np.unravel_index(place, sides))
    # Dark levels are two apart, because some come back one lower from 8-bit linear light.
    shades = ((v, v - 1) if v < 149 else (v,) for v in (_LEVELS[index] for index in indices))
    return tuple(red << 16 | green << 8 | blue for red, green, blue in itertools.product(*shades))


class ComponentSegmentation(Segmentation):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._saved_ids: dict[str, int] = {}  # of the components whose id we had to change

    def assign(self, viewpoints: Iterable[Pose] = ()) -> None:
        """Component names change when the simulator restarts, so they are listed afresh."""
        client = self._camera.client
        by_actor = components_by_actor(client.components(), set(client.actors() or ()))
        region_of_actor = dict.fromkeys([*by_actor, "Landscape_0"], 0)
        for rule in self._level.meshes:
            if not rule.label:
                region = self.materials.index(rule.material)
                region_of_actor |= dict.fromkeys(matching(rule.pattern, region_of_actor), region)
        landscape = region_of_actor["Landscape_0"]
        region_of_actor |= {a.name: len(self.materials) + n for n, a in enumerate(self._actors)}
        regions = {name: region_of_actor[a] for a, names in by_actor.items() for name in names}

        ids = client.segmentation_ids(regions)
        unused_ids = itertools.count(max(ids, default=0) + 1)
        region_of_id: dict[int, int] = {}
        changes = []
        for (name, region), id_ in zip(regions.items(), ids, strict=True):
            # A script may have made ids alike, and the server reuses those of deleted actors.
            if id_ >= 0 and region_of_id.setdefault(id_, region) != region:
                self._saved_ids.setdefault(name, id_)
                changes.append((name, unused_id := next(unused_ids)))
                region_of_id[unused_id] = region
        client.set_segmentation_ids(changes, regex=False)
        self._value_of_colour = dict.fromkeys(_UNSUPPORTED, landscape) | {
            colour: region for id_, region in region_of_id.items() for colour in colours_of(id_)
        }

    def read(self, mask_rgb: np.ndarray, depth_m: np.ndarray, *, exact: bool = True) -> np.ndarray:
        try:
            return super().read(mask_rgb, depth_m, exact=exact)
        except BadFrameError:
            self.assign()  # the next try knows of any component that has just been given an id
            raise

    def restore(self) -> None:
        self._camera.client.set_segmentation_ids(self._saved_ids.items(), regex=False)
