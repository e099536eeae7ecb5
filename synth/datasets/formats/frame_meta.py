"""meta.jsonl, where an export keeps what its format has no place for, such as origins."""

from __future__ import annotations

import json
import os
from collections import Counter
from functools import cache
from typing import Any

from synth.datasets.dataset import FrameEntry
from synth.datasets.formats.records import FORMAT_NAME, FORMAT_VERSION, to_json
from synth.datasets.problems import BadData, Problem, bad_file, read_text

FILE_NAME = "meta.jsonl"
FIRST_LINE = to_json({"format": FORMAT_NAME, "format_version": FORMAT_VERSION}) + b"\n"
MAX_BYTES = 2 << 30
_LEVELS_ABOVE_IMAGES = 4
Metas = dict[str, dict[str, Any]]


def frame_line(image: str, meta: dict[str, Any], objects: dict[str, Any]) -> str:
    """`image` is relative to the export. `objects` has a column for each fact about the labels."""
    return to_json(
        {"image": image, "meta": meta, **({"objects": objects} if objects else {})}
    ).decode()


def _stem(file: str) -> str:
    return os.path.splitext(os.path.basename(file))[0]


def _read(file: str) -> Metas:
    """Each meta by its image's path, and by its stem where that is unique, in case it was moved."""
    first, _, rest = read_text(file, MAX_BYTES).lstrip().partition("\n")
    if f'"{FORMAT_NAME}"' not in first:  # another tool's file of the same name
        return {}
    metas: Metas = {}
    for number, line in enumerate(rest.split("\n"), 2):
        try:
            if line.strip():
                frame = json.loads(line)
                path = os.path.join(os.path.dirname(file), *frame["image"].split("/"))
                metas[path] = dict(frame["meta"])
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            message = "is not a frame's meta. Without this file, scenes and clips are forgotten"
            raise bad_file("unreadable-label", file, message, number) from error
    counts = Counter(map(_stem, metas))
    return metas | {_stem(path): meta for path, meta in metas.items() if counts[_stem(path)] == 1}


def with_exported_meta(entries: list[FrameEntry], problems: list[Problem]) -> list[FrameEntry]:
    """It is looked for above each image, so it is found when only part of an export is opened."""

    @cache
    def metas_above(folder: str, levels: int) -> Metas:
        try:
            if os.path.isfile(file := os.path.join(folder, FILE_NAME)):
                return read(file)
        except BadData as error:
            problems.append(error.problem)
            return {}
        return metas_above(os.path.dirname(folder), levels - 1) if levels else {}

    def completed(entry: FrameEntry) -> FrameEntry:
        for file, _, _ in entry.pictures.values():
            metas = metas_above(file.rpartition(os.sep)[0], _LEVELS_ABOVE_IMAGES)
            if metas and (meta := metas.get(file) or metas.get(_stem(file))):
                return entry._replace(meta=entry.meta | meta)
        return entry

    read = cache(_read)
    return list(map(completed, entries))
