"""A data set whose visible pictures and labels are moved onto the thermal camera's pixels."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes
from synth.core.frame import MODALITIES, Frame, Modality
from synth.core.view_mapping import ViewMapping
from synth.datasets.dataset import BorrowedLabels, CameraFile, Dataset, are_unknown
from synth.datasets.discovery.sharing import owner_of_common_labels
from synth.datasets.pixels import images
from synth.datasets.problems import Problem
from synth.datasets.related import content_id
from synth.datasets.rows import box_corners
from synth.register.setups import setup_of
from synth.register.stored import Registration
from synth.register.warp import SizePx, boxes_on_thermal, on_thermal, recorded_mapping, resized


@dataclass(frozen=True, eq=False, repr=False)
class RegisteredDataset(Dataset):
    """By `registration`, or else by each frame's recorded mapping. Other frames are unchanged."""

    source: Dataset = field(kw_only=True)  # with every entry, also after a selection
    registration: Registration | None = None

    @classmethod
    def of(cls, source: Dataset, registration: Registration | None) -> "RegisteredDataset":
        given = source.root, source.format, source.classes, source.entries, source.problems
        return cls(*given, source.ir_is_guessed, source.decoding, registration, source=source)

    @cached_property
    def _plain(self) -> Dataset:
        """These frames as their files hold them, with both cameras even if one was selected."""
        whole = {(entry.split, entry.stem): entry.pictures for entry in self.source.entries}
        entries = [e._replace(pictures=whole[e.split, e.stem] | e.pictures) for e in self.entries]
        return replace(self.source, entries=entries)

    @cached_property
    def _mappings(self) -> dict[int, ViewMapping | None]:
        return {}

    def mapping(self, index: int) -> ViewMapping | None:
        """Between this frame's pictures, at their own sizes."""
        if index not in self._mappings:
            found = self._find_mapping(index)
            sizes = (self._plain.size_px(index, name) for name in ("ir", "rgb"))
            self._mappings[index] = found and resized(found, *sizes)
        return self._mappings[index]

    def _find_mapping(self, index: int) -> ViewMapping | None:
        pictures = self._plain.entries[index].pictures
        if len(pictures) < 2:
            return None
        if self.registration is None:
            return recorded_mapping(self._plain.meta(index, read_tags=False), pictures["rgb"].file)
        rig = self.registration.rig_for(setup_of(self._plain, index), pictures["rgb"].file)
        own = rig.pairs and rig.pairs.get(content_id(pictures["rgb"]) or "")
        return own or rig.mapping

    def _moves(self, index: int, modality: Modality) -> ViewMapping | None:
        return self.mapping(index) if modality == "rgb" else None

    def _whole_meta(self, index: int, read_tags: bool) -> dict[str, Any]:
        meta = self._plain._whole_meta(index, read_tags)
        return {key: value for key, value in meta.items() if key != "mapping"}

    def label_files(self, index: int) -> list[str]:
        own = [str(self.registration.file)] if self.registration else []
        return self._plain.label_files(index) + own

    def size_px(self, index: int, modality: Modality) -> SizePx:
        mapping = self._moves(index, modality)
        return mapping.ir.size_px if mapping else self._plain.size_px(index, modality)

    def image(self, index: int, modality: Modality) -> np.ndarray:
        image, mapping = self._plain.image(index, modality), self._moves(index, modality)
        return on_thermal(image, mapping, mapping.ir.size_px) if mapping else image

    def mask(self, index: int, modality: Modality) -> np.ndarray | None:
        mask, mapping = self._plain.mask(index, modality), self._moves(index, modality)
        if mask is None or mapping is None:
            return mask
        return on_thermal(mask, mapping, mapping.ir.size_px, is_mask=True)

    def stored(self, index: int, modality: Modality) -> tuple[images.Encoded, images.Header] | None:
        return None if self._moves(index, modality) else self._plain.stored(index, modality)

    def original(self, index: int, modality: Modality) -> images.Encoded | None:
        return None if self._moves(index, modality) else self._plain.original(index, modality)

    def boxes(
        self,
        index: int,
        modality: Modality,
        size_px: SizePx | None = None,
        problems: list[Problem] | None = None,
    ) -> Boxes:
        if (mapping := self.mapping(index)) is None:
            return self._plain.boxes(index, modality, size_px, problems)
        pictures = self._plain.entries[index].pictures
        owner = _owner_of_shared_labels(pictures)
        if (owner or modality) == "ir":
            return self._plain.boxes(index, "ir", size_px, problems)
        boxes = self._plain.boxes(index, "rgb", mapping.rgb.size_px, problems)
        mapping = resized(mapping, size_px or mapping.ir.size_px)
        if are_unknown(boxes, mapping.rgb.size_px):
            return Boxes(np.array([0, 0, *mapping.ir.size_px]), np.array([NO_CLASS]))
        moved = boxes_on_thermal(boxes, mapping)
        stands_alone = owner or not self._plain.is_labelled(index, "ir")
        return _with_unseen_ignored(moved, mapping) if stands_alone else moved

    def __getitem__(self, index: int) -> Frame:
        return Dataset.__getitem__(self, index) if self.mapping(index) else self._selected(index)

    def _selected(self, index: int) -> Frame:
        frame, pictures = self._plain[index], self.entries[index].pictures
        left_out: dict[str, Any] = {name: None for name in MODALITIES if name not in pictures}
        return replace(frame, **left_out)


def _owner_of_shared_labels(pictures: dict[Modality, CameraFile]) -> Modality | None:
    """The camera on whose picture the labels were drawn, if both were given the same ones."""
    for name, other in (MODALITIES, MODALITIES[::-1]):
        if isinstance(pictures[other].labels, BorrowedLabels):
            return name
    labels = pictures["rgb"].labels
    if labels and labels.file and labels == pictures["ir"].labels:
        return owner_of_common_labels(pictures) or "ir"
    return None


def _with_unseen_ignored(boxes: Boxes, mapping: ViewMapping) -> Boxes:
    """Visible labels say nothing of what only the thermal camera sees, so that is no background."""
    width, height = mapping.ir.size_px
    seen = boxes_on_thermal(Boxes(np.array([0, 0, *mapping.rgb.size_px]), np.array([0])), mapping)
    x1, y1, x2, y2 = seen.xyxy[0] if len(seen) else (0, 0, 0, 0)
    strips = np.array(
        [[0, 0, width, y1], [0, y2, width, height], [0, y1, x1, y2], [x2, y1, width, y2]]
    )
    strips = strips[(strips[:, 2:] - strips[:, :2]).min(1) >= 1]
    if not len(strips):
        return boxes
    count, corners, ids = len(strips), boxes.corners, boxes.instance_id
    return Boxes(
        np.vstack([boxes.xyxy, strips]),
        np.r_[boxes.class_id, [NO_CLASS] * count],
        np.r_[boxes.ignore, [True] * count],
        None if corners is None else np.concatenate([corners, box_corners(strips)]),
        None if boxes.polygons is None else [*boxes.polygons, *[[]] * count],
        None if ids is None else np.r_[ids, [0] * count],
    )
