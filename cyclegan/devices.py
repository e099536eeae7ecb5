"""Choosing where the networks run."""

import torch

from cyclegan.errors import TranslatorError


def pick_device(name: str | None = None) -> torch.device:
    """The named device, or else the first there is of CUDA, Apple MPS and the CPU."""
    present = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    present = ["cuda", *present] if present and torch.cuda.is_available() else []
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    name = f"cuda:{name}" if name and name.isdigit() else name
    if name is not None and name not in present:
        raise TranslatorError(
            f"There is no device {name!r} here. Choose from {', '.join(present)}."
        )
    return torch.device(name or present[0])


def mixed_precision(device: torch.device) -> torch.autocast:
    """Use bfloat16 on the CUDA cards that have it. It needs no loss scaling."""
    enabled = device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)
    return torch.autocast("cuda", torch.bfloat16, enabled=enabled, cache_enabled=False)
