"""`synth onnx`: a model as ONNX files, each checked against torch before it is written."""

import io
import json
import os
import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from synth.core.errors import SynthError, needs_extra
from synth.core.files import write_atomic
from synth.detect import inputs
from synth.detect.detector import LateFusion, load_detector
from synth.detect.fusion import THUMBNAIL_PX
from synth.detect.spec import CHANNELS, MAX_SIZE_PX

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when ONNX Runtime starts; it is on by default
with needs_extra("detect"):
    import onnx
    import onnxruntime
    import torch

OPSET = 17
MAX_BOX_ERROR_PX, MAX_SCORE_ERROR = 0.1, 0.002


def export_onnx(
    model: Path | str,
    out: Path | str | None = None,
    *,
    size_px: tuple[int, int] | None = None,
    overwrite: bool = False,
) -> dict[Path, dict[str, float]]:
    """Write the ONNX files into `out`, by default the model's folder.

    The input is one picture of `size_px`, rounded up to multiples of 32; by default a square of the
    model's image size. Returns each file's largest differences from torch.
    """
    path = Path(model).expanduser()
    folder = Path(out).expanduser() if out else path if path.is_dir() else path.parent
    if size_px and not all(0 < side <= MAX_SIZE_PX for side in size_px):
        raise SynthError(f"Each side of --size is from 1 to {MAX_SIZE_PX} px.")
    detector: Any = load_detector(path, "cpu")
    late = isinstance(detector, LateFusion)
    members = detector.members if late else {"model": detector}
    files = {name: folder / f"{name}.onnx" for name in [*members, *["selector"] * late]}
    for file in files.values():
        if file.exists() and not overwrite:
            raise SynthError(f"{file} exists. Add --overwrite, or choose another --out.")
    made = {}
    for name, member in members.items():
        spec = member.spec
        width, height = inputs.padded_size(size_px or (spec.image_size, spec.image_size))
        shape = 1, CHANNELS[spec.modality], height, width
        made[name] = _convert(member.network, shape, "detections", spec.model_dump())
    if late:
        selector = torch.nn.Sequential(detector.selector, torch.nn.Softmax(1)).eval()
        made["selector"] = _convert(selector, (1, 4, THUMBNAIL_PX, THUMBNAIL_PX), "weights", {})
    for name, (content, _) in made.items():
        write_atomic(files[name], content)
    return {files[name]: errors for name, (_, errors) in made.items()}


@torch.no_grad()
def _convert(
    network: torch.nn.Module, shape: tuple[int, ...], output: str, notes: dict[str, Any]
) -> tuple[bytes, dict[str, float]]:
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
        )
    graph = onnx.load_from_string(buffer.getvalue())
    onnx.helper.set_model_props(graph, {key: json.dumps(value) for key, value in notes.items()})
    content = graph.SerializeToString()

    blobs = np.random.default_rng(0).random((shape[2] // 8, shape[3] // 8, shape[1]), np.float32)
    images = np.atleast_3d(cv2.resize(blobs, (shape[3], shape[2]))).transpose(2, 0, 1)[None].copy()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    error = abs(
        session.run(None, {"images": images})[0] - network(torch.from_numpy(images)).numpy()
    )
    box_rows = 4 if output == "detections" else 0
    box_px, score = float(error[:, :box_rows].max(initial=0)), float(error[:, box_rows:].max())
    if not (box_px <= MAX_BOX_ERROR_PX and score <= MAX_SCORE_ERROR):
        raise SynthError(
            f"The ONNX graph differs from torch by {box_px:.3g} px and {score:.3g} in score, so "
            "nothing was written. Try another version of torch or onnxruntime."
        )
    return content, {"box_px": box_px, "score": score}
