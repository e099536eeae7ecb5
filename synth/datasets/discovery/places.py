"""What a file's place in the folder tree says: its split, its camera and its name."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from synth.core.errors import SynthError
from synth.core.frame import Modality
from synth.datasets.pixels.images import IMAGE_SUFFIXES

MAX_FILES = 20_000_000
MAX_FOLDER_DEPTH = 32

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
MODALITY_WORDS: dict[str, Modality] = {
    **dict.fromkeys(("rgb", "visible", "vis", "vi", "color", "colour"), "rgb"),
    **dict.fromkeys(("ir", "infrared", "thermal", "lwir", "tir"), "ir"),
}
_ROLE_WORDS = {
    *("image", "images", "img", "imgs", "jpegimages"),
    *("label", "labels", "annotation", "annotations", "xml", "xmls"),
}
DRONEVEHICLE_FOLDER = re.compile(r"(train|val|test)(?:img|label)(r?)")


class Place(NamedTuple):
    """`name` is what is left of the path once the split, camera and role folders are taken out."""

    file: str
    split: str | None
    modality: Modality | None
    folder: str
    stem: str

    @property
    def name(self) -> str:
        """What an image shares with its label and its partner, whatever their letter case."""
        return fold(self.folder + self.stem)


def fold(name: str) -> str:
    """The form in which two names are equal on Windows and macOS."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", text.lower())


@lru_cache(maxsize=4096)
def read_folder_name(folder: str) -> tuple[str | None, Modality | None, str]:
    """The split, the camera and the rest of a relative folder. The innermost word counts."""
    split: str | None = None
    modality: Modality | None = None
    rest = ""
    for part in folder.split(os.sep):
        if match := DRONEVEHICLE_FOLDER.fullmatch(part.lower()):
            split, modality = match[1], "ir" if match[2] else "rgb"
            continue
        others = []
        for word in words(part):
            if word in SPLIT_WORDS:
                split = SPLIT_WORDS[word]
            elif word in MODALITY_WORDS:
                modality = MODALITY_WORDS[word]
            elif word not in _ROLE_WORDS:
                others.append(word)
        if others:
            rest += "-".join(others) + "/"
    return split, modality, rest


def list_files(folder: str) -> list[str]:
    """Every file below `folder` in a fixed order, following links and passing over hidden ones."""
    files: list[str] = []

    def walk(current: str, ancestors: tuple[str, ...]) -> None:
        real = os.path.realpath(current)
        if real in ancestors:  # a link back to a folder above
            return
        if len(ancestors) > MAX_FOLDER_DEPTH or len(files) > MAX_FILES:
            raise SynthError(
                f"{folder} has over {MAX_FILES:,} files or is over {MAX_FOLDER_DEPTH} folders "
                "deep. Name the data set's own folder."
            )
        with os.scandir(current) as found:
            for entry in found:
                if entry.name[0] == "." or entry.name == "__MACOSX":
                    continue
                if entry.is_dir():
                    walk(entry.path, (*ancestors, real))
                else:
                    files.append(entry.path)

    walk(folder, ())
    return sorted(files)


class Tree:
    """The files of one source, listed once and shared by the format detectors."""

    def __init__(self, root: str, files: Iterable[str] | None = None) -> None:
        self.root = root
        self._prefix = os.path.join(root, "")
        self._by_suffix: dict[str, list[str]] = {}
        for file in list_files(root) if files is None else files:
            self._by_suffix.setdefault(file[file.rfind(".") :].lower(), []).append(file)

    def files(self, *suffixes: str) -> list[str]:
        return sorted(file for suffix in suffixes for file in self._by_suffix.get(suffix, ()))

    def place(self, file: str) -> Place:
        inside = file.startswith(self._prefix)
        relative = file[len(self._prefix) :] if inside else os.path.relpath(file, self.root)
        folder, _, base = relative.rpartition(os.sep)
        return Place(file, *read_folder_name(folder), base.rpartition(".")[0])

    def places(self, *suffixes: str) -> list[Place]:
        return [self.place(file) for file in self.files(*suffixes)]

    def images(self) -> list[Place]:
        return self.places(*IMAGE_SUFFIXES)
