"""A study's output folder, and the ledger of what in it is finished.

Each piece of work is named by a digest of all that decides it. So a study can be edited between
runs: what changed is done afresh, and nothing stale is ever reported.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from synth.core.errors import SynthError
from synth.core.files import locked, refuse_file_as_folder, write_atomic

FORMAT_VERSION = 1
RESULTS, REPORT = "results.json", "report.html"
_LEDGER = ".synth/study.json"


def digest(*settings: Any) -> str:
    text = json.dumps(settings, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def content_digest(path: Path) -> str:
    """Of a file, or of the files directly in a folder."""
    if path.is_dir():
        return digest([content_digest(file) for file in sorted(path.iterdir()) if file.is_file()])
    try:
        with path.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except OSError as error:
        raise SynthError(f"Cannot read {path}: {error.strerror}.") from error


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._work: dict[str, dict[str, Any]] = {}

    def refuse_input(self, source: Path) -> None:
        """An input may not lie in the folder, nor the folder in an input."""
        root, source = self.root.resolve(), source.resolve()
        if root.is_relative_to(source) or source.is_relative_to(root):
            raise SynthError(
                f"--out {self.root} overlaps the source {source}. Choose a folder outside it."
            )

    def check(self, resume: bool, overwrite: bool) -> None:
        """Refuse a folder that is not this run's to write, before anything in it has changed."""
        refuse_file_as_folder(self.root)
        if (self.root / _LEDGER).exists():
            if not (resume or overwrite):
                raise SynthError(
                    f"{self.root} holds an earlier study. Add --resume to keep what is finished "
                    "or --overwrite to do it all again, or choose another --out."
                )
            return
        for name in (RESULTS, REPORT, "data", "runs", ".synth/run.json"):
            if (self.root / name).exists():
                raise SynthError(
                    f"{self.root / name} is in the way, and no study wrote it. Change --out."
                )

    @contextmanager
    def claim(self, overwrite: bool) -> Iterator[None]:
        with locked(self.root, ".synth/study.lock"):
            earlier = self._read()
            self._work = {} if overwrite else earlier
            self._write()
            yield

    def begin(self, key: str, kind: str, label: str) -> tuple[Path, dict[str, bool]]:
        """Where the work goes, and whether its job should resume or start afresh."""
        resumed = key in self._work
        if not resumed:
            slug = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-")[:48]
            self._work[key] = {"path": f"{kind}/{slug}-{key}", "done": False}
            self._write()
        return self.root / self._work[key]["path"], {"resume": resumed, "overwrite": not resumed}

    def is_done(self, key: str) -> bool:
        work = self._work.get(key)
        return bool(work and work["done"] and (self.root / work["path"]).exists())

    def finish(self, key: str) -> None:
        self._work[key]["done"] = True
        self._write()

    def _read(self) -> dict[str, dict[str, Any]]:
        path = self.root / _LEDGER
        try:
            ledger = json.loads(path.read_bytes())
            if ledger["format_version"] > FORMAT_VERSION:
                raise SynthError(f"A newer release wrote {self.root}. Upgrade, or change --out.")
            if not all(
                re.fullmatch(r"(data|runs|\.synth)/[a-z0-9-]+", work["path"]) and "done" in work
                for work in ledger["work"].values()
            ):
                raise ValueError("a path outside the study")
            return ledger["work"]
        except FileNotFoundError:
            return {}
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise SynthError(f"{path} is damaged. Choose another --out.") from error

    def _write(self) -> None:
        ledger = {"format_version": FORMAT_VERSION, "work": self._work}
        write_atomic(self.root / _LEDGER, json.dumps(ledger, indent=1))
