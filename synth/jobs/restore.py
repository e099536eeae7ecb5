"""`synth restore`: the restoration of `augment` on frames and data sets."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import augment
from synth.core.errors import as_synth_error
from synth.core.frame import MODALITIES, Frame
from synth.datasets.dataset import Dataset
from synth.datasets.reader import open_dataset
from synth.jobs.frame_job import FrameJob, run_frame_job
from synth.jobs.no_data import split_no_data, with_no_data
from synth.runner.run import RunOptions, Summary


def restore_frame(frame: Frame, always: bool = False) -> Frame:
    """A restored copy with the same labels, and each sensor's steps in `meta["restoration"]`."""
    views: dict[str, Any] = {}
    record = {}
    for sensor, view in frame.views.items():
        filled, no_data = split_no_data(view.image)
        with as_synth_error(augment.AugmentError, f"Frame {frame.stem}: "):
            image, record[sensor] = augment.restore(filled, always)
        views[sensor] = (
            replace(view, image=with_no_data(image, no_data)) if record[sensor] else view
        )
    return replace(frame, **views, meta={**frame.meta, "restoration": record})


def _restore_item(always: bool, _index: int, frame: Frame) -> tuple[Frame, Counter[str]]:
    frame = restore_frame(frame, always)
    names = {step["name"] for steps in frame.meta["restoration"].values() for step in steps}
    return frame, Counter(f"restoration/{name}" for name in names or ["unchanged"])


def restore_dataset(
    src: Path | str | Dataset,
    out: Path | str,
    *,
    always: bool = False,
    workers: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    ray: str | None = None,
    shard: str | None = None,
    progress: bool = False,
) -> Summary:
    """Write a restored copy of `src`. The arguments are the flags of `synth restore`."""
    dataset = open_dataset(src)
    dataset.require_labels()
    job = FrameJob.over(
        dataset,
        name="restore",
        make=partial(_restore_item, always),
        keep=MODALITIES,
        copy_maps=True,
        settings={"always": always},
        image_format="png",
    )
    return run_frame_job(job, out, RunOptions(workers, resume, overwrite, ray, shard, progress))
