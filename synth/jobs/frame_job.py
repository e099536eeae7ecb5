"""Jobs whose items are frames, written in our own layout."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from synth.core.frame import Frame, Modality
from synth.datasets.dataset import Dataset
from synth.datasets.export import native
from synth.datasets.fingerprint import fingerprint, source_paths
from synth.datasets.pixels.images import JPEG_QUALITY, Encoded, ImageFormat
from synth.jobs.source_frames import FrameReader, SourceFrame
from synth.runner.job import WORKER_START_S
from synth.runner.run import ItemResult, Job, RunOptions, Summary, run_job


class Made(NamedTuple):
    """A frame with what goes with it. `make` may return a plain tuple, or only the frame."""

    frame: Frame
    counts: Mapping[str, int] = {}
    originals: Mapping[Modality, Encoded | None] = {}  # the bytes of views that did not change
    files: Mapping[str, bytes] = {}  # to write as they are


@dataclass(frozen=True)
class FrameJob:
    """Frame `i` is `make(load(i))`. Fields that `Job` also has mean the same here."""

    name: str
    count: int
    make: Callable[[Any], Any]
    classes: Sequence[str]
    settings: Mapping[str, Any]  # saved in dataset.json as `config`
    seed: int | None = None
    load: Callable[[int], Any] = int
    sources: Sequence[Path] = ()
    fingerprints: Mapping[str, str] = field(default_factory=dict)  # of inputs a resume must match
    image_format: ImageFormat = "jpeg"
    quality: int = JPEG_QUALITY
    group_size: int = 1
    load_in_driver: bool = False
    slow_start: bool = False
    worker_start_s: float = WORKER_START_S

    @classmethod
    def over(
        cls,
        dataset: Dataset,
        *,
        make: Callable[[int, Frame], Any],
        keep: Sequence[Modality] = (),
        only: Modality | None = None,
        copy_maps: bool = False,
        **fields: Any,
    ) -> "FrameJob":
        """A job that turns each frame of `dataset` into `make(index, frame)`.

        A view in `keep` whose image `make` hands back as it came is copied, not encoded again.
        With `only`, which every frame must have, the other camera is not decoded. With
        `copy_maps`, `make` gets no masks, depth or temperature, and their files are copied.
        """
        fields.setdefault("classes", dataset.classes)
        return cls(
            **fields,
            count=len(dataset),
            load=FrameReader(dataset, dataset.select(modality=only), keep, copy_maps),
            make=partial(_remake, make),
            sources=source_paths(dataset),
            fingerprints={"source": fingerprint(dataset)},
        )


def run_frame_job(job: FrameJob, out: Path | str, options: RunOptions | None = None) -> Summary:
    """Write the frames, then data.yaml, dataset.json and preview.jpg."""
    root = Path(out).expanduser()
    info = {"command": job.name, "seed": job.seed, "config": job.settings}
    identity = {"seed": job.seed, "classes": list(job.classes), **job.settings, **job.fingerprints}
    items = Job(
        job.name,
        job.count,
        partial(_encode, job.make, list(job.classes), job.image_format, job.quality),
        identity,
        load=job.load,
        finish=lambda _: native.dataset_files(root, job.classes, info),
        finish_reads_output=True,
        sources=job.sources,
        group_size=job.group_size,
        load_in_driver=job.load_in_driver,
        slow_start=job.slow_start,
        worker_start_s=job.worker_start_s,
    )
    return run_job(items, root, options)


def as_made(result: Any) -> Made:
    return Made(result) if isinstance(result, Frame) else Made(*result)


def _remake(make: Callable[[int, Frame], Any], source: SourceFrame) -> Made:
    made, before = as_made(make(source.index, source.frame)), source.frame.views
    unchanged = {
        name: source.original(name)
        for name, view in made.frame.views.items()
        if name in before and view.image is before[name].image
    }
    return made._replace(originals=unchanged, files=source.files)


def _encode(
    make: Callable[[Any], Any], classes: list[str], format: ImageFormat, quality: int, item: Any
) -> ItemResult:
    frame, own_counts, originals, copied = as_made(make(item))
    # A pair's objects count once: by the thermal view, unless only the other has labels.
    views = list(frame.views.values())
    boxes = next((view for view in views[::-1] if not view.boxes.ignore.all()), views[-1]).boxes
    counts = Counter({"frames": 1, f"split/{frame.split}": 1, "ignored": int(boxes.ignore.sum())})
    counts["night"] = int(bool(frame.meta.get("night")))
    counts.update(f"boxes/{classes[class_id]}" for class_id in boxes.class_id[~boxes.ignore])
    counts.update(own_counts)
    files = native.frame_files(frame, classes, format, quality, originals)
    return ItemResult({**copied, **files}, +counts)
