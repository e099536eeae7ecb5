"""`synth fit`: from footage to an environment file, and a picture that compares the two."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from synth.adapt.fitting.box_style import fit_box_style
from synth.adapt.fitting.camera import fit_camera
from synth.adapt.fitting.census import Census, family_of
from synth.adapt.fitting.findings import Findings
from synth.adapt.fitting.probes import probes
from synth.adapt.fitting.view import closest_environment, fit_view
from synth.adapt.footage import Footage, has_detail, open_footage, thermal_view, usual_size_px
from synth.config.environments import load_config, shipped_environments
from synth.config.render import LabelStyle, RenderConfig
from synth.core.errors import SynthError
from synth.core.frame import Frame, Modality
from synth.datasets.inspection.sheets import picture_rows, spread
from synth.datasets.pixels.images import encode_image
from synth.detect.detector import load_detector
from synth.detect.inputs import model_size
from synth.detect.scoring import map_ahead
from synth.detect.storage import SHIPPED_NAME
from synth.runner.documents import check_document, write_document
from synth.runner.local_pool import usable_cores
from synth.runner.progress import announcer

LONGEST_PX = 1280  # larger frames are shrunk: no uncooled array has more pixels
ENVIRONMENT, FIT_PICTURE = "environment.yaml", "environment.jpg"  # in a folder of ours
_FRAMES, _RENDERS, _SHOWN = 96, 40, 4
_FAINTEST_SCORE, _SURE_SCORE = 0.03, 0.3


class Fit(NamedTuple):
    findings: Findings
    environment: str  # a shipped name, or a file's path
    frames: int
    seen: Census  # the objects in them
    picture: bytes  # JPEG

    def as_yaml(self, folder: Path) -> str:
        """The text of an environment file that is kept in `folder`."""
        extends = self.environment
        if extends.strip().lower() not in shipped_environments():
            extends = os.path.relpath(Path(extends).expanduser().resolve(), folder.resolve())
        heading = (
            f"Fitted to {self.frames} frames by `synth fit`. A list is a range to draw from, in "
            "which each step is equally likely."
        )
        return self.findings.as_yaml(extends, heading)


def fit_environment(
    src: Any,
    out: Path | str,
    *,
    env: str | Path | None = None,
    split: str | None = None,
    read_as: Modality | None = None,
    seed: int = 0,
    overwrite: bool = False,
    progress: bool = False,
) -> Fit:
    """Write an environment file `out` that resembles the thermal frames of `src`, or of a list.

    A picture of real frames and renders goes beside it, as a JPEG of the same name. Without `env`
    it starts from the closest shipped environment. This is `synth fit`.
    """
    path = Path(out).expanduser()
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise SynthError(f"--out {path} must be a YAML file, such as mine.yaml.")
    picture = path.with_suffix(".jpg")
    check_document(path, overwrite, [picture])
    if env and path.exists() and Path(env).expanduser().resolve() == path.resolve():
        raise SynthError(f"--out {path} is also the --env that it starts from. Give a new file.")
    footage = open_footage(src, LONGEST_PX, split, read_as)
    fit = fit_footage(footage, env, seed, announcer(progress))
    write_document(path, fit.as_yaml(path.parent), overwrite, {picture: fit.picture})
    return fit


def renderable(env: str | Path) -> RenderConfig:
    config = load_config(env)
    if config.backend != "embedded":
        raise SynthError(f"{env} needs a simulator. Fit an environment that `synth render` draws.")
    return config


def fit_footage(
    footage: Footage,
    env: str | Path | None,
    seed: int,
    say: Callable[[str], None],
    classes: Sequence[str] = (),
) -> Fit:
    """With `classes`, objects of other kinds that the detector sees do not count."""
    if seed < 0:
        raise SynthError(f"--seed must be 0 or more, not {seed}.")
    base = renderable(env) if env else None
    frames = list(filter(has_detail, footage.sample(_FRAMES, _FRAMES)))
    if not frames:
        raise SynthError("The frames are all blank, so they say nothing of their camera.")
    size_px = usual_size_px(frames)
    frames = [frame for frame in frames if thermal_view(frame).size_px == size_px]
    labelled = [frame for frame in frames if len(thermal_view(frame).boxes.targets)]

    say(f"Looking for objects in {len(frames)} frames.")
    detector = load_detector(SHIPPED_NAME, confidence=_FAINTEST_SCORE, threads=1)
    detector.spec = detector.spec.model_copy(update={"min_box_px": 0})  # to measure small objects
    found = list(map_ahead(detector, frames, usable_cores()))
    zoom = model_size(size_px, detector.spec)[0] / size_px[0]
    sure = [boxes[np.asarray(boxes.score) >= _SURE_SCORE] for boxes in found[len(labelled) :]]
    its_style = LabelStyle(padding_px=LabelStyle().padding_px / zoom)
    detected = Census.of(sure, detector.classes, its_style)
    if classes:
        detected = detected.only(*map(family_of, classes))
    labels = [thermal_view(frame).boxes for frame in labelled]
    if base is None:
        say("Choosing the closest environment.")
        seen = detected.joined(Census.of(labels, footage.classes, LabelStyle()))
        base = renderable(env := closest_environment(seen, size_px, seed))

    findings = Findings(base)
    findings.set("size", "{}x{}".format(*size_px), "that of your frames")
    if load_config(base, findings.settings).ir_size != size_px:
        findings.set("thermal.size", list(size_px))
    fit_box_style(findings, labels, found[: len(labels)], zoom)
    say(f"Fitting the view of {env}.")
    drawn = Census.of(labels, footage.classes, findings.config.labels)
    seen = detected.only(*map(family_of, base.classes)).joined(drawn)
    fit_view(findings, seen, drawn, [frame.meta for frame in frames], seed)
    say("Fitting the camera.")
    exposures = (exposure for exposure, _ in probes(findings.config, _RENDERS, seed))
    renders = [(exposure.buffers["ir"], exposure.rig.thermal) for exposure in exposures]
    fit_camera(findings, [thermal_view(frame).image for frame in frames], renders, seed)
    return Fit(
        findings, str(env), len(frames), detected.joined(drawn), _comparison(frames, findings, seed)
    )


def _comparison(frames: Sequence[Frame], findings: Findings, seed: int) -> bytes:
    rows = {"Your frames": [frames[position] for position in spread(len(frames), _SHOWN)]}
    for name, config in (("Before", findings.base), ("After", findings.config)):
        rows[f"{name} fitting"] = [frame for _, frame in probes(config, 2 * _SHOWN, seed)][::2]
    pictures = {name: [thermal_view(frame).image for frame in row] for name, row in rows.items()}
    return encode_image(picture_rows(pictures), quality=92).content
