"""Config of materials and of the thermal camera."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from synth.config.paths import CONFIG_DIR
from synth.config.types import (
    Fraction,
    KelvinSpan,
    PositiveSpan,
    Section,
    Size,
    Span,
    UnitSpan,
    shipped_yaml,
    within,
)

HexColour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
Texture = tuple[float, float, float, float]


class Material(Section):
    """How a surface looks and holds heat. Each object draws its own values from the ranges."""

    colours: list[HexColour] = Field(["#808080"], min_length=1)
    colour_of: str | None = None  # wear the same colour as this material on the same object
    emissivity: Annotated[Span, within(0.01, 1)] = (0.9, 0.96)
    gloss: UnitSpan = (0, 0)  # share of the reflection that is mirror-like
    inertia: Annotated[Span, within(0, 1e5)] = (0, 0)  # J m-2 K-1 s-1/2, of a thick solid
    sheet_j_m2k: Annotated[Span, within(0, 1e7)] = (0, 0)  # heat capacity of a thin skin
    ventilation: Annotated[Span, within(0.1, 100)] = (1, 1)  # convection over a flat plate's
    evaporation: UnitSpan = (0, 0)  # share of the absorbed sun that leaves without warming it
    offset_k: KelvinSpan = (-0.5, 0.5)  # what the heat balance leaves out: damp, wear, history
    body_share: UnitSpan = (0, 0)  # of the way from the passive temperature to skin's
    indoor_share: UnitSpan = (0, 0)  # of the way to room temperature, while heated
    engine_k: KelvinSpan = (0, 0)  # added at full load
    glow: PositiveSpan = (0, 0)  # light given off at night
    texture: Texture = (0, 0, 0, 0)  # strength of mottle, stains, streaks and cracks
    grain: Fraction = 0  # strength of fine texture
    texture_k: PositiveSpan = (0, 0)  # temperature swing of a texture of strength 1
    joints_m: tuple[PositiveSpan, PositiveSpan] = ((0, 0), (0, 0))  # spacing of slabs, ribs, rows
    flat_class: str = "soil"  # row of the flat model's table


def with_shipped_materials(changes: Any) -> Any:
    """Lay a config's `materials` over the shipped ones, key by key."""
    if not isinstance(changes, dict) or not all(isinstance(v, dict) for v in changes.values()):
        return changes
    shipped = shipped_yaml("materials")
    for name, change in changes.items():
        if name not in shipped and "colours" not in change:
            raise ValueError(
                f"unknown material '{name}'. Use one of {', '.join(shipped)}; "
                "or give 'colours' to define a new one"
            )
    names = [*shipped, *sorted(set(changes) - set(shipped))]
    return {name: shipped.get(name, {}) | changes.get(name, {}) for name in names}


class Sensor(Section):
    """A microbolometer and its processing. A scene draws one camera from the ranges."""

    preset: str = "generic"
    array_width_px: Annotated[int, Field(ge=32)] | None = None  # caps the IR image's width
    lens_fov_deg: Annotated[float, Field(ge=1, le=120)] = 32
    blur_px: Annotated[Span, within(0, 20)] = (0, 0)
    glare: UnitSpan = (0, 0)  # share of the energy scattered into a wide halo
    smear_px: Annotated[Span, within(0, 20)] = (0, 0)
    netd_mk: PositiveSpan = (0, 0)
    fixed_pattern: PositiveSpan = (0, 0)  # over the temporal noise
    stripes: PositiveSpan = (0, 0)  # row and column noise, over the temporal noise
    shading_k: PositiveSpan = (0, 0)
    blemishes: PositiveSpan = (0, 0)  # specks that the last calibration missed, in 100,000 px
    denoise: UnitSpan = (0, 0)
    plateau: Annotated[Span, within(0.001, 1)] = (1, 1)  # most of the pixels that a bin may count
    linear_share: UnitSpan = (1, 1)
    tail_rejection: Annotated[Span, within(0, 0.2)] = (0, 0)
    max_gain_per_k: Annotated[Span, within(1, 1e4)] = (1e4, 1e4)  # grey levels a kelvin
    centring: UnitSpan = (0, 0)  # how far the median is pulled toward middle grey
    detail_gain: Annotated[Span, within(0, 10)] = (1, 1)
    local_contrast: UnitSpan = (0, 0)  # share of the wide-area brightness that is removed
    detail_levels: Annotated[Span, within(0, 255)] = (0, 0)  # most that enhancement adds
    edge_noise_levels: Annotated[Span, within(0, 255)] = (0, 0)  # what denoising leaves at edges
    video_blur_px: Annotated[Span, within(0, 20)] = (0, 0)  # from scaling and encoding
    black_level: Annotated[Span, within(0, 120)] = (0, 0)
    white_level: Annotated[Span, within(135, 255)] = (255, 255)
    gamma: Annotated[Span, within(0.2, 5)] = (1, 1)
    codec_quality: Annotated[Span, within(5, 100)] = (100, 100)  # 100 is no compression

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, values: Any) -> Any:
        values = {"preset": values} if isinstance(values, str) else values
        if not isinstance(values, dict):
            return values
        presets = sorted(path.stem for path in (CONFIG_DIR / "sensors").glob("*.yaml"))
        if (preset := values.get("preset", "generic")) not in presets:
            raise ValueError(f"unknown sensor '{preset}'. Use one of {', '.join(presets)}")
        return shipped_yaml(f"sensors/{preset}") | values


class Thermal(Section):
    model: Literal["physical", "flat"] = "physical"
    size: Size | None = None  # default: the RGB's size, or the sensor's array if that is smaller
    sensor: Sensor = Field(default_factory=Sensor)
