"""Config of the place, its weather and what lives in it."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from synth.config.types import (
    Fraction,
    OptionalWeights,
    Section,
    Span,
    Spread,
    UnitSpread,
    Weights,
    within,
)
from synth.config.vocabulary import require_known, vocabulary

Season = Literal["winter", "spring", "summer", "autumn"]
Weather = Literal["clear", "cloudy", "overcast", "fog", "rain"]
Density = Annotated[Spread, within(0, 10)]
PerHectare = Annotated[float, Field(ge=0, le=2000)]


class Climate(Section):
    season: Weights[Season] = {"autumn": 1, "spring": 1, "summer": 1, "winter": 1}
    weather: Weights[Weather] = {"clear": 11, "cloudy": 5, "fog": 1, "overcast": 2, "rain": 1}
    latitude_deg: Annotated[Span, within(-60, 60)] = (25, 52)
    air_temp_c: Annotated[Span, within(-40, 50)] | None = None  # daily mean; null: by season
    humidity: Annotated[Span, within(0.05, 1)] = (0.3, 0.8)
    wind_m_s: Annotated[Span, within(0, 30)] = (0.2, 4)
    snow_cover: UnitSpread = (0, 0)  # share of the open ground, on days that are cold enough


class World(Section):
    layout: Weights[str] = {"streets": 1}
    size_m: Annotated[float, Field(ge=100, le=1000)] = 200  # the ground repeats beyond this
    relief_m: Annotated[Span, within(0, 150)] = (0, 0)
    lots: Weights[str] = {"car_park": 1, "offices": 1, "park": 1}
    backdrop: OptionalWeights[str] = {}  # what stands on the horizon
    lane_surface: Weights[Literal["asphalt", "gravel", "soil"]] = {"asphalt": 1}
    hedges: Fraction = 0.5
    vehicle_mix: Weights[str] = {"bus": 3, "car": 86, "truck": 4, "van": 7}
    # Left empty, these are as each place has them.
    animal_mix: OptionalWeights[str] = {}
    poses: OptionalWeights[str] = {}
    animal_poses: OptionalWeights[str] = {}
    balance: OptionalWeights[str] = {}  # class -> share of the labelled objects
    populations: dict[str, dict[str, PerHectare]] = {}  # kind -> place -> groups a hectare
    # Multiples of the usual number.
    people: Density = (0.4, 1.1)
    vehicles: Density = (0.5, 1.5)
    animals: Density = (0.5, 1.5)
    boats: Density = (0.5, 1.5)
    trees: Density = (0.5, 1.5)
    clutter: Density = (0.6, 1.7)

    @field_validator(
        "layout", "lots", "backdrop", "vehicle_mix", "animal_mix", "poses", "animal_poses"
    )
    @classmethod
    def _names_are_known(cls, weights: dict[str, float], info: ValidationInfo) -> dict[str, float]:
        words = vocabulary()
        what, known = {
            "layout": ("layout", words.layouts),
            "lots": ("lot", words.lots),
            "backdrop": ("backdrop", words.backdrops),
            "vehicle_mix": ("vehicle", words.with_role("vehicle")),
            "animal_mix": ("animal", words.with_role("animal")),
            "poses": ("pose", words.kinds["person"].poses),
            "animal_poses": ("pose", words.kinds["deer"].poses),
        }[info.field_name or ""]
        require_known(what, weights, known)
        return weights

    @field_validator("populations")
    @classmethod
    def _places_are_known(cls, rows: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
        words = vocabulary()
        scattered = [name for name, kind in words.kinds.items() if kind.lives]
        require_known("population of", rows, scattered)
        require_known("place", (place for row in rows.values() for place in row), words.places)
        return rows


class Flyers(Section):
    """Birds and drones, placed in each view."""

    mix: Weights[Literal["bird", "drone"]] = {"bird": 1, "drone": 1}
    count: Annotated[Span, within(0, 100)] = (0, 0)
    bird_span_px: Annotated[Spread, within(1, 1000)] = (2, 4, 7.5, 30)
    drone_span_px: Annotated[Spread, within(1, 1000)] = (5, 9.5, 17, 60)
    swarm_chance: Fraction = 0.06
    swarm_size: Annotated[Span, within(2, 100)] = (4, 14)
    payload_chance: Fraction = 0.12
    approach_chance: Fraction = 0.5  # that a drone flies toward the camera or away from it


class UserModel(Section):
    """A glTF, GLB or OBJ file, placed as a class or, without one, as clutter."""

    path: Path
    label: Annotated[str, Field(min_length=1)] | None = None
    size_m: Annotated[Span, within(0.01, 100)]  # its longest side
    place: Literal["road", "ground", "air", "water"] = "ground"
    share: Fraction = 0.3  # of the vehicles (road) or flyers (air) that it stands in for
    per_hectare: Annotated[float, Field(ge=0, le=500)] = 8  # of the ground or the water
    submerged: Annotated[float, Field(ge=0, le=0.95)] | None = None  # of its height, on water
    up: Literal["x", "y", "z"] = "y"
    heading_deg: float | None = None  # a further turn, if it does not face the way it travels
    material: str | None = None  # null: by its label and place
    materials: dict[str, str] = {}  # their material or node names, or #rrggbb -> ours
    own_colours: bool = True  # false: each object draws colours from our materials
    max_triangles: Annotated[int, Field(ge=100, le=1_000_000)] = 8000  # more are merged
    split: Literal["train", "val", "both"] = "both"
