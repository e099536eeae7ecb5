"""Means and spreads over seeds."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from synth.core.text import table
from synth.detect.metrics import FIGURES

GROUPS = ("by_class", "by_size", "by_time")


def over_seeds(scores: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The shape of `score_detections`' rows, with each figure as its mean, `std` and `values`."""
    return {"all": _row([one["all"] for one in scores]), **_groups(scores)}


def _groups(parents: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {
        group: {name: _row([one[group][name] for one in parents]) for name in parents[0][group]}
        for group in GROUPS
        if group in parents[0]
    }


def _row(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    figures = {figure: _spread([row[figure] for row in rows]) for figure in FIGURES}
    return {"objects": rows[0]["objects"], **figures, **_groups(rows)}


def _spread(values: list[float]) -> dict[str, Any]:
    return {"mean": fmean(values), "std": stdev(values) if values[1:] else None, "values": values}


def as_percent(figure: Mapping[str, Any]) -> tuple[str, str]:
    """The mean and, with more than one seed, the spread, as text."""
    spread = "" if figure["std"] is None else f" ± {100 * figure['std']:.1f}"
    return f"{100 * figure['mean']:.1f}", spread


def ap50_lines(results: Mapping[str, Any]) -> Iterator[str]:
    """A plain table for each test: AP50 by class, and the mean."""
    for test in results["tests"]:
        conditions = results["conditions"].items()
        scored = {name: own["tests"][test] for name, own in conditions if test in own["tests"]}
        classes = list(dict.fromkeys(name for own in scored.values() for name in own["by_class"]))
        lines = [[f"AP50 on {test}", *classes, "mean"]]
        for name, own in scored.items():
            rows = [*map(own["by_class"].get, classes), own["all"]]
            lines.append([name, *("".join(as_percent(row["ap50"])) if row else "" for row in rows)])
        yield table(lines)
        yield ""
