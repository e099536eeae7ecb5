"""`synth adapt`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from synth.cli.fit import Footage, FootageSplit, StartingEnv
from synth.cli.options import Out, Overrides, Overwrite, ReadAs, Resume, Seed, Workers
from synth.cli.train import Device


def adapt(
    src: Footage,
    out: Out,
    env: StartingEnv = None,
    classes: Annotated[
        str | None,
        typer.Option(
            metavar="A,B", help="What to find. Default: your labels', or else the environment's."
        ),
    ] = None,
    weights: Annotated[
        Path, typer.Option(metavar="MODEL", help="The detector to start from.")
    ] = Path("thermal"),
    split: FootageSplit = None,
    read_as: ReadAs = None,
    overrides: Overrides = None,
    device: Device = None,
    workers: Workers = None,
    seed: Seed = 0,
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    """Make a detector for your camera from its footage, with few labels or none."""
    from synth.adapt.run import DATA, REPORT, adapt_detector

    adapt_detector(
        src,
        out,
        env=env,
        classes=classes,
        weights=weights,
        split=split,
        read_as=read_as,
        overrides=overrides,
        device=device,
        workers=workers,
        seed=seed,
        resume=resume,
        overwrite=overwrite,
        progress=True,
    )
    print(f"The model is in {out}, and what it learnt from in {out / DATA}.")
    print(f"\nCompare: {out / REPORT}")
    print(f"Next:    synth predict {shlex.quote(str(out))} VIDEO")


def register(app: typer.Typer) -> None:
    app.command()(adapt)
