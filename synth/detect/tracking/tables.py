"""A video's tracks as a MOTChallenge file and as a CSV table."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

import numpy as np

from synth.core.boxes import Boxes

COLUMNS = ("frame", "time_s", "track", "class", "score", "x1", "y1", "x2", "y2", "motion")
_WIDTH, _ROWS_AT_ONCE = 7, 4096


class TrackTables:
    """Rows wait in `spool`, because a track's class and motion are settled only when it ends."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool

    def add(self, position: int, tracked: Boxes) -> None:
        ids, scores = np.asarray(tracked.instance_id), np.asarray(tracked.score)
        rows = np.column_stack([np.full(len(tracked), position), ids, scores, tracked.xyxy])
        self._spool.write(rows.astype(np.float64).tobytes())

    def _rows(self) -> Iterator[list[float]]:
        self._spool.seek(0)
        while chunk := self._spool.read(8 * _WIDTH * _ROWS_AT_ONCE):
            yield from np.frombuffer(chunk).reshape(-1, _WIDTH).tolist()

    def write_mot(self, path: Path) -> None:
        """Frames and pixels count from 1. TrackEval refuses a tracker's class, so there is none."""
        with path.open("w", newline="") as file:
            for frame, track, score, x1, y1, x2, y2 in self._rows():
                box = f"{x1 + 1:.2f},{y1 + 1:.2f},{x2 - x1:.2f},{y2 - y1:.2f}"
                file.write(f"{frame + 1:.0f},{track:.0f},{box},{score:.4f},-1,-1,-1\n")

    def write_csv(self, path: Path, fps: float, verdicts: Mapping[int, tuple[str, str]]) -> None:
        """`verdicts` gives each track's class name and motion."""
        with path.open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file, lineterminator="\n")
            table.writerow(COLUMNS)
            for frame, track, score, *xyxy in self._rows():
                name, motion = verdicts[int(track)]
                # A spreadsheet would run a name that starts so as a formula.
                name = "'" * name.startswith(("=", "+", "-", "@", "\t", "\r")) + name
                when, box = (int(frame), f"{frame / fps:.3f}"), (f"{px:.2f}" for px in xyxy)
                table.writerow([*when, int(track), name, f"{score:.4f}", *box, motion])
