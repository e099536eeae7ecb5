"""Checkpoint files: tensors and JSON settings in safetensors, never a pickle."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from cyclegan.errors import TranslatorError

FORMAT_VERSION = 1
_KEY = "cyclegan"


def pack(kind: str, tensors: Mapping[str, Tensor], settings: Mapping[str, Any]) -> bytes:
    header = json.dumps({"format_version": FORMAT_VERSION, "kind": kind, **settings})
    dense = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    return save(dense, {_KEY: header})


def unpack(kind: str, path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            settings = json.loads((file.metadata() or {})[_KEY])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        newer, found = settings["format_version"] > FORMAT_VERSION, settings["kind"]
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise TranslatorError(
            f"{path} is damaged, or is not a {kind} that `synth cyclegan train` wrote."
        ) from error
    if newer:
        raise TranslatorError(f"{path} was written by a newer release. Upgrade rgbt-synth.")
    if found != kind:
        raise TranslatorError(f"{path} is a {found}, not a {kind}. Give the folder that holds it.")
    return tensors, settings
