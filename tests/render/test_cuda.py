"""What can be checked of the GPU's kernel without a GPU."""

from types import SimpleNamespace

import numpy as np
import pytest

from synth import load_config
from synth.backends.embedded import EmbeddedFrames
from synth.render.shading import cpu


def test_the_kernel_compiles_for_the_arguments_that_the_renderer_passes(monkeypatch):
    pytest.importorskip("numba_cuda")
    from numba.cuda import compile_ptx, dispatcher
    from numba.cuda.typing.typeof import typeof

    from synth.render.shading import cuda

    passed, card = [], SimpleNamespace(compute_capability=(8, 0))
    monkeypatch.setattr(cpu, "shade_picture", lambda *arguments: passed.extend(arguments))
    monkeypatch.setattr(dispatcher, "get_current_device", lambda: card)
    EmbeddedFrames(load_config("city", ["size=32x32", "world.size_m=100"]), 0).exposure(0)
    cuda._add_missing_ufuncs()
    types = tuple(map(typeof, (*passed, np.float32(1))))
    ptx, _ = compile_ptx(
        cuda.shade_kernel.py_func, types, fastmath=True, cc=card.compute_capability
    )
    assert "shade_kernel" in ptx
