"""How a detector is trained: defaults, then a preset, then `--set`, then flags."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from synth.config import layers
from synth.config.paths import CONFIG_DIR
from synth.config.types import Section
from synth.config.yaml_files import load_yaml
from synth.core.errors import SynthError
from synth.detect.spec import MAX_SIZE_PX, PARTS, STRIDE_PX

PRESET_DIR = CONFIG_DIR / "detectors"
VIFM_MISALIGN_PX = 6
Share = Annotated[float, Field(ge=0, le=1)]
Size = Annotated[int, Field(ge=2 * STRIDE_PX, le=MAX_SIZE_PX)]
Zoom = Annotated[float, Field(ge=0.1, le=10)]
Factor = Annotated[float, Field(ge=1, le=10)]  # drawn between this and its inverse


class ThermalAugmentation(Section):
    contrast: Factor = 1
    gamma: Factor = 1
    brightness: Share = 0  # of full scale
    invert: Share = 0  # chance of black-hot
    clutter: Share = 0  # chance of each kind of added background
    overdrive: Share = 0  # chance of a gain that clips what is warm, and brings out the noise
    share: Share = 0.3  # chance of each of the three below
    blur_px: float = Field(default=0, ge=0, le=10)  # largest sigma
    sharpen: float = Field(default=0, ge=0, le=10)
    jpeg_quality: int = Field(default=100, ge=1, le=100)  # lowest


class Augmentation(Section):
    # Geometry moves every channel and the boxes together.
    flip: Share = 0.5
    rotation_deg: float = Field(default=0, ge=0, le=180)
    shear_deg: float = Field(default=0, ge=0, le=45)
    scale: tuple[Zoom, Zoom] = (0.6, 1.5)
    stretch: Factor = 1
    aim: Share = 0.5  # of tiles, placed over an object
    # Of tiles, shrunk as `centre`'s second look is. Above 0, so are most of those of large objects.
    coarse: Share = 0
    mosaic: Share = 0.5
    mixup: Share = 0
    # The largest shift of RGB against thermal. Default: `VIFM_MISALIGN_PX` for vifm, or else 0.
    misalign_px: float | None = Field(default=None, ge=0, le=64)
    # Colour reaches the RGB channels only.
    hue: Share = 0.015
    saturation: Share = 0.5
    brightness: Share = 0.3
    contrast: Share = 0.2
    noise: tuple[Share, Share] = (0, 0)  # sigma, as a share of full scale
    thermal: ThermalAugmentation = ThermalAugmentation()

    @field_validator("scale", "noise")
    @classmethod
    def _rising(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if bounds[0] > bounds[1]:
            raise ValueError("write the lower bound first")
        return bounds


class RenderedEnvironment(Section):
    env: str  # a shipped name or a file
    share: float = Field(1, gt=0)
    clutter: Share = 1  # multiplies the chance of `augment.thermal.clutter`
    set: dict[str, Any] = Field({})


class Rendered(Section):
    """Frames that are rendered during training, instead of a data set or beside one."""

    environments: list[RenderedEnvironment] = Field(min_length=1)
    set: dict[str, Any] = Field({})  # for every environment
    share: float = Field(1, gt=0)  # beside the data sets, whose shares sum to 1 by default
    frames_per_scene: int = Field(8, ge=1, le=1000)
    windows_per_frame: float = Field(8, ge=1, le=10**4)
    pool_frames: int = Field(2048, ge=1, le=10**6)  # in memory, for each process that trains


class TrainingRecipe(Section):
    model: str = "yolov8n"
    modality: str | None = None
    weights: str | None = None
    classes: tuple[str, ...] = ()  # default: all of the sources'
    rename: dict[str, str] = Field({})  # the sources' class names, to the model's
    rendered: Rendered | None = None
    epochs: int = Field(50, ge=1, le=10**5)
    steps: int | None = Field(None, ge=1, le=10**8)  # a fixed budget, cut into `epochs` parts
    minutes: float | None = Field(None, gt=0)  # the schedule is cut short to end by then
    windows_per_frame: int = Field(1, ge=1, le=10**4)  # in an epoch
    batch: int = Field(16, ge=1, le=4096)
    image_size: Size | None = None  # default: the frames' own longer side, up to 1280
    min_box_px: float = Field(0, ge=0, le=1000)  # the model's smaller answers grow to this
    crop: Size | None = 320  # side of the training window; null for whole frames
    optimizer: Literal["AdamW", "SGD"] = "AdamW"
    learning_rate: float = Field(0.003, gt=0, le=1)
    trunk_rate: Share = 1  # the backbone learns at this share of the rate
    momentum: float = Field(0.9, ge=0, lt=1)
    weight_decay: Share = 0.01
    cosine: bool = False
    average_decay: Share = 0.9999
    box_weight: float = Field(7.5, gt=0)
    patience: int | None = Field(None, ge=1)
    validate_epochs: bool = True
    cuda_graphs: bool = True
    cpu_processes: int = Field(1, ge=1, le=256)
    parts: dict[str, bool] = Field({})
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

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model not in PARTS:
            raise ValueError(
                f"Unknown --model '{self.model}'. {layers.did_you_mean(self.model, PARTS)}"
            )
        if self.rendered and not self.steps:
            raise ValueError("'rendered' frames have no end, so give 'steps'")
        if self.rendered and self.distort:
            raise ValueError("'distort' is for data sets. Vary 'rendered' frames with 'augment'")
        return self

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


def load_recipe(
    preset: str | Path | None, overrides: layers.Overrides, under: Sequence[str] = (), **flags: Any
) -> TrainingRecipe:
    """`preset` is a shipped name or a YAML file, laid over the shipped presets `under`.

    Flags that are `None` were not given.
    """
    values: dict[str, Any] = {}
    for each in [*under, *([] if preset is None else [preset])]:
        values = layers.merge(values, _read_preset(each))
    values = layers.merge(values, layers.parse_overrides(overrides))
    values |= {name: value for name, value in flags.items() if value is not None}
    return layers.validate(TrainingRecipe, values, str(preset or "Training settings"))


def _read_preset(preset: str | Path) -> dict[str, Any]:
    shipped = {path.stem: path for path in PRESET_DIR.glob("*.yaml")}
    path = shipped.get(str(preset), Path(preset).expanduser())
    if not path.is_file():
        hint = layers.did_you_mean(str(preset), shipped)
        raise SynthError(f"--preset {preset} is neither a preset nor a file. {hint}")
    return load_yaml(path)
