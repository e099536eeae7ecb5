"""Turn VisDrone, or any labelled RGB set, into labelled thermal frames.

    python examples/visdrone_to_thermal.py VisDrone2019-DET-train out/visdrone [--ir MY_THERMAL]

With --ir, a translator first learns the look of that camera from its unlabelled frames.
"""

import argparse
from pathlib import Path

import synth

parser = argparse.ArgumentParser(description="Turn labelled RGB into labelled thermal.")
parser.add_argument("source", type=Path)
parser.add_argument("out", type=Path)
parser.add_argument("--ir", type=Path, help="unlabelled frames from your thermal camera")
arguments = parser.parse_args()

model = None  # the shipped translator
if arguments.ir:
    model = synth.train_translator(
        arguments.source, arguments.ir, arguments.out / "translator", resume=True, progress=True
    )
summary = synth.translate_dataset(
    arguments.source, arguments.out / "pairs", model=model, resume=True, progress=True
)
print(f"{summary.counts['too_dark']} of {summary.done} frames were too dark to translate well.")
print(f"Train a thermal detector on {summary.out / 'ir/data.yaml'}")
