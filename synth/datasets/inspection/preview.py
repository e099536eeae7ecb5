"""Contact sheets and distribution plots of a data set."""

from __future__ import annotations

import logging
import os
import tempfile
from pathlib import Path

from synth.core.errors import SynthError
from synth.core.files import refuse_file_as_folder, write_atomic
from synth.core.frame import Modality
from synth.datasets.dataset import Dataset
from synth.datasets.inspection.plots import distribution_plots
from synth.datasets.inspection.sheets import contact_sheet, spread
from synth.datasets.inspection.statistics import Statistics
from synth.datasets.pixels.images import encode_image
from synth.datasets.problems import BadData, Problem
from synth.datasets.reader import open_dataset

TILES_PER_SHEET = 16
_MARKER = ".synth-preview"  # lists what an earlier preview wrote, which the next may replace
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

    `out` defaults to `NAME-preview` in the working directory, and is never inside the source.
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
    names = [*sheets, *(["distributions.png"] if dataset.classes else [])]
    marker = folder / _MARKER
    ours = set(marker.read_text().split()) if marker.is_file() else set()
    for name in names:
        if name not in ours and not overwrite and (folder / name).exists():
            raise SynthError(f"{folder / name} exists. Add --overwrite, or choose another --out.")
    write_atomic(marker, "\n".join(sorted({*ours, *names})))
    for name, indices in sheets.items():
        write_atomic(
            folder / name, encode_image(contact_sheet(dataset, indices), quality=92).content
        )
    if dataset.classes:
        plots = distribution_plots(_statistics(dataset))
        write_atomic(folder / names[-1], encode_image(plots, "png").content)
    for stale in folder.glob("sheet-*.jpg"):
        if stale.name in ours and stale.name not in names:
            stale.unlink()
    write_atomic(marker, "\n".join(names))
    return [folder / name for name in names]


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
