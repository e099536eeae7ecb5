"""How well the pixels alone keep a clip's frames together.

    python benchmarks/datasets_grouping.py SRC [SRC ...]

Each source's file names must be CLIP_NUMBER, which gives the truth. The grouping sees neither
those names nor any meta: once the frames are numbered in order, and once at random.
"""

import argparse
import re
import time
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np

from synth import open_dataset
from synth.datasets.related import related_groups


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", nargs="+")
    for source in parser.parse_args().sources:
        dataset = open_dataset(source, quiet=True)
        clips = [(e.split, re.sub(r"[-_]?\d+$", "", e.stem)) for e in dataset.entries]
        neighbours = [(a, b) for a, b in pairwise(range(len(clips))) if clips[a] == clips[b]]
        print(f"{source}: {len(clips):,} frames, {len(set(clips))} clips")
        shuffled = np.random.default_rng(0).permutation(len(clips))
        for name, numbers in (("in order", range(len(clips))), ("shuffled", shuffled)):
            numbered = zip(dataset.entries, numbers, strict=True)
            entries = [entry._replace(stem=f"{number}", meta={}) for entry, number in numbered]
            started = time.process_time()
            groups = related_groups(replace(dataset, entries=entries))
            frame_ms = (time.process_time() - started) / len(groups) * 1000
            kept = np.mean([groups[a] == groups[b] for a, b in neighbours])
            held = Counter(group for group, _ in set(zip(groups, clips, strict=True)))
            print(
                f"  {name}: {kept:.0%} of neighbours together, {len(held)} groups, of which "
                f"{sum(count > 1 for count in held.values())} join clips; "
                f"{frame_ms:.1f} CPU ms a frame"
            )


if __name__ == "__main__":
    main()
