"""What an environment file may say. docs/configuration.md describes each key."""

# ruff: noqa: RUF012  (pydantic copies mutable defaults)
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from synth.config.airsim import AirSimConfig
from synth.config.thermal import Material, Thermal, with_shipped_materials
from synth.config.types import (
    MIN_SIDE_PX,
    Fraction,
    Section,
    Size,
    Span,
    UnitSpan,
    Weights,
    within,
)

BUILT_IN_CLASSES = ("person", "car", "van", "truck", "bus", "bicycle", "bird", "drone")
_MOST_SAMPLES = 4096 * 4096 * 4
Season = Literal["winter", "spring", "summer", "autumn"]
Weather = Literal["clear", "cloudy", "overcast", "fog", "rain"]
Lot = Literal[
    "offices", "houses", "car_park", "park", "plaza", "courts", "track", "pond",
    "woods", "clearing", "field", "meadow", "farmyard",
]  # fmt: skip
Density = Annotated[Span, within(0, 10)]


class Camera(Section):
    altitude_m: Annotated[Span, within(0.5, 1000)] = (35, 130)
    pitch_deg: Annotated[Span, within(-60, 90)] = (30, 90)  # below the horizon
    roll_deg: Annotated[Span, within(-45, 45)] = (-2, 2)
    fov_deg: Annotated[Span, within(1, 120)] | None = (18, 48)  # null: the thermal sensor's lens
    aim_at_target: Fraction = 0.9


class Climate(Section):
    season: Weights[Season] = {"autumn": 1, "spring": 1, "summer": 1, "winter": 1}
    weather: Weights[Weather] = {"clear": 11, "cloudy": 5, "fog": 1, "overcast": 2, "rain": 1}
    latitude_deg: Annotated[Span, within(-60, 60)] = (25, 52)
    air_temp_c: Annotated[Span, within(-40, 50)] | None = None  # daily mean; null: by season
    humidity: Annotated[Span, within(0.05, 1)] = (0.3, 0.8)
    wind_m_s: Annotated[Span, within(0, 30)] = (0.2, 4)


class World(Section):
    layout: Literal["streets", "country"] = "streets"
    size_m: Annotated[float, Field(ge=100, le=1000)] = 200  # the ground repeats beyond this
    relief_m: Annotated[Span, within(0, 60)] = (0, 0)
    lots: Weights[Lot] = {"car_park": 1, "offices": 1, "park": 1}
    lane_surface: Weights[Literal["asphalt", "gravel", "soil"]] = {"asphalt": 1}
    hedges: Fraction = 0.5
    vehicle_mix: Weights[Literal["car", "van", "truck", "bus"]] = {
        "bus": 3, "car": 86, "truck": 4, "van": 7,
    }  # fmt: skip
    # Multiples of the usual number.
    people: Density = (0.4, 1.1)
    vehicles: Density = (0.5, 1.5)
    trees: Density = (0.5, 1.5)
    clutter: Density = (0.6, 1.7)


class Flyers(Section):
    """Birds and drones, placed in each view."""

    mix: Weights[Literal["bird", "drone"]] = {"bird": 1, "drone": 1}
    count: Annotated[Span, within(0, 100)] = (0, 0)
    bird_span_px: Annotated[Span, within(1, 1000)] = (3, 36)
    drone_span_px: Annotated[Span, within(1, 1000)] = (5, 40)
    swarm_chance: Fraction = 0.1
    swarm_size: Annotated[Span, within(2, 100)] = (4, 14)


class Clip(Section):
    frames: Annotated[int, Field(ge=0, le=10_000)] = 0  # 0: still pictures
    fps: Annotated[float, Field(gt=0, le=1000)] = 30
    camera_speed_m_s: Annotated[Span, within(0, 50)] = (1, 6)
    camera_turn_deg_s: Annotated[Span, within(-90, 90)] = (-2, 2)


class UserModel(Section):
    """A glTF, GLB or OBJ file, placed as a class or, without one, as clutter."""

    path: Path
    label: Annotated[str, Field(min_length=1)] | None = None
    size_m: Annotated[Span, within(0.01, 100)]  # its longest side
    place: Literal["road", "ground", "air"] = "ground"
    share: Fraction = 0.3  # of the vehicles (road) or flyers (air) that it stands in for
    per_hectare: Annotated[float, Field(ge=0, le=500)] = 8  # on the ground
    up: Literal["x", "y", "z"] = "y"
    heading_deg: float | None = None  # a further turn, if it does not face the way it travels
    material: str | None = None  # null: by its label and place
    materials: dict[str, str] = {}  # their material or node names, or #rrggbb -> ours
    own_colours: bool = True  # false: each object draws colours from our materials
    max_triangles: Annotated[int, Field(ge=100, le=1_000_000)] = 8000  # more are merged
    split: Literal["train", "val", "both"] = "both"


class Labels(Section):
    padding_px: Annotated[float, Field(ge=0, le=100)] = 1.5  # on each side
    padding_share: Annotated[float, Field(ge=0, le=2)] = 0.05  # of the box's size, on each side
    looseness_px: Annotated[float, Field(ge=0, le=100)] = 0  # spread of extra random padding
    min_box_px: Annotated[float, Field(ge=0, le=1000)] = 0  # smaller boxes grow to this
    min_size_px: Annotated[float, Field(ge=0)] = 3  # a shorter silhouette is an ignore region
    min_visible: Fraction = 0.45
    max_truncation: Fraction = 0.8


class Visible(Section):
    blur_px: Annotated[Span, within(0, 20)] = (0.3, 0.6)
    noise: Annotated[Span, within(0, 10)] = (0.7, 1.4)  # over that of a typical small sensor
    exposure_ev: Annotated[Span, within(-5, 5)] = (-0.4, 0.4)
    lamps_lit: UnitSpan = (0.5, 1)


class Output(Section):
    image_format: Literal["jpg", "png"] = "jpg"
    masks: bool = False
    depth: bool = False
    temperature: bool = False


def clock_hours(text: str) -> float:
    if not (match := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text)):
        raise ValueError(f"'{text}' is not day, night, mixed, HH:MM or [HH:MM, HH:MM]")
    return int(match[1]) + int(match[2]) / 60


class RenderConfig(Section):
    name: str = "custom"
    description: str = ""
    backend: Literal["embedded", "airsim"] = "embedded"
    device: Literal["cpu", "cuda"] = "cpu"
    frames: Annotated[int, Field(ge=1, le=10_000_000)] = 100
    frames_per_scene: Annotated[int, Field(ge=1, le=1000)] = 10
    size: Size = (640, 512)
    samples: Annotated[int, Field(ge=1, le=4)] = 2  # a pixel, along each axis
    time: str | tuple[str, str] = "mixed"
    night_fraction: Fraction = 0.5
    val_fraction: Fraction = 0.2
    classes: Annotated[list[str], Field(min_length=1)] = list(BUILT_IN_CLASSES[:6])
    camera: Camera = Camera()
    climate: Climate = Climate()
    world: World = World()
    flyers: Flyers = Flyers()
    clip: Clip = Clip()
    models: Annotated[list[UserModel], Field(max_length=500)] = []
    materials: Annotated[dict[str, Material], BeforeValidator(with_shipped_materials)] = Field(
        {}, validate_default=True
    )
    thermal: Thermal = Field(default_factory=Thermal)
    visible: Visible = Visible()
    labels: Labels = Labels()
    output: Output = Output()
    airsim: AirSimConfig = Field(default_factory=AirSimConfig)

    @field_validator("time", mode="before")
    @classmethod
    def _check_time(cls, time: Any) -> Any:
        if isinstance(time, str) and time.lower() in ("day", "night", "mixed"):
            return time.lower()
        for text in time if isinstance(time, list | tuple) else [time]:
            clock_hours(str(text))
        return time

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        labels = [model.label for model in self.models if model.label]
        # A model's label is a class, so that its objects are never left unlabelled.
        added = [label for label in dict.fromkeys(labels) if label not in self.classes]
        object.__setattr__(self, "classes", [*self.classes, *added])
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("'classes' names a class twice")
        unknown = [name for name in self.classes if name not in (*BUILT_IN_CLASSES, *labels)]
        if unknown and self.backend == "embedded":
            raise ValueError(
                f"'classes' has '{unknown[0]}', which nothing in the world is. Use "
                f"{', '.join(BUILT_IN_CLASSES)}, or the label of an entry under 'models'"
            )
        used = [name for m in self.models for name in (m.material, *m.materials.values()) if name]
        for name in used + [m.colour_of for m in self.materials.values() if m.colour_of]:
            if name not in self.materials:
                raise ValueError(f"unknown material '{name}'. Use {', '.join(self.materials)}")
        if self.size[0] * self.size[1] * self.samples**2 > _MOST_SAMPLES:
            raise ValueError(f"'size' times 'samples' squared may not exceed {_MOST_SAMPLES:,}")
        if self.thermal.size and any(
            ir_px > rgb_px for ir_px, rgb_px in zip(self.thermal.size, self.size, strict=True)
        ):
            raise ValueError("'thermal.size' may not be larger than 'size'")
        return self

    @property
    def ir_size(self) -> tuple[int, int]:
        """Width and height of the thermal image, which covers the same view as the RGB."""
        width, height = self.size
        ir_width = min(width, self.thermal.sensor.array_width_px or width)
        return self.thermal.size or (ir_width, max(MIN_SIDE_PX, round(height * ir_width / width)))

    @property
    def fov_deg(self) -> tuple[float, float]:
        """The range of the horizontal field of view."""
        return self.camera.fov_deg or (self.thermal.sensor.lens_fov_deg,) * 2
