"""What a folder's `.synth/` knows of the files that we wrote there.

run.json                  the settings, the folders of inner runs, and the user's names beside ours
journal[-I-of-N].jsonl    a job's items; shards' journals become one when all are done
files[-I-of-N].json       every other file, such as data.yaml or a model
staged-I-of-N/            files on their way to their place, while a run lives
unwritten/                our newer version of a file that the user has changed
I-of-N.lock, gate         held while that shard runs, and while any run changes the records

No record holds a date or a path outside the folder, so a copy of the folder is the same folder.
"""

import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from synth.core.errors import SynthError
from synth.core.files import STATE_DIR, file_mark, write_atomic
from synth.runner import journal
from synth.runner.job import FinishedItem, Shard

FORMAT_VERSION = 2
NOT_A_FILE = "not a file"
Marks = dict[str, list[str]]  # for each name, the contents that would be ours


@dataclass
class RunRecord:
    settings: dict[str, Any]
    neighbours: list[str] = field(default_factory=list)  # top-level names that were there before
    inner: list[str] = field(default_factory=list)
    clearing: bool = False  # an --overwrite has begun to remove it
    format_version: int = FORMAT_VERSION


def found_mark(path: Path | str) -> str | None:
    """The mark of what is at `path`, or None if nothing is. A link is never a file of ours."""
    if not os.path.lexists(path):
        return None
    return file_mark(path) if os.path.isfile(path) and not os.path.islink(path) else NOT_A_FILE


@dataclass(frozen=True)
class Ledger:
    root: Path

    @property
    def state(self) -> Path:
        return self.root / STATE_DIR

    @property
    def run_file(self) -> Path:
        return self.state / "run.json"

    def own_file(self, name: str, shard: Shard) -> Path:
        """Shards keep apart their records, so that their folders can be copied into one."""
        path = self.state / name
        return path.with_stem(f"{path.stem}-{shard}") if shard.parts > 1 else path

    def gate(self) -> FileLock:
        return FileLock(self.state / "gate")

    def running(self) -> list[Shard]:
        """The shards that are being worked on. Needs the gate."""
        running = []
        for path in self.state.glob("*-of-*.lock"):
            try:
                FileLock(path).acquire(blocking=False).lock.release()
            except Timeout:
                running.append(Shard.parse(path.stem.replace("-of-", "/")))
            else:
                path.unlink(missing_ok=True)
        return running

    def read_run(self) -> RunRecord | None:
        try:
            run = json.loads(self.run_file.read_bytes())
            if run["format_version"] > FORMAT_VERSION:
                raise SynthError(f"A newer release wrote {self.root}. Upgrade, or change --out.")
            run.pop("files", None)  # of version 1
            return RunRecord(**run)
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError) as error:
            raise _damaged(self.run_file) from error

    def write_run(self, run: RunRecord) -> None:
        write_atomic(self.run_file, json.dumps(vars(run)))

    def forget(self, keep_run: bool = False) -> None:
        for path in list(self.state.iterdir()):
            if path.is_dir():
                shutil.rmtree(path)
            elif (
                path.suffix != ".lock"
                and path.name != "gate"
                and not (keep_run and path == self.run_file)
            ):
                path.unlink()

    def journals(self) -> list[Path]:
        """The merged journal comes first, since the others are newer."""
        return sorted(self.state.glob("journal*.jsonl"), key=lambda path: path.stem)

    def items(self) -> Iterator[FinishedItem]:
        return (item for path in self.journals() for _, item in journal.read(path))

    def read_files(self) -> Marks:
        """The files that belong to no item."""
        files: Marks = {}
        for path in sorted(self.state.glob("files*.json")):
            try:
                for name, marks in json.loads(path.read_bytes()).items():
                    files[name] = sorted({*files.get(name, ()), *marks})
            except (ValueError, TypeError, AttributeError) as error:
                raise _damaged(path) from error
        return files

    def write_files(self, files: Marks, shard: Shard) -> None:
        own = self.own_file("files.json", shard)
        write_atomic(own, json.dumps(files, indent=1, sort_keys=True))
        for path in set(self.state.glob("files*.json")) - {own}:
            path.unlink()

    def marks(self) -> Iterator[tuple[str, str]]:
        """Each name with each content that we have given it."""
        for name, marks in self.read_files().items():
            yield from ((name, mark) for mark in marks)
        for item in self.items():
            yield from item.files.items()


def _damaged(path: Path) -> SynthError:
    return SynthError(
        f"{path} is damaged, so our files cannot be told from yours. Choose another --out."
    )
