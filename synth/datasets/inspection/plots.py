"""The distribution plots, drawn with OpenCV so that the base install needs no plotting library."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from synth.datasets.inspection.sheets import BACKGROUND, IGNORED, Colour, class_colour, put_text
from synth.datasets.inspection.statistics import Statistics

WIDTH_PX, HEIGHT_PX = 640, 400
LEFT, RIGHT, TOP, BOTTOM = 60, 616, 44, 360
MAX_CLASSES_SHOWN = 14
_BAR: Colour = (110, 160, 230)


def _panel(title: str) -> np.ndarray:
    panel = np.full((HEIGHT_PX, WIDTH_PX, 3), BACKGROUND, np.uint8)
    put_text(panel, title, 16, 24)
    return panel


def _axes(panel: np.ndarray, top_label: str, ticks: Sequence[tuple[float, str]]) -> None:
    """`ticks` are positions from 0 to 1 along the x axis, with their labels."""
    cv2.polylines(panel, [np.array([(LEFT, TOP), (LEFT, BOTTOM), (RIGHT, BOTTOM)])], False, IGNORED)
    put_text(panel, top_label, 8, TOP + 10, IGNORED)
    put_text(panel, "0", LEFT - 16, BOTTOM, IGNORED)
    for position, label in ticks:
        x = round(LEFT + position * (RIGHT - LEFT))
        cv2.line(panel, (x, BOTTOM), (x, BOTTOM + 4), IGNORED)
        put_text(panel, label, x - 4 * len(label), BOTTOM + 20, IGNORED)


def _class_counts(classes: Sequence[str], sizes: dict[int, np.ndarray], hidden: int) -> np.ndarray:
    panel = _panel(
        "Boxes of each class" + (f" ({hidden} rarer classes not shown)" if hidden else "")
    )
    most = max(map(len, sizes.values()), default=1)
    step = min(40, (HEIGHT_PX - TOP - 16) // max(len(sizes), 1))
    for row, (class_id, size_px) in enumerate(sizes.items()):
        y, end = TOP + row * step, 150 + round(400 * len(size_px) / most)
        cv2.rectangle(panel, (150, y + 2), (end, y + step - 4), class_colour(class_id), -1)
        put_text(panel, classes[class_id][:16], 16, y + step // 2 + 4)
        put_text(panel, f"{len(size_px):,}", end + 8, y + step // 2 + 4)
    return panel


def _box_sizes(sizes: dict[int, np.ndarray]) -> np.ndarray:
    panel = _panel("Box size in px (square root of area): share of each class")
    octaves = 10
    edges = np.linspace(0, octaves, 4 * octaves + 1)
    shares = {
        class_id: np.histogram(np.log2(size_px.clip(1, 2**octaves)), edges)[0] / len(size_px)
        for class_id, size_px in sizes.items()
    }
    peak = max((share.max() for share in shares.values()), default=1)
    _axes(panel, f"{peak:.0%}", [(n / octaves, str(2**n)) for n in range(octaves + 1)])
    x = LEFT + (edges[:-1] + edges[1:]) / 2 / octaves * (RIGHT - LEFT)
    for class_id, share in shares.items():
        points = (
            np.column_stack([x, BOTTOM - share / peak * (BOTTOM - TOP)]).round().astype(np.int32)
        )
        cv2.polylines(panel, [points], False, class_colour(class_id), 2, cv2.LINE_AA)
    return panel


def _boxes_per_frame(per_frame: np.ndarray) -> np.ndarray:
    panel = _panel("Frames by their number of boxes")
    bin_width = int(per_frame.max(initial=0)) // 40 + 1
    counts = np.bincount(per_frame // bin_width, minlength=8)
    ticks = range(0, len(counts), -(-len(counts) // 8))
    _axes(
        panel, f"{counts.max():,}", [((n + 0.5) / len(counts), str(n * bin_width)) for n in ticks]
    )
    edges = np.linspace(LEFT + 1, RIGHT, len(counts) + 1).round().astype(int)
    for number in np.flatnonzero(counts):
        top = BOTTOM - max(1, round(counts[number] / counts.max() * (BOTTOM - TOP)))
        panel[top:BOTTOM, edges[number] + 1 : edges[number + 1] - 1] = _BAR
    return panel


def _positions(grid: np.ndarray) -> np.ndarray:
    panel = _panel(f"Box centres over the frame (brightest cell: {grid.max():,.0f})")
    levels = (255 * grid / max(grid.max(), 1)).astype(np.uint8)
    levels = cv2.resize(levels, (RIGHT - LEFT, BOTTOM - TOP), interpolation=cv2.INTER_NEAREST)
    panel[TOP:BOTTOM, LEFT:RIGHT] = cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS)[..., ::-1]
    return panel


def distribution_plots(statistics: Statistics) -> np.ndarray:
    """Four panels: classes, box sizes, boxes in a frame, and positions."""
    by_count = sorted(statistics.sizes_px().items(), key=lambda item: -len(item[1]))
    sizes = dict(by_count[:MAX_CLASSES_SHOWN])
    upper = _class_counts(statistics.classes, sizes, len(by_count) - len(sizes)), _box_sizes(sizes)
    lower = (
        _boxes_per_frame(np.array(statistics.boxes_per_frame, int)),
        _positions(statistics.positions()),
    )
    return np.vstack([np.hstack(upper), np.hstack(lower)])
