"""Joining each image to the label file that has its name."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from urllib.parse import unquote

from synth.datasets.discovery.places import Place
from synth.datasets.discovery.words import CAMERA_WORDS, differ_only_in_numbers, fold, words
from synth.datasets.problems import Problem, warning

_IMAGE_SUFFIX = re.compile(r"\.(?:jpe?g|png|tiff?|bmp|webp)$", re.IGNORECASE)
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(?:-|__)")  # Label Studio's


def without_image_suffix(name: str) -> str:
    return _IMAGE_SUFFIX.sub("", name)


def original_name(name: str) -> str:
    """A file's name before Label Studio took it in."""
    return unquote(_UPLOAD_PREFIX.sub("", name))


def match_labels(
    pictures: Sequence[Place],
    labels: Sequence[Place],
    problems: list[Problem],
    others_matched: bool = False,
) -> list[str | None]:
    """Each image's label file. A label outside the camera folders serves both cameras."""
    index: dict[Hashable, list[Place]] = defaultdict(list)
    for label in labels:
        index[label.split, label.modality, label.name].append(label)
    matched = [_with_equal_name(picture, index) for picture in pictures]
    _part_splits(pictures, matched, problems)
    used = {label.file for label in matched if label}
    spare = [label for label in labels if label.file not in used]
    contested: set[str] = set()
    if spare and None in matched:
        contested = _match_across_folders(pictures, matched, spare, problems)
        used = {label.file for label in matched if label}
    spare = [label for label in spare if label.file not in used and label.file not in contested]
    _report_spare(pictures, matched, spare, problems)
    if pictures and spare and not (used or contested or others_matched):
        message = (
            "no label file has the name of an image, so there would be no boxes. Rename them, or "
            "read the images alone with --labels none"
        )
        problems.append(Problem("unread-labels", spare[0].directory, None, message))
    return [label.file if label else None for label in matched]


def _with_equal_name(picture: Place, index: dict[Hashable, list[Place]]) -> Place | None:
    split, camera = picture.split, picture.modality
    for name in (picture.name, picture.frame_name) if picture.frame else (picture.name,):
        for key in ((split, camera), (split, None), (None, camera), (None, None)):
            if found := index.get((*key, name)):
                return (
                    found[0] if len(found) == 1 else max(found, key=lambda f: nearness(f, picture))
                )
    return None


def nearness(label: Place, picture: Place) -> tuple[bool, bool, int]:
    """Higher for the label that a trainer would take for this image."""
    usual = f"{os.sep}labels".join(picture.directory.rsplit(f"{os.sep}images", 1))
    return (
        label.stem == picture.stem,
        label.directory in (usual, picture.directory),
        len(os.path.commonpath([label.file, picture.file])),
    )


def _ambiguous(picture: Place, reason: str, problems: list[Problem]) -> None:
    message = f"it is not clear which labels belong to these images: {reason}"
    problems.append(Problem("ambiguous-label", picture.directory, None, message))


def _part_splits(
    pictures: Sequence[Place], matched: list[Place | None], problems: list[Problem]
) -> None:
    """A label outside the split folders cannot describe an image of each split."""
    users: dict[Hashable, list[int]] = defaultdict(list)
    for row, label in enumerate(matched):
        if label and label.split is None:
            users[label, pictures[row].modality].append(row)
    reported = set()
    for rows in users.values():
        if len(rows) == 1 or len({pictures[row].split for row in rows}) == 1:
            continue
        label = matched[rows[0]]
        assert label
        ranks = [nearness(label, pictures[row]) for row in rows]
        best, tied = max(ranks), ranks.count(max(ranks)) > 1
        for row, rank in zip(rows, ranks, strict=True):
            if tied or rank != best:
                matched[row] = None
            if tied and pictures[row].directory not in reported:
                reported.add(pictures[row].directory)
                reason = f"{label.file} fits an image in each of several splits. Move it to one"
                _ambiguous(pictures[row], reason, problems)


def _sides(label: Place) -> list[tuple[str, str]]:
    """The folders above and below the one that holds labels, which may have any name."""
    if label.around_role:
        return [label.around_role]
    names = label.folder.split("/")[:-1]
    return [
        ("".join(f"{name}/" for name in names[:depth]), "/".join(names[depth + 1 :]))
        for depth in range(len(names))
    ] or [("", "")]


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(word for word in words(text) if word not in CAMERA_WORDS)


def _label_keys(label: Place, attempt: int) -> Iterator[Hashable]:
    stem = without_image_suffix(label.stem)
    for above, below in _sides(label):
        for name in dict.fromkeys((stem, original_name(stem))):
            yield above if attempt == 0 else "", _tokens(f"{below}/{name}" if attempt < 2 else name)


def _picture_keys(picture: Place, attempt: int) -> Iterator[Hashable]:
    if attempt == 2 and picture.around_role and picture.around_role[1]:
        return  # labels/B never describes images/A
    names = picture.folder.split("/")[:-1] if attempt < 2 else []
    for end in range(len(names) + 1 if attempt == 0 else 1):
        above = "".join(f"{name}/" for name in names[:end])
        for start in range(end, len(names) + 1):
            yield above, _tokens("/".join([*names[start:], picture.stem]))


def _match_across_folders(
    pictures: Sequence[Place],
    matched: list[Place | None],
    spare: Sequence[Place],
    problems: list[Problem],
) -> set[str]:
    """Match labels kept in folders of other names, or flat. Return those that fit several images.

    First the folders above and below the labels' own must agree, then those below, then none.
    """
    image_folders = {picture.folder for picture in pictures} - {""}
    served = {p.directory: label for p, label in zip(pictures, matched, strict=True) if label}

    def may_serve(label: Place, picture: Place) -> bool:
        if None not in (label.split, picture.split) and label.split != picture.split:
            return False
        cameras = {label.modality, picture.modality}
        cameras.update(
            CAMERA_WORDS.get(word) for word in words(label.stem) if word not in words(picture.stem)
        )
        if len(cameras - {None}) > 1:
            return False
        other = served.get(picture.directory)
        if other and other.directory != label.directory and label.folder != other.folder:
            return False
        return picture.folder.startswith(label.folder) or not (
            label.folder in image_folders
            or differ_only_in_numbers(
                label.folder.split("/")[-2], f"/{picture.folder}".split("/")[-2]
            )
        )

    contested: set[str] = set()
    reported: set[str] = set()
    for attempt in range(3):
        offered: dict[Hashable, dict[Place, None]] = defaultdict(dict)
        for label in spare:
            for key in _label_keys(label, attempt):
                offered[key][label] = None
        wanted: dict[tuple[Place, object], list[int]] = defaultdict(list)
        for row, picture in enumerate(pictures):
            if matched[row] or picture.directory in reported:
                continue
            found = (offered.get(key, ()) for key in _picture_keys(picture, attempt))
            fitting = {
                f: None for some in found if len(some) <= 16 for f in some if may_serve(f, picture)
            }
            if len(fitting) > 1:  # the one that names the camera or the split is the better
                most = max(map(_detail, fitting))
                fitting = {label: None for label in fitting if _detail(label) == most}
            if len(fitting) == 1:
                wanted[next(iter(fitting)), picture.modality].append(row)
            elif fitting:
                contested.update(label.file for label in fitting)
                first, second, *_ = fitting
                reported.add(picture.directory)
                reason = f"both {first.file} and {second.file} fit. Choose a folder with --labels"
                _ambiguous(picture, reason, problems)
        for (label, _), rows in wanted.items():
            if len(rows) == 1:
                matched[rows[0]] = label
                served.setdefault(pictures[rows[0]].directory, label)
                continue
            contested.add(label.file)
            for picture in (pictures[row] for row in rows):
                if picture.directory not in reported:
                    reported.add(picture.directory)
                    reason = (
                        f"{label.file} fits {pictures[rows[0]].file} and {pictures[rows[1]].file}. "
                        "If they are two cameras, name each with --rgb-files and --ir-files"
                    )
                    _ambiguous(picture, reason, problems)
        taken = contested | {label.file for label in matched if label}
        spare = [label for label in spare if label.file not in taken]
        if not spare:
            break
    return contested


def _detail(label: Place) -> int:
    return bool(label.split) + bool(label.modality)


def _report_spare(
    pictures: Sequence[Place],
    matched: Sequence[Place | None],
    spare: Sequence[Place],
    problems: list[Problem],
) -> None:
    if not spare:
        return
    in_use = {label.directory for label in matched if label}
    labelled = {
        fold(picture.stem) for picture, label in zip(pictures, matched, strict=True) if label
    }
    folders: dict[str, list[Place]] = defaultdict(list)
    for label in spare:
        folders[label.directory].append(label)
    for directory, found in folders.items():
        if directory not in in_use and all(fold(label.stem) in labelled for label in found):
            message = "is not read, since its images have other labels. --labels chooses it"
            problems.append(warning("unused-labels", directory, message))
        else:
            problems += [
                Problem("orphan-label", label.file, None, "orphan label: has no image")
                for label in found
            ]
