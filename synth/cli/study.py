"""`synth study`."""

from pathlib import Path
from typing import Annotated

import typer

from synth.cli import options


def study(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The study, as YAML.")],
    out: options.Out,
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run only this condition. Repeatable.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override a key of the study file."),
    ] = None,
    device: Annotated[
        str | None, typer.Option(help="cuda, mps or cpu. Default: the first that is present.")
    ] = None,
    workers: options.Workers = None,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Train a detector on each of several data sets, and compare them on real frames."""
    from synth.study.run import run_study
    from synth.study.summary import ap50_lines
    from synth.study.workspace import REPORT, RESULTS

    results = run_study(
        file,
        out,
        only=only,
        overrides=overrides,
        device=device,
        workers=workers,
        resume=resume,
        overwrite=overwrite,
        progress=True,
    )
    print(*ap50_lines(results), f"Wrote {out / REPORT} and {out / RESULTS}.", sep="\n")


def register(app: typer.Typer) -> None:
    app.command()(study)
