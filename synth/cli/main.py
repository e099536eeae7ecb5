"""The `synth` command."""

import io
import os
import re
import signal
import sys
from functools import partial
from importlib import import_module
from typing import Annotated, Any

import typer

from synth.backends.kernel_cache import ensure_cache_folder
from synth.cli.options import add_source_flags
from synth.core.errors import SynthError

# Modules of synth.cli, in the order that --help lists their commands.
_COMMANDS = (
    *("render", "envs", "check", "preview", "register", "export", "distort", "restore"),
    *("train", "evaluate", "predict", "fit", "adapt", "study", "cyclegan", "airsim"),
)
_LIST_FLAGS = {"--set": r"[\w.]+=.*", "--only": r"\w+:\d+"}  # and what their values look like

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"rgbt-synth {version('rgbt-synth')}")
        raise typer.Exit


@app.callback()
def describe(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Make labelled, paired RGB and thermal drone imagery, and train detectors on it."""


for _module in _COMMANDS:
    import_module(f"synth.cli.{_module}").register(app)
add_source_flags(app)


def _interrupt(command_pid: int, *_: Any) -> None:
    """A scheduler's SIGTERM cleans up as Ctrl-C does. A forked loader worker just ends."""
    if os.getpid() != command_pid:
        os._exit(0)
    raise KeyboardInterrupt


def _repeat_flags(arguments: list[str]) -> list[str]:
    """Read `--set a=1 b=2` as `--set a=1 --set b=2`, since Typer takes one value a flag."""
    repeated: list[str] = []
    for argument in arguments:
        flag = repeated[-2] if len(repeated) > 1 else ""
        looks_like_more = flag in _LIST_FLAGS and re.fullmatch(_LIST_FLAGS[flag], argument)
        repeated += (
            [flag, argument] if looks_like_more and not os.path.exists(argument) else [argument]
        )
    return repeated


def main() -> None:
    ensure_cache_folder()
    if isinstance(sys.stdout, io.TextIOWrapper):  # users' names must print in any locale
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, partial(_interrupt, os.getpid()))
    try:
        app(_repeat_flags(sys.argv[1:]))
    except (SynthError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    except SystemExit as stop:
        if stop.code == 130:  # Typer's status for Ctrl-C
            print("\nStopped. If it was writing, add --resume to carry on.", file=sys.stderr)
        raise
