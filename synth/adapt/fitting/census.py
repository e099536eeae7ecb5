"""The objects in some frames, by family and size, whether labelled, detected or rendered."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from synth.config.render import LabelStyle
from synth.config.vocabulary import vocabulary
from synth.core.boxes import Boxes

FAMILIES = ("person", "car", "animal", "boat", "bird", "drone")
_SMALLEST_PX = 1.5


def family_of(name: str) -> str:
    """A species is an `animal`. The rarer vehicles have none, since their sizes differ."""
    kind = vocabulary().kinds.get(name.casefold())
    family = kind.label if kind and kind.label else name.casefold()
    return family if family in FAMILIES else ""


def tight_px(size_px: np.ndarray, style: LabelStyle) -> np.ndarray:
    """Sides of the objects in boxes of this style. The least box may hold anything smaller."""
    sides_px = (size_px - 2 * style.padding_px) / (1 + 2 * style.share_for("ir"))
    return np.maximum(sides_px, _SMALLEST_PX)


class Census(NamedTuple):
    families: np.ndarray  # of each object
    sides_px: np.ndarray  # its own width and height, without the box's padding
    frames: int

    @classmethod
    def of(cls, labels: Iterable[Boxes], classes: Sequence[str], style: LabelStyle) -> "Census":
        targets, names = (
            [boxes.targets for boxes in labels],
            np.array([*map(family_of, classes), ""]),
        )
        families = names[np.concatenate([np.zeros(0, int), *(each.class_id for each in targets)])]
        size_px = np.concatenate([np.zeros((0, 2)), *(each.size_px for each in targets)])
        known = families != ""
        return cls(families[known], tight_px(size_px[known], style), len(targets))

    def joined(self, other: "Census") -> "Census":
        families, sides_px = (
            np.concatenate(pair) for pair in zip(self[:2], other[:2], strict=True)
        )
        return Census(families, sides_px, self.frames + other.frames)

    def only(self, *families: str) -> "Census":
        kept = np.isin(self.families, families)
        return Census(self.families[kept], self.sides_px[kept], self.frames)

    @property
    def objects(self) -> int:
        return len(self.families)

    @property
    def longer_px(self) -> np.ndarray:
        return self.sides_px.max(1)

    def likelihood(self, seen: "Census") -> float:
        """The mean log-likelihood of what was `seen`, if objects are drawn like these."""
        own, other = (np.log(each.sides_px) @ [[0.9, -2], [0.9, 2]] for each in (self, seen))
        nearness = np.exp(-((other[:, None] - own) ** 2).sum(2) / 4)
        nearness *= seen.families[:, None] == self.families
        return float(np.log(nearness.sum(1) / max(self.objects, 1) + 0.003).mean())
