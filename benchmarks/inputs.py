"""Inputs for the benchmarks, each made once in a scratch folder."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import trimesh
from datasets_convert import make_source

import synth

FORMATS = "yolo", "coco", "voc", "visdrone", "dronevehicle", "images", "video"
_scratch = tempfile.TemporaryDirectory(prefix="synth-benchmark-")


def new_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=_scratch.name))


@cache
def rendered(frames: int, size: str) -> Path:
    options = {"frames": frames, "size": size, "overrides": {"output.masks": True}}
    return synth.render_dataset("city", new_folder(), seed=1, **options).out


@cache
def distorted(frames: int, size: str) -> Path:
    return synth.distort_dataset(rendered(frames, size), new_folder(), preset="vipcup").out


@cache
def environment_with_mesh(subdivisions: int) -> Path:
    """City, with a lumpy ball of 20 * 4 ** `subdivisions` triangles as a new class."""
    folder, ball = new_folder(), trimesh.creation.icosphere(subdivisions)
    ball.vertices *= 1 + 0.2 * np.sin(5 * ball.vertices[:, :1])
    ball.export(folder / "ball.glb")
    model = "{path: ball.glb, label: ball, size_m: 3, per_hectare: 20}"
    (folder / "balls.yaml").write_text(f"extends: city\nmodels: [{model}]\n")
    return folder / "balls.yaml"


@cache
def in_format(format: str, count: int) -> Path:
    """`count` 640x512 pictures of noise with about 8 boxes each."""
    folder = new_folder()
    if format == "yolo":
        make_source(folder, count, boxes=8)
        return folder
    dataset = synth.open_dataset(in_format("yolo", count))
    if format in ("coco", "voc"):
        synth.export_dataset(dataset, folder, format=format)
    elif format == "images":
        shutil.copytree(dataset.root / "images", folder / "images")
    elif format == "video":
        video = cv2.VideoWriter(f"{folder}/a.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 30, (640, 512))
        for index in range(count):
            video.write(cv2.imread(str(dataset.path(index, "ir"))))
        video.release()
    else:
        (_write_visdrone if format == "visdrone" else _write_dronevehicle)(dataset, folder)
    return folder


def _write_visdrone(dataset, folder: Path) -> None:
    for name in ("images", "annotations"):
        (folder / name).mkdir()
    for index in range(len(dataset)):
        shutil.copy(dataset.path(index, "ir"), folder / f"images/{index}.jpg")
        boxes = dataset.boxes(index, "ir").xyxy.astype(int)
        rows = (f"{x1},{y1},{x2 - x1},{y2 - y1},1,4,0,0\n" for x1, y1, x2, y2 in boxes)
        (folder / f"annotations/{index}.txt").write_text("".join(rows))


def _write_dronevehicle(dataset, folder: Path) -> None:
    for name in ("trainimgr", "trainlabelr"):
        (folder / name).mkdir()
    shape = "<xmin>%d</xmin><ymin>%d</ymin><xmax>%d</xmax><ymax>%d</ymax>"
    row = f"<object><name>car</name><bndbox>{shape}</bndbox></object>"
    for index, frame in enumerate(dataset):
        bordered = np.pad(frame.ir.image, 100, constant_values=255)
        cv2.imwrite(f"{folder}/trainimgr/{index}.jpg", bordered)
        objects = "".join(row % tuple(box) for box in frame.ir.boxes.xyxy + 100)
        (folder / f"trainlabelr/{index}.xml").write_text(f"<annotation>{objects}</annotation>")
