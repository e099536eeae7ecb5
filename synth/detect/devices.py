"""Moving pictures to a device, and replaying a network's kernels on CUDA."""

import warnings
from typing import Any

import torch
from torch import Tensor, nn

from synth.core.devices import mixed_precision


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


def recorded_for_training(network: nn.Module, images: Tensor) -> Any:
    """The network's forward and backward passes as CUDA graphs, for batches shaped as `images`."""
    before = [buffer.clone() for buffer in network.buffers()]
    # Recording uses a stream of its own. Autograd synchronises with it, and says so each run.
    warnings.filterwarnings("ignore", "The AccumulateGrad node's stream")
    with mixed_precision(images.device):
        # Wrapped, because recording replaces the `forward` of the module that it is given.
        graphed = torch.cuda.make_graphed_callables(nn.Sequential(network), (images,))
    for buffer, value in zip(network.buffers(), before, strict=True):
        buffer.copy_(value)  # recording ran the batch norms
    return graphed
