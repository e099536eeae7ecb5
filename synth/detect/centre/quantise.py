"""The `centre` network in 8-bit arithmetic, which a CPU runs two to three times as fast."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx

from synth.detect.runtime import import_runtime

_BODY = ("Conv", "Add", "Relu", "MaxPool", "Resize")


def _body_nodes(graph: onnx.GraphProto) -> list[str]:
    """All from a first convolution up to the heads, which need their precision."""
    inside: set[str] = set()
    names = []
    for node in graph.node:
        is_head = node.name.startswith(("/heat", "/box"))
        is_fed = node.op_type == "Conv" or not inside.isdisjoint(node.input)
        if is_fed and node.op_type in _BODY and not is_head:
            inside.update(node.output)
            names.append(node.name)
    return names


def in_eight_bits(model: onnx.ModelProto, samples: Iterable[np.ndarray]) -> bytes:
    """`samples` are uint8 pictures, which set the range of each layer's values."""
    import_runtime()
    from onnxruntime import quantization

    feeds = (
        {"images": np.divide(image.transpose(2, 0, 1)[None], 255, dtype=np.float32)}
        for image in samples
    )
    reader: Any = SimpleNamespace(get_next=lambda: next(feeds, None))
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)  # it gives advice through the root logger
    try:
        with tempfile.TemporaryDirectory() as folder:
            quantization.quantize_static(
                model,
                path := Path(folder, "model.onnx"),
                reader,
                per_channel=True,
                reduce_range=True,  # or sums overflow on processors without VNNI
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_quantize=_body_nodes(model.graph),
            )
            return path.read_bytes()
    finally:
        logging.disable(disabled)
