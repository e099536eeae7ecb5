"""A labelled picture, or a pair of them."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from synth.core.boxes import Boxes

Modality = Literal["rgb", "ir"]
MODALITIES: tuple[Modality, ...] = ("rgb", "ir")


@dataclass(frozen=True, eq=False)
class View:
    """One camera's picture, with labels in its own pixels."""

    image: np.ndarray  # (H, W, 3) in R, G, B order or (H, W); uint8, uint16 or float32
    boxes: Boxes = field(default_factory=Boxes)
    mask: np.ndarray | None = None  # (H, W) uint16 of `boxes.instance_id`; 0 is background

    @property
    def size_px(self) -> tuple[int, int]:
        """Width and height."""
        return self.image.shape[1], self.image.shape[0]


@dataclass(frozen=True, eq=False)
class Frame:
    """What one moment looks like to the visible camera, the thermal camera or both.

    `meta` is plain JSON. These keys mean the same everywhere, and each may be absent: `scene`
    (frames that must share a split), `clip` and `clip_frame` (name, and position from 0), `night`
    (bool), `index` (position in the render that made it), `made_from` (see `Origin`), `mapping` (a
    `ViewMapping`, where the two views do not show the same pixels).
    """

    stem: str
    split: str
    rgb: View | None = None
    ir: View | None = None
    depth_m: np.ndarray | None = None  # float32 along the optical axis; infinite for sky
    temperature_k: np.ndarray | None = None  # float32 apparent temperature, at the IR's size
    meta: dict[str, Any] = field(default_factory=dict)

    @property
    def views(self) -> dict[Modality, View]:
        """The views that are present."""
        return {name: view for name in MODALITIES if (view := getattr(self, name)) is not None}
