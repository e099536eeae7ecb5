"""`synth envs`"""

from typing import Annotated

import typer

from synth.cli.options import Overrides


def envs(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME|FILE]", help="Print this one as YAML to edit.")
    ] = None,
    overrides: Overrides = None,
) -> None:
    """List the environments, or print one with all its keys."""
    from synth.config.environments import as_yaml, list_environments, load_config

    if name:
        print(as_yaml(load_config(name, overrides)), end="")
        return
    configs = list_environments()
    width = max(map(len, configs))
    for name, config in configs.items():
        print(f"{name:{width}}  {config.description}")
    print("\nRender one:    synth render --env city")
    print("Make your own: synth envs city > mine.yaml, then synth render --env mine.yaml")


def register(app: typer.Typer) -> None:
    app.command()(envs)
