"""Ultralytics' training loop, fed by our batches, scored by our metrics and saved without pickles.

`python -m synth.detect.trainer FILE` is one process of a multi-GPU run.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor

from synth.core.errors import SynthError
from synth.core.files import write_atomic
from synth.datasets.dataset import Dataset
from synth.datasets.inspection.sheets import spread
from synth.detect import devices, storage, yolo
from synth.detect.batches import Batches, Loader
from synth.detect.detector import LOWEST_CONFIDENCE, SingleDetector
from synth.detect.metrics import score_detections
from synth.detect.network import Network
from synth.detect.pretrained import transfer
from synth.detect.recipe import Recipe
from synth.detect.scoring import run_detector
from synth.detect.spec import CHANNELS, Spec
from synth.runner.local_pool import usable_cores
from synth.runner.progress import progress_bar

SAVE_EVERY_S = 5.0  # epochs shorter than this share a checkpoint
MAX_EPOCH_VAL_FRAMES = 500
MAX_WORKERS = 8
WARM_UP_SHARE = 0.05  # of the run, up to three epochs


@dataclass(frozen=True)
class Run:
    """One network's training."""

    folder: Path
    spec: Spec
    recipe: Recipe
    train: Dataset
    val: Dataset
    marks: list[int]
    seed: int
    devices: list[torch.device]
    workers: int | None = None
    start: dict[str, Tensor] | None = None  # pretrained weights
    progress: bool = False

    def say(self, message: str) -> None:
        if self.progress and yolo.engine.RANK <= 0:
            print(message, file=sys.stderr, flush=True)


def fit(run: Run) -> None:
    """Train from the start or from the folder's checkpoint, and write the weights."""
    if len(run.devices) == 1 or yolo.engine.RANK >= 0:
        no_bar = patch.object(yolo.engine, "TQDM", partial(yolo.engine.TQDM, disable=True))
        with yolo.silenced(), no_bar, patch.dict(os.environ), Trainer(run) as trainer:
            trainer.train()
        return
    # Ultralytics' own launcher would delete the folder, and import itself before our switches.
    with tempfile.TemporaryDirectory() as private:
        job = Path(private, "run.pickle")
        job.write_bytes(pickle.dumps(run))
        launch = [sys.executable, "-m", "torch.distributed.run", "--master-addr", "127.0.0.1"]
        launch += ["--master-port", str(yolo.find_free_network_port())]
        launch += ["--nproc-per-node", str(len(run.devices)), "-m", __name__, str(job)]
        if subprocess.run(launch, check=False).returncode:
            raise SynthError("A GPU's process stopped; its message is above. --resume continues.")


class Trainer(yolo.engine.BaseTrainer):
    model: Any
    ema: Any
    optimizer: Any
    tloss: Any

    def __init__(self, run: Run) -> None:
        self.run, recipe, first = run, run.recipe, run.devices[0]
        ranks = len(run.devices)
        self.batches = Batches(
            run.train, run.spec, recipe, run.seed, max(yolo.engine.RANK, 0), ranks
        )
        self.history: list[dict[str, Any]] = []
        self.best_weights: dict[str, Tensor] = {}
        self.graphed: Any = None
        self.saved_at = self.step_ended_at = self.waited_s = 0.0
        self.cleanup = ExitStack()
        settings = {
            "model": "synth",
            "save_dir": self.cleanup.enter_context(tempfile.TemporaryDirectory()),
            "device": ",".join(str(d.index) if d.type == "cuda" else d.type for d in run.devices),
            "seed": run.seed % 2**31,
            "deterministic": False,
            "amp": "bf16" if devices.has_bfloat16(first) else False,  # float16's check downloads
            "epochs": self.batches.epochs,
            "batch": recipe.batch,
            "lr0": recipe.learning_rate,
            "momentum": recipe.momentum,
            "cos_lr": recipe.cosine,
            "box": recipe.box_weight,
            "patience": recipe.patience or 0,
            "warmup_epochs": min(3.0, WARM_UP_SHARE * self.batches.epochs),
            "warmup_bias_lr": 0.1 if recipe.optimizer == "SGD" else 0.0,
            "close_mosaic": 0,
            "plots": False,
        }
        threads = torch.get_num_threads()
        # The integrations are analytics and the logging services that the user has installed.
        with patch.object(yolo.engine.callbacks, "add_integration_callbacks"):
            super().__init__(overrides=settings)
        torch.set_num_threads(threads)
        self.add_callback("on_train_epoch_start", Trainer._start_epoch)
        self.add_callback("on_train_batch_end", Trainer._end_step)

    def __enter__(self) -> "Trainer":
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    def get_dataset(self) -> dict[str, Any]:
        return {"names": dict(enumerate(self.run.spec.classes))}

    def setup_model(self) -> None:
        self.model = Network(self.run.spec).to(memory_format=torch.channels_last)
        self.model.args = self.args
        if self.run.start:
            share = transfer(self.model, self.run.start)
            self.run.say(f"{share:.0%} of the network starts from the given weights.")

    def _build_train_pipeline(self) -> None:
        recipe, on_cpu = self.run.recipe, self.device.type == "cpu"
        if self.optimizer is not None:  # Ultralytics would go on with another batch size
            raise torch.OutOfMemoryError
        spare_cores = max(1, usable_cores() // len(self.run.devices) - 1)
        workers = self.run.workers or (0 if on_cpu else min(spare_cores, MAX_WORKERS))
        self.train_loader = self.test_loader = Loader(
            self.batches, workers, pinned=self.device.type == "cuda"
        )
        self.cleanup.callback(self.train_loader.close)
        self.accumulate = 1
        self.optimizer = self.build_optimizer(
            self.model, recipe.optimizer, recipe.learning_rate, recipe.momentum, recipe.weight_decay
        )
        self._setup_scheduler()

    def _setup_train(self) -> None:
        super()._setup_train()
        if self.device.type == "cuda" and self.run.recipe.cuda_graphs and self.world_size == 1:
            width, height = self.batches.window_px
            shape = self.batch_size, height, width, CHANNELS[self.run.spec.modality]
            images = devices.to_network(torch.randint(256, shape, dtype=torch.uint8), self.device)
            self.graphed = devices.recorded_for_training(self.model.train(), images)
        steps = len(self.batches) - self.start_epoch * self.batches.epoch_steps
        shown = self.run.progress and yolo.engine.RANK <= 0
        self.advance = self.cleanup.enter_context(progress_bar("step", steps, shown))

    def get_validator(self) -> Any:
        return SimpleNamespace(metrics=SimpleNamespace(keys=[]))

    def _start_epoch(self) -> None:
        self.epoch_began_at = self.step_ended_at = time.perf_counter()
        self.waited_s = 0.0

    def _end_step(self) -> None:
        self.advance()
        self.step_ended_at = time.perf_counter()

    def preprocess_batch(self, batch: dict[str, Any]) -> dict[str, Any]:
        self.waited_s += time.perf_counter() - self.step_ended_at
        images, queued = batch.pop("img"), self.device.type == "cuda"
        batch = {name: value.to(self.device, non_blocking=queued) for name, value in batch.items()}
        batch["img"] = devices.to_network(images, self.device)
        if self.graphed:
            batch["raw"] = self.graphed(batch["img"])
        return batch

    def validate(self) -> tuple[dict[str, float], float | None]:
        val, recipe = self.run.val, self.run.recipe
        wanted = recipe.validate_epochs or recipe.patience
        if not (wanted and len(val)) or yolo.engine.RANK > 0:
            return {}, None
        detector = SingleDetector(self.run.spec, self.ema.ema, self.device, LOWEST_CONFIDENCE)
        frames = val.subset(spread(len(val), MAX_EPOCH_VAL_FRAMES))
        scores = score_detections(run_detector(detector, frames), detector.classes)["all"]
        ap50, ap50_95 = scores["ap50"] or 0.0, scores["ap50_95"] or 0.0
        if recipe.patience and (
            ap50_95 > self.stopper.best_fitness or not self.stopper.best_fitness
        ):
            self.best_weights = {k: v.clone() for k, v in self.ema.ema.state_dict().items()}
        return {"val/ap50": ap50, "val/ap50_95": ap50_95}, ap50_95

    def _handle_nan_recovery(self, epoch: int) -> bool:
        if not all(loss.isfinite() for loss in self.tloss.values()):
            raise SynthError(
                f"Training diverged in epoch {epoch + 1}. Start again with --overwrite and a "
                f"lower --set learning_rate= than {self.run.recipe.learning_rate}."
            )
        return False

    def save_metrics(self, metrics: dict[str, float]) -> None:
        figures = {key: value for key, value in metrics.items() if not key.startswith("lr/")}
        figures["steps_s"] = self.step_ended_at - self.epoch_began_at
        figures["data_wait_s"] = self.waited_s
        self.history.append({"epoch": self.epoch + 1, **figures})
        shown = (
            f"{key.partition('/')[2]} {value:.3f}" for key, value in figures.items() if "/" in key
        )
        self.run.say(f"Epoch {self.epoch + 1}/{self.epochs}: {', '.join(shown)}")

    def save_model(self) -> bool:
        if self.stop or time.monotonic() - self.saved_at < SAVE_EVERY_S:
            return False
        groups = {
            "model": yolo.unwrap_model(self.model).state_dict(),
            "ema": self.ema.ema.state_dict(),
            "best": self.best_weights,
            **{f"optimizer{n}": state for n, state in self.optimizer.state_dict()["state"].items()},
        }
        storage.write_tensors(
            self.run.folder / storage.CHECKPOINT,
            {f"{group}/{name}": v for group, held in groups.items() for name, v in held.items()},
            history=self.history,
            ema_updates=self.ema.updates,
            best=[self.stopper.best_epoch, self.stopper.best_fitness],
        )
        self._write_history()
        self.saved_at = time.monotonic()
        return True

    def resume_training(self, _: None) -> None:
        path = self.run.folder / storage.CHECKPOINT
        if not path.exists():
            return
        tensors, state = storage.read_tensors(path)
        if "history" not in state:
            raise SynthError(f"{path} is not a checkpoint. Start again with --overwrite.")
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            group, name = key.split("/", 1)
            groups[group][name] = tensor
        storage.load_into(yolo.unwrap_model(self.model), groups.pop("model", {}), path)
        storage.load_into(self.ema.ema, groups.pop("ema", {}), path)
        self.best_weights = groups.pop("best", {})
        moments = {int(group.removeprefix("optimizer")): held for group, held in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        for parameter, held in self.optimizer.state.items():
            # A fused optimiser needs each moment laid out in memory as its parameter is.
            held |= {k: torch.empty_like(parameter).copy_(v) for k, v in held.items() if v.ndim}
        self.history, self.ema.updates = state["history"], state["ema_updates"]
        self.stopper.best_epoch, self.stopper.best_fitness = state["best"]
        self.start_epoch = self.train_loader.first_epoch = len(self.history)
        self.run.say(f"Resuming after epoch {self.start_epoch}.")

    def final_eval(self) -> None:
        """Keep the last averaged weights, so that `val` chooses nothing unless patience is set."""
        if yolo.engine.RANK <= 0:
            weights = self.best_weights or self.ema.ema.state_dict()
            self._write_history()
            storage.write_weights(self.run.folder, weights, self.run.marks)
            (self.run.folder / storage.CHECKPOINT).unlink(missing_ok=True)

    def _write_history(self) -> None:
        write_atomic(self.run.folder / storage.HISTORY, json.dumps(self.history, indent=1) + "\n")


if __name__ == "__main__":
    fit(pickle.loads(Path(sys.argv[1]).read_bytes()))  # written a moment ago by `fit`
