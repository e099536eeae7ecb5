import json
import zlib

import cv2
import numpy as np
import pytest

from synth import open_dataset

SIZES_PX = {"small": (80, 64), "large": (160, 128), "wide": (160, 90)}


def picture(kind, scene):
    """`kind` is such as "rgb", "grey large" or "iron". One scene has the same edges in each."""
    random = np.random.default_rng(zlib.crc32(scene.encode()))
    look, _, size = kind.partition(" ")
    size_px = SIZES_PX[size or "small"]
    patches = random.integers(0, 40, (8, 10))
    colours = random.integers(0, 256, (40, 3), np.uint8)
    image = cv2.resize(colours[patches], size_px, interpolation=cv2.INTER_NEAREST)
    if look == "rgb":
        return cv2.add(image, random.integers(0, 40, image.shape, np.uint8))
    grey = cv2.GaussianBlur(255 - image[..., 1], (0, 0), 1)
    return cv2.applyColorMap(grey, cv2.COLORMAP_INFERNO) if look == "iron" else grey


@pytest.fixture
def source(tmp_path):
    """Write {path: content}. An image's content is its kind, then perhaps `@` and its scene."""

    def write(files, name="src"):
        for relative, content in files.items():
            path = tmp_path / name / relative
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix.lower() in (".jpg", ".jpeg", ".png", ".tiff"):
                kind, _, scene = content.partition("@")
                cv2.imwrite(str(path), picture(kind, scene or relative))
            elif path.suffix.lower() == ".mp4":
                kind, count = content
                video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, (80, 64))
                for number in range(count):
                    frame = np.atleast_3d(picture(kind, str(number)))
                    video.write(np.ascontiguousarray(np.broadcast_to(frame, (64, 80, 3))))
                video.release()
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                path.write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path / name

    return write


class Read:
    """An opened source, in plain values."""

    def __init__(self, root, **options):
        self.dataset = dataset = open_dataset(root, quiet=True, **options)
        self.kinds = sorted({problem.kind for problem in dataset.problems})
        self.errors = sorted({p.kind for p in dataset.problems if p.severity == "error"})
        self.messages = "\n".join(map(str, dataset.problems))
        self.splits = [entry.split for entry in dataset.entries]
        self.files = [
            {
                camera: file.removeprefix(f"{dataset.root}/")
                for camera, (file, _, _) in pictures.items()
            }
            for _, _, pictures, _ in dataset.entries
        ]
        self.pairs = sum(len(files) == 2 for files in self.files)

    def boxes(self, camera=None):
        """For each frame with this camera its rows, or None where its labels are unknown."""
        dataset = self.dataset.select(modality=(camera := camera or self.dataset.modalities[0]))
        frames = []
        for index in range(len(dataset)):
            boxes = dataset.boxes(index, camera)
            names = [[*dataset.classes, None][number] for number in boxes.class_id]
            rows = zip(names, boxes.xyxy.round(1).tolist(), boxes.ignore, strict=True)
            rows = [(name, *xyxy, *["ignore"] * int(ignore)) for name, xyxy, ignore in rows]
            frames.append(rows if dataset.is_labelled(index, camera) else None)
        return frames


@pytest.fixture
def read(source):
    return lambda files, inside="", **options: Read(source(files) / inside, **options)
