"""Opening any source, with its format detected."""

from __future__ import annotations

import logging
import os
from collections import Counter
from pathlib import Path

from synth.core.errors import SynthError
from synth.core.frame import MODALITIES, Modality
from synth.datasets import native_reader, yolo
from synth.datasets.dataset import Dataset, Picture
from synth.datasets.images import IMAGE_SUFFIXES
from synth.datasets.layout import Tree
from synth.datasets.pairing import Item, Listing, assemble

__all__ = ["Dataset", "open_dataset"]
_log = logging.getLogger(__name__)


def open_dataset(
    src: str | os.PathLike[str] | Dataset, read_as: Modality | None = None, quiet: bool = False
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
    source = Path(os.path.abspath(os.path.expanduser(src)))
    if not source.exists():
        raise SynthError(f"{src} does not exist. Give a data set's folder, or a folder of images.")
    dataset: Dataset | None = native_reader.read(source)
    if dataset is None:
        root = str(source if source.is_dir() else source.parent)
        listing = _list_folder(Tree(root)) if source.is_dir() else _list_file(str(source))
        dataset = assemble(root, listing, read_as) if listing.items else None
        if dataset is None and listing.problems:
            raise SynthError(f"Found no images for {src}. {listing.problems[0]}")
    if not dataset:
        raise SynthError(f"Found no images or videos in {src}. Images are JPEG, PNG or TIFF.")
    if not quiet:
        first = {problem.kind: problem for problem in reversed(dataset.problems)}
        for kind, count in Counter(problem.kind for problem in dataset.problems).items():
            more = f" ({count - 1} more; `synth check` lists them)" if count > 1 else ""
            _log.warning("Warning: %s%s", first[kind], more)
    return dataset


def _plain(tree: Tree) -> Listing:
    return Listing("images", [], [Item(place, Picture(place.file)) for place in tree.images()])


def _list_folder(tree: Tree) -> Listing:
    return yolo.read(tree, yolo.find_configs(tree)) or _plain(tree)


def _list_file(file: str) -> Listing:
    folder, suffix = os.path.dirname(file), os.path.splitext(file)[1].lower()
    listing = None
    if suffix in (".yaml", ".yml"):
        listing = yolo.read(Tree(folder), {file: yolo.load_config(file)}, named_file=True)
    elif suffix in IMAGE_SUFFIXES:
        listing = _plain(Tree(folder, [file]))
    if listing is None:
        raise SynthError(
            f"{file} is not a data.yaml, a COCO file, an image or a video. Give the data set's "
            "folder, unpacked."
        )
    return listing
