"""`synth train`: from any labelled source to a model's folder."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from synth.config.layers import Overrides, did_you_mean, validate
from synth.core.errors import SynthError, needs_extra
from synth.core.files import write_atomic
from synth.core.frame import MODALITIES, Modality
from synth.datasets.dataset import Dataset
from synth.datasets.inspection.sheets import spread
from synth.detect.recipe import Recipe, load_recipe
from synth.detect.sources import (
    Source,
    frame_mark,
    frame_marks,
    labels_crc32,
    open_source,
    split_by_scene,
    with_views,
)
from synth.detect.spec import PARTS, STRIDE_PX, VIEWS, Spec
from synth.runner.job import RunOptions

with needs_extra("detect"):
    import torch

    from synth.detect import storage
    from synth.detect.detector import LateFusion, load_member, read_model
    from synth.detect.devices import pick_devices
    from synth.detect.fusion import Selector
    from synth.detect.network import Network
    from synth.detect.pretrained import read_start, transfer
    from synth.detect.train_selector import train_selector
    from synth.detect.trainer import Run, fit

MAX_DEFAULT_SIZE_PX = 1280
IAN_HOLD_OUT = 0.2
MIN_TRANSFER = 0.1  # with less, the layers that fit do so by chance
_log = logging.getLogger(__name__)


def train_detector(
    src: Source,
    out: Path | str,
    *,
    model: str = "yolov8n",
    modality: str | None = None,
    epochs: int | None = None,
    batch: int | None = None,
    image_size: int | None = None,
    preset: str | Path | None = None,
    overrides: Overrides = None,
    weights: Path | str | None = None,
    rgb_model: Path | str | None = None,
    ir_model: Path | str | None = None,
    read_as: Modality | None = None,
    device: str | int | None = None,
    workers: int | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> Path:
    """Train on the `train` split of `src`, and return the model's folder.

    `modality` defaults to every camera that `src` has. `weights` is a model to start from. For
    `ian`, `rgb_model` and `ir_model` are trained detectors to wrap; those not given are trained.
    """
    RunOptions(workers, resume, overwrite)  # refuses contradictory flags
    if seed < 0:
        raise SynthError(f"--seed must be 0 or more, not {seed}.")
    folder, devices = Path(out).expanduser(), pick_devices(device)
    recipe = load_recipe(preset, overrides, epochs=epochs, batch=batch, image_size=image_size)
    recipe.distortions()
    if recipe.batch % len(devices):
        raise SynthError(f"--batch {recipe.batch} must be a multiple of the {len(devices)} GPUs.")
    given = {"weights": weights, "rgb": rgb_model, "ir": ir_model}
    paths = {name: Path(path).expanduser() for name, path in given.items() if path is not None}
    for path in paths.values():
        if path.resolve().is_relative_to(folder.resolve()):
            raise SynthError(f"--out {folder} holds the input {path}. Choose another folder.")
    wrapped = {name: paths[name] for name in MODALITIES if name in paths}
    if wrapped and model != "ian":
        raise SynthError("--rgb-model and --ir-model are for --model ian.")

    source = open_source(src, read_as)
    modality = _choose_modality(model, modality, source)
    source = with_views(source, modality, "yolov8n and egd train on one camera by default.")
    spec = _make_spec(model, modality, source, recipe)
    train, held_out = source.select("train"), source.subset([])
    if share := recipe.hold_out or (IAN_HOLD_OUT if model == "ian" and len(wrapped) < 2 else 0):
        train, held_out = split_by_scene(train, share, seed)
    val = source.select("val")
    if recipe.patience and not len(val):
        raise SynthError(
            f"Patience needs a val split, and {source.root} has none. Add --set patience=null."
        )
    start = read_start(paths["weights"]) if "weights" in paths else None
    run = Run(
        folder,
        spec,
        recipe,
        train,
        val,
        frame_marks(train),
        seed,
        devices,
        workers,
        start,
        progress,
    )
    training = {
        "frames": len(train),
        "labels_crc32": labels_crc32(train),
        "seed": seed,
        "started_from": {name: path.name for name, path in paths.items()},
        "recipe": recipe.model_dump(),
    }
    if model == "ian":
        held_out = _selector_frames(source, held_out, wrapped, recipe)
    if len(wrapped) < 2:
        _require_labels(train, spec)
    if start is not None:
        _require_fit(start, spec, paths["weights"])
    try:
        with storage.claim(folder, spec, training, resume, overwrite):
            if (folder / storage.WEIGHTS).exists():
                run.say(f"{folder} is already trained.")
            elif model == "ian":
                _fit_late_fusion(run, held_out, wrapped, training)
            else:
                fit(run)
    except torch.OutOfMemoryError as error:
        raise SynthError(
            f"The GPU's memory is too small for --batch {recipe.batch}. Lower it, or --set crop=, "
            "and add --overwrite."
        ) from error
    return folder


def _choose_modality(model: str, modality: str | None, source: Dataset) -> str:
    if model not in PARTS:
        raise SynthError(f"Unknown --model '{model}'. {did_you_mean(model, PARTS)}")
    if modality not in (None, *VIEWS):
        raise SynthError(f"Unknown --modality '{modality}'. Choose from: {', '.join(VIEWS)}.")
    if model in ("vifm", "ian"):
        if modality not in (None, "rgbt"):
            raise SynthError(f"--model {model} always takes both cameras. Leave out --modality.")
        return "rgbt"
    return modality or ("rgbt" if len(source.modalities) == 2 else source.modalities[0])


def _make_spec(model: str, modality: str, source: Dataset, recipe: Recipe) -> Spec:
    train = source.select("train")
    if not len(train) or not source.target_classes:
        raise SynthError(f"{source.root} has no labelled train frames to learn from.")
    sizes_px = np.array(
        [
            [train.size_px(index, name) for name in VIEWS[modality]]
            for index in spread(len(train), 50)
        ]
    )
    if np.ptp(np.log(sizes_px[..., 0] / sizes_px[..., 1]), 1).max() > 0.05:
        _log.warning(
            "Warning: the two cameras' pictures differ in shape. "
            "Fusion stretches RGB over the thermal frame, so both must show the same view."
        )
    own_px = np.median(sizes_px[:, -1].max(1)).clip(2 * STRIDE_PX, MAX_DEFAULT_SIZE_PX)
    values = recipe.model_dump(include={"width", "stretch_ir", "restore"}) | {
        "model": model,
        "modality": modality,
        "classes": source.target_classes,
        "parts": recipe.parts_of(model),
        "image_size": recipe.image_size or int(own_px),
    }
    return validate(Spec, values, str(source.root))


def _require_labels(train: Dataset, spec: Spec) -> None:
    for name in MODALITIES if spec.model == "ian" else [spec.reference]:
        if not any(len(train.boxes(index, name).targets) for index in range(len(train))):
            raise SynthError(f"The {name} train frames of {train.root} have no labelled objects.")


def _require_fit(start: dict[str, torch.Tensor], spec: Spec, path: Path) -> None:
    if spec.model == "ian":
        spec = spec.model_copy(update={"model": "yolov4", "modality": "rgb"})
    if transfer(Network(spec), start) < MIN_TRANSFER:
        raise SynthError(
            f"--weights {path} does not fit {spec.model}. Give weights of the same model and "
            "width; yolov8n, egd and vifm also take stock YOLOv8n's."
        )


def _selector_frames(
    source: Dataset, held_out: Dataset, wrapped: dict[Modality, Path], recipe: Recipe
) -> Dataset:
    """Frames that neither detector has trained on, or will."""
    seen: set[int] = set()
    for name, path in wrapped.items():
        member = load_member(path, name, torch.device("cpu"))
        if not {*map(str.casefold, member.classes)} & {*map(str.casefold, source.target_classes)}:
            raise SynthError(f"{path} knows none of the classes of {source.root}.")
        seen |= member.trained_on
    frames = source.select(recipe.selector_split)
    if len(wrapped) < 2 and recipe.selector_split == "train":
        frames = held_out
    frames = frames.subset(
        index
        for index in range(len(frames))
        if not any(frame_mark(frames, index, name) in seen for name in MODALITIES)
    )
    if not len(frames):
        raise SynthError(
            f"The selector needs frames that neither detector trained on, and the "
            f"{recipe.selector_split} split of {source.root} has none. Give other frames, train "
            "the detectors with --set hold_out=0.2, or --set selector_split=val."
        )
    return frames


def _fit_late_fusion(
    run: Run, frames: Dataset, wrapped: dict[Modality, Path], training: dict[str, Any]
) -> None:
    for name in MODALITIES:
        folder = run.folder / name
        if (folder / storage.WEIGHTS).exists():
            continue
        if name in wrapped:
            spec, weights, marks = read_model(wrapped[name])
            storage.write_manifest(folder, spec, {"copied_from": wrapped[name].name})
            storage.write_weights(folder, weights, marks)
        else:
            run.say(f"Training the {name} detector.")
            spec = run.spec.model_copy(update={"model": "yolov4", "modality": name})
            storage.write_manifest(folder, spec, training)
            train, val = (dataset.select(modality=name) for dataset in (run.train, run.val))
            fit(replace(run, folder=folder, spec=spec, train=train, val=val))

    run.say(f"Training the selector on {len(frames):,} frames.")
    members = {name: load_member(run.folder / name, name, run.devices[0]) for name in MODALITIES}
    torch.manual_seed(run.seed)
    detector = LateFusion(run.spec, members, Selector(), 0.0)
    wins = train_selector(detector, frames)
    run.say("RGB did better on {rgb_better}, thermal on {ir_better}; {tied} tied.".format(**wins))
    write_atomic(run.folder / storage.HISTORY, json.dumps([wins], indent=1) + "\n")
    seen = members["rgb"].trained_on | members["ir"].trained_on | set(frame_marks(frames))
    storage.write_weights(run.folder, detector.selector.state_dict(), seen)
