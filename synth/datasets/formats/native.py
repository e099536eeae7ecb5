"""Reading our own layout. The images and YOLO labels are the truth; records add the detail."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.frame import MODALITIES, Frame, Modality
from synth.datasets.dataset import CameraFile, Dataset, UnknownLabels, are_unknown
from synth.datasets.discovery.listing import ListedImage, Listing
from synth.datasets.discovery.matching import match_labels
from synth.datasets.discovery.pairing import assemble
from synth.datasets.discovery.places import Tree, list_files
from synth.datasets.formats import records
from synth.datasets.formats.data_yaml import config_classes, load_config
from synth.datasets.formats.yolo_labels import YoloLabels
from synth.datasets.pixels.images import IMAGE_SUFFIXES, read_image, read_image_bytes
from synth.datasets.problems import Problem, bad_file, read_text
from synth.datasets.rows import ignore_class_id


@lru_cache(maxsize=2)  # a frame's two views and its meta ask for the same record in turn
def _parse_record(text: str) -> dict[str, Any]:
    record = json.loads(text)
    return {"meta": dict(record["meta"]), "views": dict(record["views"])}


def read_record(file: str) -> dict[str, Any]:
    """A frame that the user added by hand has no record."""
    if not os.path.exists(file):
        return {"meta": {}, "views": {}}
    try:
        return _parse_record(read_text(file))
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise bad_file("unreadable-label", file, "is not a frame record") from error


class RecordLabels(NamedTuple):
    rows: YoloLabels
    record_file: str
    modality: Modality

    @property
    def file(self) -> str:
        return self.rows.file

    def read(self, size_px: tuple[int, int], problems: list[Problem]) -> Boxes:
        text = read_text(self.file) if os.path.exists(self.file) else ""
        views = read_record(self.record_file)["views"]
        if (view := views.get(self.modality)) is None:
            return self.rows.parse(text, size_px, problems)
        try:
            holder = views["rgb"] if view["boxes"] == "rgb" else view
            stored, (width, height) = records.boxes_from_json(holder["boxes"]), view["size_px"]
            if (width, height) != size_px:
                stored = stored.scaled(size_px[0] / width, size_px[1] / height)
            unedited = zlib.crc32(text.replace("\r\n", "\n").encode()) == view["label_crc32"]
        except (ValueError, KeyError, TypeError, AttributeError, ZeroDivisionError) as error:
            raise bad_file("unreadable-label", self.record_file, "is not a frame record") from error
        if unedited and stored.class_id.max(initial=-1) < self.rows.class_count:
            return stored
        edited = self.rows.parse(text, size_px, problems)
        if are_unknown(stored, size_px):  # the user has labelled it since
            return edited
        unwritten = stored.ignore & (stored.class_id != self.rows.ignore_id)
        regions = stored[unwritten & (stored.class_id < self.rows.class_count)]
        return Boxes(
            np.concatenate([edited.xyxy, regions.xyxy]),
            np.concatenate([edited.class_id, regions.class_id]),
            np.concatenate([edited.ignore, regions.ignore]),
        )


class NativeDataset(Dataset):
    """Adds the records' meta, masks, depth and temperature."""

    def record_file(self, index: int) -> str:
        entry = self.entries[index]
        return os.path.join(self.root, records.record_path(entry.split, entry.stem))

    def label_files(self, index: int) -> list[str]:
        return [*super().label_files(index), self.record_file(index)]

    def _whole_meta(self, index: int, read_tags: bool) -> dict[str, Any]:
        return self.entries[index].meta | read_record(self.record_file(index))["meta"]

    def _pixels_file(self, index: int, modality: Modality) -> str:
        """The picture at its full depth, unless the user has edited its 8-bit copy."""
        entry = self.entries[index]
        file, labels, _ = entry.pictures[modality]
        written_as = labels.modality if isinstance(labels, RecordLabels) else modality
        for suffix in records.DEEP_SUFFIXES if file.endswith(".png") else ():
            deep = os.path.join(
                self.root, records.deep_path(written_as, entry.split, entry.stem, suffix)
            )
            if os.path.exists(deep):
                view = read_record(self.record_file(index))["views"].get(written_as)
                written = view.get("image_crc32") if isinstance(view, dict) else None
                return deep if written == zlib.crc32(read_image_bytes(file)) else file
        return file

    def _optional_image(self, relative: str) -> np.ndarray | None:
        file = self.root / relative
        return read_image(file) if file.exists() else None

    def mask(self, index: int, modality: Modality) -> np.ndarray | None:
        entry = self.entries[index]
        return self._optional_image(records.mask_path(modality, entry.split, entry.stem))

    def __getitem__(self, index: int) -> Frame:
        frame = super().__getitem__(index)
        centikelvin = self._optional_image(records.temperature_path(frame.split, frame.stem))
        return replace(
            frame,
            depth_m=self._optional_image(records.depth_path(frame.split, frame.stem)),
            temperature_k=None
            if centikelvin is None
            else centikelvin.astype(np.float32) / records.CENTIKELVIN_PER_K,
        )


def list_some(root: Path, classes: list[str], frames: Iterable[tuple[str, str]]) -> NativeDataset:
    """Only the frames with these splits and stems, however many the folder holds."""
    folder, names = os.path.abspath(root), []
    for (split, stem), modality in product(frames, MODALITIES):
        for path in (records.image_path, records.unlabelled_path):
            names += [path(modality, split, stem, suffix) for suffix in IMAGE_SUFFIXES]
        names.append(records.label_path(modality, split, stem))
    files = (os.path.normpath(os.path.join(folder, name)) for name in names)
    return _assemble(Tree(folder, filter(os.path.exists, files)), classes)


def _list_all(root: Path, classes: list[str], modalities: tuple[Modality, ...]) -> NativeDataset:
    folder = os.path.abspath(root)
    names = "images", "labels", records.UNLABELLED
    kinds = [os.path.join(folder, modality, name) for modality in modalities for name in names]
    files = [file for kind in kinds if os.path.isdir(kind) for file in list_files(kind)]
    return _assemble(Tree(folder, files), classes)


def _assemble(tree: Tree, classes: list[str]) -> NativeDataset:
    folder = tree.root
    problems: list[Problem] = []
    aside = tuple(os.path.join(folder, m, records.UNLABELLED, "") for m in MODALITIES)
    pictures = [place for place in tree.images() if not place.file.startswith(aside)]
    labels = [place for place in tree.places(".txt") if place.stem != "classes"]
    ignore_id = ignore_class_id(classes)
    items = [
        ListedImage(place._replace(folder=""), CameraFile(place.file, UnknownLabels()))
        for place in tree.images()
        if place.file.startswith(aside)
    ]
    for place, file in zip(pictures, match_labels(pictures, labels, problems), strict=True):
        record = os.path.join(folder, records.record_path(place.split or "train", place.stem))
        rows = YoloLabels(file or "", len(classes), ignore_id)
        items.append(
            ListedImage(
                place, CameraFile(place.file, RecordLabels(rows, record, place.modality or "ir"))
            )
        )
    only = items[0].place.modality if items else "ir"
    found = assemble(folder, Listing("native", classes, items, problems), only)
    return NativeDataset(found.root, found.format, classes, found.entries, problems)


def read_manifest(root: Path) -> dict[str, Any] | None:
    """The dataset.json of `root`, if it is ours."""
    file = root / records.MANIFEST
    if not file.is_file() or not any((root / modality).is_dir() for modality in MODALITIES):
        return None
    try:
        manifest = json.loads(read_text(file, 2 << 30))
    except (ValueError, RecursionError) as error:
        raise SynthError(f"{file} is not valid JSON: {error}") from error
    if not isinstance(manifest, dict) or "format_version" not in manifest:
        return None
    if manifest["format_version"] not in range(1, records.FORMAT_VERSION + 1):
        raise SynthError(
            f"{file} has format version {manifest['format_version']}, and this release reads up to "
            f"{records.FORMAT_VERSION}. Upgrade rgbt-synth."
        )
    return manifest


def read(source: Path) -> NativeDataset | None:
    """Open our output, or one camera of it: DIR, DIR/ir or DIR/ir/data.yaml."""
    folder = source.parent if source.name in ("data.yaml", records.MANIFEST) else source
    root, modalities = folder, MODALITIES
    if (manifest := read_manifest(root)) is None and folder.name in MODALITIES:
        root, modalities = folder.parent, tuple(m for m in MODALITIES if m == folder.name)
        manifest = read_manifest(root)
    if manifest is None:
        return None
    classes = manifest.get("classes")
    if not isinstance(classes, list) or not all(isinstance(name, str) for name in classes):
        raise SynthError(f"{root / records.MANIFEST}: `classes` must be a list of names.")
    # A class renamed or added in data.yaml is what the user's trainer sees, so we follow it.
    configs = [str(root / modality / "data.yaml") for modality in modalities]
    named = [config_classes(file, load_config(file)) for file in configs if os.path.isfile(file)]
    edited = [names for names in named if names != (classes or ["object"])]
    return _list_all(root, edited[0] if edited else classes, modalities)
