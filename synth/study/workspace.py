"""A study's output folder, in which each piece of work is a run of its own.

Each is named by a digest of all that decides it. So a study can be edited between runs: what
changed is done afresh, and nothing stale is ever reported.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from synth.core.files import STATE_DIR, write_atomic
from synth.runner.output_folder import OutputFolder, claim
from synth.runner.sources import refuse_overlap

FORMAT_VERSION = 1
RESULTS, REPORT = "results.json", "report.html"


def digest(*settings: Any) -> str:
    text = json.dumps(settings, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


class Workspace:
    folder: OutputFolder  # once it is claimed

    def __init__(self, root: Path) -> None:
        self.root = root
        self._inputs: list[Path] = []

    def reads(self, paths: Iterable[Path]) -> None:
        """An input may not lie in the folder, nor the folder in an input."""
        self._inputs += (paths := list(paths))
        refuse_overlap(self.root, paths)

    @contextmanager
    def claim(self, resume: bool, overwrite: bool) -> Iterator[None]:
        inherited = self._released_files()
        # A first run may go beside the user's files, such as the study file itself.
        is_first = not (inherited or (self.root / STATE_DIR / "run.json").exists())
        with claim(
            self.root,
            "study",
            {},
            resume=resume and not is_first,
            overwrite=overwrite or is_first,
            sources=self._inputs,
            writes=[RESULTS, REPORT, "data", "runs"],
            inherited=inherited,
        ) as self.folder:
            yield

    def place(self, kind: str, label: str, key: str) -> Path:
        """The folder of this work. Conditions that need the same work share it."""
        slug = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-")[:48]
        earlier = next((self.root / kind).glob(f"*-{key}"), None)
        return self.folder.inner(f"{kind}/{earlier.name if earlier else f'{slug}-{key}'}")

    def recall(self, key: str) -> Any:
        """What `note` kept under this key, or None."""
        with suppress(FileNotFoundError, ValueError):
            return json.loads((self.folder.scratch / key).read_bytes())
        return None

    def note(self, key: str, value: Any) -> Any:
        write_atomic(self.folder.scratch / key, json.dumps(value))
        return self.recall(key)

    def _released_files(self) -> list[str]:
        """Release 0.1.0 listed a study's folders, and kept no record of the files of its models."""
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            works = json.loads((self.root / STATE_DIR / "study.json").read_bytes())["work"].values()
            ends = ("", "/*.safetensors", "/*detector.json", "/*history.json")
            return [RESULTS, REPORT, *(work["path"] + end for work in works for end in ends)]
        return []
