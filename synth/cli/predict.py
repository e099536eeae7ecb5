"""`synth predict` and `synth onnx`"""

from pathlib import Path
from typing import Annotated

import typer

from synth.cli import options
from synth.cli.evaluate import Feed, Fusion, ImageSize, Model
from synth.cli.options import Overwrite, ReadAs, Resume, SourceArgument, Workers
from synth.cli.train import Device


def predict(
    model: Model,
    src: SourceArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: a new runs/predict folder.")
    ] = None,
    ir: Annotated[
        Path | None, typer.Option(help="The thermal image, video or folder that pairs with SRC.")
    ] = None,
    split: Annotated[str | None, typer.Option(help="Default: every frame.")] = None,
    confidence: Annotated[float, typer.Option(help="The lowest score to keep.")] = 0.25,
    feed: Feed = None,
    fusion: Fusion = None,
    image_size: ImageSize = None,
    read_as: ReadAs = None,
    device: Device = None,
    workers: Workers = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    """Run a detector on images or videos; write label files and drawn pairs."""
    from synth.detect.predict import predict

    summary = predict(
        model,
        src,
        out,
        ir=ir,
        split=split,
        confidence=confidence,
        feed=feed,
        fusion=fusion,
        image_size=image_size,
        read_as=read_as,
        device=device,
        workers=workers,
        resume=resume,
        overwrite=overwrite,
        progress=True,
    )
    options.report(summary)


def onnx(
    model: Model,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: MODEL.")] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="Input size. Default: the model's, square.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Export a detector to ONNX, checked against torch."""
    width, _, height = (size or "").lower().partition("x")
    if size and not (width.isdecimal() and height.isdecimal()):
        raise typer.BadParameter("write WIDTHxHEIGHT, such as 640x512.", param_hint="--size")
    from synth.detect.onnx_export import export_onnx

    size_px = (int(width), int(height)) if size else None
    for file, error in export_onnx(model, out, size_px=size_px, overwrite=overwrite).items():
        print(f"Wrote {file}: within {error['box_px']:.1g} px and {error['score']:.1g} of torch.")


def register(app: typer.Typer) -> None:
    app.command()(predict)
    app.command()(onnx)
