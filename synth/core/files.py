"""Writing files safely, and telling whether one has changed."""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path

from synth.core.errors import SynthError

STATE_DIR = ".synth"  # the records of an output folder
PARTIAL_SUFFIX = ".partial"
_BLOCK_BYTES = 1 << 16


def refuse_file_as_folder(out: Path) -> None:
    for path in (out, *out.parents):
        if os.path.lexists(path) and not path.is_dir():
            inside = "" if path == out else f" lies in {path}, which"
            kind = "a file" if path.exists() else "a link that leads nowhere"
            raise SynthError(f"--out {out}{inside} is {kind}. Choose a folder.")


def refuse_unfinished(folder: Path) -> None:
    """Our output without its closing files has no class names, and would pass for plain YOLO."""
    state = folder / STATE_DIR
    with suppress(OSError, ValueError, KeyError, TypeError):
        run = json.loads((state / "run.json").read_bytes())
        described = run["files"] if run["format_version"] == 1 else any(state.glob("files*.json"))
        if run.get("clearing") or (any(state.glob("journal*")) and not described):
            raise SynthError(f"{folder} holds an unfinished run. Repeat its command with --resume.")


def busy(out: Path) -> SynthError:
    return SynthError(f"Another run is writing {out}. Wait for it, or change --out.")


def write_atomic(path: Path | str, content: bytes | str) -> None:
    """Write so that `path` holds either its old content or all of the new."""
    folder, name = os.path.split(path)  # pathlib would cost more than writing a label file
    if folder and not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    partial = os.path.join(folder, f".{name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        with open(partial, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        os.replace(partial, path)
    except BaseException:
        with suppress(FileNotFoundError):
            os.unlink(partial)
        raise


def content_mark(content: bytes) -> str:
    """The size and a checksum. It tells an edit or a replacement, but not a forgery."""
    return f"{len(content)}:{zlib.crc32(content):08x}"


def file_mark(path: Path | str) -> str:
    """The `content_mark` of a file of any size."""
    size = crc = 0
    with open(path, "rb", buffering=0) as file:
        while block := file.read(_BLOCK_BYTES):
            size, crc = size + len(block), zlib.crc32(block, crc)
    return f"{size}:{crc:08x}"
