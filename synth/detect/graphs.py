"""Turning networks into ONNX graphs, each checked against torch."""

import io
import warnings
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from synth.core.errors import SynthError, needs_extra
from synth.core.weights import Lineage
from synth.detect.networks import Network, arrays_of, count_gflops, count_parameters
from synth.detect.runtime import open_session
from synth.detect.spec import CHANNELS, Spec
from synth.detect.storage import StoredModel

with needs_extra("train"):
    import onnx
    import torch

    from synth.detect.centre.quantise import in_eight_bits

OPSET = 17
MAX_BOX_ERROR_PX, MAX_SCORE_ERROR = 0.1, 0.002
_MEASURED_PX = 192  # the smallest side that a second look needs no padding for


def traced(network: torch.nn.Module, shape: tuple[int, ...], output: str, **options: Any) -> Any:
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the tracing exporter: quicker, and opset 17
        torch.onnx.export(
            network,
            (torch.zeros(shape),),
            buffer,  # type: ignore[arg-type]
            input_names=["images"],
            output_names=[output],
            opset_version=OPSET,
            dynamo=False,
            **options,
        )
    return onnx.load_from_string(buffer.getvalue())


def stored_model(
    spec: Spec, network: Network, lineage: Lineage, samples: Iterable[np.ndarray], **notes: Any
) -> StoredModel:
    """A network ready to be written. `centre` brings a graph for any size of picture.

    `samples` are uint8 pictures like those that it will see.
    """
    tensors = arrays_of(network)
    if spec.model != "centre":
        return StoredModel(spec, tensors, lineage, notes=notes)
    network, channels = network.for_inference().cpu(), CHANNELS[spec.modality]
    axes = {"images": {2: "height", 3: "width"}, "detections": {2: "cells"}}
    graph = traced(network, (1, channels, 64, 64), "detections", dynamic_axes=axes)
    gflops = count_gflops(network, channels, _MEASURED_PX, _MEASURED_PX)
    notes |= {
        "parameters": count_parameters(network),
        "gflops_per_megapixel": gflops * 1e6 / _MEASURED_PX**2,
    }
    return StoredModel(spec, tensors, lineage, in_eight_bits(graph, samples), notes)


@torch.no_grad()
def checked_errors(
    graph: bytes, network: torch.nn.Module, shape: tuple[int, ...]
) -> dict[str, float]:
    """The largest differences between ONNX Runtime and torch on a made-up picture."""
    blobs = np.random.default_rng(0).random((shape[2] // 8, shape[3] // 8, shape[1]), np.float32)
    images = np.atleast_3d(cv2.resize(blobs, (shape[3], shape[2]))).transpose(2, 0, 1)[None].copy()
    theirs, ours = (
        open_session(graph).run(None, {"images": images})[0],
        network(torch.tensor(images)),
    )
    error, box_rows = abs(theirs - ours.numpy()), 4 if theirs.ndim == 3 else 0
    # At the limit of a look's sizes, rounding decides whether a cell keeps its score.
    tied = (theirs == 0) != (ours.numpy() == 0)
    if tied.mean() < 0.01:
        error[tied] = 0
    box_px, score = float(error[:, :box_rows].max(initial=0)), float(error[:, box_rows:].max())
    if not (box_px <= MAX_BOX_ERROR_PX and score <= MAX_SCORE_ERROR):
        raise SynthError(
            f"The ONNX graph differs from torch by {box_px:.3g} px and {score:.3g} in score, so "
            "nothing was written. Try another version of torch or onnxruntime."
        )
    return {"box_px": box_px, "score": score}
