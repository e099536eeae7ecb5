"""`synth train`"""

from pathlib import Path
from typing import Annotated

import typer

from synth.cli.options import Out, Overrides, Overwrite, ReadAs, Resume, Seed
from synth.cli.register import Mappings

Device = Annotated[
    str | None, typer.Option(help="cpu, mps, or GPU numbers such as 0. Default: the best there is.")
]
_Wrapped = Annotated[
    Path | None, typer.Option(metavar="MODEL", help="For ian: a trained detector for this camera.")
]


def train(
    out: Out,
    src: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SRC...", help="Labelled data sets. None if the preset renders."),
    ] = None,
    shares: Annotated[
        list[float] | None,
        typer.Option("--share", help="Once for each SRC: its weight. Default: its frames."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="centre, yolov8n, egd, vifm, ian or yolov4. Default: yolov8n, or centre with "
            "its weights.",
        ),
    ] = None,
    modality: Annotated[
        str | None, typer.Option(metavar="rgb|ir|rgbt", help="Default: every camera of SRC.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Default: 50; 10 for centre.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, help="Default: 16.")] = None,
    image_size: Annotated[
        int | None,
        typer.Option("--image-size", "--imgsz", help="Longer side in px. Default: the frames'."),
    ] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="A recipe: thermal, egd, vifm or ian.")
    ] = None,
    overrides: Overrides = None,
    weights: Annotated[
        Path | None,
        typer.Option(metavar="MODEL", help="Start from thermal, imagenet, a folder or a .pt."),
    ] = None,
    rgb_model: _Wrapped = None,
    ir_model: _Wrapped = None,
    mapping: Mappings = None,
    read_as: ReadAs = None,
    device: Annotated[
        str | None, typer.Option(help="cpu, mps, 0, or 0,1 for several GPUs. Default: the best.")
    ] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes that load data.")] = None,
    seed: Seed = 0,
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    """Train a detector on one camera or on both."""
    from synth.detect.train import train_detector

    folder = train_detector(
        src,
        out,
        shares=shares,
        model=model,
        modality=modality,
        epochs=epochs,
        batch=batch,
        image_size=image_size,
        preset=preset,
        overrides=overrides,
        weights=weights,
        rgb_model=rgb_model,
        ir_model=ir_model,
        mapping=mapping,
        read_as=read_as,
        device=device,
        workers=workers,
        seed=seed,
        resume=resume,
        overwrite=overwrite,
        progress=True,
    )
    print(f"The model is in {folder}.")


def register(app: typer.Typer) -> None:
    app.command()(train)
