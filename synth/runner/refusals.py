"""Why a run may not have a folder."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from synth.core.errors import SynthError
from synth.runner.ledger import FORMAT_VERSION, Ledger, RunRecord
from synth.runner.survey import Survey, top_level


def refuse_inside_a_set(root: Path) -> None:
    """Among another job's frames, ours would be read as frames of that set."""
    out = root.resolve()
    for above in out.parents:
        with suppress(OSError, SynthError):
            item = next((item for item in Ledger(above).items() if item.files), None)
            top = out.relative_to(above).parts[0]
            if item and any(name.startswith(f"{top}/") for name in item.files):
                break
    else:
        return
    raise SynthError(f"--out {root} is part of the data set {above}. Choose a folder outside it.")


def refuse_foreign(
    ledger: Ledger, present: set[str], overwrite: bool, writes: list[str], inherited: Sequence[str]
) -> None:
    root = ledger.root
    is_older = any(fnmatchcase(name, pattern) for name in present for pattern in inherited)
    if not overwrite:
        if is_older:
            raise _earlier_release(root)
        raise SynthError(
            f"{root} is not empty, and holds no run to resume. Choose another --out, or "
            "add --overwrite to write beside the files that are there."
        )
    if not is_older and not ledger.state.exists():
        for name in sorted(present.intersection(writes)):
            raise in_the_way(root / name, "Move it")


def refuse_neighbours(root: Path, found: Survey, writes: list[str]) -> None:
    """Stop before clearing if a name that the run needs would still be taken afterwards."""
    going = {name.partition("/")[0] for name in found.ours}
    going |= {inner.ledger.root.relative_to(root).parts[0] for inner in found.inner}
    for name in sorted(top_level(root).intersection(writes) - going):
        raise in_the_way(root / name, "Move it")


def refuse_flags(
    root: Path, run: RunRecord, changes: list[str], resume: bool, overwrite: bool, started: bool
) -> None:
    if run.format_version < FORMAT_VERSION and not overwrite:
        raise _earlier_release(root)
    if changes and resume:
        changes = changes[:1] if changes[0].startswith("job was") else changes
        raise SynthError(
            f"Cannot resume {root}: {'; '.join(changes[:4])}. Repeat the earlier "
            "settings, or use --overwrite or another --out."
        )
    if started and not (resume or overwrite):
        raise SynthError(
            f"{root} holds an earlier run. Add --resume to finish it or --overwrite to "
            "replace it, or choose another --out."
        )


def _earlier_release(root: Path) -> SynthError:
    return SynthError(
        f"{root} holds an earlier run, by an earlier release, and this release cannot resume it. "
        "What is there stays usable. Add --overwrite to replace it, or choose another --out."
    )


def in_the_way(path: Path | str, remedy: str = "Move it and add --resume") -> SynthError:
    return SynthError(
        f"{path} is in the way, and is not this tool's to replace. {remedy}, or choose another "
        "--out."
    )


def differences(before: Any, now: Any, key: str = "") -> Iterator[str]:
    """A phrase for each dotted key whose value is not the same in two JSON documents."""
    if isinstance(before, dict) and isinstance(now, dict):
        for name in {**before, **now}:
            yield from differences(before.get(name), now.get(name), f"{key}.{name}".lstrip("."))
    elif before != now:
        yield f"{key} was {json.dumps(before):.70} and is now {json.dumps(now):.70}"
