"""Contact sheets and distribution plots of a data set."""

from __future__ import annotations

import logging
import os
import re
import tempfile
from pathlib import Path

from synth.core.errors import SynthError
from synth.core.files import refuse_file_as_folder
from synth.core.frame import Modality
from synth.datasets.dataset import Dataset
from synth.datasets.inspection.plots import distribution_plots
from synth.datasets.inspection.sheets import contact_sheet, spread
from synth.datasets.inspection.statistics import Statistics
from synth.datasets.pixels.images import encode_image
from synth.datasets.problems import BadData, Problem
from synth.datasets.reader import open_dataset
from synth.runner.output_folder import add_files

TILES_PER_SHEET = 16
_PLOTS = "distributions.png"
_OLD_MARKER = ".synth-preview"  # in which release 0.1.0 listed its files
_log = logging.getLogger(__name__)


def preview_dataset(
    src: str | os.PathLike[str] | Dataset,
    out: str | os.PathLike[str] | None = None,
    *,
    frames: int = 32,
    split: str | None = None,
    read_as: Modality | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write sheets of `frames` evenly spaced frames, and plots of all labels. Returns the files.

    `out` defaults to `NAME-preview` in the working directory, and is never inside the source. An
    earlier preview is always replaced and other files never are, so `overwrite` changes nothing.
    """
    whole = open_dataset(src, read_as)
    dataset = whole.select(split)
    if not dataset:
        raise SynthError(f"{whole.root} has no split '{split}'. It has: {', '.join(whole.splits)}.")
    if frames < 1:
        raise SynthError(f"--frames must be at least 1, not {frames}.")
    folder = _folder(whole.root, out)
    refuse_file_as_folder(folder)

    chosen = spread(len(dataset), frames)
    step = TILES_PER_SHEET // len(dataset.modalities)
    sheets = {
        f"sheet-{start // step + 1:02d}.jpg": chosen[start : start + step]
        for start in range(0, len(chosen), step)
    }
    files = {
        name: encode_image(contact_sheet(dataset, indices), quality=92).content
        for name, indices in sheets.items()
    }
    if dataset.classes:
        files[_PLOTS] = encode_image(distribution_plots(_statistics(dataset)), "png").content
    marker = folder / _OLD_MARKER
    earlier = marker.read_text().split() if marker.is_file() else []
    ours = [name for name in earlier if re.fullmatch(r"sheet-\d+\.jpg|distributions\.png", name)]
    add_files(
        folder,
        files,
        overwrite=True,
        replaces=["sheet-*.jpg", _PLOTS],
        inherited=[_OLD_MARKER, *ours],
    )
    return [folder / name for name in files]


def _folder(source: Path, out: str | os.PathLike[str] | None) -> Path:
    """Pictures inside the source would be read as its frames from then on."""
    folder = Path(f"{source.name}-preview" if out is None else out).expanduser()
    if not folder.resolve().is_relative_to(source.resolve()):
        return folder
    if out is None:
        return Path(tempfile.mkdtemp(prefix=f"{folder.name}-"))
    raise SynthError(f"--out {out} is inside the source {source}. Choose a folder outside it.")


def _statistics(dataset: Dataset) -> Statistics:
    statistics = Statistics(dataset.classes)
    problems: list[Problem] = []
    for index in range(len(dataset)):
        modality = dataset.labelled_modality(index, prefer="rgb")
        try:
            size_px = dataset.size_px(index, modality)
            statistics.add(dataset.boxes(index, modality, size_px, problems), size_px)
        except BadData as error:
            problems.append(error.problem)
    if errors := [problem for problem in problems if problem.severity == "error"]:
        _log.warning("Warning: %s (`synth check` lists all %d errors)", errors[0], len(errors))
    return statistics
