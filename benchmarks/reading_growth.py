"""How the CPU time of opening a source grows with its size, for layouts that invite worse.

    python benchmarks/reading_growth.py [FRAMES]

Each layout is opened at FRAMES and at four times as many, so a ratio near 4 is linear.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from synth import open_dataset

ROW = "0 0.5 0.5 0.2 0.2\n"
XML = (
    "<annotation><object><name>car</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax>"
    "<ymax>5</ymax></bndbox></object></annotation>"
)
NOISE = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
RGB, GREY = (cv2.imencode(".jpg", image)[1].tobytes() for image in (NOISE, NOISE[..., 0].copy()))


def coco(names):
    boxes = [{"image_id": n, "category_id": 1, "bbox": [1, 1, 4, 4]} for n in range(len(names))]
    images = [{"id": number, "file_name": name} for number, name in enumerate(names)]
    categories = [{"id": 1, "name": "car"}]
    return json.dumps({"images": images, "annotations": boxes, "categories": categories})


def each(count, files):
    return {name.replace("#", str(n)): text for n in range(count) for name, text in files.items()}


def lines(count, pattern):
    return "\n".join(each(count, {pattern: None}))


LAYOUTS = {
    "yolo": lambda n: (
        each(n, {"images/train/#.jpg": RGB, "labels/train/#.txt": ROW})
        | {"data.yaml": "train: images/train\nnames: [car]"}
    ),
    "yolo, a list": lambda n: (
        each(n, {"s#/a.jpg": RGB, "s#/a.txt": ROW}) | {"train.txt": lines(n, "/old/s#/a.jpg")}
    ),
    "yolo, a folder each": lambda n: (
        each(n, {"images/s#/a.jpg": RGB, "labels/s#/a.txt": ROW})
        | {"data.yaml": f"train: {list(each(n, {'images/s#': None}))}\nnames: [car]"}
    ),
    "yolo, other folders": lambda n: each(n, {"frames/s#/a.jpg": RGB, "boxes/s#/a.txt": ROW}),
    "yolo, half labelled": lambda n: each(n, {"a#/1.jpg": RGB, "a#/1.txt": ROW, "b#/1.jpg": RGB}),
    "pairs": lambda n: each(n, {"rgb/#.jpg": RGB, "ir/#.jpg": GREY, "labels/#.txt": ROW}),
    "pairs, unknown words": lambda n: each(n, {"s#/photo/1.jpg": RGB, "s#/heat/1.jpg": GREY}),
    "coco": lambda n: each(n, {"#.jpg": RGB}) | {"a.json": coco(each(n, {"#.jpg": None}))},
    "coco, one name": lambda n: (
        each(n, {"s#/a.jpg": RGB}) | {"a.json": coco(each(n, {"s#/a.jpg": None}))}
    ),
    "coco, a file each": lambda n: each(n, {"s#/a.jpg": RGB, "s#/a.json": coco(["a.jpg"])}),
    "voc, one name": lambda n: (
        each(n, {"JPEGImages/s#/a.jpg": RGB, "Annotations/s#/a.xml": XML})
        | {"ImageSets/Main/train.txt": lines(n, "s#/a")}
    ),
    "voc, a list each": lambda n: each(n, {"s#/a.jpg": RGB, "s#/a.xml": XML, "s#/train.txt": "a"}),
    "mot": lambda n: each(n, {"s#/img1/1.jpg": RGB, "s#/gt/gt.txt": "1,1,2,2,4,4,1,1,1"}),
}


def seconds_to_open(files):
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        start = time.process_time()
        dataset = open_dataset(folder, quiet=True)
        return time.process_time() - start, len(dataset)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2000
    seconds_to_open(LAYOUTS["pairs"](2))  # imports
    for name, layout in LAYOUTS.items():
        (small, _), (large, frames) = (seconds_to_open(layout(n)) for n in (count, 4 * count))
        print(f"{name:22} {small:6.2f} s {large:6.2f} s  x{large / small:.1f}  {frames:,} frames")
