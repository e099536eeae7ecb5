"""`synth onnx`: a model in the form that another program runs."""

import json
from pathlib import Path
from typing import Any

from synth.core.errors import SynthError
from synth.core.frame import MODALITIES
from synth.detect import inputs, storage
from synth.detect.graphs import checked_errors, traced
from synth.detect.networks import build_network
from synth.detect.spec import CHANNELS, MAX_SIZE_PX
from synth.runner.output_folder import add_files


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
    path = storage.model_path(model)
    if size_px and not all(0 < side <= MAX_SIZE_PX for side in size_px):
        raise SynthError(f"Each side of --size is from 1 to {MAX_SIZE_PX} px.")
    members, made = {"model": storage.read_model(path)}, {}
    if members["model"].spec.model == "ian":
        from synth.detect.papers.fusion import THUMBNAIL_PX, selector_of

        selector = selector_of(members["model"]).with_softmax()
        made["selector"] = _convert(selector, (1, 4, THUMBNAIL_PX, THUMBNAIL_PX), "weights", {})
        members = {name: storage.read_model(path / name) for name in MODALITIES}
    for name, (spec, tensors, *_) in members.items():
        width, height = inputs.padded_size(size_px or (spec.image_size, spec.image_size))
        network, shape = build_network(spec, tensors), (1, CHANNELS[spec.modality], height, width)
        made[name] = _convert(network.for_inference(), shape, "detections", spec.model_dump())
    folder = _write(
        path, out, {f"{name}.onnx": graph for name, (graph, _) in made.items()}, overwrite
    )
    return {folder / f"{name}.onnx": errors for name, (_, errors) in made.items()}


def export_ultralytics(
    model: Path | str, out: Path | str | None = None, *, overwrite: bool = False
) -> Path:
    """Write a `yolov8n` model as the `model.pt` that Ultralytics' `YOLO` class loads."""
    from synth.detect.papers.stock import stock_checkpoint

    path = storage.model_path(model)
    files = {"model.pt": stock_checkpoint(storage.read_model(path))}
    return _write(path, out, files, overwrite) / "model.pt"


def _write(model: Path, out: Path | str | None, files: dict[str, bytes], overwrite: bool) -> Path:
    beside = Path() if model == storage.SHIPPED_FILE else model if model.is_dir() else model.parent
    folder = Path(out).expanduser() if out else beside
    inherited = [name for name in storage.unrecorded_files(folder) if name in files]
    add_files(folder, files, overwrite=overwrite, inherited=inherited)
    return folder


def _convert(
    network: Any, shape: tuple[int, ...], output: str, notes: dict[str, Any]
) -> tuple[bytes, dict[str, float]]:
    graph = traced(network, shape, output)
    for key, value in notes.items():
        graph.metadata_props.add(key=key, value=json.dumps(value))
    content = graph.SerializeToString()
    return content, checked_errors(content, network, shape)
