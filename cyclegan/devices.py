"""Choosing where the networks run."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from cyclegan.errors import TranslatorError


def pick_devices(name: str | int | None = None) -> list[torch.device]:
    """`cpu`, `mps`, `cuda`, or GPU numbers such as `0` or `0,1`. Default: the best there is."""
    gpus = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    present = {str(number): torch.device("cuda", number) for number in gpus}
    if torch.backends.mps.is_available():
        present["mps"] = torch.device("mps")
    present["cpu"] = torch.device("cpu")
    if name is None:
        return list(present.values())[:1]
    text = str(name).lower().replace(" ", "").replace("cuda:", "").replace("cuda", "0")
    names = text.strip(",").split(",")
    several = len(names) > 1 and not (
        text.replace(",", "").isdecimal() and len({*names}) == len(names)
    )
    if several or not {*names} <= present.keys():
        raise TranslatorError(
            f"There is no --device {name} here. Choose from: {', '.join(present)}."
        )
    return [present[part] for part in names]


def pick_device(name: str | int | None = None) -> torch.device:
    first, *others = pick_devices(name)
    if others:
        raise TranslatorError(f"--device {name} names several GPUs, and this uses one.")
    return first


@contextmanager
def cpu_threads(count: int | None) -> Iterator[None]:
    """torch picks its kernels by thread count, so a fixed count gives the same bytes anywhere."""
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def has_bfloat16(device: torch.device) -> bool:
    """Whether it computes in bfloat16 itself. Where it is emulated, float32 is quicker."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def mixed_precision(device: torch.device) -> torch.autocast:
    """Use bfloat16 where the device has it. It needs no loss scaling."""
    kind = "cuda" if device.type == "cuda" else "cpu"
    return torch.autocast(kind, torch.bfloat16, enabled=has_bfloat16(device), cache_enabled=False)
