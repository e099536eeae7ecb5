"""Ultralytics' own `.pt` files: read without running their pickle, and written."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from synth.config.layers import validate
from synth.core.errors import SynthError, needs_extra
from synth.core.files import file_mark
from synth.detect.networks import build_network, load_into
from synth.detect.spec import CHANNELS, Spec
from synth.detect.storage import StoredModel

with needs_extra("detect"):
    import torch
    from torch import Tensor


class _Inert:
    """Stands in for every class and function that a pickle names. It only holds attributes."""

    def __init__(self, *_: Any) -> None:
        pass


def read_ultralytics(path: Path) -> tuple[dict[str, Tensor], list[str]]:
    """The tensors and class names in a `.pt` checkpoint."""
    try:
        named = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        with torch.serialization.safe_globals([(_Inert, name) for name in named]):
            content = torch.load(path, map_location="cpu", weights_only=True)
        module = content.get("ema") or content.get("model")
        if module is None:  # a plain state dict
            return {name: tensor.float() for name, tensor in content.items()}, []
        names = module.names
        names = [names[number] for number in range(len(names))]
        return dict(_tensors(module, "")), list(map(str, names))
    except Exception as error:  # a damaged or foreign pickle can fail in any way
        raise SynthError(
            f"{path} is not an Ultralytics checkpoint that can be read without running code from "
            "it. Give a YOLOv8n .pt file, or a folder that `synth train` wrote."
        ) from error


def _tensors(module: Any, prefix: str) -> Iterator[tuple[str, Tensor]]:
    for name, tensor in {**module._parameters, **module._buffers}.items():
        if tensor is not None:
            yield prefix + name, tensor.detach().float()
    for name, child in module._modules.items():
        if child is not None:
            yield from _tensors(child, f"{prefix}{name}.")


def stock_name(name: str) -> str:
    """What stock YOLOv8n calls one of our tensors."""
    name = re.sub(r"^model\.2\.(cv\d\.\d\.0)\.1\.", r"model.2.\1.", name)  # behind a deformable
    name = re.sub(r"^model\.2\.", "model.22.", name)
    return re.sub(r"^model\.[01]\.(visible\.|infrared\.)?layers\.", "model.", name)


def read_stock_model(path: Path) -> StoredModel:
    stock, names = read_ultralytics(path)
    channels = stock.get("model.0.conv.weight", torch.zeros(0, 0)).shape[1]
    modality = next((name for name, count in CHANNELS.items() if count == channels), None)
    spec = validate(Spec, {"model": "yolov8n", "modality": modality, "classes": names}, str(path))
    names = list(build_network(spec).state_dict())
    tensors = {name: stock[key].numpy() for name in names if (key := stock_name(name)) in stock}
    return StoredModel(spec, tensors, checksum=file_mark(str(path)))


def stock_checkpoint(model: StoredModel) -> bytes:
    """A `yolov8n` of ours as the pickle that Ultralytics writes."""
    from synth.detect import yolo

    spec = model.spec
    if spec.model != "yolov8n":
        raise SynthError(f"Ultralytics has no {spec.model} network. Export it to ONNX instead.")
    if spec.restore or spec.stretch_ir:
        raise SynthError("Ultralytics would not restore or stretch frames as this model needs.")
    with yolo.silenced():
        network: Any = yolo.DetectionModel(
            "yolov8n.yaml", CHANNELS[spec.modality], len(spec.classes), verbose=False
        )
    load_into(network, {stock_name(name): value for name, value in model.tensors.items()})
    network.names, buffer = dict(enumerate(spec.classes)), io.BytesIO()
    settings = {"task": "detect", "imgsz": spec.image_size}
    torch.save({"model": network.eval(), "train_args": settings, "epoch": -1}, buffer)
    return buffer.getvalue()
