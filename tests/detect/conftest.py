"""Tiny drawn pairs in which each camera misses something that the other sees."""

from importlib.util import find_spec

import cv2
import numpy as np
import pytest

from synth.core.boxes import Boxes
from synth.core.files import write_atomic
from synth.core.frame import Frame, View
from synth.datasets.export import native

CLASSES = ["person", "car"]
SIDE_PX = 64
STILL = {"flip": 0, "scale": [1, 1], "mosaic": 0}
STILL |= {"hue": 0, "saturation": 0, "brightness": 0, "contrast": 0}
CENTRE_STILL = {"stretch": 1, "rotation_deg": 0, "coarse": 0, "noise": [0, 0]}
CENTRE_STILL["thermal"] = {"contrast": 1, "gamma": 1, "brightness": 0, "share": 0}


def draw_pair(index, split="train", washed_out_by_day=False):
    """Odd frames are night, when RGB is black. By day thermal can be made to show nothing."""
    rng, night = np.random.default_rng(index), index % 2 == 1
    rgb = rng.integers(100, 120, (SIDE_PX, SIDE_PX, 3), np.uint8)
    ir = rng.integers(60, 70, (SIDE_PX, SIDE_PX), np.uint8)
    (x, y), (u, v) = rng.integers(2, 12, 2).tolist(), rng.integers(34, 42, 2).tolist()
    xyxy = [[x, y, x + 10, y + 18], [u, v, u + 20, v + 12]]
    for (x1, y1, x2, y2), colour, heat in zip(
        xyxy, [(250, 30, 30), (20, 40, 250)], [250, 160], strict=True
    ):
        cv2.rectangle(rgb, (x1, y1), (x2 - 1, y2 - 1), colour, -1)
        if night or not washed_out_by_day:
            ir[y1:y2, x1:x2] = heat
    boxes = Boxes(xyxy, [0, 1])
    rgb = np.zeros_like(rgb) if night else rgb
    meta = {"night": night, "scene": index}
    return Frame(f"{index:04d}", split, View(rgb, boxes), View(ir, boxes), meta=meta)


class Frames(list):
    classes = CLASSES


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    if not find_spec("torch"):
        yield
        return
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def toy():
    """The helpers above, for test modules."""

    class Toy:
        classes, still, pair, frames = CLASSES, STILL, staticmethod(draw_pair), Frames

    return Toy


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    """Four train and four val pairs on disk."""
    root = tmp_path_factory.mktemp("pairs")
    for index in range(8):
        frame = draw_pair(index, "train" if index < 4 else "val")
        for name, content in native.frame_files(frame, CLASSES, "png").items():
            write_atomic(root / name, content)
    for name, content in native.dataset_files(root, CLASSES).items():
        write_atomic(root / name, content)
    return root


@pytest.fixture(scope="session")
def trained(pairs, tmp_path_factory):
    """`trained(model, modality)`: a model overfitted to the train pairs, made once."""
    folders = {}

    def train(model="yolov8n", modality="rgbt"):
        if not find_spec("timm" if model == "centre" else "ultralytics"):
            pytest.skip("needs an extra")
        from synth.detect.train import train_detector

        if (model, modality) not in folders:
            settings = {"steps": 48, "validate_epochs": False, "augment": STILL, "width": 0.125}
            if model != "yolov8n":  # they are deeper
                settings["steps"] = 78
            if model == "centre":
                settings |= {
                    "steps": 90,
                    "trunk_rate": 1,
                    "learning_rate": 0.01,
                    "augment": STILL | CENTRE_STILL,
                }
            out = tmp_path_factory.mktemp(model)
            folders[model, modality] = train_detector(
                pairs, out, model=model, modality=modality, epochs=6, batch=4, overrides=settings
            )
        return folders[model, modality]

    return train
