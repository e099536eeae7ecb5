"""Text files that list the images of a split, as Darknet, VOC and KAIST keep them."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from synth.core.errors import SynthError
from synth.datasets.discovery.choices import FileChoice
from synth.datasets.discovery.finder import ImageFinder, Mention
from synth.datasets.discovery.listing import ListedImage
from synth.datasets.discovery.matching import without_image_suffix
from synth.datasets.discovery.places import Place, Tree, folded_stem, frame_key
from synth.datasets.discovery.words import SPLIT_WORDS, fold, read_words
from synth.datasets.problems import BadData, Problem, read_text, warning

_MAX_NAMED = 20  # unlisted images of one folder; the rest are counted
_DARKNET_SETTING = re.compile(r"^\s*(train|valid|test)\s*=\s*(.*?)\s*$", re.MULTILINE)
_NOT_A_NAME = re.compile(r"\s+-?\d$|\s+\S+\.xml$|\.(?:xml|txt)$")  # VOC's flags; a second column


class DeclaredImage(NamedTuple):
    file: str
    split: str


def entries(file: str) -> list[tuple[int, str]]:
    """Each line's number and name."""
    rows = (row.strip().rstrip(",").strip('"') for row in read_text(file).splitlines())
    return [(line, row) for line, row in enumerate(rows, 1) if row and row[0] != "#"]


def find_lists(tree: Tree, choice: FileChoice, problems: list[Problem]) -> list[Place]:
    """The lists to follow, each with its split."""
    if choice:
        return [as_list(tree, file) for file in sorted(choice.find(tree, ".txt"))]
    stems = {fold(place.stem) for place in tree.images()}
    named = [file for file in tree.files(".txt") if folded_stem(file) not in stems]
    named = [file for file in named if _has_split_word(folded_stem(file))]
    lists = [as_list(tree, file) for file in named if _names_images(file, stems)]
    in_main = [place for place in lists if place.folder.endswith("main/")]
    chosen = _darknet_lists(tree, lists)
    for split in ("train", "val", "test") if not chosen else ():
        own = [place for place in in_main or lists if place.split == split]
        chosen += [p for p in own if not read_words(p.stem).others] or own
    followed = {place.file for place in chosen}
    for place in lists:
        if place.file not in followed and not in_main:
            message = "is a list of images that is not read. To follow it, name it with --lists"
            problems.append(warning("unused-list", place.file, message))
    return chosen


def _has_split_word(stem: str) -> bool:
    return ("train" in stem or "val" in stem or "test" in stem) and bool(read_words(stem).split)


def as_list(tree: Tree, file: str) -> Place:
    place = tree.place(file)
    named = read_words(place.stem)
    return place._replace(split=named.split or place.split or "train", modality=named.camera)


def _plain_name(written: str, stems: set[str] | None = None) -> str:
    base = without_image_suffix(fold(written.replace("\\", "/").rpartition("/")[2]))
    return written if stems and base in stems else _NOT_A_NAME.sub("", written)


def _names_images(file: str, stems: set[str]) -> bool:
    try:
        rows = [written for _, written in entries(file)]
    except BadData:
        if folded_stem(file) in SPLIT_WORDS:
            raise
        return False
    for written in rows:
        base = fold(_plain_name(written, stems).replace("\\", "/").rpartition("/")[2])
        if without_image_suffix(base) in stems or without_image_suffix(base) != base:
            return True
    return False


def _darknet_lists(tree: Tree, lists: Sequence[Place]) -> list[Place]:
    """The lists that an obj.data names."""
    chosen: dict[str, Place] = {}
    for file in tree.files(".data")[:1] if len(tree.files(".data")) == 1 else ():
        try:
            settings = _DARKNET_SETTING.findall(read_text(file, 1 << 16))
        except BadData:
            continue
        for key, written in settings:
            name = os.sep + fold(written.replace("\\", "/").rpartition("/")[2])
            found = [text for text in tree.files(".txt") if fold(text).endswith(name)]
            if len(found) == 1:
                chosen.setdefault(found[0], tree.place(found[0])._replace(split=SPLIT_WORDS[key]))
    others = [p for p in lists if not read_words(p.stem).others and p.file not in chosen]
    declared = {place.split for place in chosen.values()}
    return [*chosen.values(), *(p for p in others if chosen and p.split not in declared)]


def listed_images(
    tree: Tree, lists: Sequence[Place], problems: list[Problem]
) -> list[DeclaredImage]:
    """What the lists name. `trainval` counts only for images that no other list has."""
    if not lists:
        return []
    known = set(tree.files())
    stems = {fold(place.stem) for place in tree.images()}
    rows = [(place, line, text) for place in lists for line, text in entries(place.file)]
    exact = [_at_written_path(place, written, tree.root, known) for place, _, written in rows]
    mentions = [
        Mention(place, file or _plain_name(written, stems))
        for (place, _, written), file in zip(rows, exact, strict=True)
    ]
    declared: dict[DeclaredImage, bool] = {}
    moved = {}
    for (place, line, written), file, found in zip(
        rows, exact, ImageFinder(tree).find(mentions), strict=True
    ):
        files = [file] if file else [image.file for image in found.places]
        if not files:
            reason = found.why_not(tree) if found.tied else "does not exist"
            problems.append(Problem("missing-image", place.file, line, f"{written} {reason}"))
        elif not file and re.match(r"/|\w:", written):
            moved[place.file] = f"{written} does not exist here, so {files[0]} is read, and so on"
        for image in files:
            key = DeclaredImage(image, place.split or "train")
            declared[key] = declared.get(key, False) or "trainval" not in fold(place.stem)
    problems += [warning("moved-set", file, message) for file, message in moved.items()]
    firm = {image.file for image, is_firm in declared.items() if is_firm}
    return [image for image, is_firm in declared.items() if is_firm or image.file not in firm]


def _at_written_path(place: Place, written: str, root: str, known: set[str]) -> str | None:
    paths = (os.path.join(base, written.replace("\\", "/")) for base in (place.directory, root))
    found = (path for path in map(os.path.normpath, paths) if path in known)
    return next((path for path in found if without_image_suffix(path) != path), None)


def refuse_folds(lists: Sequence[Place], declared: Sequence[DeclaredImage]) -> None:
    """Several lists of one split may be joined, unless they belong to rival ways of splitting."""
    several = len({(place.split, place.modality) for place in lists}) < len(lists)
    named = [place for place in lists if read_words(place.stem).others]
    if several and named and len({file for file, _ in declared}) < len(declared):
        names = ", ".join(os.path.basename(place.file) for place in lists[:6])
        raise SynthError(
            f"The lists in {named[0].directory} put one image in several splits ({names}). Name "
            "those to follow with --lists."
        )


def apply_splits(
    items: Sequence[ListedImage],
    declared: Sequence[DeclaredImage],
    problems: list[Problem],
    closed: bool,
    only_declared: bool,
) -> list[ListedImage]:
    """Put each image in its declared splits, and the other camera's image with it.

    `closed` says that the declaration covers every split, as a data.yaml does.
    """
    splits: dict[str, list[str]] = defaultdict(list)
    for file, split in dict.fromkeys(declared):
        splits[file].append(split)
    listed = [item.place for item in items if item.place.file in splits]
    of_partner = {frame_key(place): splits[place.file] for place in listed if place.modality}
    cameras = {place.modality for place in listed}
    covered = {split for _, split in declared}
    kept = []
    left_out: Counter[str] = Counter()
    for item in items:
        place = item.place
        own: Sequence[str | None] = splits.get(place.file, ())
        if len(own) > 1:
            problems.append(warning("listed-twice", place.file, "is listed in more than one split"))
        if not own and not only_declared:
            other_camera = place.modality is not None and place.modality not in cameras
            own = of_partner.get(frame_key(place), ()) if place.modality else ()
            unlisted_split = not closed and (place.split or "train") not in covered
            if not own and (unlisted_split or (other_camera and closed and place.split)):
                own = [place.split]
            left_out[place.directory] += not own
            if not own and left_out[place.directory] <= _MAX_NAMED:
                message = "is in no split of the data.yaml or list files and is left out"
                problems.append(warning("unlisted-image", place.file, message))
        for name in own:
            moved = name != place.split
            kept.append(item._replace(place=place._replace(split=name)) if moved else item)
    problems += [
        warning(
            "unlisted-image", folder, f"has {count - _MAX_NAMED:,} more images that are in no split"
        )
        for folder, count in left_out.items()
        if count > _MAX_NAMED
    ]
    return kept
