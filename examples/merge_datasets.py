"""Merge data sets into one thermal COCO set with a new split, then check the result.

python examples/merge_datasets.py OUT SRC [SRC ...]
"""

import sys

import synth

out, *sources = sys.argv[1:]
synth.export_dataset(sources, out, format="coco", modality="ir", split="80/20")
report = synth.check_dataset(out)
print(report["splits"], report["boxes"], f"{report['errors']} errors")
