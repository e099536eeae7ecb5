"""Putting rendered objects into real frames, whose backgrounds are then the camera's own."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from synth.adapt.cutouts import Background, Cutout
from synth.adapt.fitting.census import family_of
from synth.adapt.footage import thermal_view
from synth.core.boxes import NO_CLASS, Boxes, pairwise_iou
from synth.core.frame import Frame, View
from synth.core.seeding import generator
from synth.datasets.dataset import Dataset

_TARGETS, _DECOYS = (2, 7), (1, 6)  # in a frame
_MOST_COVERED = 0.3  # share of the frame
_CANDIDATES, _PLACES = 6, 6
_BESIDE_CHANCE = 0.4  # of standing near a real object of its class, and at that one's size
_MOST_ZOOM = 1.3
_ROW_SPREAD = 0.08  # of the height: from the ground, an object's row goes with its size
_CLEAR_PX = 3
_LEAST_CONTRAST = 6.0  # grey levels


def _resized(cutout: Cutout, zoom: float, mirrored: bool) -> Cutout:
    height, width = cutout.cover.shape
    size_px = max(round(width * zoom), 1), max(round(height * zoom), 1)
    contrast, cover = (
        cv2.resize(each, size_px, interpolation=cv2.INTER_CUBIC) for each in cutout[:2]
    )
    xyxy = cutout.xyxy * np.tile(np.divide(size_px, (width, height)), 2)
    if mirrored:
        contrast, cover = contrast[:, ::-1], cover[:, ::-1]
        xyxy[::2] = size_px[0] - xyxy[2::-2]
    return cutout._replace(contrast=contrast, cover=cover.clip(0, 1), xyxy=xyxy)


def _blended(cutout: Cutout, patch: np.ndarray, here: Background, rng: Generator) -> np.ndarray:
    """It keeps the contrast that the render gave it or, as what is hot saturates, its grey."""
    lost = (cutout.background.level - here.level) * rng.uniform(0, 0.6)
    strength = np.abs(cutout.contrast).max() + 1e-3
    is_warm = cutout.contrast.max() > 0.7 * strength
    gain = np.clip(1 + is_warm * lost / strength, 0.6, 1.8) * rng.uniform(0.75, 1.2)
    return patch + cutout.cover * (here.level - patch) + gain * cutout.contrast


@dataclass(frozen=True, eq=False)
class Inserter:
    """Item i is a frame of `footage` with objects of its own inserted, and only those labelled."""

    footage: Dataset
    occupied: Sequence[Boxes]  # in each frame: what is, or may be, a real object
    cutouts: Sequence[Cutout]
    classes: Sequence[str]
    seed: int

    @cached_property
    def _by_class(self) -> dict[int, list[Cutout]]:
        groups = defaultdict(list)
        for cutout in self.cutouts:
            groups[cutout.class_id].append(cutout)
        return dict(sorted(groups.items()))

    def __call__(self, index: int) -> Frame:
        number, rng = index % len(self.footage), generator(self.seed, index, "insertion")
        frame, real = self.footage[number], self.occupied[number]
        original = thermal_view(frame).image
        picture, taken, placed = original.astype(np.float32), list(real.xyxy), []
        wanted = [class_id for class_id in self._by_class if class_id != NO_CLASS]
        queue = list(rng.choice(wanted, rng.integers(*_TARGETS))) if wanted else []
        queue += [NO_CLASS] * int(rng.integers(*_DECOYS)) * (NO_CLASS in self._by_class)
        room_px = _MOST_COVERED * original.size
        for class_id in rng.permutation(queue).tolist():
            alike = real.targets.xyxy[real.targets.class_id == class_id]
            beside = rng.choice(alike) if len(alike) and rng.random() < _BESIDE_CHANCE else None
            cutout = self._choose(class_id, beside, frame.meta.get("pitch_deg"), rng)
            place = self._place(cutout, original, beside, np.reshape(taken, (-1, 4)), rng)
            if not place or (room_px := room_px - cutout.cover.size) < 0:
                continue
            (left, top), (height, width) = place[0], cutout.cover.shape
            patch = picture[top : top + height, left : left + width]
            blended = _blended(cutout, patch, place[1], rng).clip(
                original.min(), max(original.max(), 200)
            )
            if np.abs(blended - patch).max() >= _LEAST_CONTRAST:
                patch[:] = blended
                taken.append(cutout.xyxy + (left, top) * 2)
                placed += [(*taken[-1], class_id)] * (class_id != NO_CLASS)
        rows = np.reshape(placed, (-1, 5))
        view = View(picture.round().astype(np.uint8), Boxes(rows[:, :4], rows[:, 4]))
        return Frame(f"inserted_{index:06}", "train", ir=view, meta=frame.meta)

    def _choose(
        self, class_id: int, beside: np.ndarray | None, pitch_deg: float | None, rng: Generator
    ) -> Cutout:
        group = self._by_class[class_id]
        offered = [group[row] for row in rng.integers(len(group), size=_CANDIDATES)]
        misfit, zoom = np.zeros(_CANDIDATES), np.exp(rng.normal(0, 0.08, _CANDIDATES))
        if pitch_deg is not None:
            misfit += [max(abs(each.pitch_deg - pitch_deg) - 10, 0) / 30 for each in offered]
        if beside is not None:
            zoom *= [
                np.ptp(beside.reshape(2, 2), axis=0).max()
                / np.ptp(each.xyxy.reshape(2, 2), axis=0).max()
                for each in offered
            ]
            misfit += abs(np.log(zoom))
        best = misfit.argmin()
        return _resized(
            offered[best], zoom[best].clip(1 / _MOST_ZOOM, _MOST_ZOOM), rng.random() < 0.5
        )

    def _place(
        self,
        cutout: Cutout,
        picture: np.ndarray,
        beside: np.ndarray | None,
        taken: np.ndarray,
        rng: Generator,
    ) -> tuple[list[int], Background] | None:
        """Of a few free places, the one most like the background that it was rendered on."""
        size_px, own_px = np.array(picture.shape[::-1]), np.array(cutout.cover.shape[::-1])
        corners = rng.random((_PLACES, 2)) * (size_px - own_px)
        flies = cutout.class_id != NO_CLASS and family_of(self.classes[cutout.class_id]) in (
            "bird",
            "drone",
        )
        stands = cutout.from_the_ground and not flies
        if beside is not None:
            reach_px = own_px.max() * np.array([3, 0.1 if stands else 3])
            corners = beside[2:] - cutout.xyxy[2:] + rng.normal(0, reach_px, (_PLACES, 2))
        elif stands:
            corners[:, 1] = (
                rng.normal(cutout.height_share, _ROW_SPREAD, _PLACES) * size_px[1] - cutout.xyxy[3]
            )
        corners = corners.round().astype(int)
        is_free = ((corners >= 0) & (corners + own_px <= size_px)).all(1)
        boxes = np.tile(corners, 2) + cutout.xyxy + np.multiply(_CLEAR_PX, (-1, -1, 1, 1))
        is_free &= ~pairwise_iou(boxes, taken).any(1)
        options = [
            ([x, y], Background.of(picture[y : y + own_px[1], x : x + own_px[0]], picture))
            for x, y in corners[is_free].tolist()
        ]
        own = cutout.background
        return min(
            options[: rng.integers(1, _PLACES + 1)],
            key=lambda option: (
                abs(option[1].rank - own.rank) + abs(option[1].roughness - own.roughness)
            ),
            default=None,
        )
