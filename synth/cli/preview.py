"""`synth preview`."""

from pathlib import Path
from typing import Annotated

import typer

from synth.cli import options


def register(app: typer.Typer) -> None:
    app.command()(preview)


def preview(
    src: options.SourceArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: ./NAME-preview.")
    ] = None,
    frames: Annotated[int, typer.Option(min=1, help="How many to show, evenly spaced.")] = 32,
    split: Annotated[
        str | None, typer.Option(metavar="train|val|test", help="Default: all.")
    ] = None,
    read_as: options.ReadAs = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", hidden=True)] = False,
) -> None:
    """Draw contact sheets of frames with their boxes, and plots of the labels."""
    from synth.jobs.preview import preview_dataset

    for file in preview_dataset(
        src, out, frames=frames, split=split, read_as=read_as, overwrite=overwrite
    ):
        print(file)
