"""`synth restore`"""

from typing import Annotated

import typer

from synth.cli import options
from synth.cli.options import DerivedOut, Overwrite, Ray, Resume, Shard, SourceArgument, Workers
from synth.runner.local_pool import workers_ahead


def restore(
    src: SourceArgument,
    out: DerivedOut = None,
    always: Annotated[
        bool, typer.Option("--always", help="Run all three steps on every frame, clean or not.")
    ] = False,
    workers: Workers = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
    ray: Ray = None,
    shard: Shard = None,
) -> None:
    """Reduce noise and blur in the frames that show them. Clean frames are copied unchanged."""
    with workers_ahead(1 if ray else workers, "synth.jobs.restore", driver_works=True):
        from synth.jobs.restore import restore_dataset

        summary = restore_dataset(
            src,
            out or options.default_out(src, "restored"),
            always=always,
            workers=workers,
            resume=resume,
            overwrite=overwrite,
            ray=ray,
            shard=shard,
            progress=True,
        )
    options.report(summary, restoration="Frames")


def register(app: typer.Typer) -> None:
    app.command()(restore)
