"""Reading YOLO data sets in the Ultralytics, Darknet and Roboflow layouts."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synth.core.errors import SynthError
from synth.core.frame import MODALITIES, Modality
from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.listing import ListedImage, Listing
from synth.datasets.discovery.matching import match_labels
from synth.datasets.discovery.places import Place, Tree
from synth.datasets.discovery.stems import is_vip_cup
from synth.datasets.formats.data_yaml import Configs, config_classes, load_config
from synth.datasets.formats.yolo_labels import YoloLabels
from synth.datasets.pixels import images
from synth.datasets.problems import BadData, Problem, read_text, warning
from synth.datasets.rows import ignore_class_id

_NAME_FILES = ("classes.txt", "labels.txt", "names.txt", "predefined_classes.txt")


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


def outside_labels(tree: Tree) -> dict[str, str]:
    """By Ultralytics' rule and then Darknet's, each image's label that lies outside the source."""
    found = {}
    folders: dict[str, list[str]] = {}
    for place in tree.images() if tree.is_chosen_label is None else ():
        if (directory := place.directory + os.sep) not in folders:
            swapped = f"{os.sep}labels{os.sep}".join(directory.rsplit(f"{os.sep}images{os.sep}", 1))
            outside = (each for each in (swapped, directory) if not tree.holds(each))
            folders[directory] = list(filter(os.path.isdir, outside))
        files = (f"{folder}{place.stem}.txt" for folder in folders[directory])
        if folders[directory] and (file := next(filter(os.path.isfile, files), None)):
            found[place.file] = file
    return found


def _classes(tree: Tree, configs: Configs) -> list[str] | None:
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
    if Path(root).name == "images" and (beside := Path(root).with_name("classes.txt")).is_file():
        return [name.strip() for name in read_text(beside).splitlines() if name.strip()]
    return None


def _numbered_classes(label_files: set[str]) -> list[str]:
    highest = 0
    for file in label_files:
        with contextlib.suppress(BadData):  # reported when the labels are read
            numbers = re.findall(r"^[ \t]*(\d{1,4})(?:\.0*)?[ \t]", read_text(file), re.MULTILINE)
            highest = max([highest, *map(int, numbers)])
    return [f"class_{number}" for number in range(highest + 1)]


def read(tree: Tree, configs: Configs, labels: list[Place], outside: dict[str, str]) -> Listing:
    problems: list[Problem] = []
    pictures = tree.images()
    # An image that a data.yaml fetches from elsewhere never takes one of this folder's labels.
    inside = [place for place in pictures if tree.holds(place.file) or not configs]
    matched = match_labels(inside, labels, problems, others_matched=bool(outside))
    label_of = outside | {p.file: file for p, file in zip(inside, matched, strict=True) if file}
    classes = _classes(tree, configs) or _classes_above(tree.root)
    if classes is None and all(is_vip_cup(place.stem) for place in pictures):
        classes = ["bird", "drone"]
    elif classes is None:
        classes = _numbered_classes(set(label_of.values()))
        message = "no data.yaml or classes.txt names the classes, so they are class_0, class_1, ..."
        problems.append(warning("unnamed-classes", tree.root, message))
    has_keypoints = any("kpt_shape" in config for config in configs.values())
    if has_keypoints:
        problems.append(
            warning("keypoints", tree.root, "only the boxes are read, not the keypoints")
        )
    known = len(classes), ignore_class_id(classes), has_keypoints
    items = []
    for place in pictures:
        file = label_of.get(place.file)
        items.append(
            ListedImage(place, CameraFile(place.file, YoloLabels(file, *known) if file else None))
        )
    return Listing("yolo", classes, items, problems, read_files={place.file for place in labels})
