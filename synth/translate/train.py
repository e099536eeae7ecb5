"""`synth cyclegan train`: learn RGB to thermal, or rendered thermal to real, from unpaired sets."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import create_model

from cyclegan.crops import Crops
from cyclegan.errors import Diverged
from cyclegan.settings import Settings
from synth.config.layers import Overrides, parse_overrides, validate
from synth.config.types import Section
from synth.core.errors import SynthError
from synth.core.weights import pack_weights, read_weights
from synth.datasets.fingerprint import fingerprint, source_paths
from synth.datasets.lineage import lineage_of
from synth.datasets.pixels.images import encode_image
from synth.runner.job import RunOptions
from synth.runner.local_pool import usable_cores
from synth.runner.output_folder import OutputFolder, claim
from synth.runner.progress import progress_bar
from synth.translate import train_data as data
from synth.translate.sources import DatasetLike, plain_errors

if TYPE_CHECKING:
    from cyclegan.trainer import Trainer

CHECKPOINT_FILE, LOSSES_FILE, SAMPLES = "checkpoint.safetensors", "losses.csv", "samples"
_CHECKPOINT = "training checkpoint"
REFINING = {"paired_weight": 1.0}  # here the pair is the input itself, and only holds it steady
MAX_LOADERS = 6


def train_translator(
    rgb: DatasetLike | Sequence[DatasetLike],
    ir: DatasetLike | Sequence[DatasetLike],
    out: Path | str,
    *,
    refine: bool = False,
    weights: Sequence[float] | None = None,
    generator: str | None = None,
    steps: int | None = None,
    batch: int | None = None,
    crop_px: int | None = None,
    overrides: Overrides = None,
    seed: int = 0,
    device: str | None = None,
    workers: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> Path:
    """Train on the sources' train splits, and return the translator's file.

    `weights` are the shares of the `rgb` sources, equal by default. With `refine`, those sources'
    thermal views are the input. `overrides` set any field of `cyclegan.settings.Settings`.
    """
    options = RunOptions(workers, resume, overwrite, progress=progress)
    named = {"generator": generator, "steps": steps, "batch": batch, "crop_px": crop_px}
    given = {name: value for name, value in named.items() if value is not None}
    with plain_errors():
        settings = load_settings({**(REFINING if refine else {}), **given, "seed": seed}, overrides)
        inputs = [data.training_frames(src, "ir" if refine else "rgb") for src in _listed(rgb)]
        thermal = [data.training_frames(src, "ir") for src in _listed(ir)]
        if not inputs or not thermal:
            raise SynthError("Give at least one source to translate from, and one thermal source.")
        shares = _shares(weights, len(inputs))
        window = data.thermal_window(thermal)
        source_window = data.thermal_window(inputs) if refine else None
        crops = Crops(
            [data.input_source(*pair, source_window) for pair in zip(inputs, shares, strict=True)],
            [data.thermal_source(dataset, window) for dataset in thermal],
            settings,
        )

        from cyclegan.devices import pick_device
        from cyclegan.trainer import Trainer
        from cyclegan.translator import TRANSLATOR_FILE, Translator

        trainer = Trainer(settings, 1 if refine else 3, pick_device(device))

        sources = [*inputs, *thermal]
        identity = {"refine": refine, "weights": shares, "sources": list(map(fingerprint, sources))}
        lineage, history = lineage_of(*sources), []

        def save(folder: OutputFolder, losses: dict[str, float], sheet: bytes) -> None:
            step = trainer.steps_done
            history.append({"step": step, **losses})
            training = asdict(settings) | {"steps_done": step}
            translator = Translator(
                trainer.generator_weights(), trainer.architecture, window, source_window, training
            )
            state = {"steps_done": step, "history": history}
            folder.write(
                {
                    f"{SAMPLES}/{step:07}.jpg": sheet,
                    TRANSLATOR_FILE: translator.to_bytes(lineage.arrays),
                    LOSSES_FILE: _table(history),
                    CHECKPOINT_FILE: pack_weights(_CHECKPOINT, trainer.snapshot(), state, lineage),
                }
            )

        with claim(
            out,
            "cyclegan train",
            asdict(settings) | identity,
            resume=resume,
            overwrite=overwrite,
            sources=[path for dataset in sources for path in source_paths(dataset)],
            writes=[TRANSLATOR_FILE, CHECKPOINT_FILE, LOSSES_FILE, SAMPLES],
        ) as folder:
            file = folder.root / TRANSLATOR_FILE
            if (folder.root / CHECKPOINT_FILE).exists():
                saved = read_weights(folder.root / CHECKPOINT_FILE, _CHECKPOINT, "pt")
                trainer.restore(saved.tensors, saved.settings["steps_done"])
                history += saved.settings["history"]
            elif file.exists():
                if Translator.load(file, "cpu").training.get("steps_done") == settings.steps:
                    return file
                raise SynthError(
                    f"Cannot resume {folder.root}: its {CHECKPOINT_FILE} is gone. Put it back, or "
                    "start again with --overwrite or another --out."
                )
            _train(trainer, crops, folder, options, save)
        if not file.exists():
            raise SynthError(
                f"{file} was moved or deleted after training ended. Train again with --overwrite."
            )
        return file


def _train(
    trainer: Trainer,
    crops: Crops,
    folder: OutputFolder,
    options: RunOptions,
    save: Callable[[OutputFolder, dict[str, float], bytes], None],
) -> None:
    settings, saved_step = trainer.settings, trainer.steps_done
    loaders = options.workers or min(usable_cores(), MAX_LOADERS)
    left = settings.steps - trainer.steps_done
    batches: Any = crops.from_step(trainer.steps_done, loaders)
    with progress_bar("train", left, options.progress) as advance, closing(batches):
        for batch in batches:
            trainer.step(batch)
            advance()
            step = trainer.steps_done
            if step % settings.save_every and step < settings.steps:
                continue
            try:
                losses = trainer.take_losses()
            except Diverged as error:
                kept = (
                    f"{folder.root} keeps step {saved_step}" if saved_step else "Nothing was saved"
                )
                raise SynthError(
                    f"{error} {kept}. Start again with a lower rate, such as "
                    f"--set rate={settings.rate / 4:.2e}."
                ) from error
            save(folder, losses, encode_image(trainer.sample_sheet(batch)).content)
            saved_step = step


def _listed(sources: DatasetLike | Sequence[DatasetLike]) -> Sequence[Any]:
    return sources if isinstance(sources, list | tuple) else [sources]


def load_settings(given: dict[str, Any], overrides: Overrides) -> Settings:
    keys: dict[str, Any] = {field.name: (field.type, field.default) for field in fields(Settings)}
    model = create_model("Settings", __base__=Section, **keys)
    return Settings(
        **dict(validate(model, given | parse_overrides(overrides), "Training settings"))
    )


def _shares(weights: Sequence[float] | None, count: int) -> list[float]:
    weights = list(weights or [1.0] * count)
    if len(weights) != count or not all(0 < weight < math.inf for weight in weights):
        raise SynthError(f"Give one positive --weight for each of the {count} sources, or none.")
    return [weight / sum(weights) for weight in weights]


def _table(records: list[dict[str, float]]) -> str:
    rows = [",".join(f"{value:.7g}" for value in record.values()) for record in records]
    return "\n".join([",".join(records[0]), *rows, ""])
