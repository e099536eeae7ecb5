"""Mean PSNR against the clean frame, before and after restoration, at the VIP Cup's levels.

Give it 8-bit data sets. It reads their val split, or all frames where there is none.
"""

import argparse

import cv2
import numpy as np

import augment
import synth

CEILING_DB = 100  # stands for "identical"


def psnr(clean, other):
    return min(cv2.PSNR(clean, other), CEILING_DB)


def report(src, count):
    dataset = synth.open_dataset(src)
    dataset = dataset.select("val") or dataset
    sensor = dataset.modalities[-1]
    picked = np.unique(np.linspace(0, len(dataset) - 1, count).astype(int))
    images = [dataset.image(index, sensor) for index in picked]
    changed = sum(bool(augment.restore(dataset.image(i, sensor))[1]) for i in range(len(dataset)))
    print(f"\n{src}: restoring changes {changed} of {len(dataset)} clean frames")
    print(f"dB, {len(images):>3} frames     distorted  restored  --always  worst gain")
    for name, level in [("clean", 0), *augment.Recipe.preset("vipcup").choices]:
        distorter = augment.Distorter(augment.Recipe.only(f"{name}:{level}"), 0) if level else None
        rows = []
        for index, clean in enumerate(images):
            broken = distorter(clean, index=index).rgb.image if distorter else clean
            results = broken, augment.restore(broken)[0], augment.restore(broken, always=True)[0]
            rows.append([psnr(clean, result) for result in results])
        table = np.array(rows)
        cells = *table.mean(0), (table[:, 1] - table[:, 0]).min()
        print(f"{name:<16}{level:>2}", *(f"{cell:>9.1f}" for cell in cells))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("src", nargs="+")
    parser.add_argument("--frames", type=int, default=20, help="spread evenly over each data set")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for source in arguments.src:
        report(source, arguments.frames)
