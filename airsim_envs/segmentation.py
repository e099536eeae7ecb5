"""Ids for materials and for labelled actors, and masks read back into them.

A region is one thing that a mask tells apart: all the unlabelled meshes of one material, or one
labelled actor. Materials come first, and region 0 is the default material.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from airsim_envs.camera import SimCamera
from airsim_envs.cast import LabelledActor
from airsim_envs.dialect import ImageType
from airsim_envs.errors import AirSimError, BadFrameError
from airsim_envs.level import Level
from airsim_envs.masks import UNKNOWN, fill_edges, read_mask
from airsim_envs.palette import Palette
from airsim_envs.patterns import any_of
from airsim_envs.pose import Pose


@dataclass(eq=False)
class Segmentation(ABC):
    """What the two families of server have in common."""

    _camera: SimCamera
    _level: Level
    _actors: Sequence[LabelledActor]
    _max_unknown_fraction: float

    def __post_init__(self) -> None:
        named = [rule.material for rule in self._level.meshes if not rule.label]
        self.materials = list(dict.fromkeys([self._level.default_material, *named]))
        self._value_of_colour: Mapping[int, int] = {}

    @property
    def shares_ids(self) -> bool:
        """If so, the scene must stand still from its mask until `read` returns."""
        return False

    @property
    def progress(self) -> int:
        """Rises while a long `assign` gets further."""
        return 0

    @abstractmethod
    def assign(self, viewpoints: Iterable[Pose]) -> None:
        """Give each region its ids. `viewpoints` show some of the level. Safe to repeat."""

    def read(self, mask_rgb: np.ndarray, depth_m: np.ndarray, *, exact: bool = True) -> np.ndarray:
        """The region at each pixel. Unless `exact`, one actor may read as another."""
        region_at = self._values(mask_rgb, depth_m)
        if exact and self.shares_ids:
            self._tell_apart(region_at, depth_m)
        fill_edges(region_at, mask_rgb, depth_m)
        return region_at

    def _values(self, mask_rgb: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
        is_sky = np.isinf(depth_m)
        return read_mask(mask_rgb, self._value_of_colour, is_sky, self._max_unknown_fraction)

    def _tell_apart(self, region_at: np.ndarray, depth_m: np.ndarray) -> None:
        raise NotImplementedError


class StencilSegmentation(Segmentation):
    """AirSim and Colosseum have 256 ids. When actors outnumber them, several share one."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._palette = Palette()
        self._value_of_colour = self._palette.slot_of_colour

    @property
    def _region_count(self) -> int:
        return len(self.materials) + len(self._actors)

    @property
    def _group_count(self) -> int:
        """How many ids the actors have between them."""
        return len(self._palette.ids) - len(self.materials)

    @property
    def shares_ids(self) -> bool:
        return len(self._actors) > self._group_count

    @property
    def progress(self) -> int:
        return self._palette.tried

    def assign(self, viewpoints: Iterable[Pose]) -> None:
        self._palette.learn(self._camera, self._region_count, viewpoints)
        client, ids = self._camera.client, self._palette.ids
        if self._group_count < 0 or len(self._actors) > self._group_count**2:
            raise AirSimError(
                f"The simulator draws {len(ids)} mask colours, too few for "
                f"{len(self.materials)} materials and {len(self._actors)} labelled actors."
            )
        client.set_segmentation_ids([(".*", ids[0])])
        for rule in self._level.meshes:  # one at a time, because a later rule must win
            if not rule.label:
                id_ = ids[self.materials.index(rule.material)]
                client.set_segmentation_ids([(rule.pattern, id_)])
        self._give_ids(enumerate(self._group(g) for g in range(self._group_count)))

    def _group(self, group: int) -> Sequence[LabelledActor]:
        return self._actors[group :: self._group_count]

    def _give_ids(self, groups: Iterable[tuple[int, Iterable[LabelledActor]]]) -> None:
        self._camera.client.set_segmentation_ids(
            (pattern, self._palette.ids[len(self.materials) + number])
            for number, actors in groups
            for pattern in any_of(actor.name for actor in actors)
        )

    def _tell_apart(self, region_at: np.ndarray, depth_m: np.ndarray) -> None:
        """A second mask of the same scene gives each actor's rank among those that share its id."""
        first_actor, group_count = len(self.materials), self._group_count
        seen = np.flatnonzero(np.bincount(region_at[region_at >= first_actor] - first_actor))
        groups = {g: self._group(g) for g in seen.tolist() if len(self._group(g)) > 1}
        if not groups:
            return
        largest = max(map(len, groups.values()))
        self._give_ids(
            (rank, [actors[rank] for actors in groups.values() if rank < len(actors)])
            for rank in range(largest)
        )
        try:
            slots = self._values(self._camera.capture(ImageType.SEGMENTATION)[0], depth_m)
        except BadFrameError:
            self._give_ids(groups.items())
            raise
        self._give_ids(groups.items())
        shared = np.isin(region_at, np.array(list(groups)) + first_actor)
        slots = slots[shared]
        resolved = region_at[shared] + (slots - first_actor) * group_count
        wrong = (slots < first_actor) | (resolved >= self._region_count)
        if (wrong & (slots != UNKNOWN)).sum() > self._max_unknown_fraction * region_at.size:
            raise BadFrameError("two masks of one scene disagree")
        region_at[shared] = np.where(wrong, UNKNOWN, resolved)
