"""Mesh-name patterns. Unreal compiles them on its game thread, where a bad one ends the process."""

import re
import warnings
from collections.abc import Iterable, Iterator

MAX_PATTERN_CHARS = 2000
_SPECIAL = re.compile(r"[\\^$.|?*+()\[\]{}]")
# The syntax that Python and C++ ECMAScript regexes read alike. Anything else is refused.
_ESCAPE = r"\\[dDwWsS\\^$.|?*+()\[\]{}/-]"
_ATOM = rf"{_ESCAPE}|\[\^?(?:{_ESCAPE}|[^\\\[\]])+\]|[^\\^$|?*+(\[\]{{}}]"
_REPEAT = r"(?:[?*+]|\{\d{1,3}(?:,\d{0,3})?\})\??"
_PORTABLE = re.compile(rf"(?:(?:{_ATOM})(?:{_REPEAT})?|\((?:\?[:=!])?|[|^$])*+")


def check_pattern(pattern: str, max_chars: int = MAX_PATTERN_CHARS) -> str:
    """Return `pattern` if it is safe to send, else raise ValueError."""
    if not 0 < len(pattern) <= max_chars:
        raise ValueError(f"a pattern must have 1 to {max_chars} characters")
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"{pattern!r} is not a regular expression ({error}). For any text, write .* not *"
        ) from error
    if not (pattern.isascii() and pattern.isprintable() and _PORTABLE.fullmatch(pattern)):
        raise ValueError(
            f"{pattern!r} uses syntax that Unreal's C++ regexes may lack. Keep to ASCII text, "
            r". [] () | ? * + {n,m} \d \w \s and look-ahead; case is already ignored"
        )
    return pattern


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """The names that the server's id setter would match: whole name, any case."""
    compiled = re.compile(pattern, re.IGNORECASE)
    return [name for name in names if compiled.fullmatch(name)]


def escape(name: str) -> str:
    """A pattern for this name. Characters beyond ASCII, several bytes in C++, match loosely."""
    return re.sub(r"[^ -~]", ".{1,4}", _SPECIAL.sub(r"\\\g<0>", name))


def any_of(names: Iterable[str]) -> Iterator[str]:
    """Few patterns, each of a safe length, that together match these names."""
    pattern = ""
    for part in map(escape, names):
        if pattern and len(pattern) + len(part) >= MAX_PATTERN_CHARS:
            yield pattern
            pattern = ""
        pattern = f"{pattern}|{part}" if pattern else part
    if pattern:
        yield pattern
