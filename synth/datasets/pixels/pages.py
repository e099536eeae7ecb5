"""A TIFF of many pages as a clip, which is how thermal cameras' software saves a recording."""

from __future__ import annotations

import os
import threading
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from synth.datasets.pixels import images
from synth.datasets.problems import bad_file

MAX_PAGES = 1_000_000
_SUBFILE_TYPE, _OVERVIEW_OR_MASK = 254, 0b101


class TiffPage(NamedTuple):
    position: int  # among all of the file's pages
    page_px: tuple[int, int]

    def size_px(self, file: str) -> tuple[int, int]:
        return self.page_px

    def read(self, file: str) -> np.ndarray:
        try:
            stack, lock = _opened(file, os.stat(file).st_mtime_ns, os.getpid())
            with lock:
                stack.seek(self.position)
                plain = stack.mode in ("L", "RGB", "F") or stack.mode.startswith("I")
                page = np.array(stack if plain else stack.convert("RGB"))
        except (*images.DECODING_ERRORS, EOFError) as error:
            message = f"page {self.position + 1} cannot be decoded"
            raise bad_file("unreadable-image", file, message) from error
        is_counts = page.dtype.kind == "u" and page.dtype.itemsize <= 2
        return page.astype(page.dtype.newbyteorder("=") if is_counts else np.float32, copy=False)


@lru_cache(maxsize=4)
def _opened(file: str, changed_ns: int, process_id: int) -> tuple[Any, threading.Lock]:
    """Pillow remembers where each page is; OpenCV would walk from the first page every time."""
    from PIL import TiffImagePlugin

    return TiffImagePlugin.TiffImageFile(file), threading.Lock()


def picture_pages(file: str) -> list[TiffPage]:
    """The pages that are pictures of the first one's size, without thumbnails and overviews."""
    pages, seen = [], set()
    try:
        with open(file, "rb") as stream:
            tags = images.tiff_tags(stream)
            first = images.tiff_header(tags)
            for position in range(MAX_PAGES):
                is_picture = not tags.get(_SUBFILE_TYPE, 0) & _OVERVIEW_OR_MASK
                if is_picture and images.tiff_header(tags).size_px == first.size_px:
                    pages.append(TiffPage(position, first.size_px))
                if not tags.next or tags.next in seen:
                    return pages
                seen.add(tags.next)
                images.load_next_tags(tags, stream)
    except images.DECODING_ERRORS as error:
        if not seen:
            return []  # reported when the picture is read
        message = f"is cut short or damaged after page {len(pages)}"
        raise bad_file("unreadable-image", file, message) from error
    raise bad_file("unreadable-image", file, f"has over {MAX_PAGES:,} pages; cut it into parts")
