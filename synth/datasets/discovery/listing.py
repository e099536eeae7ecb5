"""What a format's reader finds, before the cameras are paired."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.places import Place
from synth.datasets.problems import Problem


class ListedImage(NamedTuple):
    """One camera's image with its labels."""

    place: Place
    picture: CameraFile
    meta: dict[str, Any] | None = None


@dataclass
class Listing:
    format: str
    classes: list[str]
    items: list[ListedImage]
    problems: list[Problem] = field(default_factory=list)
    names_its_images: bool = False  # its label files say which images belong, and in which split
    read_files: set[str] = field(default_factory=set)  # label files that need no further word
