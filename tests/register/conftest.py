"""A drawn town, seen by two cameras whose contrast differs and in places reverses."""

import cv2
import numpy as np
import pytest

from synth.core.view_mapping import Lens, ViewMapping
from synth.register.warp import on_thermal

RGB_PX, IR_PX = (400, 300), (200, 160)


def draw_town(seed, size_px=RGB_PX):
    """The same ground in colour and in heat."""
    rng = np.random.default_rng(seed)
    rgb = np.full((*size_px[::-1], 3), 110, np.uint8)
    heat = np.full(size_px[::-1], 110, np.uint8)
    for _ in range(size_px[0] * size_px[1] // 300):
        block = rng.uniform(0, size_px), rng.uniform(8, 36, 2), rng.uniform(0, 180)
        corners = (cv2.boxPoints(block) * 16).astype(np.int32)
        cv2.fillConvexPoly(rgb, corners, rng.integers(0, 255, 3).tolist(), cv2.LINE_AA, 4)
        cv2.fillConvexPoly(heat, corners, int(rng.integers(0, 255)), cv2.LINE_AA, 4)
    return rgb, heat


class Rig:
    town = staticmethod(draw_town)

    def __init__(self, share=0.62, turn_deg=1.5, shift_px=(7, -5), distortion=0.06, ir_px=IR_PX):
        move = cv2.getRotationMatrix2D(np.divide(ir_px, 2), turn_deg, share * RGB_PX[0] / ir_px[0])
        move[:, 2] += np.subtract(RGB_PX, ir_px) / 2 + shift_px
        homography = np.vstack([move, [0, 0, 1]])
        self.mapping = ViewMapping(Lens(ir_px, distortion), Lens(RGB_PX), homography)

    def thermal(self, heat):
        return on_thermal(heat, self.mapping, self.mapping.ir.size_px)

    def pair(self, seed):
        rgb, heat = draw_town(seed)
        return rgb, self.thermal(heat)

    @staticmethod
    def write(root, pairs, names=("rgb/{}.png", "ir/{}.png")):
        for number, pair in enumerate(pairs):
            for name, image in zip(names, pair, strict=True):
                (path := root / name.format(number)).parent.mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(path), image[..., ::-1] if image.ndim == 3 else image)
        return root


@pytest.fixture(scope="session")
def rig():
    return Rig


@pytest.fixture(scope="session")
def card(tmp_path_factory):
    """Two pairs of the usual rig, and their registration."""
    from synth import register_pairs

    root = tmp_path_factory.mktemp("card")
    source = Rig.write(root / "flight", map(Rig().pair, range(2)))
    return source, register_pairs(source, root / "mapping")
