"""Sorting a folder's files into ours and the user's, and removing ours."""

import os
import re
import shutil
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from synth.core.errors import SynthError
from synth.core.files import PARTIAL_SUFFIX, STATE_DIR, busy
from synth.runner.job import Shard
from synth.runner.ledger import NOT_A_FILE, Ledger, Marks, RunRecord, found_mark
from synth.runner.released import vouched_files
from synth.runner.staging import recover

NAMES_SHOWN = 10
_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", ".gitignore", ".gitkeep"}
# What other programs derive from our files: Ultralytics' label caches and file managers' notes.
_DERIVED = re.compile(
    r"(.*/)?(labels(/(train|val|test))?\.cache|\.DS_Store|Thumbs\.db|\._[^/]*"
    rf"|\.[^/]*\.\d+{re.escape(PARTIAL_SUFFIX)})"
)


def top_level(root: Path) -> set[str]:
    """The names in a folder that hold anything, but for our records and clutter."""
    names = set(os.listdir(root)) - _CLUTTER - {STATE_DIR} if root.is_dir() else set()
    return {name for name in names if _holds_files(root / name)}


def _holds_files(path: Path) -> bool:
    if path.is_symlink() or not path.is_dir() or not os.access(path, os.R_OK):
        return True
    with suppress(FileNotFoundError), os.scandir(path) as found:
        return any(entry.name not in _CLUTTER and _holds_files(Path(entry)) for entry in found)
    return False


@dataclass
class Survey:
    """Names are relative to the folder. `changed` and `added` include those of inner runs."""

    ledger: Ledger
    run: RunRecord | None
    ours: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    inner: list["Survey"] = field(default_factory=list)
    unrecorded: Marks = field(default_factory=dict)  # of `ours`, those from an earlier release

    def refuse_changes(self) -> None:
        if not (self.changed or self.added):
            return
        lines = [f"--overwrite would lose or mix in your own work in {self.ledger.root}."]
        for verb, names in (("changed", self.changed), ("added", self.added)):
            lines += [f"  {verb}: {name}" for name in sorted(names)[:NAMES_SHOWN]]
            if len(names) > NAMES_SHOWN:
                lines.append(f"  and {len(names) - NAMES_SHOWN:,} more {verb}")
        if self.changed and self.run and self.run.format_version == 1:
            lines.append(
                "An earlier release wrote this folder, so a file whose date has changed, as in a "
                "copy, counts as changed."
            )
        lines.append("Nothing was removed. Move or delete these files, or choose another --out.")
        raise SynthError("\n".join(lines))

    def clear(self) -> None:
        """Remove our files and then their records. If it is stopped, the next run goes on."""
        ledger, run = self.ledger, self.run or RunRecord({})
        if self.unrecorded:
            ledger.write_files(ledger.read_files() | self.unrecorded, Shard())
        if self.run:
            ledger.write_run(RunRecord(run.settings, run.neighbours, run.inner, clearing=True))
        for inner in self.inner:
            inner.clear()
            shutil.rmtree(inner.ledger.state)
        for name in self.ours:
            (ledger.root / name).unlink(missing_ok=True)
        names = [*self.ours, *(f"{name}/" for name in run.inner)]
        parents = {name.rpartition("/")[0] for name in names}
        folders = {folder for parent in parents for folder in (Path(parent), *Path(parent).parents)}
        for folder in sorted(folders - {Path()}, reverse=True):
            with suppress(OSError):  # it holds something of the user's
                (ledger.root / folder).rmdir()
        ledger.forget(keep_run=True)


def survey(
    ledger: Ledger, inherited: Sequence[str] = (), holds: Callable[[int], bool] = lambda _: True
) -> Survey:
    """`inherited` are patterns for what release 0.1.0 wrote and kept no record of.

    The files of items that `holds` refuses are another shard's, and are not read.
    """
    found = Survey(ledger, ledger.read_run())
    run = found.run or RunRecord({})
    inherited = () if found.run else inherited

    def is_inherited(name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in inherited)

    skipped = set(run.neighbours)
    if not found.run:  # the folder is the user's, and may be their home
        tops = {name.partition("/")[0] for name in (*ledger.read_files(), *inherited)}
        skipped = {n for n in os.listdir(ledger.root) if not any(fnmatchcase(n, t) for t in tops)}
    # Listing comes before the records, which a shard that is running writes before its files.
    names = list(_files(ledger.root, "", skipped))
    marks: Marks = {}
    others = set()
    for name, known in ledger.read_files().items():
        marks[_folded(name)] = known
    for item in ledger.items():
        for name, mark in item.files.items():
            if holds(item.number):
                marks.setdefault(_folded(name), []).append(mark)
            else:
                others.add(_folded(name))
    vouched = vouched_files(ledger) if run.format_version == 1 else {}

    for name in names:
        path, key = f"{ledger.root}/{name}", _folded(name)
        if name.endswith("/"):
            if name[:-1] in run.inner or is_inherited(name[:-1]):
                _survey_inner(found, name)
            elif found.run:
                found.added.append(name)
        elif key in others:
            continue
        elif key in marks or key in vouched or is_inherited(name):
            content = found_mark(path) or NOT_A_FILE
            if content in marks.get(key, ()):
                found.ours.append(name)
            elif content != NOT_A_FILE and vouched.get(key, key not in marks):
                found.ours.append(name)
                found.unrecorded[name] = [content]
            else:
                found.changed.append(name)
        elif found.run and _DERIVED.fullmatch(name):
            found.ours.append(name)
        elif found.run and not name.startswith(".") and name.rpartition("/")[2] not in _CLUTTER:
            found.added.append(name)
    return found


def _survey_inner(outer: Survey, prefix: str) -> None:
    ledger = Ledger(outer.ledger.root / prefix)
    with ledger.gate():
        if ledger.running():
            raise busy(ledger.root)
        recover(ledger, [])
        inner = survey(ledger)
    if inner.run:
        inner.added += top_level(ledger.root).intersection(inner.run.neighbours)
    else:
        inner.added += top_level(ledger.root) - {name.partition("/")[0] for name in inner.ours}
    outer.inner.append(inner)
    outer.changed += [prefix + name for name in inner.changed]
    outer.added += [prefix + name for name in inner.added]


def _files(root: Path, prefix: str, skipped: set[str]) -> Iterator[str]:
    """Links are not followed. Another run's folder is one name that ends in a slash."""
    with os.scandir(root / prefix) as found:
        for entry in found:
            name = prefix + entry.name
            if name in skipped or name in (STATE_DIR, "lost+found"):
                continue
            if not entry.is_dir(follow_symlinks=False):
                yield name
            elif os.path.isdir(f"{entry.path}/{STATE_DIR}"):
                yield f"{name}/"
            elif not name.startswith("."):  # such as .git
                yield from _files(root, f"{name}/", skipped)


def _folded(name: str) -> str:
    """Some of macOS's file systems store accents apart from their letters."""
    return unicodedata.normalize("NFC", name)
