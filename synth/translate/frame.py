"""One labelled RGB frame becomes a labelled pair."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from cyclegan.levels import as_rgb8, is_too_dark
from cyclegan.masks import Kind, kind_of, masks_from_boxes
from cyclegan.signatures import add_signatures
from cyclegan.surfaces import vary_surfaces
from cyclegan.translator import Translator
from synth.backends.embedded import EmbeddedFrames
from synth.config.cameras import Sensor
from synth.config.types import quantile
from synth.core.boxes import Boxes, pairwise_iou
from synth.core.errors import SynthError
from synth.core.frame import Frame, View
from synth.core.seeding import generator
from synth.datasets.pixels.images import MAX_PIXELS
from synth.sensors.cameras import ThermalCamera
from synth.translate.camera import photograph, with_usual_contrast
from synth.translate.likeness import Likeness
from synth.translate.sources import known_masks, plain_errors

NIGHT_SHARE = 0.6  # of frames whose hour is unknown, those that get night signatures
_SIGNATURE_BLUR_PX = 0.55  # like the generator's own
_MODEL_BLUR_PX = (0.5, 1.0)  # where no camera follows, because the model has learnt one


@dataclass
class FrameTranslator:
    translator: Translator
    classes: Sequence[str]
    seed: int = 0
    signatures: bool = True
    sensor: Sensor | None = None  # without one, the picture is as the model draws it
    masks: str = "auto"
    render: EmbeddedFrames | None = None  # to relight night frames
    zoom: tuple[float, float] = (1, 1)
    like: Likeness | None = None
    clip_boxes: Mapping[str, Boxes] = field(default_factory=dict)  # which set each clip's zoom

    def __call__(self, index: int, frame: Frame) -> tuple[Frame, dict[str, int]]:
        with plain_errors():
            if self.translator.refines:
                assert frame.ir
                refined = replace(frame.ir, image=self.translator(frame.ir.image))
                return replace(frame, ir=refined), {}
            return self._translate(index, frame)

    @cached_property
    def _find_masks(self) -> Callable[[np.ndarray, np.ndarray, list[Kind | None]], np.ndarray]:
        if self.masks != "maskrcnn":
            return masks_from_boxes
        from cyclegan.devices import cpu_threads
        from cyclegan.mask_rcnn import MaskRcnn

        return cpu_threads(self.translator.threads)(MaskRcnn(self.translator.device))

    def _translate(self, index: int, frame: Frame) -> tuple[Frame, dict[str, int]]:
        assert frame.rgb
        view, meta = frame.rgb, dict(frame.meta)
        relit = bool(self.render and meta.get("night"))
        seen = self._by_daylight(frame) if relit else view
        # The frames of a clip share their zoom, their weather and their objects' signatures.
        moment = zlib.crc32(ascii(meta["clip"]).encode()) if "clip" in meta else index
        luck = generator(self.seed, moment, "zoom").random()
        zoom = quantile(self.zoom, luck)
        if self.like:
            sized_by = self.clip_boxes.get(str(meta.get("clip")), seen.boxes)
            zoom = self.like.zoom(sized_by, seen.size_px, self.classes, luck)
        if zoom != 1:
            view, seen = _zoomed(view, zoom), _zoomed(seen, zoom)
        rgb = as_rgb8(seen.image)
        too_dark = is_too_dark(rgb)

        rng = generator(self.seed, moment, "signatures")
        night = rng.random() < NIGHT_SHARE or too_dark
        night = bool(meta.get("night", night))
        warmth, window = self.translator.to_unit(rgb), self.translator.window
        weather = generator(self.seed, moment, "variation")
        if self.sensor:
            warmth = vary_surfaces(warmth, rgb, weather)
            warmth = with_usual_contrast(warmth, weather) if window.dtype == "uint8" else warmth
        if self.signatures:
            (labels, kinds), boxes = self._objects(seen, rgb), seen.boxes
            blur_px = _SIGNATURE_BLUR_PX if self.sensor else rng.uniform(*_MODEL_BLUR_PX)
            warmth = add_signatures(
                warmth, rgb, labels, boxes.xyxy, kinds, rng, night, blur_px, boxes.instance_id
            )
        if self.sensor:
            camera = ThermalCamera.draw(
                self.sensor, seen.size_px, generator(self.seed, moment, "thermal")
            )
            thermal = photograph(
                warmth, camera, window, weather, generator(self.seed, index, "noise")
            )
            meta["cameras"] = meta.get("cameras", {}) | {"ir": vars(camera)}
        else:
            thermal = window.from_unit(warmth)
        meta["translation"] = {"relit": relit, "too_dark": too_dark, "night_signatures": night}
        shown = _shown_by_day(view.boxes, seen.boxes) if relit else view.boxes
        ir = View(thermal, shown, view.mask)
        pair = Frame(
            frame.stem, frame.split, view, ir, frame.depth_m if zoom == 1 else None, meta=meta
        )
        return pair, {"relit": int(relit), "too_dark": int(too_dark)}

    def _by_daylight(self, frame: Frame) -> View:
        assert self.render and frame.rgb
        view = None
        if "index" in frame.meta:
            view = self.render.frame(frame.meta["index"], daylight=True).rgb
        if not view or view.size_px != frame.rgb.size_px or _differ(view.boxes, frame.rgb.boxes):
            raise SynthError(
                f"Cannot light {frame.stem} by day: it was edited, or another release rendered it. "
                "Render the set again, or add --no-daylight to translate the night pictures."
            )
        return view

    def _objects(self, view: View, rgb: np.ndarray) -> tuple[np.ndarray, list[Kind | None]]:
        """Who owns each pixel, and which signature each row gets."""
        boxes, by_class = view.boxes, [*map(kind_of, self.classes), None]  # the last is NO_CLASS
        labels = known_masks(view) if self.masks == "auto" else np.zeros(rgb.shape[:2], np.int32)
        has_mask = np.bincount(labels[labels > 0], minlength=len(boxes) + 1)[1:] > 0
        # An ignore region may be a whole crowd, unless it is known to be one object.
        is_object = ~boxes.ignore | (has_mask & (boxes.instance_id is not None))
        kinds = [
            by_class[c] if ok else None for c, ok in zip(boxes.class_id, is_object, strict=True)
        ]
        unknown = [None if known else kind for kind, known in zip(kinds, has_mask, strict=True)]
        if any(unknown):
            np.copyto(labels, self._find_masks(rgb, boxes.xyxy, unknown), where=labels == 0)
        return labels, kinds


def _zoomed(view: View, zoom: float) -> View:
    width, height = size_px = [max(round(side * zoom), 1) for side in view.size_px]
    if width * height > MAX_PIXELS:
        raise SynthError(f"--zoom makes a frame of {width}x{height}, past {MAX_PIXELS:,} pixels.")
    method = cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA
    mask = view.mask
    return View(
        cv2.resize(view.image, size_px, interpolation=method),
        view.boxes.scaled(width / view.size_px[0], height / view.size_px[1]),
        None if mask is None else cv2.resize(mask, size_px, interpolation=cv2.INTER_NEAREST_EXACT),
    )


def _shown_by_day(night: Boxes, day: Boxes) -> Boxes:
    """The night's labels, with the user's edits, and with the objects that only darkness hid."""
    targets = day.targets
    same = (pairwise_iou(night.xyxy, targets.xyxy) > 0.9) & (
        night.class_id[:, None] == targets.class_id
    )
    return replace(night, ignore=night.ignore & ~same.any(1))


def _differ(again: Boxes, stored: Boxes) -> bool:
    """Whether these are another scene's objects. A few edited labels do not make it so."""
    if not len(stored):
        return False
    return bool((pairwise_iou(stored.xyxy, again.xyxy).max(1, initial=0) > 0.5).mean() < 0.5)
