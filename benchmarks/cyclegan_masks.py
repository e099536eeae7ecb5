"""How well masks made from boxes match the renderer's exact masks.

python benchmarks/cyclegan_masks.py
"""

from collections import defaultdict

import cv2
import numpy as np

import synth
from cyclegan.masks import box_window, kind_of, masks_from_boxes
from synth.core.boxes import pairwise_iou
from synth.translate.sources import known_masks

FRAMES, SEED = 40, 11


def iou(first: np.ndarray, second: np.ndarray) -> float:
    return (first & second).sum() / max((first | second).sum(), 1)


def grab_cut(rgb: np.ndarray, box: np.ndarray, own: tuple[slice, slice]) -> np.ndarray:
    state = np.full(rgb.shape[:2], cv2.GC_BGD, np.uint8)
    state[own] = cv2.GC_PR_FGD
    window = box_window(box, rgb.shape, 8)
    part = state[window].copy()
    cv2.grabCut(rgb[window].copy(), part, None, None, None, 3, cv2.GC_INIT_WITH_MASK)
    state[window] = part
    return state[own] == cv2.GC_PR_FGD


def groups(kind: str, truth: np.ndarray, crowded: bool) -> list[str]:
    if kind != "person":
        return ["vehicles"]
    tiny = max(cv2.boundingRect(truth.astype(np.uint8))[2:]) <= 8
    return ["people", *["people up to 8 px"] * tiny, *["people in crowds"] * crowded]


def main() -> None:
    scores = defaultdict(list)
    for env in ("campus", "city"):
        config = synth.load_config(env, {"output.masks": True, "frames_per_scene": 2})
        for frame in synth.iter_frames(config, frames=FRAMES, time="day", seed=SEED):
            view = frame.rgb
            boxes, exact = view.boxes, known_masks(view)
            kinds = [kind_of(config.classes[class_id]) for class_id in boxes.class_id]
            found = masks_from_boxes(view.image, boxes.xyxy, kinds)
            crowded = (pairwise_iou(boxes.xyxy, boxes.xyxy) > 0.1).sum(1) > 1
            for row, box in enumerate(boxes.xyxy):
                if kinds[row] is None or boxes.ignore[row]:
                    continue
                window = box_window(box, exact.shape)
                truth = exact[window] == row + 1
                masks = found[window] == row + 1, grab_cut(view.image, box, window), truth | True
                for group in groups(kinds[row], truth, bool(crowded[row])):
                    scores[group].append([iou(mask, truth) for mask in masks])
    print(f"{'mean IoU':20}{'objects':>9}{'ours':>9}{'GrabCut':>9}{'the box':>9}")
    for group, rows in sorted(scores.items()):
        print(f"{group:20}{len(rows):9}" + "".join(f"{mean:9.2f}" for mean in np.mean(rows, 0)))


if __name__ == "__main__":
    main()
