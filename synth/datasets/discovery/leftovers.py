"""What a format's reader did not use: labels that would be lost, and images that nothing names."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Container

from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.listing import ListedImage, Listing
from synth.datasets.discovery.matching import without_image_suffix
from synth.datasets.discovery.places import Place, Tree, folded_stem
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
_IMAGE_NAME = re.compile(r"""(?<![^\s"'/\\,>])([^\s"'/\\,>]+)\.(?:jpe?g|png|tiff?|bmp|webp)""")
_SIDE_FILE = re.compile(  # a camera's, a mapping tool's, or our own
    r"readme|licen[cs]e|calib|intrinsic|extrinsic|homograph|timestamp|\.aux$"
    r"|^(?:det|export|meta|dataset|predictions?|classes)$"
)


def _holds_labels(tree: Tree, file: str, stems: Container[str]) -> bool:
    stem, suffix = folded_stem(file), os.path.splitext(file)[1].lower()
    is_side_file = _SIDE_FILE.search(stem) and stem not in stems
    if is_side_file or suffix in _ALWAYS_LABELS:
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
    if not start.strip():  # a download or a save that failed
        return named or stem in stems
    return bool(_BOX_KEYS.search(start.replace(b"\n", b" ")))


class _Unlabelled:
    """The images that have no labels, to tell whether some other file holds theirs."""

    def __init__(self, tree: Tree, listing: Listing) -> None:
        self._tree = tree
        labelled = [item.place for item in listing.items if item.picture.labels]
        self._everything = not labelled
        files = {place.file for place in labelled}
        wanted = tree.images() if listing.names_its_images else [i.place for i in listing.items]
        bare = [tree.place(place.file) for place in wanted if place.file not in files]
        self._labelled = (
            {(tree.place(p.file).split, fold(p.stem)) for p in labelled} if bare else ()
        )
        self._by_stem: dict[str, list[Place]] = defaultdict(list)
        for place in bare:
            self._by_stem[fold(place.stem)].append(place)
        self._folders = {place.directory for place in bare} - {p.directory for p in labelled}

    def may_lose(self, file: str, is_per_image: bool) -> bool:
        if self._everything or not self._by_stem:
            return self._everything
        own = self._tree.place(file)
        split = read_words(own.stem).split or own.split
        if is_per_image:
            return any(
                place.directory == own.directory
                or (
                    split in (None, place.split)
                    and (place.split, fold(place.stem)) not in self._labelled
                )
                for place in self._by_stem.get(without_image_suffix(fold(own.stem)), ())[:16]
            )
        named = _IMAGE_NAME.findall(fold(peek(file).decode(errors="replace")))
        return any(
            place.directory in self._folders
            and (split in (None, place.split) or place.split is None)
            and (place.split, fold(place.stem)) not in self._labelled
            for stem in named
            for place in self._by_stem.get(stem, ())[:16]
        )


def report_unread_labels(tree: Tree, listing: Listing, lists: Container[str]) -> None:
    """An error where boxes would be lost, and a warning where images have other labels."""
    files = tree.label_files(*_TEXT_SUFFIXES, *_BINARY_SUFFIXES, *_ALWAYS_LABELS)
    files = [file for file in files if file not in listing.read_files and file not in lists]
    labelled = any(item.picture.labels for item in listing.items)
    stems = {fold(place.stem) for place in tree.images()} if files else set()
    unlabelled = _Unlabelled(tree, listing) if files else None
    found: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for file in files:
        is_per_image = without_image_suffix(folded_stem(file)) in stems
        lost = unlabelled is not None and unlabelled.may_lose(file, is_per_image)
        if not lost and (os.path.dirname(file), False) in found:
            continue
        if _holds_labels(tree, file, stems):
            found[os.path.dirname(file), lost].append(file)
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
