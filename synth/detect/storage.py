"""A model's folder. It holds JSON and safetensors only, so loading it can run no code.

detector.json            format version, the `Spec`, and how it was trained
model.safetensors        the weights; written last, so it marks a finished run
checkpoint.safetensors   while training: all that a resume needs
history.json             losses and scores by epoch
rgb/, ir/                for `ian`, its two detectors in the same layout
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from synth.config.layers import validate
from synth.core.errors import SynthError
from synth.core.files import PARTIAL_SUFFIX, locked, refuse_file_as_folder, write_atomic
from synth.core.frame import MODALITIES
from synth.detect.spec import Spec
from synth.runner.output_folder import differences

FORMAT_VERSION = 1
MANIFEST, WEIGHTS, HISTORY = "detector.json", "model.safetensors", "history.json"
CHECKPOINT, LOCK = "checkpoint.safetensors", ".lock"
MAX_MANIFEST_BYTES = 16 << 20
SEEN = "trained_on"  # a tensor beside the weights: the `frame_mark` of each training frame


def write_manifest(folder: Path, spec: Spec, training: Mapping[str, Any]) -> None:
    manifest = {"format_version": FORMAT_VERSION, "spec": spec.model_dump(), "training": training}
    write_atomic(folder / MANIFEST, json.dumps(manifest, indent=1) + "\n")


def read_manifest(folder: Path) -> tuple[Spec, dict[str, Any]]:
    path = folder / MANIFEST
    if not path.is_file():
        raise SynthError(f"{folder} holds no {MANIFEST}. Give the folder that `synth train` wrote.")
    try:
        with path.open("rb") as file:
            manifest = json.loads(file.read(MAX_MANIFEST_BYTES))
        if manifest["format_version"] > FORMAT_VERSION:
            raise SynthError(f"A newer release wrote {folder}. Upgrade rgbt-synth to use it.")
        return validate(Spec, manifest["spec"], str(path)), dict(manifest["training"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise SynthError(f"{path} is damaged. Copy it again, or train again.") from error


def write_tensors(path: Path, tensors: Mapping[str, Tensor], **state: Any) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomic(path, safetensors.torch.save(plain, {"state": json.dumps(state)}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors, and the keyword arguments that `write_tensors` stored with them."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            names, notes = file.keys(), file.metadata() or {}
            tensors = {name: file.get_tensor(name).clone() for name in names}
        return tensors, json.loads(notes.get("state", "{}"))
    except FileNotFoundError as error:
        raise SynthError(
            f"{path} is missing. If training was interrupted, repeat its command with --resume."
        ) from error
    except (safetensors.SafetensorError, ValueError) as error:
        raise SynthError(f"{path} is damaged or is not a safetensors file.") from error


def write_weights(folder: Path, weights: Mapping[str, Tensor], marks: Iterable[int]) -> None:
    seen = torch.tensor(sorted(marks), dtype=torch.int64)
    write_tensors(folder / WEIGHTS, {**weights, SEEN: seen})


def read_weights(folder: Path) -> tuple[dict[str, Tensor], set[int]]:
    """The network's state, and the marks of the frames that it was trained on."""
    weights, _ = read_tensors(folder / WEIGHTS)
    return weights, set(weights.pop(SEEN, torch.zeros(0)).tolist())


def load_into(network: nn.Module, weights: Mapping[str, Tensor], origin: Path) -> None:
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise SynthError(
            f"The weights in {origin} do not fit. Give a stock YOLOv8n .pt file, or an unchanged "
            "folder that `synth train` wrote."
        ) from error


@contextmanager
def claim(
    folder: Path, spec: Spec, training: Mapping[str, Any], resume: bool, overwrite: bool
) -> Iterator[None]:
    """Hold `folder` for one run, or refuse before anything in it has changed."""
    refuse_file_as_folder(folder)
    earlier = (folder / MANIFEST).exists()
    if not earlier:
        _refuse_foreign(folder, overwrite)
    elif not (resume or overwrite):
        raise SynthError(
            f"{folder} holds an earlier run. Add --resume to finish it or --overwrite to replace "
            "it, or choose another --out."
        )
    with ExitStack() as cleanup, locked(folder, LOCK):
        cleanup.callback(_remove_lock, folder)  # once it is released, as Windows requires
        if earlier and resume:
            _refuse_changes(folder, spec, training)
        else:
            _clear(folder)
            write_manifest(folder, spec, training)
        yield


def _remove_lock(folder: Path) -> None:
    with suppress(OSError):
        (folder / LOCK).unlink()


def _refuse_foreign(folder: Path, overwrite: bool) -> None:
    names = {path.name for path in folder.glob("[!.]*")}
    if in_the_way := names & {WEIGHTS, HISTORY, CHECKPOINT, *MODALITIES}:
        raise SynthError(f"{folder / min(in_the_way)} is not a detector's. Choose another --out.")
    if names and not overwrite:
        raise SynthError(
            f"{folder} is not empty, and holds no run to resume. Choose another --out, or add "
            "--overwrite to write beside the files that are there."
        )


def _refuse_changes(folder: Path, spec: Spec, training: Mapping[str, Any]) -> None:
    old_spec, old_training = read_manifest(folder)
    before = {"spec": old_spec.model_dump(mode="json"), **old_training}
    now = json.loads(json.dumps({"spec": spec.model_dump(), **training}))
    if changes := list(differences(before, now)):
        raise SynthError(
            f"Cannot resume {folder}: {'; '.join(changes[:4])}. Repeat the earlier settings, or "
            "use --overwrite or another --out."
        )


def _clear(folder: Path) -> None:
    """Remove what an earlier run wrote, and nothing else."""
    for name in (WEIGHTS, CHECKPOINT, HISTORY):
        for path in (folder / name, *folder.glob(f".{name}.*{PARTIAL_SUFFIX}")):
            path.unlink(missing_ok=True)
    for part in (folder / name for name in MODALITIES):
        if (part / MANIFEST).is_file() and not part.is_symlink():
            _clear(part)
            (part / MANIFEST).unlink()
            with suppress(OSError):
                part.rmdir()
