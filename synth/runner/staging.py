"""Files reach their place in three steps: stage them, record them, deliver them.

A run that stops before the record has changed nothing, and one that stops after it is completed by
the next. So a recorded file that is neither staged nor in its place was removed by the user.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from synth.core.files import file_mark
from synth.runner.job import Shard
from synth.runner.ledger import Ledger, found_mark

_STARTED = "started"


class Outage(NamedTuple):
    """The life of a run that was killed or lost its power, in the file system's own time."""

    start_ns: int
    end_ns: int

    def emptied(self, path: str) -> bool:
        """A power cut leaves the last files empty, since their bytes never reached the disk."""
        found = os.lstat(path)
        return not found.st_size and self.start_ns < found.st_mtime_ns < self.end_ns


class Staging:
    def __init__(self, ledger: Ledger, shard: Shard) -> None:
        self._ledger = ledger
        self._folder = ledger.state / f"staged-{shard}"

    def open(self) -> None:
        self._folder.mkdir(exist_ok=True)
        (self._folder / _STARTED).touch()

    def temporary(self, name: str) -> Path:
        """A place to build a file, with its suffix. It goes when the run does."""
        return self._folder / f"building-{_key(name)}{Path(name).suffix}"

    def stage(self, files: Mapping[str, bytes | Path]) -> None:
        for name, content in files.items():
            staged = f"{self._folder}/{_key(name)}"
            if isinstance(content, Path):
                shutil.move(content, staged)
            else:
                with open(staged, "wb") as file:
                    file.write(content)

    def deliver(self, names: Iterable[str]) -> None:
        for name in names:
            _move(f"{self._folder}/{_key(name)}", f"{self._ledger.root}/{name}")

    def close(self) -> None:
        _complete(self._ledger, self._folder)


def recover(ledger: Ledger, running: Iterable[Shard]) -> list[Outage]:
    """Complete the deliveries of runs that were killed."""
    outages, alive = [], {f"staged-{shard}" for shard in running}
    for folder in ledger.state.glob("staged-*"):
        if folder.name not in alive:
            if (started := folder / _STARTED).exists():
                outages.append(Outage(started.stat().st_mtime_ns, folder.stat().st_mtime_ns))
            _complete(ledger, folder)
    return outages


def _complete(ledger: Ledger, folder: Path) -> None:
    if not folder.exists():
        return
    if staged := set(os.listdir(folder)) - {_STARTED}:
        recorded: dict[str, set[str]] = {}
        for name, mark in ledger.marks():
            if _key(name) in staged:
                recorded.setdefault(name, set()).add(mark)
        for name, marks in recorded.items():
            source, target = folder / _key(name), ledger.root / name
            inside = target.parent.resolve().is_relative_to(ledger.root.resolve())
            if inside and file_mark(source) in marks and found_mark(target) in {None, *marks}:
                _move(str(source), str(target))
    shutil.rmtree(folder)


def _key(name: str) -> str:
    return hashlib.blake2b(os.fsencode(name), digest_size=12).hexdigest()


def _move(source: str, target: str) -> None:
    try:
        os.replace(source, target)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.replace(source, target)
