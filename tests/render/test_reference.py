"""Small pictures of each environment, so that a change in how it looks never passes unseen.

Each file holds day beside night, with RGB over thermal. After a change that you meant, look at
them and rewrite them: python tests/render/test_reference.py
"""

from pathlib import Path

import cv2
import numpy as np
import pytest

from synth import iter_frames, list_environments

FOLDER = Path(__file__).parent / "reference"
ENVIRONMENTS = [name for name, env in list_environments().items() if env.backend == "embedded"]
WIDTH, HEIGHT = 160, 128
STEADY = ["thermal.sensor=h20t", "visible.noise=0", "climate.weather=clear", "world.size_m=120"]
SEED = 4


def sheet(env):
    columns = []
    for time in ("13:00", "23:00"):
        size = WIDTH * 2, HEIGHT * 2
        frame = next(iter_frames(env, time=time, size=size, overrides=STEADY, seed=SEED))
        columns.append(np.vstack([frame.rgb.image[..., ::-1], np.dstack([frame.ir.image] * 3)]))
    return cv2.resize(np.hstack(columns), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("env", ENVIRONMENTS)
def test_it_looks_as_it_did(env):
    """Within what JPEG, and another processor's rounding, could change."""
    pictures = sheet(env), cv2.imread(str(FOLDER / f"{env}.jpg"))
    gaps = cv2.absdiff(*(cv2.blur(picture, (3, 3)) for picture in pictures))
    quarters = gaps.reshape(2, HEIGHT, 2, WIDTH, 3)
    assert quarters.mean((1, 3, 4)).max() < 2, __doc__
    assert (quarters > 20).mean((1, 3, 4)).max() < 0.005, __doc__


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name in ENVIRONMENTS:
        cv2.imwrite(str(FOLDER / f"{name}.jpg"), sheet(name), [cv2.IMWRITE_JPEG_QUALITY, 92])
