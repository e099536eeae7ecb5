"""The one place that imports Ultralytics: offline, with throw-away settings and no side effects.

Importing it normally looks up two DNS names, writes a settings file in the user's home, and changes
OpenCV, Pillow and NumPy's printing. The layers and the loss that are named here download nothing.
"""

import atexit
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from PIL import Image

from synth.core.errors import needs_extra


@contextmanager
def silenced() -> Iterator[None]:
    """Drop Ultralytics' own messages, which it prints to standard output."""
    log = logging.getLogger("ultralytics")
    was_disabled, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = was_disabled


@contextmanager
def _isolated() -> Iterator[None]:
    settings_dir = tempfile.mkdtemp(prefix="synth-ultralytics-")
    atexit.register(shutil.rmtree, settings_dir, ignore_errors=True)
    switches = {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_CONFIG_DIR": settings_dir}
    opencv_threads = cv2.getNumThreads()
    pillow_open = Image.open  # its replacement tries to install a codec on an unknown file
    environment = dict(os.environ)
    os.environ.update(switches)
    try:
        with np.printoptions(), silenced():
            yield
    finally:
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)
        Image.open = pillow_open
        cv2.setNumThreads(opencv_threads)


with needs_extra("detect"):
    import torch  # noqa: F401  (first, or Ultralytics limits it to one thread)

    with _isolated():
        from ultralytics.nn.modules import (
            SPP,
            SPPF,
            ADown,
            C2f,
            C3Ghost,
            Conv,
            Detect,
            GhostConv,
        )
        from ultralytics.nn.tasks import DetectionModel
        from ultralytics.utils.loss import v8DetectionLoss

__all__ = [
    "SPP",
    "SPPF",
    "ADown",
    "C2f",
    "C3Ghost",
    "Conv",
    "Detect",
    "DetectionModel",
    "GhostConv",
    "silenced",
    "v8DetectionLoss",
]
