"""Opening any source, with its format detected."""

from __future__ import annotations

import logging
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from synth.core.errors import SynthError
from synth.core.files import refuse_unfinished
from synth.core.frame import MODALITIES, Modality
from synth.datasets.camera_files import with_file_details
from synth.datasets.dataset import Dataset
from synth.datasets.discovery.choices import FileChoice, Patterns
from synth.datasets.discovery.pairing import assemble
from synth.datasets.formats import data_yaml, native, yolo
from synth.datasets.formats.records import EXPORT_REPORT, FORMAT_VERSION
from synth.datasets.pixels.decoding import Decoding
from synth.datasets.problems import MAX_SET_BYTES, BadData, read_json, warning
from synth.datasets.survey import Instructions, Survey

__all__ = ["Dataset", "open_dataset"]
_log = logging.getLogger(__name__)


def open_dataset(
    src: str | os.PathLike[str] | Dataset,
    read_as: Modality | None = None,
    quiet: bool = False,
    *,
    rgb_files: Patterns = None,
    ir_files: Patterns = None,
    labels: Patterns = None,
    lists: Patterns = None,
    palette: str = "auto",
    radiometric: bool = False,
    keep_position: bool = False,
) -> Dataset:
    """List a data set's frames. Images and labels are read when a frame is asked for.

    The keywords are the flags that docs/datasets.md describes. Unpaired images, orphan labels and
    the like are kept in `Dataset.problems`. They are logged, and a declared split that is missing
    is raised, unless `quiet` says that the caller deals with them.
    """
    if isinstance(src, Dataset):
        return src
    if read_as not in (None, *MODALITIES):
        raise SynthError(f"Cannot read a source as '{read_as}'. Use rgb or ir.")
    decoding = Decoding(palette, radiometric, keep_position)
    cameras = FileChoice("--rgb-files", rgb_files), FileChoice("--ir-files", ir_files)
    given = Instructions(
        dict(zip(MODALITIES, cameras, strict=True)),
        FileChoice("--labels", labels),
        FileChoice("--lists", lists),
        one_camera=read_as is not None,
    )
    read_as = read_as or ("ir" if decoding.says_thermal else None)
    source = Path(os.path.abspath(os.path.expanduser(src)))
    if not source.exists():
        raise SynthError(f"{src} does not exist. Give a data set's folder, or a folder of images.")
    dataset = _read_own(source, given, read_as) or _read_other(source, given, read_as)
    if not dataset:
        errors = [problem for problem in dataset.problems if problem.severity == "error"]
        if dataset.problems:
            raise SynthError(f"No frame of {src} can be read. {(errors or dataset.problems)[0]}")
        raise SynthError(f"Found no images or videos in {src}. Images are JPEG, PNG or TIFF.")
    dataset = with_file_details(dataset, decoding)
    if not quiet:
        _report(dataset)
    return dataset


def _report(dataset: Dataset) -> None:
    for problem in dataset.problems:
        if (problem.kind, problem.severity) == ("missing-split", "error"):
            raise BadData(problem)
    first = {problem.kind: problem for problem in reversed(dataset.problems)}
    for kind, count in Counter(problem.kind for problem in dataset.problems).items():
        more = f" ({count - 1} more; `synth check` lists them)" if count > 1 else ""
        _log.warning("Warning: %s%s", first[kind], more)


def _read_own(source: Path, given: Instructions, read_as: Modality | None) -> Dataset | None:
    dataset: Dataset | None = native.read(source)
    if not dataset or any((*given.cameras.values(), given.labels, given.lists)):
        return None
    for camera in dataset.modalities:
        file = dataset.root / camera / "data.yaml"
        if data_yaml.has_edited_paths(str(file), dataset.splits):
            if source in (file, file.parent):
                return _with_records(_read_other(file, given, read_as or camera), dataset)
            message = "names other splits than the folders. To follow it, give it as the source"
            dataset.problems.append(warning("unused-list", str(file), message))
    if read_as and dataset.modalities == (MODALITIES[read_as == "rgb"],):
        entries = dataset.entries
        as_told = [e._replace(pictures={read_as: next(iter(e.pictures.values()))}) for e in entries]
        dataset = replace(dataset, entries=as_told)
    return dataset


def _with_records(declared: Dataset, own: Dataset) -> Dataset:
    """Give the frames that we wrote their recorded labels and meta."""
    written = {
        picture.file: (index, picture)
        for index, entry in enumerate(own.entries)
        for picture in entry.pictures.values()
    }
    for row, entry in enumerate(declared.entries):
        for camera, (file, _, _) in entry.pictures.items():
            if file in written:
                index, entry.pictures[camera] = written[file]
                declared.entries[row] = entry._replace(meta=own.meta(index))
    return declared


def _read_other(source: Path, given: Instructions, read_as: Modality | None) -> Dataset:
    refuse_unfinished(source)
    survey = Survey(str(source), given)
    exported = _export_report(survey.root)
    listing = survey.listing(exported.get("format"))
    four_channels = any(config.get("channels") == 4 for config in survey.configs.values())
    if exported.get("modality") == "rgbt" or four_channels:
        listing.items = yolo.split_pages(listing.items)
    told = read_as or survey.named_camera or exported.get("modality")
    dataset = assemble(survey.root, listing, next((m for m in MODALITIES if m == told), None))
    is_one_picture = any(item.place.file == str(source) for item in listing.items[:1])
    return replace(dataset, root=source) if is_one_picture else dataset


def _export_report(root: str) -> dict[str, Any]:
    """What our own export says it wrote, or nothing."""
    file = os.path.join(root, EXPORT_REPORT)
    try:
        report = read_json(file, MAX_SET_BYTES)
        version = int(report["format_version"])
    except (BadData, ValueError, KeyError, TypeError):
        return {}
    if version > FORMAT_VERSION:
        raise SynthError(f"A newer release wrote {file} (version {version}). Upgrade rgbt-synth.")
    return report
