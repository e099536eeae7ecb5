"""The words in names of folders and files that tell a split, a camera or a folder's role."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from synth.core.frame import Modality

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
CAMERA_WORDS: dict[str, Modality] = {
    **dict.fromkeys(("rgb", "visible", "vis", "vi", "color", "colour", "eo"), "rgb"),
    **dict.fromkeys(("ir", "infrared", "thermal", "lwir", "mwir", "tir"), "ir"),
}
OTHER_CAMERA: dict[Modality, Modality] = {"rgb": "ir", "ir": "rgb"}
LABEL_WORDS = frozenset(
    ("label", "labels", "labeltxt", "annotation", "annotations", "anno", "annos", "xml", "xmls")
)
ROLE_WORDS = LABEL_WORDS | {"image", "images", "img", "imgs", "jpegimages"}
# These tell pictures apart by when they were taken, which is seldom how a camera is named.
CONDITION_WORDS = frozenset(
    (
        *("day", "daytime", "night", "nighttime", "dawn", "dusk", "morning", "evening", "noon"),
        *("summer", "winter", "spring", "autumn", "rain", "fog", "snow", "indoor", "outdoor"),
    )
)
BACKGROUND_WORDS = frozenset(
    ("background", "backgrounds", "bg", "negative", "negatives", "neg", "empty")
)
COPY_WORDS = frozenset(("gray", "grey", "grayscale", "greyscale", "fused", "fusion", "edges"))
# Beside one of these, a split's word still names the split: `obj_train_data`, `test_ST_001`.
_FILLERS = frozenset(
    (
        *("set", "data", "dataset", "split", "obj", "dev", "challenge", "st", "lt", "a", "b"),
        *("detection", "tracking", "with", "video", "videos"),
    )
)
DRONEVEHICLE_FOLDER = re.compile(r"(train|val|test)(?:img|label)(r?)")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_KNOWN = "|".join(sorted([*SPLIT_WORDS, *CAMERA_WORDS, *ROLE_WORDS], key=len, reverse=True))
_RUN_TOGETHER = re.compile(rf"({_KNOWN})({_KNOWN}|set|data|a|b)")


def fold(name: str) -> str:
    """The form in which two names are equal on Windows and macOS."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def words(text: str) -> list[str]:
    """The runs of letters and of digits."""
    return _WORD.findall(fold(text))


def differ_only_in_numbers(one: str, other: str) -> bool:
    """Such as two sequences of one data set."""
    return one != other and re.sub(r"\d+", "0", one) == re.sub(r"\d+", "0", other)


class FolderWords(NamedTuple):
    """One folder's name, taken apart."""

    words: tuple[str, ...]
    split: str | None
    camera: Modality | None
    others: tuple[str, ...]  # the words that tell neither split, camera nor role

    @property
    def is_plain(self) -> bool:
        """Whether no other word could change the meaning, as `station` does in `train_station`."""
        return all(word.isdecimal() or word in _FILLERS for word in self.others)

    @property
    def ends_with_split(self) -> bool:
        telling = (word for word in self.words if not (word.isdecimal() or word in _FILLERS))
        return [*telling][-1] in SPLIT_WORDS


@lru_cache(maxsize=1 << 16)
def read_words(name: str) -> FolderWords:
    if vehicles := DRONEVEHICLE_FOLDER.fullmatch(name.lower()):
        name = f"{vehicles[1]} {'ir' if vehicles[2] else 'rgb'} images"
    found: list[str] = []
    for word in words(name):
        joined = word not in SPLIT_WORDS and _RUN_TOGETHER.fullmatch(word)
        found += joined.groups() if joined else [word]
    splits = [SPLIT_WORDS[word] for word in found if word in SPLIT_WORDS]
    cameras = {CAMERA_WORDS[word] for word in found if word in CAMERA_WORDS}
    others = (w for w in found if not (w in SPLIT_WORDS or w in CAMERA_WORDS or w in ROLE_WORDS))
    return FolderWords(
        tuple(found),
        splits[0] if len(set(splits)) == 1 else "train" if "train" in splits else None,
        cameras.pop() if len(cameras) == 1 else None,
        tuple(others),
    )
