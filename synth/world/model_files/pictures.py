"""Which of a model's textures the renderer draws."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from synth.world.mesh import Texture
from synth.world.model_files.faces import perceived
from synth.world.model_files.piece import Piece

# The models of one kit often share a texture, which the renderer then holds once.
_by_content: WeakValueDictionary[bytes, Texture] = WeakValueDictionary()


def _tinted(rgba: np.ndarray, tint: tuple[float, ...]) -> Texture:
    srgb = (rgba[..., :3] * perceived(np.clip(tint, 0, 1)).astype(np.float32)).round().astype("u1")
    key = hashlib.sha256(repr(srgb.shape).encode() + srgb.tobytes()).digest()
    return _by_content.setdefault(key, Texture(srgb))


def drawn_textures(pieces: Sequence[Piece], areas: np.ndarray, most: int) -> list[Texture | None]:
    """One for each piece: None if it has vertex colours too, or is past the `most` largest."""
    keys, covered, pictures = [], Counter[Any](), {}
    for piece, area in zip(pieces, areas.tolist(), strict=True):
        tint, key = np.ones((1, 1, 3)) if piece.tint is None else piece.tint, None
        if piece.texture is not None and (tint == tint[0, 0]).all():
            key = id(piece.texture), tuple(tint[0, 0].tolist())
            covered[key], pictures[key] = covered[key] + area, piece.texture
        keys.append(key)
    drawn = {key: _tinted(pictures[key], key[1]) for key, _ in covered.most_common(most)}
    return [drawn.get(key) for key in keys]
