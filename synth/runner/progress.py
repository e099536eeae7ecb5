"""Progress on standard error: a bar in a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

LOG_EVERY_S = 10.0


def announcer(shown: bool) -> Callable[[str], None]:
    """A function that says which stage a long command has reached."""
    return lambda line: print(line, file=sys.stderr, flush=True) if shown else None


@contextmanager
def progress_bar(label: str, total: int, shown: bool = True) -> Iterator[Callable[[], None]]:
    """Give a function to call once for each finished item."""
    if not shown or not total:
        yield lambda: None
    elif not sys.stderr.isatty():
        yield _logger(label, total)
    else:
        from rich import progress
        from rich.console import Console

        columns = (label, progress.BarColumn(), progress.MofNCompleteColumn())
        remaining = progress.TimeRemainingColumn(elapsed_when_finished=True)
        with progress.Progress(
            *columns, remaining, console=Console(stderr=True), refresh_per_second=4
        ) as bar:
            task = bar.add_task(label, total=total)
            yield lambda: bar.advance(task)


def _logger(label: str, total: int) -> Callable[[], None]:
    counter, last_line = count(1), time.monotonic()

    def advance() -> None:
        nonlocal last_line
        done = next(counter)
        if done == total or time.monotonic() - last_line > LOG_EVERY_S:
            last_line = time.monotonic()
            print(f"{label} {done}/{total}", file=sys.stderr, flush=True)

    return advance
