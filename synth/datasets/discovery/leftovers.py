"""What a format's reader did not use: labels that would be lost, and images that nothing names."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Container

from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.listing import ListedImage, Listing
from synth.datasets.discovery.matching import without_image_suffix
from synth.datasets.discovery.places import Tree, folded_stem
from synth.datasets.discovery.words import LABEL_WORDS, OTHER_CAMERA, fold, read_words
from synth.datasets.problems import Problem, peek, warning

_TEXT_SUFFIXES = (".txt", ".json", ".jsonl", ".ndjson", ".xml", ".csv", ".tsv", ".manifest")
_BINARY_SUFFIXES = (".mat", ".npy", ".npz", ".pkl", ".h5", ".parquet", ".xlsx", ".xls")
_ALWAYS_LABELS = (".vbb", ".xgtf", ".tfrecord", ".tfrecords")
_UNREAD_PICTURES = (".heic", ".dng", ".avif", ".exr")
_LABEL_NAME = re.compile(r"label(?!_?map)|annot|ground_?truth|b?boxes|(?<![a-z])gt(?![a-z])")
_BOX_KEYS = re.compile(
    rb"(?i)x_?min|bb_?ox|bndbox|bounding|\bxtl\b|gt_rect|shape_attributes|\bboxes\b|\bbox\b"
    rb'|"(?:coordinates|exterior|points|polygon|segmentation)"|\bx1\b.{1,40}\by1\b'
    rb"|\b(?:x|left)\b.{1,60}\b(?:w|width)\b"
)
_NUMBER_ROW = re.compile(rb"(?m)^(?:[^\s,;]+[ \t,;]+)?(?:-?[\d.]+[ \t,;]+){3}-?[\d.]")
_SIDE_FILE = re.compile(  # a camera's, a mapping tool's, or our own
    r"readme|licen[cs]e|calib|intrinsic|extrinsic|homograph|timestamp|pose|gps|imu|flight|\.aux$"
    r"|^(?:det|export|meta|dataset|predictions?|classes|labels\.txt)$"
)


def _holds_labels(tree: Tree, file: str, stems: Container[str]) -> bool:
    stem, suffix = folded_stem(file), os.path.splitext(file)[1].lower()
    if _SIDE_FILE.search(stem) or suffix in _ALWAYS_LABELS:
        return suffix in _ALWAYS_LABELS
    folders = (read_words(name).words for name in tree.folder_names(os.path.dirname(file)))
    named = bool(_LABEL_NAME.search(stem)) or any(LABEL_WORDS & {*found} for found in folders)
    if suffix in _BINARY_SUFFIXES:
        return named
    start = peek(file, 1 << 14)
    if suffix in (".txt", ".csv", ".tsv"):
        header = suffix != ".txt" and _BOX_KEYS.search(start.partition(b"\n")[0])
        named = named or without_image_suffix(stem) in stems or bool(read_words(stem).camera)
        listed = re.search(rb"(?i)\.(?:jpe?g|png)[ ,]+(?:[\w.]+[ ,]+){3}\d", start)
        return bool(header or listed or (named and _NUMBER_ROW.search(start)))
    return bool(_BOX_KEYS.search(start.replace(b"\n", b" ")))


def report_unread_labels(tree: Tree, listing: Listing, lists: Container[str]) -> None:
    """An error where boxes would be lost, and a warning where images have other labels."""
    labelled = {fold(item.place.stem) for item in listing.items if item.picture.labels}
    stems = {fold(place.stem) for place in tree.images()}
    bare = {fold(item.place.stem) for item in listing.items} - labelled
    bare_folders = {item.place.directory for item in listing.items}
    bare_folders -= {item.place.directory for item in listing.items if item.picture.labels}
    if listing.names_its_images:
        bare = stems - labelled
    found: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for file in tree.label_files(*_TEXT_SUFFIXES, *_BINARY_SUFFIXES, *_ALWAYS_LABELS):
        if file in listing.read_files or file in lists:
            continue
        stem, directory = without_image_suffix(folded_stem(file)), os.path.dirname(file)
        if stem in labelled and (directory, False) in found:
            continue
        if _holds_labels(tree, file, stems):
            beside = directory in bare_folders or os.path.join(directory, "images") in bare_folders
            lost = not labelled or stem in bare or (beside and stem not in stems)
            found[directory, lost].append(file)
        elif not listing.classes and not file.lower().endswith(".txt"):
            message = "is in no known format and is not read"
            listing.problems.append(warning("unknown-file", file, message))
    for (_, lost), (file, *others) in found.items():
        subject = f"and {len(others):,} more files there hold" if others else "holds"
        if not lost:
            message = (
                "holds labels that are not read, since there are others. --labels chooses them"
            )
            listing.problems.append(warning("unused-labels", file, message))
            continue
        reason = f"beside those read as {listing.format}" if labelled else "in an unknown format"
        message = (
            f"{subject} labels {reason}, so boxes would be lost. Convert them, choose the labels "
            "with --labels, or read the images alone with --labels none"
        )
        listing.problems.append(Problem("unread-labels", file, None, message))
    for file in tree.files(*_UNREAD_PICTURES):
        listing.problems.append(
            warning("unknown-file", file, "is in no known format and is not read")
        )


def add_unnamed_images(tree: Tree, listing: Listing) -> None:
    """Where label files name the images, add the other camera's twins and report the rest."""
    used = {item.place.file for item in listing.items}
    partners = defaultdict(list)
    for item in listing.items:
        if item.place.modality:
            original = tree.place(item.place.file)
            partners[OTHER_CAMERA[item.place.modality], original.split, original.frame_name].append(
                item
            )
    named = {
        (item.place.modality, item.place.split, item.place.frame_name) for item in listing.items
    }
    left: dict[str, list[str]] = defaultdict(list)
    for place in tree.images():
        if place.file in used:
            continue
        twins = partners.get((place.modality, place.split, place.frame_name), [])  # type: ignore[arg-type]
        twins = [t for t in twins if (place.modality, t.place.split, place.frame_name) not in named]
        for twin in twins:
            own = place._replace(split=twin.place.split)
            listing.items.append(ListedImage(own, CameraFile(place.file), twin.meta))
        if not twins:
            left[place.directory].append(place.file)
    folders = {os.path.dirname(file) for file in used}
    for directory, files in left.items():
        if directory in folders:
            message = "is in no label file and is left out"
            listing.problems += [warning("unlisted-image", file, message) for file in files]
        elif used:
            message = f"has {len(files):,} images that are in no label file and are left out"
            listing.problems.append(warning("unlisted-image", directory, message))
