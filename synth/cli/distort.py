"""`synth distort`"""

from typing import Annotated

import typer

from synth.cli import options
from synth.cli.options import (
    DerivedOut,
    Overwrite,
    Ray,
    Resume,
    Seed,
    Shard,
    SourceArgument,
    Workers,
)
from synth.runner.local_pool import workers_ahead


def distort(
    src: SourceArgument,
    out: DerivedOut = None,
    preset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="vipcup: one of its seven a frame, or one a clip."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME:LEVEL",
            help="Apply one or more of these, at level 1 to 5: speckle, salt_pepper, "
            "gaussian_noise, gaussian_blur, illumination, motion_blur, jitter, fog, low_light or "
            "misalignment.",
        ),
    ] = None,
    stack: Annotated[
        int | None,
        typer.Option(metavar="N", help="Draw N a frame. Default: 1 of a preset, all of --only."),
    ] = None,
    probability: Annotated[
        float, typer.Option(metavar="P", help="Chance that a frame or clip is distorted.")
    ] = 1.0,
    modality: Annotated[
        str, typer.Option(metavar="both|rgb|ir", help="Distort one camera's pictures alone.")
    ] = "both",
    misalign: Annotated[
        int | None, typer.Option(metavar="LEVEL", help="Also move RGB against IR, at level 1 to 5.")
    ] = None,
    keep_clean: Annotated[
        bool, typer.Option("--keep-clean", help="Write each clean frame beside its distorted copy.")
    ] = False,
    seed: Seed = 0,
    workers: Workers = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
    ray: Ray = None,
    shard: Shard = None,
) -> None:
    """Add noise, blur, jitter, fog or low light to a data set. Labels move with the pictures."""
    with workers_ahead(1 if ray else workers, "synth.jobs.distort", driver_works=True):
        from synth.jobs.distort import distort_dataset

        summary = distort_dataset(
            src,
            out or options.default_out(src, "distorted"),
            preset=preset,
            only=only,
            stack=stack,
            probability=probability,
            modality=modality,
            misalign=misalign,
            keep_clean=keep_clean,
            seed=seed,
            workers=workers,
            resume=resume,
            overwrite=overwrite,
            ray=ray,
            shard=shard,
            progress=True,
        )
    options.report(
        summary, distortion="Distorted", clipped="Boxes clipped", dropped="Boxes dropped"
    )


def register(app: typer.Typer) -> None:
    app.command()(distort)
