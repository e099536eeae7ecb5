"""One YAML file as a command's whole output. Its last line tells whether it was edited since."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from synth.core.errors import SynthError
from synth.core.files import content_mark, file_mark, refuse_file_as_folder, write_atomic

_SEAL = b"# Written by rgbt-synth, which replaces this file only while it matches "


def _attachment(mark: str) -> bytes:
    return f"# The picture beside it matches {mark}\n".encode()


def check_document(path: Path, overwrite: bool = False, attached: Iterable[Path] = ()) -> None:
    """Refuse a file that `write_document` may not replace. Call it before the work, too."""
    refuse_file_as_folder(path.parent)
    if path.is_dir():
        raise SynthError(f"{path} is a folder. Give the name of a file.")
    is_plain = path.is_file() and not path.is_symlink()
    content = path.read_bytes().replace(b"\r\n", b"\n") if is_plain else b""
    for file in filter(os.path.lexists, attached):
        if file.is_symlink() or not file.is_file() or _attachment(file_mark(file)) not in content:
            raise SynthError(
                f"{file} exists, and is not this tool's to replace. Move it, or give another name."
            )
    if not os.path.lexists(path):
        return
    body, seal, mark = content.rpartition(_SEAL)
    if not seal or mark.strip() != content_mark(body).encode():
        reason = "you have changed it" if seal else "is not this tool's to replace"
        raise SynthError(f"{path} exists, and {reason}. Move it, or give the name of a new file.")
    if not overwrite:
        raise SynthError(f"{path} exists. Add --overwrite, or give the name of a new file.")


def write_document(
    path: Path, text: str, overwrite: bool = False, attached: Mapping[Path, bytes] = {}
) -> None:
    """The document vouches for the `attached` pictures, so that they too can be replaced."""
    check_document(path, overwrite, attached)
    body = text.rstrip("\n").encode() + b"\n"
    body += b"".join(_attachment(content_mark(content)) for content in attached.values())
    write_atomic(path, body + _SEAL + content_mark(body).encode() + b"\n")
    for file, content in attached.items():
        write_atomic(file, content)
