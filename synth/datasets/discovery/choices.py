"""The files that the user names, which overrule all other evidence."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from synth.core.errors import SynthError
from synth.datasets.discovery.places import Tree, list_files
from synth.datasets.discovery.words import fold

Patterns = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None
NOTHING = "none"
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class NothingChosen(SynthError):
    """A flag's pattern fits no file of the source."""

    def __init__(self, flag: str, pattern: str, root: str) -> None:
        self.keyword = flag.lstrip("-").replace("-", "_")
        super().__init__(
            f"{flag} {pattern}: nothing in {root} has this name. Give the name of a folder or a "
            "file, or a pattern such as '*_T.JPG'."
        )


class FileChoice:
    """The value of one flag: names of folders or files at any depth, with `*` and `?`, or paths."""

    def __init__(self, flag: str, patterns: Patterns) -> None:
        given = [patterns] if isinstance(patterns, str | os.PathLike) else patterns or ()
        self.flag = flag
        self.patterns = [os.fspath(pattern).replace("\\", "/").rstrip("/") for pattern in given]

    def __bool__(self) -> bool:
        return bool(self.patterns)

    @property
    def is_nothing(self) -> bool:
        return [pattern.lower() for pattern in self.patterns] == [NOTHING]

    def find(self, tree: Tree, *suffixes: str) -> set[str]:
        """The chosen files. Those of a path outside the source are added to the tree."""
        if not self or self.is_nothing:
            return set()
        chosen = set()
        for pattern in self.patterns:
            fits = _expression(pattern).search
            names = ((file, tree.relative(file)) for file in tree.files(*suffixes))
            found = [file for file, name in names if fits(fold(name).replace(os.sep, "/"))]
            if not found:
                tree.add(found := _at_path(pattern, tree.root))
                found = [file for file in found if not suffixes or file.lower().endswith(suffixes)]
            if not found:
                raise NothingChosen(self.flag, pattern, tree.root)
            chosen.update(found)
        return chosen

    def frame_of(self, stem: str) -> str:
        """The stem without the text that a pattern puts after its last `*`, or before its first."""
        for pattern in self.patterns:
            head, *others = os.path.splitext(fold(pattern.rpartition("/")[2]))[0].split("*")
            if others and others[-1] and fold(stem).endswith(others[-1]):
                return stem[: -len(others[-1])].rstrip("-_ .")
            if others and head and fold(stem).startswith(head):
                return stem[len(head) :].lstrip("-_ .")
        return ""


def _expression(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", fold(pattern).removeprefix("./"))
    text = "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)
    return re.compile(f"(?:^|/){text}(?:/|$)")


def _at_path(pattern: str, root: str) -> list[str]:
    """The files at a path that starts from the source or from the working directory."""
    for base in (root, os.getcwd()):
        path = os.path.abspath(os.path.join(base, os.path.expanduser(pattern)))
        if pattern and os.path.exists(path):
            return list_files(path) if os.path.isdir(path) else [path]
    return []
