"""Following objects from frame to frame, with Norfair's tracker and the camera's motion."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import norfair
import numpy as np

from synth.core.boxes import Boxes
from synth.core.frame import Frame, Modality
from synth.detect.overlaps import suppress
from synth.detect.tracking.camera_motion import CameraMotion

WEAK_SHARE = 0.4  # of the confidence: a box that scores this much may continue a track
CONFIRM_FRAMES = 3  # a track counts once it is found in this many, more or less in a row
HELD_FRAMES = 8  # answers lag this far, so that a confirmed track keeps its first boxes
LOST_AFTER_S = 1.0
ONE_OBJECT_IOU = 0.5
# An object is looked for within its own size of where it should be, and these shares of the frame.
REACH_SHARE, REACH_SHARE_PER_S = 0.008, 0.15
SIZE_WEIGHT = 0.5


def lost_after_frames(fps: float) -> int:
    return max(round(LOST_AFTER_S * fps), CONFIRM_FRAMES + 1)


def track(
    detections: Iterable[tuple[Frame, Boxes]], view: Modality, fps: float, confidence: float
) -> Iterator[tuple[Frame, Boxes]]:
    """Give each frame of one clip the boxes of its tracks, with `instance_id` counted from 1.

    The boxes are in `view`'s pixels, and should reach down to `WEAK_SHARE` of `confidence`.
    A track may change class from frame to frame. Memory does not grow with the clip.
    """
    tracker = norfair.Tracker(
        "euclidean",
        distance_threshold=1,
        hit_counter_max=lost_after_frames(fps),
        initialization_delay=CONFIRM_FRAMES - 1,
        filter_factory=norfair.OptimizedKalmanFilterFactory(Q=0.3, vel_variance=50),
        past_detections_length=0,
    )
    camera, held = CameraMotion(), deque[tuple[Frame, Boxes, list[Any]]]()
    for number, (frame, boxes) in enumerate(detections):
        picture = frame.views[view]
        boxes = suppress(boxes, ONE_OBJECT_IOU, across_classes=True, most=len(boxes))
        strong = np.asarray(boxes.score) >= confidence
        _move(tracker.tracked_objects, camera.update(picture.image, boxes.xyxy[strong]))
        reach_px = max(picture.size_px) * (REACH_SHARE + REACH_SHARE_PER_S / max(fps, 1))
        distances = partial(_distances, reach_px)
        tracker.distance_function = norfair.VectorizedDistance(distances)
        boxes = boxes[strong | _continuing(tracker, distances, boxes.xyxy, strong)]
        corners = boxes.xyxy.reshape(-1, 2, 2)
        tracker.update(
            [norfair.Detection(xy, data=(number, row)) for row, xy in enumerate(corners)]
        )
        seen = [each for each in tracker.tracked_objects if each.last_detection.data[0] == number]
        held.append((frame, boxes[[each.last_detection.data[1] for each in seen]], seen))
        if len(held) > HELD_FRAMES:
            yield _confirmed(*held.popleft())
    while held:
        yield _confirmed(*held.popleft())


def _confirmed(frame: Frame, boxes: Boxes, objects: list[Any]) -> tuple[Frame, Boxes]:
    ids = np.array([each.id or 0 for each in objects], np.int64)
    return frame, replace(boxes, instance_id=ids)[np.argsort(ids)[np.sum(ids == 0) :]]


def _move(objects: list[Any], motion: np.ndarray) -> None:
    """Carry each filter along with the picture, as BoT-SORT does (Aharon et al. 2022).

    Norfair's own way keeps all in the first frame's coordinates, which degenerate on a long flight.
    """
    linear, zoom = motion[:, :2], np.hypot(*motion[0, :2])
    states = np.reshape([each.filter.x for each in objects], (-1, 2, 2, 2))  # corners, their speeds
    centres = states.mean(2, keepdims=True)
    states = centres @ linear.T + zoom * (states - centres)
    states[:, 0] += motion[:, 2]
    for each, state in zip(objects, states, strict=True):
        each.filter.x[:] = state.reshape(-1, 1)


def _distances(reach_px: float, found_xyxy: np.ndarray, expected_xyxy: np.ndarray) -> np.ndarray:
    """Under 1 where a box may continue a track. Overlap would not do: small objects have none."""
    squares, resized = np.zeros((2, len(found_xyxy), len(expected_xyxy)))
    for axis in (0, 1):
        (low, high), (expected_low, expected_high) = found_xyxy.T[axis::2], expected_xyxy.T[axis::2]
        side, expected_side = (high - low).clip(1), (expected_high - expected_low).clip(1)
        shift = np.subtract.outer(low + high, expected_low + expected_high) / 2
        squares += np.square(shift / (expected_side + reach_px))
        resized += abs(np.subtract.outer(np.log(side), np.log(expected_side)))
    return np.sqrt(squares) + SIZE_WEIGHT * resized / 2


def _continuing(tracker: Any, distances: Any, xyxy: np.ndarray, strong: np.ndarray) -> np.ndarray:
    """The nearest box of each confirmed track that no strong one is near."""
    chosen = np.zeros(len(xyxy), bool)
    expected = [(o.estimate + o.estimate_velocity).ravel() for o in tracker.get_active_objects()]
    if expected and not strong.all():
        apart = distances(xyxy, np.array(expected))
        wanting = (apart.min(0) < 0.5) & ~(apart[strong] < 0.5).any(0)
        chosen[apart.argmin(0)[wanting]] = True
    return chosen
