"""Surfaces: the values that one part of one object draws from its material's ranges."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import get_args

import numpy as np
from numpy.random import Generator

from synth.config.materials import Material, Pattern
from synth.world.mesh import Texture

PATTERNS = get_args(Pattern)
_SUBSTRATES_PER_MATERIAL = 4
# What is drawn from a material's ranges, by how often an object's parts draw alike.
_RANGES = {
    **dict.fromkeys(("emissivity", "gloss", "evaporation", "offset_k"), 0.7),
    **dict.fromkeys(("texture_k", "pattern_strength"), 0.7),
    **dict.fromkeys(("body_share", "indoor_share", "engine_k", "glow", "pattern_m", "bump"), 0.5),
}
SURFACE = np.dtype(
    [
        ("material", "i4"),
        ("substrate", "i4"),
        ("pattern", "i4"),  # in PATTERNS
        ("colour", "f4", 3),  # linear RGB
        *((key, "f4") for key in _RANGES),
        ("airflow", "f4"),
        ("texture", "f4", 4),
        ("grain", "f4"),
        ("joints_m", "f4", 2),
        ("texture_shift_m", "f4"),
        ("texture_turn", "f4"),  # radians
    ]
)
SUBSTRATE = np.dtype([(name, "f8") for name in ("inertia", "sheet_j_m2k", "ventilation")])


@dataclass(frozen=True, eq=False)
class Surfaces:
    rows: np.ndarray  # SURFACE
    substrates: np.ndarray  # SUBSTRATE: how heat is stored and lost; shared between rows
    textures: dict[int, Texture] = field(default_factory=dict)  # by row


def linear_colour(srgb: np.ndarray) -> np.ndarray:
    """From values between 0 and 1."""
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def _colours(
    materials: Mapping[str, Material], material: np.ndarray, owner: np.ndarray, rng: Generator
) -> np.ndarray:
    row_of = {name: row for row, name in enumerate(materials)}
    source = np.array([row_of[m.colour_of or name] for name, m in materials.items()])[material]
    counts = np.array([len(m.colours) for m in materials.values()])
    text = "".join(colour[1:] for m in materials.values() for colour in m.colours)
    palette = linear_colour(np.frombuffer(bytes.fromhex(text), np.uint8).reshape(-1, 3) / 255)
    luck, tone = rng.random((2, owner.max(initial=0) + 1))[:, owner]
    choice = ((luck * (1 + source) + source * 0.618) % 1 * counts[source]).astype(int)
    return palette[(counts.cumsum() - counts)[source] + choice] * (0.75 + 0.5 * tone[:, None])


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
    count, owner = len(material), np.arange(len(material)) if owner is None else owner
    owners, (used, which) = owner.max(initial=0) + 1, np.unique(material, return_inverse=True)
    listed = list(materials.values())
    present = [listed[row] for row in used]

    def table(key: str, *shape: int) -> np.ndarray:
        return np.array([getattr(m, key) for m in present], np.float32).reshape(-1, *shape)

    rows = np.zeros(count, SURFACE)
    rows["material"] = material
    variant = rng.integers(_SUBSTRATES_PER_MATERIAL, size=owners)[owner]
    rows["substrate"] = which * _SUBSTRATES_PER_MATERIAL + variant
    rows["colour"] = _colours(materials, material, owner, rng)
    states = {"indoor_share": heated, "engine_k": engine, "glow": lit}
    for key, likeness in _RANGES.items():
        low, high = table(key, 2).T
        own, shared = rng.random(count, np.float32), rng.random(owners, np.float32)[owner]
        luck = np.where(own < likeness, shared, (own - likeness) / (1 - likeness))
        rows[key] = (low[which] + (high - low)[which] * luck) * states.get(key, 1)
    rows["pattern"] = np.array([PATTERNS.index(m.pattern) for m in present], int)[which]
    rows["texture"] = table("texture", 4)[which] * rng.uniform(0.2, 1.5, (count, 4))
    rows["grain"] = table("grain")[which]
    low, high = np.moveaxis(table("joints_m", 2, 2)[which], -1, 0)
    rows["joints_m"] = low + (high - low) * rng.random((count, 2))
    rows["texture_shift_m"] = rng.uniform(0, 300, count)
    rows["texture_turn"] = rng.integers(2, size=count) * np.pi / 2

    substrates = np.zeros(len(present) * _SUBSTRATES_PER_MATERIAL, SUBSTRATE)
    for key in SUBSTRATE.names or ():
        substrates[key] = rng.uniform(*table(key, 2).repeat(_SUBSTRATES_PER_MATERIAL, 0).T)
    return Surfaces(rows, substrates)
