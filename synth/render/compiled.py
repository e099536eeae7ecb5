"""Numba's settings for code that allocates nothing, where counting references only costs time."""

from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "_nrt": False}
inline: Any = njit(forceinline=True, **_OPTIONS)
kernel: Any = njit(cache=True, **_OPTIONS)
