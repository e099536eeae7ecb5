"""What the centre-point network should answer for a training window."""

import numpy as np

from synth.core.boxes import NO_CLASS, Boxes

CELL_PX = 4
# Objects are found at full size up to one limit, and in a shrunk picture from the other.
COARSE_FACTOR, COARSE_FROM_PX, FINE_UP_TO_PX = 3, 48, 144
MIN_LONGER_PX = 3.0  # a smaller object is neither taught nor background
MIN_SIGMA_CELLS, SIGMAS_A_SIDE = 0.6, 8
BOX_FROM_HEAT = 0.2  # cells at least this near a centre also learn its box


def centre_targets(
    boxes: Boxes, size_px: tuple[int, int], class_count: int
) -> dict[str, np.ndarray]:
    """Maps with a cell for each 4 px.

    `heat` is a Gaussian on each object, exactly 1 in its centre's cell. `box` holds the answers
    that `box_weight` counts, which sum to 1 an object. `counted` is false in ignore regions.
    """
    shape = size_px[1] // CELL_PX, size_px[0] // CELL_PX
    heat, counted = (
        np.zeros((class_count, *shape), np.float32),
        np.ones((class_count, *shape), bool),
    )
    box, weight = np.zeros((4, *shape), np.float32), np.zeros((1, *shape), np.float32)
    nearest = np.zeros(shape, np.float32)
    ignored = boxes.ignore | (boxes.size_px.max(1) < MIN_LONGER_PX)
    for class_id, xyxy in zip(boxes.class_id[ignored], boxes.xyxy[ignored], strict=True):
        (x1, y1), (x2, y2) = np.floor(xyxy[:2] / CELL_PX).clip(0), np.ceil(xyxy[2:] / CELL_PX)
        classes = slice(None) if class_id == NO_CLASS else class_id
        counted[classes, int(y1) : int(y2), int(x1) : int(x2)] = False

    sides_px = boxes.size_px[~ignored].clip(1)
    centres = (boxes.xyxy[~ignored, :2] + boxes.xyxy[~ignored, 2:]) / (2 * CELL_PX)
    homes = centres.astype(int).clip(0, np.array(shape[::-1]) - 1)
    sigmas = (sides_px / (CELL_PX * SIGMAS_A_SIDE)).clip(MIN_SIGMA_CELLS)
    rows = zip(boxes.class_id[~ignored], centres, homes, sigmas, np.log(sides_px), strict=True)
    for class_id, centre, home, sigma, log_sides in rows:
        reach = np.ceil(3 * sigma).astype(int)
        (x1, y1), (x2, y2) = (home - reach).clip(0), np.minimum(home + reach + 1, shape[::-1])
        patch, (ys, xs) = np.s_[..., y1:y2, x1:x2], np.ogrid[y1:y2, x1:x2]
        bump = np.exp(-(((xs - home[0]) / sigma[0]) ** 2 + ((ys - home[1]) / sigma[1]) ** 2) / 2)
        np.maximum(heat[class_id][patch], bump, out=heat[class_id][patch])
        own = (bump > BOX_FROM_HEAT) & (bump >= nearest[patch])
        nearest[patch][own] = bump[own]
        answers = centre[0] - xs - 0.5, centre[1] - ys - 0.5, *log_sides
        for plane, answer in zip(box[patch], answers, strict=True):
            np.copyto(plane, answer, "same_kind", own)
        weight[0][patch][own] = bump[own] / bump[own].sum()
    return {"heat": heat, "counted": counted, "box": box, "box_weight": weight}
