"""The one place that imports Ultralytics: offline, with throw-away settings and no side effects.

Importing it normally looks up two DNS names, writes a settings file in the user's home, and changes
OpenCV, Pillow and NumPy's printing. The parts named here download nothing; `trainer.py` replaces
the trainer's steps that would (fonts, the AMP check, analytics and logging services).
"""

import atexit
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import cv2
import numpy as np
from PIL import Image

from synth.core.errors import needs_extra


@contextmanager
def silenced() -> Iterator[None]:
    """Drop Ultralytics' own messages, which it prints to standard output."""
    with patch.object(logging.getLogger("ultralytics"), "disabled", True):
        yield


@contextmanager
def _isolated() -> Iterator[None]:
    settings_dir = tempfile.mkdtemp(prefix="synth-ultralytics-")
    atexit.register(shutil.rmtree, settings_dir, ignore_errors=True)
    switches = {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0", "YOLO_CONFIG_DIR": settings_dir}
    opencv_threads = cv2.getNumThreads()
    pillow_open = Image.open  # its replacement tries to install a codec on an unknown file
    with patch.dict(os.environ, switches), np.printoptions(), silenced():
        yield
    Image.open = pillow_open
    cv2.setNumThreads(opencv_threads)


with needs_extra("detect"):
    import safetensors  # noqa: F401
    import torch  # noqa: F401  (first, or Ultralytics limits it to one thread)

    with _isolated():
        from ultralytics.engine import trainer as engine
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
        from ultralytics.nn.tasks import BaseModel, DetectionModel
        from ultralytics.utils.dist import find_free_network_port
        from ultralytics.utils.loss import v8DetectionLoss
        from ultralytics.utils.torch_utils import unwrap_model

__all__ = [
    "SPP",
    "SPPF",
    "ADown",
    "BaseModel",
    "C2f",
    "C3Ghost",
    "Conv",
    "Detect",
    "DetectionModel",
    "GhostConv",
    "engine",
    "find_free_network_port",
    "silenced",
    "unwrap_model",
    "v8DetectionLoss",
]
