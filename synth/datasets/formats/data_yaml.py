"""What a data.yaml declares: class names, and the images of each split and camera."""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from synth.config.yaml_files import load_yaml
from synth.core.errors import SynthError
from synth.core.frame import Modality
from synth.datasets.dataset import SPLITS
from synth.datasets.discovery.places import Tree, list_files
from synth.datasets.discovery.split_lists import DeclaredImage, entries, listed_images
from synth.datasets.discovery.words import OTHER_CAMERA, ROLE_WORDS, fold, read_words
from synth.datasets.pixels.images import IMAGE_SUFFIXES
from synth.datasets.problems import Problem, warning

MAX_CLASSES = 100_000
Configs = dict[str, dict[str, Any]]
_ROBOFLOW_PATHS = ("../valid/images", "../test/images")
_WINDOWS_PATH = re.compile(r"\w:/|//")


class SplitSource(NamedTuple):
    """A folder, a list or an image that one key names."""

    path: str
    split: str
    camera: Modality | None
    base: str  # where its relative paths start


def names_classes(config: dict[str, Any]) -> bool:
    return "names" in config or ("nc" in config and any(key.startswith("train") for key in config))


def load_config(file: str) -> dict[str, Any]:
    return {str(key).lower(): v for key, v in load_yaml(Path(file)).items() if v is not None}


def _name(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError(value)
    return str(value).strip()


def config_classes(file: str, config: dict[str, Any]) -> list[str]:
    names = config.get("names")
    try:
        if names is None:
            numbered = {int(config["nc"]) - 1: f"class_{int(config['nc']) - 1}"}
        else:
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            numbered = {int(number): _name(name) for number, name in pairs}
        if isinstance(names, str) or min(numbered) < 0 or max(numbered) >= MAX_CLASSES:
            raise ValueError
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
        raise SynthError(
            f"{file}: `names` must be a list of class names, or a map from 0, 1, ... to names "
            f"(at most {MAX_CLASSES:,})."
        ) from None
    return [numbered.get(number, f"class_{number}") for number in range(max(numbered) + 1)]


def find_configs(tree: Tree) -> Configs:
    """The outermost YAML files that name classes. `data.yaml` wins over others beside it."""
    found = {}
    for file in tree.files(".yaml", ".yml"):
        try:
            config = load_config(file)
        except SynthError:
            if os.path.basename(file).lower().startswith("data"):
                raise
            continue
        if names_classes(config):
            found[file] = config

    def rank(file: str) -> tuple[int, bool]:
        return file.count(os.sep), os.path.basename(file).lower() not in ("data.yaml", "data.yml")

    best = min(map(rank, found), default=None)
    return {file: config for file, config in found.items() if rank(file) == best}


def _in_any_case(written: str, folder: str) -> str | None:
    """Find a relative path as Windows and macOS would."""
    for part in PureWindowsPath(written).parts:
        names = os.listdir(folder) if os.path.isdir(folder) else []
        if not (found := [name for name in names if fold(name) == fold(part)]):
            return None
        folder = os.path.join(folder, min(found))
    return folder


def _split_keys(file: str, config: dict[str, Any]) -> list[tuple[str, str, Modality | None, str]]:
    """Each key, split, camera and path. Beside `train_ir`, plain `train` is the other camera."""
    found = []
    for key, value in config.items():
        named = read_words(key)
        if named.split and named.others in ((), ("2",)) and ROLE_WORDS.isdisjoint(named.words):
            for written in value if isinstance(value, list) else [value]:
                if not isinstance(written, str):
                    raise SynthError(
                        f"{file}: `{key}` must be a folder, a list file or a list of them."
                    )
                if written.strip():
                    found.append(
                        (key, named.split, named.camera, written.strip().replace("\\", "/"))
                    )
    cameras = {camera for _, _, camera, _ in found if camera}
    plain = OTHER_CAMERA[cameras.pop()] if len(cameras) == 1 else None
    found.sort(key=lambda each: ("train", "val", "test").index(each[1]))
    return [(key, split, camera or plain, written) for key, split, camera, written in found]


def _existing(base: str, written: str) -> str | None:
    # Roboflow writes ../train/images for a folder beside data.yaml.
    for path in (written.removeprefix("../"), written):
        if os.path.exists(path := os.path.join(base, os.path.expanduser(path))):
            return os.path.normpath(path)
    return None if os.path.isabs(written) else _in_any_case(written, base)


def _base(file: str, config: dict[str, Any], paths: list[str]) -> tuple[str, str | None]:
    """The folder that `path` names, and its text if there is no such folder."""
    folder = os.path.dirname(file)
    written = str(config.get("path", "")).strip().replace("\\", "/")
    # Ultralytics starts a relative `path` from the working directory, often the folder above.
    starts = folder, os.path.dirname(folder), os.getcwd()
    options = [
        os.path.normpath(os.path.join(start, os.path.expanduser(written))) for start in starts
    ]
    options = list(filter(os.path.isdir, options[: 3 if written.strip("./") else 1]))
    filled = (base for base in options if any(_existing(base, path) for path in paths))
    return next(filled, options[0]) if options else folder, None if options else written


def _old_root(folder: str, wholes: list[str]) -> str | None:
    """Where the whole set was when the file was written, if that is plainly this same folder.

    It is if it had this folder's name, or lay on a drive that this system cannot have.
    """
    names = wholes[0].split("/")
    for depth in range(1, len(names) + 1):
        root = "/".join(names[:depth])
        foreign = os.name != "nt" and _WINDOWS_PATH.match(root + "/")
        if foreign or fold(names[depth - 1]) == fold(os.path.basename(folder)):
            inside = all(f"{whole}/".startswith(f"{root}/") for whole in wholes)
            if inside and _existing(folder, wholes[0][len(root) :].lstrip("/")):
                return root
    return None


def _is_absolute(path: str) -> bool:
    return path.startswith(("/", "~")) or bool(_WINDOWS_PATH.match(path))


def split_sources(
    file: str, config: dict[str, Any], problems: list[Problem]
) -> Iterator[SplitSource]:
    """A declared path that is missing is an error, and no other folder stands in for it."""
    keys, folder = _split_keys(file, config), os.path.dirname(file)
    paths = [written for *_, written in keys]
    base, lost_base = _base(file, config, paths)
    found = [None if lost_base and not _is_absolute(p) else _existing(base, p) for p in paths]
    wholes = [path if _is_absolute(path) else f"{lost_base or '.'}/{path}" for path in paths]
    if keys and not any(found) and (root := _old_root(folder, wholes)):
        message = f"{root} does not exist here, so this file's own folder is read in its place"
        problems.append(warning("moved-set", file, message))
        base, lost_base = folder, None
        found = [_existing(folder, whole[len(root) :].lstrip("/")) for whole in wholes]
    seen = set()
    for (key, split, camera, written), path in zip(keys, found, strict=True):
        if path is None:
            where = f"{lost_base}/" if lost_base and not _is_absolute(written) else ""
            message = f"{key}: {where}{written} does not exist"
            # Roboflow names all three splits, also those that it leaves empty.
            if split != "train" and ("roboflow" in config or written in _ROBOFLOW_PATHS):
                problems.append(warning("missing-split", file, message))
            else:
                advice = (
                    "Correct the path, or add --lists none to take the splits from folder names"
                )
                problems.append(Problem("missing-split", file, None, f"{message}. {advice}"))
        elif (path, camera) not in seen:  # val often repeats train where there is no real val
            seen.add((path, camera))
            yield SplitSource(path, split, camera, base)


def _is_image(file: str) -> bool:
    return file.lower().endswith(IMAGE_SUFFIXES)


def outside_files(tree: Tree, sources: list[SplitSource]) -> Iterator[str]:
    """The declared images that the tree does not hold."""
    for path, _, _, base in sources:
        if os.path.isdir(path):
            files = [] if tree.holds(path + os.sep) else list_files(path)
        elif _is_image(path):
            files = [path]
        else:
            rows = (written.replace("\\", "/") for _, written in entries(path))
            starts = os.path.dirname(path), base
            files = [os.path.normpath(os.path.join(start, row)) for row in rows for start in starts]
        yield from (f for f in files if _is_image(f) and not tree.holds(f) and os.path.isfile(f))


def declared_images(
    tree: Tree, sources: list[SplitSource], problems: list[Problem]
) -> Iterator[tuple[DeclaredImage, Modality | None]]:
    known = tree.files(*IMAGE_SUFFIXES)
    lists: dict[Modality | None, list[Any]] = {}
    for path, split, camera, _ in sources:
        if os.path.isdir(path):
            prefix = os.path.join(path, "")
            after = (known[row] for row in range(bisect_left(known, prefix), len(known)))
            for file in takewhile(lambda file: file.startswith(prefix), after):  # noqa: B023
                yield DeclaredImage(file, split), camera
        elif _is_image(path):
            yield DeclaredImage(path, split), camera
        else:
            lists.setdefault(camera, []).append(
                tree.place(path)._replace(split=split, modality=None)
            )
    for camera, places in lists.items():
        yield from ((image, camera) for image in listed_images(tree, places, problems))


def has_edited_paths(file: str, splits: Collection[str]) -> bool:
    """Whether a data.yaml of ours now names other images than those of its `images` folder."""
    if not os.path.isfile(file):
        return False
    config = load_config(file)
    problems: list[Problem] = []
    sources = list(split_sources(file, config, problems))
    images = os.path.join(os.path.dirname(file), "images")
    # A split that has no frames repeats another, and one whose frames were deleted is missing.
    usual = {f"images/{split}" for split in SPLITS}
    lost = problems and not usual.issuperset(path for *_, path in _split_keys(file, config))
    return bool(lost) or any(
        os.path.dirname(each.path) != images
        or (each.split in splits and os.path.basename(each.path) != each.split)
        for each in sources
    )
