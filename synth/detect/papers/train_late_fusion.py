"""Training `ian`: a detector for each camera, and then the selector on other frames."""

import json
from collections.abc import Mapping
from dataclasses import replace

import torch

from synth.core.errors import SynthError
from synth.core.frame import MODALITIES, Modality
from synth.core.weights import Lineage
from synth.datasets.dataset import Dataset
from synth.datasets.lineage import lineage_of, seen_frames
from synth.detect import storage
from synth.detect.detector import LOWEST_CONFIDENCE, SingleDetector, open_runner
from synth.detect.networks import arrays_of
from synth.detect.papers.fusion import LateFusion, Selector
from synth.detect.papers.train_selector import train_selector
from synth.detect.recipe import TrainingRecipe
from synth.detect.spec import Spec
from synth.detect.storage import StoredModel
from synth.detect.training.loop import fit
from synth.detect.training.run import TrainingRun
from synth.detect.training.start import StartingWeights, fitting_tensors


def member_spec(spec: Spec, camera: Modality) -> Spec:
    return spec.model_copy(update={"model": "yolov4", "modality": camera})


def selector_frames(
    source: Dataset,
    held_out: Dataset,
    wrapped: Mapping[Modality, StoredModel],
    recipe: TrainingRecipe,
    started_from: Lineage,
) -> Dataset:
    """Frames that neither detector has trained on, or will."""
    lineage = started_from
    for name, member in wrapped.items():
        if member.spec.modality == "rgbt":
            raise SynthError(f"--{name}-model takes pairs. Late fusion needs models of one camera.")
        if not {*map(str.casefold, member.spec.classes)} & {*map(str.casefold, source.classes)}:
            raise SynthError(f"--{name}-model knows none of the classes of {source.root}.")
        lineage |= member.lineage
    frames = source.select(recipe.selector_split)
    if len(wrapped) < 2 and recipe.selector_split == "train":
        frames = held_out
    frames = frames.subset(sorted({*range(len(frames))} - {*seen_frames(lineage, frames)}))
    if not len(frames):
        raise SynthError(
            f"The selector needs frames that neither detector trained on, and the "
            f"{recipe.selector_split} split of {source.root} has none. Give other frames, train "
            "the detectors with --set hold_out=0.2, or --set selector_split=val."
        )
    return frames


def fit_late_fusion(
    run: TrainingRun,
    frames: Dataset,
    wrapped: Mapping[Modality, StoredModel],
    start: StartingWeights | None,
) -> None:
    root, members, lineage = run.folder.root, {}, lineage_of(frames)
    for name in MODALITIES:
        if not (root / name / storage.WEIGHTS).exists():
            _make_member(run, name, wrapped.get(name), start)
        model = storage.read_model(root / name)
        runner = open_runner(model, str(run.devices[0]))
        members[name] = SingleDetector(model.spec, runner, LOWEST_CONFIDENCE, name)
        lineage |= model.lineage

    run.say(f"Training the selector on {len(frames):,} frames.")
    with torch.random.fork_rng([]):
        torch.manual_seed(run.seed % 2**63)
        detector = LateFusion(run.spec, members, Selector(), 0.0)
        wins = train_selector(detector, frames)
    run.say("RGB did better on {rgb_better}, thermal on {ir_better}; {tied} tied.".format(**wins))
    weights = StoredModel(run.spec, arrays_of(detector.selector), lineage).packed()
    run.folder.write(
        {storage.HISTORY: json.dumps([wins], indent=1) + "\n", storage.WEIGHTS: weights}
    )


def _make_member(
    run: TrainingRun, camera: Modality, wrapped: StoredModel | None, start: StartingWeights | None
) -> None:
    spec, prefix = wrapped.spec if wrapped else member_spec(run.spec, camera), f"{camera}/"
    training = {"copied_from": run.notes["started_from"][camera]} if wrapped else run.notes
    run.folder.write({prefix + storage.MANIFEST: storage.manifest_text(spec, training)})
    if wrapped:
        run.folder.write({prefix + storage.WEIGHTS: wrapped.packed()})
        return
    run.say(f"Training the {camera} detector.")
    train, val = ([each.select(modality=camera) for each in sets] for sets in (run.train, run.val))
    tensors = fitting_tensors(start, spec)[0] if start else {}
    fit(replace(run, spec=spec, train=train, val=val, start=tensors, prefix=prefix))
