"""Finding COCO files and their images, including HIT-UAV's variant of the keys."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any, NamedTuple

from synth.core.boxes import NO_CLASS
from synth.core.errors import SynthError
from synth.datasets.discovery.finder import Mention
from synth.datasets.discovery.listing import Listing
from synth.datasets.discovery.places import Place, Tree
from synth.datasets.discovery.words import read_words
from synth.datasets.formats.coco_labels import CocoLabels, pack
from synth.datasets.formats.named_images import Description, described_images, document_place
from synth.datasets.problems import MAX_SET_BYTES, Problem, bad_file, peek, read_json
from synth.datasets.rows import class_key, ignore_class_id, is_dont_care

_KEYS = (b'"images"', b'"categories"', b'"category_id"', b'"file_name"')
_HIT_UAV_NAME = re.compile(r"[01]_\d{2,3}_\d{2}_\d_\d{5}")


class CocoFile(NamedTuple):
    place: Place
    images: list[tuple[Any, str, Any, Any]]  # id, name, width, height
    categories: dict[Any, str]
    parents: set[str]  # categories that only stand above others
    packed: dict[Any, list[bytes]]  # by image id


def _is_named_for_coco(place: Place) -> bool:
    """So that a damaged file is an error, and not a folder without labels."""
    return not {"instances", "coco"}.isdisjoint(read_words(place.stem).words)


def _choose(places: list[Place]) -> list[Place]:
    """Leave out files that describe the same images again: captions, keypoints, all splits."""
    chosen = []
    folders: dict[str, list[Place]] = defaultdict(list)
    for place in places:
        folders[place.directory].append(place)
    for own in folders.values():
        names = {place: read_words(place.stem).words for place in own}
        own = [place for place in own if "instances" in names[place]] or own
        own = [place for place in own if place.split] or own
        if any("train" in names[place] for place in own):
            own = [place for place in own if "trainval" not in names[place]]
        chosen += own
    return chosen


def _name(category: dict[str, Any]) -> str:
    if category["name"] in (None, ""):
        raise KeyError("name")
    return str(category["name"]).strip()


def _load(place: Place) -> CocoFile | None:
    packed: dict[Any, list[bytes]] = defaultdict(list)
    used = set()

    def take(item: dict[str, Any]) -> dict[str, Any] | None:
        """Pack each annotation as it is parsed, so that their dicts never pile up."""
        if "image_id" not in item or "file_name" in item:
            return item
        packed[str(item["image_id"])].append(pack(item))
        used.add(str(item.get("category_id")))
        return None

    try:
        content = read_json(place.file, MAX_SET_BYTES, take)
        if not isinstance(content, dict) or not (packed or _has_cocos_keys(content, place)):
            return None
        if any(content.get("annotations") or ()):
            raise KeyError("image_id")
        images = [
            (str(image["id"]), _image_name(image), image.get("width"), image.get("height"))
            for image in content["images"]
        ]
        if "categories" not in content and used == {"None"}:  # captions
            return None
        named = {category["id"]: _name(category) for category in content["categories"]}
        # Files mix 3 and "3". Sorting by length first puts whole numbers in their own order.
        in_order = sorted(named, key=lambda number: (len(str(number)), str(number)))
        above = {str(category.get("supercategory")) for category in content["categories"]}
        # Roboflow adds its project's name as a category, which its other formats do not have.
        parents = {
            str(category["id"])
            for category in content["categories"]
            if category.get("supercategory") == "none" and category["name"] in above
        }
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError) as error:
        lacks = f": {error} is missing" if isinstance(error, KeyError) else ""
        message = f"does not have COCO's images, annotations and categories{lacks}"
        raise bad_file("unreadable-label", place.file, message) from error
    if len({image[0] for image in images}) < len(images):
        raise SynthError(f"{place.file}: two images have the same id. Give each its own.")
    categories = {number: named[number] for number in in_order}
    return CocoFile(place, images, categories, parents - used, packed)


def _has_cocos_keys(content: dict[str, Any], place: Place) -> bool:
    """Label Studio's notes.json has `categories` and nothing else of them."""
    keys = {"images", "annotations", "categories"} & content.keys()
    return "categories" in keys and (len(keys) > 1 or _is_named_for_coco(place))


def _image_name(image: dict[str, Any]) -> str:
    """HIT-UAV, KAIST and LVIS each have a key of their own."""
    others = image.get("filename") or image.get("im_name") or image.get("coco_url")
    return str(image.get("file_name") or others or image["file_name"])


def read(tree: Tree) -> Listing | None:
    problems: list[Problem] = []
    places = [document_place(tree, file) for file in tree.label_files(".json")]
    places = [
        p for p in places if _is_named_for_coco(p) or any(map(peek(p.file).__contains__, _KEYS))
    ]
    chosen = places if tree.is_chosen_label else _choose(places)
    documents = list(filter(None, map(_load, chosen)))
    if not documents:
        return None
    names: dict[str, str] = {}
    for document in documents:
        for category, name in document.categories.items():
            if not is_dont_care(name) and str(category) not in document.parents:
                names.setdefault(class_key(name), name)
    classes, number_of = list(names.values()), {key: number for number, key in enumerate(names)}
    ignore_id = ignore_class_id(classes)
    described = []
    for source, images, categories, parents, packed in documents:
        class_ids: dict[Any, int] = {}
        for category, name in categories.items():
            if str(category) not in parents:
                number = [int(category)] if str(category).isdecimal() else []
                spellings = [category, str(category), *number]
                class_ids |= dict.fromkeys(spellings, number_of.get(class_key(name), NO_CLASS))
        hit_uav = "rotate_json" in source.file or any(
            _HIT_UAV_NAME.search(name) for _, name, _, _ in images[:1]
        )
        for image_id, written, width, height in images:
            rows, image = packed.pop(image_id, []), (written, width, height)
            labels = CocoLabels(source.file, rows, class_ids, ignore_id, image, hit_uav)
            described.append(Description(Mention(source, written), labels))
        for image_id, rows in packed.items():
            message = f"orphan label: image_id {image_id} of {len(rows)} annotations has no image"
            problems.append(Problem("orphan-label", source.file, None, message))
    items = described_images(tree, described, problems)
    return Listing("coco", classes, items, problems, True, {each.place.file for each in documents})
