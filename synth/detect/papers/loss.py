"""YOLOv8's loss in float32, with ignore regions and in bounded memory."""

from functools import partial
from types import SimpleNamespace
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from synth.detect import yolo
from synth.detect.papers.targets import GRID_STRIDES_PX, MAX_PAIRS

CLASS_WEIGHT, DISTRIBUTION_WEIGHT = 0.5, 1.5  # YOLOv8's


class YoloLoss:
    def __init__(self, layers: nn.Sequential, box_weight: float) -> None:
        weights = SimpleNamespace(box=box_weight, cls=CLASS_WEIGHT, dfl=DISTRIBUTION_WEIGHT)
        model: Any = SimpleNamespace(model=layers, args=weights, parameters=layers.parameters)
        self._stock = cast(Any, yolo.v8DetectionLoss(model))
        self._stock.assigner = partial(_assign_in_groups, self._stock.assigner)

    def __call__(self, outputs: tuple[Tensor, ...], batch: dict[str, Tensor]) -> dict[str, Tensor]:
        boxes, scores = (maps.float() for maps in outputs)
        height, width = batch["images"].shape[1:3]
        # Of the feature maps only the size and type are used.
        grids = [scores.new_empty(1, 1, height // px, width // px) for px in GRID_STRIDES_PX]
        counted = ~batch["ignored"][..., None] & batch["labelled"][:, None]
        self._stock.bce = partial(_class_loss, counted)
        parts, names = self._stock.loss({"boxes": boxes, "scores": scores, "feats": grids}, batch)
        return dict(zip(names, parts / len(boxes), strict=True))


def _class_loss(counted: Tensor, logits: Tensor, targets: Tensor) -> Tensor:
    counted = counted | (targets > 0).any(-1, keepdim=True)
    return F.binary_cross_entropy_with_logits(logits, targets, reduction="none") * counted


def _assign_in_groups(
    assigner: nn.Module, scores: Tensor, boxes: Tensor, cells: Tensor, *truth: Tensor
) -> tuple[Tensor, ...]:
    """The assigner compares every box with every cell, so crowded pictures go a few at a time."""
    size = max(MAX_PAIRS // max(truth[0].shape[1] * len(cells), 1), 1)
    groups = zip(*(each.split(size) for each in (scores, boxes, *truth)), strict=True)
    answers = [assigner(*group[:2], cells, *group[2:]) for group in groups]
    return answers[0] if len(answers) == 1 else tuple(map(torch.cat, zip(*answers, strict=True)))
