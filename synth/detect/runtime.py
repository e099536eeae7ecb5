"""Running a network with ONNX Runtime, which needs no torch."""

import os
from typing import Any

import numpy as np

from synth.core.errors import SynthError
from synth.detect.storage import StoredModel
from synth.runner.local_pool import usable_cores


def import_runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when ONNX Runtime starts; it is on by default
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def open_session(graph: bytes, threads: int | None = None) -> Any:
    """A session on the CPU."""
    onnxruntime = import_runtime()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    limit = os.environ.get("OMP_NUM_THREADS", "")  # which the runner's workers set to 1
    options.intra_op_num_threads = threads or (int(limit) if limit.isdecimal() else usable_cores())
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxRunner:
    """A stored graph as a function from a padded uint8 picture to (4 + classes, cells).

    Several threads may call it at once.
    """

    device = "cpu"

    def __init__(self, model: StoredModel, threads: int | None = None) -> None:
        self._model, self.parameters = model, model.notes["parameters"]
        self._session = open_session(model.graph, threads)
        if len(model.tensors["heat.bias"]) != len(model.spec.classes):
            raise SynthError("The model's weights are for another number of classes than it names.")

    def __call__(self, image: np.ndarray) -> np.ndarray:
        images = np.divide(image.transpose(2, 0, 1)[None], 255, dtype=np.float32, order="C")
        return self._session.run(None, {"images": images})[0][0]

    def gflops(self, channels: int, size_px: tuple[int, int]) -> float:
        return self._model.notes["gflops_per_megapixel"] * size_px[0] * size_px[1] / 1e6
