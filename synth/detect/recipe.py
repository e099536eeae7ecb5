"""How a detector is trained: defaults, then a preset, then `--set`, then flags."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from synth.config import layers
from synth.config.paths import CONFIG_DIR
from synth.config.yaml_files import load_yaml
from synth.core.errors import SynthError
from synth.detect.spec import MAX_SIZE_PX, PARTS, STRIDE_PX

PRESET_DIR = CONFIG_DIR / "detectors"
Share = Annotated[float, Field(ge=0, le=1)]
Size = Annotated[int, Field(ge=2 * STRIDE_PX, le=MAX_SIZE_PX)]
Zoom = Annotated[float, Field(ge=0.1, le=10)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Augmentation(_Section):
    # Geometry moves every channel and the boxes together.
    flip: Share = 0.5
    rotation_deg: float = Field(default=0, ge=0, le=180)
    shear_deg: float = Field(default=0, ge=0, le=45)
    scale: tuple[Zoom, Zoom] = (0.6, 1.5)
    mosaic: Share = 0.5
    mixup: Share = 0
    # Colour reaches the RGB channels only.
    hue: Share = 0.015
    saturation: Share = 0.5
    brightness: Share = 0.3
    contrast: Share = 0.2
    noise: tuple[Share, Share] = (0, 0)  # sigma, as a share of full scale

    @field_validator("scale", "noise")
    @classmethod
    def _rising(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if bounds[0] > bounds[1]:
            raise ValueError("write the lower bound first")
        return bounds


class Recipe(_Section):
    epochs: int = Field(50, ge=1, le=10**5)
    steps: int | None = Field(None, ge=1, le=10**8)  # a fixed budget, cut into `epochs` parts
    batch: int = Field(16, ge=1, le=4096)
    image_size: Size | None = None  # default: the frames' own longer side, up to 1280
    crop: Size | None = 320  # side of the training window; null for whole frames
    optimizer: Literal["AdamW", "SGD"] = "AdamW"
    learning_rate: float = Field(0.003, gt=0, le=1)
    momentum: float = Field(0.9, ge=0, lt=1)
    weight_decay: Share = 0.01
    cosine: bool = False
    box_weight: float = Field(7.5, gt=0)
    patience: int | None = Field(None, ge=1)
    validate_epochs: bool = True
    cuda_graphs: bool = True
    parts: dict[str, bool] = {}
    width: float = Field(0.25, gt=0, le=2)
    hold_out: float | None = Field(None, gt=0, lt=1)  # of the train scenes; `ian` defaults to 0.2
    selector_split: str = "train"
    stretch_ir: bool = False
    augment: Augmentation = Augmentation()
    distort: str | tuple[str, ...] = ()  # a distortion preset, or NAME:LEVEL entries
    distort_share: Share = 0.5
    restore: bool = False

    @field_validator("optimizer", mode="before")
    @classmethod
    def _in_any_case(cls, name: Any) -> Any:
        return {"adamw": "AdamW", "sgd": "SGD"}.get(str(name).lower(), name)

    def distortions(self) -> Any:
        """The `augment.Recipe` that gives a frame one of the named distortions, or `None`."""
        if not self.distort:
            return None
        from synth.jobs.distort import make_recipe  # slow to import

        if isinstance(self.distort, str) and ":" not in self.distort:
            return make_recipe(preset=self.distort)
        return make_recipe(only=self.distort, stack=1)

    def parts_of(self, model: str) -> tuple[str, ...]:
        """The model's parts that are switched on."""
        for name in self.parts.keys() - set(PARTS[model]):
            hint = layers.did_you_mean(name, PARTS[model]) if PARTS[model] else "It has none."
            raise SynthError(f"--model {model} has no part '{name}' to switch. {hint}")
        return tuple(name for name in PARTS[model] if self.parts.get(name, True))


def load_recipe(preset: str | Path | None, overrides: layers.Overrides, **flags: Any) -> Recipe:
    """`preset` is a shipped name or a YAML file. Flags that are `None` were not given."""
    values: dict[str, Any] = {}
    if preset is not None:
        shipped = {path.stem: path for path in PRESET_DIR.glob("*.yaml")}
        path = shipped.get(str(preset), Path(preset).expanduser())
        if not path.is_file():
            hint = layers.did_you_mean(str(preset), shipped)
            raise SynthError(f"--preset {preset} is neither a preset nor a file. {hint}")
        values = load_yaml(path)
    values = layers.merge(values, layers.parse_overrides(overrides))
    values |= {name: value for name, value in flags.items() if value is not None}
    return layers.validate(Recipe, values, str(preset or "Training settings"))
