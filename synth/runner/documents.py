"""One YAML file as a command's whole output. Its last line tells whether it was edited since."""

from pathlib import Path

from synth.core.errors import SynthError
from synth.core.files import content_mark, refuse_file_as_folder, write_atomic

_SEAL = b"# Written by rgbt-synth, which replaces this file only while it matches "


def check_document(path: Path, overwrite: bool = False) -> None:
    """Refuse a file that `write_document` may not replace. Call it before the work, too."""
    refuse_file_as_folder(path.parent)
    if path.is_dir():
        raise SynthError(f"{path} is a folder. Give the name of a file.")
    if not (path.exists() or path.is_symlink()):
        return
    content = b"" if path.is_symlink() else path.read_bytes().replace(b"\r\n", b"\n")
    body, seal, mark = content.rpartition(_SEAL)
    if not seal or mark.strip() != content_mark(body).encode():
        reason = "you have changed it" if seal else "is not this tool's to replace"
        raise SynthError(f"{path} exists, and {reason}. Move it, or give the name of a new file.")
    if not overwrite:
        raise SynthError(f"{path} exists. Add --overwrite, or give the name of a new file.")


def write_document(path: Path, text: str, overwrite: bool = False) -> None:
    check_document(path, overwrite)
    body = text.rstrip("\n").encode() + b"\n"
    write_atomic(path, body + _SEAL + content_mark(body).encode() + b"\n")
