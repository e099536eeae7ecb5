"""`synth fit`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from synth.cli.options import Overwrite, ReadAs, Seed

Footage = Annotated[
    list[Path],
    typer.Argument(metavar="SRC...", help="Thermal videos, folders or data sets. Labels may lack."),
]
StartingEnv = Annotated[
    str | None,
    typer.Option(metavar="NAME|FILE", help="The environment to start from. Default: the closest."),
]
FootageSplit = Annotated[str | None, typer.Option(help="Default: train, if SRC has splits.")]


def fit(
    src: Footage,
    out: Annotated[Path, typer.Option(metavar="FILE.yaml", help="The environment file to write.")],
    env: StartingEnv = None,
    split: FootageSplit = None,
    read_as: ReadAs = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Write an environment whose camera and view resemble your footage."""
    from synth.adapt.fitting.run import fit_environment

    result = fit_environment(
        src,
        out,
        env=env,
        split=split,
        read_as=read_as,
        seed=seed,
        overwrite=overwrite,
        progress=True,
    )
    print(f"Wrote {out}, which fits {result.environment} to {result.frames} of your frames.")
    for text in result.findings.unknown:
        print(f"Not estimated: {text}")
    print(f"\nCompare: {out.with_suffix('.jpg')}")
    print(f"Next:    synth render --env {shlex.quote(str(out))} --frames 2000")


def register(app: typer.Typer) -> None:
    app.command()(fit)
