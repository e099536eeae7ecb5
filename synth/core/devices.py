"""Choosing where torch runs. The choice is `cyclegan`'s, since that library must stand alone."""

import torch

from cyclegan import devices
from cyclegan.devices import has_bfloat16
from cyclegan.errors import TranslatorError
from synth.core.errors import as_synth_error

__all__ = ["has_bfloat16", "pick_devices"]


def pick_devices(name: str | int | None = None) -> list[torch.device]:
    with as_synth_error(TranslatorError):
        return devices.pick_devices(name)
