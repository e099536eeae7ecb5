"""The training loop: steps, epochs, validation and checkpoints."""

import json
import math
import time
from contextlib import closing
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from synth.core.errors import SynthError
from synth.core.weights import pack_weights, read_weights
from synth.datasets.inspection.sheets import spread
from synth.detect import storage
from synth.detect.detector import LOWEST_CONFIDENCE, SingleDetector
from synth.detect.graphs import stored_model
from synth.detect.labels import renamed
from synth.detect.metrics import score_detections
from synth.detect.networks import TorchRunner, arrays_of, build_network, load_into
from synth.detect.scoring import ClassMatch, run_detector
from synth.detect.training.batches import Batches
from synth.detect.training.learner import Learner
from synth.detect.training.processes import agreed, process_group
from synth.detect.training.run import TrainingRun
from synth.runner.local_pool import usable_cores
from synth.runner.progress import progress_bar

CHECKPOINT_KIND = "detector checkpoint"
SAVE_EPOCH_AFTER_S, SAVE_STEP_AFTER_S = 5.0, 120.0  # since the last checkpoint
MAX_EPOCH_VAL_FRAMES = 500
MAX_WORKERS = 8
SAMPLE_WINDOWS = 64  # that set the ranges of the 8-bit graph
WARM_UP_SHARE, WARM_UP_EPOCHS = 0.05, 3  # whichever is shorter
_BEST = "best/"


@dataclass
class _Position:
    """How far a run has come. It is plain JSON, kept in the checkpoint."""

    step: int = 0
    spent_s: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)
    sums: dict[str, float] = field(default_factory=dict)  # over the steps of this epoch
    best_epoch: int = 0
    best_ap: float = 0.0


def fit(run: TrainingRun) -> None:
    """Train from the start or from the folder's checkpoint, and write the weights."""
    with process_group(run):
        Training(run).complete()


class Training:
    """One process's part in a run. Only the first process scores and writes."""

    def __init__(self, run: TrainingRun, rank: int = 0) -> None:
        self.run, self.leads, ranks = run, rank == 0, len(run.devices)
        self.batches = Batches(run.train, run.spec, run.recipe, run.seed, run.shares, rank, ranks)
        with torch.random.fork_rng([]):
            torch.manual_seed(run.seed % 2**63)
            network = build_network(run.spec)
        load_into(network, arrays_of(network) | dict(run.start))
        warm_up = min(WARM_UP_SHARE, WARM_UP_EPOCHS / self.batches.epochs)
        self.learner = Learner(network, run.recipe, run.devices[rank], warm_up, ranks > 1)
        self.at, self.saved_at = _Position(), -math.inf
        self.best: dict[str, np.ndarray] = {}
        self.losses: list[dict[str, Tensor]] = []  # not yet fetched, so that a GPU never waits
        self._resume()

    def complete(self) -> None:
        run, at, device = self.run, self.at, self.learner.device
        spare_cores = max(1, usable_cores() // len(run.devices) - 1)
        workers = run.workers or (0 if device.type == "cpu" else min(spare_cores, MAX_WORKERS))
        stream: Any = self.batches.stream(at.step, workers, pinned=device.type == "cuda")
        steps_left, progress = len(self.batches) - at.step, self._progress()
        with closing(stream), progress_bar("step", steps_left, run.progress) as advance:
            began = self.saved_at = time.perf_counter()
            for batch in stream:
                self._add(data_wait_s=time.perf_counter() - began)
                self.losses.append(self.learner.learn(batch, progress))
                at.step, step_s = at.step + 1, time.perf_counter() - began
                at.spent_s += step_s
                self._add(steps=1, steps_s=step_s)
                advance()
                progress = self._progress()
                ends_epoch = progress >= 1 or at.step % self.batches.epoch_steps == 0
                if ends_epoch and (agreed(self._end_epoch(), device) or progress >= 1):
                    break
                wait_s = SAVE_EPOCH_AFTER_S if ends_epoch else SAVE_STEP_AFTER_S
                if self.leads and time.perf_counter() - self.saved_at >= wait_s:
                    self.save_checkpoint()
                began = time.perf_counter()
        if self.leads:
            self._finish()

    def _progress(self) -> float:
        """By steps or by the time budget, whichever is further along."""
        by_steps, minutes = self.at.step / len(self.batches), self.run.recipe.minutes
        if not minutes:
            return by_steps
        return agreed(max(by_steps, self.at.spent_s / (60 * minutes)), self.learner.device)

    def _add(self, **amounts: float) -> None:
        for name, amount in amounts.items():
            self.at.sums[name] = self.at.sums.get(name, 0) + amount

    def _fetch_losses(self) -> None:
        for name in self.losses[0] if self.losses else ():
            total = torch.stack([step[name] for step in self.losses]).sum().item()
            if not math.isfinite(total):
                raise SynthError(
                    f"Training diverged in epoch {len(self.at.history) + 1}. Start again with "
                    f"--overwrite and a lower --set learning_rate= than "
                    f"{self.run.recipe.learning_rate}."
                )
            self._add(**{f"train/{name}": total})
        self.losses = []

    def _end_epoch(self) -> bool:
        """Record the epoch, and say whether patience has run out."""
        self._fetch_losses()
        at, patience, epoch = self.at, self.run.recipe.patience, len(self.at.history) + 1
        sums, at.sums = at.sums, {}
        if not self.leads:
            return False
        figures = {name: total / sums["steps"] for name, total in sums.items() if "/" in name}
        figures |= self._validate()
        times = {name: sums[name] for name in ("steps_s", "data_wait_s")}
        at.history.append({"epoch": epoch, **figures, **times})
        shown = ", ".join(f"{key.partition('/')[2]} {value:.3f}" for key, value in figures.items())
        self.run.say(f"Epoch {epoch}/{self.batches.epochs}: {shown}")
        if patience and (figures["val/ap50_95"] > at.best_ap or not at.best_ap):
            at.best_epoch, at.best_ap = epoch, figures["val/ap50_95"]
            self.best = arrays_of(self.learner.average.network)
        return bool(patience and epoch - at.best_epoch >= patience)

    def _validate(self) -> dict[str, float]:
        run, frames = self.run, sum(map(len, self.run.val))
        if not (frames and (run.recipe.validate_epochs or run.recipe.patience)):
            return {}
        runner = TorchRunner(self.learner.average.network, self.learner.device)
        detector, results = SingleDetector(run.spec, runner, LOWEST_CONFIDENCE), []
        for val in filter(len, run.val):
            part = val.subset(spread(len(val), -(-MAX_EPOCH_VAL_FRAMES * len(val) // frames)))
            classes = ClassMatch(detector.classes, renamed(val.classes, run.recipe.rename))
            results += run_detector(detector, part, classes)
        scores = score_detections(results, detector.classes)["all"]
        return {f"val/{name}": scores[name] or 0.0 for name in ("ap50", "ap50_95")}

    def save_checkpoint(self) -> None:
        self._fetch_losses()
        tensors = self.learner.state() | {_BEST + name: v for name, v in self.best.items()}
        content = pack_weights(CHECKPOINT_KIND, tensors, asdict(self.at), self.run.lineage)
        self._write(storage.CHECKPOINT, content)
        self.saved_at = time.perf_counter()

    def _resume(self) -> None:
        path = self.run.folder.root / self.run.prefix / storage.CHECKPOINT
        if not path.exists():
            return
        tensors, position, *_ = read_weights(path, CHECKPOINT_KIND, "pt")
        for key in [key for key in tensors if key.startswith(_BEST)]:
            self.best[key.removeprefix(_BEST)] = tensors.pop(key).numpy()
        self.learner.restore(tensors)
        self.at = _Position(**position)
        self.run.say(f"Resuming after step {self.at.step:,}.")

    def _finish(self) -> None:
        """Keep the last averaged weights, so that `val` chooses nothing unless patience is set."""
        run, network = self.run, self.learner.average.network
        if self.best:
            load_into(network, self.best)
        samples = self.batches.samples(self.at.step, SAMPLE_WINDOWS)
        model = stored_model(
            run.spec, network, run.lineage, samples, steps=self.at.step, **run.notes
        )
        self._write(storage.WEIGHTS, model.packed())
        run.folder.remove([run.prefix + storage.CHECKPOINT])

    def _write(self, name: str, content: bytes) -> None:
        history, prefix = json.dumps(self.at.history, indent=1) + "\n", self.run.prefix
        self.run.folder.write({prefix + storage.HISTORY: history, prefix + name: content})
