"""Draw every distortion at every level on one rendered pair.

python examples/distortion_sheet.py docs/images/distortions.jpg
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

import augment
import synth
from synth.datasets.pixels.images import encode_image, to_rgb
from synth.jobs.distort import distort_frame, make_recipe

TILE_PX = (150, 120)
LABEL_PX = 130

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("out", type=Path)
parser.add_argument("--env", default="city")
parser.add_argument("--seed", type=int, default=15)
arguments = parser.parse_args()


def tile(frame, with_boxes=False):
    """The middle of the RGB and thermal pictures, unscaled, so that noise and blur stay true."""
    crops = []
    for view in frame.views.values():
        picture = to_rgb(view.image).copy()
        if with_boxes:
            for x1, y1, x2, y2 in view.boxes.targets.xyxy.round().astype(int).tolist():
                cv2.rectangle(picture, (x1, y1), (x2, y2), (255, 210, 0))
        crops.append(cv2.getRectSubPix(picture, TILE_PX, (159.5, 127.5)))
    return np.pad(np.hstack(crops), ((2, 2), (3, 3), (0, 0)), constant_values=255)


def caption(text, width, height):
    card = np.full((height, width, 3), 255, np.uint8)
    return cv2.putText(card, text, (6, height // 2 + 5), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0))


(pair,) = synth.iter_frames(
    arguments.env,
    frames=1,
    time="day",
    size="320x256",
    overrides=["camera.altitude_m=45"],
    seed=arguments.seed,
)
height, width = tile(pair).shape[:2]
rows = [[caption("", LABEL_PX, 24), *(caption(f"level {n}", width, 24) for n in augment.LEVELS)]]
for name in augment.NAMES:
    recipes = [make_recipe(only=f"{name}:{level}") for level in augment.LEVELS]
    moves = name in ("jitter", "misalignment")
    tiles = [tile(distort_frame(pair, recipe, arguments.seed), moves) for recipe in recipes]
    rows.append([caption(name, LABEL_PX, height), *tiles])
sheet = np.vstack([np.hstack(row) for row in rows])
arguments.out.parent.mkdir(parents=True, exist_ok=True)
arguments.out.write_bytes(encode_image(sheet, quality=68).content)
