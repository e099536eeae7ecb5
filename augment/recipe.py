"""Which distortions a frame gets, and the random draw that settles their parameters."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from augment.geometry import Shake
from augment.pixels import require

# In the order they act: on the camera, in the air, in the lens, on the sensor.
NAMES = (
    "jitter",
    "misalignment",
    "illumination",
    "fog",
    "motion_blur",
    "gaussian_blur",
    "low_light",
    "speckle",
    "gaussian_noise",
    "salt_pepper",
)
LEVELS = (1, 2, 3, 4, 5)
MOVEMENTS = ("jitter", "misalignment")
SENSOR_NOISES = ("low_light", "speckle", "gaussian_noise", "salt_pepper")

Step = dict[str, Any]  # a distortion's name, level and drawn parameters, as plain JSON


@cache
def table() -> dict[str, Any]:
    """`configs/distortions.yaml`, which a wheel holds one folder deeper than a checkout."""
    root = Path(__file__).resolve().parents[1]
    in_wheel = root / "synth" / "configs" / "distortions.yaml"
    path = in_wheel if in_wheel.is_file() else root / "configs" / in_wheel.name
    return yaml.safe_load(path.read_bytes())


def strength(name: str, level: int) -> dict[str, float]:
    """A level's parameters, with lengths for a frame whose long side is 320 px."""
    require(name in NAMES, f"Unknown distortion '{name}'. Choose from: {', '.join(NAMES)}.")
    require(level in LEVELS, f"The level of {name} is a whole number from 1 to 5, not {level}.")
    return {key: values[int(level) - 1] for key, values in table()["levels"][name].items()}


def _parse(text: str) -> tuple[str, int]:
    name, _, level = (part.strip() for part in text.lower().replace("-", "_", 2).partition(":"))
    require(
        level.isdecimal() and len(level) < 9,
        f"Cannot read '{text}'. Write NAME:LEVEL with a level from 1 to 5, as in gaussian_noise:3."
        f" Names: {', '.join(NAMES)}.",
    )
    return name, int(level)


@dataclass(frozen=True)
class Recipe:
    """What to draw from. Build one with `Recipe.preset` or `Recipe.only`."""

    choices: tuple[tuple[str, int], ...]  # (name, level); of a repeated name, one level is drawn
    stack: int | None = None  # how many of the names a frame gets; None is all
    probability: float = 1.0  # that a frame gets any
    modality: str = "both"  # or "rgb" or "ir" alone
    misalign: int | None = None  # level of a misalignment that every distorted pair also gets

    def __post_init__(self) -> None:
        for name, level in self.choices:
            strength(name, level)
        names = {name for name, _ in self.choices}
        if self.misalign is not None:
            strength("misalignment", self.misalign)
            require("misalignment" not in names, "Misalignment is given twice; keep one.")
        require(bool(names or self.misalign), "Name at least one distortion.")
        require(
            self.stack is None or 1 <= self.stack <= len(names),
            f"stack is from 1 to the {len(names)} distortions to choose from, not {self.stack}.",
        )
        require(0 <= self.probability <= 1, f"probability is from 0 to 1, not {self.probability}.")
        require(
            self.modality in ("both", "rgb", "ir"),
            f"modality is both, rgb or ir, not '{self.modality}'.",
        )

    @classmethod
    def preset(cls, name: str = "vipcup", stack: int | None = None, **options: Any) -> "Recipe":
        """One of the preset's distortions a frame, or `stack` of them."""
        presets = table()["presets"]
        require(name.lower() in presets, f"Unknown preset '{name}'. Known: {', '.join(presets)}.")
        return cls(tuple(presets[name.lower()].items()), 1 if stack is None else stack, **options)

    @classmethod
    def only(cls, distortions: str | Iterable[str], **options: Any) -> "Recipe":
        """Every one of `distortions`, each written NAME:LEVEL, or `stack` of them."""
        texts = [distortions] if isinstance(distortions, str) else distortions
        parts = [part for text in texts for part in text.split(",") if part.strip()]
        return cls(tuple(map(_parse, parts)), **options)

    @cached_property
    def _offers(self) -> list[tuple[str, list[int]]]:
        """Each name with its levels, whatever order they were given in."""
        levels = {n: sorted(level for name, level in self.choices if name == n) for n in NAMES}
        return [(name, offered) for name, offered in levels.items() if offered]

    def draw(
        self, rng: np.random.Generator, clip: tuple[np.random.Generator, int] | None = None
    ) -> list[Step]:
        """Settle everything random about one frame.

        `clip` is a generator that is the same for each frame of a clip, and the frame's position.
        It then decides all but the sensors' noise, and the camera shakes continuously.
        """
        lasting = rng if clip is None else clip[0]
        if lasting.random() >= self.probability:
            return []
        offers = self._offers
        if self.stack is not None:
            offers = [offers[index] for index in lasting.permutation(len(offers))[: self.stack]]
        levels = {name: offered[int(lasting.random() * len(offered))] for name, offered in offers}
        if self.misalign:
            levels["misalignment"] = self.misalign
        shaking = None if clip is None else (Shake(lasting), clip[1])
        return [
            _step(name, levels[name], rng, lasting, shaking) for name in NAMES if name in levels
        ]


def _step(
    name: str,
    level: int,
    rng: np.random.Generator,
    lasting: np.random.Generator,
    shaking: tuple[Shake, int] | None,
) -> Step:
    drawn: Step = strength(name, level)
    if name in MOVEMENTS:
        if name == "jitter" and shaking:
            x, y, turn, zoom = shaking[0].at(shaking[1]).tolist()
        else:
            x, y, turn, zoom = lasting.uniform(-1, 1, 4).tolist()
        drawn = {
            "shift_px": [x * drawn["shift_px"], y * drawn["shift_px"]],
            "angle_deg": turn * drawn["angle_deg"],
            "scale": 1 + zoom * drawn["zoom"],
        }
    elif name == "motion_blur":
        drawn["angle_deg"] = shaking[0].heading_deg(shaking[1]) if shaking else rng.uniform(0, 180)
    elif name != "gaussian_blur":
        drawn["seed"] = int((rng if name in SENSOR_NOISES else lasting).random() * 2**53)
    return {"name": name, "level": int(level), **drawn}
