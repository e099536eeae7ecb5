"""The folder a job writes: who may write there, what is finished, and what is ours to remove.

.synth/run.json                 the job's settings, and the files that `finish` wrote
.synth/journal[-I-of-N].jsonl   the items; shards' journals become one when all are done
.synth/I-of-N.lock              held while that shard runs
.synth/gate                     held while a run starts or finishes
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from filelock import FileLock, Timeout

from synth.core.errors import SynthError
from synth.core.files import PARTIAL_SUFFIX, busy, refuse_file_as_folder, write_atomic
from synth.runner import journal
from synth.runner.job import Entry, Files, Job, Output, RunOptions, Shard

STATE_DIR = ".synth"
FORMAT_VERSION = 1
_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}
_PARTIAL_NAME = re.compile(rf"\..*\.\d+{re.escape(PARTIAL_SUFFIX)}")


class OutputFolder:
    """One run's hold on the folder. Use `claim`, then `write` each item, then `finish`."""

    def __init__(self, root: Path, job: Job, options: RunOptions) -> None:
        self.root, self._job, self._options = root, job, options
        self._shard = Shard.parse(options.shard)
        # Shards take whole groups in turn, unless that would leave one of them with nothing.
        self._turn_size = max(1, min(job.group_size, job.count // self._shard.parts))
        self._state = root / STATE_DIR
        self._name = "{}-of-{}".format(*self._shard)
        self._merged = self._state / "journal.jsonl"
        self._journal = self._state / f"journal-{self._name}.jsonl"
        self._gate = FileLock(self._state / "gate")
        identity = {"job": job.name, "items": job.count, **job.settings}
        self._settings = json.loads(json.dumps(identity))
        self._folders: set[str] = set()
        self.missing: list[range] = []

    @contextmanager
    def claim(self) -> Iterator["OutputFolder"]:
        """Take the folder, or refuse before anything in it has changed."""
        self._refuse_overlap()
        self._refuse_foreign_folder()
        self._state.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._state / f"{self._name}.lock")
        with ExitStack() as stack:
            with self._gate:
                running = self._running()
                if any(
                    other == self._shard or other.parts != self._shard.parts for other in running
                ):
                    raise busy(self.root)
                lock.acquire()
                stack.callback(self._release, lock)
                self._prepare(alone=not running)
            yield self

    def write(self, number: int, output: Output) -> None:
        files = _as_bytes(output.files)
        self._refuse_foreign_files(files)
        sizes = {name: len(content) for name, content in files.items()}
        line = journal.encode(Entry(number, sizes, dict(output.counts), output.record))
        with open(self._journal, "ab") as file:
            file.write(line)
        for name, content in files.items():
            write_atomic(self._path(name), content)

    def finish(self, summarise: Callable[[journal.Index], Any]) -> Any:
        """Describe the items that are there now, and return `summarise` of them."""
        with self._gate:
            entries = self._finished()
            files = (
                _as_bytes(self._job.finish(entries)) if len(entries) or not self._job.count else {}
            )
            ours = set(self._read_run()["files"])
            self._refuse_foreign_files(files.keys() - ours)
            self._write_run(ours | files.keys())
            for name, content in files.items():
                write_atomic(self._path(name), content)
            self._remove(ours - files.keys())
            self._write_run(files)
            summary = summarise(entries)
            if len(entries) == self._job.count:
                self._merge(entries)
            return summary

    def _refuse_overlap(self) -> None:
        out = self.root.resolve()
        for source in (Path(source).resolve() for source in self._job.sources):
            if _is_within(out, source) or _is_within(source, out):
                raise SynthError(
                    f"--out {self.root} overlaps the source {source}. Choose a folder outside it."
                )

    def _refuse_foreign_folder(self) -> None:
        refuse_file_as_folder(self.root)
        if not self.root.exists():
            return
        is_ours = (self._state / "run.json").exists()
        if not (self._looks_empty() or is_ours or self._options.overwrite):
            raise SynthError(
                f"{self.root} is not empty, and holds no run to resume. Choose another --out, or "
                "add --overwrite to write beside the files that are there."
            )

    def _looks_empty(self) -> bool:
        return set(os.listdir(self.root)) <= _CLUTTER | {STATE_DIR}

    def _running(self) -> list[Shard]:
        """The shards that other processes are working on."""
        running = []
        for path in self._state.glob("*-of-*.lock"):
            try:
                FileLock(path).acquire(blocking=False).lock.release()
            except Timeout:
                running.append(Shard.parse(path.stem.replace("-of-", "/")))
            else:
                path.unlink(missing_ok=True)
        return running

    def _release(self, lock: FileLock) -> None:
        with self._gate:
            lock.release()
            Path(lock.lock_file).unlink(missing_ok=True)
            if not self._journals() and not self._running():  # it failed before its first item
                (self._state / "run.json").unlink(missing_ok=True)

    def _prepare(self, alone: bool) -> None:
        """Check the earlier run against this one, clear what must go, and list what is missing."""
        earlier = self._read_run()
        if earlier and alone and self._looks_empty():  # as `rm -r DIR/*` leaves it
            self._clear([])
            earlier = {}
        changes = list(differences(earlier["settings"], self._settings)) if earlier else []
        resume, overwrite = self._options.resume, self._options.overwrite
        if changes and resume:
            raise SynthError(
                f"Cannot resume {self.root}: {'; '.join(changes[:4])}. Repeat the earlier "
                "settings, or use --overwrite or another --out."
            )
        started = earlier and (changes or self._shard.parts == 1 or self._has_own_entries())
        if started and not (resume or overwrite):
            raise SynthError(
                f"{self.root} holds an earlier run. Add --resume to finish it or --overwrite to "
                "replace it, or choose another --out."
            )
        if overwrite and earlier and (changes or self._shard.parts == 1):
            if not alone:
                raise busy(self.root)
            self._clear(earlier["files"])
            earlier = {}
        if not earlier:
            self._write_run([])
        finished = journal.Index([], self._job.count) if overwrite else self._finished()
        self._drop_unfinished(finished, alone)
        size, count = self._turn_size, self._job.count
        for start in range(self._shard.part * size, count, size * self._shard.parts):
            for number in range(start, min(start + size, count)):
                if number not in finished:
                    extends = self.missing and self.missing[-1].stop == number
                    first = self.missing.pop().start if extends else number
                    self.missing.append(range(first, number + 1))

    def _journals(self) -> list[Path]:
        return sorted(self._state.glob("journal*.jsonl"))

    def _entries(self) -> Iterator[Entry]:
        return (entry for path in self._journals() for _, entry in journal.read(path))

    def _is_own(self, entry: Entry) -> bool:
        return self._shard.holds(entry.number, self._turn_size)

    def _has_own_entries(self) -> bool:
        return any(map(self._is_own, self._entries()))

    def _finished(self) -> journal.Index:
        """The items whose files are all there, at their full size."""
        index = journal.Index(self._journals(), self._job.count)
        for position, path in enumerate(index.journals):
            was_complete = path == self._merged
            for offset, entry in journal.read(path):
                with suppress(FileNotFoundError, IndexError):
                    if all(self._is_whole(*file, was_complete) for file in entry.sizes.items()):
                        index.add(entry.number, position, offset)
        return index

    def _is_whole(self, name: str, size: int, was_complete: bool) -> bool:
        found = os.stat(f"{self.root}/{name}").st_size
        # Labels of a complete set that now differ were corrected by their owner, and must stay.
        return found == size or (was_complete and found > 0 and name.endswith((".txt", ".xml")))

    def _drop_unfinished(self, finished: journal.Index, alone: bool) -> None:
        for entry in self._entries():
            if self._is_own(entry) and entry.number not in finished:
                self._remove(entry.sizes)
        if alone:
            self._remove_partials()
        if self._journal.exists():
            with self._journal.open("ab") as file:
                file.write(b"\n")  # ends a line that was cut short

    def _clear(self, final_files: list[str]) -> None:
        self._remove(final_files)
        for entry in self._entries():
            self._remove(entry.sizes)
        self._remove_partials()
        for folder in sorted(self._folders - {"."}, reverse=True):
            with suppress(OSError):  # it holds something that is not ours
                (self.root / folder).rmdir()
        for path in self._journals():
            path.unlink()

    def _merge(self, entries: journal.Index) -> None:
        """Leave one journal in item order, whatever the workers, shards and resumes were."""
        partial = self._state / f".journal.{os.getpid()}{PARTIAL_SUFFIX}"
        with partial.open("wb") as file:
            file.writelines(entries.lines())
        partial.replace(self._merged)
        for path in set(entries.journals) - {self._merged}:
            path.unlink()
        self._remove_partials()

    def _remove(self, names: Iterable[str]) -> None:
        for name in names:
            with suppress(FileNotFoundError):
                os.unlink(self._path(name))

    def _remove_partials(self) -> None:
        for folder in self._folders | {".", STATE_DIR}:
            # Path.glob would hold the whole listing in memory.
            with suppress(FileNotFoundError), os.scandir(self.root / folder) as found:
                for entry in found:
                    if _PARTIAL_NAME.fullmatch(entry.name):
                        Path(entry).unlink(missing_ok=True)

    def _path(self, name: str) -> str:
        """Where a file goes. Names come from journals and source stems, so they are checked."""
        path = os.path.join(self.root, name)
        folder = name.rpartition("/")[0] or "."
        if folder not in self._folders or "\\" in name or name.rfind("/") == 0:
            if not Path(path).parent.resolve().is_relative_to(self.root.resolve()):
                raise SynthError(f"{path} leads outside {self.root}. Choose another --out.")
            self._folders.update(map(str, PurePosixPath(name).parents))
        return path

    def _refuse_foreign_files(self, names: Iterable[str]) -> None:
        for name in names:
            if os.path.lexists(path := self._path(name)):
                raise SynthError(
                    f"{path} is in the way, and is not this tool's to replace. Move it and add "
                    "--resume, or choose another --out."
                )

    def _read_run(self) -> dict[str, Any]:
        path = self._state / "run.json"
        try:
            run = json.loads(path.read_bytes())
            if run["format_version"] > FORMAT_VERSION:
                raise SynthError(f"A newer release wrote {self.root}. Upgrade, or change --out.")
            return {"settings": run["settings"], "files": run["files"]}
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError) as error:
            raise SynthError(f"{path} is damaged. Choose another --out.") from error

    def _write_run(self, files: Iterable[str]) -> None:
        run = {"format_version": FORMAT_VERSION, "settings": self._settings, "files": sorted(files)}
        write_atomic(self._state / "run.json", json.dumps(run, indent=1))


def _as_bytes(files: Files) -> dict[str, bytes]:
    return {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}


def _is_within(path: Path, folder: Path) -> bool:
    """Compares inodes, so another letter case or a bind mount does not hide an overlap."""
    above = (path, *path.parents)
    return folder.exists() and any(step.exists() and step.samefile(folder) for step in above)


def differences(before: Any, now: Any, key: str = "") -> Iterator[str]:
    """A phrase for each dotted key whose value is not the same in two JSON documents."""
    if isinstance(before, dict) and isinstance(now, dict):
        for name in {**before, **now}:
            yield from differences(before.get(name), now.get(name), f"{key}.{name}".lstrip("."))
    elif before != now:
        yield f"{key} was {json.dumps(before):.70} and is now {json.dumps(now):.70}"
