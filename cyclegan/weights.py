"""Weight files: tensors and JSON settings in safetensors, with a checksum and never a pickle.

Nothing here imports torch unless torch tensors are asked for.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from cyclegan.errors import TranslatorError

FORMAT_VERSION = 2
LINEAGE = "trained_on"  # arrays whose names start so describe the training frames
_KEY = "rgbt-synth"
_BLANK = "-" * 64  # stands in the checksum's place while the file is summed
_VERSION_1_KEYS = ("cyclegan", "state", "probe")  # of translators, detectors and study probes


class StoredWeights(NamedTuple):
    tensors: dict[str, Any]
    settings: dict[str, Any]
    lineage: dict[str, np.ndarray]
    checksum: str  # of the whole file


def pack(
    kind: str,
    tensors: Mapping[str, Any],
    settings: Mapping[str, Any],
    lineage: Mapping[str, np.ndarray] | None = None,
) -> bytes:
    """The file's bytes. Tensors are NumPy's or torch's."""
    arrays = {
        name: np.asarray(value.detach().cpu() if hasattr(value, "detach") else value, order="C")
        for name, value in {**tensors, **(lineage or {})}.items()
    }
    header = {"sha256": _BLANK, "format_version": FORMAT_VERSION, "kind": kind}
    notes = {_KEY: json.dumps(header | {"settings": settings})}  # several keys have no fixed order
    content = safetensors.numpy.save(arrays, notes)
    return content.replace(_BLANK.encode(), hashlib.sha256(content).hexdigest().encode(), 1)


def unpack(path: Path, kind: str | None, framework: Literal["np", "pt"] = "np") -> StoredWeights:
    """Read a file of this kind or, with None, anybody's safetensors."""
    try:
        content = path.read_bytes()
        with safetensors.safe_open(path, framework) as file:
            notes = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        found, settings = _describe(path, notes, content)
    except OSError as error:
        raise TranslatorError(f"Cannot read {path}: {error.strerror}.") from error
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise _damaged(path, "it is cut short, or is not a safetensors file") from error
    if framework == "pt":  # these lie in the file itself, which training may replace
        tensors = {name: tensor.clone() for name, tensor in tensors.items()}
    if kind and found not in (kind, ""):
        what = f"a {found}" if found else "another program's file, or damaged"
        raise TranslatorError(f"{path} is {what}, not a {kind}. Give the folder that holds it.")
    if _KEY not in notes:  # there is no checksum, and this is the damage that can still be seen
        for name, tensor in tensors.items():
            if not (tensor.isfinite() if framework == "pt" else np.isfinite(tensor)).all():
                raise _damaged(path, f"{name} holds values that are not numbers")
    lineage = {n: np.asarray(tensors.pop(n)) for n in list(tensors) if n.startswith(LINEAGE)}
    return StoredWeights(tensors, settings, lineage, hashlib.sha256(content).hexdigest())


def _describe(path: Path, notes: dict[str, str], content: bytes) -> tuple[str | None, Any]:
    """The kind and the settings. The kind is "" if a file of ours does not say, or else None."""
    key = next((key for key in (_KEY, *_VERSION_1_KEYS) if key in notes), None)
    if key is None:
        return None, {}
    header = dict(json.loads(notes[key]))
    if header.get("format_version", 1) > FORMAT_VERSION:
        raise TranslatorError(f"{path} was written by a newer release. Upgrade rgbt-synth.")
    if key != _KEY:
        return header.get("kind", ""), header
    blanked = content.replace(str(header["sha256"]).encode(), _BLANK.encode(), 1)
    if hashlib.sha256(blanked).hexdigest() != header["sha256"]:
        raise _damaged(path, "it does not match its checksum")
    return header["kind"], header["settings"]


def _damaged(path: Path, reason: str) -> TranslatorError:
    return TranslatorError(f"{path} is damaged: {reason}. Copy it again, or train again.")
