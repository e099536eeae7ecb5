"""Late fusion: the illumination-aware network, and how it weighs two detectors."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from synth.core.boxes import Boxes, pairwise_iou
from synth.core.frame import MODALITIES, Frame, Modality
from synth.datasets.pixels.images import to_grey, to_rgb
from synth.datasets.pixels.tone import to_uint8
from synth.detect import devices, inputs
from synth.detect.detector import Detector, SingleDetector
from synth.detect.labels import relabel
from synth.detect.networks import count_gflops, count_parameters, load_into
from synth.detect.spec import Spec
from synth.detect.storage import StoredModel

THUMBNAIL_PX = 64
MERGE_IOU = 0.5


class Selector(nn.Sequential):
    """Five convolutions with max pooling and two linear layers; logits for RGB and thermal."""

    def __init__(self) -> None:
        stages = [
            nn.Sequential(
                nn.Conv2d(before, after, 3, padding=1, bias=False),
                nn.BatchNorm2d(after),
                nn.ReLU(),
                nn.MaxPool2d(2),
            )
            for before, after in pairwise((4, 8, 16, 16, 32, 32))
        ]
        features = 32 * (THUMBNAIL_PX >> 5) ** 2
        head = nn.Flatten(), nn.Dropout(0.3), nn.Linear(features, 32), nn.ReLU(), nn.Linear(32, 2)
        super().__init__(*stages, *head)

    def with_softmax(self) -> nn.Module:
        return nn.Sequential(self, nn.Softmax(1)).eval()


def selector_of(model: StoredModel) -> Selector:
    selector = Selector()
    load_into(selector, model.tensors)
    return selector


class LateFusion(Detector):
    """A detector per camera, and the illumination-aware network that weighs them."""

    def __init__(
        self,
        spec: Spec,
        members: dict[Modality, SingleDetector],
        selector: Selector,
        confidence: float,
        fusion: str | None = None,
    ) -> None:
        super().__init__(spec, members["ir"].device, confidence)
        self.members, self.selector, self.fusion = members, selector.eval(), fusion or "select"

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
        frame = inputs.as_fused(frame, self.modality)
        weights = self.weights(frame)
        if self.fusion == "select":
            boxes = self.opinion(MODALITIES[weights.argmax()], frame)
        else:
            boxes = merge_boxes(self.opinion("rgb", frame), self.opinion("ir", frame), weights)
        return boxes[np.asarray(boxes.score) >= self.confidence]

    def cost(self, frame: Frame) -> tuple[int, float]:
        counts, costs = zip(*(member.cost(frame) for member in self.members.values()), strict=True)
        selector = count_gflops(self.selector, 4, THUMBNAIL_PX, THUMBNAIL_PX)
        members = sum(costs) if self.fusion == "merge" else max(costs)
        return sum(counts) + count_parameters(self.selector), members + selector


def thumbnail(frame: Frame) -> Tensor:
    """The pair as the selector sees it: uint8 (64, 64, 4)."""
    inputs.require_views(frame, "rgbt")
    images = to_rgb(frame.views["rgb"].image), to_grey(frame.views["ir"].image)
    size_px = THUMBNAIL_PX, THUMBNAIL_PX
    return torch.from_numpy(np.dstack([inputs.resize(to_uint8(one), size_px) for one in images]))


def merge_boxes(first: Boxes, second: Boxes, weights: np.ndarray) -> Boxes:
    """Weighted box fusion of two detectors.

    Boxes of one class that overlap become their mean, by weight times score. A box's score is the
    weighted mean of the two detectors' scores, where one that saw nothing there gives 0.
    """
    votes = [
        np.asarray(boxes.score) * weight
        for boxes, weight in zip((first, second), weights, strict=True)
    ]
    xyxy, score, alone = first.xyxy.copy(), votes[0].copy(), np.ones(len(second), bool)
    iou = pairwise_iou(first.xyxy, second.xyxy) * (first.class_id[:, None] == second.class_id)
    rows, columns = np.nonzero(iou >= MERGE_IOU)
    merged = np.zeros(len(first), bool)
    for pair in np.argsort(-(votes[0][rows] + votes[1][columns]), kind="stable"):
        row, column = rows[pair], columns[pair]
        if alone[column] and not merged[row]:
            merged[row], alone[column] = True, False
            score[row] += votes[1][column]
            xyxy[row] += (
                (second.xyxy[column] - xyxy[row]) * votes[1][column] / max(score[row], 1e-12)
            )
    return Boxes(
        np.concatenate([xyxy, second.xyxy[alone]]),
        np.concatenate([first.class_id, second.class_id[alone]]),
        score=np.concatenate([score, votes[1][alone]]),
    )
