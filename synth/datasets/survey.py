"""Listing someone else's data set, by the order of evidence.

First comes what the user said, then what the set's files declare, then names, then pixels.
"""

from __future__ import annotations

import os
from typing import NamedTuple

from synth.core.errors import SynthError
from synth.core.frame import Modality
from synth.datasets.discovery import leftovers, side_pictures, split_lists
from synth.datasets.discovery.cameras import assign_cameras
from synth.datasets.discovery.choices import FileChoice
from synth.datasets.discovery.listing import Listing
from synth.datasets.discovery.places import Place, Tree, folded_stem, list_files
from synth.datasets.discovery.split_lists import DeclaredImage
from synth.datasets.discovery.words import OTHER_CAMERA, fold
from synth.datasets.formats import data_yaml
from synth.datasets.formats.choose import read_labels
from synth.datasets.pixels.images import IMAGE_SUFFIXES
from synth.datasets.pixels.video import VIDEO_SUFFIXES
from synth.datasets.problems import Problem

_PICTURES = (*IMAGE_SUFFIXES, *VIDEO_SUFFIXES)
_HIT_UAV_FOLDERS = ("normal_xml", "normal_json", "rotate_xml", "rotate_json")
_MAX_LEVELS_ABOVE_SPLIT = 3


class Instructions(NamedTuple):
    """What the user said about a source."""

    cameras: dict[Modality, FileChoice]
    labels: FileChoice
    lists: FileChoice
    one_camera: bool


class Survey:
    """One source. `root` is its folder."""

    def __init__(self, source: str, given: Instructions) -> None:
        self._source, self._given = source, given
        self._suffix = "" if os.path.isdir(source) else os.path.splitext(source)[1].lower()
        self._split_problems: list[Problem] = []
        self._told: dict[str, tuple[Modality, str]] = {}
        self.root, tree, self.configs = self._open()
        follows_yaml = not given.lists and self._suffix != ".txt"
        self._sources = [
            each
            for file, config in (self.configs.items() if follows_yaml else ())
            for each in data_yaml.split_sources(file, config, self._split_problems)
        ]
        self._is_closed = bool(self._sources) or any(
            problem.severity == "error" for problem in self._split_problems
        )
        base = self._declared_base()
        self._tree = tree if tree and base == self.root else Tree(base)
        for file, config in self.configs.items():
            self._tree.declared_classes = data_yaml.config_classes(file, config)

    @property
    def named_camera(self) -> Modality | None:
        """The camera that a flag or the data.yaml gives to all pictures, if it is one."""
        cameras = {camera for camera, _ in self._told.values()}
        return cameras.pop() if len(cameras) == 1 else None

    def listing(self, exported_as: str | None) -> Listing:
        """The images with their labels, splits and cameras.

        `exported_as` is the format of our own export, whose report leaves nothing to guess.
        """
        tree, problems = self._tree, list[Problem]()
        declared = self._tell_cameras(problems, may_guess=exported_as is None)
        lists = self._lists()
        not_labels = {place.file for place in lists} | {each.path for each in self._sources}
        if self._suffix in (".json", ".xml"):
            tree.is_chosen_label = self._source.__eq__
        elif self._given.labels:
            tree.is_chosen_label = self._given.labels.find(tree).__contains__
        listing = read_labels(tree, self.configs, not_labels, exported_as == "mot")
        if self._suffix in (".json", ".xml") and not listing.names_its_images:
            raise self._not_a_source()
        if listing.names_its_images:
            leftovers.add_unnamed_images(tree, listing)
        else:
            declared += split_lists.listed_images(tree, lists, self._split_problems)
            if not self._given.lists:
                split_lists.refuse_folds(lists, declared)
            self._apply_splits(listing, declared)
            problems += self._split_problems
        listing.problems[:0] = problems
        self._drop_unusable(listing)
        leftovers.report_unread_labels(tree, listing, not_labels)
        return listing

    def _not_a_source(self) -> SynthError:
        return SynthError(
            f"{self._source} is not a data.yaml, a list of images, a COCO, CVAT or Label Studio "
            "file, an image or a video. Give the data set's folder, unpacked."
        )

    def _open(self) -> tuple[str, Tree | None, data_yaml.Configs]:
        source, folder = self._source, os.path.dirname(self._source)
        if os.path.isdir(source):
            tree = _folder_tree(source)
            return tree.root, tree, data_yaml.find_configs(tree)
        if self._suffix in _PICTURES:
            return folder, Tree(folder, [source]), {}
        if self._suffix in (".json", ".xml", ".txt"):
            tree = Tree(folder)
            in_sets = os.path.basename(os.path.dirname(folder)).lower() == "imagesets"
            if not tree.files(*_PICTURES):  # annotations/ or ImageSets/Main/, beside the images
                tree = _folder_tree(os.path.dirname(os.path.dirname(folder) if in_sets else folder))
            return tree.root, tree, data_yaml.find_configs(tree) if self._suffix == ".txt" else {}
        is_yaml = self._suffix in (".yaml", ".yml")
        if is_yaml and data_yaml.names_classes(config := data_yaml.load_config(source)):
            return folder, None, {source: config}
        raise self._not_a_source()

    def _declared_base(self) -> str:
        """The folder to list: the source's own, unless all that it declares lies in another."""
        paths = [each.path for each in self._sources]
        if not paths or any(f"{path}{os.sep}".startswith(self.root + os.sep) for path in paths):
            return self.root
        base = self._sources[0].base
        if base == self.root:
            folders = (path if os.path.isdir(path) else os.path.dirname(path) for path in paths)
            base = os.path.commonpath(list(folders))
            if paths[0][len(base) :].count(os.sep) > _MAX_LEVELS_ABOVE_SPLIT:
                return self.root
        return base if base != os.path.dirname(base) else self.root

    def _tell_cameras(self, problems: list[Problem], may_guess: bool) -> list[DeclaredImage]:
        """Settle each picture's camera, and return the images that a data.yaml declares."""
        tree, told = self._tree, self._told
        tree.add(data_yaml.outside_files(tree, self._sources))
        for camera, choice in self._given.cameras.items():
            for file in sorted(choice.find(tree, *_PICTURES)):
                if file in told:
                    raise SynthError(f"{file} fits both --rgb-files and --ir-files. Narrow one.")
                told[file] = camera, choice.frame_of(os.path.splitext(os.path.basename(file))[0])
        flagged = [camera for camera, choice in self._given.cameras.items() if choice]
        declared = list(data_yaml.declared_images(tree, self._sources, self._split_problems))
        if not (may_guess or flagged):
            return [image for image, _ in declared]
        if len(flagged) < 2:
            side_pictures.set_aside(tree, {*told, *(image.file for image, _ in declared)}, problems)
        for place in tree.places(*_PICTURES) if flagged else ():
            if place.file in told:
                continue
            if len(flagged) == 2 or place.modality == flagged[0]:
                tree.set_aside.append(place)
            else:
                told[place.file] = OTHER_CAMERA[flagged[0]], ""
        for image, named in declared:
            if named and not flagged:
                told.setdefault(image.file, (named, ""))
        assign_cameras(tree, told, self._given.one_camera, problems)
        return [image for image, _ in declared]

    def _lists(self) -> list[Place]:
        if self._suffix == ".txt":
            return [split_lists.as_list(self._tree, self._source)]
        if self._is_closed or self._given.lists.is_nothing:
            return []
        return split_lists.find_lists(self._tree, self._given.lists, self._split_problems)

    def _apply_splits(self, listing: Listing, declared: list[DeclaredImage]) -> None:
        tree = self._tree
        if declared or self._is_closed or self._suffix == ".txt":
            closed = self._is_closed or bool(self._given.lists) or bool(self._suffix)
            alone = bool(self._suffix) and not any(self._given.cameras.values())
            listing.items = split_lists.apply_splits(
                listing.items, declared, self._split_problems, closed, alone
            )
            return
        for row, item in enumerate(listing.items):  # flat images, with labels in split folders
            labels = item.picture.labels
            if item.place.split is None and labels and tree.holds(labels.file):
                split = tree.read_folder(labels.file.rpartition(os.sep)[0]).split
                if split:
                    listing.items[row] = item._replace(place=item.place._replace(split=split))

    def _drop_unusable(self, listing: Listing) -> None:
        """Leave out what cannot be used or was not asked for. What was told overrules names."""
        tree, problems = self._tree, listing.problems
        dangling = {file for file in tree.dangling if file.lower().endswith(_PICTURES)}
        unwanted = tree.set_aside if any(self._given.cameras.values()) else []
        unwanted_files = {place.file for place in unwanted}
        unclear = {problem.file for problem in problems if problem.kind == "ambiguous-label"}
        folders = {item.place.directory for item in listing.items}
        items = []
        for item in listing.items:
            place = item.place
            if place.file in dangling:
                message = f"is a link to {os.readlink(place.file)}, which does not exist"
                problems.append(Problem("unreadable-image", place.file, None, message))
                continue
            is_unclear = place.directory in unclear and item.picture.labels is None
            if place.file in unwanted_files or is_unclear:
                continue
            if place.file in self._told:
                item = item._replace(place=place._replace(modality=self._told[place.file][0]))
            items.append(item)
        listing.items = items
        stems = {fold(place.stem) for place in unwanted}
        problems[:] = [
            problem
            for problem in problems
            if not (problem.kind == "orphan-label" and folded_stem(problem.file) in stems)
            and not (problem.kind == "ambiguous-label" and problem.file not in folders)
        ]


def _folder_tree(folder: str) -> Tree:
    """HIT-UAV ships its labels four times, and its images in some of the four folders."""
    parent, name = os.path.split(folder)
    variants = [os.path.join(folder, variant) for variant in _HIT_UAV_FOLDERS]
    chosen = folder if name in _HIT_UAV_FOLDERS else next(filter(os.path.isdir, variants), None)
    if chosen is None:
        return Tree(folder)
    files, root = list_files(chosen), parent if chosen == folder else folder
    for variant in _HIT_UAV_FOLDERS:
        has_images = any(file.lower().endswith(IMAGE_SUFFIXES) for file in files)
        if not has_images and os.path.isdir(other := os.path.join(root, variant)):
            files += [file for file in list_files(other) if file.lower().endswith(IMAGE_SUFFIXES)]
    return Tree(folder if all(file.startswith(folder) for file in files) else root, files)
