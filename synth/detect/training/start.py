"""The weights that a training starts from."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synth.core.errors import SynthError, needs_extra
from synth.core.files import file_mark
from synth.core.weights import Lineage, read_weights
from synth.detect import storage
from synth.detect.centre.trunk import cached_trunk, download_trunk
from synth.detect.networks import arrays_of, build_network
from synth.detect.papers.stock import read_ultralytics, stock_name
from synth.detect.spec import Spec

IMAGENET = "imagenet"
MIN_TRANSFER = 0.1  # with less, the layers that fit do so by chance
Arrays = dict[str, np.ndarray]


class StartingWeights(NamedTuple):
    name: str
    path: Path
    tensors: Arrays
    checksum: str
    lineage: Lineage = Lineage()
    spec: Spec | None = None  # if they are a detector of ours


def read_start(weights: Path | str) -> StartingWeights:
    """Read `imagenet`, `thermal`, a model's folder, a safetensors file or an Ultralytics `.pt`."""
    is_trunk = str(weights) == IMAGENET and not Path(weights, storage.MANIFEST).exists()
    path = _trunk_file() if is_trunk else storage.model_path(weights)
    name = Path(weights).name
    if storage.is_stock_file(path):
        tensors = {key: value.numpy() for key, value in read_ultralytics(path)[0].items()}
        return StartingWeights(name, path, tensors, file_mark(str(path)))
    if path.is_file() and "spec" not in (plain := read_weights(path, None)).settings:
        return StartingWeights(name, path, plain.tensors, plain.checksum, plain.lineage)
    model = storage.read_model(path)
    return StartingWeights(name, path, model.tensors, model.checksum, model.lineage, model.spec)


def _trunk_file() -> Path:
    with needs_extra("train"):
        return cached_trunk() or download_trunk("Give your own copy of it as --weights.")


def fitting_tensors(start: StartingWeights, spec: Spec) -> tuple[Arrays, float]:
    """The tensors of every layer that fits `spec`, and their share of its network's values."""
    own = arrays_of(build_network(spec))
    fitting = _fitting_layers(own, start.tensors)
    if start.spec and start.spec.model == spec.model == "centre":
        fitting |= _class_heads(own, start.tensors, start.spec, spec)
    share = sum(each.size for each in fitting.values()) / sum(each.size for each in own.values())
    if share < MIN_TRANSFER:
        raise SynthError(
            f"--weights {start.name} does not fit {spec.model}. Give weights of the same model and "
            "width; yolov8n, egd and vifm also take stock YOLOv8n's, and centre takes imagenet."
        )
    return fitting, share


def _fitting_layers(own: Arrays, weights: Mapping[str, np.ndarray]) -> Arrays:
    stock = "model.0.conv.weight" in weights
    offered = weights if stock else {stock_name(name): value for name, value in weights.items()}
    layers = defaultdict(list)
    fitting: Arrays = {}
    for name in own:  # a convolution and its batch norm go together or not at all
        layers[re.sub(r"(\.conv|\.bn)?\.[^.]+$", "", name)].append(name)
    for names in layers.values():
        found = {}
        for name in names:
            tensor = None if stock else weights.get(name)
            tensor = offered.get(stock_name(name)) if tensor is None else tensor
            if tensor is not None:
                found[name] = _fit_input_channels(tensor, own[name])
        if all(name in found and found[name].shape == own[name].shape for name in names):
            fitting |= found
    return fitting


def _class_heads(own: Arrays, weights: Arrays, before: Spec, spec: Spec) -> Arrays:
    """A class keeps the head of its name. A new class starts as the mean of the old ones."""
    rows = {name.casefold(): row for row, name in enumerate(before.classes)}
    order = [rows.get(name.casefold(), -1) for name in spec.classes]
    heads = {name: weights[name] for name in own if name.startswith("heat.")}
    return {n: np.concatenate([old, old.mean(0, keepdims=True)])[order] for n, old in heads.items()}


def _fit_input_channels(kernel: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Adapt a first layer to other input channels, keeping its response to a grey picture."""
    if kernel.ndim != 4 or wanted.ndim != 4:
        return kernel
    have, need = kernel.shape[1], wanted.shape[1]
    if have == need or not {have, need} <= {1, 3, 4}:
        return kernel
    total = kernel.sum(1, keepdims=True)
    if (have, need) == (3, 4):
        return np.concatenate((kernel, total / 3), 1) * 3 / 4
    return total.repeat(need, 1) / need
