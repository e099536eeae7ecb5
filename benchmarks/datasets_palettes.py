"""How well colour palettes are recognised and inverted.

    python benchmarks/datasets_palettes.py GREY_SRC [GREY_SRC ...]

Grey thermal frames are coloured with each palette, given red and green text, and saved as JPEG at
quality 70 to 90. Each palette's frames are then opened as one source, with no palette named.
"""

import argparse
import tempfile
import time

import cv2
import numpy as np

from synth import SynthError, open_dataset
from synth.datasets.pixels.palette_tables import palette_tables

TEXT_PX = 32
MIN_CORRELATION = 0.9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--frames", type=int, default=2, help="From each source.")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    random, truths = np.random.default_rng(arguments.seed), []
    for dataset in (open_dataset(source, "ir", quiet=True) for source in arguments.sources):
        truths += [dataset.image(i, "ir") for i in random.choice(len(dataset), arguments.frames)]
    errors, failures, spent_s = [], [], 0.0
    for name, table in palette_tables().items():
        with tempfile.TemporaryDirectory() as folder:
            for number, truth in enumerate(truths):
                shown = table[:, ::-1][truth]
                cv2.putText(shown, "12:00:00 MAX 36.5 C", (8, 24), 0, 0.6, (0, 255, 0), 2)
                cv2.putText(shown, "REC", (len(truth[0]) - 60, 24), 0, 0.6, (0, 0, 255), 2)
                quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(70, 91))]
                cv2.imwrite(f"{folder}/{number:04d}.jpg", shown, quality)
            dataset = open_dataset(folder, "ir", quiet=True)
            for number, truth in enumerate(truths):
                started = time.process_time()
                try:
                    levels = dataset.image(number, "ir")[TEXT_PX:].ravel().astype(float)
                except SynthError:
                    failures.append(f"{name} refused")
                    continue
                spent_s += time.process_time() - started
                errors.append(np.abs(levels - truth[TEXT_PX:].ravel()).mean())
                if np.corrcoef(levels, truth[TEXT_PX:].ravel())[0, 1] < MIN_CORRELATION:
                    failures.append(f"{name} misread")
    count = len(truths) * len(palette_tables())
    print(
        f"{count - len(failures)} of {count} pictures in {len(palette_tables())} palettes are right"
    )
    print(f"Median error {np.median(errors):.1f} levels; {spent_s / count * 1000:.0f} CPU ms each")
    print("\n".join(failures))


if __name__ == "__main__":
    main()
