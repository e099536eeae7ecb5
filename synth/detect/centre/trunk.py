"""The ImageNet ResNet-18 that `centre` and the study's probe start from. It is Apache-2.0."""

import sys
from pathlib import Path

from synth.core.errors import SynthError

TRUNK = "resnet18.a1_in1k"  # its name in timm
_HUB_FILE = f"timm/{TRUNK}", "model.safetensors"


def cached_trunk() -> Path | None:
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(*_HUB_FILE)
    return Path(cached) if isinstance(cached, str) else None


def download_trunk(remedy: str) -> Path:
    """`remedy` tells the user what to do if the hub cannot be reached."""
    import huggingface_hub

    print(f"Downloading {'/'.join(_HUB_FILE)} from huggingface.co (47 MB)", file=sys.stderr)
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        return Path(huggingface_hub.hf_hub_download(*_HUB_FILE, token=False))
    except Exception as error:  # the hub raises its HTTP library's errors as well as its own
        raise SynthError(
            f"Could not download {_HUB_FILE[0]} ({type(error).__name__}). {remedy}"
        ) from error
