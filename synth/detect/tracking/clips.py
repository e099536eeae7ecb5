"""Tracking through labelled clips, in order to score the tracks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from synth.core.boxes import Boxes
from synth.core.frame import Frame, Modality
from synth.detect.metrics import FrameResult
from synth.detect.tracking.scores import TrackedClip
from synth.detect.tracking.sightings import Sighting, SightingLog
from synth.detect.tracking.tracker import WEAK_SHARE, track


def track_clip(
    frames: Iterable[tuple[Frame, FrameResult]], view: Modality, fps: float, confidence: float
) -> tuple[list[FrameResult], TrackedClip]:
    """A clip's results as they came, and the tracks that `synth predict` would make of them."""
    results: list[FrameResult] = []

    def detections() -> Iterator[tuple[Frame, Boxes]]:
        for frame, result in frames:
            results.append(result)
            yield frame, result.found[result.scores >= WEAK_SHARE * confidence]

    log, tracked = SightingLog(fps), []
    ended: list[Sighting] = []
    for position, (frame, boxes) in enumerate(track(detections(), view, fps, confidence)):
        ended += log.add(position, frame.views[view], boxes)
        tracked.append(boxes)
    sightings = {each.track: each for each in chain(ended, log.open.values())}
    settled = []
    for result, boxes in zip(results, tracked, strict=True):
        class_id = np.array([sightings[n].class_id for n in np.asarray(boxes.instance_id)], int)
        settled.append(replace(result, found=replace(boxes, class_id=class_id)))
    return results, TrackedClip(settled, {n: each.trend.motion for n, each in sightings.items()})
