"""The detector that a condition trains: the probe, or a model of `synth train`."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch

from synth.config.layers import override_pairs
from synth.core.boxes import Boxes
from synth.core.errors import SynthError
from synth.core.files import write_atomic
from synth.core.frame import Frame, Modality
from synth.detect.devices import pick_devices
from synth.detect.metrics import relabel
from synth.runner.progress import progress_bar
from synth.study.frames import FrameSet, Mixture
from synth.study.probe import Probe, train_probe
from synth.study.probe_weights import trunk_weights
from synth.study.sources import Sources
from synth.study.spec import DetectorChoice
from synth.study.workspace import FORMAT_VERSION, content_digest

_PROBE_FILE = "probe.safetensors"
_AP_CONFIDENCE = 0.001


class Trained(NamedTuple):
    detect: Callable[[Frame], Boxes]  # class ids are the study's
    reference: Modality  # the view whose pixels the boxes are in


class ProbeTrainer:
    def __init__(self, choice: DetectorChoice, sources: Sources) -> None:
        self.choice, self._progress = choice, sources.progress
        self._device = pick_devices(sources.device)[0]
        weights, origin = choice.weights, choice.weights or "imagenet"
        if weights is not None and weights not in ("imagenet", "scratch"):
            weights, origin = str(sources.path(weights)), content_digest(sources.path(weights))
        self._weights = trunk_weights(weights)
        self.identity: Any = ["probe", choice.steps, origin]

    def train(self, parts: Sequence[FrameSet], seed: int, out: Path, **_: bool) -> None:
        with progress_bar("probe", self.choice.steps, self._progress) as advance:
            probe = train_probe(
                parts,
                steps=self.choice.steps,
                seed=seed,
                trunk_weights=self._weights,
                device=self._device,
                on_step=advance,
            )
        tensors = {name: tensor.cpu().contiguous() for name, tensor in probe.state_dict().items()}
        header = json.dumps({"format_version": FORMAT_VERSION, "classes": parts[0].classes})
        write_atomic(out / _PROBE_FILE, safetensors.torch.save(tensors, {"probe": header}))

    def load(self, out: Path, test: FrameSet) -> Trained:
        try:
            with safetensors.safe_open(out / _PROBE_FILE, "pt") as file:
                classes = json.loads(file.metadata()["probe"])["classes"]
            probe = Probe(len(classes))
            probe.load_state_dict(safetensors.torch.load_file(out / _PROBE_FILE))
        except (safetensors.SafetensorError, OSError) as error:
            raise SynthError(f"Cannot read the probe. Delete {out} to train it again.") from error
        probe.to(self._device).eval()
        return Trained(lambda frame: relabel(probe.detect(frame), classes, test.classes), "ir")


class ModelTrainer:
    def __init__(self, choice: DetectorChoice, sources: Sources) -> None:
        from synth.detect.recipe import load_recipe
        from synth.detect.train import train_detector  # names a missing extra before any long work

        self.choice, self._sources, self._train = choice, sources, train_detector
        pick_devices(sources.device)
        self._weights = sources.path(choice.weights) if choice.weights else None
        if choice.weights == "scratch":
            self._weights = None
        preset_file = sources.path(choice.preset or "")
        self._preset = str(preset_file) if preset_file.is_file() else choice.preset
        # A fixed number of steps gives each condition the same budget, whatever its size.
        fixed = {"steps": choice.steps, "validate_epochs": False, "patience": None}
        self._overrides = dict([*fixed.items(), *override_pairs(choice.set)])
        recipe = load_recipe(self._preset, self._overrides)
        recipe.parts_of(choice.model)
        weights = self._weights and content_digest(self._weights)
        self.identity: Any = [choice.model, choice.cameras, recipe.model_dump(), weights]

    def train(self, parts: Sequence[FrameSet], seed: int, out: Path, **mode: Any) -> None:
        self._train(
            Mixture(parts),
            out,
            model=self.choice.model,
            modality=self.choice.cameras,
            preset=self._preset,
            overrides=self._overrides,
            weights=self._weights,
            device=self._sources.device,
            workers=self._sources.workers,
            seed=seed,
            **mode,
        )

    def load(self, out: Path, test: FrameSet) -> Trained:
        from synth.detect.detector import load_detector

        detector = load_detector(
            out,
            device=self._sources.device,
            confidence=_AP_CONFIDENCE,
            feed=None if test.cameras == self.choice.cameras else "ir",
        )
        return Trained(
            lambda frame: relabel(detector(frame), detector.classes, test.classes),
            detector.reference,
        )


Trainer = ProbeTrainer | ModelTrainer


def trainer_for(choice: DetectorChoice, sources: Sources) -> Trainer:
    return (ProbeTrainer if choice.model == "probe" else ModelTrainer)(choice, sources)
