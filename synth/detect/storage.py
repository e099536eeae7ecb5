"""Models on disk. They are JSON and safetensors only, so loading one can run no code.

detector.json            format version, the `Spec`, and how it was trained
model.safetensors        the weights; written last, so it marks a finished run
checkpoint.safetensors   while training: all that a resume needs
history.json             losses and scores by epoch
rgb/, ir/                for `ian`, its two detectors in the same layout

The weights carry the `Spec` too, so that file is a model on its own, as the shipped one is.
"""

import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from synth.config.layers import validate
from synth.core.errors import SynthError
from synth.core.frame import MODALITIES
from synth.core.weights import Lineage, pack_weights, read_weights
from synth.detect.spec import Spec

FORMAT_VERSION, KIND = 2, "detector"
MANIFEST, WEIGHTS, HISTORY = "detector.json", "model.safetensors", "history.json"
CHECKPOINT = "checkpoint.safetensors"
RUN_FILES = (MANIFEST, WEIGHTS, HISTORY, CHECKPOINT)
MAX_MANIFEST_BYTES = 16 << 20
SHIPPED_NAME = "thermal"
SHIPPED_FILE = Path(__file__).parent / "shipped" / "thermal.safetensors"
_GRAPH = "onnx_graph"
_log = logging.getLogger(__name__)


class StoredModel(NamedTuple):
    spec: Spec
    tensors: dict[str, np.ndarray]
    lineage: Lineage = Lineage()
    graph: bytes = b""  # for `centre`: its 8-bit ONNX graph, to run quickly and without torch
    notes: Mapping[str, Any] = {}  # its size, and how it was trained
    checksum: str = ""

    def packed(self) -> bytes:
        graph = {_GRAPH: np.frombuffer(self.graph, np.uint8)} if self.graph else {}
        settings = {**self.notes, "spec": self.spec.model_dump(mode="json")}
        return pack_weights(KIND, self.tensors | graph, settings, self.lineage)


def model_path(model: Path | str) -> Path:
    """Where a MODEL argument points: a folder, a weights file or the shipped detector."""
    path = Path(model).expanduser()
    if str(model) == SHIPPED_NAME:
        if (path / MANIFEST).is_file():
            _log.warning("Using your model in ./%s, not the shipped detector of that name.", path)
        elif SHIPPED_FILE.is_file():
            return SHIPPED_FILE
        else:
            raise SynthError(
                f"This installation lacks the shipped detector ({SHIPPED_FILE}). Install the "
                f"package again, or train it: synth train --preset {SHIPPED_NAME} --out runs/ir"
            )
    if not path.exists():
        raise SynthError(
            f"{path} does not exist. Nothing is downloaded: give the folder that `synth train` "
            f"wrote, or `{SHIPPED_NAME}` for the shipped detector."
        )
    in_run = path.name in (WEIGHTS, MANIFEST) and path.with_name(MANIFEST).is_file()
    return path.parent if in_run else path


def is_stock_file(path: Path) -> bool:
    return path.suffix.lower() == ".pt" and path.is_file()


def read_model(path: Path) -> StoredModel:
    """Read what `model_path` gave. A stock YOLOv8n `.pt` needs the `detect` extra."""
    if is_stock_file(path):
        from synth.detect.papers.stock import read_stock_model

        return read_stock_model(path)
    spec = read_manifest(path)[0] if path.is_dir() else None
    file = path / WEIGHTS if spec else path
    if not file.exists():
        raise SynthError(
            f"{file} is missing. If training was interrupted, repeat its command with --resume."
        )
    tensors, notes, lineage, checksum = read_weights(file, KIND)
    described = notes.pop("spec", None)
    if not (spec or described):
        raise SynthError(f"{path} does not describe a detector. Give the folder of a model.")
    graph = tensors.pop(_GRAPH).tobytes() if _GRAPH in tensors else b""
    spec = spec or validate(Spec, described, str(path))
    return StoredModel(spec, tensors, lineage, graph, notes, checksum)


def manifest_text(spec: Spec, training: Mapping[str, Any]) -> str:
    manifest = {"format_version": FORMAT_VERSION, "spec": spec.model_dump(), "training": training}
    return json.dumps(manifest, indent=1) + "\n"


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


def unrecorded_files(folder: Path) -> list[str]:
    """What a run of release 0.1.0, which kept no record of its files, may have left here."""
    members = [f"{name}/" for name in MODALITIES if (folder / name / MANIFEST).is_file()]
    exports = [f"{name}.onnx" for name in ("model", "selector", *MODALITIES)]
    own = [prefix + name for prefix in ("", *members) for name in RUN_FILES]
    return own + exports if (folder / MANIFEST).is_file() else []
