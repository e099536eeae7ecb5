import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from synth.core.boxes import Boxes
from synth.core.files import write_atomic
from synth.core.frame import Frame, View
from synth.datasets.export import native
from synth.datasets.rows import box_corners

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real sample data")
    return SHARED


@pytest.fixture
def make(tmp_path):
    """Write {path: content}. "rgb" and "grey" stand for a 200x100 image, each one different."""
    random = np.random.default_rng(0)

    def write(files, name="src"):
        for relative, content in files.items():
            path = tmp_path / name / relative
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str) and content in ("rgb", "grey"):
                shape = (100, 200, 3) if content == "rgb" else (100, 200)
                content = random.integers(0, 256, shape, np.uint8)
            if isinstance(content, np.ndarray):
                Image.fromarray(content).save(path)
            else:
                write_atomic(path, json.dumps(content) if isinstance(content, dict) else content)
        return tmp_path / name

    return write


@pytest.fixture
def yolo(make):
    """A YOLO set of cars and buses whose first image has the given rows."""

    def write(rows, name="src", names="[car, bus]", **others):
        config = f"train: images/train\nnames: {names}\n"
        files = {"data.yaml": config, "images/train/a.jpg": "rgb", "labels/train/a.txt": rows}
        return make(files | others, name)

    return write


@pytest.fixture(scope="session")
def rows():
    """Boxes as plain (class name or None, x1, y1, x2, y2, and "ignore" if it is one)."""

    def plain(dataset, index=0, modality=None):
        boxes = dataset.boxes(index, modality or dataset.modalities[0])
        columns = boxes.class_id, boxes.xyxy.round(2).tolist(), boxes.ignore
        return [
            ([*dataset.classes, None][class_id], *xyxy, *["ignore"] * int(ignore))
            for class_id, xyxy, ignore in zip(*columns, strict=True)
        ]

    return plain


@pytest.fixture(scope="session")
def frames():
    """Two clips of two pairs with every column: a ring-shaped car, a person, an ignored person."""
    random = np.random.default_rng(1)
    made = []
    for index in range(4):
        mask = np.zeros((96, 128), np.uint16)
        mask[10:30, 20 + index : 60 + index] = 300
        mask[15:20, 30:40] = 0
        mask[50:70, 80:90] = mask[75:80, 82:88] = 2
        mask[0:3, 0:2] = 3
        xyxy = np.array([[20 + index, 10, 60 + index, 30], [80, 50, 90, 80], [0, 0, 2, 3]], float)
        corners = box_corners(xyxy)
        corners[1] = [[84, 50], [90, 51], [86, 80], [80, 79]]
        boxes = Boxes(
            xyxy + np.array([0.123, 0.456, 0, 0]),
            np.array([1, 0, 0]),
            np.array([False, False, True]),
            corners=corners,
            polygons=[[ring] for ring in corners],
            instance_id=np.array([300, 2, 3]),
            visible_fraction=np.array([1, 0.75, 0.1], np.float32),
            truncation=np.array([0, 0, 0.5]),
        )
        rgb = View(random.integers(0, 256, (96, 128, 3), np.uint8), boxes, mask)
        ir = View(random.integers(0, 256, (96, 128), np.uint8), boxes, mask)
        depth_m = np.where(mask > 0, 12.25, np.inf).astype(np.float32)
        temperature_k = np.full((96, 128), 293.15, np.float32)
        meta = {"clip": f"c{index // 2}", "clip_frame": index % 2, "night": np.bool_(index % 2)}
        split = ("train", "val")[index // 2]
        made.append(Frame(f"{index:06d}", split, rgb, ir, depth_m, temperature_k, meta))
    return made


@pytest.fixture(scope="session")
def write_native():
    def write(root, frames, classes=("person", "car"), **options):
        for frame in frames:
            for name, content in native.frame_files(frame, classes, **options).items():
                write_atomic(root / name, content)
        for name, content in native.dataset_files(root, classes, {"seed": 7}).items():
            write_atomic(root / name, content)
        return root

    return write


@pytest.fixture
def rendered(tmp_path, frames, write_native):
    return write_native(tmp_path / "rendered", frames, image_format="png")
