"""Trained detectors as functions from a `Frame` to `Boxes`."""

from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from synth.config.layers import validate
from synth.core.boxes import Boxes
from synth.core.errors import SynthError, needs_extra
from synth.core.frame import MODALITIES, Frame, Modality
from synth.detect import inputs
from synth.detect.metrics import relabel
from synth.detect.spec import CHANNELS, Spec

with needs_extra("detect"):
    import torch

    from synth.detect import devices, storage
    from synth.detect.fusion import Selector, merge_boxes, thumbnail
    from synth.detect.network import Network
    from synth.detect.pretrained import read_ultralytics, stock_name

LOWEST_CONFIDENCE = 0.001  # for AP, which needs the whole curve
SUPPRESS_IOU = 0.6
MAX_CANDIDATES, MAX_DETECTIONS = 3000, 500
FUSIONS = ("select", "merge")


class Detector(ABC):
    """`detector(frame)` gives scored boxes in the pixels of the frame's `reference` view."""

    def __init__(self, spec: Spec, device: torch.device, confidence: float) -> None:
        self.spec, self.device, self.confidence = spec, device, confidence
        self.classes = list(spec.classes)
        self.modality: str = spec.modality  # the views that a frame must have
        self.reference: Modality = spec.reference
        self.trained_on: set[int] = set()  # `frame_mark`s

    @abstractmethod
    def __call__(self, frame: Frame) -> Boxes: ...


class SingleDetector(Detector):
    """One network. With `feed`, a one-camera model is given that camera instead of its own."""

    def __init__(
        self,
        spec: Spec,
        network: Network,
        device: torch.device,
        confidence: float,
        feed: Modality | None = None,
    ) -> None:
        super().__init__(spec, device, confidence)
        if feed and spec.modality == "rgbt":
            raise SynthError("--feed is for models of one camera, and this one takes pairs.")
        if feed:
            self.modality = self.reference = feed
        self.network = network.for_inference().to(device)
        self._run = devices.Replayed(self.network) if device.type == "cuda" else self.network

    @torch.no_grad()
    def __call__(self, frame: Frame) -> Boxes:
        if self.reference != self.spec.reference:
            inputs.require_views(frame, self.modality)
            frame = replace(frame, rgb=frame.views[self.reference], ir=frame.views[self.reference])
        image = inputs.stack(frame, self.spec)
        batch = devices.to_network(torch.from_numpy(inputs.pad(image)[None]), self.device)
        size_px = image.shape[1], image.shape[0]
        boxes = suppress(self._run(batch)[0], self.confidence, size_px)
        return inputs.rescaled(boxes, size_px, frame.views[self.reference].size_px)


def suppress(output: torch.Tensor, confidence: float, size_px: tuple[int, int]) -> Boxes:
    """From a network's (4 + classes, cells) output to one box an object, inside the picture."""
    score, class_id = output[4:].max(0)
    cells = torch.cat([output[:4], score[None], class_id[None]]).T[score >= confidence]
    rows = cells.cpu().numpy().astype(np.float64)
    boxes = Boxes(rows[:, :4].clip(0, size_px * 2), rows[:, 5], score=rows[:, 4])
    boxes = boxes[boxes.size_px.min(1) > 0]
    # OpenCV's, because importing torchvision takes as long as dozens of frames do.
    xywh: Any = np.hstack([boxes.xyxy[:, :2], boxes.size_px])
    columns: Any = np.asarray(boxes.score, np.float32), boxes.class_id.astype(np.int32)
    kept = cv2.dnn.NMSBoxesBatched(
        xywh, columns[0], columns[1], 0, SUPPRESS_IOU, top_k=MAX_CANDIDATES
    )
    return boxes[np.array(kept[:MAX_DETECTIONS], int)]


class LateFusion(Detector):
    """A detector per camera, and the illumination-aware network that weighs them."""

    def __init__(
        self,
        spec: Spec,
        members: dict[Modality, SingleDetector],
        selector: Selector,
        confidence: float,
        fusion: str = "select",
    ) -> None:
        super().__init__(spec, members["ir"].device, confidence)
        self.members, self.selector, self.fusion = members, selector.eval(), fusion

    @torch.no_grad()
    def weights(self, frame: Frame) -> np.ndarray:
        """The weights of the RGB and the thermal detector. They sum to 1."""
        images = devices.to_network(thumbnail(frame)[None], torch.device("cpu"))
        return self.selector(images)[0].softmax(0).numpy()

    def opinion(self, name: Modality, frame: Frame) -> Boxes:
        """One member's boxes, in this detector's classes and pixels."""
        member = self.members[name]
        boxes = relabel(member(frame), member.classes, self.classes)
        return inputs.rescaled(boxes, frame.views[name].size_px, frame.views["ir"].size_px)

    def __call__(self, frame: Frame) -> Boxes:
        weights = self.weights(frame)
        if self.fusion == "select":
            boxes = self.opinion(MODALITIES[weights.argmax()], frame)
        else:
            boxes = merge_boxes(self.opinion("rgb", frame), self.opinion("ir", frame), weights)
        return boxes[np.asarray(boxes.score) >= self.confidence]


def read_model(model: Path) -> tuple[Spec, dict[str, torch.Tensor], set[int]]:
    """The spec, weights and training marks of a model's folder or of a stock YOLOv8n `.pt`."""
    if not model.exists():
        raise SynthError(f"{model} does not exist. Give the folder that `synth train` wrote.")
    if model.suffix.lower() != ".pt" or model.is_dir():
        folder = model.parent if model.name in (storage.WEIGHTS, storage.MANIFEST) else model
        return storage.read_manifest(folder)[0], *storage.read_weights(folder)
    stock, names = read_ultralytics(model)
    channels = stock.get("model.0.conv.weight", torch.zeros(0, 0)).shape[1]
    modality = next((name for name, count in CHANNELS.items() if count == channels), None)
    spec = validate(Spec, {"model": "yolov8n", "modality": modality, "classes": names}, str(model))
    names = list(Network(spec).state_dict())
    return spec, {name: stock[key] for name in names if (key := stock_name(name)) in stock}, set()


def load_detector(
    model: Path | str,
    device: str | int | None = None,
    *,
    confidence: float = 0.25,
    feed: Modality | None = None,
    fusion: str | None = None,
    image_size: int | None = None,
) -> Detector:
    """Open the folder that `synth train` wrote, or a stock YOLOv8n `.pt`, running no code of it.

    `feed="ir"` gives an RGB model the thermal picture as grey. `fusion` is for `ian`: `select`
    (the default) runs the detector with the greater weight, and `merge` combines both.
    `image_size` replaces the longer side that frames were resized to in training.
    """
    path, where = Path(model).expanduser(), devices.pick_devices(device)[0]
    if feed not in (None, *MODALITIES):
        raise SynthError(f"--feed is rgb or ir, not '{feed}'.")
    if not 0 <= confidence <= 1:
        raise SynthError(f"--confidence is from 0 to 1, not {confidence}.")
    spec, weights, trained_on = read_model(path)
    detector: Detector
    if spec.model == "ian":
        if feed or fusion not in (None, *FUSIONS):
            raise SynthError("An ian model takes no --feed, and --fusion is select or merge.")
        selector, folder = Selector(), path if path.is_dir() else path.parent
        storage.load_into(selector, weights, path)
        members = {name: load_member(folder / name, name, where) for name in MODALITIES}
        detector = LateFusion(spec, members, selector, confidence, fusion or "select")
    elif fusion:
        raise SynthError(f"--fusion is for ian models, and {path} is a {spec.model}.")
    else:
        detector = SingleDetector(spec, _network(spec, weights, path), where, confidence, feed)
    detector.trained_on = trained_on
    if image_size is not None:
        for one in detector.members.values() if isinstance(detector, LateFusion) else [detector]:
            resized = one.spec.model_dump() | {"image_size": image_size}
            one.spec = validate(Spec, resized, "--image-size")
    return detector


def load_member(model: Path, camera: Modality, device: torch.device) -> SingleDetector:
    """A one-camera model as the member of a late fusion that sees `camera`."""
    spec, weights, trained_on = read_model(model)
    if spec.modality == "rgbt":
        raise SynthError(f"{model} takes pairs. Late fusion needs two models of one camera each.")
    member = SingleDetector(spec, _network(spec, weights, model), device, LOWEST_CONFIDENCE, camera)
    member.trained_on = trained_on
    return member


def _network(spec: Spec, weights: dict[str, torch.Tensor], origin: Path) -> Network:
    network = Network(spec)
    storage.load_into(network, weights, origin)
    return network
