"""Finding COCO files and their images, including HIT-UAV's variant of the keys.

A `file_name` only ever selects among the images inside the source; it is never opened as a path.
"""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from synth.core.boxes import NO_CLASS
from synth.core.errors import SynthError
from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.pairing import ListedImage, Listing
from synth.datasets.discovery.places import Place, Tree, fold, read_folder_name, words
from synth.datasets.formats.coco_labels import CocoLabels, pack
from synth.datasets.problems import Problem, bad_file, read_text, warning
from synth.datasets.rows import class_key, ignore_class_id, is_dont_care

MAX_JSON_BYTES = 2 << 30
_PEEK_BYTES = 1 << 16
_KEYS = (b'"images"', b'"categories"', b'"category_id"', b'"file_name"')


class CocoFile(NamedTuple):
    place: Place
    images: list[tuple[Any, str, Any, Any]]  # id, name, width, height
    categories: dict[Any, str]
    packed: dict[Any, list[bytes]]  # by image id


def _looks_like_coco(file: str) -> bool:
    """By its name too, so that a damaged file is an error and not a folder without labels."""
    if {"instances", "coco"} & set(words(os.path.basename(file))):
        return True
    with open(file, "rb") as stream:
        head = stream.read(_PEEK_BYTES).replace(b"\0", b"")
    return any(key in head for key in _KEYS)


def _place(tree: Tree, file: str) -> Place:
    """A COCO file's own name often carries the split and the camera."""
    place = tree.place(file)
    split, modality, _ = read_folder_name(place.stem)
    return place._replace(split=split or place.split, modality=modality or place.modality)


def annotation_files(tree: Tree) -> list[str]:
    return list(filter(_looks_like_coco, tree.files(".json")))


def _choose(places: list[Place], problems: list[Problem]) -> list[Place]:
    """Leave out files that describe the same images again: captions, keypoints, all splits."""
    chosen = [place for place in places if "instances" in words(place.stem)] or places
    chosen = [place for place in chosen if place.split] or chosen
    if any("train" in words(place.stem) for place in chosen):
        chosen = [place for place in chosen if "trainval" not in words(place.stem)]
    for place in places:
        if place not in chosen:
            message = "is not read; give it as the source to read it instead of the others"
            problems.append(warning("unused-labels", place.file, message))
    return chosen


def _name(category: dict[str, Any]) -> str:
    if category["name"] in (None, ""):
        raise KeyError("name")
    return str(category["name"]).strip()


def _load(place: Place) -> CocoFile | None:
    packed: dict[Any, list[bytes]] = defaultdict(list)

    def take(item: dict[str, Any]) -> dict[str, Any] | None:
        """Pack each annotation as it is parsed, so that their dicts never pile up."""
        if "image_id" not in item or "file_name" in item:
            return item
        packed[str(item["image_id"])].append(pack(item))
        return None

    try:
        content = json.loads(read_text(place.file, MAX_JSON_BYTES), object_hook=take)
        if not isinstance(content, dict) or ("categories" not in content and not packed):
            return None
        if any(content.get("annotations") or ()):
            raise KeyError("image_id")
        images = [
            (
                str(image["id"]),
                str(image.get("file_name") or image["filename"]),
                image.get("width"),
                image.get("height"),
            )
            for image in content["images"]
        ]
        named = {category["id"]: _name(category) for category in content["categories"]}
        # Files mix 3 and "3". Sorting by length first puts whole numbers in their own order.
        in_order = sorted(named, key=lambda number: (len(str(number)), str(number)))
    except json.JSONDecodeError as error:
        message = f"is not valid JSON: {error.msg} at column {error.colno}"
        raise bad_file("unreadable-label", place.file, message, error.lineno) from error
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError) as error:
        lacks = f": {error} is missing" if isinstance(error, KeyError) else ""
        message = f"does not have COCO's images, annotations and categories{lacks}"
        raise bad_file("unreadable-label", place.file, message) from error
    if len({image[0] for image in images}) < len(images):
        raise SynthError(f"{place.file}: two images have the same id. Give each its own.")
    return CocoFile(place, images, {number: named[number] for number in in_order}, packed)


def _find_images(name: str, source: Place, candidates: Sequence[Place]) -> list[Place]:
    """Among the images with this base name, the best fit for each camera; none if it is a tie."""
    fitting = [
        place
        for place in candidates
        if None in (source.modality, place.modality) or place.modality == source.modality
    ]
    if len(fitting) < 2:
        return fitting
    written = name.split("/")[::-1]

    def fit(place: Place) -> tuple[int, bool, int]:
        pairs = zip(written, fold(place.file).split(os.sep)[::-1], strict=False)
        shared = next((n for n, (a, b) in enumerate(pairs) if a != b), len(written))
        return (
            shared,
            place.split == source.split,
            len(os.path.commonpath([place.file, source.file])),
        )

    top = max(map(fit, fitting))
    best = [place for place in fitting if fit(place) == top]
    return best if len({place.modality for place in best}) == len(best) else []


def read(tree: Tree, files: Sequence[str]) -> Listing | None:
    problems: list[Problem] = []
    places = _choose([_place(tree, file) for file in files], problems)
    documents = list(filter(None, map(_load, places)))
    if not documents:
        return None
    names: dict[str, str] = {}
    for document in documents:
        for name in document.categories.values():
            if not is_dont_care(name):
                names.setdefault(class_key(name), name)
    classes, number_of = list(names.values()), {key: number for number, key in enumerate(names)}
    ignore_id = ignore_class_id(classes)
    pictures = tree.images()
    by_name: dict[str, list[Place]] = defaultdict(list)
    for place in pictures:
        by_name[fold(place.file.rpartition(os.sep)[2])].append(place)

    items: dict[tuple[str, str | None], ListedImage] = {}
    for source, images, categories, packed in documents:
        class_ids: dict[Any, int] = {}
        for category, name in categories.items():
            spellings = [
                category,
                str(category),
                *([int(category)] if str(category).isdecimal() else []),
            ]
            class_ids |= dict.fromkeys(spellings, number_of.get(class_key(name), NO_CLASS))
        for image_id, written, width, height in images:
            rows = packed.pop(image_id, [])
            name = fold(written.replace("\\", "/"))
            candidates = by_name.get(name.rpartition("/")[2], [])
            if not (found := _find_images(name, source, candidates)):
                reason = "fits several files" if candidates else f"is not under {tree.root}"
                problems.append(Problem("missing-image", source.file, None, f"{written} {reason}"))
            labels = CocoLabels(source.file, rows, class_ids, ignore_id, (written, width, height))
            for place in found:
                split = source.split or place.split
                if (place.file, split) in items:
                    message = f"{written} is described a second time; only the first is read"
                    problems.append(Problem("repeated-image", source.file, None, message))
                    continue
                place = place if place.split == split else place._replace(split=split)
                items[place.file, split] = ListedImage(place, CameraFile(place.file, labels))
        for image_id, rows in packed.items():
            message = f"orphan label: image_id {image_id} of {len(rows)} annotations has no image"
            problems.append(Problem("orphan-label", source.file, None, message))

    used, folders = {file for file, _ in items}, {os.path.dirname(file) for file, _ in items}
    for place in pictures:
        if place.file not in used and (len(files) > 1 or os.path.dirname(place.file) in folders):
            problems.append(
                warning("unlisted-image", place.file, "is in no COCO file and is left out")
            )
    return Listing("coco", classes, list(items.values()), problems)
