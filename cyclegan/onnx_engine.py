"""Running the `fast` generator on the CPU with ONNX Runtime, which starts far sooner than torch.

`fast.onnx` is the network without its weights. `python -m cyclegan.onnx_graph` writes it.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

GRAPH_FILE = Path(__file__).with_name("fast.onnx")
ARCHITECTURE = {"name": "fast", "inputs": 3, "outputs": 1}


class OnnxEngine:
    def __init__(self, weights: Mapping[str, np.ndarray], threads: int | None) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when it starts, and on by default
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads or 0, 4
        self._values = [  # the session reads these in place
            onnxruntime.OrtValue.ortvalue_from_numpy(np.ascontiguousarray(weight, np.float32))
            for weight in weights.values()
        ]
        options.add_external_initializers(list(weights), self._values)
        try:
            self._session = onnxruntime.InferenceSession(
                GRAPH_FILE.read_bytes(), options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # its errors have no base class of their own
            raise RuntimeError(str(error)) from error
        notes = self._session.get_modelmeta().custom_metadata_map
        self.multiple_px, self.reach_px = int(notes["multiple_px"]), int(notes["reach_px"])

    def begin_frame(self, sample: Callable[[], np.ndarray] | None) -> None:
        """This network has no norm layers, so its tiles share nothing."""

    def run(self, pixels: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"pixels": np.ascontiguousarray(pixels)})[0]
