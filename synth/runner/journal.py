"""The log of what a job wrote: one JSON line an item, written between staging and delivery."""

import json
from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from synth.core.errors import SynthError
from synth.runner.job import FinishedItem

_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def encode(entry: FinishedItem) -> bytes:
    return _ENCODER.encode(entry).encode() + b"\n"


def _decode(line: bytes) -> FinishedItem:
    return FinishedItem(*json.loads(line.decode()))


def read(path: Path) -> Iterator[tuple[int, FinishedItem]]:
    """Yield each entry with its offset. A line that a kill or a full disk cut short is skipped."""
    offset = 0
    with path.open("rb") as file:
        for line in file:
            try:
                entry = _decode(line)
            except ValueError:
                pass
            except TypeError as error:
                raise SynthError(f"{path} is damaged. Choose another --out.") from error
            else:
                yield offset, entry
            offset += len(line)


class Index:
    """Chosen entries of several journals in item order, read from disk on each iteration."""

    def __init__(self, journals: Sequence[Path], count: int) -> None:
        self.journals = journals
        self._places = array("q", [-1]) * count

    def add(self, number: int, journal: int, offset: int) -> None:
        self._places[number] = offset * len(self.journals) + journal

    def __len__(self) -> int:
        return len(self._places) - self._places.count(-1)

    def __iter__(self) -> Iterator[FinishedItem]:
        return map(_decode, self.lines())

    def lines(self) -> Iterator[bytes]:
        places = (divmod(place, len(self.journals)) for place in self._places if place >= 0)
        with ExitStack() as stack:  # one file at a time: there may be thousands of shards
            opened = None
            for offset, journal in places:
                if journal != opened:
                    stack.close()
                    file = stack.enter_context(self.journals[journal].open("rb"))
                    opened = journal
                file.seek(offset)
                yield file.readline().rstrip() + b"\n"
