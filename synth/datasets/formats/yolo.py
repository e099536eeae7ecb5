"""Reading YOLO data sets in the Ultralytics, Darknet and Roboflow layouts."""

from __future__ import annotations

import contextlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from synth.config.yaml_files import load_yaml
from synth.core.errors import SynthError
from synth.core.frame import MODALITIES, Modality
from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.pairing import ListedImage, Listing, has_both_cameras, match_labels
from synth.datasets.discovery.places import SPLIT_WORDS, Place, Tree, fold, list_files
from synth.datasets.discovery.stems import is_vip_cup
from synth.datasets.formats.yolo_labels import YoloLabels
from synth.datasets.pixels import images
from synth.datasets.problems import BadData, Problem, read_text, warning
from synth.datasets.rows import ignore_class_id

MAX_CLASSES = 100_000
_NAME_FILES = ("classes.txt", "labels.txt", "names.txt", "predefined_classes.txt")
_NOT_LABELS = re.compile(r"readme.*|licen[cs]e.*|notes?|requirements|classes|labels|names", re.I)


class Pages(NamedTuple):
    """One camera's share of a four-page TIFF."""

    modality: Modality

    def size_px(self, file: str) -> tuple[int, int]:
        return images.read_header(file).size_px

    def read(self, file: str) -> np.ndarray:
        pages = images.read_pages(file)
        return np.ascontiguousarray(pages[..., :3] if self.modality == "rgb" else pages[..., 3])


def split_pages(items: list[ListedImage]) -> list[ListedImage]:
    """Each four-page TIFF as the two pictures that it holds."""
    return [
        ListedImage(place._replace(modality=modality), picture._replace(cutout=Pages(modality)))
        for place, picture, _ in items
        for modality in MODALITIES
    ]


def names_classes(config: dict[str, Any]) -> bool:
    return "names" in config or ("nc" in config and "train" in config)


def load_config(file: str) -> dict[str, Any]:
    return {str(key).lower(): v for key, v in load_yaml(Path(file)).items() if v is not None}


def _name(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError(value)
    return str(value).strip()


def config_classes(file: str, config: dict[str, Any]) -> list[str]:
    names = config.get("names")
    try:
        if names is None:
            numbered = {int(config["nc"]) - 1: f"class_{int(config['nc']) - 1}"}
        else:
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            numbered = {int(number): _name(name) for number, name in pairs}
        if isinstance(names, str) or min(numbered) < 0 or max(numbered) >= MAX_CLASSES:
            raise ValueError
    except (ValueError, TypeError, KeyError, AttributeError):
        raise SynthError(
            f"{file}: `names` must be a list of class names, or a map from 0, 1, ... to names "
            f"(at most {MAX_CLASSES:,})."
        ) from None
    return [numbered.get(number, f"class_{number}") for number in range(max(numbered) + 1)]


def find_configs(tree: Tree) -> dict[str, dict[str, Any]]:
    """The outermost YAML files that name classes. `data.yaml` wins over others beside it."""
    found = {}
    for file in tree.files(".yaml", ".yml"):
        try:
            config = load_config(file)
        except SynthError:
            if os.path.basename(file).lower().startswith("data"):
                raise
            continue
        if names_classes(config):
            found[file] = config

    def rank(file: str) -> tuple[int, bool]:
        return file.count(os.sep), os.path.basename(file).lower() not in ("data.yaml", "data.yml")

    best = min(map(rank, found), default=None)
    return {file: config for file, config in found.items() if rank(file) == best}


def _locate(written: str, *bases: str) -> str | None:
    """Find a path that may have been written on another machine, by its longest existing tail."""
    written = written.strip().replace("\\", "/")
    parts = [part for part in written.split("/") if part not in ("", ".")]
    tails = ["/".join(parts[start:]) for start in range(len(parts))] or ["."]
    # Tails without `..` first: Roboflow writes ../train/images for a folder beside data.yaml.
    inside = [tail for tail in tails if not tail.startswith("..")]
    for candidate in (*inside[:1], written, *inside[1:]):
        for base in bases:
            if os.path.exists(path := os.path.join(base, candidate)):
                return os.path.normpath(path)
    return None


def _in_any_case(written: str, folder: str) -> str | None:
    """Find a relative path as Windows and macOS would."""
    for part in PureWindowsPath(written).parts:
        names = os.listdir(folder) if os.path.isdir(folder) else []
        if not (found := [name for name in names if fold(name) == fold(part)]):
            return None
        folder = os.path.join(folder, min(found))
    return folder


def _is_image(file: str) -> bool:
    return file.lower().endswith(images.IMAGE_SUFFIXES)


def _listed_images(file: str, bases: list[str], problems: list[Problem]) -> Iterator[str]:
    for line, written in enumerate(read_text(file).splitlines(), 1):
        if written.strip():
            if image := _locate(written, os.path.dirname(file), *bases):
                yield image
            else:
                problems.append(Problem("missing-image", file, line, f"{written} does not exist"))


def _split_sources(
    file: str, config: dict[str, Any], problems: list[Problem]
) -> Iterator[tuple[str, str, list[str]]]:
    """Each split's folders and list files, with the folders that their paths may start from."""
    bases = [os.path.dirname(file)]
    if isinstance(path := config.get("path"), str):
        bases.append(os.path.join(bases[0], path))
        if not os.path.isabs(path):
            bases.reverse()
    seen = set()
    for key, split in SPLIT_WORDS.items():
        value = config.get(key, [])
        for written in value if isinstance(value, list) else [value]:
            if not isinstance(written, str):
                raise SynthError(
                    f"{file}: `{key}` must be a folder, a list file or a list of them."
                )
            source = _locate(written, *bases) or _in_any_case(written, bases[0])
            if source is None:
                problems.append(warning("missing-split", file, f"{key}: {written} does not exist"))
            elif source not in seen:  # val often repeats train where there is no real val
                seen.add(source)
                yield split, source, bases


def _declared_images(
    tree: Tree, configs: dict[str, dict[str, Any]], lists: list[Place], problems: list[Problem]
) -> list[tuple[str, str]]:
    """(file, split) of every image that a data.yaml or a Darknet list puts in a split."""
    sources = [found for item in configs.items() for found in _split_sources(*item, problems)]
    if not sources:
        sources = [(SPLIT_WORDS[place.stem.lower()], place.file, [tree.root]) for place in lists]
    declared: list[tuple[str, str]] = []
    known = tree.files(*images.IMAGE_SUFFIXES)
    for split, source, bases in sources:
        if os.path.isdir(source):
            prefix = os.path.join(source, "")
            files = [file for file in known if file.startswith(prefix)] or list_files(source)
        else:
            files = [source] if _is_image(source) else list(_listed_images(source, bases, problems))
        declared += [(file, split) for file in files if _is_image(file)]
    declared = list(dict.fromkeys(declared))
    for file, count in Counter(file for file, _ in declared).items():
        if count > 1:
            problems.append(warning("listed-twice", file, "is listed in more than one split"))
    return declared


def _label_beside(image: str) -> str | None:
    """Ultralytics' rule, then Darknet's, for an image whose label lies outside the source."""
    stem = os.path.splitext(image)[0] + ".txt"
    swapped = f"{os.sep}labels{os.sep}".join(stem.rsplit(f"{os.sep}images{os.sep}", 1))
    return next(filter(os.path.isfile, (swapped, stem)), None)


def _classes(tree: Tree, configs: dict[str, dict[str, Any]]) -> list[str] | None:
    named = {file: config_classes(file, config) for file, config in configs.items()}
    if not named:
        files = [file for file in tree.files(".txt") if file.lower().endswith(_NAME_FILES)]
        files = [file for file in files if os.path.basename(file).lower() in _NAME_FILES]
        for file in tree.files(".names", ".labels") or files:
            named[file] = [name.strip() for name in read_text(file).splitlines() if name.strip()]
    if not named:
        return None
    (first, classes), *others = named.items()
    for file, other in others:
        if other != classes:
            raise SynthError(
                f"{first} and {file} name different classes. Give one data.yaml, or one data "
                "set's folder, as the source."
            )
    return classes


def _classes_above(root: str) -> list[str] | None:
    """The names for a source that is one split's folder, such as images/val."""
    for folder in Path(root).parents[:2]:
        if os.path.isfile(file := str(folder / "data.yaml")):
            return config_classes(file, load_config(file))
    return None


def _numbered_classes(label_files: set[str]) -> list[str]:
    highest = 0
    for file in label_files:
        with contextlib.suppress(BadData):  # reported when the labels are read
            numbers = re.findall(r"^[ \t]*(\d{1,4})(?:\.0*)?[ \t]", read_text(file), re.MULTILINE)
            highest = max([highest, *map(int, numbers)])
    return [f"class_{number}" for number in range(highest + 1)]


def read(
    tree: Tree, configs: dict[str, dict[str, Any]], named_file: bool = False
) -> Listing | None:
    """List a YOLO data set. With `named_file`, only what its data.yaml declares belongs to it."""
    problems: list[Problem] = []
    pictures, texts = tree.images(), tree.places(".txt")
    stems = {picture.stem for picture in pictures}
    others = [text for text in texts if text.stem not in stems]
    lists = [text for text in others if text.stem.lower() in SPLIT_WORDS]
    label_folders = {os.path.dirname(text.file) for text in texts if text.stem in stems}
    not_labels = {
        text.file
        for text in others
        if text.stem.lower() in SPLIT_WORDS
        or _NOT_LABELS.fullmatch(text.stem)
        or not (
            os.path.dirname(text.file) in label_folders
            or f"{os.sep}labels{os.sep}" in text.file[len(tree.root) :].lower()
        )
    }
    labels = [text for text in texts if text.file not in not_labels]
    matched = match_labels(pictures, labels, problems)
    label_of = {place.file: label for place, label in zip(pictures, matched, strict=True)}

    lists = [text for text in lists if _is_image(read_text(text.file).rstrip())]
    if declared := _declared_images(tree, configs, lists, problems):
        listed = {file for file, _ in declared}
        rest = [place for place in pictures if place.file not in listed]
        place_of = {place.file: place for place in pictures}
        paired = has_both_cameras(pictures)
        pictures = [
            (place_of.get(file) or tree.place(file))._replace(split=split)
            for file, split in declared
        ]
        if paired and not named_file:  # one data.yaml often describes only one of the cameras
            split_of = {place.name: place.split for place in pictures}
            pictures += [
                place._replace(split=place.split or split_of.get(place.name)) for place in rest
            ]
        elif not named_file:
            message = "is in no split of the data.yaml or list files and is left out"
            problems += [warning("unlisted-image", place.file, message) for place in rest]
    matched = [label_of.get(place.file) or _label_beside(place.file) for place in pictures]
    if not configs and not any(matched) and not labels:
        return None

    classes = _classes(tree, configs) or _classes_above(tree.root)
    if classes is None and all(is_vip_cup(place.stem) for place in pictures):
        classes = ["bird", "drone"]
    elif classes is None:
        classes = _numbered_classes(set(filter(None, matched)))
        message = "no data.yaml or classes.txt names the classes, so they are class_0, class_1, ..."
        problems.append(warning("unnamed-classes", tree.root, message))
    four_channels = any(config.get("channels") == 4 for config in configs.values())
    has_keypoints = any("kpt_shape" in config for config in configs.values())
    if has_keypoints:
        problems.append(
            warning("keypoints", tree.root, "only the boxes are read, not the keypoints")
        )
    known = len(classes), ignore_class_id(classes), has_keypoints
    items = [
        ListedImage(place, CameraFile(place.file, YoloLabels(file, *known) if file else None))
        for place, file in zip(pictures, matched, strict=True)
    ]
    return Listing("yolo", classes, items, problems, four_channels)
