"""Folders of release 0.1.0, whose records hold sizes but no checksums.

That release wrote one item at a time and then the set's own files, so the files' dates run in that
order. An edit that keeps the size breaks the order, and so does a copy that renews the dates.
"""

import json
import os
from collections.abc import Iterator

from synth.runner.ledger import Ledger


def vouched_files(ledger: Ledger) -> dict[str, bool]:
    """For each file that the release wrote and that is still there, whether it is unchanged."""
    closed_ns = max(path.stat().st_mtime_ns for path in [ledger.run_file, *ledger.journals()])
    set_files = json.loads(ledger.run_file.read_bytes()).get("files", [])
    items = [list(_dated(ledger, item.files)) for item in ledger.items()]
    items = sorted(filter(None, items), key=lambda files: [date for date, _, _ in files])
    items.append(sorted(_dated(ledger, dict.fromkeys(set_files))))

    vouched, latest_ns = {}, 0
    for position, (date_ns, name, same_size) in enumerate(file for item in items for file in item):
        if position == 0 and date_ns == closed_ns:  # an archive gave every file the same date
            closed_ns = 0
        vouched[name] = same_size and latest_ns <= date_ns <= closed_ns
        latest_ns = date_ns if vouched[name] else latest_ns
    return vouched


def _dated(ledger: Ledger, sizes: dict) -> Iterator[tuple[int, str, bool]]:
    for name, size in sizes.items():
        if os.path.lexists(path := f"{ledger.root}/{name}"):
            found = os.lstat(path)
            yield found.st_mtime_ns, name, size in (None, found.st_size)
