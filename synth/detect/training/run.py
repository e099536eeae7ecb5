"""What one network's training is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from synth.core.weights import Lineage
from synth.datasets.dataset import Dataset
from synth.detect.recipe import TrainingRecipe
from synth.detect.spec import Spec
from synth.runner.output_folder import OutputFolder
from synth.runner.progress import announcer


@dataclass(frozen=True)
class TrainingRun:
    folder: OutputFolder
    spec: Spec
    recipe: TrainingRecipe
    train: Sequence[Dataset]
    val: Sequence[Dataset]
    devices: Sequence[torch.device]  # a process for each
    shares: Sequence[float] | None = None  # of the `train` sets
    seed: int = 0
    start: Mapping[str, Any] = field(default_factory=dict)  # the tensors that it starts from
    lineage: Lineage = field(default_factory=Lineage)
    notes: Mapping[str, Any] = field(default_factory=dict)  # kept with the weights
    prefix: str = ""  # of its files in the folder
    workers: int | None = None
    progress: bool = False

    def say(self, message: str) -> None:
        announcer(self.progress)(message)
