"""Every model's network behind one face. Ultralytics is imported only for the papers' models.

In training a network gives a tuple of raw maps, which the result of its `make_loss` takes with
the batch. Otherwise it gives (images, 4 + classes, cells): x1, y1, x2, y2 and class scores.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from synth.core.errors import SynthError, needs_extra
from synth.detect.spec import Spec

with needs_extra("train"):
    import torch
    from torch import nn
    from torch.utils.flop_counter import FlopCounterMode

    from synth.detect import devices

if TYPE_CHECKING:
    from synth.detect.centre.network import CentreNetwork
    from synth.detect.papers.network import YoloNetwork

Network: TypeAlias = "CentreNetwork | YoloNetwork"


def build_network(spec: Spec, tensors: Mapping[str, Any] | None = None) -> Network:
    """A new network, or one with exactly these weights."""
    network: Network
    if spec.model == "centre":
        with needs_extra("train"):
            from synth.detect.centre.network import CentreNetwork
        network = CentreNetwork(spec)
    else:
        from synth.detect.papers.network import YoloNetwork

        network = YoloNetwork(spec)
    if tensors is not None:
        load_into(network, tensors)
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def load_into(network: nn.Module, tensors: Mapping[str, Any]) -> None:
    try:
        network.load_state_dict({name: torch.as_tensor(value) for name, value in tensors.items()})
    except RuntimeError as error:
        raise SynthError(
            "The model's weights do not fit its network. Give a stock YOLOv8n .pt file, or an "
            "unchanged folder that `synth train` wrote."
        ) from error


def arrays_of(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


class TorchRunner:
    """A network as a function from a padded uint8 picture to (4 + classes, cells)."""

    def __init__(self, network: Network, device: torch.device) -> None:
        self.network, self.device = network.for_inference().to(device), str(device)
        self.parameters = count_parameters(self.network)

    @cached_property
    def _run(self) -> Any:
        return devices.Replayed(self.network) if self.device.startswith("cuda") else self.network

    @torch.no_grad()
    def __call__(self, image: np.ndarray) -> np.ndarray:
        batch = devices.to_network(torch.from_numpy(image[None]), torch.device(self.device))
        return self._run(batch)[0].cpu().numpy()

    def gflops(self, channels: int, size_px: tuple[int, int]) -> float:
        return count_gflops(self.network, channels, *size_px)


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def count_gflops(network: nn.Module, channels: int, width_px: int, height_px: int) -> float:
    """Twice the multiply-adds of the convolutions and linear layers, for one image."""
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        network(next(network.parameters()).new_zeros(1, channels, height_px, width_px))
    return counter.get_total_flops() / 1e9
