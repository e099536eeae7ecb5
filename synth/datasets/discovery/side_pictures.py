"""Images that accompany frames without being any: masks, depth maps, previews."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container
from functools import cache, partial

from synth.datasets.discovery import dji
from synth.datasets.discovery.places import Place, Tree, folded_stem
from synth.datasets.discovery.words import fold, read_words
from synth.datasets.problems import Problem, warning

_LOSSY = (".jpg", ".jpeg", ".JPG", ".JPEG")
_MAPS = r"masks?|seg|segmentation\w*|semantic|instances?|depth|disparity|gt|groundtruth"
_MAP_FOLDER = re.compile(rf"{_MAPS}|labels?|annotations?")
_MAP_STEM = re.compile(rf"[-_.](?:{_MAPS}|labels?|pixels0)(?:_\d+)?$")
_DRAWN_FOLDER = re.compile(r"annotatedimages|previews?|thumbs|thumbnails?|visuali[sz]ations?")


def _numbers(stem: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+", stem))


def _folder_kind(tree: Tree, directory: str) -> tuple[bool, bool]:
    """Whether its name says that it holds maps of other images, and drawings of them."""
    parts = [read_words(name) for name in tree.folder_names(directory)]
    names = ["".join(part.others) or "".join(part.words[-1:]) for part in parts]
    names += ["labels" for part in parts if "labels" in part.words[-1:]]
    return any(map(_MAP_FOLDER.fullmatch, names)), any(map(_DRAWN_FOLDER.fullmatch, names))


def set_aside(tree: Tree, declared: Container[str], problems: list[Problem]) -> None:
    """Take out of the frames each folder that is named so and repeats other images' names."""
    kind_of = cache(partial(_folder_kind, tree))

    @cache
    def labelled() -> set[str]:
        """Each label file's path without its suffix, and its stem."""
        files = tree.files(".txt", ".xml", ".json")
        return {*(file.rpartition(".")[0] for file in files), *map(folded_stem, files)}

    suspects: dict[str, list[tuple[Place, str]]] = defaultdict(list)
    stems = set()
    for place in tree.images():
        stem = bare = fold(place.stem)
        maps, is_suspect = kind_of(place.directory)
        if not place.file.endswith(_LOSSY):
            is_suspect |= maps and place.file.rpartition(".")[0] not in labelled()
            if (mark := _MAP_STEM.search(stem)) and stem not in labelled():
                bare = stem[: mark.start()]
        if bare != stem or (is_suspect and place.file not in declared):
            suspects[place.directory].append((place, bare))
        elif stem.startswith("dji_") and dji.lens(place) == "S":
            tree.set_aside.append(place)
            message = "is a picture of the controller's screen and is left out"
            problems.append(warning("not-frames", place.file, message))
        else:
            stems.add(stem)
    numbers = set(map(_numbers, stems if suspects else ())) - {()}
    for directory, found in suspects.items():
        if sum(bare in stems or _numbers(p.stem) in numbers for p, bare in found) * 2 >= len(found):
            tree.set_aside += [place for place, _ in found]
            message = (
                f"{len(found):,} images here are taken for masks, maps or previews of other "
                "images, and are left out. --rgb-files or --ir-files reads them"
            )
            problems.append(warning("not-frames", directory, message))
