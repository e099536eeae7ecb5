"""Joining images to their labels and to the other camera's image, always by name."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from synth.core.frame import MODALITIES, Modality
from synth.datasets.dataset import SPLITS, CameraFile, Dataset, FrameEntry
from synth.datasets.discovery.places import MODALITY_WORDS, Place, fold, read_folder_name
from synth.datasets.discovery.stems import meta_from_stem, without_export_hash
from synth.datasets.pixels import images
from synth.datasets.problems import BadData, Problem, warning

MODALITY_SAMPLE = 24
_CAMERA = "|".join([*MODALITY_WORDS, "v", "t"])
_CAMERA_AFFIX = re.compile(rf"^(?:{_CAMERA})[-_ ]|[-_ ](?:{_CAMERA})$", re.IGNORECASE)


class ListedImage(NamedTuple):
    """One camera's image with its labels, before pairing."""

    place: Place
    picture: CameraFile
    meta: dict[str, Any] | None = None


Group = tuple[Place, dict[Modality, ListedImage]]


@dataclass
class Listing:
    """What a format's reader finds."""

    format: str
    classes: list[str]
    items: list[ListedImage]
    problems: list[Problem] = field(default_factory=list)
    four_channels: bool = False  # each file holds both cameras, as the pages of a TIFF


def has_both_cameras(places: Iterable[Place]) -> bool:
    return {place.modality for place in places} >= set(MODALITIES)


def match_labels(
    pictures: Sequence[Place], labels: Sequence[Place], problems: list[Problem]
) -> list[str | None]:
    """Each image's label file. A label outside the split or camera folders serves all of them."""
    index: dict[tuple[Any, ...], list[str]] = defaultdict(list)
    for label in labels:
        index[label.split, label.modality, label.name].append(label.file)
    matched: list[str | None] = []
    for picture in pictures:
        split, modality, name = picture.split, picture.modality, picture.name
        keys = ((split, modality), (split, None), (None, modality), (None, None))
        files = next(filter(None, (index.get((*key, name)) for key in keys)), [])
        matched.append(
            max(files, key=_closeness(picture)) if files[1:] else files[0] if files else None
        )
    # Labels in one flat folder, images in several: the stem decides where it is unique.
    used = set(matched)
    spare: dict[str, list[Place]] = defaultdict(list)
    for label in labels:
        if label.file not in used:
            spare[fold(label.stem)].append(label)
    if spare:
        lacking = [row for row, file in enumerate(matched) if file is None]
        rivals = Counter((pictures[row].modality, fold(pictures[row].stem)) for row in lacking)
        for row in lacking:
            picture, stem = pictures[row], fold(pictures[row].stem)
            found = spare.get(stem, [])
            if len(found) == 1 == rivals[picture.modality, stem] and _may_serve(found[0], picture):
                matched[row] = found[0].file
        used = set(matched)
    for label in labels:
        if label.file not in used:
            problems.append(Problem("orphan-label", label.file, None, "orphan label: has no image"))
    return matched


def _closeness(picture: Place) -> Callable[[str], tuple[bool, int]]:
    return lambda file: (
        Path(file).stem == picture.stem,
        len(os.path.commonpath([file, picture.file])),
    )


def _may_serve(label: Place, picture: Place) -> bool:
    same_split = None in (label.split, picture.split) or label.split == picture.split
    return same_split and label.modality in (None, picture.modality)


def assemble(root: str, listing: Listing, read_as: Modality | None) -> Dataset:
    """Pair the images where there are two cameras, and otherwise decide which camera it is."""
    items, problems, guessed = listing.items, listing.problems, False
    if has_both_cameras(item.place for item in items):
        groups = _pair(items, problems)
        _share_labels(root, groups, problems)
    else:
        modality = read_as or _single_modality(root, items)
        guessed = modality == "ir" and read_as is None
        groups = [(item.place, {modality: item}) for item in items]
    entries = []
    for (place, group), stem in zip(groups, _stems([place for place, _ in groups]), strict=True):
        meta = meta_from_stem(place.stem)
        for item in group.values():
            meta.update(item.meta or {})
        pictures = {modality: item.picture for modality, item in group.items()}
        entries.append(FrameEntry(stem, place.split or "train", pictures, meta))
    if listing.classes:
        problems += _unlabelled_folders(entries)
    entries.sort(key=lambda entry: (SPLITS.index(entry.split), entry.stem))
    dataset = Dataset(Path(root), listing.format, listing.classes, entries, problems)
    return replace(dataset, ir_is_guessed=guessed)


def _share_labels(root: str, groups: Sequence[Group], problems: list[Problem]) -> None:
    """Where only one camera is labelled at all, the pairs are registered and share its labels."""
    labelled = {name for _, group in groups for name, item in group.items() if item.picture.labels}
    if len(labelled) != 1:
        return
    (owner,), (other,) = labelled, set(MODALITIES) - labelled
    message = f"only the {owner} images have labels, so their {other} partners use the same"
    problems.append(warning("shared-labels", root, message))
    for _, group in groups:
        if len(group) == 2:
            picture = group[other].picture._replace(labels=group[owner].picture.labels)
            group[other] = group[other]._replace(picture=picture)


def _unlabelled_folders(entries: Sequence[FrameEntry]) -> list[Problem]:
    """One missing label file is a background frame, but a whole folder of them is seldom meant."""
    labelled: dict[str, bool] = defaultdict(bool)
    for entry in entries:
        for picture in entry.pictures.values():
            labelled[picture.file.rpartition(os.sep)[0]] |= picture.labels is not None
    message = "none of these images has a label file, so all are read as background"
    return [
        warning("no-labels", folder, message) for folder, found in labelled.items() if not found
    ]


def _single_modality(root: str, items: Sequence[ListedImage]) -> Modality:
    """Thermal only if every sampled image is grey, since reading as rgb never loses anything."""
    named = {item.place.modality for item in items} - {None}
    if named == {"rgb"} or (
        not named and read_folder_name(os.path.basename(root))[1:] == ("rgb", "")
    ):
        return "rgb"
    for item in items[:: -(-len(items) // MODALITY_SAMPLE)]:
        file, _, cutout = item.picture
        try:
            if cutout is None and images.read_header(file).channels == 1:
                continue
            if not images.is_grey(cutout.read(file) if cutout else images.read_image(file)):
                return "rgb"
        except BadData:
            continue  # reported when the frame itself is read
    return "ir"


def _pair(items: Sequence[ListedImage], problems: list[Problem]) -> list[Group]:
    for item in items:
        if item.place.modality is None:
            message = "is in neither camera's folder and is left out"
            problems.append(warning("unlisted-image", item.place.file, message))
    left = [item for item in items if item.place.modality]
    groups: list[Group] = []
    # Equal names first; then names equal but for a camera's prefix or suffix and an export hash.
    for plain in (str, lambda stem: _CAMERA_AFFIX.sub("", without_export_hash(stem), count=1)):
        named: dict[tuple[str | None, str], list[ListedImage]] = defaultdict(list)
        for item in left:
            named[item.place.split, fold(item.place.folder + plain(item.place.stem))].append(item)
        left = []
        for copies in named.values():
            if len(copies) > 2:  # clean and noisy copies of a frame: noise makes the larger file
                copies.sort(key=lambda item: os.path.getsize(item.place.file))
            rgb, ir = ([item for item in copies if item.place.modality == m] for m in MODALITIES)
            for visible, thermal in zip(rgb, ir, strict=False):
                place = visible.place._replace(stem=plain(visible.place.stem))
                groups.append((place, {"rgb": visible, "ir": thermal}))
            left += rgb[len(ir) :] + ir[len(rgb) :]
    for item in left:
        modality = item.place.modality or "rgb"
        message = f"unpaired: no {'ir' if modality == 'rgb' else 'rgb'} image has this name"
        problems.append(warning("unpaired", item.place.file, message))
        groups.append((item.place, {modality: item}))
    return groups


def _stems(places: Sequence[Place]) -> list[str]:
    """The file's own stem, with its folders in front where stems in one split would collide."""
    keys = [(place.split or "train", fold(place.stem)) for place in places]
    counts = Counter(keys)
    stems = [
        place.stem if counts[key] == 1 else place.folder.replace("/", "_") + place.stem
        for place, key in zip(places, keys, strict=True)
    ]
    return unique_stems(stems, [split for split, _ in keys])


def unique_stems(stems: Sequence[str], splits: Sequence[str]) -> list[str]:
    """Number the repeats within a split: a, a-2, a-3."""
    taken = {(split, fold(stem)) for stem, split in zip(stems, splits, strict=True)}
    if len(taken) == len(stems):
        return list(stems)
    seen: Counter[tuple[str, str]] = Counter()
    unique = []
    for stem, split in zip(stems, splits, strict=True):
        key = split, fold(stem)
        seen[key] += 1
        if seen[key] > 1:
            while (split, fold(f"{stem}-{seen[key]}")) in taken:
                seen[key] += 1
            stem = f"{stem}-{seen[key]}"
            taken.add((split, fold(stem)))
        unique.append(stem)
    return unique
