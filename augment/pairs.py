"""Apply a draw to an RGB picture, a thermal one or both."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from augment.blur import gaussian_blur, motion_blur
from augment.geometry import movement, resized
from augment.labels import Picture, move
from augment.light import fog, illumination, low_light
from augment.noise import gaussian_noise, salt_pepper, speckle
from augment.pixels import Range, require, scene_range, size_px, working_copy
from augment.recipe import MOVEMENTS, SENSOR_NOISES, Recipe, Step, table

_NOISES: dict[str, tuple[Any, str]] = {
    "low_light": (low_light, "exposure"),
    "speckle": (speckle, "sigma"),
    "gaussian_noise": (gaussian_noise, "sigma_of_255"),
    "salt_pepper": (salt_pepper, "fraction"),
}


@dataclass(frozen=True, eq=False)
class Distorted:
    """The new pictures, and a JSON record of what was drawn and what it did to each."""

    rgb: Picture | None
    ir: Picture | None
    record: dict[str, Any]


def length_scale(size: tuple[int, int]) -> float:
    """The factor from the level table's lengths to the pixels of a frame of `size`."""
    return max(size) / table()["reference_px"]


def steps_for(sensor: str, steps: list[Step], sensors: set[str]) -> list[Step]:
    """The steps that reach one of the `sensors` being distorted.

    Beside an RGB camera, the thermal one is the fixed reference and does not need light.
    """
    spared = ("misalignment", "low_light") if sensor == "ir" and "rgb" in sensors else ()
    return [step for step in steps if step["name"] not in spared] if sensor in sensors else []


def matrix_of(
    steps: list[Step], reference: tuple[int, int], size: tuple[int, int]
) -> np.ndarray | None:
    """All the movements of `steps`, drawn on a frame of size `reference`, for one of `size`."""
    matrix = None
    for step in steps:
        if step["name"] in MOVEMENTS:
            x, y = (shift * length_scale(reference) for shift in step["shift_px"])
            then = movement(reference, (x, y), step["angle_deg"], step["scale"])
            matrix = then if matrix is None else then @ matrix
    return None if matrix is None else resized(matrix, reference, size)


def degrade(
    image: np.ndarray,
    steps: list[Step],
    reference: tuple[int, int],
    thermal: bool = False,
    stream: int = 0,
    value_range: Range | None = None,
) -> np.ndarray:
    """Apply the steps that move nothing. Each `stream` has its own sensor noise."""
    if image.shape[2:] == (4,):  # R, G, B and IR: two sensors in one array
        thermal_steps = steps_for("ir", steps, {"rgb", "ir"})
        visible = degrade(image[..., :3], steps, reference, False, stream)
        return np.dstack([visible, degrade(image[..., 3], thermal_steps, reference, True, stream)])
    scale = length_scale(size_px(image))
    span = value_range or scene_range(image)
    for step in steps:
        name = step["name"]
        if name in SENSOR_NOISES:
            function, parameter = _NOISES[name]
            rng = np.random.default_rng([step["seed"], stream, thermal])
            image = function(image, step[parameter], rng, span)
        elif name == "gaussian_blur":
            image = gaussian_blur(image, step["sigma_px"] * scale)
        elif name == "motion_blur":
            image = motion_blur(image, step["length_px"] * scale, step["angle_deg"])
        elif name == "fog":
            image = fog(image, step["transmission"], thermal, step["seed"], span)
        elif name == "illumination":
            cell_px = step["cell_px"] * length_scale(reference)
            across, down = (max(2, round(side / cell_px)) for side in reference)
            image = illumination(image, step["strength"], (across, down), step["seed"], span)
    return image


def apply(steps: list[Step], pictures: Mapping[str, Picture], modality: str = "both") -> Distorted:
    """Apply a draw, or the `steps` of an earlier record, to pictures keyed "rgb" and "ir"."""
    sensors = {sensor for sensor in pictures if modality in ("both", sensor)}
    require(bool(sensors), f"There is no {modality.replace('both', 'rgb or ir')} image to distort.")
    for picture in pictures.values():
        working_copy(picture.image)
    reference = size_px(pictures.get("ir", next(iter(pictures.values()))).image)
    results, record = {}, dict[str, Any](steps=steps)
    for sensor, picture in pictures.items():
        own, size = steps_for(sensor, steps, sensors), size_px(picture.image)
        rows = 0 if picture.boxes is None else len(picture.boxes)
        result = replace(picture, kept=np.arange(rows), inside=np.ones(rows))
        if own:
            span = scene_range(picture.image)
            if (matrix := matrix_of(own, reference, size)) is not None:
                result = move(result, matrix)
            image = degrade(result.image, own, reference, sensor == "ir", value_range=span)
            result = replace(result, image=image)
            inside = np.asarray(result.inside)
            record[sensor] = {
                "applied": [step["name"] for step in own],
                "length_scale": length_scale(size),
                "value_range": list(span),
                "matrix": None if matrix is None else matrix[:2].tolist(),
                "boxes_clipped": int((inside < 1).sum()),
                "boxes_dropped": rows - len(inside),
            }
        results[sensor] = result
    return Distorted(results.get("rgb"), results.get("ir"), record)


def loader_seed() -> int | None:
    """In a torch DataLoader's worker, a number that differs by worker and by epoch."""
    data = sys.modules.get("torch.utils.data")
    worker = data and data.get_worker_info()
    return worker.seed if worker else None


class Distorter:
    """Distorts pairs by a recipe: `Distorter(Recipe.preset("vipcup"), seed=0)(rgb, ir)`."""

    def __init__(self, recipe: Recipe, seed: int | None = None) -> None:
        self.recipe = recipe
        self._entropy = np.random.SeedSequence(seed).entropy
        self._calls = 0

    def _generator(self, *key: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self._entropy, spawn_key=key))

    def __call__(
        self,
        rgb: Picture | np.ndarray | None = None,
        ir: Picture | np.ndarray | None = None,
        *,
        index: int | None = None,
        epoch: int = 0,
        clip: int | None = None,
    ) -> Distorted:
        """Distort one frame.

        With `index`, the result depends only on the seed, `index` and `epoch`. Without it every
        call draws anew, also across a DataLoader's workers and epochs. For a sequence, number it
        with `clip` and give the position in it as `index`.
        """
        if index is None:
            require(clip is None, "With clip, give the frame's position in it as index.")
            self._calls += 1
            steps = self.recipe.draw(self._generator(0, self._calls, epoch, loader_seed() or 0))
        elif clip is None:
            steps = self.recipe.draw(self._generator(1, epoch, index))
        else:
            lasting = self._generator(2, epoch, clip), index
            steps = self.recipe.draw(self._generator(3, epoch, clip, index), lasting)
        given = {name: view for name, view in (("rgb", rgb), ("ir", ir)) if view is not None}
        pictures = {k: v if isinstance(v, Picture) else Picture(v) for k, v in given.items()}
        return apply(steps, pictures, self.recipe.modality)
