"""AirSim's thermal recipe, as a baseline: one grey level a class."""

from collections.abc import Iterable

import numpy as np

from synth.config.types import shipped_yaml
from synth.core.errors import SynthError
from synth.physics.radiance import band_radiance

_BAND_UM = (8, 13.99)  # AirSim's; the last hundredth decides one of its counts


def _table(season: str) -> dict[str, float]:
    column = 1 if season in ("winter", "autumn") else 2
    rows = shipped_yaml("flat_thermal").items()
    return {name: row[0] * float(band_radiance(row[column], _BAND_UM)) for name, row in rows}


def flat_radiance(flat_classes: Iterable[str], season: str) -> np.ndarray:
    """Emission alone, for each class named."""
    table = _table(season)
    try:
        return np.array([table[name] for name in flat_classes], np.float32)
    except KeyError as error:
        raise SynthError(f"Unknown flat_class {error}. Use one of {', '.join(table)}.") from None


def flat_counts(radiance: np.ndarray, season: str) -> np.ndarray:
    """Grey levels, with the table's brightest class at 255."""
    return (radiance * (255 / max(_table(season).values())) + 1e-4).astype(np.uint8)
