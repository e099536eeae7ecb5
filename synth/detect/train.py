"""`synth train`: from labelled sources, or from frames rendered afresh, to a model's folder."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from synth.config.layers import Overrides
from synth.core.errors import SynthError, needs_extra
from synth.core.frame import MODALITIES, Modality
from synth.core.weights import Lineage
from synth.datasets.dataset import Dataset
from synth.datasets.fingerprint import fingerprint, source_paths
from synth.datasets.lineage import lineage_of
from synth.detect import storage
from synth.detect.recipe import TrainingRecipe, load_recipe
from synth.detect.sources import (
    FrameSource,
    listed,
    open_source,
    split_by_scene,
    with_known_labels,
    with_views,
)
from synth.detect.training import plan
from synth.register.apply import MappingChoice, refuse_unused, registered_sources
from synth.runner.job import RunOptions
from synth.runner.output_folder import claim

with needs_extra("train"):
    import torch

    from synth.core.devices import pick_devices
    from synth.detect.training.loop import fit
    from synth.detect.training.rendered_frames import environment_configs
    from synth.detect.training.run import TrainingRun
    from synth.detect.training.start import StartingWeights, fitting_tensors, read_start

IAN_HOLD_OUT = 0.2
FINE_TUNING = "fine-tune"  # the preset under a `centre` model that starts from another


def train_detector(
    src: FrameSource | Sequence[FrameSource] | None,
    out: Path | str,
    *,
    shares: Sequence[float] | None = None,
    model: str | None = None,
    modality: str | None = None,
    epochs: int | None = None,
    batch: int | None = None,
    image_size: int | None = None,
    preset: str | Path | None = None,
    overrides: Overrides = None,
    weights: Path | str | None = None,
    rgb_model: Path | str | None = None,
    ir_model: Path | str | None = None,
    mapping: MappingChoice | Sequence[MappingChoice] = None,
    read_as: Modality | None = None,
    device: str | int | None = None,
    workers: int | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> Path:
    """Train on the `train` split of `src`, and return the model's folder.

    `src` may be a list of sources, drawn from by `shares`, or None if the preset renders its own.
    `weights` is a model to start from. `model` defaults to `centre` if they are one, and otherwise
    to `yolov8n`. `modality` defaults to every camera that `src` has. For `ian`, `rgb_model` and
    `ir_model` are trained detectors to wrap; those not given are trained. `mapping` is what
    `synth register` wrote, for sources whose cameras are not registered.
    """
    RunOptions(workers, resume, overwrite)  # refuses contradictory flags
    if seed < 0:
        raise SynthError(f"--seed must be 0 or more, not {seed}.")
    flags = {"model": model, "modality": modality, "epochs": epochs, "batch": batch}
    recipe, start = _settle_recipe(preset, overrides, weights, flags | {"image_size": image_size})
    root, devices = Path(out).expanduser(), _pick_processes(device, recipe)
    given = zip(MODALITIES, (rgb_model, ir_model), strict=True)
    member_paths = {name: storage.model_path(path) for name, path in given if path is not None}
    if member_paths and recipe.model != "ian":
        raise SynthError("--rgb-model and --ir-model are for --model ian.")
    models = [*member_paths.values(), *([start.path] if start else [])]
    for path in models:
        if path.resolve().is_relative_to(root.resolve()):
            raise SynthError(f"--out {root} holds the input {path}. Choose another folder.")
    wrapped = {name: storage.read_model(path) for name, path in member_paths.items()}

    sources = [open_source(each, read_as) for each in listed(src)]
    _check_sources(sources, shares, recipe)
    tuned = start.spec if start and recipe.model == "centre" else None
    modality = plan.choose_modality(recipe, sources, tuned)
    if modality == "rgbt":
        sources = registered_sources(sources, mapping)
    else:
        refuse_unused(mapping, "Add --modality rgbt.")
    remedy = "centre, yolov8n and egd train on one camera by default."
    sources = [with_known_labels(with_views(each, modality, remedy), modality) for each in sources]
    hold_out = recipe.hold_out or IAN_HOLD_OUT * (recipe.model == "ian" and len(wrapped) < 2)
    parts = [_train_frames(source, hold_out, seed) for source in sources]
    train, val = [kept for kept, _ in parts], [source.select("val") for source in sources]
    configs = environment_configs(recipe.rendered, modality) if recipe.rendered else []
    spec = plan.make_spec(recipe, modality, train, configs, tuned)
    if recipe.patience and not any(map(len, val)):
        raise SynthError("Patience needs a val split, and there is none. Add --set patience=null.")
    if len(wrapped) < 2 and not configs:
        plan.require_objects(train, spec)

    inherited, first_spec = start.lineage if start else Lineage(), spec
    if spec.model == "ian":
        from synth.detect.papers import train_late_fusion as late

        selector_frames = late.selector_frames(sources[0], parts[0][1], wrapped, recipe, inherited)
        first_spec = late.member_spec(spec, "rgb")
    elif spec.model != "centre":
        import synth.detect.yolo  # noqa: F401  (names a missing extra before anything is written)
    tensors, share = fitting_tensors(start, first_spec) if start else ({}, 0)
    names = {str(camera): path.name for camera, path in member_paths.items()}
    notes: dict[str, Any] = {
        "frames": sum(map(len, train)),
        "sources": list(map(fingerprint, train)),
        "shares": shares and list(shares),
        "seed": seed,
        "started_from": names | ({"weights": start.name} if start else {}),
        "recipe": recipe.model_dump(mode="json", exclude={"weights"}),
    }
    settings = notes | {
        "spec": spec.model_dump(),
        "weights": [each.checksum for each in (start, *wrapped.values()) if each],
        "environments": {str(n): each.model_dump(mode="json") for n, each in enumerate(configs)},
    }
    with claim(
        root,
        "train",
        settings,
        resume=resume,
        overwrite=overwrite,
        sources=[*(path for source in sources for path in source_paths(source)), *models],
        writes=[*storage.RUN_FILES, *MODALITIES * (spec.model == "ian")],
        inherited=storage.unrecorded_files(root),
    ) as folder:
        run = TrainingRun(
            *(folder, spec, recipe, train, val, devices, shares, seed, tensors),
            lineage=lineage_of(*train) | inherited,
            notes=notes,
            workers=workers,
            progress=progress,
        )
        if (root / storage.WEIGHTS).exists():
            run.say(f"{root} is already trained.")
            return root
        folder.write({storage.MANIFEST: storage.manifest_text(spec, notes)})
        if start:
            run.say(f"{share:.0%} of the network starts from the given weights.")
        elif spec.model == "centre":
            run.say("Starting from random weights. --weights thermal or imagenet learns faster.")
        try:
            if spec.model == "ian":
                late.fit_late_fusion(run, selector_frames, wrapped, start)
            else:
                fit(run)
        except torch.OutOfMemoryError as error:
            raise SynthError(
                f"The GPU's memory is too small for --batch {recipe.batch}. Lower it, or --set "
                "crop=, and add --overwrite."
            ) from error
    return root


def _settle_recipe(
    preset: str | Path | None,
    overrides: Overrides,
    weights: Path | str | None,
    flags: dict[str, Any],
) -> tuple[TrainingRecipe, StartingWeights | None]:
    """The model and the starting weights decide which defaults lie under the user's settings."""
    asked = load_recipe(preset, overrides, **flags)
    asked.distortions()
    weights = weights or asked.weights
    start = read_start(weights) if weights else None
    tunes_centre = bool(start and start.spec and start.spec.model == "centre")
    is_centre = asked.model == "centre" or (
        "model" not in asked.model_fields_set and (tunes_centre or str(weights) == "imagenet")
    )
    under = ["centre", *[FINE_TUNING] * tunes_centre] if is_centre else []
    return load_recipe(preset, overrides, under=under, **flags), start


def _pick_processes(device: str | int | None, recipe: TrainingRecipe) -> list[torch.device]:
    devices = pick_devices(device)
    if devices[0].type == "cpu":
        devices *= recipe.cpu_processes
    if recipe.batch % len(devices):
        raise SynthError(
            f"--batch {recipe.batch} must be a multiple of the {len(devices)} GPUs or processes."
        )
    return devices


def _check_sources(
    sources: list[Dataset], shares: Sequence[float] | None, recipe: TrainingRecipe
) -> None:
    if not (sources or recipe.rendered):
        raise SynthError(
            "Give a labelled SRC, or a --preset that renders its own, such as thermal."
        )
    if shares and (len(shares) != len(sources) or not all(0 < s < math.inf for s in shares)):
        raise SynthError(f"Give a --share above 0 for each of the {len(sources)} sources, or none.")
    if recipe.model == "ian" and (len(sources) != 1 or recipe.rendered):
        raise SynthError("--model ian trains on one data set. Merge several with `synth export`.")


def _train_frames(source: Dataset, hold_out: float, seed: int) -> tuple[Dataset, Dataset]:
    """The frames to train on, and those that are held out."""
    train = source.select("train")
    if not len(train) or not source.target_classes:
        raise SynthError(f"{source.root} has no labelled train frames to learn from.")
    return split_by_scene(train, hold_out, seed) if hold_out else (train, source.subset([]))
