"""Errors that are the user's to fix. The command line prints them without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class SynthError(Exception):
    """A mistake in the input. The message names the file, key or value, and the way out."""


@contextmanager
def as_synth_error(kind: type[Exception], prefix: str = "") -> Iterator[None]:
    """The libraries stand alone, so the errors that they have for users become ours here."""
    try:
        yield
    except kind as error:
        raise SynthError(f"{prefix}{error}") from error


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional package into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        from synth.core.extras import install_command

        raise SynthError(
            f"This needs the '{extra}' extra ({error.name} is not installed). "
            f"Run: {install_command(extra)}"
        ) from error
