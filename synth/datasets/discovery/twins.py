"""Learning what a source calls its cameras, from pictures whose names differ in one place."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from synth.datasets.discovery.places import Place, Tree, naming_words
from synth.datasets.discovery.words import ROLE_WORDS, fold, read_words, words

_SAMPLED_NUMBERS = 64
_SAMPLED_PICTURES = 4000
_MAX_FAMILY = 8  # more folders with the same file names are sequences, not cameras
_MAX_KINDS = 32
_NUMBERS = re.compile(r"\d+")
_NAME_WITH_NUMBER = re.compile(r"[^\d ]+(?: \d+)?|\d+")


class Mark(NamedTuple):
    """How one picture's path differs from its twin's. Each part may be empty."""

    folder: str = ""
    stem: str = ""
    suffix: str = ""

    def __str__(self) -> str:
        stem = f"*{self.stem}*" if self.stem else ""
        return "/".join(filter(None, (self.folder.replace(" ", "_"), stem + self.suffix)))


class Twins(NamedTuple):
    """Sampled pairs of pictures that all differ in the same way."""

    marks: tuple[Mark, Mark]
    pairs: list[tuple[Place, Place]]
    shares: tuple[float, float]  # of the sampled pictures with each mark, those that have a twin


def numbers_of(place: Place) -> Hashable:
    """Equal for twins, whatever words their names have."""
    stem = place.frame or place.stem
    numbers = tuple(_NUMBERS.findall(stem))
    return place.split, numbers or (max(words(stem), key=len, default=""),)


def find_twins(tree: Tree, places: Sequence[Place]) -> Iterator[Twins]:
    """The commonest kinds first. The work is bounded, since only a sample is compared."""
    keys = list(map(numbers_of, places))
    if len(set(keys)) == len(places):
        return
    groups: dict[Hashable, list[Place]] = defaultdict(list)
    for key, place in zip(keys, places, strict=True):
        groups[key].append(place)
    sample: list[Place] = []
    kinds: dict[tuple[Mark, Mark], list[tuple[Place, Place]]] = defaultdict(list)
    for group in list(groups.values())[:: -(-len(groups) // _SAMPLED_NUMBERS)]:
        if len(sample) > _SAMPLED_PICTURES:
            break
        sample += group
        for one, other in _near_names(tree, group):
            if marks := _difference(tree, one, other):
                if marks[0] > marks[1]:
                    marks, one, other = (marks[1], marks[0]), other, one
                kinds[marks].append((one, other))

    def plainest(marks: tuple[Mark, Mark]) -> tuple[int, int]:
        return -len(kinds[marks]), sum(bool(part) for mark in marks for part in mark)

    for marks in sorted(kinds, key=plainest)[:_MAX_KINDS]:
        pairs = kinds[marks]
        counts = [sum(_has_mark(tree, place, mark) for place in sample) for mark in marks]
        first, second = (len(pairs) / max(count, len(pairs)) for count in counts)
        yield Twins(marks, pairs, (first, second))


def _folders(tree: Tree, place: Place, with_roles: bool = False) -> list[tuple[str, ...]]:
    """Each folder's words. A number stays with the word before it, as in `cam 2`."""
    named = (naming_words(read_words(name).words) for name in tree.folder_names(place.directory))
    return [
        tuple(_NAME_WITH_NUMBER.findall(" ".join(found)))
        for found in named
        if found and (with_roles or found[0] not in ROLE_WORDS)
    ]


def _near_names(tree: Tree, group: Sequence[Place]) -> list[tuple[Place, Place]]:
    """The pairs that are equal but for one folder or word of it, and one end of the stem."""
    if len(group) <= _MAX_FAMILY:
        return list(combinations(group, 2))
    families: dict[Hashable, dict[Place, None]] = defaultdict(dict)
    for place in group:
        folders, stem = _folders(tree, place), words(place.frame or place.stem)
        shorter = [folders]
        for depth, name in enumerate(folders):
            for part in ((), name[1:], name[:-1]):
                shorter.append(folders[:depth] + [part] * bool(part) + folders[depth + 1 :])
        for path in shorter:
            for part in (tuple(stem), tuple(stem[1:]), tuple(stem[:-1])):
                families[tuple(path), part][place] = None
    small = (family for family in families.values() if len(family) <= _MAX_FAMILY)
    return list(dict.fromkeys(pair for family in small for pair in combinations(family, 2)))


def _trim(one: Sequence[Hashable], other: Sequence[Hashable]) -> tuple[slice, slice]:
    """Where two sequences differ, once their common start and end are left out."""
    shortest = min(len(one), len(other))
    start = next((n for n in range(shortest) if one[n] != other[n]), shortest)
    end = next((n for n in range(shortest - start) if one[~n] != other[~n]), shortest - start)
    return slice(start, len(one) - end), slice(start, len(other) - end)


def _difference(tree: Tree, one: Place, other: Place) -> tuple[Mark, Mark] | None:
    phrases = ["", ""]
    stems = [words(place.frame or place.stem) for place in (one, other)]
    for with_roles in (False, True)[: 1 + (stems[0] == stems[1])]:
        paths = [_folders(tree, place, with_roles) for place in (one, other)]
        if paths[0] != paths[1]:
            names = [path[part] for path, part in zip(paths, _trim(*paths), strict=True)]
            if max(map(len, names)) > 1:
                return None
            found = [name[0] if name else () for name in names]
            phrases = [" ".join(w[part]) for w, part in zip(found, _trim(*found), strict=True)]
            break
    ends = [stem[part] for stem, part in zip(stems, _trim(*stems), strict=True)]
    for end, stem in zip(ends, stems, strict=True):
        if end and (end not in (stem[:1], stem[-1:]) or len(stem) == 1):
            return None
    suffixes = [fold(os.path.splitext(place.file)[1]) for place in (one, other)]
    if any(phrases) or any(ends):
        suffixes = ["", ""]
    first, second = map(Mark, phrases, map("".join, ends), suffixes)
    return None if first == second else (first, second)


def _has_mark(tree: Tree, place: Place, mark: Mark) -> bool:
    if not any(mark) or not fold(place.file).endswith(mark.suffix):
        return False
    if mark.stem and without_word(place.frame or place.stem, mark.stem) is None:
        return False
    names = (f" {' '.join(name)} " for name in _folders(tree, place, with_roles=True))
    return not mark.folder or any(f" {mark.folder} " in name for name in names)


def without_word(stem: str, word: str) -> str | None:
    """The stem without this word at its end or start, or None if it has no such word."""
    folded, size = stem.lower(), len(word)
    if folded.endswith(word) and not folded[-size - 1 : -size].isalpha():
        return stem[:-size].rstrip("-_ .") or None
    if folded.startswith(word) and not folded[size : size + 1].isalpha():
        return stem[size:].lstrip("-_ .") or None
    return None
