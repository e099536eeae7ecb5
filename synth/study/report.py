"""The study's report: one HTML file, with no scripts and nothing to fetch."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from synth.core.pages import embedded_jpeg, html_page, html_table
from synth.detect.metrics import SIZE_BINS_PX
from synth.study.gallery import TILE_PX
from synth.study.summary import as_percent

Figures = Mapping[str, Any]
_FIGURE_NAMES = {
    "ap50": "AP50",
    "ap50_95": "AP50-95",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
_SIZE_NOTE = (
    "A box's size is the square root of its area: "
    + ", ".join(f"{name} from {low} px" for name, (low, _) in SIZE_BINS_PX.items())
    + ". Each figure is a mean over the classes that have objects in the group."
)


def report_html(
    results: Figures,
    galleries: Mapping[tuple[str, str], Figures],
    trained_on: Mapping[str, Sequence[bytes]],
    tested_on: Mapping[str, Sequence[bytes]],
) -> str:
    """`galleries` is keyed by condition and test. The other two hold a few JPEGs of each."""
    title, seeds = escape(results["title"]), results["seeds"]
    spread = (
        f"Means over {len(seeds)} seeds, ± one standard deviation."
        if len(seeds) > 1
        else "One seed, so the spread is unknown."
    )
    body = [f"<h1>{title}</h1><p class='note'>All figures are percentages. {spread}</p>"]
    if results["pending"]:
        body.append(f"<p class='warning'>Not run yet: {escape(', '.join(results['pending']))}.</p>")
    for name, test in results["tests"].items():
        conditions = results["conditions"].items()
        scored = {label: own["tests"][name] for label, own in conditions if name in own["tests"]}
        if scored:
            body += [f"<h2>Tested on {escape(name)}</h2><p class='note'>{_contents(test)}</p>"]
            body += _related(scored, test["frames"])
            body += [_chart(scored), *_tables(scored), "<h3>Training frames beside the test's</h3>"]
            body.append(_pictures(f"The test, {name}", tested_on[name]))
            body += [_pictures(label, trained_on[label]) for label in scored]
            body += ["<h3>Misses and false alarms</h3>"]
            body.append(
                f"<p class='note'>From seed {seeds[0]}, at the confidence that gives the best F1. "
                "A badly placed box counts as both a miss and a false alarm.</p>"
            )
            for position, label in enumerate(scored):
                body.append(_galleries(label, galleries[label, name], is_open=position == 0))
    body += ["<h2>What was trained</h2>", _training(results["conditions"])]
    style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    return html_page(results["title"], body, style)


def _related(scored: Mapping[str, Figures], frames: int) -> Iterator[str]:
    for label, scores in scored.items():
        related = scores["related_frames"]
        if count := related["same_scene"] + related["near_identical"]:
            pair = related["examples"][0]
            text = (
                f"{label}: {count:,} of the {frames:,} test frames show the same scene as a "
                f"training frame, such as {pair['test']} and {pair['train']}. The score may be "
                "higher than it would be in a new place."
            )
            yield f"<p class='warning'>{escape(text)}</p>"


def _pictures(label: str, pictures: Sequence[bytes]) -> str:
    images = "".join(
        f"<img alt='{escape(label)}' src='{embedded_jpeg(each)}'>" for each in pictures
    )
    return f"<h4>{escape(label)}</h4><div class='frames'>{images}</div>"


def _chart(scored: Mapping[str, Figures]) -> str:
    rows = []
    for label, scores in scored.items():
        figure = scores["all"]["ap50"]
        dots = "".join(f"<i style='left:{value:.2%}'></i>" for value in figure["values"])
        if span := scores["interval"]:
            low, high = span["low"], span["high"]
            dots += (
                f"<u style='left:{low:.2%};width:{high - low:.2%}' title='{100 * low:.1f} to "
                f"{100 * high:.1f}, over {span['clips']:,} clips'></u>"
            )
        rows.append(
            f"<span>{escape(label)}</span><div class='track'><div class='bar' "
            f"style='width:{figure['mean']:.2%}'></div>{dots}</div><b>{as_percent(figure)[0]}</b>"
        )
    ticks = "".join(f"<span style='left:{at}%'>{at}</span>" for at in range(0, 101, 25))
    return (
        "<figure><figcaption>AP50, mean over classes. Each dot is one seed. A line is the "
        "95 % interval over seeds and the test's clips, if it has several.</figcaption>"
        f"<div class='chart'>{''.join(rows)}<span></span><div class='axis'>{ticks}</div></div>"
        "</figure>"
    )


def _tables(scored: Mapping[str, Figures]) -> Iterator[str]:
    def ap50_by(group: str) -> dict[str, Sequence[Figures]]:
        # Conditions that read different cameras are scored on different labels.
        groups = [scores[group] for scores in scored.values()]
        objects = {name: row["objects"] for own in groups for name, row in own.items()}
        return {
            f"{escape(name)}<small>{count:,} objects</small>": [
                own.get(name, {}).get("ap50") for own in groups
            ]
            for name, count in objects.items()
        }

    overall: dict[str, Sequence[Figures]] = {
        heading: [scores["all"][figure] for scores in scored.values()]
        for figure, heading in _FIGURE_NAMES.items()
    }
    yield "<h3>AP50 by class</h3>" + _table(scored, ap50_by("by_class") | {"Mean": overall["AP50"]})
    yield "<h3>AP50 by object size</h3>" + _table(scored, ap50_by("by_size"))
    yield f"<p class='note'>{_SIZE_NOTE}</p><h3>AP50 by day and night</h3>"
    by_time = ap50_by("by_time")
    unknown = "<p class='note'>This set does not say which frames are day and which night.</p>"
    yield _table(scored, by_time) if by_time else unknown
    yield "<h3>All figures</h3>" + _table(scored, overall)


def _table(scored: Mapping[str, Figures], columns: Mapping[str, Sequence[Figures]]) -> str:
    """The best mean of each column is bold."""
    best = [max(cell["mean"] for cell in cells if cell) for cells in columns.values()]
    rows = []
    for label, *figures in zip(scored, *columns.values(), strict=True):
        cells = []
        for figure, highest in zip(figures, best, strict=True):
            mean, spread = as_percent(figure) if figure else ("", "")
            if figure and len(scored) > 1 and figure["mean"] == highest > 0:
                mean = f"<b>{mean}</b>"
            cells.append(f"<td>{mean}<small>{spread}</small></td>")
        rows.append(f"<tr><th>{escape(label)}</th>{''.join(cells)}</tr>")
    return html_table(["Trained on", *columns], rows, "figures")


def _galleries(label: str, galleries: Figures, is_open: bool) -> str:
    missed, alarms = galleries["misses"], galleries["false_alarms"]
    parts = [
        f"<details{' open' * is_open}><summary><b>{escape(label)}</b>: {missed['count']:,} missed, "
        f"{alarms['count']:,} false alarms</summary>"
    ]
    for style, heading, gallery in (
        ("miss", "Misses, spread over the set", missed),
        ("alarm", "False alarms, most confident first", alarms),
    ):
        if tiles := "".join(map(_tile, gallery["tiles"])):
            parts.append(f"<h4>{heading}</h4><div class='tiles {style}'>{tiles}</div>")
    return "".join(parts) + "</details>"


def _tile(tile: Figures) -> str:
    x, y, width, height = (f"{value / TILE_PX:.1%}" for value in tile["box"])
    name, stem = escape(tile["class"]), escape(tile["frame"])
    score = "" if tile["score"] is None else f" {tile['score']:.2f}"
    return (
        f"<figure title='{stem}'><div><img alt='{name} in {stem}' "
        f"src='data:image/jpeg;base64,{escape(tile['jpeg'])}'>"
        f"<i style='left:{x};top:{y};width:{width};height:{height}'></i></div>"
        f"<figcaption>{name}{score}<small>{stem}</small></figcaption></figure>"
    )


def _contents(frames: Figures) -> str:
    def listed(counts: Figures) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in counts.items())

    text = f"{frames['source']}: {frames['frames']:,} frames with {listed(frames['objects'])}."
    if frames["background"]:
        text += f" Counted as background: {listed(frames['background'])}."
    return escape(text)


def _training(conditions: Figures) -> str:
    rows = []
    for label, condition in conditions.items():
        sources = "<br>".join(
            (f"{part['share']:.0%} from " if part["share"] < 1 else "") + _contents(part)
            for part in condition["sources"]
        )
        detector = ", ".join(f"{key}: {value}" for key, value in condition["detector"].items())
        rows.append(
            f"<tr><th>{escape(label)}</th><td>{sources}</td><td>{escape(detector)}</td></tr>"
        )
    return html_table(["Condition", "Frames", "Detector"], rows, "words")
