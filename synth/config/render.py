"""What an environment file may say. docs/configuration.md describes each key."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from synth.config.airsim import AirSimConfig
from synth.config.cameras import RigSetup, Thermal, Visible
from synth.config.materials import Material, with_shipped_materials
from synth.config.types import MIN_SIDE_PX, Fraction, Section, Size, Span, Spread, Weights, within
from synth.config.vocabulary import require_known, vocabulary
from synth.config.world import Climate, Flyers, UserModel, World
from synth.core.frame import MODALITIES, Modality

NAMED_TIMES = ("day", "night", "mixed", "dawn", "dusk")
_MOST_SAMPLES = 4096 * 4096 * 4
_LONGEST_CLIP_S = 10_000  # by then things are so far off that float32 cannot place them
_MOST_ADDED = 300_000
_USUAL_PADDING_SHARE = {"ir": 0.08, "rgb": 0.01}  # warm things glow beyond their outline
Mount = Literal["drone", "pole", "building", "car", "ground"]


class Framing(Section):
    """Where the rig is, and what it looks at."""

    mount: Weights[Mount] = {"drone": 1}
    altitude_m: Annotated[Spread, within(0.5, 1000)] = (35, 130)
    pitch_deg: Annotated[Spread, within(-60, 90)] = (30, 90)  # below the horizon
    roll_deg: Annotated[Span, within(-45, 45)] = (-2, 2)
    fov_deg: Annotated[Spread, within(0.2, 120)] | None = (18, 48)  # null: the sensor's lens
    object_px: Annotated[Spread, within(1, 4096)] | None = None  # of the object that is aimed at
    aim_at_target: Fraction = 0.9
    thin_out_px: Annotated[float, Field(ge=0, le=1000)] = 0  # smaller targets are fewer, in stills


class Clip(Section):
    frames: Annotated[int, Field(ge=0, le=10_000)] = 0  # 0: still pictures
    fps: Annotated[float, Field(ge=0.01, le=1000)] = 30
    camera_speed_m_s: Annotated[Span, within(0, 50)] = (1, 6)
    camera_turn_deg_s: Annotated[Span, within(-90, 90)] = (-2, 2)

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        if self.frames > _LONGEST_CLIP_S * self.fps:
            raise ValueError(f"'frames' over 'fps' may not exceed {_LONGEST_CLIP_S:,} seconds")
        return self


class LabelStyle(Section):
    """Lengths are in the pixels of the camera that is being labelled."""

    padding_px: Annotated[float, Field(ge=0, le=100)] = 1.5  # on each side
    # Of the box's size, on each side. null: as is usual for each camera.
    padding_share: Annotated[float, Field(ge=0, le=2)] | None = 0.05
    looseness_px: Annotated[float, Field(ge=0, le=100)] = 0  # spread of extra random padding
    min_box_px: Annotated[float, Field(ge=0, le=1000)] = 0  # smaller boxes grow to this
    hidden_parts: bool = False  # whether a box also covers what is hidden of its object
    # An object that falls short of any of these is an ignore region.
    min_size_px: Annotated[float, Field(ge=0)] = 3
    min_visible: Fraction = 0.15
    max_truncation: Fraction = 0.7
    min_contrast: Annotated[float, Field(ge=0, le=255)] = 7  # grey levels, beyond the noise

    def share_for(self, camera: Modality) -> float:
        return _USUAL_PADDING_SHARE[camera] if self.padding_share is None else self.padding_share


class OutputFiles(Section):
    image_format: Literal["jpg", "png"] = "jpg"
    masks: bool = False
    depth: bool = False
    temperature: bool = False


def clock_hours(text: str) -> float:
    if not (match := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text)):
        raise ValueError(f"'{text}' is not {', '.join(NAMED_TIMES)}, HH:MM or [HH:MM, HH:MM]")
    return int(match[1]) + int(match[2]) / 60


class RenderConfig(Section):
    name: str = "custom"
    description: str = ""
    backend: Literal["embedded", "airsim"] = "embedded"
    device: Literal["cpu", "cuda"] = "cpu"
    modality: Literal["rgbt", "rgb", "ir"] = "rgbt"
    frames: Annotated[int, Field(ge=1, le=10_000_000)] = 100
    frames_per_scene: Annotated[int, Field(ge=1, le=1000)] = 10
    size: Size = (640, 512)
    samples: Annotated[int, Field(ge=1, le=4)] = 2  # a pixel, along each axis
    time: str | tuple[str, str] = "mixed"
    night_fraction: Fraction = 0.5
    val_fraction: Fraction = 0.2
    classes: Annotated[list[str], Field(min_length=1)] = [
        *("person", "car", "van", "truck", "bus", "bicycle")
    ]
    camera: Framing = Framing()
    rig: RigSetup = RigSetup()
    climate: Climate = Climate()
    world: World = Field(default_factory=World)
    flyers: Flyers = Flyers()
    clip: Clip = Clip()
    models: Annotated[list[UserModel], Field(max_length=500)] = []
    materials: Annotated[dict[str, Material], BeforeValidator(with_shipped_materials)] = Field(
        {}, validate_default=True
    )
    thermal: Thermal = Field(default_factory=Thermal)
    visible: Visible = Visible()
    labels: LabelStyle = LabelStyle()
    output: OutputFiles = OutputFiles()
    airsim: AirSimConfig = Field(default_factory=AirSimConfig)

    @field_validator("time", mode="before")
    @classmethod
    def _check_time(cls, time: Any) -> Any:
        if isinstance(time, str) and time.lower() in NAMED_TIMES:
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
        built_in = vocabulary().classes
        unknown = [name for name in self.classes if name not in (*built_in, *labels)]
        if unknown and self.backend == "embedded":
            raise ValueError(
                f"'classes' has '{unknown[0]}', which nothing in the world is. Use "
                f"{', '.join(built_in)}, or the label of an entry under 'models'"
            )
        require_known("class for 'world.balance' named", self.world.balance, self.classes)
        used = [name for m in self.models for name in (m.material, *m.materials.values()) if name]
        for name in used + [m.colour_of for m in self.materials.values() if m.colour_of]:
            if name not in self.materials:
                raise ValueError(f"unknown material '{name}'. Use {', '.join(self.materials)}")
        return self

    @model_validator(mode="after")
    def _check_pictures(self) -> Self:
        for key, (width, height) in (("size", self.size), ("thermal.size", self.ir_size)):
            if width * height * self.samples**2 > _MOST_SAMPLES:
                raise ValueError(
                    f"'{key}' times 'samples' squared may not exceed {_MOST_SAMPLES:,}"
                )
        if self.output.temperature and self.modality == "rgb":
            raise ValueError("'output.temperature' needs the thermal camera: use ir or rgbt")
        return self

    @model_validator(mode="after")
    def _check_crowding(self) -> Self:
        world = self.world
        density = max(world.people + world.animals + world.boats + world.trees + world.clutter)
        per_hectare = density * sum(sum(row.values()) for row in world.populations.values())
        per_hectare += sum(m.per_hectare for m in self.models if m.place in ("ground", "water"))
        if per_hectare * world.size_m**2 / 1e4 > _MOST_ADDED:
            raise ValueError(
                f"'world.populations' and 'models' may add {_MOST_ADDED:,} things to a scene. "
                "Lower their numbers a hectare, or 'world.size_m'"
            )
        return self

    @property
    def modalities(self) -> tuple[Modality, ...]:
        """The cameras that are asked for."""
        return tuple(name for name in MODALITIES if self.modality in (name, "rgbt"))

    @property
    def ir_size(self) -> tuple[int, int]:
        """Width and height of the thermal image."""
        width, height = self.size
        ir_width = min(width, self.thermal.sensor.array_width_px or width)
        return self.thermal.size or (ir_width, max(MIN_SIDE_PX, round(height * ir_width / width)))

    @property
    def fov_deg(self) -> tuple[float, ...]:
        """The range of the thermal camera's horizontal field of view."""
        if fixed_deg := self.rig.ir.fov_deg:
            return fixed_deg, fixed_deg
        return self.camera.fov_deg or (self.thermal.sensor.lens_fov_deg,) * 2
