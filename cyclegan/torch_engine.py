"""Running any generator, on any device, with torch."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cyclegan.devices import cpu_threads, pick_device
from cyclegan.networks import FrameNorm, Generator, build_generator


class PixelsToPlane(nn.Module):
    """(H, W, C) in bytes or from 0 to 1, through the generator, to (H, W) from 0 to 1."""

    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.generator = generator

    def forward(self, pixels: Tensor) -> Tensor:
        full_scale = 255 if pixels.dtype == torch.uint8 else 1
        out = self.generator(pixels[None].permute(0, 3, 1, 2).float() * (2 / full_scale) - 1)
        return out[0].mean(0).clamp(-1, 1) / 2 + 0.5


class TorchEngine:
    def __init__(
        self,
        weights: Mapping[str, np.ndarray],
        architecture: dict[str, Any],
        device: str | None,
        threads: int | None,
    ) -> None:
        self._device, self._threads = pick_device(device), threads
        with torch.device("meta"):  # so that a false architecture allocates nothing
            generator = build_generator(architecture)
        state = {name: torch.from_numpy(w.astype(np.float32)) for name, w in weights.items()}
        generator.load_state_dict(state, assign=True)
        generator.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._network = PixelsToPlane(generator).eval()
        self.multiple_px, self.reach_px = generator.multiple_px, generator.reach_px

    def begin_frame(self, sample: Callable[[], np.ndarray] | None) -> None:
        """The tiles of a frame share the norm layers' statistics, which `sample` stands for."""
        norms = [layer for layer in self._network.modules() if isinstance(layer, FrameNorm)]
        for norm in norms:
            norm.hold, norm.held = True, None
        if norms and sample:
            self.run(sample())

    @torch.inference_mode()
    def run(self, pixels: np.ndarray) -> np.ndarray:
        with cpu_threads(self._threads):
            picture = torch.from_numpy(np.atleast_3d(pixels)).to(self._device)
            return self._network(picture).cpu().numpy()
