"""`synth predict` on videos: for each, an annotated copy, its tracks and a page of sightings."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from synth.core.boxes import Boxes
from synth.core.files import write_atomic
from synth.core.frame import Frame
from synth.datasets.dataset import Dataset
from synth.datasets.problems import BadData
from synth.detect.predictor import Predictor
from synth.detect.scoring import map_ahead
from synth.detect.tracking.page import SightingsPage
from synth.detect.tracking.sightings import Sighting, SightingLog
from synth.detect.tracking.tables import TrackTables
from synth.detect.tracking.tracker import track
from synth.detect.video.files import frame_rate, video_writer
from synth.runner.output_folder import OutputFolder

Detections = Iterator[tuple[Frame, Boxes]]
FILES_AT_ONCE = 1000  # each write also rewrites the folder's record of its files


@dataclass
class VideoPrediction:
    predictor: Predictor  # whose detector also gives the weak boxes that continue a track
    folder: OutputFolder
    confidence: float
    stride: int
    threads: int
    advance: Callable[[], None]
    cut_short: list[BadData] = field(default_factory=list)  # why, for each video that was

    def complete(self, name: str, video: Dataset, frame_files: bool) -> tuple[Counter[str], bool]:
        """The video's counts, and whether they are new: a resume skips a finished video."""
        record = self.folder.scratch / f"{name}.json"
        if record.exists():
            return Counter(json.loads(record.read_text())), False
        failures = len(self.cut_short)
        counts = self._write(name, video, frame_files)
        if len(self.cut_short) == failures:
            write_atomic(record, json.dumps(counts))
        return counts, True

    def complete_stills(self, stills: Dataset) -> Counter[str]:
        """Pictures that lie among the videos get their usual files."""
        counts: Counter[str] = Counter()
        for _ in self._with_files(self._detections(stills), counts):
            self.advance()
        return counts

    def _write(self, name: str, video: Dataset, frame_files: bool) -> Counter[str]:
        detector, fps = self.predictor.detector, frame_rate(video, 0)
        log, verdicts = SightingLog(fps, self.stride), {}
        counts: Counter[str] = Counter()
        self.folder.scratch.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            spool: Any = partial(tempfile.TemporaryFile, dir=self.folder.scratch)
            tables = TrackTables(stack.enter_context(spool()))
            page = SightingsPage(stack.enter_context(spool()), detector.classes, fps, self.stride)
            names = f"sightings/{name}.html", f"tracks/{name}.txt", f"tracks/{name}.csv"
            page_path, mot_path, csv_path, video_path = (
                stack.enter_context(self.folder.streamed(each))
                for each in (*names, f"videos/{video.entries[0].split}/{name}.mp4")
            )
            write_frame = stack.enter_context(video_writer(video_path, fps / self.stride))

            def settle(sighting: Sighting) -> None:
                verdicts[sighting.track] = (
                    detector.classes[sighting.class_id],
                    sighting.trend.motion,
                )
                counts[f"tracks/{detector.classes[sighting.class_id]}"] += 1
                counts[f"boxes/{detector.classes[sighting.class_id]}"] += sighting.frames
                page.add(sighting)

            detections = self._detections(self._readable(video))
            if frame_files:
                detections = self._with_files(detections, Counter())
            tracked = track(detections, detector.reference, fps / self.stride, self.confidence)
            for number, (frame, boxes) in enumerate(tracked):
                for ended in log.add(number * self.stride, frame.views[detector.reference], boxes):
                    settle(ended)
                tables.add(number * self.stride, boxes)
                write_frame(self._annotated(frame, boxes, log))
                self.advance()
            for sighting in log.open.values():
                settle(sighting)
            tables.write_mot(mot_path)
            tables.write_csv(csv_path, fps, verdicts)
            title = Path(video.entries[0].pictures[detector.reference].file).name
            page.write(
                page_path,
                title,
                self.predictor.model.resolve().name.removesuffix(".safetensors"),
                min(len(video), (number + 1) * self.stride) / fps,
            )
        return counts

    def _readable(self, video: Dataset) -> Iterator[Frame]:
        """A recording that breaks off still gives the tracks up to there."""
        for index in range(0, len(video), self.stride):
            try:
                yield video[index]
            except BadData as error:
                if not index:
                    raise
                self.cut_short.append(error)
                return

    def _detections(self, frames: Iterable[Frame]) -> Detections:
        return map_ahead(lambda frame: (frame, self.predictor.detect(frame)), frames, self.threads)

    def _with_files(self, detections: Detections, counts: Counter[str]) -> Detections:
        files: dict[str, bytes | str] = {}
        for frame, boxes in detections:
            made = self.predictor.frame_files(
                frame, boxes[np.asarray(boxes.score) >= self.confidence]
            )
            files.update(made.files)
            counts.update(made.counts)
            if len(files) >= FILES_AT_ONCE:
                self.folder.write(files, unless_removed=True)
                files = {}
            yield frame, boxes
        self.folder.write(files, unless_removed=True)

    def _annotated(self, frame: Frame, boxes: Boxes, log: SightingLog) -> np.ndarray:
        """Each box has the class that its track has mostly had so far."""
        sightings = [log.open[number] for number in np.asarray(boxes.instance_id).tolist()]
        classes = self.predictor.detector.classes
        boxes = replace(boxes, class_id=np.array([each.class_id for each in sightings], int))
        captions = [f"{classes[each.class_id]} {each.track}" for each in sightings]
        return self.predictor.draw(frame, boxes, captions)
