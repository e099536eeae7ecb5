"""What is wrong with a data set, and where."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from synth.core.errors import SynthError

MAX_TEXT_BYTES = 64 << 20
MAX_SET_BYTES = 2 << 30  # for a file that labels a whole data set


class Problem(NamedTuple):
    """One finding. An error loses or falsifies data unless it is fixed; a warning does not."""

    kind: str
    file: str
    line: int | None
    message: str
    severity: str = "error"

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.message}"


def warning(kind: str, file: str, message: str, line: int | None = None) -> Problem:
    return Problem(kind, file, line, message, "warning")


class BadData(SynthError):
    """A file that cannot be used. `check` collects these and `export --skip-bad` passes them."""

    @property
    def problem(self) -> Problem:
        return self.args[0]


def bad_file(kind: str, file: str | Path, message: str, line: int | None = None) -> BadData:
    return BadData(Problem(kind, str(file), line, message))


def read_bytes(file: str | Path, kind: str, limit_bytes: int) -> bytes:
    try:
        with open(file, "rb", buffering=0) as stream:
            if stream.seek(0, 2) > limit_bytes:
                raise bad_file(kind, file, f"is larger than the limit of {limit_bytes >> 20} MiB")
            stream.seek(0)
            return stream.readall()
    except OSError as error:
        raise bad_file(kind, file, f"cannot be read: {error.strerror}") from error


def read_text(file: str | Path, limit_bytes: int = MAX_TEXT_BYTES) -> str:
    try:
        return read_bytes(file, "unreadable-label", limit_bytes).decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise bad_file("unreadable-label", file, "is not UTF-8 text; save it as UTF-8") from error


def read_json(
    file: str, limit_bytes: int, object_hook: Callable[[dict[str, Any]], Any] | None = None
) -> Any:
    try:
        return json.loads(read_text(file, limit_bytes), object_hook=object_hook)
    except json.JSONDecodeError as error:
        message = f"is not valid JSON: {error.msg} at column {error.colno}"
        raise bad_file("unreadable-label", file, message, error.lineno) from error
    except (RecursionError, ValueError) as error:
        message = "nests too deeply or has a number that is too long"
        raise bad_file("unreadable-label", file, message) from error


def peek(file: str, size_bytes: int = 1 << 16) -> bytes:
    """The start of a file, to tell its format by. Zero bytes are dropped, so UTF-16 shows too."""
    try:
        with open(file, "rb") as stream:
            return stream.read(size_bytes).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    except OSError:
        return b""
