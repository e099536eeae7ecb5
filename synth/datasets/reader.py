"""Opening any source, with its format detected."""

from __future__ import annotations

import json
import logging
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

from synth.core.errors import SynthError
from synth.core.files import refuse_unfinished
from synth.core.frame import MODALITIES, Modality
from synth.datasets.camera_files import with_file_details
from synth.datasets.dataset import CameraFile, Dataset
from synth.datasets.discovery.pairing import ListedImage, Listing, assemble
from synth.datasets.discovery.places import Tree, list_files
from synth.datasets.formats import coco, dronevehicle, native, visdrone, voc, yolo
from synth.datasets.formats.records import EXPORT_REPORT, FORMAT_VERSION
from synth.datasets.pixels import video
from synth.datasets.pixels.decoding import Decoding
from synth.datasets.pixels.images import IMAGE_SUFFIXES
from synth.datasets.problems import BadData, read_text, warning

__all__ = ["Dataset", "open_dataset"]
_log = logging.getLogger(__name__)
_HIT_UAV_FOLDERS = ("normal_xml", "normal_json", "rotate_xml", "rotate_json")
_UNREAD_SUFFIXES = (".json", ".xml", ".csv", ".mat", ".heic", ".dng", ".avif", ".exr", ".npy")


def open_dataset(
    src: str | os.PathLike[str] | Dataset,
    read_as: Modality | None = None,
    quiet: bool = False,
    *,
    palette: str = "auto",
    radiometric: bool = False,
    keep_position: bool = False,
) -> Dataset:
    """List a data set's frames. Images and labels are read when a frame is asked for.

    A source with one camera is `ir` if its sampled images are all grey, and `rgb` otherwise;
    `read_as` overrides that. Unpaired images, orphan labels and the like are kept in
    `Dataset.problems`, and logged unless `quiet`.
    """
    if isinstance(src, Dataset):
        return src
    if read_as not in (None, *MODALITIES):
        raise SynthError(f"Cannot read a source as '{read_as}'. Use rgb or ir.")
    decoding = Decoding(palette, radiometric, keep_position)
    read_as = read_as or ("ir" if decoding.says_thermal else None)
    source = Path(os.path.abspath(os.path.expanduser(src)))
    if not source.exists():
        raise SynthError(f"{src} does not exist. Give a data set's folder, or a folder of images.")
    dataset: Dataset | None = native.read(source)
    if dataset and read_as and dataset.modalities == (MODALITIES[read_as == "rgb"],):
        as_told = [
            e._replace(pictures={read_as: next(iter(e.pictures.values()))}) for e in dataset.entries
        ]
        dataset = replace(dataset, entries=as_told)
    if dataset is None:
        refuse_unfinished(source)
        root, listing = _list_folder(str(source)) if source.is_dir() else _list_file(str(source))
        exported = _exported_modality(root)
        if exported == "rgbt" or listing.four_channels:
            listing.items = yolo.split_pages(listing.items)
        if listing.items:
            told = next((m for m in MODALITIES if m == (read_as or exported)), None)
            dataset = assemble(root, listing, told)
            if source.is_file() and listing.format in ("images", "video"):
                dataset = replace(dataset, root=source)
        elif listing.problems:
            raise SynthError(f"Found no images for {src}. {listing.problems[0]}")
    if not dataset:
        raise SynthError(f"Found no images or videos in {src}. Images are JPEG, PNG or TIFF.")
    dataset = with_file_details(dataset, decoding)
    if not quiet:
        first = {problem.kind: problem for problem in reversed(dataset.problems)}
        for kind, count in Counter(problem.kind for problem in dataset.problems).items():
            more = f" ({count - 1} more; `synth check` lists them)" if count > 1 else ""
            _log.warning("Warning: %s%s", first[kind], more)
    return dataset


def _exported_modality(root: str) -> str | None:
    """The camera that our own export says it wrote."""
    file = os.path.join(root, EXPORT_REPORT)
    try:
        report = json.loads(read_text(file, coco.MAX_JSON_BYTES))
        version, modality = int(report["format_version"]), report["modality"]
    except (BadData, ValueError, KeyError, TypeError, RecursionError):
        return None
    if version > FORMAT_VERSION:
        raise SynthError(f"A newer release wrote {file} (version {version}). Upgrade rgbt-synth.")
    return modality


def _plain(tree: Tree) -> Listing:
    listing = Listing(
        "images", [], [ListedImage(place, CameraFile(place.file)) for place in tree.images()]
    )
    videos = tree.places(*video.VIDEO_SUFFIXES)
    if videos:
        listing.format = "video"
    for place in videos:
        try:
            listing.items += video.frames(place)
        except BadData as error:
            listing.problems.append(error.problem)
    for file in tree.files(*_UNREAD_SUFFIXES):
        listing.problems.append(
            warning("unknown-file", file, "is in no known format and is not read")
        )
    return listing


def _tree(folder: str) -> Tree:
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


def _list_folder(folder: str) -> tuple[str, Listing]:
    """Where a folder holds labels in several formats, the first of this order is read."""
    tree = _tree(folder)
    configs = yolo.find_configs(tree)
    declared = yolo.read(tree, configs) if configs else None
    listing: Listing | None
    if declared and any(item.picture.labels for item in declared.items):
        listing = declared
    elif xml_files := voc.annotation_files(tree):
        listing = (dronevehicle if dronevehicle.is_layout(xml_files) else voc).read(tree, xml_files)
    elif (listing := coco.read(tree, coco.annotation_files(tree))) is None:
        if text_files := visdrone.annotation_files(tree):
            listing = visdrone.read(tree, text_files)
        else:
            listing = declared or yolo.read(tree, {}) or _plain(tree)
    return tree.root, listing


def _list_file(file: str) -> tuple[str, Listing]:
    folder, suffix = os.path.dirname(file), os.path.splitext(file)[1].lower()
    listing = None
    if suffix in (".yaml", ".yml") and yolo.names_classes(config := yolo.load_config(file)):
        listing = yolo.read(Tree(folder), {file: config}, named_file=True)
    elif suffix == ".json":
        if not (tree := Tree(folder)).files(*IMAGE_SUFFIXES):  # annotations/ beside the images
            tree = _tree(os.path.dirname(folder))
        folder, listing = tree.root, coco.read(tree, [file])
    elif suffix in (*IMAGE_SUFFIXES, *video.VIDEO_SUFFIXES):
        listing = _plain(Tree(folder, [file]))
    if listing is None:
        raise SynthError(
            f"{file} is not a data.yaml, a COCO file, an image or a video. Give the data set's "
            "folder, unpacked."
        )
    return folder, listing
