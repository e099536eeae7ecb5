"""Atomic writing."""

import os
from pathlib import Path

PARTIAL_SUFFIX = ".partial"


def write_atomic(path: Path, content: bytes | str) -> None:
    """Write so that `path` holds either its old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
