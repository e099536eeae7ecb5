"""Scoring a detector before and after adapting, where the source has frames set aside for that."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from synth.datasets.dataset import Dataset
from synth.datasets.inspection.sheets import spread
from synth.datasets.lineage import seen_frames
from synth.detect.detector import LOWEST_CONFIDENCE, load_detector
from synth.detect.metrics import score_detections
from synth.detect.scoring import ClassMatch, run_detector

_MOST_FRAMES = 500


def held_out_scores(
    sources: Sequence[Dataset], before: Path, after: Path, classes: Sequence[str]
) -> dict[str, Any] | None:
    """AP50 by class on the first val split that has labels and that adapting has not seen."""
    detectors = {
        when: load_detector(model, confidence=LOWEST_CONFIDENCE)
        for when, model in (("before", before), ("after", after))
    }
    wanted = {name.casefold() for name in classes}
    for source in sources:
        val = source.select("val", "ir")
        val = val.subset(i for i in spread(len(val), _MOST_FRAMES) if val.is_labelled(i, "ir"))
        has_boxes = any(len(val.boxes(index, "ir").targets) for index in range(len(val)))
        if not has_boxes or seen_frames(detectors["after"].lineage, val):
            continue
        scores: dict[str, Any] = {"frames": len(val)}
        for when, detector in detectors.items():
            match = ClassMatch(detector.classes, val.classes, broaden=True)
            rows = score_detections(run_detector(detector, val, match), match.classes)["by_class"]
            scores[when] = {
                n.casefold(): row["ap50"] for n, row in rows.items() if n.casefold() in wanted
            }
        if scores["after"]:
            return scores
    return None
