"""Writes `fast.onnx` from `FastGenerator`. Run it after changing that network."""

import io
import warnings

import onnx
import torch

from cyclegan.networks import build_generator
from cyclegan.onnx_engine import ARCHITECTURE, GRAPH_FILE
from cyclegan.torch_engine import PixelsToPlane


def weightless_graph() -> bytes:
    generator, exported = build_generator(ARCHITECTURE), io.BytesIO()
    for weight in generator.parameters():  # the exporter would merge equal ones
        torch.nn.init.normal_(weight)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            PixelsToPlane(generator),
            (torch.zeros(32, 32, 3, dtype=torch.uint8),),
            exported,  # type: ignore[arg-type]
            input_names=["pixels"],
            output_names=["plane"],
            dynamic_axes={name: {0: "height", 1: "width"} for name in ("pixels", "plane")},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(exported.getvalue())
    for node in model.graph.node:
        node.input[:] = [name.removeprefix("generator.") for name in node.input]
    for tensor in model.graph.initializer:
        tensor.name = tensor.name.removeprefix("generator.")
        onnx.external_data_helper.set_external_data(tensor, "given at run time")
        tensor.ClearField("raw_data")
    notes = {name: str(getattr(generator, name)) for name in ("multiple_px", "reach_px")}
    onnx.helper.set_model_props(model, notes)
    return model.SerializeToString()


if __name__ == "__main__":
    GRAPH_FILE.write_bytes(weightless_graph())
