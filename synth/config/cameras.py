"""The ranges that each frame's cameras are drawn from, and how the two sit on their rig."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from synth.config.types import (
    Fraction,
    Section,
    Size,
    Span,
    Spread,
    UnitSpan,
    UnitSpread,
    preset_names,
    shipped_yaml,
    within,
)

Pixels = Annotated[Spread, within(0, 20)]
Amount = Annotated[Spread, within(0, 1000)]
Levels = Annotated[Spread, within(0, 255)]
Quality = Annotated[Spread, within(5, 100)]  # of JPEG; 100 is no compression


class Sensor(Section):
    """A microbolometer and its processing. `sensors.cameras.ThermalCamera` explains each key."""

    preset: str = "generic"
    array_width_px: Annotated[int, Field(ge=32)] | None = None  # caps the IR image's width
    lens_fov_deg: Annotated[float, Field(ge=1, le=120)] = 32
    blur_px: Pixels = (0, 0)
    defocus_px: Pixels = (0, 0)
    far_blur_px: Pixels = (0, 0)
    glare: UnitSpread = (0, 0)
    smear_px: Pixels = (0, 0)
    upscale: Annotated[Spread, within(1, 8)] = (1, 1)
    netd_mk: Amount = (0, 0)
    fixed_pattern: Amount = (0, 0)
    stripes: Amount = (0, 0)
    row_stripes: UnitSpread = (1, 1)
    shading_k: Amount = (0, 0)
    vignette_k: Annotated[Spread, within(-100, 100)] = (0, 0)
    rings_k: Amount = (0, 0)
    blemishes: Amount = (0, 0)
    hot_pixels: Amount = (0, 0)
    denoise: UnitSpread = (0, 0)
    plateau: Annotated[Spread, within(0.001, 1)] = (1, 1)
    linear_share: UnitSpread = (1, 1)
    tail_rejection: Annotated[Spread, within(0, 0.2)] = (0, 0)
    max_gain_per_k: Annotated[Spread, within(1, 1e4)] = (1e4, 1e4)
    middle_grey: Annotated[Spread, within(0.05, 0.95)] = (0.47, 0.47)
    centring: UnitSpread = (0, 0)
    detail_gain: Annotated[Spread, within(0, 10)] = (1, 1)
    detail_px: Annotated[Spread, within(0.5, 20)] = (1.1, 2)
    local_contrast: UnitSpread = (0, 0)
    detail_levels: Levels = (0, 0)
    edge_noise_levels: Levels = (0, 0)
    video_blur_px: Pixels = (0, 0)
    interlace_px: Pixels = (0, 0)
    black_level: Annotated[Spread, within(0, 120)] = (0, 0)
    white_level: Annotated[Spread, within(135, 255)] = (255, 255)
    gamma: Annotated[Spread, within(0.2, 5)] = (1, 1)
    codec_quality: Quality = (100, 100)
    text_chance: Fraction = 0
    reticle_chance: Fraction = 0

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, values: Any) -> Any:
        values = {"preset": values} if isinstance(values, str) else values
        if not isinstance(values, dict):
            return values
        presets = preset_names("sensors")
        if (preset := values.get("preset", "generic")) not in presets:
            raise ValueError(f"unknown sensor '{preset}'. Use one of {', '.join(presets)}")
        return shipped_yaml(f"sensors/{preset}") | values


class Thermal(Section):
    model: Literal["physical", "flat"] = "physical"
    size: Size | None = None  # default: the RGB's size, or the sensor's array if that is smaller
    sensor: Sensor = Field(default_factory=Sensor)


class Visible(Section):
    """A small colour camera. `sensors.cameras.VisibleCamera` explains each key."""

    blur_px: Pixels = (0.25, 0.4, 0.8)
    noise: Annotated[Spread, within(0, 10)] = (0.7, 1.4)
    exposure_ev: Annotated[Spread, within(-5, 5)] = (-0.6, 0.2, 0.8)
    max_gain: Annotated[Spread, within(1, 10_000)] = (40, 130)
    saturation: Annotated[Spread, within(0, 2)] = (0.7, 1)
    contrast: UnitSpread = (0.1, 0.8)
    sharpen: Annotated[Spread, within(0, 5)] = (0, 0.4, 1.2)
    lamps_lit: UnitSpan = (0.5, 1)


class Mounting(Section):
    """How one camera differs from the view that `camera` describes."""

    fov_deg: Annotated[float, Field(ge=0.2, le=120)] | None = None  # horizontal
    offset_m: tuple[Annotated[float, Field(ge=-10, le=10)], ...] = Field(
        default=(0, 0, 0), min_length=3, max_length=3
    )  # right, down, forward
    misalign_deg: Annotated[float, Field(ge=0, le=10)] = 0  # most that it is turned, on each axis
    distortion: Annotated[Span, within(-0.2, 0.4)] = (0, 0)  # positive is barrel
    delay_s: Annotated[Span, within(-2, 2)] = (0, 0)


class RigSetup(Section):
    preset: str = "registered"
    rgb: Mounting = Mounting()
    ir: Mounting = Mounting()

    @field_validator("preset")
    @classmethod
    def _is_shipped(cls, preset: str) -> str:
        if preset not in (presets := preset_names("rigs")):
            raise ValueError(f"unknown rig '{preset}'. Use one of {', '.join(presets)}")
        return preset
