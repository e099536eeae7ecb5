"""What `--set` may change of `synth adapt`. docs/adapt.md describes each key."""

from typing import Any

from pydantic import Field

from synth.config.types import Fraction, Section


class AdaptSettings(Section):
    real_frames: int = Field(400, ge=1, le=20_000)  # the most that are taken without labels
    labelled_frames: int = Field(5000, ge=1, le=100_000)  # and with them
    rendered_frames: int = Field(600, ge=1, le=100_000)
    inserted_frames: int = Field(1200, ge=1, le=100_000)
    rounds: int = Field(3, ge=1, le=20)
    steps: int = Field(4500, ge=1, le=10**7)  # of all rounds together
    minutes: float = Field(13, gt=0)  # of training; a slow machine takes fewer steps
    rendered_share: float = Field(0.25, gt=0)  # beside 1 for the frames with inserted objects
    labelled_share: float = Field(0.5, gt=0)
    sure_score: Fraction = 0.4  # from here a detection is a label
    doubt_score: Fraction = 0.1  # from here it is an ignore region
    ignored_best: int = Field(1, ge=0, le=100)  # as are a frame's best, whatever their scores
    neighbours: int = Field(2, ge=0, le=30)  # in a video, frames this far off have a say too
    picks: int = Field(10, ge=0, le=1000)
    train: dict[str, Any] = Field({})  # as `synth train --set`
