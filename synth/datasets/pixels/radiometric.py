"""The sensor's 16-bit frame inside the radiometric JPEGs of DJI and FLIR.

FLIR's records are laid out as Phil Harvey documents them for ExifTool.
"""

from __future__ import annotations

import struct
from pathlib import Path

import cv2
import numpy as np

from synth.datasets.pixels import images, jpeg
from synth.datasets.problems import BadData, bad_file

FLIR_RAW, FLIR_CAMERA, FLIR_POSITION = 0x01, 0x20, 0x2B
_FLIR_ENTRY_BYTES = _FLIR_RAW_HEADER_BYTES = 32
_FLIR_HFOV_AT = 0x1B4
_DJI_SIZES_PX = ((640, 512), (1280, 1024), (320, 256), (160, 120))
_ASPECT_TOLERANCE = 0.02


def flir_records(content: bytes) -> dict[int, bytes]:
    """The records of the FFF container that FLIR spreads over APP1 segments, by type."""
    chunks = sorted(jpeg.payloads(content, jpeg.APP1, b"FLIR\0"), key=lambda chunk: chunk[1:2])
    container = b"".join(chunk[3:] for chunk in chunks)
    if len(container) < 0x20 or not container.startswith((b"FFF\0", b"AFF\0")):
        return {}
    order = ">" if 100 <= int.from_bytes(container[0x14:0x18]) < 200 else "<"  # by the version
    start, count = struct.unpack_from(order + "II", container, 0x18)
    end = min(start + count * _FLIR_ENTRY_BYTES, len(container) - _FLIR_ENTRY_BYTES + 1)
    records: dict[int, bytes] = {}
    for at in range(start, end, _FLIR_ENTRY_BYTES):
        kind, offset, length = struct.unpack_from(order + "H10xII", container, at)
        if kind in (FLIR_RAW, FLIR_CAMERA, FLIR_POSITION) and kind not in records:
            records[kind] = container[offset : offset + length]
    return records


def _byte_order(record: bytes) -> str:
    return "<" if record[:1] != b"\0" else ">"  # a record begins with a small number


def flir_hfov_deg(content: bytes) -> float | None:
    record = flir_records(content).get(FLIR_CAMERA, b"")
    if len(record) < _FLIR_HFOV_AT + 4:
        return None
    (hfov_deg,) = struct.unpack_from(_byte_order(record) + "f", record, _FLIR_HFOV_AT)
    return hfov_deg if 0 < hfov_deg < 180 else None


def _flir_counts(file: str | Path, content: bytes) -> np.ndarray | None:
    record = flir_records(content).get(FLIR_RAW, b"")
    data = record[_FLIR_RAW_HEADER_BYTES:]
    if data.startswith(b"\x89PNG"):
        # Most cameras write this PNG with its bytes swapped. The right order is the smoother one.
        stored = images.read_image(file, data)
        if stored.dtype != np.uint16 or stored.ndim != 2:
            return None
        return min(stored, stored.byteswap(), key=lambda a: cv2.norm(a[1:], a[:-1], cv2.NORM_L1))
    if not data:
        return None
    width, height = struct.unpack_from(_byte_order(record) + "HH", record, 2)
    if not 0 < 2 * width * height <= len(data):
        return None
    return np.frombuffer(data, _byte_order(record) + "u2", width * height).reshape(height, width)


def _dji_counts(content: bytes, shown_px: tuple[int, int]) -> np.ndarray | None:
    for marker in (jpeg.APP3, jpeg.APP4):  # the Zenmuse XT S uses the second
        data = b"".join(jpeg.payloads(content, marker))
        for width, height in (shown_px, *_DJI_SIZES_PX):
            if len(data) == 2 * width * height:
                return np.frombuffer(data, "<u2").reshape(height, width)
    return None


def _counts(file: str | Path, content: bytes, header: images.Header) -> np.ndarray | None:
    counts = _flir_counts(file, content)
    return _dji_counts(content, header.size_px) if counts is None else counts


def is_radiometric(file: str | Path) -> bool:
    try:
        content = images.read_image_bytes(file)
        return _counts(file, content, images.read_header(file, content)) is not None
    except BadData:
        return False


def read_counts(file: str | Path, content: bytes, header: images.Header) -> np.ndarray:
    """uint16 counts that rise with temperature, on the pixels of the JPEG, where its labels are."""
    counts = _counts(file, content, header)
    if counts is None:
        raise bad_file(
            "not-radiometric",
            file,
            "holds no 16-bit frame as DJI and FLIR store it; editing or exporting a picture "
            "removes that frame. Use the camera's own file, or leave out --radiometric",
        )
    counts = images.upright(counts.astype(np.uint16), header.orientation)
    (width, height), (rows, columns) = header.size_px, counts.shape
    if abs(columns * height / (rows * width) - 1) > _ASPECT_TOLERANCE:
        raise bad_file(
            "not-radiometric",
            file,
            f"is {width}x{height} and its 16-bit frame {columns}x{rows}, so they do not show the "
            "same view. Leave out --radiometric",
        )
    return counts if (columns, rows) == header.size_px else cv2.resize(counts, header.size_px)
