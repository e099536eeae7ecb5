"""A detector with the settings of `synth predict`, and the files that it makes of one frame."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from synth.config.layers import did_you_mean
from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.frame import Frame
from synth.datasets.export.yolo import box_rows
from synth.datasets.inspection.sheets import class_colour, draw_boxes, put_text
from synth.datasets.pixels.images import encode_image
from synth.datasets.pixels.tone import to_uint8
from synth.detect import inputs
from synth.detect.detector import Detector, load_detector
from synth.runner.job import ItemResult

DRAWN_QUALITY = 90


@dataclass
class Predictor:
    """Pickles as its settings, and loads the model where it is used."""

    model: Path
    options: dict[str, Any]  # of `load_detector`
    classes: Sequence[str] = ()  # those to keep; default: all

    @cached_property
    def detector(self) -> Detector:
        return load_detector(self.model, **self.options)

    @cached_property
    def kept_ids(self) -> list[int]:
        known = [name.casefold() for name in self.detector.classes]
        for name in self.classes:
            if name.casefold() not in known:
                raise SynthError(f"The model has no class '{name}'. {did_you_mean(name, known)}")
        return [known.index(name.casefold()) for name in self.classes]

    def __getstate__(self) -> dict[str, Any]:
        return {"model": self.model, "options": self.options, "classes": self.classes}

    def detect(self, frame: Frame) -> Boxes:
        boxes = self.detector(frame)
        return boxes[np.isin(boxes.class_id, self.kept_ids)] if self.classes else boxes

    def __call__(self, frame: Frame) -> ItemResult:
        return self.frame_files(frame, self.detect(frame))

    def frame_files(self, frame: Frame, boxes: Boxes) -> ItemResult:
        name, scores = f"{frame.split}/{frame.stem}", np.asarray(boxes.score)
        names = [self.detector.classes[class_id] for class_id in boxes.class_id]
        drawn = self.draw(frame, boxes, list(map("{} {:.2f}".format, names, scores)))
        rows = box_rows(boxes, frame.views[self.detector.reference].size_px).splitlines()
        files: dict[str, bytes | str] = {
            f"drawn/{name}.jpg": encode_image(drawn, quality=DRAWN_QUALITY).content,
            f"labels/{name}.txt": "".join(map("{} {:.4f}\n".format, rows, scores)),
        }
        return ItemResult(files, Counter(f"boxes/{name}" for name in names))

    def draw(self, frame: Frame, boxes: Boxes, captions: Sequence[str]) -> np.ndarray:
        """The frame's views side by side at the reference's size, each with the boxes."""
        size_px, canvases = frame.views[self.detector.reference].size_px, []
        corners = boxes.xyxy[:, :2].round().astype(int).tolist()
        for view in frame.views.values():
            canvases.append(draw_boxes(inputs.resize(to_uint8(view.image), size_px), boxes))
            for caption, (x, y), class_id in zip(captions, corners, boxes.class_id, strict=True):
                put_text(canvases[-1], caption, x, max(y - 4, 12), class_colour(class_id))
        return np.hstack(canvases)
