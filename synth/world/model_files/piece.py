"""What every model format is read into, and the only door to the files that a model names."""

from __future__ import annotations

import base64
import io
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import numpy as np
from PIL import Image

from synth.core.errors import SynthError

MAX_FILE_BYTES = 512 << 20
MAX_TRIANGLES = 3_000_000
MAX_PIECES = 20_000
TEXTURE_SIDE_PX = 1024  # larger textures are shrunk to this


@dataclass(frozen=True, eq=False)
class Piece:
    """The triangles that share a node and a material."""

    names: tuple[str, ...]  # its material's, then its own, then those of the nodes above it
    points: np.ndarray  # (faces, 3, 3)
    normals: np.ndarray | None = None  # (faces, 3, 3)
    tint: np.ndarray | None = None  # (faces, 3, 3) linear RGB, which multiplies the texture
    uv: np.ndarray | None = None  # (faces, 3, 2) from the texture's top left; it repeats
    texture: np.ndarray | None = None  # (H, W, 4) uint8 sRGB and opacity
    min_opacity: float = 0.0  # more transparent parts of the texture are holes


def refuse_past_limits(triangles: int, pieces: int) -> None:
    if triangles > MAX_TRIANGLES or pieces > MAX_PIECES:
        raise SynthError(
            f"it is past the limit of {MAX_TRIANGLES:,} triangles and {MAX_PIECES:,} parts. "
            "Simplify it first."
        )


def read_limited(path: Path) -> bytes:
    if not path.is_file():
        raise SynthError("there is no such file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise SynthError(f"{path.name} is past the limit of {MAX_FILE_BYTES >> 20} MiB.")
    return path.read_bytes()


class ModelFolder:
    """Reads what a model refers to, from the model's own folder or below it, and nowhere else."""

    def __init__(self, model: Path) -> None:
        self._root = model.parent.resolve()

    def read(self, reference: str, way_out: str = "") -> bytes:
        if reference.startswith("data:"):
            return base64.b64decode(reference.partition(",")[2])
        if re.match(r"(?!file:)[a-z][a-z0-9+.-]+://", reference, re.IGNORECASE):
            raise SynthError(
                f"it refers to {reference:.100}, and a model may not fetch anything. Save that "
                f"file in the model's folder and refer to it by name{way_out}."
            )
        written = [PurePosixPath(t.replace("\\", "/")) for t in (reference, unquote(reference))]
        # Exporters often write a path on the author's machine, for a file that lies alongside.
        for parts in [*(path.parts for path in written), *(path.parts[-1:] for path in written)]:
            if path := self._find(parts):
                return read_limited(path)
        raise SynthError(
            f"it needs {reference:.100}, which is not in {self._root}. Nothing outside that folder "
            f"is read, so copy the file there{way_out}."
        )

    def _find(self, parts: tuple[str, ...]) -> Path | None:
        """Follow names in any letter case. No folder lists `..` or `/`, so they lead nowhere."""
        path = self._root
        for part in parts:
            entries = sorted(path.iterdir()) if path.is_dir() else []
            alike = [entry for entry in entries if entry.name.casefold() == part.casefold()]
            if not alike:
                return None
            path = (path / part if path / part in alike else alike[0]).resolve()
            if not path.is_relative_to(self._root):  # a symbolic link
                return None
        return path if path.is_file() else None


WITHOUT_COLOURS = ", or set `own_colours: false`"


def decode_texture(content: bytes, name: str) -> np.ndarray:
    try:
        with Image.open(
            io.BytesIO(content), formats=("PNG", "JPEG", "WEBP", "BMP", "TGA")
        ) as image:
            image.draft("RGB", (TEXTURE_SIDE_PX,) * 2)
            texture = image.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise SynthError(
            f"its texture {name:.100} is damaged, too large, or not PNG, JPEG, WebP, BMP or TGA. "
            f"Convert it{WITHOUT_COLOURS}."
        ) from error
    texture.thumbnail((TEXTURE_SIDE_PX,) * 2, Image.Resampling.BOX)
    return np.asarray(texture)
