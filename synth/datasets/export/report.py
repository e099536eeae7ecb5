"""Adding up what an export wrote, for export.json and meta.jsonl."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from synth.datasets.dataset import SPLITS
from synth.datasets.formats import frame_meta
from synth.datasets.problems import Problem

_TOTALS = (
    "ignore_regions",
    "ignore_regions_left_out",
    "plain_boxes",
    "copied_images",
    "deep_images",
    "skipped_frames",
)


class Tally:
    def __init__(self, problems: list[Problem]) -> None:
        self._problems = problems
        self._counts: dict[str, int] = defaultdict(int)
        self._windows: dict[str, Any] = {}
        self._meta = bytearray()

    def add(self, counts: Mapping[str, int], record: Mapping[str, Any]) -> None:
        for key, count in counts.items():
            self._counts[key] += count
        self._windows.update(record.get("windows", ()))
        self._problems += [Problem(*fields) for fields in record.get("problems", ())]
        if "meta" in record:
            self._meta += record["meta"].encode() + b"\n"

    def meta_files(self) -> dict[str, bytes]:
        return {frame_meta.FILE_NAME: frame_meta.FIRST_LINE + self._meta} if self._meta else {}

    def _under(self, prefix: str) -> dict[str, int]:
        return {key[len(prefix) :]: n for key, n in self._counts.items() if key.startswith(prefix)}

    def summary(self, classes: Sequence[str]) -> dict[str, Any]:
        splits, boxes = self._under("splits/"), self._under("boxes/")
        return {
            "frames": sum(splits.values()),
            "splits": {name: splits[name] for name in SPLITS if name in splits},
            "boxes": {classes[int(number)]: boxes[number] for number in sorted(boxes, key=int)},
            "dropped": self._under("dropped/"),
            **{name: self._counts.get(name, 0) for name in _TOTALS},
            "skipped": [p._asdict() for p in self._problems if p.severity == "error"],
            "warnings": [p._asdict() for p in self._problems if p.severity != "error"],
            "tone_windows": self._windows,
        }
