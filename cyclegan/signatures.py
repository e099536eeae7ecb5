"""Thermal signatures of people, vehicles, animals and drones, which no RGB picture records.

Levels are shares of a gain-controlled frame's range, relative to the object's surroundings.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cyclegan.fields import blur, mottle
from cyclegan.masks import Kind, box_window

COLD_VEHICLES = {True: 0.93, False: 0.3}  # share darker than the ground, by night and by day
RUNNING_VEHICLES = 0.25
USUAL_RANGE = 0.4  # a gain-controlled frame spans at least this much; raw frames span less


@dataclass(frozen=True)
class _Patch:
    """An object and its surroundings."""

    mask: np.ndarray  # float32, 0 or 1
    grey: np.ndarray  # the visible picture, 0..1
    ground: float  # level of the surroundings
    night: bool
    slant: float  # 0 from straight above; otherwise the share of a vehicle that is its near side


def add_signatures(
    thermal: np.ndarray,
    rgb: np.ndarray,
    labels: np.ndarray,
    xyxy: np.ndarray,
    kinds: Sequence[Kind | None],
    rng: np.random.Generator,
    night: bool,
    blur_px: float = 0.7,
    identities: Sequence[int] | np.ndarray | None = None,
) -> np.ndarray:
    """Return `thermal` (float32, about 0..1) with a signature wherever `labels` holds row + 1.

    An object keeps its signature from frame to frame if `rng` and its identity are the same.
    """
    out = thermal.copy()
    low, high = np.percentile(thermal[::8, ::8], [1, 99])
    scale = float(np.clip((high - low) / USUAL_RANGE, 0.02, 1))
    slant = rng.uniform(0.1, 0.45) if rng.random() < 0.6 else 0.0
    key = int(rng.integers(2**63))
    # People come last, so that the warm ground beside a vehicle never covers one.
    for row in sorted(range(len(kinds)), key=lambda row: kinds[row] == "person"):
        margin_px = int(3 * blur_px + 2 + 0.3 * max((xyxy[row, 2:] - xyxy[row, :2]).min(), 0))
        window = box_window(xyxy[row], thermal.shape, margin_px)
        own, free = labels[window] == row + 1, labels[window] == 0
        if (kind := kinds[row]) is None or not own.any():
            continue
        ground = float(np.median(thermal[window][free] if free.any() else thermal[window]))
        grey = cv2.cvtColor(rgb[window], cv2.COLOR_RGB2GRAY).astype(np.float32) / 255
        patch = _Patch(own.astype(np.float32), grey, ground, night, slant)
        own_rng = np.random.default_rng((key, row if identities is None else abs(identities[row])))
        body, spill = _SIGNATURES[kind](patch, own_rng)
        change = np.where(own, ground + scale * body - out[window], scale * spill * free)
        if kind in (
            "car",
            "heavy",
        ):  # a vehicle of a few pixels is far off, and its contrast is lost
            change *= np.clip((np.sqrt(own.sum()) - 6) / 16, 0.15, 1)
        out[window] += blur(change, blur_px)
    return out


def _detail(patch: _Patch) -> np.ndarray:
    """The object's visible shading, with a spread of at most 1. Its parts show in both bands."""
    mean, spread = cv2.meanStdDev(patch.grey, mask=patch.mask.astype(np.uint8))
    return ((patch.grey - mean.item()) / (spread.item() + 0.04)).clip(-2, 2)


def _step(distance: np.ndarray, softness: float) -> np.ndarray:
    return (0.5 + distance / softness).clip(0, 1)


def _person(patch: _Patch, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A warm head and limbs, and a torso that clothing may bring down to the ground's level."""
    left, top, width, height = cv2.boundingRect(patch.mask.astype(np.uint8))
    rows, columns = np.ogrid[: patch.mask.shape[0], : patch.mask.shape[1]]
    down, across = (rows + 0.5 - top) / height, (columns + 0.5 - left) / width - 0.5
    warmth = rng.uniform(0.25, 0.6) if patch.night else rng.uniform(0.12, 0.55)
    coat = rng.uniform(0.65, 1.0)
    if rng.random() < (0.12 if patch.night else 0.3):
        coat = rng.uniform(-0.7, 0.5)
    upright = height > 1.3 * width  # otherwise seen from above, with the head near the middle
    head_down = 0.1 if upright else rng.uniform(0.2, 0.5)
    head = np.exp(-(((down - head_down) / 0.16) ** 2) - (across / 0.3) ** 2)
    legs = _step(down - rng.uniform(0.5, 0.7), 0.15)
    hands = _step(abs(across) - 0.38, 0.15) * np.exp(-(((down - 0.5) / 0.15) ** 2))
    body = coat + (rng.uniform(0.65, 1.1) - coat) * np.maximum(legs, hands)
    body = body + (rng.uniform(0.7, 1.4) - body) * head
    body = body + rng.uniform(-0.1, 0.1) * _detail(patch)
    body = body + rng.uniform(0.03, 0.18) * mottle(patch.mask.shape, height / 5, rng)
    return warmth * body, np.zeros_like(patch.mask)


def _axes(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Coordinates along and across a shape, from -1 to 1, and its width in pixels."""
    moments = cv2.moments(mask)
    angle = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    x = np.arange(mask.shape[1], dtype=np.float32) - moments["m10"] / moments["m00"]
    y = np.arange(mask.shape[0], dtype=np.float32)[:, None] - moments["m01"] / moments["m00"]
    along, across = x * cos + y * sin, y * cos - x * sin
    length, width = (1.8 * float(axis[mask > 0].std()) + 0.3 for axis in (along, across))
    return along / length, across / width, 2 * width


def _animal(patch: _Patch, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A coat that is evenly warm, with more heat escaping at the head's end."""
    along, _, width_px = _axes(patch.mask)
    warmth = rng.uniform(0.2, 0.6) if patch.night else rng.uniform(0.08, 0.45)
    body = 1 + rng.uniform(0, 0.4) * _step(along * rng.choice([-1, 1]) - 0.65, 0.3)
    body = body + rng.uniform(0.03, 0.15) * mottle(patch.mask.shape, width_px / 2, rng)
    return warmth * body, np.zeros_like(patch.mask)


def _bird(patch: _Patch, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A warm body between wings that are near the air's temperature."""
    along, across, _ = _axes(patch.mask)
    core, wings = np.exp(-((along / 0.45) ** 2) - (across / 1.2) ** 2), rng.uniform(0.3, 0.7)
    return rng.uniform(0.25, 0.7) * (wings + (1 - wings) * core), np.zeros_like(patch.mask)


def _drone(patch: _Patch, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A warm battery in the middle, and hot motors at the ends of cooler arms."""
    along, _, _ = _axes(patch.mask)
    battery, motors = np.exp(-((along / 0.35) ** 2)), _step(abs(along) - 0.75, 0.25)
    body = rng.uniform(0.4, 0.8) + rng.uniform(0.2, 0.6) * battery + rng.uniform(0.2, 0.9) * motors
    return rng.uniform(0.25, 0.6) * body, np.zeros_like(patch.mask)


def _glass(along: np.ndarray, across: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Windscreen, rear window and side windows of a body whose front is at `along` = 1."""
    bowed = along + np.sign(along) * rng.uniform(0.08, 0.22) * across**2
    scuttle, roof_front = rng.uniform(0.45, 0.62), rng.uniform(0.12, 0.3)
    roof_back = rng.uniform(-0.78, -0.4)
    boot = roof_back - rng.uniform(0.15, 0.3)
    cabin = _step(np.minimum(scuttle - bowed, bowed - boot), 0.05) * _step(0.88 - abs(across), 0.1)
    roof = _step(np.minimum(roof_front - bowed, bowed - roof_back), 0.05)
    return cabin * (1 - roof * _step(rng.uniform(0.55, 0.8) - abs(across), 0.1))


def _heavy(patch: _Patch, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A heated or loaded body stays near the ground's level, with the engine warm at one end."""
    along, _, width_px = _axes(patch.mask)
    engine = _step(along * rng.choice([-1, 1]) - rng.uniform(0.6, 0.85), 0.2) * rng.uniform(0, 0.3)
    body = rng.uniform(-0.12, 0.12) + rng.uniform(-0.1, 0.1) * _detail(patch) + engine
    body = body + rng.uniform(0.01, 0.05) * mottle(patch.mask.shape, width_px / 3, rng)
    return body, np.zeros_like(patch.mask)


def _car(patch: _Patch, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Panels that face the sky are cold, or sunlit and warm; sides and glass differ from them."""
    mask, shape, detail = patch.mask, patch.mask.shape, _detail(patch)
    along, _, width_px = _axes(mask)
    top = mask.copy()
    if side_px := round(patch.slant * rng.uniform(0.7, 1.2) * width_px):
        top[:-side_px] *= mask[side_px:]
        top = top if top.sum() > 0.3 * mask.sum() else mask
    top_along, top_across, _ = _axes(top)
    glass = _glass(top_along, top_across, rng)
    reversed_glass = _glass(-top_along, top_across, rng)
    if (top * detail * reversed_glass).sum() < (top * detail * glass).sum():  # glass looks dark
        glass, top_along = reversed_glass, -top_along
    depth_px = cv2.distanceTransform(top.astype(np.uint8), cv2.DIST_L2, 3)
    facing_up = (
        _step(depth_px - rng.uniform(-0.04, 0.1) * width_px - 0.3, 1 + 0.08 * width_px) * top
    )
    seams = 4 * (soft := blur(glass, 0.025 * width_px)) * (1 - soft)

    cold = rng.random() < COLD_VEHICLES[patch.night]
    if cold:
        panels = -min(rng.uniform(0.1, 0.5), patch.ground - 0.04) if patch.ground > 0.15 else -0.08
        windows = panels * (rng.uniform(0.55, 1.05) if rng.random() < 0.75 else rng.uniform(0, 0.6))
        sides, lines = panels * rng.uniform(-0.2, 0.6), -panels * rng.uniform(0, 0.3)
        shading = panels * rng.uniform(-0.08, 0.14)
    else:
        panels = rng.uniform(-0.02, 0.36)
        windows = panels + rng.uniform(-0.25, 0.1)
        sides, lines = panels * rng.uniform(0.5, 1) + rng.uniform(0, 0.12), rng.uniform(0, 0.2)
        shading = rng.uniform(-0.05, 0.08)
    body = panels + (windows - panels) * glass + lines * seams

    bonnet = _step(top_along - 0.55, 0.15)
    spill = rng.uniform(-0.03, 0.16 if cold else 0.03) * blur(mask, 0.12 * width_px) * 2
    running = rng.random() < RUNNING_VEHICLES
    body = body + bonnet * (rng.uniform(0.05, 0.5) if running else rng.uniform(-0.02, 0.06))
    body = sides + (body - sides) * facing_up
    near_side = mask - top
    wheels = np.exp(-(((abs(along) - 0.6) / 0.16) ** 2)) * near_side
    body = body + wheels * (rng.uniform(0.1, 0.4) if running else rng.uniform(-0.08, 0.1))
    if side_px > 3:  # a band of side windows under the roof's edge
        band = near_side * np.roll(top, side_px // 2, 0) * _step(0.6 - abs(along), 0.15)
        body = body + band * (rng.uniform(-0.15, 0.12) if cold else windows - sides)
    if running:  # the grille and wheel arches, and the road that they warm
        nose = _step(top_along - rng.uniform(0.5, 0.85), 0.3) * (1 - facing_up) * mask
        heat = rng.uniform(0.15, 0.6)
        body, spill = body + heat * nose, spill + heat * blur(nose, 0.1 * width_px)
    body = body + shading * detail + rng.uniform(0.003, 0.025) * mottle(shape, width_px / 4, rng)
    return body, spill


_SIGNATURES = {
    **{"person": _person, "car": _car, "heavy": _heavy},
    **{"animal": _animal, "bird": _bird, "drone": _drone},
}
