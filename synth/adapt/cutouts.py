"""Objects, and things that are none, cut out of rendered pictures."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from synth.adapt.footage import thermal_view
from synth.core.boxes import NO_CLASS, Boxes
from synth.core.frame import Frame
from synth.render.filters import blur

_LEAST_VISIBLE, _MOST_TRUNCATED = 0.85, 0.02
_LARGEST_SHARE = 0.55  # of the picture's shorter side
_MOST_A_CLASS, _CLUTTER = 4, 3  # from one frame
_CLUTTER_TRIES = 12


class Cutout(NamedTuple):
    contrast: np.ndarray  # grey levels over its old background, fading to 0 beyond its halo
    cover: np.ndarray  # the share of each pixel that it hides
    xyxy: np.ndarray  # its box, in the patch
    class_id: int  # NO_CLASS for what is no target
    background: "Background"
    pitch_deg: float
    height_share: float  # how far down its picture it stood
    from_the_ground: bool  # so that its size goes with that place


class Background(NamedTuple):
    level: float
    rank: float  # the share of the picture that is darker
    roughness: float  # the logarithm of its spread

    @classmethod
    def of(cls, pixels: np.ndarray, picture: np.ndarray) -> "Background":
        level = float(np.median(pixels))
        return cls(
            level, float((picture[::16, ::16] < level).mean()), float(np.log(pixels.std() + 2))
        )


def _cut(
    frame: Frame, window: tuple[slice, slice], own: np.ndarray, xyxy: np.ndarray, class_id: int
) -> Cutout | None:
    view, camera = thermal_view(frame), frame.meta["cameras"]["ir"]
    assert view.mask is not None
    spread_px = float(np.hypot(camera["blur_px"], camera["video_blur_px"]))
    halo_px = 1 + round(1.5 * spread_px)
    near = cv2.dilate(
        own.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * halo_px + 1,) * 2)
    )
    others, patch = (view.mask[window] > 0) & ~own, view.image[window].astype(np.float32)
    around = (near == 0) & ~others
    if around.sum() < 12 or (others & (near > 0)).sum() > 0.03 * own.sum():
        return None
    background = Background.of(patch[around & (blur(near * np.float32(1), 2) > 0.002)], view.image)
    cover = blur(own.astype(np.float32), max(spread_px, 0.5))
    # Outside the object only its glow is wanted, not the clutter that lay beside it.
    contrast, inside = patch - background.level, float(np.abs(patch[own] - background.level).max())
    glow = 2.5 * inside * np.maximum(cover, 0.03)
    contrast = contrast.clip(-glow, glow) * np.maximum(blur(near.astype(np.float32), 0.8), own)
    corner = np.tile((window[1].start, window[0].start), 2)
    return Cutout(
        *(contrast, cover, xyxy - corner, class_id, background, frame.meta["pitch_deg"]),
        height_share=float(xyxy[3]) / len(view.image),
        from_the_ground=frame.meta["mount"] != "drone",
    )


def _window(xyxy: np.ndarray, size_px: tuple[int, int]) -> tuple[slice, slice] | None:
    """The box with room for its halo, if the picture holds all of that."""
    left, top, right, bottom = (xyxy + (-6, -6, 7, 7)).astype(int).tolist()
    fits = min(left, top) >= 0 and right <= size_px[0] and bottom <= size_px[1]
    is_small = max(right - left, bottom - top) < _LARGEST_SHARE * min(size_px)
    return (slice(top, bottom), slice(left, right)) if fits and is_small else None


def _clutter(frame: Frame, side_px: float, rng: Generator) -> list[Cutout | None]:
    """Lamps, rocks and patches that stand out at about this size, each in its own outline."""
    view = thermal_view(frame)
    grey = view.image.astype(np.float32)
    standing_out = (blur(grey, side_px / 8) - blur(grey, side_px / 2)) * rng.choice([1, 1, 1, -1])
    is_blob = standing_out > rng.uniform(1, 2.5) * standing_out.std()
    _, blobs, shapes, _ = cv2.connectedComponentsWithStats(is_blob.astype(np.uint8))
    longer_px = shapes[:, 2:4].max(1)
    sized = np.flatnonzero((longer_px > side_px / 3) & (longer_px < 2 * side_px))
    found = []
    for number in rng.permutation(sized[sized > 0])[:_CLUTTER_TRIES]:
        left, top, width, height, _ = shapes[number]
        xyxy = np.array([left, top, left + width, top + height], float)
        if (window := _window(xyxy, view.size_px)) and not np.asarray(view.mask)[window].any():
            found.append(_cut(frame, window, blobs[window] == number, xyxy, NO_CLASS))
    return found[:_CLUTTER]


def cut_out(frame: Frame, class_ids: np.ndarray, rng: Generator) -> list[Cutout]:
    """Some of a render's whole objects, and some clutter. `class_ids` renumbers its classes."""
    view, found = thermal_view(frame), []
    boxes: Boxes = view.boxes.targets
    is_whole = np.asarray(boxes.visible_fraction) >= _LEAST_VISIBLE
    is_whole &= np.asarray(boxes.truncation) <= _MOST_TRUNCATED
    for class_id in np.unique(boxes.class_id[is_whole]):
        for row in rng.permutation(np.flatnonzero(is_whole & (boxes.class_id == class_id)))[
            :_MOST_A_CLASS
        ]:
            if window := _window(boxes.xyxy[row], view.size_px):
                own = np.asarray(view.mask)[window] == np.asarray(boxes.instance_id)[row]
                if own.any():
                    found.append(
                        _cut(frame, window, own, boxes.xyxy[row], int(class_ids[class_id]))
                    )
    if len(boxes):
        found += _clutter(frame, max(rng.choice(boxes.size_px.max(1)) * 0.8, 4), rng)
    return [cutout for cutout in found if cutout]
