"""Deciding which camera took each picture: by what was told, then by names, then by pixels."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from synth.core.frame import Modality
from synth.datasets.discovery import dji
from synth.datasets.discovery.looks import Look, Sampler
from synth.datasets.discovery.places import Place, Tree, folded_stem, frame_key, has_both_cameras
from synth.datasets.discovery.stems import without_export_hash
from synth.datasets.discovery.twins import Mark, Twins, find_twins, without_word
from synth.datasets.discovery.words import (
    BACKGROUND_WORDS,
    CAMERA_WORDS,
    CONDITION_WORDS,
    COPY_WORDS,
    OTHER_CAMERA,
    differ_only_in_numbers,
    fold,
    words,
)
from synth.datasets.pixels.images import IMAGE_SUFFIXES
from synth.datasets.pixels.video import VIDEO_SUFFIXES
from synth.datasets.problems import Problem, peek, warning

CAMERA_FLAGS = "--rgb-files and --ir-files name each camera's files"
_STEM_WORDS: dict[str, Modality] = {**CAMERA_WORDS, **dict.fromkeys("vwz", "rgb"), "t": "ir"}
_ANY_WORD = "|".join(CAMERA_WORDS)
_STEM_MARK = re.compile(
    rf"^([vwzt])[-_ ]|[-_ ]([vwzt])$|[-_ .]?(?<![a-z])({_ANY_WORD})(?![a-z])", re.IGNORECASE
)
_NUMBERED_CAMERA = re.compile(r"(?:cam|camera|sensor|ch|channel|stream|image|images|img) \d+$")
_NO_CAMERA = BACKGROUND_WORDS | COPY_WORDS
_COMMON_SHARE = 0.25  # of the pictures; a rarer word is a camera's only if it pairs them


def assign_cameras(
    tree: Tree, told: Mapping[str, tuple[Modality, str]], one_camera: bool, problems: list[Problem]
) -> None:
    """Settle the camera and the frame name of every image and video in the tree.

    `told` gives the camera, and perhaps the frame name, of files that a flag or a data.yaml names.
    With `one_camera`, only folders' names and DJI's make two cameras of a source.
    """
    sampler = Sampler()
    places = _by_names(tree, told, sampler, {}, one_camera)
    learned = _learn(tree, places, told, sampler, one_camera, problems)
    if learned:
        tree.learn_cameras({mark.folder: camera for mark, camera in learned.items() if mark.folder})
        places = _by_names(tree, told, sampler, learned, one_camera)
    if not one_camera:
        places = _name_the_rest(places, sampler, told, problems)
    tree.settle(places)


def _by_names(
    tree: Tree,
    told: Mapping[str, tuple[Modality, str]],
    sampler: Sampler,
    learned: Mapping[Mark, Modality],
    one_camera: bool,
) -> list[Place]:
    places = tree.places(*IMAGE_SUFFIXES, *VIDEO_SUFFIXES)
    shots = {place.file: place for place in dji.name_shots(places)}
    marks = [(mark, camera) for mark, camera in learned.items() if mark.stem or mark.suffix]
    worded: dict[str, dict[int, str]] = defaultdict(dict)
    for row, place in enumerate(places):
        camera, frame = told.get(place.file, (None, ""))
        if place.file in shots:
            place = shots[place.file]
        elif frame or ".rf." in place.stem:
            place = place._replace(frame=frame or without_export_hash(place.stem))
        places[row] = place = place._replace(modality=place.modality or camera) if camera else place
        if frame or place.file in shots:
            continue
        stem = place.frame or place.stem
        for mark, camera in marks:
            shorter = without_word(stem, mark.stem) if mark.stem else stem
            if (
                shorter
                and place.modality in (None, camera)
                and fold(place.file).endswith(mark.suffix)
            ):
                places[row] = place._replace(modality=camera, frame=shorter)
                break
        else:
            if found := _STEM_MARK.search(stem) and _last_mark(stem, place.modality):
                if place.modality:
                    places[row] = place._replace(frame=found[1])
                else:
                    worded[found[0]][row] = found[1]
    _trust_words(places, {} if one_camera else worded, sampler)
    return places


def _last_mark(stem: str, camera: Modality | None) -> tuple[str, str] | None:
    """A camera's word in the stem, and the stem without it."""
    for found in reversed(list(_STEM_MARK.finditer(stem))):
        word = found[found.lastindex or 0].lower()
        frame = (stem[: found.start()] + stem[found.end() :]).strip("-_ .")
        if camera in (None, _STEM_WORDS[word]):
            return word, frame or "frame"
    return None


def _trust_words(
    places: list[Place], worded: Mapping[str, dict[int, str]], sampler: Sampler
) -> None:
    """A word in a stem may be there for another reason, as in `thermal_plant_2`."""
    frames = {row: frame for rows in worded.values() for row, frame in rows.items()}
    users: dict[object, int] = defaultdict(int)
    for row, place in enumerate(places if worded else ()):
        users[frame_key(place._replace(frame=frames.get(row, place.frame)))] += 1
    for word in sorted(worded, key=lambda word: _STEM_WORDS[word]):  # thermal words first
        camera = _STEM_WORDS[word]
        named = {r: places[r]._replace(modality=camera, frame=f) for r, f in worded[word].items()}
        paired = any(users[frame_key(place)] > 1 for place in named.values())
        if camera == "rgb" and not any(place.modality == "ir" for place in places):
            continue
        if not (paired or len(named) >= _COMMON_SHARE * len(places)):
            continue
        certain = len(word) > 1 and (paired or camera == "rgb")
        if not certain:
            look = sampler.look(list(named.values()))
            if look == (Look.COLOUR if camera == "ir" else Look.GREY):
                continue
        for row, place in named.items():
            places[row] = place


def _learn(
    tree: Tree,
    places: Sequence[Place],
    told: Mapping[str, tuple[Modality, str]],
    sampler: Sampler,
    one_camera: bool,
    problems: list[Problem],
) -> dict[Mark, Modality]:
    """The marks that tell the cameras apart, among pictures that their names have not paired."""
    named = {(place.modality, frame_key(place)) for place in places if place.modality}
    single = [
        place
        for place in places
        if not (place.modality and (OTHER_CAMERA[place.modality], frame_key(place)) in named)
        and (tree.holds(place.file) or place.file in told)
    ]
    learned: dict[Mark, Modality] = {}
    for twins in find_twins(tree, single):
        one, other = twins.pairs[0]
        known = [told[p.file][0] if p.file in told else p.modality for p in (one, other)]
        if known[0] and known[0] == known[1]:
            continue
        if one.file in told and other.file in told:
            first = known[0] if min(twins.shares) >= 0.5 or not _two_differences(twins) else None
        elif one_camera and not all(known):
            continue
        else:
            first = _camera_of_first(tree, twins, known, sampler, problems)
        if first is None:
            continue
        cameras = dict(zip(twins.marks, (first, OTHER_CAMERA[first]), strict=True))
        parts = {part for mark in cameras for part in mark if part}
        earlier = {
            part: camera for mark, camera in learned.items() for part in mark if part in parts
        }
        if all(earlier.get(part, c) == c for mark, c in cameras.items() for part in mark):
            learned.update(cameras)
    return learned


def _two_differences(twins: Twins) -> bool:
    return any(mark.folder for mark in twins.marks) and any(mark.stem for mark in twins.marks)


def _camera_of_first(
    tree: Tree,
    twins: Twins,
    known: Sequence[Modality | None],
    sampler: Sampler,
    problems: list[Problem],
) -> Modality | None:
    """The camera of each pair's first picture, or None if these are not two cameras."""
    marks, pairs, shares = twins
    texts = [" ".join(mark).strip() for mark in marks]
    if max(shares) < 0.5 or not _may_name_cameras(texts, pairs):
        return None
    if all(known):
        unexplained = all(set(text.split()) - CAMERA_WORDS.keys() for text in texts)
        numbers = [re.findall(r"\d+", text) for text in texts]
        doubtful = unexplained and (numbers[0] != numbers[1] or min(shares) < 0.8)
        doubtful |= not CONDITION_WORDS.isdisjoint(" ".join(texts).split())
        return known[0] if not doubtful or sampler.show_the_same(pairs) else None
    looks = [sampler.look(side) for side in zip(*pairs, strict=True)]
    first: Modality = "ir" if looks[0] > looks[1] else "rgb"
    if looks[0] == looks[1]:
        if looks[0] != Look.GREY or "rgb" not in known or min(shares) < 0.8:
            return None
        first = "rgb" if known[0] else "ir"  # the visible camera has no colour, or it was dark
    thermal_words = texts[first == "rgb"].split()
    if known[0] not in (None, first) or known[1] == first or CONDITION_WORDS & {*thermal_words}:
        return None
    needed = 0.8 if _two_differences(twins) else 0 if any(known) else 0.5
    labelled_apart = not any(known) and _labelled_apart(tree, pairs)
    visible, thermal = (str(mark) or "the others" for mark in marks[:: 1 if first == "rgb" else -1])
    if (min(shares) < needed or labelled_apart) and not sampler.show_the_same(pairs):
        if labelled_apart:
            message = (
                f"{thermal} and {visible} have equal names, but other pictures and labels, so "
                f"they are read as one camera. If they are two, {CAMERA_FLAGS}"
            )
            problems.append(warning("guessed-cameras", tree.root, message))
        return None
    if not any(known) or looks[0] == looks[1]:
        message = (
            f"{thermal} is read as thermal and {visible} as visible, by their equal names and "
            f"their colours. If that is wrong, {CAMERA_FLAGS}"
        )
        problems.append(warning("guessed-cameras", tree.root, message))
    return first


def _may_name_cameras(texts: Sequence[str], pairs: Sequence[tuple[Place, Place]]) -> bool:
    found = [set(text.split()) for text in texts]
    if any(each & _NO_CAMERA for each in found) or all(each & CONDITION_WORDS for each in found):
        return False
    if all(map(str.isdecimal, texts)):  # folders 00 and 01 in each of several sequences
        return len({os.path.dirname(one.directory) for one, _ in pairs}) > 1
    return not differ_only_in_numbers(*texts) or bool(_NUMBERED_CAMERA.match(texts[0]))


def _labelled_apart(tree: Tree, pairs: Sequence[tuple[Place, Place]]) -> bool:
    """Whether each side has label files of its own, with other numbers in them."""
    stems = {fold(place.stem) for pair in pairs for place in pair}
    contents: dict[str, set[tuple[bytes, ...]]] = defaultdict(set)
    for file in tree.files(".txt", ".xml", ".json"):
        if (stem := folded_stem(file)) in stems:
            boxes = peek(file, 4096).rpartition(b"</size>")[2].partition(b'"imagePath"')[0]
            contents[stem].add(tuple(re.findall(rb"[\d.]+", boxes)))
    apart = (len(contents[fold(a.stem)] | contents[fold(b.stem)]) > 1 for a, b in pairs)
    return sum(apart) > len(pairs) / 2


def _name_the_rest(
    places: list[Place],
    sampler: Sampler,
    told: Mapping[str, tuple[Modality, str]],
    problems: list[Problem],
) -> list[Place]:
    """Give a camera to folders without one, where that makes two cameras of the source."""
    named = [place for place in places if place.modality]
    if not named or len(named) == len(places):
        return places
    only = None if has_both_cameras(named) else named[0].modality
    if only == "ir" and not told and sampler.look(named) == Look.COLOUR:
        return places  # such as photographs in a folder named thermal_plant
    is_telling = only == "rgb" and sampler.look(named) == Look.COLOUR
    frames, folders = set(map(frame_key, named)), {place.directory for place in named}
    rest: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for place in places:
        if place.modality is None:
            rest[place.directory, os.path.splitext(place.file)[1].lower()].append(place)
    has_many = (len(places) - len(named)) * 10 >= len(named)
    settled: dict[str, Place] = {}
    for (directory, _), group in rest.items():
        paired = any(frame_key(place) in frames for place in group)
        explained = not (CONDITION_WORDS | _NO_CAMERA).isdisjoint(words(group[0].folder))
        if only == "rgb" and not paired and (explained or not group[0].folder or not is_telling):
            continue
        if not ((paired or has_many) if only else directory in folders):
            continue
        look = sampler.look(group)
        camera: Modality = "ir" if look >= (Look.PALETTE if paired else Look.GREY) else "rgb"
        if only == "rgb" and camera == "ir" and not paired:
            message = f"is read as thermal, since it is grey. If that is wrong, {CAMERA_FLAGS}"
            problems.append(warning("guessed-cameras", directory, message))
        settled.update((place.file, place._replace(modality=camera)) for place in group)
    return [settled.get(place.file, place) for place in places]
