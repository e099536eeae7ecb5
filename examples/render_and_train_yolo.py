"""Render thermal frames, then train and score a YOLO detector on them. Needs the `detect` extra.

python examples/render_and_train_yolo.py out/example --frames 2000 --epochs 30
"""

import argparse
from pathlib import Path

import synth

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("out", type=Path)
parser.add_argument("--frames", type=int, default=400)
parser.add_argument("--epochs", type=int, default=10)
parser.add_argument("--size", default="640x512")
parser.add_argument("--test", help="a real data set to score on; default: the rendered val split")
arguments = parser.parse_args()

pairs = synth.render_dataset(
    "city",
    arguments.out / "pairs",
    frames=arguments.frames,
    size=arguments.size,
    resume=True,
    progress=True,
)
model = synth.train_detector(
    pairs.out, arguments.out / "model", model="yolov8n", modality="ir", epochs=arguments.epochs
)
scores = synth.evaluate_detector(model, arguments.test or pairs.out)
print(f"AP50: {scores['all']['ap50']}")
