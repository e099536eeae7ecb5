"""Writing PNG with ISA-L's deflate, which is three to ten times as quick as OpenCV's zlib."""

import struct

import numpy as np
from isal import isal_zlib

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # by channels
_FILTER_UP = 2  # each row is stored as its difference from the row above


def encode_png(image: np.ndarray) -> bytes:
    """Grey, RGB or RGBA, of uint8 or uint16."""
    height, width, channels = np.atleast_3d(image).shape
    big_endian = np.ascontiguousarray(image, image.dtype.newbyteorder(">"))
    rows = big_endian.reshape(height, -1).view(np.uint8)
    filtered = np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _FILTER_UP, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    header = struct.pack(">IIBBxxx", width, height, 8 * image.itemsize, _COLOUR_TYPES[channels])
    chunks = (b"IHDR", header), (b"IDAT", isal_zlib.compress(filtered.data, 1)), (b"IEND", b"")
    parts = [_SIGNATURE]
    for kind, data in chunks:
        checksum = isal_zlib.crc32(data, isal_zlib.crc32(kind))
        parts += [struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)]
    return b"".join(parts)
