"""Close-ups of a detector's misses and false alarms."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from synth.core.boxes import Boxes
from synth.core.frame import Modality
from synth.datasets.inspection.sheets import spread
from synth.datasets.pixels.images import encode_image
from synth.detect import inputs
from synth.detect.metrics import FrameResult, mistakes
from synth.study.frames import FrameSet

TILES = 16
TILE_PX = 128
_MIN_CONTEXT_PX = 56
_SAMPLES, _SAMPLE_PX = 4, 400


def galleries(
    frames: FrameSet, modality: Modality, results: Sequence[FrameResult], confidence: float
) -> dict[str, Any]:
    """Misses spread evenly over the set, and the most confident false alarms."""
    missed: list[tuple[int, Boxes, int]] = []
    alarms: list[tuple[int, Boxes, int]] = []
    for index, result in enumerate(results):
        for rows, boxes in zip((missed, alarms), mistakes(result, confidence), strict=True):
            rows += [(index, boxes, row) for row in range(len(boxes))]
    alarms.sort(key=lambda alarm: -np.asarray(alarm[1].score)[alarm[2]])

    def tile(index: int, boxes: Boxes, row: int) -> dict[str, Any]:
        frame = frames[index]
        return {
            "frame": frame.stem,
            "class": frames.classes[boxes.class_id[row]],
            "score": None if boxes.score is None else float(boxes.score[row]),
            **_close_up(frame.views[modality].image, boxes.xyxy[row]),
        }

    return {
        "misses": {
            "count": len(missed),
            "tiles": [tile(*missed[position]) for position in spread(len(missed), TILES)],
        },
        "false_alarms": {"count": len(alarms), "tiles": [tile(*alarm) for alarm in alarms[:TILES]]},
    }


def sample_pictures(parts: Sequence[FrameSet]) -> list[bytes]:
    """A few whole frames as JPEG, taken from each part in turn."""
    pictures = []
    for number in range(_SAMPLES):
        part = parts[number % len(parts)]
        view = list(part[len(part) * (2 * number + 1) // (2 * _SAMPLES)].views.values())[-1]
        size_px = inputs.fitted_size(view.size_px, min(_SAMPLE_PX, max(view.size_px)))
        pictures.append(encode_image(inputs.resize(view.image, size_px), "jpeg", 80).content)
    return pictures


def _close_up(image: np.ndarray, xyxy: np.ndarray) -> dict[str, Any]:
    """A square around the box, and the box's x, y, width and height within it."""
    size_px = xyxy[2:] - xyxy[:2]
    zoom = TILE_PX / max(2 * size_px.max(), _MIN_CONTEXT_PX)
    shift_px = TILE_PX / 2 - zoom * (xyxy[:2] + xyxy[2:]) / 2
    affine = np.column_stack([np.eye(2) * zoom, shift_px + (zoom - 1) / 2])
    crop = cv2.warpAffine(image, affine, (TILE_PX, TILE_PX), flags=cv2.INTER_CUBIC)
    return {
        "jpeg": base64.b64encode(encode_image(crop, "jpeg", 80).content).decode(),
        "box": np.round([*(zoom * xyxy[:2] + shift_px), *(zoom * size_px)], 1).tolist(),
    }
