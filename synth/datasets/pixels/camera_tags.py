"""What a camera wrote about a picture in EXIF and XMP, and keeping its position out of copies."""

from __future__ import annotations

import io
import math
import re
from contextlib import suppress
from datetime import datetime
from fractions import Fraction
from typing import Any

from synth.datasets.pixels import images, jpeg, radiometric
from synth.datasets.problems import BadData

POSITION_KEYS = ("latitude_deg", "longitude_deg", "altitude_above_sea_m")
LENS_KEYS = ("camera_model", "focal_length_mm", "hfov_deg", "digital_zoom")
_EXIF, _XMP = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0"
_EXIF_IFD, _GPS_IFD = 0x8769, 0x8825
_MAKE, _MODEL, _TAKEN, _UTC_OFFSET = 0x010F, 0x0110, 0x9003, 0x9011
_FOCAL_LENGTH, _FOCAL_LENGTH_35MM, _DIGITAL_ZOOM = 0x920A, 0xA405, 0xA404
_TIFF_XMP, _GEOTIFF_TAGS = 700, (33922, 34264, 34735)
_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_XMP_VALUE = re.compile(rb"""[\s<][\w-]{1,40}:(\w{1,40})(?:=["']|>)([^"'<>]{1,80})""")
_POSITION_WORDS = re.compile(rb"latitude|longitude|gps(?:lat|lon|coord|pos)|targetlat", re.I)
_HEAD_BYTES = 4096
_TAG_ERRORS = (*images.DECODING_ERRORS, ZeroDivisionError, AttributeError, OverflowError)


def _exif_tags(block: bytes) -> tuple[dict[int, Any], dict[int, Any]]:
    """The picture's tags, and those of its position."""
    from PIL import Image

    exif = Image.Exif()
    exif.load(block)
    return {**exif, **exif.get_ifd(_EXIF_IFD)}, exif.get_ifd(_GPS_IFD)


def _number(*values: Any) -> float | None:
    """The first that is a finite number. XMP also writes fractions, such as 3500/100."""
    for value in values:
        with suppress(*_TAG_ERRORS):
            number = float(Fraction(value) if isinstance(value, str) and "/" in value else value)
            if math.isfinite(number):
                return number
    return None


def _local_time(tags: dict[int, Any], xmp: dict[str, str]) -> str | None:
    written = str(tags.get(_TAKEN, "")).strip("\0 ").replace(":", "-", 2)
    times = []
    for text in (written + str(tags.get(_UTC_OFFSET, "")), written, xmp.get("CreateDate", "")):
        with suppress(ValueError):
            times.append(datetime.fromisoformat(text))
    # DJI gives the time zone only in XMP, where some of its cameras write a placeholder date.
    same = [time for time in times if time.replace(tzinfo=None) == times[0].replace(tzinfo=None)]
    return max(same, key=lambda time: time.tzinfo is not None).isoformat() if same else None


def _hfov_deg(focal_35mm: float | None, size_px: tuple[int, int]) -> float | None:
    if not focal_35mm:
        return None
    width_mm = _FULL_FRAME_DIAGONAL_MM * size_px[0] / math.hypot(*size_px)
    return math.degrees(2 * math.atan(width_mm / 2 / focal_35mm))


def _degrees(gps: dict[int, Any], tag: int) -> float | None:
    with suppress(*_TAG_ERRORS):
        degrees = sum(float(part) / 60**place for place, part in enumerate(gps[tag]))
        return -degrees if gps.get(tag - 1) in ("S", "W") else degrees
    return None


def read_camera_tags(file: str) -> dict[str, Any]:
    """The keys of `Frame.meta` that a JPEG's tags give, position included. It may be empty."""
    try:
        with open(file, "rb") as stream:
            head = stream.read(_HEAD_BYTES)
            if not head.startswith(jpeg.START) or images.plain_jpeg_header(head):
                return {}
        content = images.read_image_bytes(file)
        size_px = images.read_header(file, content).size_px
    except (OSError, BadData):  # reported when the picture is read
        return {}
    tags: dict[int, Any] = {}
    gps: dict[int, Any] = {}
    with suppress(*_TAG_ERRORS):
        tags, gps = _exif_tags(jpeg.payloads(content, jpeg.APP1, _EXIF)[0])
    packet = b"".join(jpeg.payloads(content, jpeg.APP1, _XMP))
    xmp = {k.decode(): v.decode(errors="replace").strip() for k, v in _XMP_VALUE.findall(packet)}

    def stated(*names: str) -> float | None:
        return _number(*map(xmp.get, names))

    up_deg, zoom = (
        stated("GimbalPitchDegree", "CameraPitchDegree"),
        _number(tags.get(_DIGITAL_ZOOM)),
    )
    make, model = (str(tags.get(tag, "")).strip("\0 ") for tag in (_MAKE, _MODEL))
    above_sea_m = _number(gps.get(6))
    found = {
        "time_local": _local_time(tags, xmp),
        "camera_model": (model if model.startswith(make) else f"{make} {model}".strip()) or None,
        "altitude_m": stated("RelativeAltitude", "MAVRelativeAltitude", "AboveGroundAltitude"),
        "pitch_deg": None if up_deg is None else 0 - up_deg,
        "range_m": stated("LRFTargetDistance") if xmp.get("LRFStatus") == "Normal" else None,
        "focal_length_mm": _number(tags.get(_FOCAL_LENGTH)) or None,
        "hfov_deg": radiometric.flir_hfov_deg(content)
        or _hfov_deg(_number(tags.get(_FOCAL_LENGTH_35MM)), size_px),
        "digital_zoom": zoom if zoom and zoom > 1 else None,
        "latitude_deg": _number(xmp.get("GpsLatitude"), _degrees(gps, 2)),
        "longitude_deg": _number(xmp.get("GpsLongitude"), _degrees(gps, 4)),
        "altitude_above_sea_m": _number(
            xmp.get("AbsoluteAltitude"),
            -above_sea_m if above_sea_m and gps.get(5) in (1, b"\x01") else above_sea_m,
        ),
    }
    return {
        key: round(value, 8 if key in POSITION_KEYS else 3) if isinstance(value, float) else value
        for key, value in found.items()
        if value is not None
    }


def _exif_has_position(block: bytes) -> bool:
    try:
        return bool(_exif_tags(block)[1].keys() - {0})  # 0 is the version
    except _TAG_ERRORS:
        return True  # what cannot be read cannot be cleared


def _jpeg_has_position(content: bytes, tagged: bool) -> bool:
    # Every EXIF block counts, also those of the previews that follow the picture.
    at = -1
    while (at := content.find(_EXIF, at + 1)) >= 0:
        if _exif_has_position(content[at : at + (1 << 16)]):
            return True
    if not tagged:
        return False
    if b"<rdf:" in content and _POSITION_WORDS.search(content):
        return True
    return b"FLIR\0" in content and radiometric.FLIR_POSITION in radiometric.flir_records(content)


def _other_has_position(content: bytes, header: images.Header) -> bool:
    if header.format == "TIFF":
        tags = images.tiff_tags(io.BytesIO(content))
        return any(tag in tags for tag in (_GPS_IFD, _TIFF_XMP, *_GEOTIFF_TAGS))
    if header.format == "WEBP":
        return b"EXIF" in content or b"XMP " in content
    # Compressed text is not worth unpacking, since writing a PNG again loses nothing.
    marks = (b"eXIf", b"zTXt", b"iTXt", b"tEXtRaw profile", b"tEXtXML", b"tEXtexif:GPS")
    return header.format == "PNG" and any(mark in content for mark in marks)


def without_position(content: bytes, header: images.Header) -> bytes | None:
    """The same picture with no place in its tags, or None if it has to be encoded again."""
    if header.format == "JPEG":
        return (
            jpeg.without_metadata(content)
            if _jpeg_has_position(content, header.tagged)
            else content
        )
    return None if _other_has_position(content, header) else content
