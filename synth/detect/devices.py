"""Choosing a device, and replaying a network's kernels on CUDA."""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from synth.core.errors import SynthError


def pick_devices(name: str | int | None = None) -> list[torch.device]:
    """`cpu`, `mps`, `cuda`, or GPU numbers such as `0` or `0,1`. Default: the best there is."""
    gpus = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    present = {str(number): torch.device("cuda", number) for number in gpus}
    if torch.backends.mps.is_available():
        present["mps"] = torch.device("mps")
    present["cpu"] = torch.device("cpu")
    if name is None:
        return list(present.values())[:1]
    text = str(name).lower().replace(" ", "").replace("cuda:", "").replace("cuda", "0")
    names = text.strip(",").split(",")
    several = len(names) > 1 and not (
        text.replace(",", "").isdecimal() and len({*names}) == len(names)
    )
    if several or not {*names} <= present.keys():
        raise SynthError(f"There is no --device {name} here. Choose from: {', '.join(present)}.")
    return [present[part] for part in names]


def has_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)


def to_network(images: Tensor, device: torch.device) -> Tensor:
    """uint8 (N, H, W, C) as floats from 0 to 1 on `device`, channels last in memory."""
    return images.to(device, non_blocking=device.type == "cuda").permute(0, 3, 1, 2) / 255


class Replayed:
    """Runs a network on CUDA, from a recorded graph while the input's size stays the same.

    These networks are so small that launching their kernels takes longer than running them.
    """

    RECORD_AFTER = 3  # calls at one size

    def __init__(self, network: nn.Module) -> None:
        self._network, self._calls = network, 0
        self._graph: torch.cuda.CUDAGraph | None = None
        self._input = self._output = torch.zeros(0)

    def __call__(self, images: Tensor) -> Tensor:
        if images.shape != self._input.shape:
            self._input, self._graph, self._calls = images, None, 0
        self._calls += 1
        if self._calls <= self.RECORD_AFTER:
            return self._network(images)
        with torch.cuda.device(images.device):
            if self._graph is None:
                self._input, self._graph = images.clone(), torch.cuda.CUDAGraph()
                with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
                    self._output = self._network(self._input)
            self._input.copy_(images)
            self._graph.replay()
        return self._output


class _TrainingOutputs(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        raw = self.network(images)
        return raw["boxes"], raw["scores"], *(level.detach() for level in raw["feats"])


def recorded_for_training(network: nn.Module, images: Tensor) -> Callable[[Tensor], dict[str, Any]]:
    """The network's forward and backward passes as CUDA graphs, for batches shaped as `images`."""
    before = [buffer.clone() for buffer in network.buffers()]
    # Recording uses a stream of its own. Autograd synchronises with it, and says so each run.
    warnings.filterwarnings("ignore", "The AccumulateGrad node's stream")
    mixed = has_bfloat16(images.device)
    with torch.autocast("cuda", torch.bfloat16, enabled=mixed, cache_enabled=False):
        graphed: Any = torch.cuda.make_graphed_callables(_TrainingOutputs(network), (images,))
    for buffer, value in zip(network.buffers(), before, strict=True):
        buffer.copy_(value)  # recording ran the batch norms

    def forward(batch: Tensor) -> dict[str, Any]:
        boxes, scores, *levels = graphed(batch)
        return {"boxes": boxes, "scores": scores, "feats": levels}

    return forward
