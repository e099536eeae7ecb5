"""Writing a video a frame at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from synth.core.errors import SynthError
from synth.datasets.dataset import Dataset
from synth.datasets.pixels.video import VIDEO_SUFFIXES
from synth.detect import inputs

DEFAULT_FPS, FPS_RANGE = 30.0, (0.01, 1000)


def frame_rate(dataset: Dataset, index: int) -> float:
    """Of the clip that this frame is in: by its record, else by its video file, else 30."""
    file, rate = (
        next(iter(dataset.entries[index].pictures.values())).file,
        dataset.meta(index).get("fps"),
    )
    if not rate and file.lower().endswith(VIDEO_SUFFIXES):
        rate = cv2.VideoCapture(file, cv2.CAP_FFMPEG).get(cv2.CAP_PROP_FPS)
    is_usable = isinstance(rate, int | float) and FPS_RANGE[0] <= rate <= FPS_RANGE[1]
    return float(rate) if rate and is_usable else DEFAULT_FPS


@contextmanager
def video_writer(path: Path, fps: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Give a function that takes RGB pictures. All are brought to the first one's size."""
    writer, size_px, count = cv2.VideoWriter(), (0, 0), 0

    def write(image: np.ndarray) -> None:
        nonlocal size_px, count
        if not count:
            size_px = image.shape[1] + image.shape[1] % 2, image.shape[0] + image.shape[0] % 2
            rate = float(np.clip(fps, *FPS_RANGE))
            writer.open(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), rate, size_px)
        writer.write(cv2.cvtColor(inputs.resize(image, size_px), cv2.COLOR_RGB2BGR))
        count += 1

    try:
        yield write
    finally:
        writer.release()
    # OpenCV reports neither a refused size nor a full disk.
    if count and cv2.VideoCapture(str(path), cv2.CAP_FFMPEG).get(cv2.CAP_PROP_FRAME_COUNT) < count:
        raise SynthError(
            f"Could not write a video of {size_px[0]}x{size_px[1]}. The disk may be full, or a "
            "side over 8,190 px."
        )
