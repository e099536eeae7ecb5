"""Where the probe's pretrained trunk comes from."""

from __future__ import annotations

import pickle
from pathlib import Path

import torch

from synth.core.errors import SynthError
from synth.core.weights import read_weights
from synth.detect.centre.trunk import cached_trunk, download_trunk
from synth.study.probe import Probe


def trunk_weights(choice: str | None) -> dict[str, torch.Tensor] | None:
    """Read `detector.weights`: imagenet, scratch or a file. Only `imagenet` may download."""
    if choice == "scratch":
        return None
    path = _imagenet_file(choice == "imagenet") if choice in (None, "imagenet") else Path(choice)
    try:
        if path.suffix.lower() == ".safetensors":
            weights = read_weights(path, None, "pt").tensors
        else:
            weights = torch.load(path, map_location="cpu", weights_only=True)
        with torch.random.fork_rng(devices=[]):
            if "conv1.weight" not in weights:
                raise KeyError("conv1.weight")
            Probe(1, weights)
    except (
        pickle.UnpicklingError,
        EOFError,
        LookupError,
        RuntimeError,
        TypeError,
    ) as error:
        raise SynthError(
            f"{path} does not hold a ResNet-18's tensors. The probe takes timm's or torchvision's "
            "weights as .safetensors or .pth."
        ) from error
    return weights


def _imagenet_file(may_download: bool) -> Path:
    if cached := cached_trunk():
        return cached
    other_ways = "`weights: FILE` to use your own copy, or `weights: scratch` to do without"
    if not may_download:
        raise SynthError(
            "The probe starts from ImageNet ResNet-18 weights, which are not on this machine. "
            "Under `detector:` in the study file, write `weights: imagenet` to download them "
            f"from huggingface.co (47 MB), {other_ways}."
        )
    return download_trunk(f"Write {other_ways}.")
