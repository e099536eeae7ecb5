"""The names on a DJI drone's memory card, where one shot is a file for each lens."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

from synth.core.frame import Modality
from synth.datasets.discovery.places import Place
from synth.datasets.discovery.stems import without_export_hash

_NAME = re.compile(r"(.*?DJI_)(?:(\d{14})_)?(\d{3,5})_([VWZDTRS])((?:[-_ .].*)?)", re.IGNORECASE)
_CAMERAS: dict[str, Modality] = {**dict.fromkeys("VWZD", "rgb"), **dict.fromkeys("TR", "ir")}
_MAX_DELAY_S = 3
_EXIF_TIME = re.compile(rb"(\d{4}):(\d\d):(\d\d) (\d\d):(\d\d):(\d\d)")


def lens(place: Place) -> str | None:
    """V, W, Z or D for visible light, T or R for thermal, and S for a picture of the screen."""
    return lens_of_stem(place.stem)


def lens_of_stem(stem: str) -> str | None:
    found = _NAME.fullmatch(without_export_hash(stem))
    return found[4].upper() if found else None


def name_shots(places: Sequence[Place]) -> Iterator[Place]:
    """The places that have DJI's names, each with its camera, and one frame name for each shot."""
    numbered: dict[tuple[object, ...], list[tuple[float, Place]]] = defaultdict(list)
    for place in places:
        if "dji_" in place.stem.lower() and (
            found := _NAME.fullmatch(without_export_hash(place.stem))
        ):
            head, time, number, letter, tail = found.groups()
            place = place._replace(
                modality=place.modality or _CAMERAS.get(letter.upper()),
                frame=f"{head}{time + '_' if time else ''}{number}{tail}",
            )
            # A time makes a name unique, so the lenses may have been sorted into folders.
            key = place.split, "" if time else place.folder, head.lower(), int(number), tail.lower()
            numbered[key].append((_seconds(time), place))
    shots = [shot for pictures in numbered.values() for shot in _shots(pictures)]
    _join_neighbours(shots)
    for shot in shots:
        yield from (p._replace(frame=shot[0].frame, frame_folder=shot[0].folder) for p in shot)


def _shots(pictures: list[tuple[float, Place]]) -> Iterator[list[Place]]:
    """Part the pictures of one number by time, since numbers begin again with each flight."""
    together: list[list[Place]] = []
    start = -math.inf
    for seconds, place in sorted(pictures, key=lambda picture: picture[0]):
        if seconds - start > _MAX_DELAY_S:
            start = seconds
            together.append([])
        together[-1].append(place)
    for shot in together:
        by_folder = defaultdict(list)
        for place in shot:
            by_folder[place.folder].append(place)
        is_copied = len(set(map(lens, shot))) < len(shot)
        yield from by_folder.values() if is_copied else [shot]


def _join_neighbours(shots: list[list[Place]]) -> None:
    """Older cameras give each lens the next number, so only the time in EXIF can tell a shot."""
    if any(len({place.modality for place in shot}) > 1 for shot in shots):
        return
    shots.sort(key=lambda shot: (shot[0].split or "", shot[0].frame_name))
    gaps = []
    for number, (before, after) in enumerate(pairwise(shots)):
        one, other = before[0], after[0]
        same_folder = (one.split, one.folder) == (other.split, other.folder)
        if same_folder and {one.modality, other.modality} == {"rgb", "ir"}:
            times = _taken_s(one.file), _taken_s(other.file)
            if all(times) and abs(times[0] - times[1]) <= 1:
                gaps.append((abs(times[0] - times[1]), number))
    joined: set[int] = set()
    for _, number in sorted(gaps):
        if joined.isdisjoint(both := (number, number + 1)):
            joined.update(both)
            shots[number].extend(shots[number + 1])
            shots[number + 1].clear()


def _seconds(time: str | None) -> float:
    if not time:
        return 0
    try:
        return (datetime.fromisoformat(f"{time[:8]}T{time[8:]}") - datetime.min).total_seconds()
    except ValueError:
        return float(time)


def _taken_s(file: str) -> float:
    try:
        with open(file, "rb") as stream:
            found = _EXIF_TIME.search(stream.read(1 << 12))
    except OSError:
        return 0
    return _seconds(b"".join(found.groups()).decode()) if found else 0
