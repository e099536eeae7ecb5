"""Learning how loosely the user draws boxes, by comparing them with a detector's."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from synth.adapt.fitting.census import tight_px
from synth.adapt.fitting.findings import Findings, rounded
from synth.config.render import LabelStyle
from synth.core.boxes import Boxes, pairwise_iou

_FEWEST_PAIRS = 4
_LEAST_IOU = 0.08  # a loose box may have ten times the area of a tight one
_PULL_BOXES = 0.25  # toward the usual style, for which a few boxes are no reason to leave
_USUAL = LabelStyle()


def _pairs(labels: Sequence[Boxes], found: Sequence[Boxes]) -> tuple[np.ndarray, np.ndarray]:
    """The sides of each labelled box, and of the object that the detector found in it."""
    drawn, detected = [np.zeros((0, 2))], [np.zeros((0, 2))]
    for own, others in zip((boxes.targets for boxes in labels), found, strict=True):
        if len(own) and len(others):
            iou = pairwise_iou(own.xyxy, others.xyxy)
            partner = (np.sqrt(iou) * (iou > _LEAST_IOU) * np.asarray(others.score)).argmax(1)
            is_paired = iou[np.arange(len(own)), partner] > _LEAST_IOU
            drawn.append(own.size_px[is_paired])
            detected.append(others.size_px[partner[is_paired]])
    return np.concatenate(drawn), np.concatenate(detected)


def fit_box_style(
    findings: Findings, labels: Sequence[Boxes], found: Sequence[Boxes], zoom: float
) -> None:
    """`zoom` is how much the detector resized the frames; its padding is in its own pixels."""
    drawn_px, detected_px = _pairs(labels, found)
    if len(drawn_px) < _FEWEST_PAIRS:
        cause = "too few labelled objects were found again" if labels else "there are no labels"
        findings.unknown.append(f"How loosely you draw boxes, because {cause}.")
        return
    objects_px = tight_px(detected_px * zoom, _USUAL) / zoom
    floors_px = 0, *np.quantile(drawn_px, (0.05, 0.15, 0.3))
    styles = np.array(list(product(np.arange(0, 16, 0.25), np.arange(0, 0.5, 0.02), floors_px)))

    def merit(style: np.ndarray) -> float:
        padding_px, share, floor_px = style
        boxes_px = np.maximum(objects_px * (1 + 2 * share) + 2 * padding_px, floor_px)
        iou = (np.minimum(boxes_px, drawn_px) / np.maximum(boxes_px, drawn_px)).prod(1)
        unusual = abs(padding_px - _USUAL.padding_px) / 10 + 5 * abs(share - _USUAL.share_for("ir"))
        return iou.sum() - _PULL_BOXES * unusual

    reason = f"from {len(drawn_px)} of your boxes"
    for key, value in zip(
        ("padding_px", "padding_share", "min_box_px"), max(styles, key=merit), strict=True
    ):
        findings.set(f"labels.{key}", rounded(value), reason)
