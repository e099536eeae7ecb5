"""An evaluation as text."""

from collections.abc import Iterator, Mapping
from typing import Any

from synth.core.text import table
from synth.detect.metrics import FIGURES, MAX_GAP_FRAMES


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def format_report(report: Mapping[str, Any]) -> str:
    return "\n\n".join(_sections(report))


def _sections(report: Mapping[str, Any]) -> Iterator[str]:
    model, ap = report["model"], f"mAP{100 * report['iou']:g}"
    yield (
        f"{model['name']} on {model['modality']}: {model['parameters'] / 1e6:.2f} M parameters, "
        f"{model['gflops']:.1f} GFLOPs, {model['fps']:.1f} FPS on {model['device']}\n"
        f"{report['frames']:,} {report['split']} frames, in percent. Precision, recall and F1 are "
        f"at confidence {report['confidence']:.3f}."
    )
    groups = [("all", report["all"])]
    for kind in ("class", "size", "time"):
        groups += [(f"{kind} {name}", row) for name, row in report[f"by_{kind}"].items()]
    rows = [[name, row["objects"], *(percent(row[key]) for key in FIGURES)] for name, row in groups]
    yield table([["", "objects", "precision", "recall", "F1", ap, "mAP50-95"], *rows])
    if merged := report["classes_merged"]:
        counted = ", ".join(f"{own} as {broader}" for own, broader in merged.items())
        yield f"The data set lacks some of the model's classes, so it counts {counted}."
    if clips := report["continuity"]:
        yield (
            f"Continuity: {clips['unbroken_tracks']} of {clips['tracks']} tracks in "
            f"{clips['clips']} clips are never missed for {MAX_GAP_FRAMES} frames in a row. The "
            f"longest gap is {clips['longest_gap_frames']} frames."
        )
    if tracking := report["tracking"]:
        yield (
            f"Tracking at confidence {tracking['confidence']:.2f}: "
            f"HOTA {percent(tracking['hota'])}, IDF1 {percent(tracking['idf1'])}, with "
            f"{tracking['tracks']:,} tracks of {tracking['objects']:,} objects in "
            f"{tracking['clips']:,} clips."
        )
    if approach := tracking and tracking["approach"]:
        said = next(iter(approach["by_truth"].values()))
        rows = [[f"truly {name}", *row.values()] for name, row in approach["by_truth"].items()]
        yield (
            f"Approaching or receding is right for {percent(approach['accuracy'])} % of "
            f"{approach['tracks']:,} tracks.\n" + table([["", *said], *rows])
        )
    if selection := report.get("selection"):
        yield (
            f"Selection accuracy: {percent(selection['accuracy'])} % of the "
            f"{selection['decided_frames']:,} frames where one detector did better."
        )
        rows = [
            [way, *(percent(row["ap50"]) for row in (scores["all"], *scores["by_time"].values()))]
            for way, scores in selection["scores"].items()
        ]
        yield table([[ap, "all", *report["by_time"]], *rows])
    if robustness := report.get("robustness"):
        rows = [
            [name, *(percent(row["ap50"]) for row in levels.values())]
            for name, levels in robustness.items()
        ]
        yield table([[f"{ap} at level", *next(iter(robustness.values()))], *rows])
