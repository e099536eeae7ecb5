"""Claiming the folder that a command writes. Every command does so here.

The rule is that a file is ours only while it is as we wrote it. Nothing else is ever replaced or
removed.
"""

import json
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from filelock import FileLock

from synth.core.errors import SynthError
from synth.core.files import busy, content_mark, file_mark, refuse_file_as_folder, write_atomic
from synth.runner import refusals
from synth.runner.job import Files, SetFiles, Shard
from synth.runner.ledger import NOT_A_FILE, Ledger, RunRecord, found_mark
from synth.runner.refusals import differences, in_the_way
from synth.runner.sources import refuse_links_into, refuse_overlap
from synth.runner.staging import Outage, Staging, recover
from synth.runner.survey import Survey, survey, top_level

_WHOLE = Shard()
_log = logging.getLogger(__name__)


class OutputFolder:
    """One run's hold on a folder. It can be pickled, so that a child process writes for the run."""

    def __init__(self, root: Path, shard: Shard = _WHOLE) -> None:
        self.root, self.shard, self.ledger = root, shard, Ledger(root)
        self.staging = Staging(self.ledger, shard)
        self.neighbours: set[str] = set()
        self.outages: list[Outage] = []
        self._checked: set[str] = set()

    @property
    def scratch(self) -> Path:
        """A hidden folder for what only a resume needs. --overwrite removes it unseen."""
        return self.ledger.state / "scratch"

    def write(self, files: SetFiles, *, unless_removed: bool = False) -> None:
        """Write or bring up to date these files, all or none, but leave those the user edited.

        With `unless_removed`, a file that the user has moved or deleted is not written again.
        """
        known, fresh, marks = self.ledger.read_files(), {}, {}
        declined = {}
        for name, given in files.items():
            content = given if isinstance(given, Path) else as_bytes(given)
            mark = file_mark(content) if isinstance(content, Path) else content_mark(content)
            found, ours = found_mark(self.path(name)), known.get(name, [])
            if found == mark:
                marks[name] = [mark]
            elif found in ours or (found is None and not (ours and unless_removed)):
                fresh[name], marks[name] = content, [mark]
            elif not ours:
                raise in_the_way(self.root / name)
            elif mark not in ours:
                declined[name] = content
        self.staging.stage(fresh)
        both = {name: [*known.get(name, ()), *marks[name]] for name in marks}
        self.ledger.write_files(known | both, self.shard)
        self.staging.deliver(fresh)
        if both != marks:
            self.ledger.write_files(known | marks, self.shard)
        for name, content in declined.items():
            aside = self.ledger.state / "unwritten" / name
            if not aside.exists():
                _log.warning(
                    "Warning: %s stays as you left it. Its new version is %s.",
                    *(self.root / name, aside),
                )
            if isinstance(content, Path):
                aside.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(content, aside)
            else:
                write_atomic(aside, content)

    @contextmanager
    def streamed(self, name: str) -> Iterator[Path]:
        """A path at which to build a file too large for memory. It is then written as `name`."""
        yield (path := self.staging.temporary(name))
        self.write({name: path})

    def remove(self, names: Iterable[str]) -> None:
        """Remove those of these files that are as `write` left them."""
        known = self.ledger.read_files()
        for name in known.keys() & names:
            found = found_mark(path := self.path(name))
            if found in known[name]:
                os.unlink(path)
            if found in (None, *known[name]):
                del known[name]
        self.ledger.write_files(known, self.shard)

    def inner(self, name: str) -> Path:
        """A folder for another command's whole output, which --overwrite clears with this one.

        Run that command with `resume=True`, which also starts in an empty folder.
        """
        path, run = Path(self.path(name)), self.ledger.read_run()
        assert run
        if name not in run.inner:
            if top_level(path):
                raise in_the_way(path)
            run.inner = sorted([*run.inner, name])
            self.ledger.write_run(run)
        return path

    def path(self, name: str) -> str:
        """Where a file goes. Names come from records and users' stems, so they are checked."""
        path, parent = os.path.join(self.root, name), name.rpartition("/")[0]
        if (top := name.partition("/")[0]) in self.neighbours:
            raise in_the_way(self.root / top, "Move it")
        if parent not in self._checked or "\\" in name or name.startswith("/"):
            if not Path(path).parent.resolve().is_relative_to(self.root.resolve()):
                raise SynthError(f"{path} leads outside {self.root}. Choose another --out.")
            self._checked.add(parent)
        return path


@contextmanager
def claim(
    out: Path | str,
    command: str,
    settings: Mapping[str, Any],
    *,
    resume: bool = False,
    overwrite: bool = False,
    sources: Iterable[Path] = (),
    writes: Iterable[str] = (),
    inherited: Sequence[str] = (),
    shard: Shard = _WHOLE,
    holds: Callable[[int], bool] = lambda _: True,
) -> Iterator[OutputFolder]:
    """Hold `out` for one run, or refuse before any of its files has changed.

    `settings` is plain JSON of all that decides the output; a resume must match it. `sources` are
    the files and folders that the run reads. `writes` names files or folders that it will make, so
    that one of the user's is found before the work. `inherited` are patterns for what release 0.1.0
    wrote here without a record. `holds` tells the items of `shard`.
    """
    folder = OutputFolder(Path(out).expanduser(), shard)
    root, ledger, sources, writes = folder.root, folder.ledger, list(sources), list(writes)
    wanted = json.loads(json.dumps({"job": command, **settings}))
    refuse_overlap(root, sources)
    refuse_file_as_folder(root)
    refusals.refuse_inside_a_set(root)
    if (present := top_level(root)) and not ledger.run_file.exists():
        refusals.refuse_foreign(ledger, present, overwrite, writes, inherited)

    def prepare(running: list[Shard]) -> None:
        emptied = not (running or top_level(root))  # as `rm -r DIR/*` leaves it
        if emptied:
            ledger.forget()
        run = ledger.read_run()
        changes = list(differences(run.settings, wanted)) if run else []
        afresh = not run or run.clearing
        if run and not afresh:
            own = changes or shard.parts == 1 or any(holds(i.number) for i in ledger.items())
            refusals.refuse_flags(root, run, changes, resume, overwrite, bool(own))
            afresh = overwrite and (bool(changes) or shard.parts == 1 or run.format_version == 1)
        if afresh and running and run:
            raise busy(root)
        folder.outages = recover(ledger, running)
        if afresh or overwrite:
            found = survey(ledger, inherited) if afresh else survey(ledger, holds=holds)
            found.refuse_changes()
            if found.ours or found.inner:
                refuse_links_into(root, sources)
            if afresh:
                refusals.refuse_neighbours(root, found, writes)
                found.clear()
        if afresh or not run:
            run = RunRecord(wanted, sorted(top_level(root)))
            ledger.write_run(run)
        elif gone := set(run.neighbours) - top_level(root):
            run.neighbours = sorted(set(run.neighbours) - gone)
            ledger.write_run(run)
        folder.neighbours = set(run.neighbours)
        for name in writes:
            folder.path(name)

    with _held(folder, prepare):
        yield folder


def add_files(
    out: Path | str,
    files: Files,
    *,
    overwrite: bool = False,
    sources: Iterable[Path] = (),
    replaces: Sequence[str] = (),
    inherited: Sequence[str] = (),
) -> None:
    """Write a few files into any folder. In a run's folder they become part of that run.

    With `overwrite`, our earlier files of these names, or that match a pattern of `replaces`, go.
    `inherited` names files that release 0.1.0 may have written here without a record.
    """
    folder = OutputFolder(Path(out).expanduser())
    root, ledger = folder.root, folder.ledger
    refuse_overlap(root, sources)
    refuse_file_as_folder(root)

    def check() -> tuple[dict[str, list[str]], list[str]]:
        known, report = ledger.read_files(), Survey(ledger, None)
        for name in set(inherited) - known.keys():
            if (found := found_mark(folder.path(name))) not in (None, NOT_A_FILE):
                known[name] = [str(found)]
        stale = [n for n in known if any(fnmatchcase(n, p) for p in (*replaces, *inherited))]
        for name in sorted({*files, *stale}):
            if (found := found_mark(folder.path(name))) is None:
                continue
            if name not in known:
                raise in_the_way(root / name, "Move it")
            if not overwrite:
                raise SynthError(f"{root / name} exists. Add --overwrite, or choose another --out.")
            if found not in known[name]:
                report.changed.append(name)
        report.refuse_changes()
        return known, [name for name in stale if name not in files]

    check()  # so that a refusal leaves no records in a folder of the user's
    with _held(folder, lambda running: recover(ledger, running)):
        known, stale = check()
        ledger.write_files(known, folder.shard)
        folder.write(files)
        folder.remove(stale)


@contextmanager
def _held(folder: OutputFolder, prepare: Callable[[list[Shard]], Any]) -> Iterator[None]:
    ledger, shard = folder.ledger, folder.shard
    ledger.state.mkdir(parents=True, exist_ok=True)
    lock = FileLock(ledger.state / f"{shard}.lock")
    with ExitStack() as stack:
        with ledger.gate():
            running = ledger.running()
            if any(other == shard or other.parts != shard.parts for other in running):
                raise busy(folder.root)
            prepare(running)
            lock.acquire()
            stack.callback(_release, folder, lock)
            folder.staging.open()
        yield


def _release(folder: OutputFolder, lock: FileLock) -> None:
    ledger = folder.ledger
    with ledger.gate():
        try:
            with suppress(OSError):  # the next run completes it
                folder.staging.close()
        finally:
            lock.release()
            Path(lock.lock_file).unlink(missing_ok=True)
        run = ledger.read_run()
        if run and not (run.inner or ledger.journals() or ledger.read_files() or ledger.running()):
            ledger.run_file.unlink()  # it failed before its first file, so there is no run


def as_bytes(content: bytes | str) -> bytes:
    """A file name that is not UTF-8 keeps its own bytes in a text that lists it."""
    return content.encode(errors="surrogateescape") if isinstance(content, str) else content
