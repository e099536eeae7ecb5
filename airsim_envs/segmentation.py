"""Ids for materials and for labelled actors, and masks read back into them.

A part is one thing that a mask tells apart: all the unlabelled meshes of one material, or one
labelled actor. Materials come first, and part 0 is the default material.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from airsim_envs.camera import SimCamera
from airsim_envs.cast import LabelledActor
from airsim_envs.dialect import ImageType
from airsim_envs.errors import AirSimError, BadFrameError
from airsim_envs.inventory import Inventory
from airsim_envs.level import Level
from airsim_envs.palette import UNKNOWN, Palette
from airsim_envs.patterns import matching

# What Cosys-AirSim draws for landscapes, foliage and brushes, which take no id.
_COSYS_UNSUPPORTED = (0x000000, 0x959595)


class Segmentation:
    """When actors outnumber ids, several share one, and a second mask says which is which."""

    def __init__(
        self,
        camera: SimCamera,
        inventory: Inventory,
        level: Level,
        actors: Sequence[LabelledActor],
        max_unknown_fraction: float = 0.0,
    ) -> None:
        self._camera, self._inventory, self._level = camera, inventory, level
        self._actors, self._max_unknown_fraction = actors, max_unknown_fraction
        named = [rule.material for rule in level.meshes if not rule.label]
        self.materials = list(dict.fromkeys([level.default_material, *named]))
        rules = [r for r in level.meshes if not r.label and matching(r.pattern, ["Landscape_0"])]
        landscape = self.materials.index(rules[-1].material) if rules else 0
        unsupported = _COSYS_UNSUPPORTED if camera.client.dialect.cosys else ()
        self.palette = Palette(dict.fromkeys(unsupported, landscape))

    @property
    def part_count(self) -> int:
        return len(self.materials) + len(self._actors)

    @property
    def _group_count(self) -> int:
        """How many ids the actors have between them."""
        return len(self.palette.ids) - len(self.materials)

    @property
    def shares_ids(self) -> bool:
        return len(self._actors) > self._group_count

    def assign(self) -> None:
        """Set every id. The palette must have been learnt."""
        if self._group_count < 0 or len(self._actors) > self._group_count**2:
            raise AirSimError(
                f"The simulator draws {len(self.palette.ids)} mask colours, too few for "
                f"{len(self.materials)} materials and {len(self._actors)} labelled actors."
            )
        client, ids = self._camera.client, self.palette.ids
        client.set_segmentation_ids([(".*", ids[0])])
        for rule in self._level.meshes:  # one at a time, because a later rule must win
            if not rule.label:
                id_ = ids[self.materials.index(rule.material)]
                selectors = self._inventory.rule_selectors(rule.pattern)
                client.set_segmentation_ids((selector, id_) for selector in selectors)
        self._give_ids(enumerate(self._group(g) for g in range(self._group_count)))

    def _group(self, group: int) -> Sequence[LabelledActor]:
        return self._actors[group :: self._group_count]

    def _give_ids(self, groups: Iterable[tuple[int, Iterable[LabelledActor]]]) -> None:
        self._camera.client.set_segmentation_ids(
            (selector, self.palette.ids[len(self.materials) + number])
            for number, actors in groups
            for selector in self._inventory.selectors(actor.name for actor in actors)
        )

    def read(self, mask_rgb: np.ndarray, depth_m: np.ndarray) -> np.ndarray:
        """The part at each pixel. Actors that share an id read as the first of them."""
        parts = self.palette.slots(mask_rgb).astype(np.int32)
        parts[np.isinf(depth_m)] = 0
        unknown = parts == UNKNOWN
        if (count := np.count_nonzero(unknown)) > self._max_unknown_fraction * unknown.size:
            colour = tuple(mask_rgb[unknown][0].tolist())
            raise BadFrameError(
                f"{count} mask pixels have a colour that no id has, such as {colour}"
            )
        parts[unknown] = 0
        return parts

    def tell_apart(self, parts: np.ndarray) -> np.ndarray:
        """Finish `read` with a second mask of the same, unmoved scene, if that is needed."""
        if not self.shares_ids:
            return parts
        first_actor, group_count = len(self.materials), self._group_count
        seen = np.flatnonzero(np.bincount(parts.ravel())[first_actor:]).tolist()
        groups = {g: self._group(g) for g in seen if len(self._group(g)) > 1}
        if not groups:
            return parts
        largest = max(map(len, groups.values()))
        self._give_ids(
            (rank, [actors[rank] for actors in groups.values() if rank < len(actors)])
            for rank in range(largest)
        )
        try:
            slots = self.palette.slots(self._camera.capture(ImageType.SEGMENTATION)[0])
        except BadFrameError:
            self._give_ids(groups.items())
            raise
        self._give_ids(groups.items())
        shared = np.isin(parts, np.array(list(groups)) + first_actor)
        ranks = slots[shared].astype(np.int32) - first_actor
        resolved = parts.copy()
        resolved[shared] += ranks * group_count
        wrong = (resolved < first_actor) | (resolved >= self.part_count)
        if np.count_nonzero(wrong := wrong & shared) > self._max_unknown_fraction * parts.size:
            raise BadFrameError("two masks of one scene disagree")
        resolved[wrong] = 0
        return resolved
