"""Every model's weights, and what it was trained on. Reading them needs no torch.

The file format is in `cyclegan.weights`, since that library must stand alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from cyclegan import weights
from cyclegan.errors import TranslatorError
from synth.core.errors import as_synth_error


@dataclass(frozen=True, eq=False)
class Lineage:
    """The frames that a model has learnt from, also through the models that it started from.

    Each array is a set of rows. `synth.datasets.lineage` makes them and looks frames up in them.
    """

    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __or__(self, other: "Lineage") -> "Lineage":
        both = self.arrays, other.arrays
        return Lineage(
            {
                name: np.unique(np.concatenate([one[name] for one in both if name in one]), axis=0)
                for name in {**self.arrays, **other.arrays}
            }
        )


class StoredModel(NamedTuple):
    tensors: dict[str, Any]
    settings: dict[str, Any]
    lineage: Lineage
    checksum: str  # of the whole file


def pack_weights(
    kind: str,
    tensors: Mapping[str, Any],
    settings: Mapping[str, Any] | None = None,
    lineage: Lineage | None = None,
) -> bytes:
    """A safetensors file of NumPy's or torch's tensors, with a checksum."""
    return weights.pack(kind, tensors, settings or {}, lineage.arrays if lineage else None)


def read_weights(
    path: Path, kind: str | None, framework: Literal["np", "pt"] = "np"
) -> StoredModel:
    """Read a file of this kind or, with None, anybody's safetensors. A damaged file is an error."""
    with as_synth_error(TranslatorError):
        tensors, settings, lineage, checksum = weights.unpack(path, kind, framework)
    return StoredModel(tensors, settings, Lineage(lineage), checksum)
