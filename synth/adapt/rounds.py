"""Self-training: each round's averaged weights label the real frames for the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synth.adapt.footage import Footage
from synth.adapt.material import with_real_objects
from synth.adapt.settings import AdaptSettings
from synth.adapt.teacher import Teacher, as_labels
from synth.config.layers import override_pairs
from synth.core.boxes import Boxes
from synth.datasets.dataset import Dataset
from synth.detect.labels import joined
from synth.detect.scoring import map_ahead
from synth.detect.sources import with_labels
from synth.detect.storage import read_model
from synth.detect.train import train_detector
from synth.runner.job import RunOptions
from synth.runner.local_pool import usable_cores

PRESET = "adapt"
_MOST_PROCESSES = 4


@dataclass(frozen=True)
class SelfTraining:
    footage: Footage
    real: Dataset  # the footage's frames in order, with the user's labels in the wanted classes
    user_classes: np.ndarray  # for each wanted class, whether the user's labels cover it
    settings: AdaptSettings
    options: RunOptions
    device: str | None
    seed: int

    def detections(self, model: Path) -> list[Boxes]:
        teacher, gap = Teacher(model, self.real.classes), self.settings.neighbours
        work = ((self.real[i], self.footage.neighbours(i, gap)) for i in range(len(self.real)))
        return list(map_ahead(lambda each: teacher(*each), work, usable_cores()))

    @property
    def labelled_rows(self) -> list[int]:
        return [row for row, has in enumerate(self.footage.are_labelled) if has]

    def labels(self, found: Sequence[Boxes], trusted: bool = True) -> list[Boxes]:
        """The user's labels where they have any, and the model's for all else."""
        labels = [as_labels(boxes, self.settings, trusted) for boxes in found]
        for row in self.labelled_rows:
            uncovered = found[row][~np.append(self.user_classes, True)[found[row].class_id]]
            labels[row] = joined(
                [self.real.boxes(row, "ir"), as_labels(uncovered, self.settings, trusted)]
            )
        return labels

    def train(
        self, start: Path, labels: Sequence[Boxes], rendered: Dataset, inserted: Dataset, out: Path
    ) -> Path:
        """One round."""
        settings, sets = self.settings, [with_real_objects(inserted, labels), rendered]
        shares = [1, settings.rendered_share]
        if self.labelled_rows:
            sets.append(with_labels(self.real, labels).subset(self.labelled_rows))
            shares.append(settings.labelled_share)
        cores = min(self.options.workers or usable_cores(), _MOST_PROCESSES)
        budget = {
            "steps": max(settings.steps // settings.rounds, 1),
            "minutes": settings.minutes / settings.rounds,
            "min_box_px": 0 if self.labelled_rows else read_model(start).spec.min_box_px,
            "cpu_processes": 2 ** int(np.log2(cores)),
        }
        return train_detector(
            sets,
            out,
            shares=shares,
            preset=PRESET,
            overrides=[*budget.items(), *override_pairs(settings.train)],
            weights=start,
            device=self.device,
            seed=self.seed,
            resume=True,
            progress=self.options.progress,
        )
