"""Everything that decides the course of a training run, apart from its data."""

import math
from dataclasses import dataclass, fields

from cyclegan.errors import TranslatorError

_LIMITS = {
    "steps": (1, 100_000_000),
    "batch": (1, 1024),
    "save_every": (1, 100_000_000),
    "crop_px": (32, 2048),
    "pool": (0, 4096),
    "seed": (0, 2**63 - 1),
    "decay_from": (0, 1),
    "average": (0, 1),
}


@dataclass(frozen=True)
class Settings:
    generator: str = "fast"  # or "resnet9", with the paper's wider, normalised discriminators
    steps: int = 4000
    batch: int = 8
    crop_px: int = 128
    seed: int = 0
    save_every: int = 200  # steps between checkpoints, each with a sample sheet
    rate: float = 4e-4
    decay_from: float = 0.5  # share of the steps after which the rate falls linearly to 0
    pool: int = 50  # earlier fakes that the discriminators keep seeing
    average: float = 0.995  # decay of the running average of weights, which is what is saved
    cycle_weight: float = 5.0
    identity_weight: float = 0.5
    paired_weight: float = 5.0
    structure_weight: float = 5.0

    def __post_init__(self) -> None:
        if self.generator not in ("fast", "resnet9"):
            raise TranslatorError(f"generator must be fast or resnet9, not {self.generator!r}.")
        for setting in fields(self)[1:]:
            low, high = _LIMITS.get(setting.name, (0, math.inf))
            value = getattr(self, setting.name)
            if not low <= value <= high:
                raise TranslatorError(f"{setting.name} must be from {low} to {high}, not {value}.")
        if self.crop_px % 16:
            raise TranslatorError(f"crop_px must be a multiple of 16, not {self.crop_px}.")

    def rate_at(self, step: int) -> float:
        falling_steps = max(self.steps * (1 - self.decay_from), 1)
        return self.rate * min(1.0, (self.steps - step) / falling_steps)
