"""The `synth` command."""

import pkgutil
import sys
from importlib import import_module

import typer

import synth.cli
from synth.core.errors import SynthError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def describe() -> None:
    """Make labelled, paired RGB and thermal drone imagery, and train detectors on it."""


for _found in pkgutil.iter_modules(synth.cli.__path__):
    if _found.name not in ("main", "options"):
        _module = import_module(f"synth.cli.{_found.name}")
        if hasattr(_module, "register"):
            _module.register(app)


def main() -> None:
    try:
        app()
    except (SynthError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
