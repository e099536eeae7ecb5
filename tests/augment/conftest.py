import cv2
import numpy as np
import pytest


@pytest.fixture(scope="session")
def scene():
    """A 320x256 grey picture with sharp edges and detail at every scale."""
    rng = np.random.default_rng(0)
    picture = np.full((256, 320), 110, np.uint8)
    for radius in np.geomspace(60, 2, 400):
        centre = int(rng.integers(320)), int(rng.integers(256))
        cv2.circle(picture, centre, int(radius), int(rng.integers(40, 215)), -1, cv2.LINE_AA)
    picture.flags.writeable = False
    return picture
