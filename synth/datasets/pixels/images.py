"""Reading and encoding images. Arrays are (H, W) or (H, W, 3) in R, G, B order, and upright."""

from __future__ import annotations

import io
import struct
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

import cv2
import numpy as np

from synth.datasets.pixels import jpeg
from synth.datasets.pixels.png import decode_own_png, encode_png
from synth.datasets.problems import BadData, bad_file, read_bytes

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp")
MAX_PIXELS = 160_000_000
MAX_IMAGE_BYTES = 2 << 30
JPEG_QUALITY = 95
GREY_TOLERANCE = 10  # of 255: what codecs and capture cards add between equal channels
DECODING_ERRORS = (OSError, ValueError, SyntaxError, LookupError, TypeError, struct.error)
_ORIENTATION_TAG, _NO_DATA_TAG = 0x0112, 42113
_UNCOMPRESSED_TIFF = [cv2.IMWRITE_TIFF_COMPRESSION, cv2.IMWRITE_TIFF_COMPRESSION_NONE]
_JPEG_SEGMENT = struct.Struct(">BBHBHHB")

ImageFormat = Literal["jpeg", "png"]


class Encoded(NamedTuple):
    """An image file's suffix, with its dot, and its bytes."""

    suffix: str
    content: bytes


class Header(NamedTuple):
    """What an image file says about itself."""

    size_px: tuple[int, int]  # width and height once upright
    format: str  # JPEG, PNG, TIFF, BMP or WEBP
    channels: int
    eight_bit: bool
    orientation: int = 1  # as in EXIF
    no_data: float | None = None  # the value that a GeoTIFF declares to mean "nothing here"
    tagged: bool = False  # a JPEG that has EXIF or XMP

    @property
    def upright(self) -> bool:
        return self.orientation == 1


def _unreadable(file: str | Path, reason: str) -> BadData:
    return bad_file("unreadable-image", file, reason)


def read_image_bytes(file: str | Path) -> bytes:
    return read_bytes(file, "unreadable-image", MAX_IMAGE_BYTES)


def plain_jpeg_header(content: bytes) -> Header | None:
    """The header of an ordinary JPEG without EXIF, some twenty times quicker than Pillow."""
    at = 2 if content.startswith(b"\xff\xd8") else len(content)
    while at + 10 <= len(content):
        lead, marker, length, bits, height, width, channels = _JPEG_SEGMENT.unpack_from(content, at)
        if lead != 0xFF or marker in (0xE1, 0xDA, 0xFF):  # EXIF, or not what we expect
            return None
        if marker in (0xC0, 0xC1, 0xC2):
            ordinary = bits == 8 and channels in (1, 3) and width * height > 0
            return Header((width, height), "JPEG", channels, True) if ordinary else None
        at += 2 + length
    return None


def _pillow_image(stream: IO[bytes]) -> Any:
    """Not `Image.open`: Ultralytics patches that to install a package whenever it fails."""
    from PIL import BmpImagePlugin, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

    openers: dict[bytes, Any] = {
        b"\xff\xd8": JpegImagePlugin.JpegImageFile,
        b"\x89P": PngImagePlugin.PngImageFile,
        b"BM": BmpImagePlugin.BmpImageFile,
        b"RI": WebPImagePlugin.WebPImageFile,
    }
    opener = openers[stream.read(2)]
    stream.seek(0)
    return opener(stream)


def _pillow_header(stream: IO[bytes]) -> Header:
    image = _pillow_image(stream)
    # Without the test, Pillow decodes a whole PNG to look for EXIF at its end.
    orientation = image.getexif().get(_ORIENTATION_TAG) if "exif" in image.info else 1
    channels = 3 if image.mode == "P" else len(image.getbands())
    deep = image.format == "PNG" and ";16" in str(image.tile[0][3])
    tagged = any(name == "APP1" for name, _ in getattr(image, "applist", ()))
    return _turned(Header(image.size, image.format, channels, not deep, tagged=tagged), orientation)


def tiff_tags(stream: IO[bytes]) -> Any:
    """The tags of a TIFF's first page."""
    from PIL import TiffImagePlugin as tiff

    start = stream.read(16)
    tags = tiff.ImageFileDirectory_v2(start if b"+" in start[2:4] else start[:8])  # + is BigTIFF
    load_next_tags(tags, stream)
    return tags


def load_next_tags(tags: Any, stream: IO[bytes]) -> None:
    stream.seek(tags.next)
    tags.load(stream)


def tiff_header(tags: Any) -> Header:
    """From the tags alone, since Pillow cannot open doubles or three channels of floats."""
    from PIL import TiffImagePlugin as tiff

    size_px = int(tags[tiff.IMAGEWIDTH]), int(tags[tiff.IMAGELENGTH])
    channels = 3 if tiff.COLORMAP in tags else tags.get(tiff.SAMPLESPERPIXEL, 1)
    header = Header(size_px, "TIFF", channels, max(tags.get(tiff.BITSPERSAMPLE, (1,))) <= 8)
    with suppress(KeyError, ValueError):
        header = header._replace(no_data=float(str(tags[_NO_DATA_TAG]).strip("\0")))
    return _turned(header, tags.get(_ORIENTATION_TAG))


def _turned(header: Header, orientation: int | None) -> Header:
    if orientation is None or orientation not in range(2, 9):
        return header
    width, height = header.size_px
    size_px = (height, width) if orientation >= 5 else (width, height)
    return header._replace(size_px=size_px, orientation=orientation)


def upright(image: np.ndarray, orientation: int) -> np.ndarray:
    """Apply an EXIF orientation."""
    image = image.swapaxes(0, 1) if orientation >= 5 else image
    down, across = (-1 if orientation in flips else 1 for flips in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return np.ascontiguousarray(image[::down, ::across])


def read_header(file: str | Path, content: bytes | None = None) -> Header:
    """Read the size and depth without decoding, and refuse an image above `MAX_PIXELS`."""
    header = None if content is None else plain_jpeg_header(content)
    if header and header.size_px[0] * header.size_px[1] <= MAX_PIXELS:
        return header
    try:
        with open(file, "rb") if content is None else io.BytesIO(content) as stream:
            start = stream.read(4096)
            stream.seek(0)
            if start[:2] in (b"II", b"MM"):
                header = tiff_header(tiff_tags(stream))
            else:
                header = plain_jpeg_header(start) or _pillow_header(stream)
    except DECODING_ERRORS as error:
        reason = getattr(error, "strerror", None) or "it is damaged, or not JPEG, PNG or TIFF"
        raise _unreadable(file, f"cannot be read as an image: {reason}") from error
    if header.size_px[0] * header.size_px[1] > MAX_PIXELS:
        raise _unreadable(file, f"is over the limit of {MAX_PIXELS:,} pixels; cut it into tiles")
    return header


def verify_image(file: str | Path, content: bytes, header: Header, thorough: bool = False) -> None:
    """Refuse a file that is cut short or damaged, without decoding it where that is possible."""
    if header.format == "JPEG" and jpeg.is_damaged(content, thorough):
        raise _unreadable(file, "is damaged: part of its picture is overwritten")
    if header.format == "JPEG" and content.endswith(jpeg.END) and b"\xff\xda" in content:
        return
    if header.format not in ("JPEG", "PNG"):
        _decode(file, content)
        return
    try:
        image = _pillow_image(io.BytesIO(content))
        image.verify() if header.format == "PNG" else image.load()
    except DECODING_ERRORS as error:
        raise _unreadable(file, "is cut short or damaged") from error


def _decode(file: str | Path, content: bytes) -> np.ndarray:
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR  # applies EXIF rotation and drops alpha
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        image = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    except cv2.error:
        image = None
    if image is None:
        raise _unreadable(file, "is cut short or damaged")
    return image


def read_image(file: str | Path, content: bytes | None = None) -> np.ndarray:
    """Decode to uint8, uint16 or float32, with the file's own one or three channels.

    In a float image, the declared no-data value becomes NaN.
    """
    content = read_image_bytes(file) if content is None else content
    if (own := decode_own_png(content, MAX_PIXELS)) is not None:
        return own
    header = read_header(file, content)
    if header.format in ("JPEG", "PNG"):
        verify_image(file, content, header, thorough=True)
    image = _decode(file, content)
    if image.dtype not in (np.uint8, np.uint16):
        image = image.astype(np.float32, copy=False)
        if header.no_data is not None:
            with np.errstate(over="ignore"):
                image[image == np.float32(header.no_data)] = np.nan
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def read_reduced(file: str | Path, least_side_px: int) -> np.ndarray | None:
    """A large JPEG in grey at an eighth of its size, which decodes several times quicker."""
    header = read_header(file)
    if header.format != "JPEG" or min(header.size_px) < 8 * least_side_px:
        return None
    content = np.frombuffer(read_image_bytes(file), np.uint8)
    return cv2.imdecode(content, cv2.IMREAD_REDUCED_GRAYSCALE_8)


def read_pages(file: str | Path) -> np.ndarray:
    """Decode a TIFF of four pages, R, G, B and IR, to (H, W, 4)."""
    content = read_image_bytes(file)
    read_header(file, content)
    _, pages = cv2.imdecodemulti(
        np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED, None, (0, 5)
    )
    if len(pages) != 4 or any(page.shape != pages[0].shape[:2] for page in pages):
        raise _unreadable(file, "is not a TIFF of four grey pages, as `channels: 4` requires")
    return np.stack(pages, axis=2)


def is_grey(image: np.ndarray) -> bool:
    """Whether the image has one channel, or three that differ by no more than codec noise."""
    if image.ndim == 2:
        return True
    red, green, blue = cv2.split(image)
    spread = max(cv2.norm(red, green, cv2.NORM_INF), cv2.norm(blue, green, cv2.NORM_INF))
    return spread <= (GREY_TOLERANCE if image.dtype == np.uint8 else 0)


def to_grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def to_rgb(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def encode_image(
    image: np.ndarray, image_format: ImageFormat = "jpeg", quality: int = JPEG_QUALITY
) -> Encoded:
    """Encode 8-bit as `image_format`. To keep their depth, 16-bit is always PNG and float TIFF."""
    if image.dtype not in (np.uint8, np.uint16):
        image, suffix = image.astype(np.float32, copy=False), ".tiff"
        # Without this, OpenCV stores three float channels in a lossy logarithmic coding.
        options = _UNCOMPRESSED_TIFF
    elif image.dtype == np.uint8 and image_format == "jpeg":
        suffix, options = ".jpg", [cv2.IMWRITE_JPEG_QUALITY, quality]
    else:
        return Encoded(".png", encode_png(image))
    if image.ndim == 3 and image.shape[2] == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return Encoded(suffix, cv2.imencode(suffix, image, options)[1].tobytes())


def encode_pages(rgb: np.ndarray, ir: np.ndarray) -> Encoded:
    """Encode an 8-bit pair as the four-page TIFF that Ultralytics reads with `channels: 4`."""
    # LZW would save a quarter of the bytes, but takes 14 times as long to write and 3 to read.
    content = cv2.imencodemulti(".tiff", [*cv2.split(rgb), ir], _UNCOMPRESSED_TIFF)[1]
    return Encoded(".tiff", content.tobytes())
