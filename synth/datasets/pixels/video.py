"""Video files as sequences of unlabelled frames."""

from __future__ import annotations

import os
import threading
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from synth.datasets.dataset import CameraFile
from synth.datasets.discovery.listing import ListedImage
from synth.datasets.discovery.places import Place
from synth.datasets.pixels.images import MAX_PIXELS
from synth.datasets.problems import bad_file

_INDEXED_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm")
VIDEO_SUFFIXES = (*_INDEXED_SUFFIXES, ".avi", ".mpg", ".mpeg", ".wmv", ".mts")
_DECODE_AHEAD = 64  # up to here, decoding forward is cheaper than seeking


def _open(file: str) -> cv2.VideoCapture:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # we report failures ourselves
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG)
    if not capture.isOpened():
        raise bad_file("unreadable-image", file, "cannot be opened as a video")
    return capture


class _Player:
    """An open video that remembers its place, so that reading in order decodes each frame once."""

    def __init__(self, file: str) -> None:
        self._file, self._capture, self._next = file, _open(file), 0
        self._lock = threading.Lock()

    def frame(self, position: int, can_seek: bool) -> np.ndarray:
        with self._lock:
            if can_seek and position and not 0 <= position - self._next <= _DECODE_AHEAD:
                self._capture.set(cv2.CAP_PROP_POS_FRAMES, position)
                self._next = position
            elif position < self._next:
                self._capture, self._next = _open(self._file), 0
            for _ in range(position - self._next):
                self._capture.grab()
            found, image = self._capture.read()
            self._next = position + 1
        if not found:
            raise bad_file("unreadable-image", self._file, f"frame {position} cannot be decoded")
        return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


@lru_cache(maxsize=4)
def _player(file: str, changed_ns: int, process_id: int) -> _Player:
    """Keyed by process, because forked loaders must not share a file position."""
    return _Player(file)


class VideoFrame(NamedTuple):
    position: int
    frame_size_px: tuple[int, int]
    can_seek: bool

    def size_px(self, file: str) -> tuple[int, int]:
        return self.frame_size_px

    def read(self, file: str) -> np.ndarray:
        player = _player(file, os.stat(file).st_mtime_ns, os.getpid())
        return player.frame(self.position, self.can_seek)


def describe(file: str) -> tuple[int, VideoFrame]:
    """The number of frames, and the first. It counts packets: a stated count is an estimate."""
    capture = _open(file)
    size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    if size[0] * size[1] > MAX_PIXELS:
        raise bad_file("unreadable-image", file, f"has frames over {MAX_PIXELS:,} pixels")
    rate = capture.get(cv2.CAP_PROP_FPS)
    capture.set(cv2.CAP_PROP_FORMAT, -1)
    times_s = []
    while capture.grab():
        times_s.append(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
    capture.release()
    # A seek goes by time, so it finds the right frame only at a constant rate and with an index.
    steady = np.allclose(np.sort(times_s) * rate, np.arange(len(times_s)), rtol=0, atol=0.25)
    can_seek = steady and file.lower().endswith(_INDEXED_SUFFIXES)
    # A trimmed video holds packets that are never shown, so only decoding can count its frames.
    count = len(times_s) if steady else sum(1 for _ in iter(_open(file).grab, False))
    if not count:
        raise bad_file("unreadable-image", file, "holds no video frames")
    return count, VideoFrame(0, size, can_seek)


def frames(place: Place) -> list[ListedImage]:
    count, first = describe(place.file)
    clip = place.folder + place.stem
    return [
        ListedImage(
            place._replace(stem=f"{place.stem}_{position:06d}"),
            CameraFile(place.file, None, first._replace(position=position)),
            {"scene": clip, "clip": clip, "clip_frame": position},
        )
        for position in range(count)
    ]
