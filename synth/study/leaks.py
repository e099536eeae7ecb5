"""Keeping a study's tests out of what is trained on, and out of the models that it is given."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from synth.core.errors import SynthError
from synth.core.files import STATE_DIR, file_mark
from synth.core.weights import Lineage, read_weights
from synth.datasets.dataset import Dataset
from synth.datasets.lineage import seen_frames
from synth.datasets.related import Overlap, shared_frames
from synth.jobs.distort import COPY_SUFFIX
from synth.study.frames import Selection

EXAMPLES = 5
_SAME_BOX_PX = 1.0
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class GivenModel:
    """Weights or a translator that the study file names."""

    path: Path
    marks: list[str]
    lineage: Lineage

    @classmethod
    def read(cls, path: Path) -> "GivenModel":
        files = [path]
        if path.is_dir():
            found = sorted(path.rglob("*.safetensors"))
            files = [file for file in found if STATE_DIR not in file.relative_to(path).parts]
        try:
            marks = list(map(file_mark, files))
        except OSError as error:
            raise SynthError(f"Cannot read {path}: {error.strerror}.") from error
        lineage = Lineage()
        for file in files:
            if file.suffix.lower() == ".safetensors":
                lineage |= read_weights(file, None, "pt").lineage  # NumPy has no bfloat16
        return cls(path, marks, lineage)


class LeakCheck:
    """Compares each test once with each source and model, however many conditions share them."""

    def __init__(self) -> None:
        self._related: dict[tuple[Selection, Selection], list[Overlap]] = {}
        self._cleared: set[tuple[GivenModel, Selection]] = set()

    def refuse(
        self,
        training: Iterable[Selection],
        models: Iterable[GivenModel],
        tests: Mapping[str, Selection],
    ) -> None:
        training, models = list(training), list(models)
        for name, test in tests.items():
            for part in training:
                if (part, test) not in self._related:
                    self._related[part, test] = _compare(part, name, test)
            for model in models:
                if (model, test) not in self._cleared:
                    _refuse_model(model, name, test)
                    self._cleared.add((model, test))

    def related(self, training: Iterable[Selection], test: Selection) -> dict[str, Any]:
        """The test's frames that share a scene with a training frame or look nearly like one."""
        found = {
            overlap.first: (overlap, part)
            for part in training
            for overlap in self._related[part, test]
        }
        kinds = Counter(overlap.kind for overlap, _ in found.values())
        return {
            "same_scene": kinds["scene"],
            "near_identical": kinds["near-identical"],
            "examples": [
                {"test": _stem(test, overlap.first), "train": _stem(part, overlap.second)}
                for overlap, part in list(found.values())[:EXAMPLES]
            ],
        }


def _stem(selection: Selection, index: int) -> str:
    return selection.dataset.entries[index].stem


def _compare(part: Selection, name: str, test: Selection) -> list[Overlap]:
    """Refuse copies, and return the test's frames that are only related."""
    leaked, related = seen_frames(test.lineage, part.dataset), []
    if not leaked:
        related = shared_frames(test.dataset, part.dataset)
        leaked = _altered_copies(part.dataset, test.dataset, related)
    if leaked:
        raise SynthError(
            f"{len(leaked):,} frames of {part.description}, such as {_stem(part, leaked[0])}, are "
            f"also in the test '{name}', as they are or as copies. Keep them apart with `split` or "
            "`only`."
        )
    if related:
        _log.warning(
            "Warning: %s frames of the test '%s' show the same scene as a frame of %s, such as %s "
            "and %s, so its score may be too high.",
            f"{len(related):,}",
            name,
            part.description,
            _stem(test, related[0].first),
            _stem(part, related[0].second),
        )
    return related


def _altered_copies(train: Dataset, test: Dataset, related: list[Overlap]) -> list[int]:
    """Frames with a test frame's name, boxes and nearly its looks, as other tools distort them."""
    named = {
        entry.stem.removesuffix(COPY_SUFFIX): index for index, entry in enumerate(train.entries)
    }
    copies = []
    for overlap in related:
        if (index := named.get(test.entries[overlap.first].stem)) is not None:
            own, other = (
                dataset.boxes(frame, dataset.labelled_modality(frame)).targets.xyxy
                for dataset, frame in ((train, index), (test, overlap.first))
            )
            if len(own) == len(other) > 0 and np.allclose(own, other, 0, _SAME_BOX_PX):
                copies.append(index)
    return copies


def _refuse_model(model: GivenModel, name: str, test: Selection) -> None:
    if seen := seen_frames(model.lineage, test.dataset):
        raise SynthError(
            f"{model.path}, or a model that it started from, was trained on {len(seen):,} frames "
            f"of the test '{name}' or on copies of them, such as {_stem(test, seen[0])}. Use other "
            "weights, or leave those frames out of the test with `split` or `only`."
        )
