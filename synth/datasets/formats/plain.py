"""Images and videos without labels."""

from __future__ import annotations

from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.listing import ListedImage, Listing
from synth.datasets.discovery.places import Place, Tree, frame_key
from synth.datasets.pixels import video
from synth.datasets.problems import BadData, Problem

RECORDING = "recording"  # in the meta of two cameras' videos that belong together but do not pair
_MAX_LENGTH_RATIO = 1.05  # between two cameras' recordings of one event


def video_frames(place: Place, problems: list[Problem]) -> list[ListedImage]:
    try:
        items = video.frames(place)
    except BadData as error:
        problems.append(error.problem)
        return []
    return _named_by(items, place, place.frame)


def _named_by(items: list[ListedImage], place: Place, name: str) -> list[ListedImage]:
    """Give each frame the name by which it pairs: `name`, and its number in the video."""
    numbers = (item.place.stem[len(place.stem) :] for item in items)
    return [
        item._replace(place=item.place._replace(frame=name and name + number))
        for item, number in zip(items, numbers, strict=True)
    ]


def read(tree: Tree) -> Listing:
    items = [ListedImage(place, CameraFile(place.file)) for place in tree.images()]
    videos = tree.places(*video.VIDEO_SUFFIXES)
    listing = Listing("video" if videos else "images", [], items)
    firsts: dict[object, list[ListedImage]] = {}
    for place in videos:
        frames = video_frames(place, listing.problems)
        first = firsts.setdefault(frame_key(place), frames)
        shorter, longer = sorted((len(frames), len(first)))
        if longer > shorter * _MAX_LENGTH_RATIO + 1:  # so only a known delay can pair its frames
            frames = _named_by(frames, place, f"{place.stem} {place.modality}")
            for item in (*first, *frames):
                if item.meta:
                    item.meta[RECORDING] = place.frame_name
        items += frames
    return listing
