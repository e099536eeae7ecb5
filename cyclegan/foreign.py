"""Reads generators saved by pytorch-CycleGAN-and-pix2pix, whose files hold weights alone."""

import re
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from cyclegan.errors import TranslatorError

_STATISTICS = ("running_mean", "running_var", "num_batches_tracked")


def read_foreign(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Return the weights, and the architecture that their names and shapes imply."""
    try:
        with warnings.catch_warnings(action="ignore"):
            saved = torch.load(path, map_location="cpu", weights_only=True)
        weights = {name.removeprefix("module."): value.float() for name, value in saved.items()}
    except Exception as error:  # a damaged pickle can raise anything
        raise TranslatorError(
            f"{path} is damaged, or holds more than tensors and is not safe to load. "
            "Give a generator's state_dict, such as latest_net_G_A.pth."
        ) from error

    if not all(value.isfinite().all() for value in weights.values()):
        raise TranslatorError(f"{path} is damaged: it holds values that are not numbers.")
    batch_norm = any(n.endswith("weight") and value.ndim == 1 for n, value in weights.items())
    if not batch_norm:  # old releases stored statistics that instance norm never used
        weights = {n: value for n, value in weights.items() if not n.endswith(_STATISTICS)}
    kernels = [value for value in weights.values() if value.ndim == 4]
    if "model.1.weight" in weights and kernels:
        blocks = [name for name in weights if name.endswith("conv_block.1.weight")]
        if not any(name.endswith("conv_block.5.weight") for name in weights):
            weights = {_without_dropout(name): value for name, value in weights.items()}
        shape = {"name": "resnet9", "blocks": len(blocks), "outputs": kernels[-1].shape[0]}
    elif "model.model.0.weight" in weights and kernels:
        shape = {"name": "unet", "depth": len(kernels) // 2, "outputs": kernels[-1].shape[1]}
    else:
        raise TranslatorError(
            f"{path} is not a ResNet or U-Net generator. Of the files that "
            "pytorch-CycleGAN-and-pix2pix writes, give the *_net_G*.pth that maps RGB to thermal."
        )
    width, inputs = kernels[0].shape[:2]
    return weights, {**shape, "inputs": inputs, "width": width, "batch_norm": batch_norm}


def _without_dropout(name: str) -> str:
    """A dropout layer moves the second half of each block up by one."""
    return re.sub(r"(?<=conv_block\.)[67]", lambda number: str(int(number[0]) - 1), name)
