"""A job's items in a claimed folder: which are missing, writing one, and describing the set."""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from synth.core.files import PARTIAL_SUFFIX, content_mark
from synth.runner import journal
from synth.runner.job import FinishedItem, ItemResult, Job, RunOptions, Shard
from synth.runner.ledger import found_mark
from synth.runner.output_folder import OutputFolder, as_bytes, claim
from synth.runner.refusals import in_the_way

_LABEL_SUFFIXES = (".txt", ".xml")  # a person empties these to say that a frame has no objects
_log = logging.getLogger(__name__)


class Tally(NamedTuple):
    done: int
    removed: int
    counts: Counter[str]


@contextmanager
def claim_for_job(out: Path, job: Job, options: RunOptions) -> Iterator["JobFolder"]:
    shard = Shard.parse(options.shard)
    # Shards take whole groups in turn, unless that would leave one of them with nothing.
    turn_size = max(1, min(job.group_size, job.count // shard.parts))
    with claim(
        out,
        job.name,
        {"items": job.count, **job.settings},
        resume=options.resume,
        overwrite=options.overwrite,
        sources=job.sources,
        shard=shard,
        holds=lambda number: shard.holds(number, turn_size),
    ) as folder:
        with folder.ledger.gate():
            job_folder = JobFolder(folder, job, turn_size, options.overwrite)
        yield job_folder


class JobFolder:
    """An item that is in the journal is finished for good, whatever became of its files."""

    def __init__(self, folder: OutputFolder, job: Job, turn_size: int, overwrite: bool) -> None:
        self._folder, self._job, self._ledger = folder, job, folder.ledger
        self._overwrite = overwrite
        self._merged = self._ledger.state / "journal.jsonl"
        self._journal = self._ledger.state / f"journal-{folder.shard}.jsonl"
        self._again: dict[int, dict[str, str]] = {}  # items to make anew, with their earlier files
        self.missing: list[range] = []

        shard, finished = folder.shard, bytearray(job.count)
        for item in self._ledger.items():
            if item.number < job.count and shard.holds(item.number, turn_size):
                if overwrite or self._lost_in_outage(item):
                    self._again[item.number] = item.files
                finished[item.number] = item.number not in self._again
        for start in range(shard.part * turn_size, job.count, turn_size * shard.parts):
            for number in range(start, min(start + turn_size, job.count)):
                if not finished[number]:
                    extends = self.missing and self.missing[-1].stop == number
                    first = self.missing.pop().start if extends else number
                    self.missing.append(range(first, number + 1))
        if self._journal.exists():
            with self._journal.open("ab") as file:
                file.write(b"\n")  # ends a line that was cut short

    def write(self, number: int, result: ItemResult) -> None:
        files = {name: as_bytes(content) for name, content in result.files.items()}
        earlier = self._again.pop(number, {})
        marks = {name: content_mark(content) for name, content in files.items()}
        for name, mark in marks.items():
            found = found_mark(path := self._folder.path(name))
            if found in (None, earlier.get(name)) or self._was_emptied(path):
                continue
            if found != mark and name not in earlier:
                raise in_the_way(path)
            del files[name]
        line = journal.encode(FinishedItem(number, marks, dict(result.counts), result.record))
        self._folder.staging.stage(files)
        with open(self._journal, "ab") as file:
            file.write(line)
        self._folder.staging.deliver(files)
        for name in earlier.keys() - marks.keys():
            if found_mark(path := self._folder.path(name)) == earlier[name]:
                os.unlink(path)

    def finish(self) -> Tally:
        """Write the files that describe the items that are there now, unless that is done."""
        job, folder = self._job, self._folder
        with self._ledger.gate():
            journals = self._ledger.journals()
            done, present = journal.Index(journals, job.count), journal.Index(journals, job.count)
            for position, path in enumerate(journals):
                for offset, item in journal.read(path):
                    if item.number < job.count:
                        done.add(item.number, position, offset)
                        if all(os.path.lexists(f"{folder.root}/{name}") for name in item.files):
                            present.add(item.number, position, offset)
            is_described = journals == [self._merged] and len(done) == job.count
            if (len(done) or not job.count) and not (is_described and job.finish_reads_output):
                files = job.finish(present)
                if not is_described:
                    folder.write(files, unless_removed=not self._overwrite)
                    folder.remove(self._ledger.read_files().keys() - files.keys())
            counts: Counter[str] = Counter()
            for item in present:
                counts.update(item.counts)
            if len(done) == job.count and not is_described:
                self._merge(done)
        if removed := len(done) - len(present):
            _log.warning(
                "Warning: files of %s were moved or deleted after they were written, and stay so. "
                "To make them again, use --overwrite or another --out.",
                f"{removed:,} frame{'s' * (removed > 1)} in {folder.root}",
            )
        return Tally(len(done), removed, counts)

    def _was_emptied(self, path: str) -> bool:
        outages = self._folder.outages
        return bool(outages) and os.path.lexists(path) and any(o.emptied(path) for o in outages)

    def _lost_in_outage(self, item: FinishedItem) -> bool:
        return any(
            not name.endswith(_LABEL_SUFFIXES)
            and mark != content_mark(b"")
            and self._was_emptied(f"{self._folder.root}/{name}")
            for name, mark in (item.files.items() if self._folder.outages else ())
        )

    def _merge(self, done: journal.Index) -> None:
        """Leave one journal in item order, whatever the workers, shards and resumes were."""
        self._ledger.write_files(self._ledger.read_files(), Shard())
        partial = self._ledger.state / f"merged{PARTIAL_SUFFIX}"
        with partial.open("wb") as file:
            file.writelines(done.lines())
        partial.replace(self._merged)
        for path in set(done.journals) - {self._merged}:
            path.unlink()
