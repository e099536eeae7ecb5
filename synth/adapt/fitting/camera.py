"""Estimating a thermal camera by developing renders again until they resemble its pictures.

Each of many candidate cameras is paired with one real picture. In each round they all develop a
render, and move by the regression of their settings on the statistics that came out (the ensemble
smoother of Emerick and Reynolds, 2013). What the pictures cannot tell stays as wide as it began.
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from synth.adapt.fitting.findings import Findings, rounded
from synth.adapt.fitting.picture_statistics import Overlays, find_overlays, picture_statistics
from synth.config.types import quantile
from synth.core.seeding import generator
from synth.detect.scoring import map_ahead
from synth.render.buffers import Buffers
from synth.runner.local_pool import usable_cores
from synth.sensors.cameras import ThermalCamera
from synth.sensors.thermal import develop_thermal


class _Setting(NamedTuple):
    possible: tuple[float, ...]  # each step between them is equally likely beforehand
    meaning: str


_SETTINGS = {
    "blur_px": _Setting((0.25, 0.55, 0.9, 1.5, 3.4), "the lens's blur"),
    "netd_mk": _Setting((10, 35, 70, 140, 450), "noise"),
    "stripes": _Setting((0, 0.05, 0.2, 0.6, 2.5), "column noise"),
    "row_stripes": _Setting((0, 0, 0.3, 1), "row noise"),
    "vignette_k": _Setting((-5, -0.6, 0, 0, 1.2, 9), "the corners against the centre"),
    "denoise": _Setting((0, 0.4, 0.8, 1), "denoising"),
    "local_contrast": _Setting((0, 0, 0.1, 0.5, 1), "local contrast"),
    "detail_gain": _Setting((1, 1, 1.3, 1.8, 3), "sharpening"),
    "detail_levels": _Setting((0, 0, 10, 30, 65), "enhancement of faint detail"),
    "edge_noise_levels": _Setting((0, 0, 3, 9, 20), "ragged edges"),
    "tail_rejection": _Setting((0.0001, 0.002, 0.01, 0.05), "share of the pixels that saturate"),
    "linear_share": _Setting((0, 0.25, 0.6, 1), "a linear tone curve against an equalised one"),
    "max_gain_per_k": _Setting((2.5, 9, 20, 42, 110), "the most contrast"),
    "middle_grey": _Setting((0.1, 0.35, 0.5, 0.78), "brightness"),
    "centring": _Setting((0, 0.5, 1), "how steady the brightness is"),
    "black_level": _Setting((0, 0, 15, 45, 95), "the darkest grey"),
    "white_level": _Setting((150, 215, 245, 255, 255), "the lightest grey"),
    "video_blur_px": _Setting((0, 0.1, 0.45, 0.8, 1.6), "blur from scaling and recording"),
    "interlace_px": _Setting((0, 0, 0, 0, 0, 0, 4), "interlacing"),
    "codec_quality": _Setting((10, 45, 75, 92, 100), "compression"),
}
# Other causes of blur look too much like the lens's, which stands for them all.
_FOLDED_INTO_BLUR = {"defocus_px": 0, "upscale": 1}
ROUNDS, CANDIDATES, _FEWEST_CANDIDATES = 8, 640, 200
_PIXELS_A_ROUND = 640 * 512 * CANDIDATES
_SCENE_GAP = 0.15  # real scenes move a statistic this much, in units of the candidates' spread
_FARTHEST = 2.8  # standard deviations
_WRITTEN_SHARES = (0.04, 0.27, 0.5, 0.73, 0.96)
# Candidates offset one extreme setting with another, which a render's separate draws would not.
_KEPT_SPREAD = 0.55
_LEAST_SHIFT, _MOST_SPREAD = 0.25, 0.8  # of a setting that the pictures say something about
_FEWEST_OVERLAID = 0.2  # share of the pictures; fewer may be windows and fences
_OVERLAYS_FOUND = 0.6  # about this share is noticed; dark or faint ones are not
_share_below = np.vectorize(NormalDist().cdf)


def _values(scores: np.ndarray) -> dict[str, float]:
    """The settings of one candidate, from a standard normal score for each."""
    shares = zip(_SETTINGS.items(), _share_below(scores).tolist(), strict=True)
    return {name: quantile(setting.possible, share) for (name, setting), share in shares}


def _develop_all(
    scores: np.ndarray,
    overlays: Sequence[Overlays],
    renders: Sequence[tuple[Buffers, ThermalCamera]],
    seed: int,
) -> np.ndarray:
    def statistics(number: int) -> np.ndarray:
        rng = generator(seed, number, "candidate")
        buffers, drawn = renders[int(rng.integers(len(renders)))]
        settings: dict = _values(scores[number]) | _FOLDED_INTO_BLUR | overlays[number]._asdict()
        camera = replace(drawn, seed=int(rng.integers(2**31)), **settings)
        return picture_statistics(develop_thermal(buffers, camera, rng).grey)

    return np.array(list(map_ahead(statistics, range(len(scores)), usable_cores())))


def _moved(
    scores: np.ndarray, made: np.ndarray, wanted: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """One of the rounds' steps, all in units of the statistics' first spread."""
    gap = _SCENE_GAP * ROUNDS**0.5
    (settings, statistics), count = (each - each.mean(0) for each in (scores, made)), len(scores)
    covariance = statistics.T @ statistics / count + gap**2 * np.eye(made.shape[1])
    gain = np.linalg.solve(covariance, statistics.T @ settings / count)
    return (scores + (wanted + rng.normal(0, gap, made.shape) - made) @ gain).clip(
        -_FARTHEST, _FARTHEST
    )


def _fit_overlays(findings: Findings, pictures: Sequence[np.ndarray]) -> list[Overlays]:
    found = np.array(list(map(find_overlays, pictures)))
    is_common = found.mean(0) >= _FEWEST_OVERLAID
    for name, share, common in zip(Overlays._fields, found.mean(0), is_common, strict=True):
        chance = min(share / _OVERLAYS_FOUND, 0.9) if common else 0.02
        reason = f"seen in {share:.0%} of the frames" if common else "none seen"
        findings.set(f"thermal.sensor.{name}_chance", rounded(chance), reason)
    return [Overlays(*row) for row in (found & is_common).tolist()]


def fit_camera(
    findings: Findings,
    pictures: Sequence[np.ndarray],
    renders: Sequence[tuple[Buffers, ThermalCamera]],
    seed: int,
) -> None:
    count = int(np.clip(_PIXELS_A_ROUND // pictures[0].size, _FEWEST_CANDIDATES, CANDIDATES))
    rng, partners = generator(seed, 0, "camera fit"), np.arange(count) % len(pictures)
    overlays = _fit_overlays(findings, pictures)
    overlays = [overlays[partner] for partner in partners]
    wanted = np.array(list(map(picture_statistics, pictures)))[partners]
    scores = rng.standard_normal((count, len(_SETTINGS)))
    for number in range(ROUNDS):
        made = _develop_all(scores, overlays, renders, seed * ROUNDS + number)
        if not number:
            middle, spread = made.mean(0), made.std(0) + 1e-6
        # Held within reach, so that what no camera can imitate does not pull the settings away.
        units = (((each - middle) / spread).clip(-_FARTHEST, _FARTHEST) for each in (made, wanted))
        scores = _moved(scores, *units, rng)  # type: ignore[call-arg]

    quantiles = np.quantile(scores, _WRITTEN_SHARES, axis=0)
    ranges = list(map(_values, scores.mean(0) + _KEPT_SPREAD * (quantiles - scores.mean(0))))
    is_told = (abs(scores.mean(0)) > _LEAST_SHIFT) | (scores.std(0) < _MOST_SPREAD)
    untold = []
    for (name, setting), told in zip(_SETTINGS.items(), is_told, strict=True):
        if told or name == "blur_px":
            values = rounded([each[name] for each in ranges])
            findings.set(f"thermal.sensor.{name}", values, setting.meaning)
        else:
            untold.append(setting.meaning)
    for name, value in _FOLDED_INTO_BLUR.items():
        findings.set(f"thermal.sensor.{name}", value, "blur_px stands for it")
    if untold:
        findings.unknown.append(
            f"These left too little trace in the pictures: {', '.join(untold)}."
        )
