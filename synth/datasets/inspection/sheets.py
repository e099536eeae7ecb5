"""Drawing labels on images, and contact sheets of pairs."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from synth.core.boxes import Boxes
from synth.datasets.dataset import Dataset, are_unknown
from synth.datasets.pixels.images import to_rgb
from synth.datasets.pixels.tone import to_uint8
from synth.datasets.problems import BadData

Colour = tuple[int, int, int]
BACKGROUND: Colour = (24, 24, 27)
TEXT: Colour = (228, 228, 231)
IGNORED: Colour = (150, 150, 150)
_PALETTE: tuple[Colour, ...] = (
    *((255, 80, 80), (60, 220, 110), (80, 170, 255), (255, 200, 50), (225, 110, 255)),
    *((50, 225, 225), (255, 140, 40), (180, 230, 60), (255, 140, 190), (150, 140, 255)),
)
_SUBPIXEL_BITS = 4
TILE_WIDTH_PX, SHEET_COLUMNS, LINE_PX, GAP_PX = 480, 4, 22, 4


def class_colour(class_id: int) -> Colour:
    return _PALETTE[class_id % len(_PALETTE)]


def put_text(canvas: np.ndarray, text: str, x: int, y: int, colour: Colour = TEXT) -> int:
    """Write with the baseline at `y` and return the x where the text ends."""
    text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    cv2.putText(canvas, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)
    return x + cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.45, 1)[0][0]


def _is_turned(corners: np.ndarray) -> bool:
    return bool(np.abs(corners - np.roll(corners, 1, axis=0)).min(axis=1).max() > 0.25)


def draw_boxes(image: np.ndarray, boxes: Boxes, classes: Sequence[str] | None = None) -> np.ndarray:
    """An 8-bit RGB copy with the boxes, and with their names and scores if `classes` is given."""
    canvas = to_rgb(to_uint8(image)).copy()
    for row, (x1, y1, x2, y2) in enumerate(boxes.xyxy.round().astype(int).tolist()):
        class_id = int(boxes.class_id[row])
        colour = IGNORED if boxes.ignore[row] else class_colour(class_id)
        # Just outside the box, so that a target of a few pixels stays visible.
        if boxes.corners is not None and _is_turned(boxes.corners[row]):
            outwards = np.sign(boxes.corners[row] - boxes.corners[row].mean(axis=0))
            points = (boxes.corners[row] + (outwards - 1) / 2) * (1 << _SUBPIXEL_BITS)
            cv2.polylines(
                canvas,
                [points.round().astype(np.int32)],
                True,
                colour,
                1,
                cv2.LINE_AA,
                _SUBPIXEL_BITS,
            )
        else:
            cv2.rectangle(canvas, (x1 - 1, y1 - 1), (x2, y2), colour)
        if classes is not None and not boxes.ignore[row]:
            score = "" if boxes.score is None else f" {boxes.score[row]:.2f}"
            put_text(canvas, classes[class_id] + score, x1, max(y1 - 4, 12), colour)
    return canvas


def spread(count: int, most: int) -> list[int]:
    """Up to `most` positions, evenly spaced from the first to the last of `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def picture_rows(rows: Mapping[str, Sequence[np.ndarray]]) -> np.ndarray:
    """A row of pictures under each heading, all at the height of the first."""
    height = min(len(next(iter(rows.values()))[0]), 2 * TILE_WIDTH_PX)
    strips = []
    for pictures in rows.values():
        sizes = [(round(height * each.shape[1] / len(each)), height) for each in pictures]
        tiles = map(cv2.resize, map(to_rgb, pictures), sizes)
        margins = LINE_PX, 0, 0, GAP_PX, cv2.BORDER_CONSTANT
        strips.append(np.hstack([cv2.copyMakeBorder(t, *margins, value=BACKGROUND) for t in tiles]))
    width = max(strip.shape[1] for strip in strips)
    sheet = np.full((len(strips), height + LINE_PX, width, 3), BACKGROUND, np.uint8)
    for row, heading, strip in zip(sheet, rows, strips, strict=True):
        row[:, : strip.shape[1]] = strip
        put_text(row, heading, 2, LINE_PX - 6)
    return np.concatenate(sheet)


def _tiles(dataset: Dataset, index: int) -> list[np.ndarray]:
    entry, tiles = dataset.entries[index], []
    for modality in dataset.modalities:
        picture = np.full((TILE_WIDTH_PX // 2, TILE_WIDTH_PX, 3), BACKGROUND, np.uint8)
        try:
            if modality in entry.pictures:
                image = to_uint8(dataset.image(index, modality))
                height, width = image.shape[:2]
                boxes = dataset.boxes(index, modality, (width, height), problems=[])
                boxes = Boxes() if are_unknown(boxes, (width, height)) else boxes
                scale = TILE_WIDTH_PX / max(width, height)
                size = max(1, round(width * scale)), max(1, round(height * scale))
                method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
                image = cv2.resize(image, size, interpolation=method)
                picture = draw_boxes(image, boxes.scaled(scale, scale))
            else:
                put_text(picture, "no image", 8, 24, IGNORED)
        except BadData as error:
            put_text(picture, error.problem.kind, 8, 24, _PALETTE[0])
        tile = np.full((len(picture) + LINE_PX, TILE_WIDTH_PX, 3), BACKGROUND, np.uint8)
        tile[LINE_PX:, : picture.shape[1]] = picture
        put_text(tile, f"{modality}  {entry.split}/{entry.stem}", 2, LINE_PX - 6)
        tiles.append(tile)
    return tiles


def contact_sheet(dataset: Dataset, indices: Sequence[int]) -> np.ndarray:
    """The frames in a grid, each pair side by side, under a legend of the classes."""
    tiles = [tile for index in indices for tile in _tiles(dataset, index)]
    columns = min(len(tiles), SHEET_COLUMNS)
    rows = [tiles[start : start + columns] for start in range(0, len(tiles), columns)]
    heights = [max(map(len, row)) + GAP_PX for row in rows]
    step = TILE_WIDTH_PX + GAP_PX
    sheet = np.full((LINE_PX + sum(heights), columns * step + GAP_PX, 3), BACKGROUND, np.uint8)
    x, y = GAP_PX + 2, LINE_PX
    for class_id, name in enumerate(dataset.classes):
        if name in dataset.target_classes and x < sheet.shape[1]:
            x = put_text(sheet, name, x, LINE_PX - 6, class_colour(class_id)) + 14
    put_text(sheet, "ignore region", x, LINE_PX - 6, IGNORED)
    for row, height in zip(rows, heights, strict=True):
        for column, tile in enumerate(row):
            left = GAP_PX + column * step
            sheet[y : y + len(tile), left : left + TILE_WIDTH_PX] = tile
        y += height
    return sheet
