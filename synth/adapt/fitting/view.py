"""Estimating where the camera is and what it sees, from the frames' tags and their objects."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np

from synth.adapt.fitting.census import Census
from synth.adapt.fitting.findings import Findings, rounded
from synth.adapt.fitting.probes import probes
from synth.adapt.footage import thermal_view
from synth.config.environments import list_environments, load_config
from synth.config.render import RenderConfig

FEWEST_OBJECTS = 8
_PROBES, _PROBES_TO_CHOOSE = 36, 16
_FLYERS, _GROUNDED = ("bird", "drone"), ("person", "car", "animal", "boat")
_DENSITIES = {"person": "people", "car": "vehicles", "animal": "animals", "boat": "boats"}
_SHARES = (0.03, 0.27, 0.5, 0.73, 0.97)
_WIDER = np.array([0.7, 0.92, 1, 1.1, 1.4])  # other days will bring other sizes
_DAY_HOURS = (7, 19)
# A person's height over their width, and the pitch at which a camera sees them so.
_SLENDERNESS, _PITCH_DEG = (1.1, 1.6, 2.2, 2.6), (88, 65, 42, 25)
_SHAPED_PX, _NEAR_PX = 12, 28  # a smaller person is a blob; a larger one may be seen from a pole
_STREET_KEYS = {
    "camera": ("mount", "altitude_m", "pitch_deg", "fov_deg", "aim_at_target"),
    "labels": ("min_size_px", "min_visible", "min_contrast", "hidden_parts"),
    "world": ("people",),
}


def rendered_census(config: RenderConfig, count: int, seed: int) -> Census:
    labels = (thermal_view(frame).boxes for _, frame in probes(config, count, seed))
    return Census.of(labels, config.classes, config.labels)


def closest_environment(seen: Census, size_px: tuple[int, int], seed: int) -> str:
    """The shipped environment whose objects are most like these in kind, size and shape."""
    if not seen.objects:
        return "city"
    merits = {}
    for name, config in list_environments().items():
        if config.backend == "embedded":
            own = rendered_census(config, _PROBES_TO_CHOOSE, seed)
            own = own._replace(sides_px=own.sides_px * size_px[0] / config.ir_size[0])
            merits[name] = own.likelihood(seen)
    return max(merits, key=merits.__getitem__)


def _stated(metas: Sequence[Mapping[str, Any]], key: str) -> np.ndarray | None:
    values = [meta[key] for meta in metas if isinstance(meta.get(key), int | float)]
    return np.quantile(values, _SHARES) if 2 * len(values) > len(metas) else None


def _is_night(meta: Mapping[str, Any]) -> bool | None:
    if "night" in meta or "time_local" not in meta:
        return meta.get("night")
    return not _DAY_HOURS[0] <= datetime.fromisoformat(meta["time_local"]).hour < _DAY_HOURS[1]


def _fit_time(findings: Findings, metas: Sequence[Mapping[str, Any]]) -> None:
    nights = [night for night in map(_is_night, metas) if night is not None]
    if nights:
        reason = f"{np.mean(nights):.0%} of the frames are from the night"
        findings.set("time", "mixed")
        findings.set("night_fraction", rounded(np.clip(np.mean(nights), 0.15, 0.85)), reason)
    else:
        findings.unknown.append("Day or night, because the files do not give the time.")


def _stand_in_the_street(findings: Findings, seen: Census) -> None:
    street = load_config("street").model_dump(mode="json")
    if "drone" in findings.base.camera.mount:
        for section, keys in _STREET_KEYS.items():
            for key in keys:
                findings.set(f"{section}.{key}", street[section][key])
        findings.reasons["camera.mount"] = "people are large and upright"
    sizes_px = (np.quantile(seen.longer_px, _SHARES) * _WIDER[[2, 3, 3, 3, 4]]).clip(8, 2000)
    findings.set("camera.object_px", rounded(sizes_px), "the size of the nearer objects")
    findings.set("camera.thin_out_px", rounded(min(sizes_px[1], 1000)), "smaller ones are fewer")


def _fit_pitch(findings: Findings, stated_deg: np.ndarray | None, slenderness: np.ndarray) -> None:
    if stated_deg is not None:
        pitch_deg, reason = stated_deg + (-8, -3, 0, 3, 8), "from the files"
    elif len(slenderness) >= FEWEST_OBJECTS:
        pitch_deg = np.interp(np.quantile(slenderness, _SHARES)[::-1], _SLENDERNESS, _PITCH_DEG)
        pitch_deg, reason = pitch_deg + (-12, -6, 0, 6, 12), "from the shape of people"
    else:
        findings.unknown.append("The pitch: the files do not give it, and few people are in view.")
        return
    findings.set("camera.pitch_deg", rounded(pitch_deg.clip(10, 90)), reason)


def _fit_flight(
    findings: Findings, seen: Census, metas: Sequence[Mapping[str, Any]], seed: int
) -> None:
    """A drone's lens and height. Objects' sizes correct the height, which counts from take-off."""
    if "drone" not in findings.base.camera.mount:
        findings.set("camera.mount", {"drone": 1}, "objects are small, or seen from above")
        findings.set("camera.object_px", None)
        findings.set("camera.thin_out_px", 0)
        findings.set("camera.altitude_m", [35, 130])
    for key, tag, low, high in (
        ("fov_deg", "hfov_deg", 1, 120),
        ("altitude_m", "altitude_m", 5, 1000),
    ):
        if (stated := _stated(metas, tag)) is not None:
            widened = stated * _WIDER ** (1 if key == "altitude_m" else 0.3)
            findings.set(f"camera.{key}", rounded(widened.clip(low, high)), "from the files")
    if seen.objects < FEWEST_OBJECTS:
        return
    own = rendered_census(config := findings.config, _PROBES, seed)
    pairs = [(seen.only(name), own.only(name)) for name in _GROUNDED]
    if pairs := [(real, made) for real, made in pairs if real.objects and made.objects]:
        ratios = [np.log(np.median(a.longer_px) / np.median(b.longer_px)) for a, b in pairs]
        zoom = np.exp(np.average(ratios, weights=[real.objects for real, _ in pairs]))
        reason = f"objects are about {np.median(seen.longer_px):.0f} px long"
        if config.camera.object_px:
            findings.set(
                "camera.object_px",
                rounded(np.clip(np.multiply(config.camera.object_px, zoom), 1, 4096)),
                reason,
            )
        else:
            findings.set(
                "camera.altitude_m",
                rounded(np.clip(np.divide(config.camera.altitude_m, zoom), 3, 1000)),
                reason,
            )


def _fit_density(findings: Findings, seen: Census, seed: int) -> None:
    """Only part of the way, because a sparse set teaches little."""
    own = rendered_census(config := findings.config, _PROBES, seed)
    for family, key in _DENSITIES.items():
        real, made = (each.only(family).objects / each.frames for each in (seen, own))
        if made and seen.only(family).objects >= FEWEST_OBJECTS:
            density = np.multiply(getattr(config.world, key), np.clip(real / made, 0.3, 3) ** 0.4)
            findings.set(
                f"world.{key}", rounded(density.clip(0, 10)), f"you have {real:.1f} a frame"
            )


def _fit_flyers(findings: Findings, seen: Census, labelled: Census) -> None:
    for family in _FLYERS:
        if (own := seen.only(family)).objects >= FEWEST_OBJECTS:
            spans_px = (np.quantile(own.longer_px, _SHARES) * _WIDER).clip(2, 1000)
            findings.set(f"flyers.{family}_span_px", rounded(spans_px), f"from {own.objects} seen")
    if labelled.only(*_FLYERS).objects >= FEWEST_OBJECTS:
        counts = np.array([labelled.only(name).objects for name in _FLYERS]) + FEWEST_OBJECTS / 2
        mix = dict(zip(_FLYERS, rounded(counts / counts.sum()), strict=True))
        findings.set("flyers.mix", mix, "from your labels")


def fit_view(
    findings: Findings,
    seen: Census,
    labelled: Census,
    metas: Sequence[Mapping[str, Any]],
    seed: int,
) -> None:
    """`seen` holds all of the footage's objects, and `labelled` those that the user drew."""
    _fit_time(findings, metas)
    base, grounded = findings.base, seen.only(*_GROUNDED)
    flies = bool(base.flyers.count[1])
    if (seen.only(*_FLYERS) if flies else grounded).objects < FEWEST_OBJECTS:
        findings.unknown.append("The size and the number of objects, because too few were found.")
    if flies:
        _fit_flyers(findings, seen, labelled)
        return
    width_px, height_px = seen.only("person").sides_px.T
    slenderness, pitch_deg = (
        (height_px / width_px)[height_px >= _SHAPED_PX],
        _stated(metas, "pitch_deg"),
    )
    is_low = "drone" not in base.camera.mount
    if (altitude_m := _stated(metas, "altitude_m")) is not None and pitch_deg is not None:
        is_low = altitude_m[2] < 15 and pitch_deg[2] < 30
    elif len(slenderness) >= FEWEST_OBJECTS:
        is_upright = np.median(slenderness) > _SLENDERNESS[1 if is_low else 2]
        is_low = is_upright and (is_low or np.quantile(height_px, 0.75) > _NEAR_PX)
    if is_low and grounded.objects >= FEWEST_OBJECTS:
        _stand_in_the_street(findings, grounded)
    elif not is_low:
        _fit_pitch(findings, pitch_deg, slenderness)
        _fit_flight(findings, grounded, metas, seed)
    if grounded.objects >= FEWEST_OBJECTS:
        _fit_density(findings, grounded, seed)
