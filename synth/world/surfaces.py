"""Surfaces: the values that one part of one object draws from its material's ranges."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from synth.config.thermal import Material

_SUBSTRATES_PER_MATERIAL = 4
SURFACE = np.dtype(
    [
        ("material", "i4"),
        ("substrate", "i4"),
        ("colour", "f4", 3),  # linear RGB
        ("emissivity", "f4"),
        ("gloss", "f4"),
        ("evaporation", "f4"),
        ("offset_k", "f4"),
        ("body_share", "f4"),
        ("indoor_share", "f4"),
        ("engine_k", "f4"),
        ("glow", "f4"),
        ("texture", "f4", 4),
        ("grain", "f4"),
        ("texture_k", "f4"),
        ("joints_m", "f4", 2),
        ("texture_shift", "f4"),
        ("texture_turn", "f4", 2),  # cosine and sine
    ]
)
SUBSTRATE = np.dtype([(name, "f8") for name in ("inertia", "sheet_j_m2k", "ventilation")])


@dataclass(frozen=True, eq=False)
class Surfaces:
    rows: np.ndarray  # SURFACE
    substrates: np.ndarray  # SUBSTRATE: how heat is stored and lost; shared between rows


def linear_colour(srgb: np.ndarray) -> np.ndarray:
    """From values between 0 and 1."""
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def _colours(
    materials: Mapping[str, Material], material: np.ndarray, owner: np.ndarray, rng: Generator
) -> np.ndarray:
    names = list(materials)
    source = np.array([names.index(m.colour_of or name) for name, m in materials.items()])[material]
    counts = np.array([len(m.colours) for m in materials.values()])
    text = "".join(colour[1:] for m in materials.values() for colour in m.colours)
    palette = linear_colour(np.frombuffer(bytes.fromhex(text), np.uint8).reshape(-1, 3) / 255)
    luck, tone = rng.random((2, owner.max() + 1))[:, owner]
    choice = ((luck + source * 0.618) % 1 * counts[source]).astype(int)
    return palette[(counts.cumsum() - counts)[source] + choice] * (0.85 + 0.3 * tone[:, None])


def draw_surfaces(
    materials: Mapping[str, Material],
    material: np.ndarray,
    rng: Generator,
    owner: np.ndarray | None = None,
    engine: np.ndarray | float = 0.0,
    heated: np.ndarray | float = 1.0,
    lit: np.ndarray | float = 0.0,
) -> Surfaces:
    """One surface for each index into `materials`. Surfaces of one `owner` draw alike."""
    owner = np.arange(len(material)) if owner is None else owner

    def table(key: str) -> np.ndarray:
        return np.array([getattr(m, key) for m in materials.values()], float)

    def draw(key: str, likeness: float) -> np.ndarray:
        low, high = table(key)[material].T
        own, shared = rng.random(len(material)), rng.random(owner.max() + 1)[owner]
        return low + (high - low) * np.where(rng.random(len(own)) < likeness, shared, own)

    rows = np.zeros(len(material), SURFACE)
    rows["material"] = material
    variant = rng.integers(_SUBSTRATES_PER_MATERIAL, size=owner.max() + 1)[owner]
    rows["substrate"] = material * _SUBSTRATES_PER_MATERIAL + variant
    rows["colour"] = _colours(materials, material, owner, rng)
    for key in ("emissivity", "gloss", "evaporation", "offset_k", "body_share", "texture_k"):
        rows[key] = draw(key, 0.7)
    for key, state in (("indoor_share", heated), ("engine_k", engine), ("glow", lit)):
        rows[key] = draw(key, 0.5) * state
    rows["texture"] = table("texture")[material] * rng.uniform(0.2, 1.5, (len(rows), 4))
    rows["grain"] = table("grain")[material]
    rows["joints_m"] = rng.uniform(*np.moveaxis(table("joints_m")[material], -1, 0))
    rows["texture_shift"] = rng.uniform(0, 300, len(rows))
    turn = rng.integers(2, size=len(rows)) * math.pi / 2
    rows["texture_turn"] = np.column_stack([np.cos(turn), np.sin(turn)])

    substrates = np.zeros(len(materials) * _SUBSTRATES_PER_MATERIAL, SUBSTRATE)
    for key in SUBSTRATE.names or ():
        substrates[key] = rng.uniform(*table(key).repeat(_SUBSTRATES_PER_MATERIAL, 0).T)
    return Surfaces(rows, substrates)
