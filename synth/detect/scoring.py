"""Running detectors over labelled frames."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from synth.core.boxes import Boxes
from synth.core.frame import MODALITIES, Frame, Modality
from synth.datasets.dataset import Dataset
from synth.detect.detector import Detector, LateFusion
from synth.detect.metrics import FrameResult, best_confidence, frame_f1, relabel
from synth.runner.local_pool import usable_cores
from synth.runner.progress import progress_bar

MAX_READERS = 6
Change = Callable[[Frame], Frame] | None


def read_ahead(dataset: Dataset, change: Change = None, progress: bool = False) -> Iterator[Frame]:
    """The frames in order, decoded by threads so that a GPU does not wait for them."""

    def read(index: int) -> Frame:
        return change(dataset[index]) if change else dataset[index]

    from_video = any(picture.cutout for picture in dataset.entries[0].pictures.values())
    readers = 1 if from_video else min(usable_cores(), MAX_READERS)
    with (
        ThreadPoolExecutor(readers) as pool,
        progress_bar("eval", len(dataset), progress) as advance,
    ):
        waiting = deque(pool.submit(read, index) for index in range(min(readers, len(dataset))))
        for ahead in range(readers, readers + len(dataset)):
            if ahead < len(dataset):
                waiting.append(pool.submit(read, ahead))
            yield waiting.popleft().result()
            advance()


def labelled(frame: Frame, found: Boxes, detector: Detector, classes: Sequence[str]) -> FrameResult:
    """Detections beside the frame's labels, whose ids index `classes`."""
    truth = relabel(frame.views[detector.reference].boxes, classes, detector.classes)
    return FrameResult(truth, found, frame.meta)


def run_detector(
    detector: Detector, dataset: Dataset, change: Change = None, progress: bool = False
) -> list[FrameResult]:
    frames = read_ahead(dataset, change, progress)
    return [labelled(frame, detector(frame), detector, dataset.classes) for frame in frames]


def member_f1(results: dict[Modality, list[FrameResult]]) -> np.ndarray:
    """(frames, 2): each member's F1 on each frame, at that member's best confidence."""
    columns = []
    for name in MODALITIES:
        confidence = best_confidence(results[name])
        columns.append([frame_f1(result, confidence) for result in results[name]])
    return np.array(columns).T


def run_members(
    detector: LateFusion, dataset: Dataset, each: Callable[[Frame], object], progress: bool = False
) -> dict[Modality, list[FrameResult]]:
    """Both members' results against the same labels. `each` is called with every frame."""
    results: dict[Modality, list[FrameResult]] = {name: [] for name in MODALITIES}
    for frame in read_ahead(dataset, progress=progress):
        each(frame)
        for name in MODALITIES:
            found = detector.opinion(name, frame)
            results[name].append(labelled(frame, found, detector, dataset.classes))
    return results
