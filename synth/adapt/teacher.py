"""Labelling real frames with a detector, from several looks at each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from synth.adapt.classes import wanted_ids
from synth.adapt.footage import thermal_view
from synth.adapt.settings import AdaptSettings
from synth.core.boxes import NO_CLASS, Boxes, pairwise_iou
from synth.core.frame import Frame, View
from synth.detect.detector import SAME_OBJECT_IOU, SingleDetector, load_detector
from synth.detect.inputs import model_size
from synth.detect.labels import joined
from synth.detect.overlaps import suppress
from synth.detect.tracking.camera_motion import CameraMotion

FAINTEST_SCORE = 0.02
_LOOKS = ((1, False), (1, True), (0.8, False), (1.25, True))  # its zoom, and whether it is mirrored
_SAME_IOU = 0.3
_MOVES_PX = 4  # how far an object may get from one frame to a neighbour, beyond the camera's motion
_RIVAL_SHARE = 0.75  # of the best class's score: with a rival this near, the class is in doubt


def _support(boxes: Boxes, look: Boxes, slack_px: float) -> tuple[np.ndarray, np.ndarray]:
    """For each box, the score and the place of the same object in another look."""
    if not len(look):
        return np.zeros(len(boxes)), boxes.xyxy
    wider = np.multiply(slack_px, (-1, -1, 1, 1))
    same = pairwise_iou(boxes.xyxy + wider, look.xyxy + wider) > _SAME_IOU
    scores = same * (boxes.class_id[:, None] == look.class_id) * np.asarray(look.score)
    return scores.max(1), look.xyxy[scores.argmax(1)]


def agreed(looks: Sequence[Boxes], neighbours: Sequence[Boxes] = ()) -> Boxes:
    """Each object's mean score over all looks, where one that missed it gives 0."""
    boxes = suppress(joined(looks), SAME_OBJECT_IOU)
    if not len(boxes):
        return replace(boxes, score=np.zeros(0))
    scores, places = map(np.array, zip(*(_support(boxes, look, 0) for look in looks), strict=True))
    xyxy = (places * scores[..., None]).sum(0) / scores.sum(0)[:, None]
    score = scores.mean(0)
    if neighbours:
        score = (
            score + np.mean([_support(boxes, each, _MOVES_PX)[0] for each in neighbours], 0)
        ) / 2
    return suppress(Boxes(xyxy, boxes.class_id, score=score), SAME_OBJECT_IOU)


class Teacher:
    """Its boxes' ids index `wanted`; what it takes for something else has NO_CLASS."""

    def __init__(self, model: Path | str, wanted: Sequence[str]) -> None:
        detector = load_detector(model, confidence=FAINTEST_SCORE, threads=1)
        assert isinstance(detector, SingleDetector)
        self._spec, self._runner = detector.spec, detector.runner
        self._ids = wanted_ids(detector.classes, wanted)

    def look(self, picture: np.ndarray, zoom: float = 1, mirrored: bool = False) -> Boxes:
        shown = cv2.flip(picture, 1) if mirrored else picture
        longer_px = round(zoom * max(model_size(picture.shape[::-1], self._spec)))
        spec = self._spec.model_copy(
            update={"image_size": longer_px, "enlarge": True, "min_box_px": 0}
        )
        boxes = SingleDetector(spec, self._runner, FAINTEST_SCORE)(
            Frame("", "train", ir=View(shown))
        )
        xyxy = boxes.xyxy.copy()
        if mirrored:
            xyxy[:, ::2] = picture.shape[1] - boxes.xyxy[:, 2::-2]
        return Boxes(xyxy, self._ids[boxes.class_id], score=boxes.score)

    def __call__(self, frame: Frame, neighbours: Sequence[Frame] = ()) -> Boxes:
        picture = thermal_view(frame).image
        looks = [self.look(picture, *look) for look in _LOOKS]
        return agreed(looks, list(self._carried(picture, neighbours)))

    def _carried(self, picture: np.ndarray, neighbours: Sequence[Frame]) -> Iterator[Boxes]:
        """What is found in nearby frames of its video, moved as the camera moved."""
        for other in (thermal_view(frame).image for frame in neighbours):
            boxes, camera, nothing = self.look(other), CameraMotion(), np.zeros((0, 4))
            camera.update(other, nothing)
            motion = camera.update(picture, nothing)
            centres = (boxes.xyxy[:, :2] + boxes.xyxy[:, 2:]) / 2
            shift_px = centres @ motion[:, :2].T + motion[:, 2] - centres
            yield replace(boxes, xyxy=boxes.xyxy + np.tile(shift_px, 2))


def as_labels(found: Boxes, settings: AdaptSettings, trusted: bool = True) -> Boxes:
    """Sure detections become labels, doubtful ones ignore regions, and the rest background."""
    scores = np.asarray(found.score)
    kept = (scores >= settings.doubt_score) | (
        np.argsort(np.argsort(-scores)) < settings.ignored_best
    )
    found, scores = found[kept], scores[kept]
    rivals = (pairwise_iou(found.xyxy, found.xyxy) > SAME_OBJECT_IOU) & (
        found.class_id[:, None] != found.class_id
    )
    is_sure = (scores >= settings.sure_score) & (found.class_id != NO_CLASS) & trusted
    is_sure &= (rivals * scores).max(1, initial=0) < _RIVAL_SHARE * scores
    is_echo = ~is_sure & (pairwise_iou(found.xyxy, found.xyxy[is_sure]) > _SAME_IOU).any(1)
    labels = Boxes(found.xyxy, np.where(is_sure, found.class_id, NO_CLASS), ~is_sure, score=scores)
    return labels[~is_echo]
