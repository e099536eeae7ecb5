"""A training window's labels in the form that YOLOv8's loss takes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from synth.core.boxes import Boxes

GRID_STRIDES_PX = (8, 16, 32)
MAX_PAIRS = 1 << 23  # of a box and a cell. The loss needs about 40 bytes for each


def yolo_targets(labels: Sequence[Boxes], size_px: tuple[int, int]) -> dict[str, np.ndarray]:
    cells = sum((size_px[0] // stride) * (size_px[1] // stride) for stride in GRID_STRIDES_PX)
    labels = [_thinned(boxes, max(MAX_PAIRS // cells, 1)) for boxes in labels]
    rows = np.concatenate(
        [
            np.column_stack([np.full(len(boxes), place), boxes.class_id, boxes.xyxy])[~boxes.ignore]
            for place, boxes in enumerate(labels)
        ],
        dtype=np.float32,
    )
    low, high = (corner / np.array(size_px, np.float32) for corner in (rows[:, 2:4], rows[:, 4:]))
    return {
        "batch_idx": rows[:, 0].copy(),
        "cls": rows[:, 1].copy(),
        "bboxes": np.hstack([(low + high) / 2, high - low]),
        "ignored": np.stack([ignored_cells(boxes, size_px) for boxes in labels]),
    }


def _thinned(boxes: Boxes, most: int) -> Boxes:
    """Past `most` objects, an even choice is taught and the others become ignore regions."""
    rows = np.flatnonzero(~boxes.ignore)
    if len(rows) <= most:
        return boxes
    ignore = np.ones(len(boxes), bool)
    ignore[rows[np.linspace(0, len(rows) - 1, most).astype(int)]] = False
    return replace(boxes, ignore=ignore)


def ignored_cells(boxes: Boxes, size_px: tuple[int, int]) -> np.ndarray:
    """Whether each of the head's cells, level after level, is centred in an ignore region."""
    regions, levels = boxes.xyxy[boxes.ignore], []
    for stride in GRID_STRIDES_PX:
        cells = np.zeros((size_px[1] // stride, size_px[0] // stride), bool)
        for x1, y1, x2, y2 in np.ceil(regions / stride - 0.5).clip(0).astype(int).tolist():
            cells[y1:y2, x1:x2] = True
        levels.append(cells.ravel())
    return np.concatenate(levels)
