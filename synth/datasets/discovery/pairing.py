"""Pairing the two cameras' images into frames, and naming those."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import product
from pathlib import Path

from synth.core.frame import MODALITIES, Modality
from synth.datasets.dataset import SPLITS, Dataset, FrameEntry
from synth.datasets.discovery import dji
from synth.datasets.discovery.cameras import CAMERA_FLAGS
from synth.datasets.discovery.listing import ListedImage, Listing
from synth.datasets.discovery.looks import Look, Sampler
from synth.datasets.discovery.places import Place, frame_key, has_both_cameras, spaced
from synth.datasets.discovery.sharing import Cameras, drop_unlabelled_copies, share_labels
from synth.datasets.discovery.stems import meta_from_stem
from synth.datasets.discovery.words import OTHER_CAMERA, fold, read_words
from synth.datasets.pixels import images
from synth.datasets.problems import BadData, Problem, warning

MODALITY_SAMPLE = 24
_KAIST_VIDEO = re.compile(r"set-(\d\d)/v-(\d{3})/i(\d{5})$")
_MAX_CHOICES = 8  # folders that are compared by their pixels

Group = tuple[Place, Cameras]


def assemble(root: str, listing: Listing, read_as: Modality | None) -> Dataset:
    """Pair the images where there are two cameras, and otherwise decide which camera it is."""
    problems, guessed = listing.problems, False
    items = drop_unlabelled_copies(listing.items, problems)
    if has_both_cameras(item.place for item in items):
        groups = _pair(items, problems)
        share_labels(root, [group for _, group in groups], problems)
    else:
        modality, guessed = (read_as, False) if read_as else _single_modality(root, items)
        groups = [(item.place, {modality: item}) for item in items]
        if modality == "rgb" and not read_as:
            problems += _grey_folders(items)
    entries = []
    for (place, group), stem in zip(groups, _stems([place for place, _ in groups]), strict=True):
        meta = meta_from_stem(place.stem) | _meta_from_place(next(iter(group.values())).place)
        for item in group.values():
            meta.update(item.meta or {})
        pictures = {modality: item.picture for modality, item in group.items()}
        entries.append(FrameEntry(stem, place.split or "train", pictures, meta))
    if listing.classes:
        problems += _unlabelled_folders(entries)
    entries.sort(key=lambda entry: (SPLITS.index(entry.split), entry.stem))
    dataset = Dataset(Path(root), listing.format, listing.classes, entries, problems)
    return replace(dataset, ir_is_guessed=guessed)


def _meta_from_place(place: Place) -> dict[str, object]:
    if place.frame and dji.lens(place):
        return {"scene": place.frame_name}  # every lens's picture of one shot
    if found := "set-" in place.folder and _KAIST_VIDEO.search(place.name):
        clip = f"set{found[1]}_V{found[2]}"
        return {"scene": clip, "clip": clip, "clip_frame": int(found[3])}
    return {}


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


def _single_modality(root: str, items: Sequence[ListedImage]) -> tuple[Modality, bool]:
    """The camera, and whether it rests on every sampled image being grey.

    Colour is thermal only with a thermal name and a palette, since reading as rgb loses nothing.
    """
    named = {item.place.modality for item in items} - {None}
    own = read_words(os.path.basename(root))
    named = named or {own.camera if own.is_plain else None}
    if named == {"rgb"}:
        return "rgb", False
    for item in spaced(items, MODALITY_SAMPLE):
        file, _, cutout = item.picture
        try:
            if cutout is None and images.read_header(file).channels == 1:
                continue
            if not images.is_grey(cutout.read(file) if cutout else images.read_image(file)):
                places = [item.place for item in items]
                is_thermal = named == {"ir"} and Sampler().look(places) > Look.COLOUR
                return "ir" if is_thermal else "rgb", False
        except BadData:
            continue  # reported when the frame itself is read
    return "ir", True


def _grey_folders(items: Sequence[ListedImage]) -> list[Problem]:
    """Among a few folders of a visible source, one that is all grey may be another camera's."""
    folders: dict[str, list[Place]] = defaultdict(list)
    for item in items:
        folders[item.place.folder].append(item.place)
    message = f"has grey pictures, which are read as visible. If they are thermal, {CAMERA_FLAGS}"
    return [
        warning("guessed-cameras", places[0].directory, message)
        for places in (folders.values() if 1 < len(folders) <= _MAX_CHOICES else ())
        if places[0].modality is None and Sampler().look(places) == Look.GREY
    ]


def _pair(items: Sequence[ListedImage], problems: list[Problem]) -> list[Group]:
    placed = {
        item.picture.labels.file for item in items if item.picture.labels and item.place.modality
    }
    for item in items:
        if item.place.modality is None:
            message = (
                "is in neither camera's folder and is left out; --rgb-files or --ir-files names "
                "its camera"
            )
            labels = item.picture.labels
            severity = "error" if labels and labels.file not in placed else "warning"
            problems.append(Problem("unknown-camera", item.place.file, None, message, severity))
    copies: dict[object, dict[Modality, list[ListedImage]]] = defaultdict(
        lambda: {"rgb": [], "ir": []}
    )
    for item in items:
        if item.place.modality:
            copies[frame_key(item.place)][item.place.modality].append(item)
    groups: list[Group] = []
    chooser = _FolderChooser(problems)
    for found in copies.values():
        if len(found["rgb"]) + len(found["ir"]) > 2:
            chooser.keep_best(found)
        for visible, thermal in zip(found["rgb"], found["ir"], strict=False):
            place = visible.place
            if place.name != thermal.place.name:
                place = place._replace(stem=place.frame or place.stem)
            groups.append((place, {"rgb": visible, "ir": thermal}))
        for camera in MODALITIES:
            other = OTHER_CAMERA[camera]
            for item in found[camera][len(found[other]) :]:
                reason = "is a further picture of its frame" if found[other] else None
                message = f"unpaired: {reason or f'no {other} image has this name'}"
                problems.append(warning("unpaired", item.place.file, message))
                groups.append((item.place, {camera: item}))
    return groups


class _FolderChooser:
    """Decides between copies of a frame, such as RoadScene's cropped and whole pictures."""

    def __init__(self, problems: list[Problem]) -> None:
        self._problems = problems
        self._chosen: dict[tuple[str, ...], set[str]] = {}

    def keep_best(self, found: dict[Modality, list[ListedImage]]) -> None:
        """Put the copies in the order that pairs them, and drop other folders' copies."""
        everything = found["rgb"] + found["ir"]
        folders = tuple(dict.fromkeys(item.place.directory for item in everything))
        if folders not in self._chosen:
            choices = product(found["rgb"][:_MAX_CHOICES], found["ir"][:_MAX_CHOICES])
            best = max(choices, key=_suitability, default=everything)
            self._chosen[folders] = {item.place.directory for item in best}
        chosen = self._chosen[folders]
        stems = Counter(fold(item.place.stem) for item in everything)
        for camera, items in found.items():
            used = [item.picture.labels for item in items if item.place.directory in chosen]
            found[camera] = []
            for item in items:
                labels = item.picture.labels
                if item.place.directory in chosen or (labels and labels not in used):
                    found[camera].append(item)
                elif item.place.directory not in self._chosen.setdefault((), set()):
                    self._chosen[()].add(item.place.directory)
                    message = (
                        f"repeats the {camera} pictures of another folder and is left out; "
                        f"--{camera}-files chooses it"
                    )
                    self._problems.append(warning("unused-images", item.place.directory, message))
            found[camera].sort(
                key=lambda item: (
                    item.place.directory not in chosen,
                    stems[fold(item.place.stem)] < 2,
                    dji.lens(item.place) == "Z",
                    _size_bytes(item),  # clean and noisy copies: noise makes the larger file
                )
            )


def _size_bytes(item: ListedImage) -> int:
    return os.path.getsize(item.place.file) if os.path.exists(item.place.file) else 0


def _suitability(pair: Sequence[ListedImage]) -> tuple[int, bool, bool, bool, float]:
    """Labelled, not zoomed, of one size, of 8 bits, and in folders with like names."""
    try:
        same_size = len({item.picture.size_px() for item in pair}) == 1
        eight_bit = bool(pair[1].picture.cutout) or images.read_header(pair[1].place.file).eight_bit
    except BadData:
        same_size = eight_bit = False
    likeness = SequenceMatcher(None, pair[0].place.directory, pair[1].place.directory).ratio()
    labelled = sum(item.picture.labels is not None for item in pair)
    return labelled, dji.lens(pair[0].place) != "Z", same_size, eight_bit, likeness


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
