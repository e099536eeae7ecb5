"""The page that shows what adapting changed: one HTML file, with nothing to fetch."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

from synth.adapt.footage import thermal_view
from synth.core.boxes import Boxes
from synth.core.frame import Frame
from synth.core.pages import embedded_jpeg, html_page, html_table
from synth.datasets.inspection.sheets import draw_boxes
from synth.datasets.pixels.images import encode_image

_STYLE = """
.pair { display: grid; grid-template-columns: 1fr 1fr; gap: 0.5rem; margin: 0.8rem 0; }
img { width: 100%; }
"""
_NO_LABELS = (
    "No accuracy is given, because no labelled frames were set aside to measure it on. More boxes "
    "are not always better ones, so judge by the pictures."
)


def _figure(picture: np.ndarray, caption: str) -> str:
    source = embedded_jpeg(encode_image(picture, quality=88).content)
    text = escape(caption)
    return f"<figure><img alt='{text}' src='{source}'><figcaption>{text}</figcaption></figure>"


def _table(heading: str, before: Mapping[str, str], after: Mapping[str, str]) -> str:
    rows = [
        f"<tr><th>{escape(name)}</th><td>{before.get(name, '')}</td><td>{value}</td></tr>"
        for name, value in after.items()
    ]
    return html_table([heading, "Before", "After"], rows, "figures")


def _accuracy(scores: Mapping[str, Any] | None) -> str:
    if not scores:
        return f"<p class='warning'>{_NO_LABELS}</p>"
    before, after = (
        {name: f"{100 * value:.1f}" for name, value in scores[when].items()}
        for when in ("before", "after")
    )
    note = f"<p>On the {scores['frames']:,} labelled val frames, which adapting did not see.</p>"
    return note + _table("AP50", before, after)


def report_html(
    summary: Mapping[str, Any],
    shown: Sequence[tuple[Frame, Boxes, Boxes]],
    inserted: Sequence[Frame],
    fit_jpeg: bytes,
) -> str:
    """`shown` holds real frames, each with its boxes before and after."""
    classes, counts = summary["classes"], summary["frames"]
    found = (
        {name: f"{n:,}" for name, n in summary["found"][when].items()}
        for when in ("before", "after")
    )
    body = [
        f"<h1>A detector of {escape(', '.join(classes))} for your camera</h1>",
        f"<p class='note'>It learnt from {counts['real']:,} of your frames, of which "
        f"{counts['labelled']:,} had labels, and from {counts['rendered']:,} renders of "
        f"{escape(summary['environment'])}. This page holds some of your frames, so share it as "
        "you would share them.</p>",
        f"<h2>Accuracy</h2>{_accuracy(summary['val'])}",
        "<h2>Your frames, before and after</h2>",
        f"<p>Boxes are model-labelled, from a confidence of {summary['confidence']}. Before is the "
        f"detector that adapting started from.</p>{_table('Boxes in your frames', *found)}",
    ]
    for frame, *both in shown:
        captions = (f"{frame.meta['source_frame']}, {when}" for when in ("before", "after"))
        drawn = (draw_boxes(thermal_view(frame).image, boxes, classes) for boxes in both)
        body.append(f"<div class='pair'>{''.join(map(_figure, drawn, captions))}</div>")
    examples = (draw_boxes(thermal_view(f).image, thermal_view(f).boxes) for f in inserted)
    figures = (_figure(each, "Rendered objects in your frame") for each in examples)
    body += [
        "<h2>What it learnt from</h2>",
        f"<div class='pair'>{''.join(figures)}</div>",
        f"<img alt='Your frames beside renders' src='{embedded_jpeg(fit_jpeg)}'>",
    ]
    return html_page("Adapted detector", body, _STYLE)
