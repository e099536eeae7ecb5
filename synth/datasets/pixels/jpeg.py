"""The structure of a JPEG file: its segments, where its picture ends, and signs of damage."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

START, END = b"\xff\xd8", b"\xff\xd9"
APP0, APP1, APP2, APP3, APP4, APP14, APP15, COMMENT = 0xE0, 0xE1, 0xE2, 0xE3, 0xE4, 0xEE, 0xEF, 0xFE
_SCAN, _HUFFMAN, _PROGRESSIVE = 0xDA, 0xC4, 0xC2
_FRAMES = (0xC0, 0xC1, _PROGRESSIVE)
_BETWEEN_SCANS = (_SCAN, _HUFFMAN, 0xDB, 0xDC, 0xDD)
_MARKER_IN_SCAN = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_ZEROS = bytes(64)
_STRIDE = 16  # a first look at every 16th byte is several times quicker


class Segment(NamedTuple):
    marker: int
    start: int  # of its content, after the marker and the length
    end: int


def segments(content: bytes) -> Iterator[Segment]:
    """The segments before the compressed picture, ending with the scan's own header."""
    at = len(START) if content.startswith(START) else len(content)
    while 0 <= (at := content.find(b"\xff", at)) <= len(content) - 4:
        marker, length = struct.unpack_from(">BH", content, at + 1)
        if marker in (0xFF, 0x00):  # padding
            at += 1
            continue
        yield Segment(marker, at + 4, at + 2 + length)
        if marker == _SCAN:
            return
        at += 2 + length


def payloads(content: bytes, marker: int, prefix: bytes = b"") -> list[bytes]:
    """What follows `prefix` in each segment of this kind that begins with it."""
    return [
        content[start + len(prefix) : end]
        for found, start, end in segments(content)
        if found == marker and content.startswith(prefix, start)
    ]


def _scan_end(content: bytes, at: int) -> tuple[int, bool]:
    """Where the compressed picture ends, and whether it is at a marker that may not be there."""
    while found := _MARKER_IN_SCAN.search(content, at):
        at = found.end()
        if found[0] == END:
            return at, False
        if found[0][1] not in _BETWEEN_SCANS:
            return at, True
        at += int.from_bytes(content[at : at + 2])
    return len(content), False


def without_metadata(content: bytes) -> bytes:
    """The same compressed picture, with only the segments that decoding and colour need."""
    parts, at = [START], 0
    for marker, start, at in segments(content):
        is_colour = marker == APP14 or content.startswith((b"JFIF\0", b"ICC_PROFILE\0"), start)
        if is_colour or not (APP0 <= marker <= APP15 or marker == COMMENT):
            parts.append(content[start - 4 : at])
    return b"".join([*parts, content[at : _scan_end(content, at)[0]]])


def _zeros_are_flat_blocks(table: bytes) -> bool:
    """Whether, in each AC table of this segment, the code of all zeros ends a block."""
    while len(table) > 17:
        if table[0] >> 4 and table[17]:
            return False
        table = table[17 + sum(table[1:17]) :]
    return True


def is_damaged(content: bytes, thorough: bool) -> bool:
    """Whether part of the picture is overwritten, which decoders hide by showing grey or noise.

    A run of zeros, as a failed copy leaves, is always looked for. Other bytes that no encoder
    writes take longer to find, and are looked for if `thorough`.
    """
    if not thorough and _ZEROS[::_STRIDE] not in content[::_STRIDE]:
        return False
    found = list(segments(content))
    frame = next((segment for segment in found if segment.marker in _FRAMES), None)
    if frame is None or found[-1].marker != _SCAN:
        return False  # for the decoder to judge
    start = found[-1].end
    end, illegal = _scan_end(content, start)
    if illegal or content.find(_ZEROS, start, end) < 0:
        return illegal
    tables = [content[each.start : each.end] for each in found if each.marker == _HUFFMAN]
    if frame.marker != _PROGRESSIVE and not (tables and all(map(_zeros_are_flat_blocks, tables))):
        return True
    # A flat area can be all zeros, but at no more than a few bits for each block of the picture.
    height, width, channels = struct.unpack_from(">HHB", content, frame.start + 1)
    blocks = (height // 8 + 2) * (width // 8 + 2) * channels
    return content.find(bytes(blocks * 3 // 4), start, end) >= 0
