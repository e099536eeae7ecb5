"""Running detectors over labelled frames."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np

from synth.core.boxes import Boxes
from synth.core.frame import Frame
from synth.datasets.dataset import Dataset
from synth.detect.detector import SAME_OBJECT_IOU, Detector
from synth.detect.labels import frame_labels, renamed
from synth.detect.metrics import FrameResult
from synth.detect.overlaps import suppress
from synth.runner.local_pool import usable_cores
from synth.runner.progress import progress_bar

MAX_READERS = 6
# What data sets call an object when they have no class for its own kind.
BROADER = {"van": "car", "truck": "car", "bus": "car", "car": "vehicle"}
Change = Callable[[Frame], Frame] | None
Item = TypeVar("Item")
Result = TypeVar("Result")


class ClassMatch:
    """How a model's classes meet a data set's. Equal names match, whatever their case.

    With `broaden`, a class that only the model has counts as the set's `BROADER` class. An object
    of a class that only the set has then counts neither way for the model's broader class.
    """

    def __init__(
        self, known: Sequence[str], labelled: Sequence[str], broaden: bool = False
    ) -> None:
        self.merged = broader_names(known, labelled) if broaden else {}
        self.classes = list({n.casefold(): n for n in [*known, *self.merged.values()]}.values())
        folded = [name.casefold() for name in self.classes]
        self._ids = np.array(
            [folded.index(name.casefold()) for name in renamed(known, self.merged)]
        )
        self._excused = broader_names(labelled, self.classes) if broaden else {}
        self._labelled = list(labelled)
        self._scored = np.isin(folded, [name.casefold() for name in labelled])
        self.not_scored = [name for name in labelled if name.casefold() not in folded]

    def result(self, frame: Frame, modality: str, found: Boxes) -> FrameResult:
        """Detections beside the frame's labels. The ids of both index `classes`."""
        truth = frame_labels(frame, modality, self._labelled, [*self.classes, *self._excused])
        if self._excused:
            folded = [name.casefold() for name in self.classes]
            stand_ins = [folded.index(name) for name in self._excused.values()]
            class_id = np.array([*range(len(folded)), *stand_ins, -1])[truth.class_id]
            ignore = truth.ignore | (truth.class_id >= len(folded))
            truth = replace(truth, class_id=class_id, ignore=ignore)
        found = replace(found, class_id=self._ids[found.class_id])
        found = found[self._scored[found.class_id]]
        if self.merged:
            found = suppress(found, SAME_OBJECT_IOU, most=len(found))
        return FrameResult(truth, found, frame.meta)


def broader_names(own: Sequence[str], other: Sequence[str]) -> dict[str, str]:
    """For each name that `other` lacks, the nearest broader one that it has."""
    offered, found = {name.casefold() for name in other}, {}
    for name in own:
        broader: str | None = name.casefold()
        while broader and broader not in offered:
            broader = BROADER.get(broader)
        if broader and broader != name.casefold():
            found[name] = broader
    return found


def map_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """`map`, with a few items in hand in other threads. Results keep their order."""
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def read_ahead(dataset: Dataset, change: Change = None, progress: bool = False) -> Iterator[Frame]:
    """The frames in order, decoded by threads so that the detector does not wait for them."""

    def read(index: int) -> Frame:
        return change(dataset[index]) if change else dataset[index]

    from_video = any(picture.cutout for picture in dataset.entries[0].pictures.values())
    readers = 1 if from_video else min(usable_cores(), MAX_READERS)
    with progress_bar("eval", len(dataset), progress) as advance:
        for frame in map_ahead(read, range(len(dataset)), readers):
            yield frame
            advance()


def run_detector(
    detector: Detector,
    dataset: Dataset,
    classes: ClassMatch,
    change: Change = None,
    progress: bool = False,
) -> list[FrameResult]:
    frames = read_ahead(dataset, change, progress)
    return [classes.result(frame, detector.modality, detector(frame)) for frame in frames]
