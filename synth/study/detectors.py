"""The detector that a condition trains: the probe, or a model of `synth train`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from synth.config.layers import override_pairs
from synth.core.boxes import Boxes
from synth.core.devices import pick_devices
from synth.core.errors import SynthError
from synth.core.frame import Frame, Modality
from synth.core.weights import pack_weights, read_weights
from synth.detect.labels import relabel
from synth.runner.output_folder import claim
from synth.runner.progress import progress_bar
from synth.study.frames import FrameSet, Mixture
from synth.study.probe import Probe, train_probe
from synth.study.probe_weights import trunk_weights
from synth.study.sources import SourceMaker
from synth.study.spec import DetectorChoice

_PROBE_FILE = "probe.safetensors"
_AP_CONFIDENCE = 0.001


class Trained(NamedTuple):
    detect: Callable[[Frame], Boxes]  # class ids are the study's
    reference: Modality  # the view whose pixels the boxes are in


class ProbeTrainer:
    def __init__(self, choice: DetectorChoice, sources: SourceMaker) -> None:
        self.choice, self._progress = choice, sources.progress
        self._device = pick_devices(sources.device)[0]
        given = sources.model(choice.weights_file) if choice.weights_file else None
        self._weights = trunk_weights(str(given.path) if given else choice.weights)
        origin = given.marks if given else choice.weights or "imagenet"
        self.identity: Any = ["probe", choice.steps, origin]

    def train(self, parts: Sequence[FrameSet], seed: int, out: Path) -> None:
        with (
            claim(out, "probe", {}, resume=True) as folder,
            progress_bar("probe", self.choice.steps, self._progress) as advance,
        ):
            probe = train_probe(
                parts,
                steps=self.choice.steps,
                seed=seed,
                trunk_weights=self._weights,
                device=self._device,
                on_step=advance,
            )
            settings = {"classes": parts[0].classes}
            folder.write({_PROBE_FILE: pack_weights("probe", probe.state_dict(), settings)})

    def load(self, out: Path, test: FrameSet) -> Trained:
        try:
            stored = read_weights(out / _PROBE_FILE, "probe", "pt")
        except SynthError as error:
            raise SynthError(f"Cannot read the probe. Delete {out} to train it again.") from error
        classes = stored.settings["classes"]
        probe = Probe(len(classes))
        probe.load_state_dict(stored.tensors)
        probe.to(self._device).eval()
        return Trained(lambda frame: relabel(probe.detect(frame), classes, test.classes), "ir")


class ModelTrainer:
    def __init__(self, choice: DetectorChoice, sources: SourceMaker) -> None:
        from synth.detect.recipe import load_recipe
        from synth.detect.train import train_detector  # names a missing extra before any long work

        self.choice, self._sources, self._train = choice, sources, train_detector
        pick_devices(sources.device)
        given = sources.model(choice.weights_file) if choice.weights_file else None
        named = None if choice.weights == "scratch" else choice.weights
        self._weights = given.path if given else named
        preset_file = sources.path(choice.preset or "")
        self._preset = str(preset_file) if preset_file.is_file() else choice.preset
        # A fixed number of steps gives each condition the same budget, whatever its size.
        fixed = {"steps": choice.steps, "validate_epochs": False, "patience": None}
        self._overrides = dict([*fixed.items(), *override_pairs(choice.set)])
        recipe = load_recipe(self._preset, self._overrides)
        recipe.parts_of(choice.model)
        weights = given.marks if given else named
        self.identity: Any = [choice.model, choice.cameras, recipe.model_dump(), weights]

    def train(self, parts: Sequence[FrameSet], seed: int, out: Path) -> None:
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
            resume=True,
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


ConditionTrainer = ProbeTrainer | ModelTrainer


def trainer_for(choice: DetectorChoice, sources: SourceMaker) -> ConditionTrainer:
    return (ProbeTrainer if choice.model == "probe" else ModelTrainer)(choice, sources)
