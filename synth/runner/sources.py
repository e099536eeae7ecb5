"""Keeping an output away from what the command reads."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from synth.core.errors import SynthError


def refuse_overlap(root: Path, sources: Iterable[Path]) -> None:
    out = root.resolve()
    for source in (Path(source).resolve() for source in sources):
        if _is_within(out, source) or _is_within(source, out):
            raise SynthError(
                f"--out {root} overlaps the source {source}. Choose a folder outside it."
            )


def refuse_links_into(root: Path, sources: Iterable[Path]) -> None:
    """A hard link needs no such check: we never write into a file, so the source keeps its own."""
    out = root.resolve()
    is_ours = cache(lambda folder: _is_within(Path(folder), out))
    for link in _links(sources):
        target = os.path.realpath(link)
        if is_ours(target if os.path.isdir(target) else os.path.dirname(target)):
            raise SynthError(
                f"The source's {link} is a link into --out {root}, so --overwrite would delete "
                "what it reads. Choose another --out."
            )


def _links(sources: Iterable[Path]) -> Iterator[str]:
    """The symbolic links below these folders, and below the folders that they lead to."""
    waiting, seen = [str(source) for source in sources if os.path.isdir(source)], set()
    while waiting:
        folder = waiting.pop()
        if (real := os.path.realpath(folder)) in seen or not os.access(real, os.R_OK):
            continue
        seen.add(real)
        with os.scandir(folder) as found:
            for entry in found:
                if entry.is_symlink():
                    yield entry.path
                    if os.path.isdir(entry.path):
                        waiting.append(entry.path)
                elif entry.is_dir():
                    waiting.append(entry.path)


def _is_within(path: Path, folder: Path) -> bool:
    """Compares inodes, so another letter case or a bind mount does not hide an overlap."""
    above = (path, *path.parents)
    return folder.exists() and any(step.exists() and step.samefile(folder) for step in above)
