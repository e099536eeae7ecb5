"""Choosing where torch runs. The choice is `cyclegan`'s, since that library must stand alone."""

import torch

from cyclegan import devices
from cyclegan.devices import mixed_precision
from cyclegan.errors import TranslatorError
from synth.core.errors import as_synth_error

__all__ = ["mixed_precision", "pick_devices"]


def pick_devices(name: str | int | None = None) -> list[torch.device]:
    with as_synth_error(TranslatorError):
        return devices.pick_devices(name)
