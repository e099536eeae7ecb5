"""`synth cyclegan translate`: labelled RGB in, labelled RGB and thermal pairs out."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Protocol

from cyclegan.gpus import runs_on_cpu
from cyclegan.masks import kind_of
from cyclegan.onnx_engine import ARCHITECTURE
from cyclegan.translator import Translator, find_model
from synth.backends.embedded import EmbeddedFrames
from synth.config.environments import load_config
from synth.config.layers import did_you_mean, validate
from synth.config.render import RenderConfig
from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.frame import Frame
from synth.datasets.fingerprint import source_paths
from synth.datasets.reader import Dataset, open_dataset
from synth.datasets.related import clip_indices
from synth.jobs.frame_job import FrameJob, run_frame_job
from synth.jobs.render import scene_length
from synth.jobs.source_frames import SourceFrame
from synth.runner.job import TORCH_WORKER_START_S, WORKER_START_S
from synth.runner.local_pool import usable_cores
from synth.runner.progress import announcer
from synth.runner.run import RunOptions, Summary
from synth.translate.frame import FrameTranslator
from synth.translate.likeness import likeness_of
from synth.translate.sources import DatasetLike, open_camera, plain_errors, render_manifest

MASK_METHODS = ("auto", "box", "maskrcnn")
MIN_ZOOM, MAX_ZOOM = 0.05, 8
MAX_GPU_WORKERS = 8  # by default; each holds about 1 GB on the card
_CAMERAS_OF = "campus"  # the environment whose cameras are those of drones
_log = logging.getLogger(__name__)


class Labeller(Protocol):
    """A detector. Its boxes are in the RGB view's pixels, and their ids index `classes`."""

    @property
    def classes(self) -> Sequence[str]: ...

    def __call__(self, frame: Frame) -> Boxes: ...


def translate_dataset(
    src: DatasetLike,
    out: Path | str,
    *,
    model: Path | str | None = None,
    signatures: bool = True,
    vary: bool | None = None,
    masks: str = "auto",
    daylight: bool = True,
    zoom: tuple[float, float] = (1, 1),
    like: DatasetLike | None = None,
    labeller: Labeller | None = None,
    labeller_name: str = "a detector",
    seed: int = 0,
    device: str | None = None,
    workers: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    ray: str | None = None,
    shard: str | None = None,
    progress: bool = False,
) -> Summary:
    """Give each RGB frame a thermal view with the same labels, or refine the one it has.

    `vary` changes the weather and the camera from frame to frame. It is on for the shipped model
    and off for others, which have learnt one camera's look. `zoom` resizes each pair and its labels
    by a factor from this range. `like` is thermal footage, whose camera and object sizes are then
    used. `labeller` labels a source that has no labels, and dataset.json names it. The summary
    counts `too_dark` and `relit` frames.
    """
    if masks not in MASK_METHODS:
        raise SynthError(f"Unknown mask method '{masks}'. {did_you_mean(masks, MASK_METHODS)}")
    if not MIN_ZOOM <= zoom[0] <= zoom[1] <= MAX_ZOOM:
        raise SynthError(f"--zoom takes LOW HIGH, in order, from {MIN_ZOOM} to {MAX_ZOOM}.")
    if like is not None and (tuple(zoom) != (1, 1) or vary is False):
        raise SynthError("--like sets the zoom and the camera, so it takes no --zoom or --no-vary.")
    if seed < 0:
        raise SynthError(f"The seed must be 0 or more, not {seed}.")
    with plain_errors():
        file = find_model(model)
        # Kernels are picked by thread count, and a frame must not depend on where it ran.
        translator = replace(Translator.load(file, "cpu"), device=device, threads=1)
        on_cpu = bool(ray) or runs_on_cpu(device)
        if masks == "maskrcnn":
            import_module("cyclegan.mask_rcnn")  # names a missing extra before anything is written
    if not on_cpu:
        workers = workers or min(usable_cores(), MAX_GPU_WORKERS)
    needs_torch = not on_cpu or masks == "maskrcnn" or translator.architecture != ARCHITECTURE
    options = RunOptions(workers, resume, overwrite, ray, shard, progress)

    refines = translator.refines
    dataset = open_camera(src, "ir" if refines else "rgb")
    if refines and (labeller or like is not None or tuple(zoom) != (1, 1)):
        raise SynthError(
            f"{file} refines thermal frames: it takes no --label-with, --like or --zoom."
        )
    if labeller:
        _refuse_relabelling(dataset)
    else:
        dataset.require_labels()
    classes = list(labeller.classes) if labeller else dataset.classes
    signatures = signatures and not refines
    vary = (model is None or like is not None if vary is None else vary) and not refines
    if signatures and not any(map(kind_of, classes)):
        reason = f"none of {', '.join(classes)} has one" if classes else "no labels"
        _log.warning("Warning: no thermal signatures will be added: %s.", reason)
    render = _render_of(dataset) if daylight and not refines else None
    footage = None if like is None else open_dataset(like)
    likeness = None if footage is None else likeness_of(footage, seed, announcer(progress))
    sensor = likeness.sensor if likeness else load_config(_CAMERAS_OF).thermal.sensor

    settings = {
        "model": file.name if model else "default",
        "model_sha256": hashlib.sha256(file.read_bytes()).hexdigest(),
        "refines": refines,
        "signatures": signatures,
        "vary": vary,
        "masks": masks,
        "zoom": list(zoom),
        "like": likeness and {"sensor": sensor.model_dump(), "sizes_px": likeness.sizes_px},
        "daylight": render is not None,
        "labels": f"model-labelled by {labeller_name}" if labeller else "from the source",
    }
    make = FrameTranslator(
        translator, classes, seed, signatures, sensor if vary else None, masks, render, zoom
    )
    if likeness:
        make = replace(make, like=likeness, clip_boxes=_clip_boxes(dataset, labeller))
    job = FrameJob.over(
        dataset,
        only=None if refines else "rgb",
        name="translate",
        make=make,
        keep=("rgb",),
        copy_maps=refines,
        classes=classes,
        settings=settings,
        seed=seed,
        group_size=scene_length(render.config) if render else 1,
        worker_start_s=TORCH_WORKER_START_S if needs_torch else WORKER_START_S,
    )
    job = replace(job, sources=[*job.sources, file, *(source_paths(footage) if footage else ())])
    if labeller:
        job = replace(job, load=partial(_labelled, job.load, labeller), load_in_driver=True)
    return run_frame_job(job, out, options)


def _clip_boxes(dataset: Dataset, labeller: Labeller | None) -> dict[str, Boxes]:
    """The objects in the middle frame of each clip."""
    middles = {clip: own[len(own) // 2] for (_, clip), own in clip_indices(dataset).items() if clip}
    return {
        clip: labeller(dataset[index]) if labeller else dataset.boxes(index, "rgb")
        for clip, index in middles.items()
    }


def _labelled(load: Callable[[int], SourceFrame], labeller: Labeller, number: int) -> SourceFrame:
    source = load(number)
    frame = source.frame
    view = replace(frame.views["rgb"], boxes=labeller(frame))
    frame = replace(frame, rgb=view, meta=frame.meta | {"labels": "model-labelled"})
    return replace(source, frame=frame)


def _refuse_relabelling(dataset: Dataset) -> None:
    if any(len(dataset.boxes(index, "rgb")) for index in range(len(dataset))):
        raise SynthError(
            f"{dataset.root} has labels, which a detector's would replace. Leave out --label-with, "
            "or give a folder of images alone."
        )


def _render_of(dataset: Dataset) -> EmbeddedFrames | None:
    """What can make the visible pictures of these scenes again."""
    manifest = render_manifest(dataset)
    if not manifest or manifest.get("config", {}).get("backend") != "embedded":
        return None
    if not any(dataset.meta(index).get("night") for index in range(len(dataset))):
        return None
    if not any("cameras" in dataset.meta(index) for index in range(len(dataset))):
        _log.warning(
            "Warning: an earlier release rendered %s, so its night frames cannot be lit by day, "
            "and are translated as they are. Render it again for better ones.",
            dataset.root,
        )
        return None
    origin = f"{dataset.root / 'dataset.json'} (add --no-daylight to do without it)"
    visible_only = manifest["config"] | {"modality": "rgb", "output": {"masks": True}}
    return EmbeddedFrames(validate(RenderConfig, visible_only, origin), manifest["seed"])
