"""Our own layout's file names, and the per-frame JSON record that holds what YOLO rows cannot."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import fields
from itertools import islice
from typing import Any

import numpy as np

from synth.core.boxes import Boxes

FORMAT_NAME = "rgbt-synth"
FORMAT_VERSION = 1
MANIFEST = "dataset.json"
EXPORT_REPORT = "export.json"
UNLABELLED = "unlabelled"
CENTIKELVIN_PER_K = 100
DEEP_SUFFIXES = (".png", ".tiff", ".tif")
_DECIMALS = 4
_COLUMN_TYPES = {"class_id": np.int64, "instance_id": np.int64, "ignore": bool}  # also when empty


def record_path(split: str, stem: str) -> str:
    return f"records/{split}/{stem}.json"


def image_path(modality: str, split: str, stem: str, suffix: str) -> str:
    return f"{modality}/images/{split}/{stem}{suffix}"


def unlabelled_path(modality: str, split: str, stem: str, suffix: str) -> str:
    # A trainer would take a picture in `images` that nobody labelled for background.
    return f"{modality}/{UNLABELLED}/{split}/{stem}{suffix}"


def deep_path(modality: str, split: str, stem: str, suffix: str) -> str:
    # Ultralytics keeps only the high byte of 16 bits, so `images` holds an 8-bit copy of these.
    return f"deep/{modality}/{split}/{stem}{suffix}"


def label_path(modality: str, split: str, stem: str) -> str:
    return f"{modality}/labels/{split}/{stem}.txt"


def mask_path(modality: str, split: str, stem: str) -> str:
    # Not under rgb/ or ir/, where Ultralytics would take a `masks` folder for semantic masks.
    return f"masks/{modality}/{split}/{stem}.png"


def depth_path(split: str, stem: str) -> str:
    return f"depth/{split}/{stem}.tiff"


def temperature_path(split: str, stem: str) -> str:
    return f"temperature/{split}/{stem}.png"


def _plain(column: Any) -> list[Any]:
    array = np.asarray(column)
    return (
        array.astype(np.float64).round(_DECIMALS) if array.dtype.kind == "f" else array
    ).tolist()


def _flat_rings(polygons: Sequence[Sequence[np.ndarray]]) -> list[list[list[float]]]:
    """Each ring as x, y, x, y, ... One conversion for all of them is several times quicker."""
    rings = [ring for row in polygons for ring in row]
    values = iter(_plain(np.concatenate(rings).ravel()) if rings else ())
    return [[list(islice(values, 2 * len(ring))) for ring in row] for row in polygons]


def boxes_to_json(boxes: Boxes) -> dict[str, Any]:
    columns = {column.name: getattr(boxes, column.name) for column in fields(boxes)}
    return {
        name: _flat_rings(column) if name == "polygons" else _plain(column)
        for name, column in columns.items()
        if column is not None
    }


def boxes_from_json(stored: dict[str, Any]) -> Boxes:
    columns: dict[str, Any] = {}
    for name in {column.name for column in fields(Boxes)} & stored.keys():
        if name == "polygons":
            columns[name] = [
                [np.array(ring, float).reshape(-1, 2) for ring in row] for row in stored[name]
            ]
        else:
            column = np.array(stored[name], _COLUMN_TYPES.get(name))
            columns[name] = column.reshape(-1, 4, 2) if name == "corners" else column
    return Boxes(**columns)


def to_json(value: Any, indent: int | None = None) -> bytes:
    """JSON that also takes NumPy values and paths, and is compact unless indented."""
    return json.dumps(
        value,
        indent=indent,
        separators=None if indent else (",", ":"),
        default=lambda other: other.tolist() if hasattr(other, "tolist") else str(other),
    ).encode()
