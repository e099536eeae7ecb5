"""Running detectors over labelled frames."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from synth.core.boxes import Boxes
from synth.core.frame import MODALITIES, Frame, Modality
from synth.datasets.dataset import Dataset
from synth.detect.detector import Detector, LateFusion
from synth.detect.metrics import FrameResult, best_confidence, frame_f1, relabel
from synth.jobs.local_pool import usable_cores

MAX_READERS = 6


def read_ahead(dataset: Dataset, change: Callable[[Frame], Frame] | None = None) -> Iterator[Frame]:
    """The frames in order, decoded by threads so that a GPU does not wait for them."""

    def read(index: int) -> Frame:
        return change(dataset[index]) if change else dataset[index]

    from_video = any(picture.cutout for picture in dataset.entries[0].pictures.values())
    readers = 1 if from_video else min(usable_cores(), MAX_READERS)
    with ThreadPoolExecutor(readers) as pool:
        waiting: deque[Future[Frame]] = deque()
        for index in range(len(dataset)):
            waiting.append(pool.submit(read, index))
            if len(waiting) > readers:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def labelled(frame: Frame, found: Boxes, detector: Detector, classes: Sequence[str]) -> FrameResult:
    """Detections beside the frame's labels, whose ids index `classes`."""
    truth = relabel(frame.views[detector.reference].boxes, classes, detector.classes)
    return FrameResult(truth, found, frame.meta)


def run_detector(
    detector: Detector, dataset: Dataset, change: Callable[[Frame], Frame] | None = None
) -> list[FrameResult]:
    frames = read_ahead(dataset, change)
    return [labelled(frame, detector(frame), detector, dataset.classes) for frame in frames]


def member_f1(results: dict[Modality, list[FrameResult]]) -> np.ndarray:
    """(frames, 2): each member's F1 on each frame, at that member's best confidence."""
    columns = []
    for name in MODALITIES:
        confidence = best_confidence(results[name])
        columns.append([frame_f1(result, confidence) for result in results[name]])
    return np.array(columns).T


def run_members(
    detector: LateFusion, dataset: Dataset, each: Callable[[Frame], object]
) -> dict[Modality, list[FrameResult]]:
    """Both members' results against the same labels. `each` is called with every frame."""
    results: dict[Modality, list[FrameResult]] = {name: [] for name in MODALITIES}
    for frame in read_ahead(dataset):
        each(frame)
        for name in MODALITIES:
            found = detector.opinion(name, frame)
            results[name].append(labelled(frame, found, detector, dataset.classes))
    return results
