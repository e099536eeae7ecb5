"""`synth predict` and `synth onnx`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from synth.cli import options
from synth.cli.evaluate import Feed, Fusion, ImageSize, Model, Tile
from synth.cli.options import Overwrite, ReadAs, Resume, SourceArgument, Workers
from synth.cli.register import Mapping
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
    classes: Annotated[
        str, typer.Option(metavar="A,B", help="Keep only these classes.", show_default=False)
    ] = "",
    stride: Annotated[int, typer.Option(min=1, help="Look at every Nth frame.")] = 1,
    tile: Tile = False,
    frame_files: Annotated[
        bool,
        typer.Option(
            "--frame-files", help="For videos, also write each frame's labels and picture."
        ),
    ] = False,
    feed: Feed = None,
    fusion: Fusion = None,
    image_size: ImageSize = None,
    mapping: Mapping = None,
    read_as: ReadAs = None,
    device: Device = None,
    workers: Workers = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    """Run a detector: images get labels, and videos get tracks and a page of sightings."""
    from synth.detect.predict import predict

    summary = predict(
        model,
        src,
        out,
        ir=ir,
        split=split,
        confidence=confidence,
        classes=classes,
        stride=stride,
        tile=tile,
        frame_files=frame_files,
        feed=feed,
        fusion=fusion,
        image_size=image_size,
        mapping=mapping,
        read_as=read_as,
        device=device,
        workers=workers,
        resume=resume,
        overwrite=overwrite,
        progress=True,
    )
    options.report(summary, tracks="Tracks")
    if pages := sorted(summary.out.glob("sightings/*.html")):
        print(f"Review the sightings in {pages[0] if len(pages) == 1 else pages[0].parent}.")


def onnx(
    model: Model,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: MODEL.")] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="Input size. Default: the model's, square.")
    ] = None,
    file_format: Annotated[
        Literal["onnx", "ultralytics"],
        typer.Option("--format", help="ultralytics writes a yolov8n model as model.pt."),
    ] = "onnx",
    overwrite: Overwrite = False,
) -> None:
    """Export a detector to ONNX, checked against torch, or for Ultralytics."""
    width, _, height = (size or "").lower().partition("x")
    if size and not (width.isdecimal() and height.isdecimal()):
        raise typer.BadParameter("write WIDTHxHEIGHT, such as 640x512.", param_hint="--size")
    from synth.detect.onnx_export import export_onnx, export_ultralytics

    if file_format == "ultralytics":
        print(f"Wrote {export_ultralytics(model, out, overwrite=overwrite)}.")
        return
    size_px = (int(width), int(height)) if size else None
    for file, error in export_onnx(model, out, size_px=size_px, overwrite=overwrite).items():
        print(f"Wrote {file}: within {error['box_px']:.1g} px and {error['score']:.1g} of torch.")


def register(app: typer.Typer) -> None:
    app.command()(predict)
    app.command()(onnx)
