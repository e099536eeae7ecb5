"""Starting from other weights: ours, or an Ultralytics `.pt` read without running its pickle."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from synth.core.errors import SynthError
from synth.detect import storage

Weights = dict[str, Tensor]


class _Inert:
    """Stands in for every class and function that a pickle names. It only holds attributes."""

    def __init__(self, *_: Any) -> None:
        pass


def read_start(path: Path) -> Weights:
    """The tensors of a model's folder, a safetensors file or an Ultralytics checkpoint."""
    if not path.exists():
        raise SynthError(f"--weights {path} does not exist. Nothing is downloaded: give a file.")
    if path.is_dir():
        return storage.read_weights(path)[0]
    if path.suffix.lower() == ".safetensors":
        return storage.read_tensors(path)[0]
    return read_ultralytics(path)[0]


def read_ultralytics(path: Path) -> tuple[Weights, list[str]]:
    """The tensors and class names in a `.pt` checkpoint."""
    try:
        named = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        with torch.serialization.safe_globals([(_Inert, name) for name in named]):
            content = torch.load(path, map_location="cpu", weights_only=True)
        module = content.get("ema") or content.get("model")
        if module is None:  # a plain state dict
            return {name: tensor.float() for name, tensor in content.items()}, []
        names = module.names
        names = [names[number] for number in range(len(names))]
        return dict(_tensors(module, "")), list(map(str, names))
    except Exception as error:  # a damaged or foreign pickle can fail in any way
        raise SynthError(
            f"{path} is not an Ultralytics checkpoint that can be read without running code from "
            "it. Give a YOLOv8n .pt file, or a folder that `synth train` wrote."
        ) from error


def _tensors(module: Any, prefix: str) -> Iterator[tuple[str, Tensor]]:
    for name, tensor in {**module._parameters, **module._buffers}.items():
        if tensor is not None:
            yield prefix + name, tensor.detach().float()
    for name, child in module._modules.items():
        if child is not None:
            yield from _tensors(child, f"{prefix}{name}.")


def stock_name(name: str) -> str:
    """What stock YOLOv8n calls one of our tensors."""
    name = re.sub(r"^model\.2\.(cv\d\.\d\.0)\.1\.", r"model.2.\1.", name)  # behind a deformable
    name = re.sub(r"^model\.2\.", "model.22.", name)
    return re.sub(r"^model\.[01]\.(visible\.|infrared\.)?layers\.", "model.", name)


def transfer(network: nn.Module, weights: Weights) -> float:
    """Copy every layer that fits. Returns the share of the network's values that were copied."""
    own = network.state_dict()
    stock = "model.0.conv.weight" in weights
    offered = weights if stock else {stock_name(name): value for name, value in weights.items()}
    layers = defaultdict(list)
    for name in own:  # a convolution and its batch norm go together or not at all
        layers[re.sub(r"(\.conv|\.bn)?\.[^.]+$", "", name)].append(name)
    copied = 0
    for names in layers.values():
        found = {}
        for name in names:
            tensor = None if stock else weights.get(name)
            tensor = offered.get(stock_name(name)) if tensor is None else tensor
            if tensor is not None:
                found[name] = _fit_input_channels(tensor, own[name])
        if all(name in found and found[name].shape == own[name].shape for name in names):
            copied += sum(own[name].copy_(found[name]).numel() for name in names)
    return copied / sum(tensor.numel() for tensor in own.values())


def _fit_input_channels(kernel: Tensor, wanted: Tensor) -> Tensor:
    """Adapt a first layer to other input channels, keeping its response to a grey picture."""
    if kernel.ndim != 4 or wanted.ndim != 4:
        return kernel
    have, need = kernel.shape[1], wanted.shape[1]
    if have == need or not {have, need} <= {1, 3, 4}:
        return kernel
    total = kernel.sum(1, keepdim=True)
    if (have, need) == (3, 4):
        return torch.cat((kernel, total / 3), 1) * 3 / 4
    return total.expand(-1, need, -1, -1) / need
