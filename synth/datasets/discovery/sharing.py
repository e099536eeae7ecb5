"""What becomes of a picture that has no labels when its twin has: it is never background."""

from __future__ import annotations

import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial

from synth.core.frame import MODALITIES, Modality
from synth.datasets.dataset import BorrowedLabels, CameraFile, UnknownLabels
from synth.datasets.discovery import dji
from synth.datasets.discovery.listing import ListedImage
from synth.datasets.discovery.looks import Sampler
from synth.datasets.discovery.places import Place, frame_key, has_both_cameras
from synth.datasets.discovery.twins import numbers_of
from synth.datasets.discovery.words import BACKGROUND_WORDS, CONDITION_WORDS, OTHER_CAMERA, words
from synth.datasets.problems import BadData, Problem, warning

Cameras = dict[Modality, ListedImage]
_ASPECT_TOLERANCE = 0.02
_MIN_SAME_NAMES = 2  # so many equal names in two folders are no accident


def drop_unlabelled_copies(items: list[ListedImage], problems: list[Problem]) -> list[ListedImage]:
    """Leave out the pictures without labels that repeat labelled ones of the same camera."""
    labelled = [item.place for item in items if item.picture.labels]
    if not 0 < len(labelled) < len(items):
        return items
    two_cameras = has_both_cameras(item.place for item in items)
    by_frame = {(two_cameras and place.modality, frame_key(place)): place for place in labelled}
    by_numbers: dict[Hashable, list[Place]] = defaultdict(list)
    for place in sorted(labelled, key=lambda place: place.file):
        by_numbers[two_cameras and place.modality, numbers_of(place)].append(place)
    series: dict[Hashable, list[Place]] = defaultdict(list)
    in_use = set(map(_series, labelled))
    twin_of: dict[str, Place] = {}
    for place, picture, _ in items:
        if picture.labels is None and picture.cutout is None:
            if twin := by_frame.get((two_cameras and place.modality, frame_key(place))):
                twin_of[place.file] = twin
            elif _series(place) not in in_use:
                series[_series(place)].append(place)
    judge = _TwinJudge()
    for places in series.values():
        pairs = []
        for place in places:
            if near := by_numbers.get((two_cameras and place.modality, numbers_of(place))):
                # Sorted by path, so a twin's folder is among the nearest.
                at = bisect_left(near, (place.file,))
                nearest = near[max(at - 2, 0) : at + 2]
                pairs.append((place, min(nearest, key=partial(_distance, place))))
        if len(pairs) * 2 >= len(places) and judge.are_twins(pairs, len(places)):
            twin_of.update(dict.fromkeys((place.file for place in places), pairs[0][1]))
    reported = set()
    for file, twin in twin_of.items():
        if (directory := os.path.dirname(file)) not in reported:
            reported.add(directory)
            message = (
                f"has no labels but is named like {twin.file}, which has, so it and others like "
                "it are left out. If it is another camera's, give --rgb-files and --ir-files; if "
                "it shows nothing, give it an empty label file"
            )
            problems.append(warning("unlabelled-twin", file, message))
    return [item for item in items if item.place.file not in twin_of]


def _series(place: Place) -> Hashable:
    return place.directory, tuple(word for word in words(place.stem) if not word.isdecimal())


def _distance(one: Place, other: Place) -> int:
    return len(set(words(one.file)) ^ set(words(other.file)))


class _TwinJudge:
    """Decides once for each way in which two names can differ, since that decodes pictures."""

    def __init__(self) -> None:
        self._sampler = Sampler()
        self._look_alike: dict[frozenset[str], bool] = {}

    def are_twins(self, pairs: Sequence[tuple[Place, Place]], count: int) -> bool:
        one, other = pairs[0]
        differing = set(words(one.folder + one.stem)) ^ set(words(other.folder + other.stem))
        key = frozenset(word for word in differing if not word.isdecimal())
        if not key or key & (BACKGROUND_WORDS | CONDITION_WORDS):
            return False
        if one.stem == other.stem and len(pairs) == count >= _MIN_SAME_NAMES:
            return True
        if key not in self._look_alike:
            looks = {self._sampler.look(side) for side in zip(*pairs, strict=True)}
            self._look_alike[key] = len(looks) > 1 or self._sampler.show_the_same(pairs)
        return self._look_alike[key]


def share_labels(root: str, frames: Sequence[Cameras], problems: list[Problem]) -> None:
    """Lend labels within registered pairs, and mark as unknown those that cannot be lent."""
    labelled = {name for frame in frames for name, item in frame.items() if item.picture.labels}
    if not labelled:
        return
    verdicts: dict[Hashable, tuple[bool, bool]] = {}
    lent: set[Modality] = set()
    unknown: dict[Modality, list[str]] = defaultdict(list)
    for frame in frames:
        registered = same_size = False
        if len(frame) == 2:
            key = tuple(item.place.directory for item in frame.values())
            if key not in verdicts:
                verdicts[key] = _registration(frame)
            registered, same_size = verdicts[key]
            pictures = {camera: item.picture for camera, item in frame.items()}
            if not same_size and (owner := owner_of_common_labels(pictures)):
                _set_labels(frame, OTHER_CAMERA[owner], None)
                labelled = labelled - {OTHER_CAMERA[owner]}
        for camera, item in list(frame.items()):
            partner = frame.get(OTHER_CAMERA[camera])
            labels = partner.picture.labels if partner else None
            if item.picture.labels or isinstance(labels, UnknownLabels):
                continue
            if camera not in labelled and registered and partner:
                lent.add(camera)
                if labels:
                    _set_labels(frame, camera, BorrowedLabels(partner.picture, same_size))
            elif camera not in labelled or (labels and _has_content(labels.file)):
                _set_labels(frame, camera, UnknownLabels())
                unknown[camera].append(item.place.file)
    for camera in lent:
        message = (
            f"only the {OTHER_CAMERA[camera]} images have labels, so their {camera} partners use "
            "the same"
        )
        problems.append(warning("shared-labels", root, message))
    for camera, files in unknown.items():
        message = (
            f"has no labels, and those of the {OTHER_CAMERA[camera]} camera would not fit it. Such "
            f"pictures ({len(files):,}) are left out of exports and count neither way in scores"
        )
        problems.append(warning("unlabelled-twin", files[0], message))


def _set_labels(frame: Cameras, camera: Modality, labels: object) -> None:
    item = frame[camera]
    frame[camera] = item._replace(picture=item.picture._replace(labels=labels))  # type: ignore[arg-type]


def _has_content(file: str) -> bool:
    return not os.path.isfile(file) or os.path.getsize(file) > 0


def _registration(frame: Cameras) -> tuple[bool, bool]:
    """Whether a pair may show the same field of view, and whether it has one size."""
    try:
        visible, thermal = (frame[camera].picture.size_px() for camera in MODALITIES)
    except BadData:  # reported when the frame is read
        return True, True
    aspect_ratio = visible[0] * thermal[1] / (visible[1] * thermal[0])
    two_lenses = dji.lens(frame["ir"].place) is not None
    same_size = visible == thermal
    return same_size or (abs(aspect_ratio - 1) < _ASPECT_TOLERANCE and not two_lenses), same_size


def owner_of_common_labels(pictures: dict[Modality, CameraFile]) -> Modality | None:
    """The camera on whose picture labels that were matched to both were drawn, if that shows."""
    labels = pictures["rgb"].labels
    if labels is None or labels != pictures["ir"].labels:
        return None
    ranks = {
        camera: (
            _fits(picture),
            len(os.path.commonpath([picture.file, labels.file])),
            f"{os.sep}images{os.sep}".join(
                labels.file.rsplit(f"{os.sep}labels{os.sep}", 1)
            ).startswith(os.path.dirname(picture.file) + os.sep),
        )
        for camera, picture in pictures.items()
    }
    return None if ranks["rgb"] == ranks["ir"] else max(ranks, key=ranks.__getitem__)


def _fits(picture: CameraFile) -> bool:
    problems: list[Problem] = []
    try:
        if picture.labels:
            picture.labels.read(picture.size_px(), problems)
    except BadData:
        return False
    return not any(problem.kind == "box-out-of-range" for problem in problems)
