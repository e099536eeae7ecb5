"""Trained detectors as functions from a `Frame` to `Boxes`. A `centre` model needs no torch."""

from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np

from synth.config.layers import validate
from synth.core.boxes import Boxes
from synth.core.errors import SynthError, needs_extra
from synth.core.frame import MODALITIES, Frame, Modality
from synth.core.weights import Lineage
from synth.detect import inputs, overlaps, storage
from synth.detect.labels import joined
from synth.detect.runtime import OnnxRunner
from synth.detect.spec import CHANNELS, Spec
from synth.detect.tiles import OVERLAP, detect_in_tiles

LOWEST_CONFIDENCE = 0.001  # for AP, which needs the whole curve
SAME_OBJECT_IOU = 0.45  # for `centre`: two boxes that overlap more are one object
FUSIONS = ("select", "merge")
Device = str | int | None


class Runner(Protocol):
    """A network: from a padded uint8 picture to (4 + classes, cells)."""

    device: str
    parameters: int

    def __call__(self, image: np.ndarray) -> np.ndarray: ...

    def gflops(self, channels: int, size_px: tuple[int, int]) -> float: ...


class Detector(ABC):
    """`detector(frame)` gives scored boxes in the pixels of the frame's `reference` view."""

    def __init__(self, spec: Spec, device: str, confidence: float) -> None:
        self.spec, self.device, self.confidence = spec, device, confidence
        self.classes = list(spec.classes)
        self.modality: str = spec.modality  # the views that a frame must have
        self.reference: Modality = spec.reference
        self.lineage, self.checksum = Lineage(), ""
        self.is_concurrent = False  # whether several threads may call it at once

    @abstractmethod
    def __call__(self, frame: Frame) -> Boxes: ...

    @abstractmethod
    def cost(self, frame: Frame) -> tuple[int, float]:
        """Parameters, and the GFLOPs of one pass over this frame."""


class SingleDetector(Detector):
    """One network. With `feed`, a one-camera model is given that camera instead of its own."""

    def __init__(
        self,
        spec: Spec,
        runner: Runner,
        confidence: float,
        feed: Modality | None = None,
        tile: bool = False,
    ) -> None:
        super().__init__(spec, runner.device, confidence)
        if feed and spec.modality == "rgbt":
            raise SynthError("--feed is for models of one camera, and this one takes pairs.")
        if feed:
            self.modality = self.reference = feed
        self.runner, self.tile, self.is_concurrent = runner, tile, isinstance(runner, OnnxRunner)
        self._is_centre = spec.model == "centre"
        self._iou = SAME_OBJECT_IOU if self._is_centre else overlaps.SUPPRESS_IOU

    def __call__(self, frame: Frame) -> Boxes:
        boxes = self._found(frame)
        if not self.spec.min_box_px:
            return boxes
        lacking_px = np.maximum(self.spec.min_box_px - boxes.size_px, 0)
        xyxy = boxes.xyxy + np.hstack([-lacking_px, lacking_px]) / 2
        grown = replace(boxes, xyxy=xyxy.clip(0, frame.views[self.reference].size_px * 2))
        return overlaps.suppress(grown, self._iou, most=len(boxes))

    def _found(self, frame: Frame) -> Boxes:
        if self.reference != self.spec.reference:
            inputs.require_views(frame, self.modality)
            frame = replace(frame, rgb=frame.views[self.reference], ir=frame.views[self.reference])
        image = inputs.stack(frame, self.spec)
        own_px, tile_px = frame.views[self.reference].size_px, self.spec.image_size
        boxes = inputs.rescaled(self._detect(image), (image.shape[1], image.shape[0]), own_px)
        if not self.tile or max(own_px) <= tile_px:
            return boxes
        image = inputs.stack(frame, self.spec.model_copy(update={"image_size": max(own_px)}))
        large = boxes[boxes.size_px.max(1) > OVERLAP * tile_px / 2]  # which tiles may have cut
        boxes = joined([detect_in_tiles(self._detect, image, tile_px), large])
        return overlaps.suppress(boxes, self._iou, most=len(boxes))

    def _detect(self, image: np.ndarray) -> Boxes:
        output = self.runner(inputs.pad(image))
        boxes = overlaps.candidates(output, self.confidence, every_class=self._is_centre)
        inside = replace(boxes, xyxy=boxes.xyxy.clip(0, image.shape[1::-1] * 2))
        return overlaps.suppress(inside, self._iou)

    def cost(self, frame: Frame) -> tuple[int, float]:
        size_px = inputs.model_size(frame.views[self.reference].size_px, self.spec)
        channels = CHANNELS[self.spec.modality]
        return self.runner.parameters, self.runner.gflops(channels, inputs.padded_size(size_px))


def load_detector(
    model: Path | str,
    device: Device = None,
    *,
    confidence: float = 0.25,
    feed: Modality | None = None,
    fusion: str | None = None,
    image_size: int | None = None,
    tile: bool = False,
    threads: int | None = None,
) -> Detector:
    """Open `thermal`, a folder that `synth train` wrote or a stock YOLOv8n `.pt`, running no code.

    `feed="ir"` gives an RGB model the thermal picture as grey. `fusion` is for `ian`: `select`
    (the default) runs the detector with the greater weight, and `merge` combines both.
    `image_size` replaces the longer side that frames were resized to in training. With `tile`, a
    larger frame is also searched at its own resolution, in tiles of that side. A `centre` model
    runs on `threads` CPU cores, by default all, unless `device` names a GPU.
    """
    if feed not in (None, *MODALITIES):
        raise SynthError(f"--feed is rgb or ir, not '{feed}'.")
    if not 0 <= confidence <= 1:
        raise SynthError(f"--confidence is from 0 to 1, not {confidence}.")
    path = storage.model_path(model)
    stored = storage.read_model(path)

    def single(one: storage.StoredModel, lowest: float, camera: Modality | None) -> SingleDetector:
        resized = {} if image_size is None else {"image_size": image_size, "enlarge": True}
        spec = validate(Spec, one.spec.model_dump() | resized, "--image-size")
        return SingleDetector(spec, open_runner(one, device, threads), lowest, camera, tile)

    detector: Detector
    checksums = [stored.checksum]
    if stored.spec.model == "ian":
        if feed or fusion not in (None, *FUSIONS):
            raise SynthError("An ian model takes no --feed, and --fusion is select or merge.")
        with needs_extra("detect"):
            from synth.detect.papers.fusion import LateFusion, selector_of

        halves = {name: storage.read_model(path / name) for name in MODALITIES}
        members = {name: single(half, LOWEST_CONFIDENCE, name) for name, half in halves.items()}
        checksums += [half.checksum for half in halves.values()]
        detector = LateFusion(stored.spec, members, selector_of(stored), confidence, fusion)
    elif fusion:
        raise SynthError(f"--fusion is for ian models, and {model} is a {stored.spec.model}.")
    else:
        detector = single(stored, confidence, feed)
    detector.lineage, detector.checksum = stored.lineage, " ".join(checksums)
    return detector


def open_runner(model: storage.StoredModel, device: Device, threads: int | None = None) -> Runner:
    if model.graph and (device is None or str(device).lower() == "cpu"):
        return OnnxRunner(model, threads)
    with needs_extra("train" if model.spec.model == "centre" else "detect"):
        from synth.core.devices import pick_devices
    from synth.detect.networks import TorchRunner, build_network

    return TorchRunner(build_network(model.spec, model.tensors), pick_devices(device)[0])
