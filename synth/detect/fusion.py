"""Late fusion's parts: the illumination-aware network, and the weighted merge of boxes."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from synth.core.boxes import Boxes, pairwise_iou
from synth.core.frame import Frame
from synth.datasets.pixels.images import to_grey, to_rgb
from synth.datasets.pixels.tone import to_uint8
from synth.detect import inputs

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
