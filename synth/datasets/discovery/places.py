"""What a file's place in the folder tree says: its split, its camera and its name."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from synth.core.errors import SynthError
from synth.core.frame import Modality
from synth.datasets.discovery.words import (
    CAMERA_WORDS,
    ROLE_WORDS,
    SPLIT_WORDS,
    FolderWords,
    fold,
    read_words,
)
from synth.datasets.pixels.images import IMAGE_SUFFIXES

MAX_FILES = 20_000_000
MAX_FOLDER_DEPTH = 32
T = TypeVar("T")


class Place(NamedTuple):
    """`folder` is what is left of the path once split, camera and role words are taken out."""

    file: str
    split: str | None
    modality: Modality | None
    folder: str
    stem: str
    around_role: tuple[str, str] | None = None  # `folder` above and below one such as `labels`
    frame: str = ""  # the stem without its camera's mark, where it has one
    frame_folder: str | None = None  # where the frame's other pictures are, if not in `folder`

    @property
    def name(self) -> str:
        """What an image shares with its label, whatever their letter case."""
        return fold(self.folder + self.stem)

    @property
    def frame_name(self) -> str:
        """What an image shares with the other camera's."""
        folder = self.folder if self.frame_folder is None else self.frame_folder
        return fold(folder + (self.frame or self.stem))

    @property
    def directory(self) -> str:
        return self.file.rpartition(os.sep)[0]


def list_files(folder: str, dangling: list[str] | None = None) -> list[str]:
    """Every file below `folder` in a fixed order, following links and passing over hidden ones.

    Links that lead nowhere are also added to `dangling`.
    """
    files: list[str] = []

    def walk(current: str, real: str, ancestors: tuple[str, ...]) -> None:
        if real in ancestors:  # a link back to a folder above
            return
        if len(ancestors) > MAX_FOLDER_DEPTH or len(files) > MAX_FILES:
            raise SynthError(
                f"{folder} has over {MAX_FILES:,} files or is over {MAX_FOLDER_DEPTH} folders "
                "deep. Name the data set's own folder."
            )
        with os.scandir(current) as found:
            for entry in found:
                if entry.name[0] == "." or entry.name in ("__MACOSX", "@eaDir"):
                    continue
                if entry.is_symlink() and not os.path.exists(entry.path):
                    files.append(entry.path)
                    if dangling is not None:
                        dangling.append(entry.path)
                elif entry.is_dir():
                    inner = os.path.join(real, entry.name)
                    inner = os.path.realpath(inner) if entry.is_symlink() else inner
                    walk(entry.path, inner, (*ancestors, real))
                elif entry.is_file():
                    files.append(entry.path)

    walk(folder, os.path.realpath(folder), ())
    return sorted(files)


class _Folder(NamedTuple):
    split: str | None
    modality: Modality | None
    rest: str
    around_role: tuple[str, str] | None


class Tree:
    """The files of one source, listed once and shared by the format readers."""

    def __init__(self, root: str, files: Iterable[str] | None = None) -> None:
        self.root = root
        self.dangling: list[str] = []
        self.set_aside: list[Place] = []  # images that are no frames, such as masks
        self.is_chosen_label: Callable[[str], bool] | None = None
        self.declared_classes: Sequence[str] = ()
        self._prefix = os.path.join(root, "")
        self._by_suffix: dict[str, list[str]] = {}
        self._folders: dict[str, _Folder] = {}
        self._camera_phrases: dict[str, Modality] = {}
        self._places: dict[str, Place] = {}
        self.add(list_files(root, self.dangling) if files is None else files)

    def add(self, files: Iterable[str]) -> None:
        """Take in files from elsewhere, before any place is asked for."""
        for file in files:
            self._by_suffix.setdefault(file[file.rfind(".") :].lower(), []).append(file)

    def files(self, *suffixes: str) -> list[str]:
        """All of them if no suffix is given."""
        lists = (self._by_suffix.get(suffix, ()) for suffix in suffixes or self._by_suffix)
        return sorted(dict.fromkeys(file for files in lists for file in files))

    def label_files(self, *suffixes: str) -> list[str]:
        """As `files`, but only those that the user's choice of labels allows."""
        files = self.files(*suffixes)
        return list(filter(self.is_chosen_label, files)) if self.is_chosen_label else files

    def holds(self, file: str) -> bool:
        return file.startswith(self._prefix)

    def relative(self, file: str) -> str:
        return file[len(self._prefix) :] if self.holds(file) else os.path.relpath(file, self.root)

    def place(self, file: str) -> Place:
        if place := self._places.get(file):
            return place
        directory, _, base = file.rpartition(os.sep)
        split, modality, rest, around_role = self.read_folder(directory)
        place = Place(file, split, modality, rest, base.rpartition(".")[0], around_role)
        self._places[file] = place
        return place

    def places(self, *suffixes: str) -> list[Place]:
        aside = {place.file for place in self.set_aside}
        known = self._places.get
        return [known(f) or self.place(f) for f in self.files(*suffixes) if f not in aside]

    def images(self) -> list[Place]:
        return self.places(*IMAGE_SUFFIXES)

    def settle(self, places: Iterable[Place]) -> None:
        """Give these places for their files from now on."""
        self._places.update((place.file, place) for place in places)

    def learn_cameras(self, phrases: Mapping[str, Modality]) -> None:
        """Read these words, with spaces between them, as cameras' names in folders from now on."""
        self._camera_phrases.update(phrases)
        self._folders.clear()
        self._places.clear()

    def read_folder(self, directory: str) -> _Folder:
        if directory not in self._folders:
            self._folders[directory] = self._read_names(self.folder_names(directory))
        return self._folders[directory]

    def folder_names(self, directory: str) -> list[str]:
        names = self.relative(directory + os.sep).split(os.sep)
        return [name for name in names if name not in ("", ".", "..")]

    @cached_property
    def _sibling_splits(self) -> dict[tuple[str, tuple[str, ...]], set[str]]:
        """The splits named in each folder, by their other words. Plain names have none."""
        found = defaultdict(set)
        files = (file for files in self._by_suffix.values() for file in files)
        for directory in {file.rpartition(os.sep)[0] for file in files}:
            names = self.folder_names(directory)
            for depth, part in enumerate(map(read_words, names)):
                if part.split:
                    others = () if part.is_plain else part.others
                    found["/".join(names[:depth]), others].add(part.split)
        return found

    def _split_depth(self, names: Sequence[str], parts: Sequence[FolderWords]) -> int | None:
        """The folder that best names a split: a plain name, and one beside another split's."""
        ranked = []
        for depth, part in enumerate(parts):
            if part.split is None:
                continue
            keys = (("/".join(names[:depth]), others) for others in ((), part.others))
            has_rival = any(self._sibling_splits.get(key, set()) - {part.split} for key in keys)
            if part.is_plain or has_rival or part.ends_with_split:
                whole_set = sum(word in SPLIT_WORDS for word in part.words) > 1
                whole_set |= "trainval" in part.words
                nearness = depth if has_rival else -depth
                ranked.append((part.is_plain, has_rival, not whole_set, nearness, depth))
        return max(ranked)[-1] if ranked else None

    def _read_names(self, names: Sequence[str]) -> _Folder:
        parts = [read_words(name) for name in names]
        split_depth = self._split_depth(names, parts)
        named = [(p.is_plain, depth, p.camera) for depth, p in enumerate(parts) if p.camera]
        _, camera_depth, camera = max(named, default=(False, None, None))
        rest: list[str] = []
        role_depth = None
        for depth, part in enumerate(parts):
            learned, kept = self._without_phrase([w for w in part.words if w not in SPLIT_WORDS])
            if learned and (camera is None or (not kept and not max(named, default=[0])[0])):
                camera = learned
            if part.is_plain or depth == camera_depth:
                kept = [word for word in kept if word not in CAMERA_WORDS]
            if part.split and not part.is_plain and depth != split_depth:
                kept.insert(0, part.split)
            if not ROLE_WORDS.isdisjoint(part.words):
                role_depth = depth
            kept = [word for word in kept if word not in ROLE_WORDS]
            rest.append("-".join(kept) + "/" if kept else "")
        around_role = None
        if role_depth is not None:
            around_role = "".join(rest[:role_depth]), "".join(rest[role_depth + 1 :])
        split = None if split_depth is None else parts[split_depth].split
        return _Folder(split, camera, "".join(rest), around_role)

    def _without_phrase(self, found: list[str]) -> tuple[Modality | None, list[str]]:
        if self._camera_phrases:
            text = f" {' '.join(naming_words(found))} "
            for phrase in sorted(self._camera_phrases, key=len, reverse=True):
                if f" {phrase} " in text:
                    return self._camera_phrases[phrase], text.replace(f" {phrase} ", " ", 1).split()
        return None, found


def naming_words(found: Iterable[str]) -> list[str]:
    """The words of a folder's name that could tell its camera. Role words do only when alone."""
    kept = [word for word in found if word not in SPLIT_WORDS]
    return [word for word in kept if word not in ROLE_WORDS] or kept


def has_both_cameras(places: Iterable[Place]) -> bool:
    return {place.modality for place in places} >= {"rgb", "ir"}


def frame_key(place: Place) -> tuple[str | None, str]:
    """Equal for the pictures that the cameras took together."""
    return place.split, place.frame_name


def spaced(items: Sequence[T], count: int) -> Sequence[T]:
    """At most `count`, from all over the sequence."""
    return items[:: -(-len(items) // count) or 1]


def folded_stem(file: str) -> str:
    return fold(file.rpartition(os.sep)[2].rpartition(".")[0])
