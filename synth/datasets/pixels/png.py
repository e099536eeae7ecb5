"""PNG through ISA-L, which is two to ten times as quick as OpenCV's zlib."""

import struct
from itertools import pairwise

import numpy as np
from isal import igzip_lib, isal_zlib

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER_START = _SIGNATURE + b"\0\0\0\rIHDR"
_START = struct.Struct(">16sIIBB3sII4s")  # up to the data of the chunk that follows the header
_END = b"\0\0\0\0IEND\xaeB`\x82"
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


def decode_own_png(content: bytes, max_pixels: int) -> np.ndarray | None:
    """Twice as quick for a sound grey or RGB file laid out as `encode_png` does; otherwise None."""
    if len(content) < _START.size + len(_END) or not content.endswith(_END):
        return None
    start, width, height, bits, colour, modes, _, length, kind = _START.unpack_from(content)
    channels, data = {0: 1, 2: 3}.get(colour), memoryview(content)[_START.size : -len(_END) - 4]
    is_plain = (start, modes, kind, length) == (_HEADER_START, bytes(3), b"IDAT", len(data))
    if not (is_plain and channels and bits in (8, 16) and 0 < width * height <= max_pixels):
        return None
    size = height * (1 + width * channels * bits // 8)
    try:
        filtered = isal_zlib.decompressobj()  # it checks the stream's own checksum
        rows = np.frombuffer(filtered.decompress(data, size + 1), np.uint8)
    except igzip_lib.IsalError:  # type: ignore[misc]
        return None
    if len(rows) != size or not filtered.eof or (rows[:: size // height] != _FILTER_UP).any():
        return None
    rows = rows.reshape(height, -1)[:, 1:].copy()
    for above, row in pairwise(rows):  # `cumsum` goes down the columns, which is far slower
        row += above
    image = rows if bits == 8 else rows.view(">u2").astype(np.uint16)
    return image.reshape(height, width, 3) if channels == 3 else image
