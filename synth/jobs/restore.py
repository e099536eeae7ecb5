"""`synth restore`: the restoration of `augment` on frames and data sets."""

from dataclasses import replace
from typing import Any

import augment
from synth.core.frame import Frame
from synth.jobs.distort import plain_errors


def restore_frame(frame: Frame, always: bool = False) -> Frame:
    """A restored copy, with each sensor's steps in `meta["restoration"]`. Labels stay as they are."""
    views: dict[str, Any] = {}
    record = {}
    for sensor, view in frame.views.items():
        with plain_errors(f"Frame {frame.stem}: "):
            image, record[sensor] = augment.restore(view.image, always)
        views[sensor] = replace(view, image=image)
    return replace(frame, **views, meta={**frame.meta, "restoration": record})
