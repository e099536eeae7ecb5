"""Finding the images that a label file or a list names.

A written name only ever selects among the source's images; it is never opened as a path.
"""

from __future__ import annotations

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

from synth.datasets.discovery.matching import original_name, without_image_suffix
from synth.datasets.discovery.places import Place, Tree
from synth.datasets.discovery.words import fold, read_words

_FEW = 16  # images with one stem; among more, an index picks the ones worth comparing


class Mention(NamedTuple):
    """An image's name as some file gives it."""

    by: Place  # that file, with the split and the camera that it is for
    written: str


class Found(NamedTuple):
    places: Sequence[Place]  # one for each camera that fits; none if it is missing or a tie
    tied: bool = False
    moved: bool = False  # the folders in the written name are not the image's

    def why_not(self, tree: Tree) -> str:
        return "fits several files" if self.tied else f"is not under {tree.root}"


class _Fit(NamedTuple):
    """How well a folder of images suits a mention. Earlier fields count for more."""

    whole_path: bool  # every written folder is there
    whole_name: bool  # or is so once split, camera and role words are left aside
    shared_folders: int
    split_agrees: bool
    same_split: bool
    named_alike: bool  # the folder has the mentioning file's name
    shared_start: int


class ImageFinder:
    def __init__(self, tree: Tree, pictures: Sequence[Place] | None = None) -> None:
        self._tree = tree
        self._aside = {place.file for place in tree.set_aside}
        self._by_stem: dict[str, list[Place]] = defaultdict(list)
        for place in sorted([*(tree.images() if pictures is None else pictures), *tree.set_aside]):
            self._by_stem[fold(place.stem)].append(place)
        self._fits: dict[Hashable, _Fit | None] = {}

    @cached_property
    def _by_folder(self) -> dict[tuple[str, str], list[Place]]:
        """The images with a common stem, by that stem and each tail and part of their folder."""
        index = defaultdict(list)
        for stem, places in self._by_stem.items():
            for place in places if len(places) > _FEW else ():
                names = [f"{name}/" for name in place.folder.split("/")[:-1]]
                for key in {*("".join(names[start:]) for start in range(len(names) + 1)), *names}:
                    index[stem, key].append(place)
        return index

    def find(self, mentions: Sequence[Mention]) -> list[Found]:
        """All at once, because where a file's other images are tells where this one must be."""
        choices = [self._choose(*mention) for mention in mentions]
        best: dict[Hashable, tuple[bool, ...]] = {}
        sure_folders, sure_files = set(), set()
        claims: dict[str, set[str]] = defaultdict(set)
        for (by, _), (folder, fit, found) in zip(mentions, choices, strict=True):
            if fit and found.places:
                firmness = _firmness(fit, by, found.places[0])
                best[by.file, folder] = max(firmness, best.get((by.file, folder), firmness))
                for place in found.places:
                    if found.moved:
                        claims[place.file].add(folder)
                    elif fit.split_agrees:
                        sure_folders.add(place.directory)
                        sure_files.add(place.file)
        results = []
        for (by, _), (folder, fit, found) in zip(mentions, choices, strict=True):
            if fit and found.places:
                place = found.places[0]
                if (
                    _firmness(fit, by, place) < best[by.file, folder]
                    or (not fit.split_agrees and not folder and place.file in sure_files)
                    or (found.moved and place.directory in sure_folders)
                    or (found.moved and len(claims[place.file]) > 1)
                ):
                    found = Found(())
            results.append(found)
        return results

    def _choose(self, by: Place, written: str) -> tuple[str, _Fit | None, Found]:
        path = fold(written.strip().replace("\\", "/"))
        folder, _, base = path.rpartition("/")
        stem = without_image_suffix(base)
        suffix = base[len(stem) :]
        if stem not in self._by_stem:
            stem = original_name(stem)
        candidates = self._by_stem.get(stem, [])
        if len(candidates) > _FEW:
            candidates = self._shortlist(by, folder, stem, candidates)
        ranked = []
        for place in candidates:
            key = by.file, folder, place.directory, place.modality
            if key not in self._fits:
                self._fits[key] = self._fit(by, folder, place)
            if (fit := self._fits[key]) and (not suffix or place.file.lower().endswith(suffix)):
                ranked.append(((fit.whole_path, place.file not in self._aside, fit), place))
        if not ranked:
            return folder, None, Found((), tied=len(self._by_stem.get(stem, ())) > _FEW)
        top = max(rank for rank, _ in ranked)
        places = [place for rank, place in ranked if rank == top]
        if len(places) > 1 and len({place.directory for place in places}) > len(
            {place.modality for place in places}
        ):
            return folder, None, Found((), tied=True)
        fit = top[-1]
        return folder, fit, Found(places, moved=not (fit.whole_path or fit.whole_name))

    def _written_folder(self, folder: str) -> Place:
        names = [name for name in folder.split("/") if name not in ("", ".", "..")]
        return self._tree.place(os.path.join(self._tree.root, *names, "image.jpg"))

    def _shortlist(self, by: Place, folder: str, stem: str, places: list[Place]) -> list[Place]:
        names = [f"{name}/" for name in self._written_folder(folder).folder.split("/")[:-1]]
        keys = ["".join(names[start:]) for start in range(len(names))] + [_own_name(by)]
        lists = [self._by_folder.get((stem, key), []) for key in keys if key]
        directory = by.directory
        while self._tree.holds(directory):
            start = bisect_left(places, (directory + os.sep,))
            near = places[start : start + _FEW + 1]
            lists.append([place for place in near if place.file.startswith(directory + os.sep)])
            directory = os.path.dirname(directory)
        return list(dict.fromkeys(p for some in lists if len(some) <= _FEW for p in some))

    def _fit(self, by: Place, folder: str, place: Place) -> _Fit | None:
        written = [name for name in folder.split("/") if name not in ("", ".", "..")][::-1]
        actual = fold(place.directory).split(os.sep)[::-1]
        pairs = zip(written, actual, strict=False)
        shared = next(
            (n for n, (a, b) in enumerate(pairs) if a != b), min(len(written), len(actual))
        )
        whole_path = shared == len(written)
        meant = self._written_folder(folder)
        if not (whole_path and written):
            splits = {meant.split, place.split} if not shared else set()
            cameras = {(meant.modality if not shared else None) or by.modality, place.modality}
            if len(splits - {None}) > 1 or len(cameras - {None}) > 1:
                return None
        return _Fit(
            whole_path,
            f"/{place.folder}".endswith(f"/{meant.folder}") or not meant.folder,
            shared,
            None in (by.split, place.split) or by.split == place.split,
            by.split == place.split,
            bool(_own_name(by)) and f"/{_own_name(by)}" in f"/{place.folder}",
            len(os.path.commonpath([place.file, by.file])),
        )


def _own_name(by: Place) -> str:
    """What a folder made for this file would be called: `seq-1/` for instances_seq1.json."""
    others = [word for word in read_words(by.stem).others if word not in ("instances", "coco")]
    return "-".join(others) + "/" if others else ""


def _firmness(fit: _Fit, by: Place, place: Place) -> tuple[bool, ...]:
    """Names that one file gives in one folder must all be found as firmly as the best of them."""
    beside = place.file.startswith(by.directory + os.sep)
    return fit.whole_path, fit.whole_name, fit.split_agrees, fit.named_alike, beside
