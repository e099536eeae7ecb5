"""Telling that work will run on the CPU, without the seconds that importing torch takes."""

import os
import platform
import sys
from importlib.util import find_spec

_DRIVER_FILES = ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd", "/dev/nvhost-ctrl")  # WSL, ROCm, Jetson


def runs_on_cpu(device: str | None) -> bool:
    """Whether `pick_device(device)` is the CPU. torch is asked only if there may be a GPU."""
    if device is None and not (find_spec("torch") and _may_have_gpu()):
        return True
    if str(device).lower() == "cpu":
        return True
    from cyclegan.devices import pick_device

    return pick_device(device).type == "cpu"


def _may_have_gpu() -> bool:
    if sys.platform == "win32":
        return os.path.exists(os.path.expandvars(r"%SystemRoot%\System32\nvcuda.dll"))
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    return any(map(os.path.exists, _DRIVER_FILES))
