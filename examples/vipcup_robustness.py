"""Does training on the VIP Cup distortions, or restoring, help a bird and drone detector?

Trains twice on rendered sky frames, clean and distorted, and scores both detectors on clean,
distorted and restored test frames. Needs the `detect` extra.

python examples/vipcup_robustness.py out/vipcup --frames 2000 --epochs 30 --test REAL_DATA_SET
"""

import argparse
from pathlib import Path

import synth

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("out", type=Path)
parser.add_argument("--frames", type=int, default=400)
parser.add_argument("--epochs", type=int, default=10)
parser.add_argument("--size", default="320x256")
parser.add_argument("--test", help="a real data set to score on; default: the rendered val split")
arguments = parser.parse_args()
out, again = arguments.out, {"resume": True, "progress": True}

sky = synth.render_dataset(
    "sky", out / "sky", frames=arguments.frames, size=arguments.size, **again
)
tests = {"clean": arguments.test or sky.out}
tests["distorted"] = synth.distort_dataset(
    tests["clean"], out / "distorted", preset="vipcup", **again
).out
tests["restored"] = synth.restore_dataset(tests["distorted"], out / "restored", **again).out

table = [f"{'AP50, trained on':<18}" + "".join(f"{name:>11}" for name in tests)]
for name, overrides in {"clean": [], "distorted": ["distort=vipcup"]}.items():
    model = synth.train_detector(
        sky.out, out / f"model-{name}", modality="ir", epochs=arguments.epochs, overrides=overrides
    )
    scores = [synth.evaluate_detector(model, test)["all"]["ap50"] or 0 for test in tests.values()]
    table.append(f"{name:<18}" + "".join(f"{score:>11.3f}" for score in scores))
print(*table, sep="\n")
