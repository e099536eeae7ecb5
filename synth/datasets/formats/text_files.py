"""Telling which .txt files are an image's labels, and in which format."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from synth.datasets.discovery.matching import original_name, without_image_suffix
from synth.datasets.discovery.places import Place, Tree, spaced
from synth.datasets.discovery.words import LABEL_WORDS, fold, read_words
from synth.datasets.problems import peek

_NOT_LABELS = re.compile(
    r"readme.*|licen[cs]e.*|notes?|requirements|(?:predefined_)?classes|labels?|names|labelmap"
)
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_NAME = r"[^\s\d.,+-][^\s,]*"
_ROWS = {
    "bbgt": rf"% ?bbGt.*|{_NAME}(?:\s+{_NUMBER}){{9,11}}",
    "kitti": rf"{_NAME}(?:\s+{_NUMBER}){{14,15}}",
    "dota": rf"(?:imagesource|gsd):.*|(?:{_NUMBER}[\s,]+){{8}}{_NAME}.*",
    "visdrone": rf"(?:{_NUMBER}\s*,\s*){{6}}.*",
    # Loose, so that rows of an unknown shape are reported and never taken for no labels.
    "yolo": rf"(?:{_NAME}[\s,;]+)?(?:{_NUMBER}[\s,;]+){{3}}[-+.\d].*",
}
_PATTERNS = {format: re.compile(pattern) for format, pattern in _ROWS.items()}
_SAMPLED_FILES = 8


def row_format(file: str) -> str | None:
    """The format of a file's first rows. It is `empty` for no rows, and None for prose."""
    rows = [row.strip() for row in peek(file, 2048).decode(errors="replace").splitlines()]
    for format, pattern in _PATTERNS.items():
        if any(map(pattern.fullmatch, rows[:8])):
            return format
    return None if any(rows) else "empty"


def _folder_format(files: Sequence[Place]) -> str | None:
    formats = (row_format(place.file) for place in [*spaced(files, _SAMPLED_FILES), *files])
    telling = (format for format in formats if format != "empty")
    votes = Counter(format for format, _ in zip(telling, range(_SAMPLED_FILES), strict=False))
    if len(votes) > 1:
        del votes[None]
    return votes.most_common(1)[0][0] if votes else "empty"


def is_label_folder(tree: Tree, directory: str) -> bool:
    names = tree.folder_names(directory)
    return any(not LABEL_WORDS.isdisjoint(read_words(name).words) for name in names)


def find(tree: Tree, lists: set[str]) -> dict[str, list[Place]]:
    """The label files of each format. A folder has one format, and `lists` are never labels."""
    stems = {fold(stem) for place in tree.images() for stem in (place.stem, place.frame)}
    folders: dict[str, list[Place]] = defaultdict(list)
    for file in tree.label_files(".txt"):
        if file not in lists:
            folders[os.path.dirname(file)].append(tree.place(file))
    found: dict[str, list[Place]] = defaultdict(list)
    for directory, texts in folders.items():
        named, others = [], []
        for place in texts:
            stem = fold(place.stem)
            if stem in stems or original_name(without_image_suffix(stem)) in stems:
                named.append(place)
            elif not _NOT_LABELS.fullmatch(stem):
                others.append(place)
        for_labels = is_label_folder(tree, directory) or tree.is_chosen_label is not None
        format = _folder_format(named or others)
        if format is None and named and for_labels:
            format = "yolo"
        if format and (named or for_labels or format in ("bbgt", "kitti", "dota")):
            rows = (place for place in others if row_format(place.file) in (format, "empty"))
            found[format] += [*named, *rows]
    blank = found.pop("empty", [])
    return {format: files + blank for format, files in found.items()} or (
        {"yolo": blank} if blank else {}
    )
