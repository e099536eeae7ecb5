"""How the whole picture moved between two frames."""

from typing import Any

import cv2
import numpy as np

from synth.datasets.pixels.images import to_grey
from synth.datasets.pixels.tone import to_uint8
from synth.detect import inputs

WORKING_PX = 320  # the longer side at which corners are followed
CORNERS, CORNER_QUALITY, CORNER_SPACING_PX = 80, 0.02, 16
MIN_AGREEING, MIN_AGREEING_SHARE = 8, 0.3
MAX_ZOOM = 1.5  # between two frames; more is a cut or a false match


class CameraMotion:
    """Follows corners of the background. Where too few agree, as in clear sky, nothing moved."""

    def __init__(self) -> None:
        self._grey: np.ndarray | None = None
        self._corners: Any = None

    def update(self, image: np.ndarray, objects_xyxy: np.ndarray) -> np.ndarray:
        """The 2x3 shift, turn and zoom from the previous frame's pixels to this one's."""
        own_px = image.shape[1], image.shape[0]
        size_px = inputs.fitted_size(own_px, min(WORKING_PX, max(own_px)))
        grey, scale = to_grey(inputs.resize(to_uint8(image), size_px)), size_px[0] / own_px[0]
        motion = self._estimate(grey)
        motion[:, 2] /= scale
        background = np.full(grey.shape, 255, np.uint8)
        for x1, y1, x2, y2 in (objects_xyxy * scale + (-3, -3, 4, 4)).clip(0).astype(int).tolist():
            background[y1:y2, x1:x2] = 0
        self._grey, self._corners = (
            grey,
            cv2.goodFeaturesToTrack(
                grey, CORNERS, CORNER_QUALITY, CORNER_SPACING_PX, mask=background
            ),
        )
        return motion

    def _estimate(self, grey: np.ndarray) -> np.ndarray:
        still, before = np.eye(2, 3), self._corners
        if self._grey is None or self._grey.shape != grey.shape or before is None:
            return still
        no_guess: Any = None
        after, status, _ = cv2.calcOpticalFlowPyrLK(
            self._grey, grey, before, no_guess, winSize=(15, 15)
        )
        found = status.ravel().astype(bool)
        if found.sum() < MIN_AGREEING:
            return still
        motion, agree = cv2.estimateAffinePartial2D(
            before[found], after[found], ransacReprojThreshold=1
        )
        if motion is None or agree.sum() < max(MIN_AGREEING, MIN_AGREEING_SHARE * found.sum()):
            return still
        return motion if 1 / MAX_ZOOM < np.hypot(*motion[0, :2]) < MAX_ZOOM else still
