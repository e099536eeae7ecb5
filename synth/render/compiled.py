"""Numba's settings for code that allocates nothing, where counting references only costs time.

Number literals in such code are float32, so that its loops run eight wide. Write `1.0` and not `1`
beside a float32, since an integer would promote it.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

# Casts. Numba checks a signed index for being negative, which an unsigned one spares.
f32: Any = np.float32
f64: Any = np.float64
i32: Any = np.int32
i64: Any = np.intp
unsigned: Any = np.uintp
_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "_nrt": False}
_PACKAGE = Path(__file__).parents[1]
# Numba's cache notices changes to a kernel's own file, but not to the files it takes code from.
SOURCES = sorted(
    [*_PACKAGE.glob("render/**/*.py"), *_PACKAGE.glob("physics/*.py"), _PACKAGE / "world/mesh.py"]
)
_SOURCE_CRC = zlib.crc32(b"".join(map(Path.read_bytes, SOURCES)))


def _single(constant: Any) -> Any:
    if isinstance(constant, tuple):
        return tuple(map(_single, constant))
    return np.float32(constant) if isinstance(constant, float) else constant


def _in_single_precision(function: Callable[..., Any]) -> Callable[..., Any]:
    function.__code__ = function.__code__.replace(co_consts=_single(function.__code__.co_consts))
    return function


def inline(function: Callable[..., Any]) -> Any:
    """A piece of a kernel, on the CPU or the GPU."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(forceinline=True, **options, **_OPTIONS)(_in_single_precision(function))


def kernel(function: Callable[..., Any]) -> Any:
    """A function that Python calls. It is compiled once, and kept on disk."""
    function.__qualname__ += f"_{_SOURCE_CRC:08x}"  # which names its cache files
    return njit(cache=True, **_OPTIONS)(_in_single_precision(function))
