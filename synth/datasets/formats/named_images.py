"""Listing the images of formats whose label files name them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from synth.datasets.dataset import CameraFile, LabelFile
from synth.datasets.discovery.finder import ImageFinder, Mention
from synth.datasets.discovery.listing import ListedImage
from synth.datasets.discovery.places import Place, Tree
from synth.datasets.discovery.words import read_words
from synth.datasets.problems import Problem


class Description(NamedTuple):
    mention: Mention
    labels: LabelFile
    meta: dict[str, Any] | None = None


def document_place(tree: Tree, file: str) -> Place:
    """Such a file's own name often carries the split and the camera."""
    place = tree.place(file)
    named = read_words(place.stem)
    return place._replace(split=named.split or place.split, modality=named.camera or place.modality)


def described_images(
    tree: Tree, described: Sequence[Description], problems: list[Problem]
) -> list[ListedImage]:
    items: dict[tuple[str, str | None], ListedImage] = {}
    answers = ImageFinder(tree).find([each.mention for each in described])
    for ((by, written), labels, meta), found in zip(described, answers, strict=True):
        if not found.places:
            message = f"{written} {found.why_not(tree)}"
            problems.append(Problem("missing-image", by.file, None, message))
        for place in found.places:
            split = by.split or place.split
            if (place.file, split) in items:
                message = f"{written} is described a second time; only the first is read"
                problems.append(Problem("repeated-image", by.file, None, message))
                continue
            if split != place.split or (by.modality and not place.modality):
                place = place._replace(split=split, modality=place.modality or by.modality)
            items[place.file, split] = ListedImage(place, CameraFile(place.file, labels), meta)
    return list(items.values())
