"""From a network's output to one box an object."""

from typing import Any

import cv2
import numpy as np

from synth.core.boxes import Boxes

SUPPRESS_IOU = 0.6
MAX_CANDIDATES, MAX_DETECTIONS = 3000, 500


def candidates(output: np.ndarray, confidence: float, every_class: bool) -> Boxes:
    """The scored boxes in a (4 + classes, cells) output.

    A cell gives a box of its best class, or with `every_class` one of each.
    """
    scores = output[4:]
    passed = (scores >= confidence) & (scores > 0 if every_class else scores == scores.max(0))
    places = np.flatnonzero(passed)
    if len(places) > MAX_CANDIDATES:
        places = places[np.argpartition(-scores.ravel()[places], MAX_CANDIDATES)[:MAX_CANDIDATES]]
    class_id, cells = np.divmod(places, scores.shape[1])
    return Boxes(output[:4, cells].T, class_id, score=scores[class_id, cells].astype(np.float64))


def suppress(
    boxes: Boxes,
    iou: float = SUPPRESS_IOU,
    across_classes: bool = False,
    most: int = MAX_DETECTIONS,
) -> Boxes:
    """Drop each box that overlaps a better one. The rest come best first."""
    boxes = boxes[boxes.size_px.min(1) > 0]
    # OpenCV's, because importing torchvision takes as long as dozens of frames do.
    xywh: Any = np.hstack([boxes.xyxy[:, :2], boxes.size_px])
    groups: Any = (boxes.class_id * (not across_classes)).astype(np.int32)
    scores: Any = np.asarray(boxes.score, np.float32)
    return boxes[np.array(cv2.dnn.NMSBoxesBatched(xywh, scores, groups, 0, iou)[:most], int)]
