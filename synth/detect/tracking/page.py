"""The page of a video's sightings: one HTML file that needs no other."""

import shutil
from collections import Counter
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import IO

import numpy as np

from synth.core.pages import embedded_jpeg
from synth.datasets.inspection.sheets import class_colour
from synth.datasets.pixels.images import encode_image
from synth.detect.tracking.sightings import Sighting

CROP_QUALITY = 85
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Sightings in {title}</title>
<style>{style}</style>
<header>
<h1>Sightings in {title}</h1>
<p>{count:,} in {length} of video, found by the model {model}. Nobody has checked them. An object
that is lost for over a second and then found again counts twice.</p>
<form>
{classes}
<label>Confidence from <input id="lowest" type="range" min="0" max="100" value="0">
<output></output></label>
<label>Order <select id="order"><option value="start">Time</option>
<option value="score">Confidence</option><option value="seconds">Duration</option></select></label>
</form>
<div id="timeline" data-seconds="{seconds:.3f}"></div>
<div id="axis"><span>0:00</span><span id="shown"></span><span>{length}</span></div>
</header>
<main>
"""


def clock(seconds: float) -> str:
    """Such as 4:07 or 1:04:07, as a video player shows it."""
    minutes, rest = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


class SightingsPage:
    """Cards wait in `spool` until the counts above them are known."""

    def __init__(self, spool: IO[bytes], classes: Sequence[str], fps: float, stride: int) -> None:
        self._spool, self._classes, self._fps, self._stride = spool, classes, fps, stride
        self.counts: Counter[int] = Counter()

    def add(self, sighting: Sighting) -> None:
        class_id, start_s = sighting.class_id, sighting.first_frame / self._fps
        seconds = (sighting.last_frame - sighting.first_frame + self._stride) / self._fps
        name, motion = escape(self._classes[class_id]), sighting.trend.motion
        jpeg = encode_image(np.asarray(sighting.crop), quality=CROP_QUALITY).content
        x1, y1, x2, y2 = 100 * np.asarray(sighting.box_in_crop)
        self.counts[class_id] += 1
        card = (
            f'<figure data-kind="{class_id}" data-start="{start_s:.3f}" '
            f'data-seconds="{seconds:.3f}" data-score="{sighting.best_score:.3f}" '
            f'style="--colour:rgb{class_colour(class_id)}"><div>'
            f'<img alt="{name}" src="{embedded_jpeg(jpeg)}">'
            f'<i style="inset:{y1:.0f}% {100 - x2:.0f}% {100 - y2:.0f}% {x1:.0f}%"></i></div>'
            f"<figcaption><b>{name}</b> {sighting.best_score:.0%}<br>"
            f"{clock(start_s)} for {seconds:.1f} s<br>"
            f"<small>#{sighting.track}{f' {motion}' * motion.endswith('ing')}</small>"
            "</figcaption></figure>\n"
        )
        self._spool.write(card.encode(errors="replace"))

    def write(self, path: Path, title: str, model: str, seconds: float) -> None:
        style, script = (Path(__file__).with_suffix(end).read_text() for end in (".css", ".js"))
        classes = "\n".join(
            f'<label class="kind" style="--colour:rgb{class_colour(class_id)}">'
            f'<input type="checkbox" value="{class_id}" checked> '
            f"{escape(self._classes[class_id])} <b>{count:,}</b></label>"
            for class_id, count in self.counts.most_common()
        )
        texts = {"title": escape(title), "model": escape(model), "classes": classes, "style": style}
        head = _HEAD.format(
            **texts, count=self.counts.total(), length=clock(seconds), seconds=seconds
        )
        with path.open("wb") as file:
            file.write(head.encode(errors="replace"))
            self._spool.seek(0)
            shutil.copyfileobj(self._spool, file)
            file.write(f"</main>\n<script>{script}</script>\n</html>\n".encode())
